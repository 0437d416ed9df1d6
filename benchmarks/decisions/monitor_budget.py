"""Measure the monitor's false alarms over a whole horizon, on generated streams.

    python benchmarks/decisions/monitor_budget.py

It writes results/monitor_budget.csv. Real streams are in ../streams.
"""

import numpy as np
import pandas as pd
from running import main, repeat
from scipy.special import ndtri

from skhomog import DriftMonitor

N_REFERENCE, HORIZON = 26, 50
TOLERANCE = 0.1
PEAK = 2 * ndtri(0.5 + TOLERANCE / 2)  # the shift of a normal law whose gap is the tolerance


def wild_period(rng, number):
    """Cauchy effects on location and spread, a tour group now and then, and rare categories."""
    n, effects = rng.integers(100, 400), rng.standard_cauchy(3)
    shop = rng.zipf(1.5, n).astype(str)
    is_group = rng.random(n) < rng.beta(0.2, 4)
    price = rng.normal(0.2 * effects[0], np.exp(np.clip(0.1 * effects[1], -5, 5)), n)
    return pd.DataFrame(
        {
            "price": price,
            "size": np.tanh(0.3 * effects[2]) * price + rng.standard_t(2, n),
            "shop": np.where(is_group, f"group {rng.integers(1e9)}", np.char.add("shop ", shop)),
            "rating": np.where(rng.random(n) < rng.beta(0.5, 10), np.nan, rng.integers(1, 6, n)),
        }
    )


def tied_rows(rng, number):
    n = rng.integers(5, 150)
    count = rng.poisson(1, n)
    return pd.DataFrame(
        {
            "count": count,
            "flag": rng.random(n) < 0.01 * (1 + count),
            "constant": 1.0,
            "shop": np.char.add("shop ", rng.zipf(1.5, n).astype(str)),
            "rating": np.where(rng.random(n) < 0.2, np.nan, rng.integers(1, 6, n)),
        }
    )


def resized(rng, number):
    """Alike rows, in batches a fifth of the size of the reference's periods, and then threefold."""
    n = 500 if number == 0 else 100 if number <= HORIZON / 2 else 1500
    shop = np.char.add("shop ", rng.integers(150, size=n).astype(str))
    return pd.DataFrame({"age": rng.integers(18, 80, n), "price": rng.normal(size=n), "shop": shop})


def late_outcomes(rng, number):
    """The outcome is known in half of the reference's periods, and in the last ten batches."""
    is_known = number > HORIZON - 10 or (number == 0 and rng.random() < 0.5)
    outcome = rng.normal(rng.normal(0, 0.5), 1, 200) if is_known else np.nan
    return pd.DataFrame({"size": rng.normal(size=200), "outcome": outcome})


def seasons(rng, number):
    """A flat reference, and then a wave whose crests touch the tolerance."""
    wave = np.clip(2 * np.sin(2 * np.pi * number / 25), -1, 1) * (number > 0)
    return pd.DataFrame(
        {
            "price": rng.normal(PEAK * wave, 1, 400),
            "flag": rng.random(400) < 0.5 + TOLERANCE * wave,
            "size": rng.normal(size=400),
        }
    )


# Each with whether it has periods, and its tolerance.
STREAMS = {
    "Periods with Cauchy effects and rare categories": (wild_period, True, None),
    "Periods whose size changes": (resized, True, None),
    "Periods of which some have the outcome": (late_outcomes, True, None),
    "Rows with ties, in batches of 5 to 150": (tied_rows, False, None),
    "Seasons up to the tolerance, by period": (seasons, True, TOLERANCE),
    "Seasons up to the tolerance, by row": (seasons, False, TOLERANCE),
    "Misuse: those seasons by period, with no tolerance": (seasons, True, None),
    "Misuse: those Cauchy effects, without periods": (wild_period, False, None),
}


def alarms(rng, draw, has_periods, tolerance):
    reference = [draw(rng, 0) for _ in range(N_REFERENCE)]
    periods = np.repeat(np.arange(N_REFERENCE), [len(each) for each in reference])
    outcome = "outcome" if "outcome" in reference[0] else None
    monitor = DriftMonitor(horizon=HORIZON, tolerance=tolerance, outcome=outcome, random_state=rng)
    monitor.fit(pd.concat(reference), periods if has_periods else None)
    return any(monitor.update(draw(rng, 1 + j)).alarm for j in range(HORIZON))


def budget(options):
    yield "Stream", "Any alarm"
    for name, arguments in STREAMS.items():
        yield name, f"{repeat(alarms, options, *arguments).mean():.1%}"


if __name__ == "__main__":
    main(__doc__, {"monitor_budget": (budget, 300)})
