"""Numbers and dates that come as text are read where one reading fits, and refused where two do."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skhomog import AdaptiveRanker, AdaptiveTest, DriftMonitor, compare_samples, homogeneity_test
from skhomog._data import _numerals

AMOUNTS = {
    "dollars": lambda x: f"${x:,.2f}",
    "grouped": lambda x: f"{x:,.2f}",
    "german": lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")),
    "french": lambda x: f"{x:,.2f}".replace(",", "\u202f").replace(".", ","),
    "swiss": lambda x: f"CHF {x:,.2f}".replace(",", "'"),
    "rupees": lambda x: f"Rs. {x:.2f}",
    "zloty": lambda x: f"PLN {x:.2f}",
    "monthly": lambda x: f"${x:.2f}/mo",
    "area": lambda x: f"{x:.2f} sq ft",
    "unit": lambda x: f"{x:.2f} mg/dL",
    "accounts": lambda x: f"${x:,.2f}" if x >= 0 else f"(${-x:,.2f})",
}
DATES = ["%d %b %Y", "%d/%m/%Y", "%m/%d/%y", "%B %d, %Y", "%d.%m.%Y", "%a, %d-%b-%y", "%Y/%m/%d"]


def days(rng, n=200):
    return pd.to_datetime(rng.integers(19_700, 19_900, n), unit="D")


@pytest.mark.parametrize("write", AMOUNTS.values(), ids=AMOUNTS)
def test_amounts_read_as_the_numbers_do(compare_column, rng, write):
    a, b = rng.normal([[1200], [2400]], 900, (2, 150)).round(2)
    clean = compare_column(a, b).result
    assert compare_column([*map(write, a)], [*map(write, b)]).result == clean
    assert compare_column(a, [*map(write, b)]).result == clean


@pytest.mark.parametrize("write", ["{:,}".format, "${:,}".format, str])
def test_whole_amounts_on_both_sides_of_a_thousand(compare_column, rng, write):
    a, b = rng.integers([[200], [900]], [[3000], [4000]], (2, 150))
    assert compare_column([*map(write, a)], [*map(write, b)]).result == compare_column(a, b).result


@pytest.mark.parametrize("form", DATES)
@pytest.mark.parametrize("is_typed", [False, True])
def test_dates_read_as_the_dates_do(compare_column, rng, form, is_typed):
    a, b = days(rng), days(rng)
    read = compare_column(a if is_typed else a.strftime("%Y-%m-%d"), b.strftime(form))
    assert read.result == compare_column(a, b).result


@pytest.mark.parametrize(
    "form",
    [
        "%d/%m/%Y %H:%M",
        "%b %d %Y %I:%M %p",
        "%d/%b/%Y:%H:%M:%S +0000",
        "%a %b %d %H:%M:%S %Y",
        "%Y%m%dT%H%M",
    ],
)
def test_dates_with_a_time(compare_column, rng, form):
    a, b = (days(rng) + pd.to_timedelta(rng.integers(1440, size=200), "min") for _ in "ab")
    assert compare_column(a, b.strftime(form)).result == compare_column(a, b).result


@pytest.mark.parametrize("years", [(1945, 1985), (1990, 2020), (2025, 2075)])
def test_years_of_two_digits_lie_in_one_run(compare_column, rng, years):
    a, b = (
        pd.to_datetime(rng.uniform(*years, 300) * 365 - 719_050, unit="D").floor("D") for _ in "ab"
    )
    read = compare_column(a, b.strftime("%d-%b-%y"))
    assert read.result == compare_column(a, b).result


def test_durations_as_text(compare_column, rng):
    a, b = pd.to_timedelta(rng.integers(-90_000, 90_000, 400), "s").to_numpy().reshape(2, -1)
    seconds = (b / np.timedelta64(1, "s")).astype(int)
    clocks = [
        f"{'-' * (x < 0)}{abs(x) // 3600}:{abs(x) // 60 % 60:02}:{abs(x) % 60:02}"
        for x in seconds.tolist()
    ]
    for written in clocks, pd.Series(b).astype(str):
        assert compare_column(a, written).result == compare_column(a, b).result


def early_days(rng):
    parts = {"year": 2024, "month": rng.integers(1, 13, 400), "day": rng.integers(1, 13, 400)}
    return pd.to_datetime(pd.DataFrame(parts)).dt


TWO_READINGS = {
    "no 13th": lambda rng: [early_days(rng).strftime(x) for x in ("%Y-%m-%d", "%d/%m/%Y")],
    "two orders": lambda rng: [days(rng, 400).strftime(x) for x in ("%m/%d/%Y", "%d/%m/%Y")],
    "comma": lambda rng: [[f"{x:,}" for x in rng.integers(k, k + 900, 400)] for k in (1000, 5000)],
    "short year": lambda rng: [days(rng, 400).strftime(x) for x in ("%Y-%m-%d", "%y/%m/%d")],
    "one zone": lambda rng: [days(rng, 400).strftime(f"%Y-%m-%d %H:%M{x}") for x in ("", "-05:00")],
    "named zone": lambda rng: [days(rng, 400).strftime("%d %b %Y %H:%M EST") for _ in "ab"],
    "two units": lambda rng: [
        [f"{x:.2f} {k}" for x in rng.uniform(1, 99, 400)] for k in ("kg", "lb")
    ],
    "percent": lambda rng: [rng.random(400), [f"{x:.1%}" for x in rng.random(400)]],
}


@pytest.mark.parametrize("draw", TWO_READINGS.values(), ids=TWO_READINGS)
def test_two_readings_give_no_verdict(compare, rng, draw):
    x = rng.normal(size=400)
    a, b = (pd.DataFrame({"c": list(side), "x": x}) for side in draw(rng))
    read = compare(a, b, tolerance=0.3)
    assert (read.reject, read.changes, read.report.verdict) == (False, {}, "undecided")
    (message,) = (text for code, text in read.messages.items() if code.endswith("_as_text"))
    assert "'c' looks like" in message
    assert "no evidence of a difference" not in str(read.report)
    assert compare(a, b.assign(x=x + 3), tolerance=0.3).report.verdict == "beyond"

    both = pd.concat([a, b])
    calls = [
        lambda: homogeneity_test(a[["c"]], b[["c"]]),
        lambda: homogeneity_test(a, b, given="c"),
        lambda: AdaptiveRanker().fit(both[["c"]].astype(str), np.repeat([0, 1], 400)),
        lambda: compare_samples(both[["c"]], by=np.arange(800) % 3),
        lambda: DriftMonitor().fit(both[["c"]].astype(str)),
    ]
    for call in calls:
        with pytest.raises(ValueError, match=r"'c' looks like.*Convert"):
            call()
    with pytest.warns(UserWarning, match=r"'c' looks like.*only its blanks"):
        DriftMonitor().fit(both.astype({"c": str}))


@pytest.mark.parametrize(
    "write",
    [
        lambda x: f"{x % 30}{'ABC'[x % 3]}",
        lambda x: f"192.168.{x % 256}.{x % 251}",
        lambda x: f"{x % 3}.{x % 7}.{x % 12}",
    ],
)
def test_addresses_and_versions_are_no_numbers_or_dates(compare_column, rng, write):
    a, b = ([*map(write, rng.integers(100, size=300))] for _ in "ab")
    assert compare_column(a, b).read_as == {"c": "levels"}


@pytest.mark.parametrize("levels", [["AA", "Aa", "aa"], ["01", "1", "001"], ["None", "x", "NA"]])
def test_spellings_that_both_samples_use_are_distinct(compare_column, rng, levels):
    a, b = (rng.choice(levels, 200, p=p) for p in ([0.8, 0.1, 0.1], [0.1, 0.1, 0.8]))
    read = compare_column(a, b)
    assert (read.reject, read.messages) == (True, {})


def test_a_spelling_of_one_sample_is_joined_in_every_call(compare, rng):
    def draw(red, n=300):
        return pl.DataFrame({"c": rng.choice([red, "blue"], n), "x": rng.normal(size=n)})

    a, b = draw("red"), draw("Red ")
    clean = b.with_columns(pl.col("c").replace("Red ", "red"))
    assert compare(a, b, given="c").report.pvalue == compare(a, clean, given="c").report.pvalue
    report = compare_samples(
        pl.concat([a, b, draw("RED")]), by=np.arange(900) // 300, random_state=0
    )
    assert (report.columns["differs"][0], report.warnings[0].code) == (False, "spelling_mismatch")
    read = compare(draw("red", 140_000).lazy(), draw("RED", 140_000).lazy())
    assert (read.changes, set(read.messages)) == ({}, {"spelling_mismatch", "drawn_rows"})


@pytest.mark.parametrize("seed", range(4))
def test_a_doubt_in_half_of_the_rows_is_no_error(compare_column, rng, seed):
    courses = [*map(str, rng.permutation(900)[:77] + 100), "140B", "141B", "142C"]
    dates = [*early_days(rng).strftime("%d/%m/%Y")[:79], "13/01/2024"]
    for cells in courses, dates:
        assert compare_column(cells[:40], cells[40:], random_state=seed).report.pvalue > 0


def test_later_rows_follow_the_fitted_order_of_day_and_month(rng):
    dates = days(rng).sort_values()
    X, y = pd.DataFrame({"c": dates.strftime("%d/%m/%Y")}), np.repeat([0, 1], 100)
    ranker, is_early = AdaptiveRanker(random_state=0).fit(X, y), dates.day <= 12
    expected = ranker.decision_function(pd.DataFrame({"c": dates[is_early]}))
    np.testing.assert_array_equal(ranker.decision_function(X[is_early]), expected)


def test_a_monitor_and_a_lazy_table_read_amounts(rng):
    def prices(mean, n):
        return pl.DataFrame({"c": [f"${x:,.2f}" for x in rng.normal(mean, 200, n)]})

    monitor = DriftMonitor(random_state=0).fit(prices(1200, 1000))
    assert not monitor.update(pl.DataFrame({"c": rng.normal(1200, 200, 300).round(2)})).unusual
    assert monitor.update(prices(2400, 300)).changes[0].startswith("higher")
    lazy = (prices(mean, 140_000).lazy() for mean in (1200, 1206))
    assert AdaptiveTest(random_state=0).test(*lazy).reject


def test_the_level_holds(assert_level):
    def draw(form, rng):
        when = pd.to_datetime(rng.integers(28_000_000, 28_500_000, 80), unit="m")
        when, paid = when if "%H" in form else when.floor("D"), rng.lognormal(7, 1, 80).round(2)
        b = {"when": when[40:].strftime(form), "paid": [f"${x:,.2f}" for x in paid[40:]]}
        return pd.DataFrame({"when": when[:40], "paid": paid[:40]}), pd.DataFrame(b), None

    nulls = [partial(draw, form) for form in ("%d/%m/%Y %H:%M", "%d %b %Y")]
    assert_level(AdaptiveTest(n_permutations=19), nulls)


def test_a_few_numbers_of_each_shape_decide_as_all_of_them_would(rng):
    forms = "{:.0f}", "{:.3f}", "{:.2f}", "{:,.0f}", "{:.1e}", "{:.0f}%", "{:06.3f}", "\u20ac{:.3f}"
    for _ in range(300):
        names = [
            form.format(x)
            for form in rng.choice(forms, rng.integers(1, 4))
            for x in rng.normal(0, 10.0 ** rng.integers(5), rng.integers(1, 30))
        ]
        np.testing.assert_equal(
            _numerals.parse_numbers(names, {}), _numerals._parse_each(names, {})
        )
