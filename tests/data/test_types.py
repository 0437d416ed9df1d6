"""Wide integers, times and Arrow tables keep all that they hold, in every call."""

import datetime

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from skhomog import (
    AdaptiveRanker,
    AdaptiveTest,
    DriftMonitor,
    MMDTest,
    ScoreBasedMWWTest,
    compare_samples,
    importance_weights,
)

FIRST, LAST = [0.7, 0.1, 0.1, 0.1], [0.1, 0.1, 0.1, 0.7]
WIDE = {
    "pandas": lambda x: pd.DataFrame({"c": x}),
    "nullable": lambda x: pd.DataFrame({"c": pd.array([*x.tolist(), None], "Int64")}),
    "polars": lambda x: pl.DataFrame({"c": [*x.tolist(), None]}),
    "arrow": lambda x: pa.table({"c": [*x.tolist(), None]}),
    "objects": lambda x: pd.DataFrame({"c": [each + 10**30 for each in x.tolist()]}),
    "beside zero": lambda x: pd.DataFrame(
        {"c": [*x.tolist(), *[0] * 3, 1, 2, -(2**60), 1 - 2**60]}
    ),
    "array": lambda x: x[:, None],
    "list": lambda x: x.tolist(),
}


@pytest.mark.parametrize("store", WIDE.values(), ids=WIDE)
def test_wide_codes_keep_their_digits(compare, rng, store):
    first, last = (2**60 + rng.choice(4, 300, p=p) for p in (FIRST, LAST))
    a, same, b = map(store, (first, rng.permutation(first), last))
    assert compare(a, b).auc > 0.7
    assert not compare(a, same).reject
    monitor = DriftMonitor(random_state=0).fit(a)
    assert [monitor.update(batch).alarm for batch in (same, b)] == [False, True]


def test_wide_codes_are_written_whole(compare_column, rng):
    a, b = (2**60 + rng.choice(2, 300, p=p) for p in ([0.9, 0.1], [0.1, 0.9]))
    assert str(2**60 + 1) in compare_column(a, b.astype(np.uint64)).changes["c"]
    assert MMDTest(random_state=0).test(a, b).reject
    assert ScoreBasedMWWTest(random_state=0).test(a, b).reject


def test_wide_codes_as_given(compare, rng):
    codes = [rng.choice(4, 300, p=p) for p in (FIRST, LAST)]
    a, b = (pd.DataFrame({"c": c, "x": rng.normal(c)}) for c in codes)
    wide = compare(*(x.assign(c=x.c + 2**60) for x in (a, b)), given="c")
    assert not wide.reject
    assert wide.report.pvalue == pytest.approx(compare(a, b, given="c").report.pvalue, abs=0.1)


@pytest.mark.parametrize("unit", ["s", "ms", "us"])
@pytest.mark.parametrize("way", ["floor", "round"])
def test_timestamps_in_two_units_are_ties(compare_column, rng, unit, way):
    moments = pd.to_datetime(rng.integers(1.70e18, 1.71e18, 7))[rng.integers(7, size=200)]
    coarse = getattr(moments, "floor" if unit == "us" else way)(unit).as_unit(unit)
    assert compare_column(moments, coarse).report.pvalue > 0.9


@pytest.mark.parametrize("step", [2, 1000])
def test_large_integers_in_single_precision_are_ties(compare_column, rng, step):
    values = 30_000_001.0 + step * rng.integers(4, size=200)
    assert compare_column(values, values.astype(np.float32)).report.pvalue > 0.9
    assert compare_column(values, values + 1).reject


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
@pytest.mark.parametrize("as_text", [False, True])
def test_times_of_day(compare, rng, library, as_text):
    def times(hour):
        cells = [
            datetime.time(hour, *rng.integers(60, size=2), rng.integers(1e6)) for _ in range(99)
        ]
        return library.DataFrame({"c": [*map(str, cells)] if as_text else cells})

    read = compare(times(8), times(20), tolerance=0.05)
    assert (read.report.verdict, read.read_as["c"]) == ("beyond", "times of day")
    assert read.changes["c"].startswith("later: median 08:")
    assert DriftMonitor(random_state=0).fit(times(8)).update(times(20)).alarm


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_short_durations(compare, rng, library):
    a, b = (
        library.DataFrame({"c": rng.integers(low, low + 100, 99).astype("m8[ns]")})
        for low in (100, 800)
    )
    read = compare(a, b, tolerance=0.05)
    assert (read.reject, read.report.verdict) == (True, "beyond")
    assert read.changes["c"].endswith(" ns")
    assert DriftMonitor(random_state=0).fit(a).update(b).alarm


def watch_dates(reference):
    with pytest.warns(UserWarning, match="date_column"):
        return DriftMonitor(random_state=0).fit(reference)


def stamps(rng, hour=12, weekdays=range(7), n=300):
    days = 7 * rng.integers(52, size=n) + rng.choice(weekdays, n)
    seconds = (86_400 * days + rng.normal(3600 * hour, 1800, n)).round()
    return pd.DataFrame({"c": pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")})


@pytest.mark.parametrize(
    ("change", "words"),
    [({"hour": 17}, "hour: later: median 1"), ({"weekdays": range(5)}, "weekday: 'S")],
)
def test_the_hour_and_the_weekday(compare, rng, change, words):
    a, b = stamps(rng), stamps(rng, **change)
    read = compare(a, b, tolerance=0.05)
    assert (read.reject, read.report.verdict, read.messages) == (True, "beyond", {})
    assert read.changes["c"].startswith(words)
    assert read.result["drivers"][0]["explained"] > 0.7
    plt.close(read.report.plot())
    assert ScoreBasedMWWTest(random_state=0).test(a, b).reject
    monitor = watch_dates(stamps(rng, n=2000))
    assert not monitor.update(a).unusual
    assert monitor.update(b).columns == [f"c ({words.split(':')[0]})"]


def test_a_monitor_does_not_judge_the_hours_of_one_morning(rng):
    seconds = np.sort(rng.uniform(0, 40 * 86_400, 20_000))
    stream = pd.DataFrame({"c": pd.to_datetime(1.7e9 + seconds, unit="s")})
    monitor = watch_dates(stream[:15_000])
    assert not any(monitor.update(stream[j : j + 200]).alarm for j in range(15_000, 19_000, 200))


@pytest.mark.parametrize(("centre", "spread"), [(1e9, 1), (48.85, 1e-6), (-1e12, 5)])
def test_a_monitor_sees_a_small_change_in_large_values(rng, centre, spread):
    monitor = DriftMonitor(random_state=0).fit(rng.normal(centre, spread, 1000))
    assert not monitor.update(rng.normal(centre, spread, 200)).unusual
    status = monitor.update(rng.normal(centre + 2 * spread, spread, 200))
    assert status.alarm
    assert float(status.changes[0].split()[-1]) == pytest.approx(centre + 2 * spread, abs=spread)


def test_a_monitor_is_calm_about_late_rows_and_summer_time(rng):
    def office(first, n_days, n):
        seconds = 86_400 * (first + rng.integers(n_days, size=n)) + rng.uniform(9, 17, n) * 3600
        wall = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")
        return pd.DataFrame({"c": wall.tz_localize("America/New_York")})

    monitor = watch_dates(office(0, 56, 3000))
    assert "c (hour)" in monitor.columns_
    batches = [pd.concat([office(j, 1, 300), office(j - 50, 9, 2)]) for j in range(56, 62)]
    batches += [office(j, 7, 500) for j in range(63, 105, 7)]
    assert not any(x.alarm and x.columns for x in map(monitor.update, batches))


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (3e7 + np.arange(4), "float32"),
        ([199_999.99, 200_000.49, 200_001.99], "float32"),
        (2**60 + 100 * np.arange(4), "float64"),
    ],
)
def test_a_monitor_is_calm_about_digits_lost_to_floats(rng, values, dtype):
    monitor = DriftMonitor(random_state=0).fit(pd.DataFrame({"c": rng.choice(values, 1000)}))
    batches = (pd.DataFrame({"c": rng.choice(values, 300).astype(dtype)}) for _ in range(4))
    assert not any(monitor.update(batch).alarm for batch in batches)


def test_nan_is_a_blank_among_codes(rng):
    codes = np.where(rng.random(1500) < 0.2, np.nan, rng.integers(5, size=1500))
    text = pl.DataFrame({"c": [None if np.isnan(x) else f"{x:.0f}" for x in codes[:1000]]})
    monitor = DriftMonitor(random_state=0).fit(text)
    assert not monitor.update(pl.DataFrame({"c": codes[1000:]})).unusual


@pytest.mark.parametrize("container", [pa.record_batch, pa.table])
def test_arrow_columns_go_by_name(compare, rng, container):
    frames = [pd.DataFrame(rng.normal([0, 5], 1, (200, 2)), columns=["x", "y"]) for _ in "ab"]
    a, b = container(frames[0]), container(frames[1][["y", "x"]])
    assert compare(a, b).result == compare(*frames).result
    for test in AdaptiveTest(), MMDTest(), ScoreBasedMWWTest():
        assert test.set_params(random_state=0).test(a, b).pvalue == test.test(*frames).pvalue
    assert importance_weights(a, b, random_state=0).effective_size > 150
    assert not DriftMonitor(random_state=0).fit(a).update(b).unusual
    assert not compare_samples(a, by=np.arange(200) % 2, random_state=0).reject
    with pytest.raises(ValueError, match="same order"):
        AdaptiveRanker().fit(a, np.arange(200) % 2).decision_function(b)
