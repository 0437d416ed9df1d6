"""A user's model inside a monitor."""

import pickle

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LinearRegression, LogisticRegression

from skhomog import DriftMonitor
from skhomog.monitor._record import History


@pytest.fixture
def sales(rng):
    def draw(n=400):
        table = pd.DataFrame(rng.normal(size=(n, 3)), columns=["other", "unit price", "n sold"])
        return table.assign(y=table["unit price"] * 3)

    return draw


def test_lightgbm_gets_its_own_columns(sales):
    table, inputs = sales(1000), ["n sold", "unit price"]
    model = LGBMRegressor(n_estimators=20, verbose=-1).fit(table[inputs], table.y)
    monitor = DriftMonitor(estimator=model, random_state=0).fit(table)
    assert clone(monitor).fit(table).update(sales().eval("other = other + 2")).columns == ["other"]
    assert "model score" in monitor.update(sales().assign(**{"unit price": 2})).columns
    with pytest.raises(ValueError, match="lacks 'n_sold'"):
        monitor.fit(table.drop(columns="n sold"))


def test_a_failing_model_leaves_the_columns_watched(sales):
    table = sales(1000)
    model = LinearRegression().fit(table[["other"]], table.y)
    monitor = DriftMonitor(estimator=model, outcome="y", random_state=0).fit(table)
    statuses = []
    for shift in 0, 2:
        batch = sales().add([0, 0, shift, 0])
        batch.loc[0, "other"] = np.inf
        with pytest.warns(UserWarning, match=r"\[model_failed\].*contains infinity"):
            statuses.append(monitor.update(batch))
    assert [each.columns for each in statuses] == [[], ["n sold"]]
    assert "contains infinity" in statuses[0].note
    with pytest.raises(ValueError, match="contains infinity"):
        monitor.fit(batch)


def test_an_interrupted_update_leaves_no_trace(sales, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monitor = DriftMonitor(random_state=0).fit(sales())
    before = pickle.dumps(monitor)
    monkeypatch.setattr(History, "add", interrupt)
    with pytest.raises(KeyboardInterrupt):
        monitor.update(sales())
    assert pickle.dumps(monitor) == before


@pytest.fixture
def watch_model(rng):
    def draw(noise=1.0):
        table = pd.DataFrame(rng.normal(size=(400, 2)), columns=["x", "other"])
        return table.assign(y=table.x + rng.normal(0, noise, 400))

    reference = pd.concat([draw().assign(week=week) for week in range(25)])
    exact = draw(0)
    model = LinearRegression().fit(exact[["x"]], exact.y)
    monitor = DriftMonitor(estimator=model, outcome="y", random_state=0)
    return monitor.fit(reference, "week"), draw


def test_the_fields_tell_a_worse_loss_from_a_better_and_from_an_ignored_column(watch_model):
    monitor, draw = watch_model
    batches = draw().eval("other = other + 2"), draw(2), draw(0.5)
    statuses = [monitor.update(batch) for batch in batches]
    assert [(x.alarm, x.columns, x.loss_change) for x in statuses] == [
        (True, ["other"], "same"),
        (True, ["model loss"], "worse"),
        (False, [], "better"),
    ]
    errors = [np.abs(x.y - x.x).mean() for x in batches]
    assert monitor.history_.loss.tolist() == pytest.approx(errors)


def test_late_outcomes_give_what_prompt_ones_would(watch_model):
    monitor, draw = watch_model
    prompt, batches = pickle.loads(pickle.dumps(monitor)), {"a": draw(), "b": draw(2), "c": draw()}
    for period, batch in batches.items():
        assert monitor.update(batch.drop(columns="y"), period=period).loss is None
    for period in "ab":
        expected = prompt.update(batches[period], period=period)
        status = monitor.add_outcomes(period, batches[period].y)
        assert (status.state, status.since, status.loss) == (
            expected.state,
            expected.since,
            expected.loss,
        )
    assert "Alarm at c" in monitor.to_html()
    monitor.update(batches["b"].drop(columns="y"), period="b")
    assert monitor.history_.state.tolist() == ["calm", "alarm", "calm"]
    assert monitor.update(draw().drop(columns="y"), period="d").column_since == {"model loss": "b"}
    assert not monitor.add_outcomes("c", batches["c"].y).alarm
    with pytest.raises(ValueError, match="No batch has the period 'z'"):
        monitor.add_outcomes("z", batch.y)
    with pytest.raises(ValueError, match="each of 400 rows"):
        monitor.add_outcomes("a", batch.y[:9])


def test_outcomes_in_words_may_come_as_a_list(sales):
    table, batch = (sales().assign(y=lambda x: np.where(x.y > 0, "up", "down")) for _ in range(2))
    model = LogisticRegression().fit(table[["unit price"]], table.y)
    monitor = DriftMonitor(estimator=model, outcome="y", random_state=0).fit(table)
    monitor.update(batch.drop(columns="y"))
    chances = model.predict_proba(batch[["unit price"]])[:, 1]
    loss = np.abs((batch.y == "up") - chances).mean()
    assert monitor.add_outcomes(1, list(batch.y)).loss == pytest.approx(loss)


def test_a_batch_without_outcomes_has_the_loss_that_they_then_show(rng):
    def draw(n, low):
        size = rng.uniform(low, 9, n)
        return pd.DataFrame({"size": size, "y": size + rng.normal(0, size)})

    reference, batch = draw(4000, 1), draw(2000, 6)
    model = LinearRegression().fit(reference[["size"]], reference.y)
    monitor = DriftMonitor(estimator=model, outcome="y", random_state=0).fit(reference)
    status = monitor.update(batch[["size"]])
    assert "expected loss" in str(status)
    assert " expected<" in monitor.to_html()
    # The reference's own loss is a third less.
    assert status.expected_loss == pytest.approx(monitor.add_outcomes(1, batch.y).loss, rel=0.1)
    assert monitor.history_.expected_loss[0] == status.expected_loss
    assert monitor.update(batch[["size"]] + 20).expected_loss is None
