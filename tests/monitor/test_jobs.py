"""A monitor in a scheduled job: stored between batches, fed bad ones, and read by programs."""

import json
import pickle
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression

from skhomog import DriftMonitor
from skhomog.monitor import _record, _watch

RESUME = """
import pickle, sys
monitor, batches = pickle.load(sys.stdin.buffer)
statuses = []
for batch in batches:
    statuses.append(monitor.update(batch).to_dict())
    monitor = pickle.loads(pickle.dumps(monitor))
pickle.dump(statuses, sys.stdout.buffer)
"""


def test_a_new_process_goes_on_as_an_unbroken_run_would(fit, sales):
    monitor = fit(random_state=None)
    monitor.update(sales())
    batches = [sales(), sales(30), *(sales().assign(shop="web") for _ in range(5))]
    stored = pickle.dumps((monitor, batches))
    resumed = pickle.loads(subprocess.check_output([sys.executable, "-c", RESUME], input=stored))
    assert resumed == [monitor.update(batch).to_dict() for batch in batches]
    assert resumed[-1]["alarm"]


@pytest.mark.parametrize(
    ("spoil", "columns", "words"),
    [
        (lambda x: x[:0], [], "no rows"),
        (lambda x: x[:20], [], "rows: 20, where 200 was expected"),
        (lambda x: pd.concat([x[:100]] * 2), [], "occur twice: 100.0%"),
        (lambda x: x.drop(columns="items"), ["items"], "missing from the batch"),
        (lambda x: x.assign(extra=1), ["extra"], "not in the reference"),
        (lambda x: x.assign(price=x.shop), ["price"], "held numbers"),
        (lambda x: x.assign(shop=x.price), ["shop"], "now holds numbers"),
        (lambda x: x.assign(items=pd.Timestamp("2020-01-01")), ["items"], "held numbers"),
    ],
)
def test_a_bad_load_is_an_alarm_that_names_it(fit, sales, spoil, columns, words):
    monitor = fit()
    monitor.update(sales())
    status = monitor.update(spoil(sales()))
    assert (status.reason, status.columns, status.since) == ("broken", columns, 2)
    assert words in str(status)
    assert not monitor.update(sales()).alarm


def test_yesterdays_file_is_an_alarm(fit, sales):
    monitor, batch = fit(), sales()
    assert not monitor.update(batch).alarm
    assert monitor.update(batch[::-1]).batch_change == "the same rows as the batch before"


def test_a_change_of_columns_can_be_accepted(fit, sales):
    monitor, renamed = fit(), {"items": "n"}
    assert monitor.update(sales().rename(columns=renamed)).columns == ["items", "n"]
    assert not monitor.accept().update(sales().rename(columns=renamed)).alarm


@pytest.mark.parametrize("is_faulty", [False, True])
def test_a_retry_replaces_its_entry(fit, sales, is_faulty):
    monitor = fit()
    monitor.update(sales(), period="2026-03-01")
    batch = sales().assign(**{"items": 9} if is_faulty else {})
    first, *others = (monitor.update(batch, period="2026-03-02").to_dict() for _ in range(3))
    assert others == [first, first]
    assert first["alarm"] == is_faulty
    assert not monitor.update(sales(), period=pd.Timestamp("2026-03-02")).alarm
    assert monitor.history_.state.tolist() == ["calm", "calm"]


def test_a_batch_without_a_label_takes_no_label_that_is_in_use(fit, sales):
    monitor = fit()
    monitor.update(sales(), period=2)
    monitor.update(sales())
    assert monitor.history_.period.tolist() == [2, 3]


def test_the_references_last_day_may_be_sent_again(sales):
    days = pd.date_range("2024-01-01", periods=20).repeat(200)
    monitor = DriftMonitor(random_state=0).fit(reference := sales(len(days)), days)
    assert not monitor.update(reference[-200:], period=days[-1]).alarm
    assert monitor.update(reference[-200:], period="2024-01-21").alarm


def test_a_retry_does_not_undo_accept(fit, sales):
    monitor, batch = fit(), sales().assign(items=9)
    assert monitor.update(batch, period="a").alarm
    assert not monitor.accept().update(batch, period="a").alarm
    assert not monitor.update(sales().assign(items=9)).alarm


@pytest.mark.parametrize("is_empty", [False, True], ids=["backfill", "empty"])
def test_an_alarm_stands_across_a_batch_that_says_nothing_of_it(fit, sales, is_empty):
    monitor = fit()
    monitor.update(sales().assign(items=9), period="2026-03-02")
    if is_empty:
        monitor.update(sales()[:0], period="2026-03-03")
    else:
        assert not monitor.update(sales(), period="2026-03-01").alarm
    status = monitor.update(sales().assign(items=9), period="2026-03-04")
    assert status.column_since == {"items": "2026-03-02"}


def test_a_column_that_came_back_is_missed_again(fit, sales):
    monitor = fit()
    monitor.update(sales().drop(columns="items"))
    assert not monitor.accept().update(sales()).alarm
    assert monitor.update(sales().drop(columns="items")).columns == ["items"]


@pytest.mark.parametrize("period", [[1], np.nan, pd.NaT, ""])
def test_a_bad_period_is_refused_and_leaves_no_trace(fit, sales, period):
    monitor = fit()
    before = pickle.dumps(monitor)
    with pytest.raises(ValueError, match="one label"):
        monitor.update(sales(), period=period)
    assert pickle.dumps(monitor) == before


def test_sorted_batches_show_no_more_than_their_change(fit, sales):
    monitor = fit(tolerance=0.12)
    batches = (sales(6000).eval("price = price + 1.5").sort_values("price") for _ in range(5))
    assert not any(x.alarm and x.columns for x in map(monitor.update, batches))


def test_the_size_of_a_batch_blames_no_column(fit, sales):
    monitor = fit()
    statuses = [monitor.update(sales(n)) for n in (200, 1, 2, 3, 5, 9, 15, 15, 15, 30_000, 200)]
    assert [each.columns for each in statuses if each.alarm] == [[]] * 9


@pytest.mark.parametrize(
    "resave",
    [
        pl.from_pandas,
        lambda x: x.iloc[:, ::-1],
        lambda x: x.astype({"shop": "category", "items": "Int64", "price": "float32"}),
        lambda x: x.astype(str),
    ],
    ids=["polars", "reordered", "other dtypes", "all as text"],
)
def test_how_a_batch_is_stored_does_not_matter(fit, sales, resave):
    monitor, batches = fit(), [sales().assign(items=9) for _ in range(4)]
    twin, originals = pickle.loads(pickle.dumps(monitor)), [x.copy() for x in batches]
    for batch, original in zip(batches, originals, strict=True):
        assert monitor.update(batch).to_dict() == twin.update(resave(batch)).to_dict()
        pd.testing.assert_frame_equal(batch, original)


def test_the_state_stops_growing(fit, sales, monkeypatch):
    monkeypatch.setattr(_record, "MAX_BATCHES", 8)
    monkeypatch.setattr(_watch, "MAX_PERIODS", 8)
    monitor, sizes = fit(), []
    for _ in range(24):
        monitor.update(sales(5000))
        monitor.accept()
        sizes.append(len(pickle.dumps(monitor)))
    assert sizes[-1] <= 1.01 * sizes[11]
    assert monitor.history_.batch.tolist() == list(range(17, 25))


def test_no_text_that_was_seen_once_is_kept(fit, sales):
    def address(table):
        return table.assign(shop=[f"{x}@secret.example" for x in range(len(table))])

    monitor = fit(address)
    monitor.update(address(sales()))
    assert b"secret" not in pickle.dumps(monitor)


def test_a_users_text_stays_text(fit, sales, first_alarm):
    name = "<b>$shop^$</b>"
    monitor = fit(lambda x: x.rename(columns={"shop": name}))
    status = first_alarm(monitor, lambda: sales().drop(columns="shop").assign(**{name: "<script>"}))
    assert "&lt;script&gt;" in status._repr_html_()
    assert "<script" not in status._repr_html_()
    assert "<b>" not in status._repr_html_()
    assert json.loads(json.dumps(status.to_dict(), allow_nan=False))["columns"] == [name]
    assert len(str(status).splitlines()) <= 4
    page = monitor.to_html()
    assert "&lt;b&gt;$shop^$&lt;/b&gt;: " in page
    assert "<circle" in page
    assert "<script" not in page
    assert "<b>" not in page
    figure = monitor.plot()
    figure.canvas.draw()
    assert len(figure.axes[0].lines[0].get_xdata()) == status.batch
    plt.close(figure)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_the_history_has_the_statuses(fit, sales, convert):
    monitor = fit(convert)
    assert isinstance(monitor.history_, type(convert(sales())))
    statuses = [monitor.update(sales().assign(items=9) if j else sales()) for j in range(5)]
    for name in "batch", "period", "n_rows", "state", "alarm", "unusual", "columns":
        assert monitor.history_[name].to_list() == [getattr(x, name) for x in statuses]


def test_dates_and_counters_warn(fit):
    with pytest.warns(UserWarning, match="date_column.*'when'"):
        fit(lambda x: x.assign(when=pd.Timestamp("2020-01-01")))
    with pytest.warns(UserWarning, match="id_column.*'id'"):
        fit(lambda x: x.assign(id=x.index))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"alpha": 2}, ValueError, "alpha"),
        ({"horizon": 0}, ValueError, "horizon"),
        ({"exclude": "prize"}, ValueError, "no column 'prize'"),
        ({"outcome": "prize"}, ValueError, "no column 'prize'"),
        ({"tolerance": {"price": 0.1}}, ValueError, "'size'"),
        ({"estimator": LinearRegression()}, NotFittedError, "Fit it beforehand"),
        ({"estimator": "forest"}, TypeError, "predicts"),
    ],
)
def test_bad_arguments_are_named(sales, options, error, message):
    with pytest.raises(error, match=message):
        DriftMonitor(**options).fit(sales())


def test_too_wide_a_table_is_refused():
    with pytest.raises(ValueError, match="from 1 to 500"):
        DriftMonitor().fit(np.zeros((5, 501)))
