"""Dating changes: on real tables, in every form of input, and what is no change."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import signal

from skhomog import find_changes
from skhomog.changepoint._background import Fit

DAY = pd.Timedelta(days=1)


def find(table, **options):
    return find_changes(table, **{"random_state": 0} | options)


def autoregression(rng, memory, n_rows, n_columns=1):
    noise = rng.normal(size=(n_rows + 50, n_columns))
    return signal.lfilter([(1 - memory**2) ** 0.5], [1, -memory], noise, axis=0)[50:]


@pytest.fixture
def orders(rng):
    """Sixty days of orders, whose prices double from the 41st."""
    day = np.repeat(np.arange(60), 30)
    table = {
        "date": pd.Timestamp("2025-01-01") + day * DAY,
        "price": (rng.lognormal(3, 0.3, len(day)) * (1 + (day >= 40))).round(2),
        "shop": rng.choice(["north", "south", None], len(day)),
    }
    return pd.DataFrame(table)


def test_the_nile_fell_after_1898_and_nothing_else_happened(load):
    found = find(load("datasets/Nile"), time="time")
    (change,) = found.changes.itertuples()
    assert (change.when, change.columns, len(found.trends)) == (1899, ["value"], 0)
    assert change.earliest <= 1899 <= change.latest <= change.earliest + 8
    assert change.change.startswith("value: lower")
    assert found.segments.tolist() == [0] * 28 + [1] * 72


def test_one_broken_day_is_not_blamed_and_seldom_hides_the_column_that_changed(rng):
    day, named = np.repeat(np.arange(59), 100), []
    for _ in range(12):
        amount = rng.lognormal(4, 0.6, len(day)) * np.where(day == 37, 100, 1)
        is_new = (day >= 46) & (rng.random(len(day)) < 0.2)
        channel = np.where(is_new, "app", rng.choice(["web", "shop"], len(day)))
        found = find(pd.DataFrame({"amount": amount, "channel": channel}), time=day)
        named += found.changes["columns"].sum()
    assert set(named) == {"channel"}
    assert len(named) > 6


def test_text_ids_are_left_out_and_not_stored(orders):
    emails = [f"buyer.{x}@example.org" for x in range(len(orders))]
    found = find(orders.assign(contact=emails), time="date")
    assert (found.reject, found.to_dict()["left_out"]) == (True, ["contact"])
    assert b"example.org" not in pickle.dumps(found)


def test_kilometres_at_one_airport_are_dated_and_confined(load):
    flights = load("nycflights13/flights")[::3]
    date = pd.to_datetime(flights[["year", "month", "day"]])
    flights = flights[["month", "day", "origin", "distance", "dep_delay"]]
    is_faulty = (flights.origin == "JFK") & (date >= "2013-08-14")
    found = find(flights.assign(distance=flights.distance * (1 + 0.609 * is_faulty)), time=date)
    change = found.changes.set_index("when").loc["2013-08-14"]
    assert change["columns"] == ["distance"]
    assert change["change"].endswith("confined to origin = 'JFK'")
    assert (found.is_exact, found.to_dict()["left_out"]) == (False, ["month", "day"])


def test_each_column_has_its_own_date(rng):
    rows = np.arange(3000)
    table = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["price", "depth"])
    table += 4 * np.column_stack([rows >= 1001, rows >= 1803])
    table["note"] = np.where((rows >= 2503) & (rng.random(3000) < 0.98), None, "ok")
    changes = find(table, alpha=0.01).changes
    assert changes["columns"].tolist() == [["price"], ["depth"], ["note"]]
    truth = [1001, 1803, 2503]
    assert ((changes["earliest"] <= truth) & (changes["latest"] >= truth)).all()
    assert (changes["latest"] - changes["earliest"]).max() <= 5


def test_a_change_of_correlation_names_its_pair(rng):
    x, y, z = rng.normal(size=(3, 400))
    y[200:] = 0.95 * x[200:] + 0.3 * y[200:]
    (change,) = find(pd.DataFrame({"x": x, "y": y, "z": z}), alpha=0.01).changes.itertuples()
    assert change.earliest <= 200 <= change.latest
    assert sorted(change.columns) == ["x", "y"]


@pytest.mark.parametrize(
    "reshape",
    [
        lambda x: x.sample(frac=1, random_state=0),
        lambda x: x.astype(str).replace("None", None),
        lambda x: x.assign(date=x.date.dt.tz_localize("Asia/Tokyo")),
        lambda x: x.assign(date=x.date.dt.date),
        lambda x: x.assign(date=x.date.dt.to_period("D")),
        lambda x: x.assign(id=range(len(x)), month=x.date.dt.month, sent=x.date + 2 * DAY),
        pl.from_pandas,
    ],
)
def test_any_form_of_the_table_gives_the_same_day(orders, reshape):
    table = reshape(orders)
    before = pickle.dumps(table)
    found = find(table, time="date", alpha=0.01)
    (change,) = found.to_dict()["changes"]
    assert {change[x][:10] for x in ("when", "earliest", "latest")} == {"2025-02-10"}
    assert [each["column"] for each in change["columns"]] == ["price"]
    is_late = np.array([str(x) >= "2025-02-10" for x in table["date"]])
    assert found.segments.tolist() == is_late.tolist()
    assert str(list(table["date"])[found.positions[0]]).startswith("2025-02-10")
    assert pickle.dumps(table) == before


def test_a_change_is_placed_within_its_day(orders, rng):
    times = orders.date + pd.to_timedelta(np.tile(np.arange(30) * 48, 60), unit="min")
    values = rng.normal(size=len(times)) + 10 * (times >= "2025-02-01 12:00")
    found = find(values, time=times, alpha=0.01)
    assert found.changes["when"].tolist() == [pd.Timestamp("2025-02-01 12:00")]


def test_an_array_keeps_its_columns_positions(rng):
    values = np.column_stack([np.arange(100)[::-1], rng.normal(size=(100, 3))])
    values[:30, 1:] += [9, 0, 9]
    found = find(values, time=0, exclude=1, alpha=0.01)
    assert (found.positions.tolist(), found.changes["when"].tolist()) == ([29], [70])
    assert found.changes["columns"][0] == [3]
    assert found.report(0).columns["column"].tolist() == [3, 2]
    stored = pickle.dumps(found)
    assert [values[50, j].tobytes() in stored for j in (1, 2)] == [False, True]


@pytest.mark.parametrize("rise", [3, 30])
def test_a_trend_is_called_one(rng, rise):
    table = pd.DataFrame(rng.normal(size=(400, 2)), columns=["x", "y"])
    found = find(table.assign(x=table.x + np.linspace(0, rise, 400)))
    assert (found.reject, found.trends["column"].tolist()) == (False, ["x"])
    assert "A steady trend in 'x'" in str(found)
    assert found.trends["change"][0].startswith("higher")


def test_a_step_beside_a_trend_and_memory_is_the_one_change(rng):
    values = autoregression(rng, 0.6, 600, 3)
    values[:, 0] += np.linspace(0, 5, 600)
    values[350:, 1] += 3
    found = find(values)
    assert found.positions.tolist() == pytest.approx([350], abs=4)
    assert (found.changes["columns"][0], found.trends["column"].tolist()) == ([1], [0])


@pytest.mark.parametrize(
    ("levels", "positions"),
    [
        (8 * (np.arange(365) // 61 % 2), [61, 122, 183, 244, 305]),
        (0.05 * np.arange(365) + 30 * (np.arange(365) >= 200), [200]),
        (1000 * (np.arange(365) >= 351), [351]),
    ],
)
def test_plain_jumps_are_found_in_a_series_with_memory(rng, levels, positions):
    assert find(autoregression(rng, 0.6, 365)[:, 0] + levels).positions.tolist() == positions


def test_a_weekly_figure_by_the_day_is_not_cut_every_week(rng):
    assert not find(np.repeat(rng.normal(size=52), 7)).reject


def test_parts_of_the_date_are_left_out_as_text_too(rng):
    date = pd.Series(pd.date_range("2025-01-01", periods=200))
    clocks = {"k": range(200), "month": date.dt.month, "name": date.dt.month_name()}
    table = pd.DataFrame(clocks | {"week": date.dt.isocalendar().week, "x": rng.normal(size=200)})
    found = find(table.astype(str), time=date, alpha=0.01)
    assert (found.reject, found.to_dict()["left_out"]) == (False, ["k", "month", "name", "week"])


@pytest.mark.parametrize(("start", "when"), [(0, 40), (1000, 1000)])
def test_rows_are_named_by_their_labels_unless_those_repeat(rng, start, when):
    before = pd.DataFrame({"x": rng.normal(size=40)})
    after = pd.DataFrame({"x": rng.normal(20, size=30)}, index=range(start, start + 30))
    assert find(pd.concat([before, after]), alpha=0.01).changes["when"].tolist() == [when]


def test_a_series_is_dated_by_its_index(rng):
    days = pd.date_range("2025-01-01", periods=100, name="day")
    series = pd.Series(rng.random(100) + 9 * (np.arange(100) >= 50), days)[::-1]
    found = find(series, alpha=0.01)
    assert found.changes["when"].tolist() == [days[50]]
    assert found.changes["change"][0].startswith("value: higher")
    assert found.to_dict() == find(series, time="day", alpha=0.01).to_dict()
    assert found.report(0).reject


def test_the_report_allows_for_the_choice_of_the_cut(rng, compare):
    values = rng.normal(size=(200, 2)) + np.outer(np.arange(200) >= 120, [20, 0.8])
    found = pickle.loads(pickle.dumps(find(values, alpha=0.01)))
    report, plain = found.report(0), compare(values[:120], values[120:]).report
    assert report.to_dict()["n_rows"] == {"a": 120, "b": 80}
    assert (report.pvalue, report.is_exact) == (found.pvalue, True)
    assert 50 <= report.columns["pvalue"][1] / plain.columns["pvalue"][1] <= 1500
    assert report.gap_interval()[0] < plain.gap_interval()[0]
    assert found.report(-1).to_dict() == report.to_dict()
    with pytest.raises(ValueError, match="from 0 to 0"):
        found.report(1)


def test_a_report_on_days_keeps_the_searchs_columns(orders):
    report = find(orders, time="date", alpha=0.01).report(0)
    assert report.columns.query("differs")["column"].tolist() == ["price"]


@pytest.mark.parametrize("table", [[1.0] * 8, pd.DataFrame({"x": [None] * 30, "y": "a"})])
def test_a_table_that_never_varies_has_no_change(table):
    found = find(table)
    assert (found.pvalue, len(found.changes["when"]), found.segments.any()) == (1, 0, False)
    with pytest.raises(ValueError, match="No change"):
        found.report(0)


def test_text_with_two_readings_leaves_no_plain_verdict(rng):
    table = pd.DataFrame(
        {"x": rng.normal(size=60), "y": [f"1,{x}" for x in rng.integers(100, 999, 60)]}
    )
    assert str(find(table, alpha=0.01)).startswith("'y' could not be read")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "day"}, "no column 'day'"),
        ({"time": "shop"}, "missing values"),
        ({"time": np.arange(1800) // 600}, "3 distinct values.*compare_samples"),
        ({"time": [1, 2]}, "one value for each of 1800 rows"),
        ({"time": "date", "exclude": ["price", "shop"]}, "no columns"),
        ({"alpha": 5}, "alpha"),
        ({"alpha": 1e-9}, "0.001 or more"),
    ],
)
def test_bad_input_is_refused(orders, options, message):
    with pytest.raises(ValueError, match=message):
        find(orders, **options)


def test_a_steps_bayes_factor_matches_dense_algebra(rng):
    """The oracle integrates the step out by adding it to each background's covariance."""
    n, cut = 40, 25
    # Equal differences, so that no cut is corrected for its noise.
    series = np.cumsum(rng.choice([-1.0, 1.0], n))[:, None]
    fit = Fit(series, [])
    models, cosines = fit.models, fit.cosines[:, 0]

    def log_evidence(has_step):
        logs = []
        for precisions, has_trend in zip(models.precisions, models.has_trend, strict=True):
            covariance = np.diag(1 / precisions) + has_trend * np.outer(models.line, models.line)
            covariance += has_step * np.outer(models.steps[:, cut], models.steps[:, cut])
            misfit = cosines @ np.linalg.solve(covariance, cosines)
            logs.append(-(np.linalg.slogdet(covariance)[1] + (n - 1) * np.log(misfit)) / 2)
        is_slow = models.has_trend | models.is_long
        return np.logaddexp.reduce(logs + models.log_priors + is_slow * np.log(0.5))

    expected = log_evidence(True) - log_evidence(False)
    assert fit.weigh_steps()[cut, 0] == pytest.approx(expected, abs=0.05)


def test_exchangeable_rows_and_days_keep_the_level(assert_rate):
    def rows(seed):
        return find_changes(
            np.random.default_rng(seed).lognormal(size=30), random_state=seed
        ).reject

    def days(seed):
        rng = np.random.default_rng(seed)
        day = np.repeat(np.arange(20), rng.integers(1, 9, 20))
        values = rng.normal(size=20)[day] + rng.normal(size=len(day))
        return find_changes(values, time=day, random_state=seed).reject

    assert_rate([rows, days], 0.05)


def test_memory_and_cycles_keep_the_level(assert_rate):
    def memory(seed):
        values = autoregression(np.random.default_rng(seed), 0.8, 150)
        return find_changes(values, random_state=seed).reject

    def cycle(seed):
        values = autoregression(np.random.default_rng(seed), 0.3, 140)[:, 0]
        return find_changes(values + 3 * (np.arange(140) % 7 > 4), random_state=seed).reject

    assert_rate([memory, cycle], 0.08)


def test_the_interval_holds_the_change(assert_rate):
    def misses(seed):
        values = np.random.default_rng(seed).normal(size=60) + 2 * (np.arange(60) >= 25)
        changes = find_changes(values, random_state=seed).changes
        return not np.any((changes["earliest"] <= 25) & (changes["latest"] >= 25))

    assert_rate(misses, 0.1)
