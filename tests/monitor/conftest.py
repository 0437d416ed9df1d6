import numpy as np
import pandas as pd
import pytest

from skhomog import DriftMonitor

N_PERIODS = 20


@pytest.fixture
def sales(rng):
    """Draw a batch of sales. ``effect`` is the spread of a harmless shift of the whole batch."""

    def draw(n=200, effect=0.0):
        size = rng.normal(rng.normal(0, effect), 1, n)
        return pd.DataFrame(
            {
                "size": size,
                "price": 100 + 10 * size + rng.normal(0, 5, n),
                "items": rng.poisson(2, n),
                "shop": rng.choice(["north", "south", "east"], n, p=[0.5, 0.3, 0.2]),
            }
        )

    return draw


@pytest.fixture(params=["periods", "rows"])
def fit(request, sales):
    """Fit a monitor in each mode, on sales that ``prepare`` may change."""

    def fit_monitor(prepare=lambda table: table, **options):
        reference = prepare(sales(200 * N_PERIODS))
        periods = np.arange(len(reference)) // 200 if request.param == "periods" else None
        return DriftMonitor(**{"random_state": 0} | options).fit(reference, periods)

    return fit_monitor


@pytest.fixture
def first_alarm():
    def run(monitor, draw, most=6):
        for _ in range(most):
            if (status := monitor.update(draw())).alarm:
                return status
        pytest.fail(f"No alarm in {most} batches.")

    return run
