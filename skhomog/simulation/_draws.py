"""Test one draw of a sampler: as it comes, or dealt afresh so that the null holds."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from skhomog._cautions import warn_of
from skhomog._design import Arguments, choose_design, deal_labels
from skhomog._tables import count_rows, pool_samples, settle_rows, take_rows
from skhomog.homogeneity import run_test

Sampler: TypeAlias = Callable[..., Sequence[Any]]


def run_draw(
    sampler: Sampler, arguments: Arguments, test: Any, rng: np.random.Generator, setting: dict
) -> float:
    """Return the p-value of one draw."""
    samples = sampler(**setting, random_state=rng)
    if len(samples) == 2:
        return test.test(*samples, **arguments.stated).pvalue
    return _run_pooled(test, *_pool(samples, arguments))


def run_dealt_draw(
    sampler: Sampler, arguments: Arguments, test: Any, rng: np.random.Generator, setting: dict
) -> float:
    """Return the p-value of one draw whose samples were dealt again."""
    X, labels, by_row = _pool(sampler(**setting, random_state=rng), arguments)
    if labels.max() == 1 and not by_row.passed:  # Any object with a test method can run this.
        halves = np.split(rng.permutation(len(labels)), [np.sum(labels == 0)])
        return test.test(*(take_rows(X, rows) for rows in halves)).pvalue
    table = settle_rows(X, labels).table if "time" in by_row.passed else None
    labels = deal_labels(choose_design(labels, table, by_row, rng), rng)
    rows = np.flatnonzero(labels >= 0)
    return _run_pooled(test, take_rows(X, rows), labels[rows], by_row.take(rows))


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
    result = run_test(test, X, labels, arguments).result
    warn_of(result.warnings)
    return result.pvalue
