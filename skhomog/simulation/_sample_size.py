"""Search for the number of rows that gives a test some power."""

import inspect
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from skhomog._data import Arguments
from skhomog._utils import RandomStateLike, as_generator, check_count, check_fraction
from skhomog.simulation._crossing import find_crossing, search_crossing
from skhomog.simulation._results import SampleSizeResult
from skhomog.simulation._runs import Sampler, check_test_and_sampler, run_draw, simulate_pvalues

_MIN_RUNS = 200  # Fewer would leave a round only a handful of runs at each size.
_MIN_MISSES = 5  # runs that should fail to reject. Fewer cannot tell the power from 1.


def sample_size(
    test: Any,
    sampler: Sampler,
    *,
    power: float = 0.8,
    size_range: tuple[int, int] = (20, 100_000),
    groups: Any = None,
    given: Any = None,
    time: Any = None,
    weights: Any = None,
    n_runs: int = 600,
    n_jobs: int | None = None,
    progress: bool = False,
    random_state: RandomStateLike = None,
) -> SampleSizeResult:
    """Estimate how many rows a test needs to find a difference with a given power.

    It doubles the size until the power is close, and spends the other runs near that size. It
    assumes that the power goes on rising with the size. A run's warnings are issued even if its
    size is passed over.

    Parameters
    ----------
    test : estimator
        A two-sample test. Each run uses a clone with a ``random_state`` of its own.
    sampler : callable
        ``sampler(size, random_state=generator)`` returns two samples ``(a, b)``. The size may count
        each sample's rows, its subjects or its days.
    power : float, default=0.8
        The chance of a rejection that you need. It must exceed the test's ``alpha``.
    size_range : pair of int, default=(20, 100_000)
        The smallest and the largest size that the sampler is asked for. The search may pass the
        answer by a factor of two or so, so give any limit that the test or the sampler has.
    groups, given, time, weights : column name, default=None
        The design, as in the test's ``test``.
    n_runs : int, default=600
        The most draws, at all sizes together. Four times as many halve the interval. At least 200.
    n_jobs : int, default=None
        The number of joblib workers. Each run uses one thread, whatever the test's own ``n_jobs``.
    progress : bool, default=False
        Whether to show a progress bar.
    random_state : int, RandomState, Generator or None, default=None
        Fixes every run, for any ``n_jobs`` and backend.

    Returns
    -------
    SampleSizeResult
        The ``size`` and its ``interval()``.

    Raises
    ------
    ValueError
        If the runs show that the largest size does not reach the power.
    RuntimeError
        If a run fails. The message gives its size and its seed.

    Examples
    --------
    >>> from functools import partial
    >>> from skhomog import LDAStudentTest, sample_size
    >>> from skhomog.datasets import sample_shifted_gaussians
    >>> sampler = partial(sample_shifted_gaussians, n_features=1, shift=0.5)
    >>> result = sample_size(LDAStudentTest(), sampler, n_runs=200, random_state=0)
    >>> low, high = result.interval()
    >>> 50 < low <= result.size <= high < 200
    True
    """
    from tqdm.auto import tqdm

    check_test_and_sampler(test, sampler)
    _check_sampler_takes_size(sampler)
    check_count("n_runs", n_runs, _MIN_RUNS)
    _check_power(power, test.alpha, n_runs)
    smallest, largest = _check_size_range(size_range)
    trial = partial(run_draw, partial(_draw, sampler), Arguments(groups, given, time, weights))
    simulate = partial(simulate_pvalues, trial, test, n_jobs=n_jobs, progress=False)
    rng = as_generator(random_state)

    with tqdm(total=n_runs, unit="run", disable=not progress) as bar:

        def count_rejections(size: int, count: int) -> int:
            try:
                pvalues = simulate([{"size": size}], n_runs=count, random_state=rng)
            except RuntimeError as error:
                hint = f"If a size of {size:,} is too small or too large, narrow size_range."
                raise RuntimeError(f"{error}\n{hint}") from error.__cause__
            bar.update(count)
            return int(np.sum(pvalues <= test.alpha))

        trials = search_crossing(count_rejections, power, smallest, largest, n_runs)

    crossing = find_crossing(trials, power)
    if crossing.low > largest:
        raise ValueError(
            f"A size of {largest:,} does not reach a power of {power:g}: the test rejected in "
            f"{trials.n_rejections[-1]} of {trials.n_runs[-1]} runs at {trials.sizes[-1]:,}. Widen "
            "size_range, or check that the sampler's two samples differ and grow with the size."
        )
    size = min(max(math.ceil(crossing.size), smallest), largest)
    return SampleSizeResult(size, float(power), test.alpha, (smallest, largest), *trials)


def _draw(sampler: Sampler, size: int, random_state: np.random.Generator) -> Sequence[Any]:
    return sampler(size, random_state=random_state)


def _check_sampler_takes_size(sampler: Sampler) -> None:
    try:
        inspect.signature(sampler).bind(1, random_state=None)
    except TypeError as error:
        raise TypeError(
            f"sampler must take the size first, as in sampler(size, random_state=...): {error}. "
            "Fix only its other arguments, as in functools.partial(sampler, shift=0.5)."
        ) from None


def _check_power(power: Any, alpha: float, n_runs: int) -> None:
    check_fraction("power", power)
    if power <= alpha:
        raise ValueError(
            f"power must exceed the test's alpha of {alpha:g}, which is how often it rejects with "
            f"no difference at all; got {power!r}."
        )
    if n_runs < (needed := round(_MIN_MISSES / (1 - power))):
        raise ValueError(
            f"{n_runs:,} runs cannot tell a power of {power:g} from 1. Raise n_runs to {needed:,}."
        )


def _check_size_range(size_range: Any) -> tuple[int, int]:
    if np.shape(size_range) != (2,):
        raise ValueError(f"size_range must be a pair, such as (20, 5000); got {size_range!r}.")
    smallest, largest = size_range
    check_count("The first of size_range", smallest)
    check_count("The second of size_range", largest, smallest + 1)
    return int(smallest), int(largest)
