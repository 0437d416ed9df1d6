"""Summarise a column in each sample, as a trial's table of baseline balance does."""

import math
from typing import NamedTuple

import numpy as np

from skhomog._data import Column, Kind, write_centre, write_exactly
from skhomog._stats import effective_size

_MAX_SHOWN = 6  # More categories would not fit in a cell of the table.
# Further categories count as one, or chance alone would make a large difference.
_MAX_COMPARED = 20


class SampleSummary(NamedTuple):
    """One sample's mean and variance of a column, or its shares of the categories, with a text."""

    text: str
    mean: float = math.nan
    variance: float = math.nan
    shares: np.ndarray | None = None


def summarise_sample(column: Column, rows: np.ndarray) -> SampleSummary:
    """Summarise the rows in a mask. Means and shares are of the values that are not missing."""
    values = column.values[rows]
    weights = None if column.weights is None else column.weights[rows]
    note = ""
    if not (is_present := ~np.isnan(values)).all():
        missing = np.average(~is_present, weights=weights)
        note = f"{_percent(missing)} {'missing' if column.words is None else 'missing or words'}"
        values, weights = values[is_present], None if weights is None else weights[is_present]
    if not len(values) or (weights is not None and not weights.any()):
        return SampleSummary(note)
    summary = (_of_numbers if column.categories is None else _of_categories)(
        column, values, weights
    )
    return summary._replace(text=f"{summary.text}; {note}") if note else summary


def standardised_difference(a: SampleSummary, b: SampleSummary) -> float:
    """Return b's mean less a's, over the root of their mean variance.

    For three categories or more it is the Mahalanobis distance between the shares, which has no
    sign.
    """
    if a.shares is not None and b.shares is not None:
        gaps = b.shares - a.shares
        covariance = sum(np.diag(x) - np.outer(x, x) for x in (a.shares, b.shares)) / 2
        if not a.shares @ b.shares:
            return math.inf
        return math.sqrt(max(gaps @ np.linalg.pinv(covariance, 1e-10, hermitian=True) @ gaps, 0))
    gap, spread = b.mean - a.mean, math.sqrt((a.variance + b.variance) / 2)
    return gap / spread if spread else gap and math.copysign(math.inf, gap)


def _of_numbers(column: Column, values: np.ndarray, weights: np.ndarray | None) -> SampleSummary:
    if column.is_flag:
        share = float(np.average(values, weights=weights))
        return SampleSummary(f"{_percent(share)} are 1", share, share * (1 - share))
    with np.errstate(all="ignore"):  # Infinite values have no mean, and get NaN.
        # Taken from one value, so that a constant's variance is exactly 0.
        offsets = values - values[0]
        shift = offsets.mean() if weights is None else weights @ offsets / weights.sum()
        offsets -= shift
        n = len(values) if weights is None else effective_size(weights)
        squares = offsets @ offsets if weights is None else n * weights @ offsets**2 / weights.sum()
        mean, variance = float(values[0] + shift), float(squares / max(n - 1, 1))
    if not math.isfinite(variance):
        return SampleSummary(f"median {np.sort(values)[len(values) // 2]:.3g}")
    return SampleSummary(write_centre(column, mean, math.sqrt(variance)), mean, variance)


def _of_categories(column: Column, codes: np.ndarray, weights: np.ndarray | None) -> SampleSummary:
    assert column.categories is not None
    shares = np.bincount(codes.astype(int), weights, len(column.categories))
    shares = shares / shares.sum()
    n_repeated = len(shares) if column.text is None else np.count_nonzero(column.text.counts > 1)
    named = range(n_repeated) if column.is_named is None else np.flatnonzero(column.is_named)
    shown = sorted(named[:_MAX_SHOWN], key=column.categories.__getitem__)
    names = write_exactly(column, list(map(float, shown)))
    parts = [f"{name} {_percent(shares[j])}" for name, j in zip(names, shown, strict=True)]
    if len(shown) < len(shares):
        rest = "others" if shown else "withheld:" if n_repeated else "all distinct:"
        parts.append(f"{rest} {_percent(np.delete(shares, shown).sum())}")
    text = ", ".join(parts)
    if len(shares) <= 2 and column.kind is Kind.CATEGORY:
        share = float(shares[column.categories.index(max(column.categories))])
        return SampleSummary(text, share, share * (1 - share))
    n_compared = min(n_repeated, _MAX_COMPARED)
    return SampleSummary(text, shares=np.append(shares[:n_compared], shares[n_compared:].sum()))


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.02 else f"{share:.0%}"
