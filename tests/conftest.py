import numpy as np
import pytest
from scipy.stats import binom
from sklearn.base import clone


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def assert_level():
    """Fail when a test rejects on a null more often than its level explains, 1 time in 1,000."""

    def check(test, draw, n_runs):
        rejections = 0
        for seed in range(n_runs):
            a, b, groups = draw(np.random.default_rng(seed))
            rejections += clone(test).set_params(random_state=seed).test(a, b, groups=groups).reject
        assert rejections <= binom.ppf(0.999, n_runs, test.alpha)

    return check
