"""A description starts with what a person would say first."""

import re

import numpy as np
import pandas as pd
import pytest

from skhomog import compare_samples


def test_a_narrow_column_keeps_its_digits(compare, load):
    houses = load("modeldata/ames")
    a, b = (houses.loc[(houses.Garage_Cars >= 2) == x, ["Longitude"]] for x in (False, True))
    change = compare(a, b, time=False).changes["Longitude"]
    medians = re.fullmatch(r"lower: median (\S+) -> (\S+)", change).groups()
    for text, side in zip(medians, (a, b), strict=True):
        assert float(text) == round(side.Longitude.median(), len(text.partition(".")[2]))
    assert len(set(medians)) == 2


def test_a_threshold_far_from_zero_keeps_its_digits(compare_column, rng):
    a, b = 47.6 + 0.001 * rng.normal(size=(2, 500)) * [[1], [2]]
    change = compare_column(a, b).changes["c"]
    found = re.fullmatch(r"wider spread: (\d+)% -> (\d+)% within (\S+) to (\S+)", change)
    in_a, in_b, low, high = map(float, found.groups())
    assert [in_a, in_b] == pytest.approx(
        [100 * np.mean((low <= x) & (x <= high)) for x in (a, b)], abs=0.51
    )


def test_a_spike_that_moves_down(compare_column, rng):
    a = np.where(rng.random(400) < 0.76, 10, rng.integers(0, 15, 400))
    assert compare_column(a, rng.poisson(3.2, 400)).changes["c"].startswith("lower")


def test_a_spike_that_moves_up(compare_column, rng):
    a = np.where(rng.random(400) < 0.8, 0, rng.normal(0, 5, 400))
    assert compare_column(a, rng.normal(6, 4, 400)).changes["c"].startswith("higher")


def test_weight_gained_and_measured_anew(compare_column, load):
    people = load("causaldata/nhefs")
    assert compare_column(people.wt71, people.wt82.dropna()).changes["c"].startswith("higher")


def test_a_shift_comes_before_a_change_of_rounding(compare_column, rng):
    a, b = rng.normal(170, 9, (2, 1500))
    first, second = compare_column(a, (b - 3).round()).changes["c"].split("; ")
    assert first.startswith("lower")
    assert second.startswith(("distinct values", "rounding"))


def test_a_tenth_of_prices_in_cents(compare_column, load):
    prices = load("ggplot2/diamonds").price.sample(8000, random_state=0).to_numpy(copy=True)
    a, b = prices[:4000], prices[4000:]
    b[:400] *= 100
    change = compare_column(a, b).changes["c"]
    assert re.fullmatch(r"shape: 0% -> 10% above \d+, past the first sample's maximum", change)


def test_a_fifth_of_weights_in_other_units(compare_column, rng):
    a, b = rng.normal(3400, 400, (2, 500))
    b[:100] /= 1000
    change = compare_column(a, b).changes["c"]
    assert re.fullmatch(r"shape: 0% -> 20% below \d+, past the first sample's minimum", change)


@pytest.mark.parametrize(("start", "word"), [("2024-06-01", "later"), ("1999-01-01", "earlier")])
def test_dates_that_do_not_overlap(compare_column, start, word):
    a, b = (pd.date_range(day, periods=40).repeat(3) for day in ("2024-01-01", start))
    assert compare_column(a, b).changes["c"].startswith(word)


@pytest.mark.parametrize(
    ("b", "clause"),
    [
        (["u"] * 100 + ["v"] * 20 + [None] * 80, "'v' 50% -> 10%"),
        (["u"] * 10 + ["v"] * 100 + [None] * 90, "'u' 50% -> 5%"),
    ],
)
def test_text_and_plot_agree_beside_missing_values(compare_column, b, clause):
    read = compare_column(["u", "v"] * 100, b)
    assert f"categories: {clause}" in read.changes["c"]
    panel = read.report.plot().axes[-1]
    labels = [label.get_text() for label in panel.get_yticklabels()]
    in_a, in_b = (bars.datavalues[labels.index(clause[1])] for bars in panel.containers)
    assert f"{in_a:.0%} -> {in_b:.0%}" in clause


@pytest.mark.parametrize(("step", "words"), [(2, "are even"), (5, "are multiples of 5")])
def test_heaped_ages(compare_column, rng, step, words):
    ages = np.arange(20, 50)
    chances = np.where(ages % step, 1, 3)
    a, b = rng.choice(ages, 600), rng.choice(ages, 600, p=chances / chances.sum())
    assert compare_column(a, b).changes["c"].endswith(words)


TIMETABLE = ["carrier", "flight", "origin", "dest", "sched_dep_time", "distance"]


@pytest.mark.parametrize(
    "columns", [slice(None), TIMETABLE, ["carrier", "origin", "dest", "distance", "hour"]]
)
@pytest.mark.parametrize("month", [1, 7])
@pytest.mark.simulation
def test_a_timetable_has_no_subjects(compare, load, columns, month):
    flights = load("nycflights13/flights")
    a, b = (
        flights.loc[(flights.month == m) & flights.day.between(day, day + 6), columns]
        for m, day in ((1, 7), (month, 14))
    )
    assert "repeated_rows" not in compare(a, b).messages


@pytest.mark.parametrize(("n_labels", "with_numbers"), [(6, False), (6, True), (10, True)])
def test_a_few_unshared_labels_are_no_subjects(compare, rng, n_labels, with_numbers):
    a, b = (pd.DataFrame({"c": [f"{side}{j}" for j in range(n_labels)] * 20}) for side in "ab")
    if with_numbers:
        a["x"], b["x"] = rng.normal(size=(2, len(a)))
    assert list(compare(a, b).messages) == ["separating_column"]


@pytest.mark.parametrize("factor", [2, 5])
def test_a_wider_spread_is_not_one_tail(compare_column, rng, factor):
    a, b = rng.normal(size=(2, 400))
    assert compare_column(a, factor * b).changes["c"].startswith("wider spread")


@pytest.mark.parametrize(("filler", "n"), [(50, 400), (-999, 240)])
def test_a_filler_is_named_with_its_share(compare_column, rng, filler, n):
    a, b = rng.normal(50, 10, (2, 400))
    b[:n] = filler
    assert f"0% -> {n / 400:.0%} equal to {filler}" in compare_column(a, b).changes["c"]


def test_long_levels_stay_distinct(compare_column):
    men, women = (f"https://shop.example/{who}/spring/index.html" for who in ("men", "women"))
    change = compare_column([men] * 70 + [women, "x"] * 15, [women] * 70 + [men, "x"] * 15)
    assert len(set(re.findall("'.+?'", change.changes["c"]))) == 2


def test_earnings_with_many_zeros_are_amounts(load):
    trial = load("causaldata/nsw_mixtape").assign(decade=lambda x: x.age // 10)
    columns = compare_samples(trial, by="decade", weights="age", random_state=0).columns
    assert columns.set_index("column").change["re75"].endswith("61% -> 100% equal to 0")


def test_a_report_says_when_no_subgroups_were_sought(compare, rng):
    a = pd.DataFrame({"id": range(200), "x": rng.normal(size=200), "y": rng.normal(size=200)})
    b = a.assign(x=a.x + 1)
    for options, is_sought in ({"exclude": "id"}, True), ({"groups": "id"}, False):
        read = compare(a, b, **options)
        assert read.result["subgroups_sought"] == is_sought
        for shown in str(read.report), read.report.to_html():
            assert ("No subgroups were sought" in shown) != is_sought
