import math
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from joblib import parallel_config
from scipy.stats import norm
from sklearn.base import BaseEstimator

from skhomog import sample_size
from skhomog.simulation import SampleSizeResult
from skhomog.simulation._crossing import Trials, find_crossing, search_crossing

SHIFT = 0.25
TRUE_SIZE = math.ceil(2 * ((norm.isf(0.05) + norm.ppf(0.8)) / SHIFT) ** 2)


class ZTest(BaseEstimator):
    def __init__(self, alpha=0.05, random_state=None):
        self.alpha = alpha
        self.random_state = random_state

    def test(self, a, b):
        return SimpleNamespace(pvalue=norm.sf((b.mean() - a.mean()) * np.sqrt(len(a) / 2)))


def shifted(n, random_state, shift=SHIFT, asked=None):
    if asked is not None:
        asked.append(n)
    return random_state.normal([[0], [shift]], size=(2, n))


def test_it_finds_the_size_that_the_formula_gives_within_its_budget():
    asked = []
    result = sample_size(ZTest(), partial(shifted, asked=asked), random_state=0)
    (low, high), (lowest, highest) = result.interval(), result.interval(0.999)
    assert lowest <= TRUE_SIZE <= highest
    assert lowest < low < result.size < high < highest
    assert high < 1.5 * low
    assert 500 < len(asked) <= 600
    assert {type(n) for n in asked} == {int}
    assert f"Take {high} to be safe" in str(result)


@pytest.mark.simulation
def test_its_interval_covers_the_true_size():
    def covers(rng):
        def count_rejections(n, count):
            return rng.binomial(count, norm.sf(norm.isf(0.05) - SHIFT * (n / 2) ** 0.5))

        crossing = find_crossing(search_crossing(count_rejections, 0.8, 20, 10**5, 200), 0.8)
        return crossing.low <= TRUE_SIZE <= crossing.high

    # A true 95% falls under this once in 700 times, and a true 80% reaches it once in 40.
    assert sum(map(covers, np.random.default_rng(0).spawn(100))) >= 88


def test_it_finds_a_step_in_the_power_to_the_row():
    trials = search_crossing(lambda n, count: count * (n >= 57), 0.8, 20, 1000, 600)
    assert math.ceil(find_crossing(trials, 0.8).size) == 57


def test_runs_at_one_size_leave_the_interval_open():
    crossing = find_crossing(Trials(*np.array([[100], [50], [40]])), 0.8)
    assert (crossing.low, crossing.high) == (0, math.inf)


def test_it_stops_early_if_the_smallest_size_is_enough():
    asked = []
    result = sample_size(ZTest(), partial(shifted, shift=5, asked=asked), random_state=0)
    assert (result.size, result.interval()) == (20, (20, 20))
    assert len(asked) < 100
    assert "No smaller size was tried" in str(result)


def test_it_gives_up_early_if_the_largest_size_is_too_small():
    asked = []
    with pytest.raises(ValueError, match=r"A size of 500 does not reach .* Widen size_range"):
        sample_size(
            ZTest(), partial(shifted, shift=0, asked=asked), size_range=(5, 500), random_state=0
        )
    assert (min(asked), max(asked)) == (5, 500)
    assert len(asked) < 150


def test_it_advises_no_size_beyond_the_range():
    result = sample_size(ZTest(), shifted, size_range=(20, TRUE_SIZE), random_state=0)
    assert 0.8 * TRUE_SIZE < result.size <= TRUE_SIZE
    assert result.interval(0.999)[1] == math.inf


def test_an_open_interval_is_not_called_enough():
    result = SampleSizeResult(100, 0.8, 0.05, (20, 500), *np.array([[100], [50], [40]]))
    assert str(result).startswith("The runs do not settle which size")
    assert result.to_dict()["interval"] == [20, None]


def test_a_vast_range_keeps_to_the_budget():
    counts = []
    search_crossing(
        lambda n, count: counts.append(count) or count * (n > 10**8), 0.8, 1, 10**9, 200
    )
    assert sum(counts) <= 200


@pytest.mark.parametrize("sampler", [lambda random_state: 0, lambda *, n, random_state: 0])
def test_a_sampler_must_take_the_size_first(sampler):
    with pytest.raises(TypeError, match="must take the size first"):
        sample_size(ZTest(), sampler)


def test_a_seed_fixes_it_for_any_number_of_workers():
    with parallel_config(backend="threading"):
        one, two = (
            sample_size(ZTest(), shifted, n_runs=200, n_jobs=n, random_state=3).to_dict()
            for n in (1, 2)
        )
    assert one == two


def test_the_design_reaches_the_test():
    class Paired(ZTest):
        def test(self, a, b, groups=None):
            return SimpleNamespace(pvalue=0.0 if groups == "id" else 1.0)

    assert sample_size(Paired(), shifted, groups="id").size == 20


def test_a_failed_run_names_its_size():
    with pytest.raises(RuntimeError, match=r"(?s)Run 0 at size=20 failed.*narrow size_range"):
        sample_size(ZTest(), lambda n, random_state: 1 / 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"power": 80}, "power must be a number strictly between 0 and 1"),
        ({"power": 0.05}, "power must exceed the test's alpha"),
        ({"power": 0.999}, "Raise n_runs to 5,000"),
        ({"n_runs": 50}, "n_runs must be an integer of at least 200"),
        ({"size_range": 100}, "size_range must be a pair"),
        ({"size_range": (0, 10)}, "first of size_range"),
        ({"size_range": (10, 10)}, "second of size_range must be an integer of at least 11"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        sample_size(ZTest(), shifted, **arguments)
