"""Monte Carlo power and level."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from skhomog._data import Arguments
from skhomog._utils import RandomStateLike
from skhomog.simulation._results import PowerCurveResult, SimulationResult
from skhomog.simulation._runs import (
    Sampler,
    check_test_and_sampler,
    run_draw,
    run_permuted_draw,
    simulate_pvalues,
)


def estimate_power(
    test: Any,
    sampler: Sampler,
    *,
    groups: Any = None,
    given: Any = None,
    time: Any = None,
    weights: Any = None,
    n_runs: int = 1000,
    n_jobs: int | None = None,
    progress: bool = False,
    random_state: RandomStateLike = None,
) -> SimulationResult:
    """Estimate how often a test rejects on the samples that a sampler draws.

    Parameters
    ----------
    test : estimator
        A two-sample test. Each run uses a clone with a ``random_state`` of its own.
    sampler : callable
        ``sampler(random_state=generator)`` returns two samples ``(a, b)``, or more for
        :class:`~skhomog.AdaptiveTest`.
    groups, given, time, weights : column name or pair of array-like, default=None
        The design, as in the test's ``test``. Name columns if it varies from draw to draw.
    n_runs : int, default=1000
        The number of draws.
    n_jobs : int, default=None
        The number of joblib workers. Each run uses one thread, whatever the test's own ``n_jobs``.
    progress : bool, default=False
        Whether to show a progress bar.
    random_state : int, RandomState, Generator or None, default=None
        Fixes every run, for any ``n_jobs`` and backend.

    Returns
    -------
    SimulationResult
        The ``rate`` of rejection at the test's ``alpha``, its ``interval()`` and the ``pvalues``.

    Raises
    ------
    RuntimeError
        If a run fails. The message gives the run's number and its seed.

    Examples
    --------
    >>> from functools import partial
    >>> from skhomog import LDAStudentTest, estimate_power
    >>> from skhomog.datasets import sample_truncated_gaussians
    >>> sampler = partial(sample_truncated_gaussians, 200, example=2)
    >>> estimate_power(LDAStudentTest(), sampler, n_runs=20, random_state=0).rate
    1.0
    """
    check_test_and_sampler(test, sampler)
    (pvalues,) = simulate_pvalues(
        partial(run_draw, sampler, Arguments(groups, given, time, weights)),
        test,
        [{}],
        n_runs=n_runs,
        n_jobs=n_jobs,
        progress=progress,
        random_state=random_state,
    )
    return SimulationResult(float(np.mean(pvalues <= test.alpha)), test.alpha, pvalues)


def estimate_level(
    test: Any,
    sampler: Sampler,
    *,
    groups: Any = None,
    given: Any = None,
    time: Any = None,
    weights: Any = None,
    n_runs: int = 1000,
    n_jobs: int | None = None,
    progress: bool = False,
    random_state: RandomStateLike = None,
) -> SimulationResult:
    """Estimate how often a test rejects when there is no difference.

    Each run pools the samples and permutes their labels, as the design allows: by whole subjects
    or blocks of time, within strata or pairs, and with weights staying on their rows. Under
    continuous ``given`` columns, a row is assigned by its estimated chance of being in b or, among
    three samples or more, wholly at random.

    Permuting breaks any dependence between rows that the design does not name, so it cannot reveal
    the harm of leaving ``groups`` out. For that, give :func:`estimate_power` a sampler with no
    difference.

    Parameters
    ----------
    test : estimator
        A two-sample test. Each run uses a clone with a ``random_state`` of its own.
    sampler : callable
        ``sampler(random_state=generator)`` returns two samples ``(a, b)``, which may differ.
        It may return the same two tables every time.
    groups, given, time, weights : column name or pair of array-like, default=None
        The design, as in the test's ``test``. Name columns if it varies from draw to draw.
    n_runs : int, default=1000
        The number of draws.
    n_jobs : int, default=None
        The number of joblib workers. Each run uses one thread, whatever the test's own ``n_jobs``.
    progress : bool, default=False
        Whether to show a progress bar.
    random_state : int, RandomState, Generator or None, default=None
        Fixes every run, for any ``n_jobs`` and backend.

    Returns
    -------
    SimulationResult
        The ``rate`` of false alarms at the test's ``alpha``, its ``interval()`` and the
        ``pvalues``.

    Raises
    ------
    RuntimeError
        If a run fails. The message gives the run's number and its seed.

    Examples
    --------
    >>> from functools import partial
    >>> from skhomog import LDAStudentTest, estimate_level
    >>> from skhomog.datasets import sample_truncated_gaussians
    >>> sampler = partial(sample_truncated_gaussians, 200, example=2)
    >>> low, high = estimate_level(LDAStudentTest(), sampler, n_runs=50, random_state=0).interval()
    >>> low < 0.05 < high
    True
    """
    check_test_and_sampler(test, sampler)
    (pvalues,) = simulate_pvalues(
        partial(run_permuted_draw, sampler, Arguments(groups, given, time, weights)),
        test,
        [{}],
        n_runs=n_runs,
        n_jobs=n_jobs,
        progress=progress,
        random_state=random_state,
    )
    return SimulationResult(float(np.mean(pvalues <= test.alpha)), test.alpha, pvalues)


def power_curve(
    test: Any,
    sampler: Sampler,
    *,
    param_name: str,
    param_range: Iterable[Any],
    groups: Any = None,
    given: Any = None,
    time: Any = None,
    weights: Any = None,
    n_runs: int = 1000,
    n_jobs: int | None = None,
    progress: bool = False,
    random_state: RandomStateLike = None,
) -> PowerCurveResult:
    """Estimate a test's power at each value of one of the sampler's arguments.

    To learn how many rows you need, :func:`sample_size` takes fewer runs.

    Parameters
    ----------
    test : estimator
        A two-sample test. Each run uses a clone with a ``random_state`` of its own.
    sampler : callable
        ``sampler(**{param_name: value}, random_state=generator)`` returns two samples ``(a, b)``.
    param_name : str
        The sampler's argument to vary.
    param_range : iterable
        Its values.
    groups, given, time, weights : column name or pair of array-like, default=None
        The design, as in the test's ``test``. Name columns if it varies from draw to draw.
    n_runs : int, default=1000
        The number of draws at each value.
    n_jobs : int, default=None
        The number of joblib workers. Each run uses one thread, whatever the test's own ``n_jobs``.
    progress : bool, default=False
        Whether to show a progress bar.
    random_state : int, RandomState, Generator or None, default=None
        Fixes every run, for any ``n_jobs`` and backend. All values use the same seeds, so each
        point is what :func:`estimate_power` gives for it.

    Returns
    -------
    PowerCurveResult
        The ``rate`` of rejection at each value, their ``interval()`` and the ``pvalues``.

    Raises
    ------
    RuntimeError
        If a run fails. The message gives the run's number and its seed.

    Examples
    --------
    >>> from functools import partial
    >>> from skhomog import LDAStudentTest, power_curve
    >>> from skhomog.datasets import sample_truncated_gaussians
    >>> curve = power_curve(
    ...     LDAStudentTest(), partial(sample_truncated_gaussians, example=2),
    ...     param_name="n_per_sample", param_range=[10, 200], n_runs=20, random_state=0,
    ... )
    >>> curve.rate > 0.8
    array([False,  True])
    """
    check_test_and_sampler(test, sampler)
    if not isinstance(param_name, str) or param_name == "random_state":
        raise ValueError(
            "param_name must name an argument of the sampler other than random_state; "
            f"got {param_name!r}."
        )
    is_collection = isinstance(param_range, Iterable) and not isinstance(param_range, str)
    values = tuple(param_range) if is_collection else ()
    if not values:
        raise ValueError(f"param_range must list at least one value; got {param_range!r}.")
    pvalues = simulate_pvalues(
        partial(run_draw, sampler, Arguments(groups, given, time, weights)),
        test,
        [{param_name: value} for value in values],
        n_runs=n_runs,
        n_jobs=n_jobs,
        progress=progress,
        random_state=random_state,
    )
    rate = np.mean(pvalues <= test.alpha, axis=1)
    return PowerCurveResult(param_name, values, rate, test.alpha, pvalues)
