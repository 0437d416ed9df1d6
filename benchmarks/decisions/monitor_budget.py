"""Measure the monitor's false alarms over a whole horizon, on generated streams.

    python benchmarks/decisions/monitor_budget.py

It writes results/monitor_budget.csv. Real streams are in ../streams.
"""

import numpy as np
import pandas as pd
from running import main, repeat

from skhomog import DriftMonitor

N_REFERENCE, HORIZON, N_ROWS = 28, 100, 300


def seasonal_stream(rng):
    """Yield batches with a cycle of 5 to 12 periods, a slow trend and normal effects."""
    cycle = rng.normal(0, 0.2, (rng.choice([5, 7, 12]), 3))
    slopes = rng.normal(0, 0.005, 3)
    for t in range(N_REFERENCE + HORIZON):
        mean, mix, size = cycle[t % len(cycle)] + slopes * t + rng.normal(0, 0.07, 3)
        n = rng.poisson(N_ROWS * np.exp(size))
        x, chances = rng.normal(mean, 1, n), np.exp([mix, 0, -0.5, -1])
        yield pd.DataFrame(
            {
                "x": x,
                "price": np.where(rng.random(n) < 0.05, np.nan, np.exp(rng.normal(x / 2, 0.5))),
                "shop": rng.choice([*"abcd"], n, p=chances / chances.sum()),
            }
        )


def alarms(rng):
    batches = list(seasonal_stream(rng))
    reference = pd.concat([x.assign(period=t) for t, x in enumerate(batches[:N_REFERENCE])])
    monitor = DriftMonitor(random_state=rng).fit(reference, "period")
    reasons = (monitor.update(batch).reason for batch in batches[N_REFERENCE:])
    return next(filter(None, reasons), "")


def budget(options):
    firsts = repeat(alarms, options)
    yield "Any alarm", "The first was broken", "The first was drift"
    yield [f"{x.mean():.1%}" for x in (firsts != "", firsts == "broken", firsts == "drift")]


if __name__ == "__main__":
    main(__doc__, {"monitor_budget": (budget, 400)})
