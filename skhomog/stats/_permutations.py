"""Permutation p-values.

References
----------
B. Phipson and G. Smyth (2010), "Permutation p-values should never be zero", Statistical
    Applications in Genetics and Molecular Biology 9, for counting the observed labels.
"""

from collections.abc import Callable

import numpy as np

# Statistics this close, relative to the largest, differ by round-off alone.
TIE_TOLERANCE = 3e-6
_BATCH = 64


def permuted_labels(
    positive: np.ndarray, n_permutations: int, rng: np.random.Generator
) -> np.ndarray:
    """Return 0/1 columns: the observed labels first, so that one product treats all alike."""
    # The rows with the lowest random keys are a random subset, found faster than by shuffling.
    last = np.count_nonzero(positive) - 1
    labels = np.empty((n_permutations + 1, len(positive)), dtype=np.float32)
    labels[0] = positive
    for start in range(1, n_permutations + 1, _BATCH):
        batch = labels[start : start + _BATCH]
        keys = rng.random(batch.shape)
        batch[:] = keys <= np.partition(keys, last)[:, [last]]
    return labels.T


def shuffled_within(
    labels: np.ndarray, strata: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return columns of the labels, each shuffled within every stratum."""
    shuffled = np.empty((count, len(labels)), dtype=np.min_scalar_type(labels.max(initial=0)))
    order, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
    for size in np.unique(sizes[sizes > 0]):
        members = order[(sizes.cumsum() - sizes)[sizes == size, None] + np.arange(size)]
        copies = np.tile(labels[members].astype(shuffled.dtype), (count, 1, 1))
        shuffled[:, members] = rng.permuted(copies, axis=2, out=copies)
    return shuffled.T


def in_batches(
    statistics: Callable[[int, bool], np.ndarray], n_permutations: int, batch_size: int
) -> np.ndarray:
    """Return statistics of the observed labels and then of permutations, along the last axis.

    ``statistics(count, is_observed)`` returns ``1 + count`` of them, the first observed or not.
    """
    starts = range(0, n_permutations + 1, batch_size)
    batches = [statistics(min(batch_size - 1, n_permutations - x), x == 0) for x in starts]
    return np.concatenate(batches, axis=-1)


def permutation_pvalue(statistics: np.ndarray) -> float:
    """Return the share of the statistics that reach the first, which is the observed one."""
    if np.isnan(statistics).any():
        raise ValueError("The statistic is NaN, so there is no p-value. Rescale extreme values.")
    tolerance = TIE_TOLERANCE * np.abs(statistics).max()
    return float(np.mean(statistics >= statistics[0] - tolerance))
