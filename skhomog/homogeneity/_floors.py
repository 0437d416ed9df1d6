"""The floor that few rows or few permutations put under a p-value."""

from typing import Any

from scipy.special import comb

from skhomog._cautions import ReportWarning


def rarest_arrangement(n_positive: Any, n_negative: Any) -> Any:
    """Return the null chance of any one way to label the rows."""
    return 1 / comb(n_positive + n_negative, n_positive)


def floor_cautions(min_pvalue: float, alpha: float, remedy: str) -> list[ReportWarning]:
    """Return a caution if even the strongest evidence would not reject."""
    if min_pvalue <= alpha * (1 + 1e-9):
        return []
    message = (
        f"No outcome could reject at alpha={alpha:g}: the smallest possible p-value is "
        f"{min_pvalue:.3g}. {remedy}"
    )
    return [ReportWarning("too_few_rows", (), message)]


def labelling_cautions(rarest: float, floor: float, alpha: float) -> list[ReportWarning]:
    """Do the same for a test whose count of permutations puts ``floor`` under its p-value."""
    remedy = "Raise n_permutations." if floor > rarest else "Collect more rows."
    return floor_cautions(max(floor, rarest), alpha, remedy)
