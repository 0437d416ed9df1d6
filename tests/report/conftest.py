from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator

from skhomog import ScoreBasedMWWTest, homogeneity_test


class Indifferent(BaseEstimator):
    def fit(self, X, y):
        return self

    def decision_function(self, X):
        return np.zeros(X.shape[0])


@pytest.fixture
def explain():
    """Make a report with a test that costs nothing: columns and warnings do not depend on it."""
    return partial(homogeneity_test, test=ScoreBasedMWWTest(Indifferent()), random_state=0)


@pytest.fixture(params=["pandas", "polars"])
def convert(request):
    """Turn a pandas frame into one of each library."""
    return pl.from_pandas if request.param == "polars" else lambda frame: frame


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def normal(rng):
    return lambda n: pd.DataFrame(rng.normal(size=(n, 3)), columns=["x", "y", "z"])
