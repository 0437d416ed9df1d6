"""A series gets the test for series, and a table that was only sorted keeps its p-value."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.signal import lfilter
from sklearn.base import clone
from sklearn.linear_model import Ridge

from skhomog import AdaptiveTest, LDAStudentTest, MMDTest, ScoreBasedMWWTest, compare_samples
from skhomog.exceptions import DesignWarning

TESTS = [AdaptiveTest(n_permutations=49), ScoreBasedMWWTest(Ridge()), MMDTest(), LDAStudentTest()]


def series(rng, memory=0.8, n=500):
    return pd.DataFrame(lfilter([1], [1, -memory], rng.normal(size=(n, 2)), axis=0)).add_prefix("x")


@pytest.mark.parametrize("test", TESTS, ids=lambda test: type(test).__name__)
def test_a_series_is_not_called_exact(rng, test):
    a, b, test = series(rng), series(rng), clone(test).set_params(random_state=0)
    with pytest.warns(UserWarning, match=r"\[dependent_rows\].*in blocks.*time=False"):
        assert not test.test(a, b).is_exact
    with pytest.warns(DesignWarning, match="dependent_rows"):
        assert test.test(a, b + 5).reject
    assert not test.test(a, b, time=False).warnings
    test.fit(pd.concat([a, b]), np.repeat([0, 1], 500), time=False)
    assert test.is_exact_ != isinstance(test, LDAStudentTest)


BESIDE = {
    "nothing": lambda x: x,
    "counter": lambda x: x.assign(t=range(len(x))),
    "dates": lambda x: x.assign(t=pd.date_range("2020", periods=len(x))),
    "phase": lambda x: x.assign(phase=np.arange(len(x)) // 200),
}


@pytest.mark.parametrize("memory", [0.3, 0.8])
def test_the_level_nearly_holds(assert_rate, memory):
    def rejects(add, seed):
        rng, test = np.random.default_rng(seed), AdaptiveTest(n_permutations=39, random_state=seed)
        return test.test(add(series(rng, memory)), add(series(rng, memory))).reject

    assert_rate([partial(rejects, add) for add in BESIDE.values()], 0.1, warns=["dependent_rows"])


def sticky(rng, n):
    codes = rng.integers(200, size=n)[np.maximum.accumulate(np.arange(n) * (rng.random(n) < 0.4))]
    return pd.DataFrame({"c": [f"level{code}" for code in codes]})


KINDS = {
    "ticks": lambda rng, n: series(rng, 0.5, n).assign(t=np.arange(n) // 3),
    "names": lambda rng, n: series(rng, 0.8, n).assign(t=[f"r{j + n:05}" for j in range(n)]),
    "many levels": sticky,
    "sensors in turn": lambda rng, n: lfilter([1], [1, 0, 0, 0, 0, -0.8], rng.normal(size=n)),
    "wide": lambda rng, n: np.insert(rng.normal(size=(n, 99)), 2, series(rng, n=n).x0, axis=1),
}


@pytest.mark.parametrize("draw", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("sizes", [(500, 500), (3000, 40)])
def test_other_kinds_of_series_are_noticed(rng, draw, sizes):
    test = AdaptiveTest(n_permutations=19, random_state=0)
    with pytest.warns(DesignWarning, match="dependent_rows"):
        assert not test.test(*(draw(rng, n) for n in sizes)).is_exact


def test_every_call_falls_back(compare, rng):
    a, b = (series(rng).assign(w=rng.uniform(1, 2, 500), k=rng.integers(2, size=500)) for _ in "ab")
    for options in {}, {"weights": "w"}, {"given": "k"}, {"given": "w"}:
        read = compare(a, b, **options)
        assert (read.report.is_exact, read.reject) == (False, False)
        assert "dependent_rows" in read.messages
    assert not compare(a.sample(frac=1, random_state=0), b).report.is_exact
    both, by = pd.concat([a, b]), np.arange(1000) // 334
    assert not compare_samples(both, by=by).is_exact
    assert compare_samples(both, by=by, time=False).is_exact


def test_a_large_lazy_series(rng):
    a, b = (pl.from_pandas(series(rng, 0.9, 150_000)).lazy() for _ in "ab")
    with pytest.warns(DesignWarning, match="dependent_rows"):
        assert not AdaptiveTest(random_state=0).test(a, b).is_exact
    assert AdaptiveTest(random_state=0).test(a, b, time=False).is_exact


@pytest.mark.parametrize(
    "keys", [["price"], ["carat"], ["cut"], ["cut", "price"], ["clarity", "carat"], ["x", "y"]]
)
@pytest.mark.parametrize("is_ascending", [True, False])
def test_a_sorted_table_keeps_its_pvalue(load, keys, is_ascending):
    table = load("ggplot2/diamonds").sample(1200, random_state=0)
    a, b = (x.sort_values(keys, ascending=is_ascending) for x in (table[:600], table[600:]))
    test = AdaptiveTest(n_permutations=19, random_state=0)
    assert test.test(a, b) == test.test(a, b, time=False)
    assert test.test(a, table[600:]).is_exact


def test_harmless_orders_stay_exact(rng):
    table, test = series(rng, n=1000), AdaptiveTest(n_permutations=19, random_state=0)
    assert test.fit(table, rng.integers(2, size=1000)).is_exact_
    assert test.test(table, table.round(3)).is_exact
    a, b = series(rng, 0), series(rng, 0)
    b.loc[200:300, "x0"] = -9
    result = test.test(a, b)
    assert (result.is_exact, result.reject) == (True, True)
