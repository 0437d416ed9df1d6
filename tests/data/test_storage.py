"""One law on both sides, stored in two ways."""

import io
import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestClassifier

from skhomog import AdaptiveTest, ScoreBasedMWWTest
from skhomog._data import read_table


def saved(table, **options):
    return pd.read_csv(io.StringIO(table.to_csv(index=False, **options)))


def assert_alike(read, clean):
    assert not any([read.reject, read.changes, read.messages])
    assert read.report.pvalue == pytest.approx(clean.report.pvalue, abs=0.1)
    assert read.auc == pytest.approx(clean.auc, abs=0.03)


@pytest.mark.parametrize("float_format", ["%.15g", "%.10f", "%.7g"])
def test_a_csv_round_trip(compare, float_format):
    table = load_diabetes(as_frame=True).data.sample(frac=1, random_state=1)
    a, b = table[:221], table[221:]
    assert_alike(compare(a, saved(b, float_format=float_format)), compare(a, b))


def test_a_detour_through_other_units(compare_column, rng):
    a, b = rng.normal(20, 3, (2, 300)).round(1)
    assert_alike(compare_column(a, (b * 1.8 + 32 - 32) / 1.8), compare_column(a, b))


STORES = {
    "double": lambda x: x,
    "decimal": lambda x: [Decimal(str(each)) for each in x],
    "objects": lambda x: pd.Series(x, dtype=object),
    "categories": pd.Categorical,
    "text": lambda x: [*map(str, x[:-1]), "n/a"],
}


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("narrow", ["float32", "widened", "float16"])
def test_tenths_in_any_precision(compare_column, store, narrow):
    tenths = np.tile(np.arange(1, 31) / 10, 5)
    a = tenths.astype("float32").astype(float) if narrow == "widened" else tenths.astype(narrow)
    read = compare_column(a, STORES[store](tenths))
    assert read.report.pvalue > 0.9
    assert not read.changes


def test_single_precision_in_polars_and_in_arrays(compare, rng):
    a, b = rng.lognormal(3, 1, (2, 400, 2)).round(2)
    assert_alike(compare(a, b.astype(np.float32)), compare(a, b))
    a, b = pl.DataFrame(a), pl.DataFrame(b)
    assert_alike(compare(a, b.cast(pl.Float32).cast(pl.Float64)), compare(a, b))


def test_a_model_of_the_user_sees_no_round_off():
    tenths = np.tile(np.arange(1, 11) / 10, 20)[:, None]
    test = ScoreBasedMWWTest(RandomForestClassifier(10), random_state=0)
    assert test.test(tenths, tenths.astype(np.float16)).auc == test.test(tenths, tenths).auc


@pytest.mark.parametrize(("scale", "decimals"), [(1, 1), (100, 0), (1000, -2)])
def test_real_rounding_still_rejects(compare_column, rng, scale, decimals):
    a, b = rng.normal(0, scale, (2, 400))
    assert compare_column(a, b.round(decimals)).reject


@pytest.mark.parametrize("step", [1, 0.001])
def test_close_timestamps_stay_distinct(compare_column, step):
    seconds = 1.7e9 + np.tile([0, 3600, 7200], 30)
    assert compare_column(seconds, seconds + 1).reject
    moments = pd.to_datetime(seconds, unit="s")
    assert compare_column(moments, moments + pd.Timedelta(seconds=step)).reject


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("red", "red "),
        ("red", "Red"),
        ("1", "1.0"),
        ("café", unicodedata.normalize("NFD", "café")),
        ("red", b"red"),
        ("", None),
        ("New York", "new_york"),
        ("dark red", "dark\u00a0red"),
        ("N/A", "null"),
        ("thé", "thÃ©"),
        ("St. Louis", "St Louis"),
        ("red", '"red"'),
    ],
)
def test_categories_that_match_but_for_spelling(compare_column, first, second):
    a, b = (pd.Series([level, "blue", "green"] * 30, dtype=object) for level in (first, second))
    read = compare_column(a, b, tolerance=0.5)
    assert (read.reject, read.report.verdict) == (False, "undecided")
    assert (
        "'c' has categories that match but for their spelling" in read.messages["spelling_mismatch"]
    )


def test_different_levels_are_not_called_spellings(compare_column):
    read = compare_column(["A+", "O"] * 40, ["A-", "O"] * 40)
    assert read.reject
    assert not read.messages


@pytest.mark.parametrize("test", [AdaptiveTest(), ScoreBasedMWWTest()], ids=["adaptive", "split"])
def test_a_test_used_alone_warns_too(test):
    a, b = (pd.DataFrame({"c": [level, "blue"] * 30}) for level in ("red", "RED"))
    with pytest.warns(UserWarning, match=r"\[spelling_mismatch\] Column 'c'") as caught:
        result = test.test(a, b)
    assert [each.code for each in result.warnings] == ["spelling_mismatch"]
    assert caught[0].filename == __file__


@pytest.mark.parametrize(("n_blank", "text"), [(40, None), (3, "")])
def test_blank_rows_are_counted(compare, rng, n_blank, text):
    a, b = (pd.DataFrame({"x": rng.normal(size=90), "s": ["u", "v"] * 45}) for _ in "ab")
    b = pd.concat([b, pd.DataFrame({"x": [np.nan] * n_blank, "s": text})])
    assert f"b has {n_blank} wholly blank rows" in compare(a, b).messages["blank_rows"]


@pytest.mark.parametrize(("dtype", "fillers"), [(float, (-999, -9999)), (int, (0, 10**6))])
def test_masked_cells_are_missing(compare, rng, dtype, fillers):
    values, is_masked = rng.normal(50, 9, (2, 150, 2)).astype(dtype), rng.random((2, 150, 2)) < 0.3
    masked = [
        np.ma.array(np.where(mask, filler, side), mask=mask)
        for side, mask, filler in zip(values, is_masked, fillers, strict=True)
    ]
    assert compare(*masked).result == compare(*np.where(is_masked, np.nan, values)).result


@pytest.mark.parametrize("float_format", ["%g", "%.6f"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_short_format_of_repeated_values(compare, dtype, float_format):
    table = load_diabetes(as_frame=True).data[["age", "sex", "s4"]].sample(frac=1, random_state=1)
    a, b = table[:221].astype(dtype), table[221:].astype(dtype)
    assert not compare(a, saved(b, float_format=float_format)).reject


def test_close_values_of_equal_length_stay_distinct(compare_column):
    assert compare_column([40.712776, 34.052235] * 30, [40.712856, 34.052315] * 30).reject


def test_a_typed_column_against_its_own_text(compare_column):
    moments = pd.date_range("2024-01-01", periods=60, freq="5h", tz="Europe/Paris")
    assert not compare_column(moments, moments.astype(str)).reject
    assert not compare_column([1, 2, 3, 4, 5] * 12, [*"12345" * 12, "refused"]).reject


def test_decimals_that_were_stored_in_single_precision_keep_their_digits(rng):
    scores = rng.normal(650, 20, (400, 1)).round(1).astype(np.float32).astype(float)
    assert (read_table(scores).values == scores).all()


@pytest.mark.parametrize("trace", ["none", "a default value", "copies", "printed copies", "dense"])
def test_round_off_in_a_long_column_of_distinct_values(trace, rng):
    values = rng.normal(size=60_000)
    if trace == "a default value":
        values[:40] = [0.3, 0.1 + 0.2] * 20
    elif trace == "copies":
        values[:300] = np.nextafter(values[300:600], 9)
    elif trace == "printed copies":
        values[:5000] = values[5000:10_000].round(7)
    elif trace == "dense":
        values[:10_000] = rng.uniform(100, 100.001, 10_000)
        values[:5000] = np.nextafter(values[5000:10_000], 0)
    settled = read_table(rng.permutation(values)[:, None]).values
    n_merged = len(np.unique(values)) - len(np.unique(settled))
    expected = {"none": 0, "a default value": 1, "copies": 300}.get(trace, 5000)
    assert n_merged == pytest.approx(expected, rel=0.5)
