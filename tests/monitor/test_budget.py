"""The chance of any false alarm over a horizon. Long runs are in benchmarks/decisions."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from skhomog import DriftMonitor
from skhomog.monitor._drift import count_sets, share_budget
from skhomog.monitor._forecast import forecast

ALPHA, HORIZON, N_REFERENCE = 0.2, 5, 14


def seasonal(rng, number):
    return rng.normal(0.5 * (number % 7 == 0) + 0.02 * number + rng.normal(0, 0.1), 1, 200)


def stepping(rng, number):
    return seasonal(rng, number) + 1.5 * (number >= N_REFERENCE)


def swinging(rng, number):
    return 1.0 * (rng.random(500) < 0.5 + 0.15 * (number >= N_REFERENCE))


def alarms(draw, **options):
    def run(seed):
        rng = np.random.default_rng(seed)
        batches = [draw(rng, number) for number in range(N_REFERENCE + HORIZON)]
        periods = np.repeat(np.arange(N_REFERENCE), len(batches[0]))
        monitor = DriftMonitor(alpha=ALPHA, horizon=HORIZON, random_state=seed, **options)
        monitor.fit(np.concatenate(batches[:N_REFERENCE]), periods)
        return any(monitor.update(batch).alarm for batch in batches[N_REFERENCE:])

    return run


@pytest.mark.parametrize(
    "happens", [alarms(seasonal), alarms(swinging, tolerance=0.15)], ids=["seasons", "tolerance"]
)
def test_the_budget_holds(happens, assert_rate):
    assert_rate(happens, ALPHA)


@pytest.mark.parametrize(
    "happens", [alarms(stepping), alarms(swinging, tolerance=0.05)], ids=["a step", "too strict"]
)
def test_that_check_fails_where_the_stream_changes(happens, assert_rate, errs_too_often):
    with errs_too_often:
        assert_rate(happens, ALPHA)


@pytest.mark.parametrize("length", [1, 2, 3])
def test_sets_of_periods_are_counted_once_each(rng, length):
    values = rng.poisson(2, (7, 11)).astype(float)
    rivals = np.array([values[:, x].min(axis=1).max() for x in combinations(range(11), length)])
    for score in set(rivals):
        assert count_sets(values, score, length) == np.sum(rivals >= score)


def test_the_lengths_of_runs_never_share_more_than_the_level():
    for n in range(1, 600, 7):
        assert sum(share_budget(n, 0.001).values()) <= 0.001 * (1 + 1e-12)


def test_a_level_is_a_weighted_mean_of_the_earlier_periods_that_teach(rng):
    values, teaches = rng.normal(size=(1, 40)), rng.random((1, 40)) < 0.8
    teaches[0, 0] = True
    steps, one = np.arange(40.0), np.ones(1)
    level = forecast(values, 1.0 * teaches, np.zeros_like(teaches), steps, one, one).level[0]
    known = pd.Series(np.where(teaches, values, np.nan)[0])
    assert level[1:] == pytest.approx(known.ewm(alpha=0.03).mean()[:-1].to_numpy(), abs=1e-6)
