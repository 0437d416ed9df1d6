"""Permutation p-values."""

import numpy as np

# Statistics this close, relative to the largest, differ by round-off alone.
_TOLERANCE = 1e-5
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


def permutation_pvalue(statistics: np.ndarray) -> float:
    """Return the share of the statistics that reach the first, which is the observed one."""
    if np.isnan(statistics).any():
        raise ValueError("The statistic is NaN, so there is no p-value. Rescale extreme values.")
    tolerance = _TOLERANCE * np.abs(statistics).max()
    return float(np.mean(statistics >= statistics[0] - tolerance))
