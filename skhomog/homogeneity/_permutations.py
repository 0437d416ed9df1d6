"""The floor that few rows or few permutations put under a p-value.

The permutations themselves are in ``skhomog.stats._permutations``, which the rankers use too.
"""

import numpy as np
from scipy.special import comb

from skhomog._cautions import ReportWarning


def rarest_arrangement(n_positive: int, n_negative: int) -> float:
    """Return the null chance of any one way to label the rows."""
    return float(1 / comb(n_positive + n_negative, n_positive))


def floor_cautions(min_pvalue: float, alpha: float, remedy: str) -> list[ReportWarning]:
    """Return a caution if even the strongest evidence would not reject."""
    if min_pvalue <= alpha * (1 + 1e-9):
        return []
    message = (
        f"No outcome could reject at alpha={alpha:g}: the smallest possible p-value is "
        f"{min_pvalue:.3g}. {remedy}"
    )
    return [ReportWarning("too_few_rows", (), message)]


def labelling_cautions(positive: np.ndarray, floor: float, alpha: float) -> list[ReportWarning]:
    """Do the same for a test whose count of permutations puts ``floor`` under its p-value."""
    n, m = np.bincount(positive)
    # Swapping samples of equal size leaves the statistic as it is.
    rarest = rarest_arrangement(n, m) * (2 if n == m else 1)
    remedy = "Raise n_permutations." if floor > rarest else "Collect more rows."
    return floor_cautions(max(floor, rarest), alpha, remedy)
