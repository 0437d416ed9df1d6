"""Combine p-values, or adjust them for their number.

References
----------
T. Lipták (1958), "On the combination of independent tests", for the weighted form of Stouffer's
    sum.
S. Holm (1979), "A simple sequentially rejective multiple test procedure", Scandinavian Journal of
    Statistics 6.
J. Shaffer (1986), "Modified sequentially rejective multiple test procedures", JASA 81.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from skhomog.stats._tail import SMALLEST_PVALUE


def stouffer(pvalues: ArrayLike, weights: np.ndarray) -> float:
    """Combine p-values by the weighted sum of their normal quantiles."""
    quantiles = ndtri(np.clip(pvalues, SMALLEST_PVALUE, 1 - 1e-16))
    return max(float(ndtr(weights @ quantiles / np.linalg.norm(weights))), SMALLEST_PVALUE)


def combine_discrete(
    at_least: np.ndarray, above: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> float:
    """Combine blocks from the chances of reaching and of passing each observed statistic.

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
