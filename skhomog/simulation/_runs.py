"""Run a test on many draws, with the same outcome however the work is shared out."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from joblib import effective_n_jobs, parallel_config
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from skhomog._data import Arguments, count_rows, pool_samples, read_labelled, settle_rows, take_rows
from skhomog._design import choose_design
from skhomog._diagnostics import issue_warnings
from skhomog._utils import RandomStateLike, check_count, check_fraction, sample_labels, spawn_seeds
from skhomog.homogeneity import run_test

Sampler: TypeAlias = Callable[..., Sequence[Any]]
# Takes a test, a generator and the sampler's further arguments, and returns a p-value.
Trial: TypeAlias = Callable[[Any, np.random.Generator, dict[str, Any]], float]

# Enough batches to keep workers busy to the end, and few enough that sending them costs little.
_BATCHES_PER_WORKER = 32
_MAX_RUNS_PER_BATCH = 100  # so that the progress bar keeps moving in a long simulation


def check_test_and_sampler(test: Any, sampler: Any) -> None:
    """Refuse a test or a sampler that no run could use."""
    if isinstance(test, type) or not (hasattr(test, "test") and hasattr(test, "alpha")):
        raise TypeError(
            f"test must be an instance of a two-sample test, such as MMDTest(); got {test!r}. "
            "Wrap a classifier in ScoreBasedMWWTest."
        )
    check_fraction("alpha", test.alpha)
    if not callable(sampler):
        raise TypeError(
            f"sampler must be a function that draws two samples; got a {type(sampler).__name__}. "
            "Pass it without calling it, and fix any of its arguments by functools.partial."
        )


def simulate_pvalues(
    trial: Trial,
    test: Any,
    settings: Sequence[dict[str, Any]],
    *,
    n_runs: int,
    n_jobs: int | None,
    progress: bool,
    random_state: RandomStateLike,
) -> np.ndarray:
    """Return a row of p-values for each setting of the sampler's arguments."""
    from tqdm.auto import tqdm

    check_count("n_runs", n_runs)
    seeds = spawn_seeds(random_state, n_runs)
    n_batches = _BATCHES_PER_WORKER * effective_n_jobs(n_jobs)
    size = min(math.ceil(n_runs / n_batches), _MAX_RUNS_PER_BATCH)
    tasks = (
        delayed(_run_batch)(trial, test, settings, start, seeds[start : start + size])
        for start in range(0, n_runs, size)
    )
    batches = []
    # BLAS has one limit for a whole process: holding it here keeps threads from undoing it.
    with threadpool_limits(1), tqdm(total=n_runs, unit="run", disable=not progress) as bar:
        for batch in _results(tasks, n_jobs, as_they_come=progress):
            batches.append(batch)
            bar.update(len(batch))
    return np.concatenate(batches).T


def run_draw(
    sampler: Sampler, arguments: Arguments, test: Any, rng: np.random.Generator, setting: dict
) -> float:
    """Return the p-value of one draw."""
    samples = sampler(**setting, random_state=rng)
    if len(samples) == 2:
        return test.test(*samples, **arguments.stated).pvalue
    return _run_pooled(test, *_pool(samples, arguments))


def run_permuted_draw(
    sampler: Sampler, arguments: Arguments, test: Any, rng: np.random.Generator, setting: dict
) -> float:
    """Return the p-value of one draw whose labels were permuted, as the design allows."""
    X, labels, by_row = _pool(sampler(**setting, random_state=rng), arguments)
    if labels.max() == 1 and not by_row.passed:  # Any object with a test method can run this.
        halves = np.split(rng.permutation(len(labels)), [np.sum(labels == 0)])
        return test.test(*(take_rows(X, rows) for rows in halves)).pvalue
    table = settle_rows(X, labels)[1] if "time" in by_row.passed else None
    labels = choose_design(labels, table, by_row, rng).permute_labels(rng)
    rows = np.flatnonzero(labels >= 0)
    return _run_pooled(test, take_rows(X, rows), labels[rows], by_row.take(rows))


def _results(tasks: Iterator[Any], n_jobs: int | None, as_they_come: bool) -> Iterator[np.ndarray]:
    """Yield the result of each task, in order."""
    try:
        parallel = Parallel(n_jobs, batch_size=1, return_as="generator" if as_they_come else "list")
    except ValueError:
        # The "multiprocessing" backend returns only whole lists, so it gets a round at a time.
        with Parallel(n_jobs, batch_size=1) as parallel:
            while round_of_tasks := list(islice(tasks, effective_n_jobs(n_jobs))):
                yield from parallel(round_of_tasks)
    else:
        yield from parallel(tasks)


def _run_batch(
    trial: Trial, test: Any, settings: Sequence[dict[str, Any]], start: int, seeds: list[int]
) -> np.ndarray:
    # One thread a run: workers do not fight for cores, and round-off is the same everywhere.
    with threadpool_limits(1), parallel_config(backend="sequential", prefer=None):
        return np.array(
            [
                [_run_once(trial, test, setting, run, seed) for setting in settings]
                for run, seed in enumerate(seeds, start)
            ]
        )


def _run_once(trial: Trial, test: Any, setting: dict[str, Any], run: int, seed: int) -> float:
    try:
        # A seed shared by all runs would give the rate for that one set of random draws.
        seeded = clone(test).set_params(random_state=seed)
        pvalue = float(trial(seeded, np.random.default_rng(seed), setting))
        if not 0 <= pvalue <= 1:
            raise ValueError(f"the test returned {pvalue}, which is not a p-value.")
    except Exception as error:
        where = "".join(f" at {name}={value!r}" for name, value in setting.items())
        raise RuntimeError(
            f"Run {run}{where} failed with seed {seed}. {type(error).__name__}: {error}\n"
            f"To repeat it, give the sampler random_state=numpy.random.default_rng({seed}) "
            f"and the test random_state={seed}."
        ) from error
    return pvalue


def _pool(samples: Sequence[Any], arguments: Arguments) -> tuple[Any, np.ndarray, Arguments]:
    if not isinstance(samples, tuple | list | np.ndarray) or len(samples) < 2:
        raise ValueError("sampler must return a tuple of two or more samples.")
    others = samples[1]
    for sample in samples[2:]:
        others = pool_samples(others, sample)[0]
    passed: dict[str, Any] = {
        name: (x[0], np.concatenate(x[1:])) if _has_one_each(name, x, len(samples)) else x
        for name, x in arguments.stated.items()
    }
    X, _, by_row = pool_samples(samples[0], others, **passed)
    labels = np.repeat(np.arange(len(samples)), list(map(count_rows, samples)))
    return X, labels, Arguments(**by_row)


def _has_one_each(name: str, value: Any, n_samples: int) -> bool:
    is_listed = name != "given" and isinstance(value, tuple | list) and len(value) == n_samples
    return is_listed and all(np.ndim(each) == 1 for each in value)


def _run_pooled(test: Any, X: Any, labels: np.ndarray, arguments: Arguments) -> float:
    result = run_test(test, read_labelled(X, *sample_labels(labels), arguments)).result
    issue_warnings(result.warnings)
    return result.pvalue
