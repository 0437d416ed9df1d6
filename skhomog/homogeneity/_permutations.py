"""The floor that few rows or few permutations put under a p-value.

The permutations themselves are in ``skhomog.stats._permutations``, which the rankers use too.
"""

import warnings

import numpy as np
from scipy.special import comb

from skhomog.exceptions import SmallSampleWarning


def rarest_arrangement(n_positive: int, n_negative: int) -> float:
    """Return the null chance of any one way to label the rows."""
    return float(1 / comb(n_positive + n_negative, n_positive))


def warn_if_powerless(min_pvalue: float, alpha: float, remedy: str) -> None:
    """Warn when even the strongest evidence would not reject."""
    if min_pvalue > alpha * (1 + 1e-9):
        warnings.warn(
            f"No outcome could reject at alpha={alpha:g}: the smallest possible p-value is "
            f"{min_pvalue:.3g}. {remedy}",
            SmallSampleWarning,
            stacklevel=3,
        )


def warn_if_too_few_labellings(positive: np.ndarray, floor: float, alpha: float) -> None:
    """Warn for a permutation test whose count of permutations puts ``floor`` under its p-value."""
    n, m = np.bincount(positive)
    # Swapping samples of equal size leaves the statistic as it is.
    rarest = rarest_arrangement(n, m) * (2 if n == m else 1)
    remedy = "Raise n_permutations." if floor > rarest else "Collect more rows."
    warn_if_powerless(max(floor, rarest), alpha, remedy)
