"""An untidy table gives the result of its clean twin."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skhomog import AdaptiveTest, MMDTest, TreeRank, homogeneity_test

libraries = pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])


def compare(a, b, library=pd, seed=0):
    frames = (library.DataFrame({"c": values}) for values in (a, b))
    return homogeneity_test(*frames, random_state=seed).to_dict()


@libraries
def test_numbers_left_as_text_by_a_stray_word(library, rng):
    a, b = (side.tolist() for side in rng.normal(size=(2, 40)) + np.array([[0], [2]]))
    untidy = compare(["?", *map(str, a)], ["n/a", *map(str, b)], library)
    assert untidy["reject"]
    assert untidy == compare([None, *a], [None, *b], library)


@pytest.mark.parametrize("seed", range(4))
def test_a_stray_word_may_fall_in_either_half(seed):
    assert compare(["n/a", *[1, 2] * 10], ["n/a", *[3, 4] * 10], seed=seed)["reject"]


def test_dates_left_as_text():
    a, b = (pd.date_range(year, periods=30) for year in ("2020", "2021"))
    assert compare(a.astype(str), b.astype(str)) == compare(a, b)


@libraries
def test_precision_is_no_difference(library):
    prices = np.tile([0.1, 0.2, 0.3], 20)
    assert compare(prices.astype(np.float32), prices, library)["pvalue"] == 1
    assert AdaptiveTest().test(prices, prices.astype(np.float32)).pvalue == 1


def test_series_are_one_column_tables():
    a, b = ["x", "y"] * 15, ["y", None] * 15
    expected = compare(a, b)
    for series in (
        lambda values: pd.Series(values, name="c"),
        lambda values: pl.Series("c", values),
    ):
        assert homogeneity_test(series(a), series(b), random_state=0).to_dict() == expected


@pytest.mark.parametrize("seed", range(5))
def test_a_test_that_cannot_reject_does_not(seed, rng):
    a = rng.normal(size=(3, 2))
    report = homogeneity_test(a, 1.3 * a + 9, random_state=seed)
    assert "too_few_rows" in [warning.code for warning in report.warnings]
    assert report.pvalue == pytest.approx(0.1, abs=0.03)


def test_mistakes_name_their_remedy():
    table = pd.DataFrame({"size": range(20), "shop": "north"})
    with pytest.raises(ValueError, match=r"test\(a, b\)"):
        AdaptiveTest().fit(table, table)
    for estimator in (TreeRank(), MMDTest()):
        with pytest.raises(ValueError, match=r"\['shop'\] do not hold numbers"):
            estimator.fit(table, np.arange(20) % 2)
