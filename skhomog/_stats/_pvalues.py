"""Find p-values by permutation, combine them, and adjust them for their number.

References
----------
B. Phipson and G. Smyth (2010), "Permutation p-values should never be zero", Statistical
    Applications in Genetics and Molecular Biology 9, for counting the observed labels.
T. Lipták (1958), "On the combination of independent tests", for the weighted form of Stouffer's
    sum.
S. Holm (1979), "A simple sequentially rejective multiple test procedure", Scandinavian Journal of
    Statistics 6.
J. Shaffer (1986), "Modified sequentially rejective multiple test procedures", JASA 81.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import comb
from scipy.stats import combine_pvalues

from skhomog._stats._tail import SMALLEST_PVALUE

# Statistics this close, relative to the largest, may differ by single-precision round-off alone.
# They count as ties, since breaking a true tie could make the p-value too small.
TIE_TOLERANCE = 3e-6
_BATCH = 64  # permutations drawn at once: few enough that their random keys take little memory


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
    """Return the share of the statistics that are at least the first, the observed one."""
    if np.isnan(statistics).any():
        raise ValueError("The statistic is NaN, so there is no p-value. Rescale extreme values.")
    tolerance = TIE_TOLERANCE * np.abs(statistics).max()
    return float(np.mean(statistics >= statistics[0] - tolerance))


def stouffer(pvalues: ArrayLike, weights: np.ndarray) -> float:
    """Combine p-values by the weighted sum of their normal quantiles."""
    finite = np.clip(pvalues, SMALLEST_PVALUE, 1 - 1e-16)
    return max(float(combine_pvalues(finite, "stouffer", weights).pvalue), SMALLEST_PVALUE)


def combine_discrete(
    at_least: np.ndarray, above: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> float:
    """Combine blocks' discrete p-values, given P(T >= observed) and P(T > observed) for each.

    A constant block's plain p-value is 1, which would veto the others. A uniform draw between the
    two chances is exactly uniform instead. Taking the larger of that combination and the one of
    their midpoints keeps the draws alone from rejecting.
    """
    atoms = at_least - above
    if (atoms == 1).all():
        return 1.0
    randomised = above + rng.random(len(atoms)) * atoms
    return max(stouffer(randomised, weights), stouffer(above + atoms / 2, weights))


def holm(log_pvalues: ArrayLike) -> np.ndarray:
    """Adjust log p-values by Holm's method, which holds whatever their dependence."""
    order = np.argsort(log_pvalues)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(
        np.sort(log_pvalues) + np.log(np.arange(len(order), 0, -1))
    )
    return np.minimum(adjusted, 0)


def shaffer(pvalues: np.ndarray, overall: float, n_samples: int) -> np.ndarray:
    """Adjust the p-values of all pairs of samples, given that of the test of them all.

    Once some samples differ, at most those among all but one can still be alike. So Holm's first
    steps can use that smaller count, which for three samples is 1.
    """
    order = np.argsort(pvalues)
    most_alike = max((n_samples - 1) * (n_samples - 2) // 2, 1)
    factors = np.minimum(np.arange(len(order), 0, -1), most_alike)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(pvalues[order] * factors)
    return adjusted.clip(overall, 1)


def rarest_arrangement(n_positive: Any, n_negative: Any) -> Any:
    """Return the null chance of any one way to label the rows."""
    return 1 / comb(n_positive + n_negative, n_positive)
