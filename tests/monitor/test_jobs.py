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
from skhomog.exceptions import SmallSampleWarning
from skhomog.monitor import _history, _periods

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
    ("spoil", "message"),
    [
        (lambda x: x[:0], "empty"),
        (lambda x: x.drop(columns="items"), "lacks 'items'"),
        (lambda x: x.assign(price=x.shop), "'price' held numbers"),
        (lambda x: x.assign(shop=x.price), "'shop' held"),
        (lambda x: x.assign(items=pd.Timestamp("2020-01-01")), "'items' held numbers"),
    ],
)
def test_a_bad_batch_is_named_and_leaves_no_trace(fit, sales, spoil, message):
    monitor = fit()
    monitor.update(sales())
    before = pickle.dumps(monitor)
    with pytest.raises(ValueError, match=message):
        monitor.update(spoil(sales()))
    assert pickle.dumps(monitor) == before


@pytest.mark.parametrize(("usual", "size"), [(1000, 25), (1000, 100), (500, 750), (200, 2000)])
def test_a_lasting_change_of_size_is_no_change(rng, usual, size):
    def draw(n):
        ages, shops = rng.integers(18, 80, n), rng.integers(150, size=n).astype(str)
        table = pd.DataFrame(rng.normal(size=(n, 2)), columns=["x", "y"])
        return table.assign(
            age=ages, shop=np.char.add("shop ", shops), day=rng.integers(25, size=n)
        )

    def alarms():
        monitor = DriftMonitor(random_state=rng).fit(
            draw(30 * usual), np.arange(30 * usual) // usual
        )
        return any(monitor.update(draw(size)).alarm for _ in range(15))

    assert sum(alarms() for _ in range(5)) <= 1


def test_sorted_batches_show_no_more_than_their_change(fit, sales):
    monitor = fit(tolerance=0.12)
    batches = (sales(6000).eval("price = price + 1.5").sort_values("price") for _ in range(5))
    assert not any(monitor.update(batch).alarm for batch in batches)


def test_batches_of_any_size_are_calm(fit, sales):
    monitor = fit()
    assert not any(monitor.update(sales(n)).alarm for n in (1, 2, 3, 5, 9, 15, 15, 15, 30_000, 200))


@pytest.mark.parametrize(
    "resave",
    [
        pl.from_pandas,
        lambda x: x.iloc[:, ::-1].assign(extra=1),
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
    monkeypatch.setattr(_history, "MAX_BATCHES", 8)
    monkeypatch.setattr(_periods, "MAX_LATER_PERIODS", 8)
    monitor, sizes = fit(), []
    for _ in range(24):
        monitor.update(sales(1500))
        sizes.append(len(pickle.dumps(monitor)))
    assert sizes[-1] <= 1.001 * sizes[11]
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
    status = first_alarm(monitor, lambda: sales().assign(**{name: "<script>"}))
    assert "&lt;script&gt;" in status._repr_html_()
    assert "<script" not in status._repr_html_()
    assert "<b>" not in status._repr_html_()
    assert json.loads(json.dumps(status.to_dict(), allow_nan=False))["columns"] == [name]
    assert len(str(status).splitlines()) <= 4
    figure = monitor.plot()
    figure.canvas.draw()
    assert len(figure.axes[0].lines[0].get_xdata()) == status.batch
    plt.close(figure)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_the_history_has_the_statuses(fit, sales, convert):
    monitor = fit(convert)
    assert isinstance(monitor.history_, type(convert(sales())))
    statuses = [monitor.update(sales().assign(items=9) if j else sales()) for j in range(5)]
    for name in "batch", "n_rows", "state", "alarm", "unusual", "columns":
        assert monitor.history_[name].to_list() == [getattr(x, name) for x in statuses]


def test_too_few_periods_warn_with_the_number_that_can_alarm(sales, first_alarm):
    with pytest.warns(SmallSampleWarning, match="that needs 8"):
        short = DriftMonitor().fit(sales(1400), np.arange(1400) // 200)
    assert not any(short.update(sales().assign(items=9)).alarm for _ in range(20))
    enough = DriftMonitor().fit(sales(1600), np.arange(1600) // 200)
    assert first_alarm(enough, lambda: sales().assign(items=9), 20).columns == ["items"]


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
