"""Fisher's exact test, and confidence limits for a proportion or a difference between two.

For a difference, each proportion's own margins are joined by squaring and adding, as in R. Newcombe
(1998), "Interval estimation for the difference between independent proportions", Statistics in
Medicine 17. Sizes may be fractional, as effective sample sizes are.
"""

from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri

from skhomog._stats._urn import log_binomial

# Terms of a tail that are summed before the rest is bounded. Any number gives a valid p-value: more
# cost time, and mainly tighten those too large to matter.
_N_TERMS = 48


def fisher_log_pvalues(
    count_b: np.ndarray, count: np.ndarray, n_b: np.ndarray, n: np.ndarray
) -> np.ndarray:
    """Return the two-sided log p-values of Fisher's exact test, as twice the smaller tail.

    Of ``n`` rows, ``count`` meet a condition. Of the ``n_b`` rows in b, ``count_b`` do.

    The first terms of a tail are summed, and the rest bounded by a geometric series. The law is
    log-concave, so that can only raise the p-value, and hardly does where it is small.
    """
    is_low = count_b * n < count * n_b
    drawn = np.where(is_low, n - n_b, n_b)
    k = np.where(is_low, count - count_b, count_b).astype(float)
    log_first = log_binomial(count, k) + log_binomial(n - count, drawn - k) - log_binomial(n, drawn)
    total, term = np.zeros(len(k)), np.ones(len(k))
    for _ in range(_N_TERMS):
        ratio = np.maximum(count - k, 0) * np.maximum(drawn - k, 0)
        ratio /= (k + 1) * (n - count - drawn + k + 1)
        total += term
        term *= ratio
        k += 1
    return np.minimum(np.log(2 * (total + term / (1 - ratio))) + log_first, 0)


def wilson_margin(share: Any, size: Any, tail: Any) -> Any:
    """Return how far a true share may lie above an observed one, corrected for continuity."""
    k = ndtri(tail) ** 2 / size
    start = np.minimum(share + 0.5 / size, 1)
    return (start + k / 2 + np.sqrt(k * start * (1 - start) + k**2 / 4)) / (1 + k) - share


def exact_margin(share: Any, size: Any, tail: Any) -> Any:
    """Return Clopper and Pearson's margin: slower than Wilson's, but valid far into the tail."""
    count = np.clip(share, 0, 1) * size
    return 1 - betaincinv(np.maximum(size - count, 1e-9), count + 1, tail) - share


def difference_margin(shares: Any, sizes: Any, tail: Any, is_exact: bool = False) -> Any:
    """Return how far the true ``shares[0] - shares[1]`` may lie above the observed one."""
    margin = exact_margin if is_exact else wilson_margin
    return np.hypot(margin(shares[0], sizes[0], tail), margin(1 - shares[1], sizes[1], tail))


def effective_size(weights: np.ndarray) -> float:
    """Return the effective sample size of a weighted mean: L. Kish (1965)."""
    return float(weights.sum() ** 2 / (weights @ weights))
