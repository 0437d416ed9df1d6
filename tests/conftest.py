import numpy as np
import pytest
from scipy.stats import binom
from sklearn.base import clone


def pytest_collection_modifyitems(items):
    for item in items:
        if "assert_rate" in getattr(item, "fixturenames", ()):
            item.add_marker("simulation")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


N_RUNS = 160  # At level 0.2, a test with twice that level then fails 99 times in 100.


@pytest.fixture
def assert_rate():
    """Fail when an event is more common than a level explains, 1 time in 1,000."""

    def check(happens, level, n_runs=N_RUNS):
        count, limit = 0, binom.ppf(0.999, n_runs, level)
        for seed in range(n_runs):
            count += happens(seed)
            assert count <= limit

    return check


@pytest.fixture
def assert_level(assert_rate):
    """Check a test on a null, which draws two samples and the arguments of their design."""

    def check(test, draw, n_runs=N_RUNS):
        def rejects(seed):
            a, b, design = draw(np.random.default_rng(seed))
            return clone(test).set_params(random_state=seed).test(a, b, **design or {}).reject

        assert_rate(rejects, test.alpha, n_runs)

    return check
