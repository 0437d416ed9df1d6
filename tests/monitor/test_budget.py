"""The chance of any false alarm over a horizon. Long runs are in benchmarks/decisions."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skhomog import DriftMonitor
from skhomog._data import Rows
from skhomog.monitor._channels import measure_channels
from skhomog.monitor._extremes import Scores
from skhomog.monitor._periods import share_budget

ALPHA, HORIZON, N_REFERENCE = 0.2, 6, 10


def wild_period(rng, number):
    n = rng.integers(50, 150)
    shop = np.char.add("shop ", rng.zipf(1.5, n).astype(str))
    return pd.DataFrame({"x": rng.normal(rng.standard_cauchy(), 1, n), "shop": shop})


def tied_rows(rng, number):
    n = rng.integers(5, 60)
    return np.column_stack([rng.poisson(1, n), rng.random(n) < 0.02, np.ones(n)])


def season(rng, number):
    return 1.0 * (rng.random((500, 1)) < 0.5 + 0.15 * (number > 0))


def late_outcomes(rng, number):
    """Few of the reference's periods have the outcome, and all the batches do."""
    is_known = number > 0 or rng.random() < 0.3
    y = np.where(np.arange(100) < 100 * is_known, rng.normal(rng.normal(), 1, 100), np.nan)
    return pd.DataFrame({"x": rng.normal(size=100), "y": y})


def alarms(draw, has_periods, **options):
    def run(seed):
        rng = np.random.default_rng(seed)
        reference = [pd.DataFrame(draw(rng, 0)) for _ in range(N_REFERENCE)]
        if "outcome" in options:
            reference[0] = draw(rng, 1)
        periods = np.repeat(np.arange(N_REFERENCE), [len(each) for each in reference])
        monitor = DriftMonitor(alpha=ALPHA, horizon=HORIZON, random_state=seed, **options)
        monitor.fit(pd.concat(reference), periods if has_periods else None)
        batches = (pd.DataFrame(draw(rng, 1 + j)) for j in range(HORIZON))
        return any(monitor.update(batch).alarm for batch in batches)

    return run


@pytest.mark.parametrize(
    "happens",
    [
        [alarms(wild_period, True), alarms(late_outcomes, True, outcome="y")],
        alarms(tied_rows, False),
        [alarms(season, True, tolerance=0.15), alarms(season, False, tolerance=0.15)],
    ],
    ids=["periods", "rows", "in a tolerance"],
)
def test_the_budget_holds(happens, assert_rate):
    assert_rate(happens, ALPHA)


@pytest.mark.parametrize(
    "happens",
    [alarms(wild_period, False), alarms(season, True), alarms(season, False, tolerance=0.05)],
    ids=["no periods", "no tolerance", "too small a tolerance"],
)
def test_that_check_fails_where_an_assumption_does(happens, assert_rate, errs_too_often):
    with errs_too_often:
        assert_rate(happens, ALPHA)


@pytest.mark.parametrize("length", [1, 2, 3])
def test_the_pvalue_of_a_set_of_periods_is_its_rank_among_all_sets(rng, length):
    values = rng.poisson(2, (7, 11)).astype(float)
    rivals = [values[:, x].min(axis=1).max() for x in combinations(range(11), length)]
    scores = Scores(values, np.zeros((7, 2), int), length)
    for score in set(rivals):
        assert scores.pvalue(score) == pytest.approx(np.mean(np.array(rivals) >= score))


def test_the_lengths_of_runs_never_share_more_than_the_level():
    for n in range(1, 600, 7):
        assert sum(share_budget(n, 0.001).values()) <= 0.001 * (1 + 1e-12)


def test_a_rank_channel_is_wilcoxons_test(rng):
    values, is_new = rng.normal(size=(300, 1)).astype(np.float32), np.arange(300) >= 250
    z = measure_channels(Rows(values, {}, {}, is_new), is_new, [True], [False], [False], [], rng)
    expected = stats.ranksums(values[is_new, 0], values[~is_new, 0]).statistic
    assert z[0] == pytest.approx([expected, -expected])


def test_no_bet_is_favourable_on_tied_rows(rng):
    values, z = tied_rows(np.random.default_rng(1), 0).astype(np.float32), []
    pool, layout = Rows(values, {}, {}, np.zeros(len(values))), ([True] * 3, *[[False] * 3] * 2)
    for _ in range(1000):
        z.append(measure_channels(pool, rng.permutation(len(pool)) < 5, *layout, [0, 1], rng))
    winnings = np.exp(np.array(z) - 0.5)
    assert (winnings.mean(axis=0) < 1 + 4 * np.sqrt((np.e - 1) / len(z))).all()
