"""Say how a column changed from a to b."""

from typing import NamedTuple, Self

import numpy as np

from skhomog._tables import Kind
from skhomog.report._contrasts import Contrast, tally
from skhomog.report._table import Column
from skhomog.report._words import write_shares, write_values

# A shift also moves the share of most ranges, so it gets the credit unless it is well behind.
_FAVOUR = {"location": 1.6, "spread": 1.25, "repeats": 0.9}


class Evidence(NamedTuple):
    """The strongest sign of a change in one aspect of a column."""

    aspect: str
    log_pvalue: float
    auc: float = 0.5
    bounds: tuple[float, float] = (-np.inf, np.inf)

    @classmethod
    def of_set(cls, contrast: Contrast, position: int, log_pvalue: float) -> Self:
        """Return the evidence of one of a contrast's sets."""
        in_b = int(contrast.marked_b[position])
        in_a = int(contrast.marked[position]) - in_b
        gap = in_b / max(contrast.n_b, 1) - in_a / max(contrast.n - contrast.n_b, 1)
        evidence = cls(contrast.aspect, log_pvalue, 0.5 + abs(gap) / 2)
        if contrast.bounds is None:
            return evidence
        return evidence._replace(bounds=tuple(contrast.bounds[:, position].tolist()))


def describe_change(column: Column, is_b: np.ndarray, found: list[Evidence], shift: float) -> str:
    """Describe the leading change in the values, and any in the missing rate, from all rows."""
    found = sorted(found, key=lambda each: each.log_pvalue * _FAVOUR.get(each.aspect, 1))
    present = ~np.isnan(column.values)
    a, b = column.values[present & ~is_b], column.values[present & is_b]
    parts: dict[bool, str] = {}
    for evidence in found:
        is_missing = evidence.aspect == "missing"
        if is_missing:
            rates = 1 - present[~is_b].mean(), 1 - present[is_b].mean()
            parts[True] = f"missing rate: {write_shares(*rates)}"
        elif False not in parts:
            parts[False] = _describe_values(column, a, b, evidence, shift)
    return "; ".join(parts.values())


def _describe_values(
    column: Column, a: np.ndarray, b: np.ndarray, evidence: Evidence, shift: float
) -> str:
    if a.min() == a.max() and b.min() == b.max():
        return "constant: {} -> {}".format(*write_values(column, [a[0], b[0]]))
    if evidence.aspect == "repeats":
        counts = [f"{len(np.unique(side)):,} in {len(side):,} rows" for side in (a, b)]
        return "distinct values: {} -> {}".format(*counts)
    if evidence.aspect == "levels" or column.kind is Kind.LEVEL:
        return _describe_levels(column, a, b, evidence.aspect == "many levels")
    if evidence.aspect == "location":
        return _describe_location(column, a, b, shift)
    low, high = evidence.bounds
    shares = [((side >= low) & (side <= high)).mean() for side in (a, b)]
    first, last = write_values(column, [low, high])
    if evidence.aspect == "spread":
        word = "wider" if shares[1] < shares[0] else "narrower"
        return f"{word} spread: {write_shares(*shares)} within {first} to {last}"
    if low == high:
        return f"shape: {write_shares(*shares)} equal to {first}"
    if low > min(a.min(), b.min()):
        return f"shape: {write_shares(*shares)} within {first} to {last}"
    if sum(shares) > 1:
        return f"shape: {write_shares(1 - shares[0], 1 - shares[1])} above {last}"
    return f"shape: {write_shares(*shares)} at or below {last}"


def _describe_location(column: Column, a: np.ndarray, b: np.ndarray, shift: float) -> str:
    word = (("lower", "higher"), ("earlier", "later"))[column.is_date][shift > 0]
    # On lumpy values the medians can be equal, or even move against the rest.
    with np.errstate(all="ignore"):
        for name, centre in ("median", np.median), ("mean", np.mean):
            centres = [float(centre(a)), float(centre(b))]
            if np.isfinite(centres).all() and (centres[1] - centres[0]) * shift > 0:
                return "{}: {} {} -> {}".format(word, name, *write_values(column, centres))
    values = np.unique(np.concatenate([a, b]))
    above = [1 - np.sort(side).searchsorted(values, "right") / len(side) for side in (a, b)]
    cut = np.argmax((above[1] - above[0]) * shift)
    shares = write_shares(above[0][cut], above[1][cut])
    return f"{word}: {shares} above {write_values(column, [values[cut]])[0]}"


def _describe_levels(column: Column, a: np.ndarray, b: np.ndarray, is_diffuse: bool) -> str:
    distinct, ranking = tally(np.concatenate([a, b]), np.repeat([False, True], [len(a), len(b)]))
    in_a, in_b = ranking.negatives / len(a), ranking.positives / len(b)
    pooled = (ranking.negatives + ranking.positives) / (len(a) + len(b))
    surprise = (in_b - in_a) / np.sqrt(pooled * (1 - pooled))
    new = in_a == 0
    if new.sum() > 3 and in_b[new].sum() > max(np.abs(in_b - in_a).max(), 0.5):
        return f"levels: {new.sum():,} new ones make up {in_b[new].sum():.0%} of b"
    shown = sorted(
        {int(surprise.argmax()), int(surprise.argmin())}, key=lambda j: -abs(surprise[j])
    )
    is_diffuse &= len(distinct) > 12
    if len(distinct) == 2 or is_diffuse:
        shown = [int(surprise.argmax())]
    link = "at " * (column.levels is None)  # It keeps a number apart from its share.
    parts = (
        f"{name} {'(new) ' * bool(new[j])}{link}{write_shares(in_a[j], in_b[j])}"
        for j, name in zip(shown, write_values(column, distinct[shown].tolist()), strict=True)
    )
    return f"levels: {'many changed, such as ' * is_diffuse}{', '.join(parts)}"
