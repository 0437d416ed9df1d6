"""Fisher's exact test, for many two-by-two tables at once."""

import numpy as np

from skhomog.stats._urn import log_binomial

_N_TERMS = 48


def fisher_log_pvalues(
    marked_b: np.ndarray, marked: np.ndarray, n_b: np.ndarray, n: np.ndarray
) -> np.ndarray:
    """Return the log of twice the smaller tail, where ``marked_b`` of ``marked`` rows are in b.

    The first terms of a tail are summed, and the rest bounded by a geometric series. The law is
    log-concave, so that can only raise the p-value, and hardly does where it is small.
    """
    is_low = marked_b * n < marked * n_b
    drawn = np.where(is_low, n - n_b, n_b)
    k = np.where(is_low, marked - marked_b, marked_b).astype(float)
    log_first = (
        log_binomial(marked, k) + log_binomial(n - marked, drawn - k) - log_binomial(n, drawn)
    )
    total, term = np.zeros(len(k)), np.ones(len(k))
    for _ in range(_N_TERMS):
        ratio = np.maximum(marked - k, 0) * np.maximum(drawn - k, 0)
        ratio /= (k + 1) * (n - marked - drawn + k + 1)
        total += term
        term *= ratio
        k += 1
    return np.minimum(np.log(2 * (total + term / (1 - ratio))) + log_first, 0)
