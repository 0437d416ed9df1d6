"""Odd values, names and containers. ``tests/test_sizes_and_backends.py`` has the large tables."""

import datetime
import io
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from skhomog import AdaptiveTest, homogeneity_test
from skhomog.exceptions import DataWarning


def days(first, *more):
    start = datetime.date(2020, first, 1)
    return [*(start + datetime.timedelta(day) for day in range(60)), *more]


@pytest.mark.parametrize(
    "samples",
    [
        lambda x: (days(1), days(3, datetime.date.max)),
        lambda x: (days(1, datetime.date.min), days(3)),
        lambda x: (1e307 * x, 1e307 * (x + 2)),
        lambda x: (1e-310 * x, 1e-310 * (x + 2)),
        lambda x: (x, np.append(x[5:] + 2, [np.inf] * 5)),
        lambda x: (np.append(x[30:], [-np.inf] * 30), np.append(x[30:], [np.inf] * 30)),
    ],
)
def test_extreme_values_give_a_figure(compare, rng, samples):
    read = compare(*(pl.DataFrame({"c": side}) for side in samples(rng.normal(size=100))))
    assert list(read.changes) == ["c"]
    read.report.plot().savefig(io.BytesIO(), dpi=30)


@pytest.mark.parametrize("types", [(pl.Int64, pl.UInt64), (pl.Int128, pl.UInt8)])
def test_polars_integers_of_two_types(compare, types):
    a, b = (pl.DataFrame({"c": pl.Series([1, 2, 3] * 20, dtype=dtype)}) for dtype in types)
    assert compare(a, b).report.pvalue == 1


def test_twenty_digit_ids(compare, rng):
    a, b = (
        pl.DataFrame(
            {"id": pl.Series([first + j // 2 for j in range(60)], dtype=pl.Int128), "x": x}
        )
        for first, x in zip((10**19, 2 * 10**19), rng.normal(size=(2, 60)), strict=True)
    )
    assert list(compare(a, b).changes) == ["id"]
    assert compare(a, b, groups="id").result["n_subjects"] == {"a": 30, "b": 30}


@pytest.mark.parametrize("name", ["^a.*$", "*"])
def test_names_are_never_patterns(compare, rng, name):
    a, b = (
        pl.DataFrame({name: x + shift, "age": x}) for x in [np.arange(50.0)] for shift in (0, 40)
    )
    assert list(compare(a, b).changes) == [name]
    assert list(compare(a, b, exclude=[name]).read_as) == ["age"]


ROWS = [{"x": 1.0 * j, "y": j % 3} for j in range(30)]


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (ROWS, None, r"rows are dicts.*DataFrame"),
        (pd.DataFrame(ROWS).to_records(index=False), None, "structured array"),
        (pd.DataFrame(ROWS), pl.DataFrame(ROWS), "pandas frame and b a polars one"),
        (pl.DataFrame(ROWS).lazy(), np.ones((9, 2)), "Only one sample is a data frame"),
        ({"x": [1, 2, 3]}, None, "a is a dict"),
        ([[1, 2], [3]] * 9, None, "differ in length"),
    ],
)
def test_other_containers_name_their_cause(a, b, message):
    with pytest.raises((TypeError, ValueError), match=message):
        homogeneity_test(a, a if b is None else b)


def test_none_in_a_list_is_missing(compare):
    for a, b in ([1, 2.0] * 20, [None, 2] * 20), ([[1, 2]] * 40, [[None, 2], [1, 2]] * 20):
        assert "missing rate: 0% -> 50%" in compare(a, b).changes[0]


@pytest.mark.parametrize("form", [sparse.dok_matrix, sparse.lil_array, sparse.coo_array])
def test_any_sparse_format(compare, rng, form):
    a, b = rng.poisson(0.5, (2, 40, 3)) * 1.0
    assert compare(form(a), form(b)).result == compare(a, b).result


@pytest.mark.parametrize("edges", [[0, 3, 6, 10], [-1, 5, 20]])
def test_bins_with_integer_and_float_edges(compare_column, edges):
    values = np.tile(np.arange(1, 10), 8)
    read = compare_column(pd.cut(values, edges), pd.cut(values, np.array(edges, dtype=float)))
    assert read.report.pvalue == 1


@pytest.mark.parametrize("name", [("meta", "id"), ("meta", 7)])
def test_a_name_under_a_multi_index(compare, rng, name):
    a, b = (
        pd.DataFrame({name: first + np.arange(40) // 2, ("lab", "x"): rng.normal(size=40)})
        for first in (0, 20)
    )
    for options in {"exclude": name}, {"exclude": [name]}, {"groups": name}:
        assert list(compare(a, b, **options).read_as) == [str(("lab", "x"))]


def test_reports_from_two_threads(rng):
    samples = [rng.normal(size=(2, 3 if run % 2 else 20, 2)) for run in range(40)]
    filters = list(warnings.filters)
    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(lambda x: homogeneity_test(*x, random_state=0), samples))
    is_warned = [any(x.code == "too_few_rows" for x in report.warnings) for report in reports]
    assert is_warned == [False, True] * 20
    assert warnings.filters == filters


def test_results_from_two_threads():
    frames = [pd.DataFrame({"c": [level, "blue"] * 15}) for level in ("red", "Red")]
    test = AdaptiveTest(n_permutations=99)
    with pytest.warns(DataWarning, match="spelling_mismatch"), ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda b: test.test(frames[0], b), frames * 10)
    assert [len(result.warnings) for result in results] == [0, 1] * 10


def test_infinite_values_reach_the_trees(compare_column, rng):
    a, b = rng.normal(size=(2, 600))
    assert compare_column(a, np.append(b[30:] + 1, [np.inf] * 30)).auc > 0.7
