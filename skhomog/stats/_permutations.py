"""Permutation p-values."""

import numpy as np

# Statistics this close, relative to the largest, differ by round-off alone.
_TOLERANCE = 1e-5


def permuted_labels(
    positive: np.ndarray, n_permutations: int, rng: np.random.Generator
) -> np.ndarray:
    """Return columns of labels: the observed ones first, so that one product treats all alike."""
    labels = np.tile(positive, (n_permutations + 1, 1))
    rng.permuted(labels[1:], axis=1, out=labels[1:])
    return labels.astype(np.float32).T


def permutation_pvalue(statistics: np.ndarray) -> float:
    """Return the share of the statistics that reach the first, which is the observed one."""
    if np.isnan(statistics).any():
        raise ValueError("The statistic is NaN, so there is no p-value. Rescale extreme values.")
    tolerance = _TOLERANCE * np.abs(statistics).max()
    return float(np.mean(statistics >= statistics[0] - tolerance))
