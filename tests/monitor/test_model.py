"""A user's model inside a monitor."""

import pickle

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LinearRegression

from skhomog import DriftMonitor
from skhomog.monitor._history import History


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
