"""Describe changes in categories and words.

Shares are of all of a sample's rows, missing ones included, as in the plots.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtri

from skhomog._data import Column, Kind, write_exactly
from skhomog._rules import FEW_VALUES, Aspect
from skhomog._utils import shorten, write_shares

_MIN_Z = 2  # A second category is named only if its own share moved by more than chance.
_MIN_NEW_CATEGORIES = 4  # Fewer are named one by one.
# Between the samples' counts of distinct values, at equal sizes. A smaller change is too slight to
# be the description.
_MIN_VARIETY_RATIO = 1.25
_MAX_WORDS = 4  # More would not fit on a line of the report.
_MAX_OVERLAP = 0.8  # Two words that share more of their rows, as in a link, tell one thing.
_MAX_CANDIDATES = 200  # words. Their overlaps cost the square of this, and only a few are kept.


class Change(NamedTuple):
    """One clause of a column's description."""

    aspect: Aspect
    text: str


def describe_categories(column: Column, is_b: np.ndarray, aspect: Aspect) -> Change:
    """Name the categories, or single values, that grew and shrank the most."""
    if aspect is Aspect.REPEATS and (variety := describe_variety(column, is_b)):
        return variety
    distinct, ranking = column.tally(is_b)
    counts = column.count(distinct)
    in_a, in_b = np.array([ranking.negatives, ranking.positives]) / column.totals(is_b)[:, None]
    is_new = in_a == 0
    # By Good-Turing, the share of new values in a second draw of a is that of a's singletons.
    excess = in_b[is_new].sum() - in_a[counts == 1].sum()
    if is_new.sum() >= _MIN_NEW_CATEGORIES and excess > max(np.abs(in_b - in_a).max(), 0.5):
        text = f"categories: {is_new.sum():,} new ones, 0% -> {in_b[is_new].sum():.0%}"
        return Change(Aspect.CATEGORIES, text)
    z = _share_z(in_a, in_b, is_b) * column.can_name(distinct)
    shown = sorted({int(z.argmax()), int(z.argmin())}, key=lambda j: -abs(z[j]))
    shown = [j for j in shown if j == shown[0] or abs(z[j]) > _MIN_Z]
    is_diffuse = aspect is not Aspect.CATEGORIES and len(distinct) > FEW_VALUES
    if len(shown) == 2 and (is_diffuse or (len(distinct) == 2 and not column.is_missing.any())):
        shown = [int(z.argmax())]
    link = "at " * (column.categories is None)  # It keeps a number apart from its share.
    parts = (
        f"{name} {'(new) ' * bool(is_new[j])}{link}{write_shares(in_a[j], in_b[j])}"
        for j, name in zip(shown, write_exactly(column, distinct[shown].tolist()), strict=True)
    )
    text = f"categories: {'many changed, such as ' * is_diffuse}{', '.join(parts)}"
    return Change(Aspect.CATEGORIES, text)


def describe_variety(column: Column, is_b: np.ndarray) -> Change | None:
    """Count each sample's distinct values, if they would differ at equal sizes too."""
    if column.weights is not None:
        return None
    ranking = column.tally(is_b)[1]
    sides = [counts[counts > 0] for counts in (ranking.negatives, ranking.positives)]
    fewer, more = sorted(_distinct_among(counts, min(ranking.sizes)) for counts in sides)
    n_rows = min(ranking.sizes)
    # Either count can show the change: that of the values, or that of the rows that repeat one.
    if more < _MIN_VARIETY_RATIO * fewer and n_rows - fewer < 2 * (n_rows - more):
        return None
    texts = [f"{len(counts):,} in {counts.sum():,} rows" for counts in sides]
    return Change(Aspect.REPEATS, f"distinct values: {' -> '.join(texts)}")


def describe_words(column: Column, is_b: np.ndarray) -> Change:
    """Name the words that most tell the samples apart."""
    assert column.words is not None
    labels, in_a, in_b = distinctive_words(column, is_b, _MAX_WORDS)
    z = np.abs(_share_z(in_a, in_b, is_b))
    is_clear = z > -ndtri(0.025 / len(column.words.names))
    is_diffuse = column.kind is Kind.PROSE and not is_clear.any()
    shown = np.flatnonzero(is_clear) if is_clear.any() else np.arange(min(len(z), 1 + is_diffuse))
    parts = (f"{labels[j]} {write_shares(in_a[j], in_b[j])}" for j in shown)
    return Change(Aspect.WORDS, f"words: {'many changed, such as ' * is_diffuse}{', '.join(parts)}")


def distinctive_words(
    column: Column, is_b: np.ndarray, n_words: int
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the words that differ most, quoted, and the share of each sample that has each."""
    words = column.words
    assert words is not None
    in_a, in_b = column.shares(words.indicators, is_b)
    strength = np.abs(_share_z(in_a, in_b, is_b))
    # Single letters and signs are scraps of links and the like, so words come before them.
    strength *= [0.5 if name and len(name) == 1 and name.isascii() else 1 for name in words.names]
    candidates = np.argsort(-strength, kind="stable")[:_MAX_CANDIDATES]
    candidates = candidates[in_a[candidates] + in_b[candidates] > 0]
    indicators = words.indicators[:, candidates]
    together = (indicators.T @ indicators).toarray()
    overlap = together / np.maximum.outer(together.diagonal(), together.diagonal())
    kept: list[int] = []
    for place in range(len(candidates)):
        if len(kept) < n_words and not (overlap[place, kept] > _MAX_OVERLAP).any():
            kept.append(place)
    names = [words.names[j] for j in candidates[kept]]
    labels = ["(rare words)" if name is None else repr(shorten(name, 24)) for name in names]
    return labels, in_a[candidates[kept]], in_b[candidates[kept]]


def _distinct_among(counts: np.ndarray, n_drawn: int) -> float:
    """Return the mean number of distinct values in a draw of so many rows, by rarefaction."""
    n, others = counts.sum(), counts.sum() - counts
    others = others[others >= n_drawn]
    log_absent = gammaln(others + 1) - gammaln(others - n_drawn + 1)
    log_absent -= gammaln(n + 1) - gammaln(n - n_drawn + 1)
    return len(counts) - float(np.exp(log_absent).sum())


def _share_z(in_a: np.ndarray, in_b: np.ndarray, is_b: np.ndarray) -> np.ndarray:
    """Standardise differences of shares, as if the samples had one share."""
    balance = is_b.mean()
    pooled = (1 - balance) * in_a + balance * in_b
    variance = pooled * (1 - pooled) / (len(is_b) * balance * (1 - balance))
    return (in_b - in_a) / np.sqrt(np.maximum(variance, 1e-30))
