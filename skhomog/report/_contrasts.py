"""The sets of a column's values whose shares in the two samples are compared.

Every set and weight comes from the pooled values alone, or from rows that are then set aside, so
each count has a hypergeometric law when the column has not changed.
"""

from typing import NamedTuple

import numpy as np

from skhomog._tables import Kind
from skhomog.report._table import Column
from skhomog.stats._ranking import Ranking, rank_together

_FEW_VALUES = 12
_CUTS = np.array([0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99, 1])
# Ranges between cuts: all that start at the lowest value, the tenths, and three central ones.
_SHAPE_RANGES = np.array([*((0, j) for j in range(1, 14)), *((j, j + 1) for j in range(3, 11))]).T
_SPREAD_RANGES = np.array([(2, 12), (3, 11), (5, 9)]).T


class Contrast(NamedTuple):
    """Sets of rows that speak to one aspect of a column, and share its weight equally."""

    aspect: str
    weight: float
    marked_b: np.ndarray  # the rows of b in each set
    marked: np.ndarray  # the rows of both samples in each set
    n_b: int
    n: int
    bounds: np.ndarray | None = None  # the lowest and highest value of each set


def tally(values: np.ndarray, is_b: np.ndarray) -> tuple[np.ndarray, Ranking]:
    """Return the distinct values that are not missing, and each sample's count of them."""
    present = values == values
    if not present.all():
        values, is_b = values[present], is_b[present]
    return rank_together(values, values[is_b])


def list_contrasts(
    column: Column, distinct: np.ndarray, ranking: Ranking, n_b: int, n: int
) -> list[Contrast]:
    """Return the contrasts of a column that has these counts among ``n`` rows."""
    in_b, counts = ranking.positives, ranking.positives + ranking.negatives
    sizes = int(in_b.sum()), int(counts.sum())
    contrasts = []
    if 0 < sizes[1] < n:
        missing = np.array([n_b - sizes[0]]), np.array([n - sizes[1]])
        contrasts.append(Contrast("missing", 0.25, *missing, n_b, n))
    if len(distinct) < 2:
        return contrasts
    if len(distinct) == 2:
        return [*contrasts, Contrast("levels", 1, in_b[1:], counts[1:], *sizes)]

    if column.kind is Kind.LEVEL or len(distinct) <= _FEW_VALUES:
        # A level of a few rows cannot be significant, and would only dilute the others.
        kept = counts >= min(4, counts.max())
        weight = 0.6 if column.kind is Kind.LEVEL else 0.2
        contrasts.append(Contrast("levels", weight, in_b[kept], counts[kept], *sizes))
    if len(distinct) > _FEW_VALUES and counts.max() > counts.min():
        common = counts > min(np.median(np.repeat(counts, counts)), counts.max() - 1)
        repeats = in_b[common].sum(keepdims=True), counts[common].sum(keepdims=True)
        contrasts.append(Contrast("repeats", 0.05, *repeats, *sizes))
        if column.kind is not Kind.LEVEL:
            mode = counts.argmax(keepdims=True)
            bounds = distinct[np.array([mode, mode])]
            contrasts.append(Contrast("shape", 0.05, in_b[mode], counts[mode], *sizes, bounds))
    if column.kind is not Kind.LEVEL:
        below_b, below = (np.concatenate([[0], each.cumsum()]) for each in (in_b, counts))
        cuts = (below[1:] - counts / 2).searchsorted(_CUTS * sizes[1])
        for aspect, weight, ranges in (
            ("spread", 0.2, _SPREAD_RANGES),
            ("shape", 0.2, _SHAPE_RANGES),
        ):
            start, stop = cuts[ranges]
            marked = below[stop] - below[start]
            kept = (marked > 0) & (marked < sizes[1])
            if kept.any():
                start, stop = start[kept], stop[kept]
                bounds = np.array([distinct[start], distinct[stop - 1]])
                marked_b = below_b[stop] - below_b[start]
                contrasts.append(Contrast(aspect, weight, marked_b, marked[kept], *sizes, bounds))
    return contrasts


def level_leanings(codes: np.ndarray, is_b: np.ndarray, learning: np.ndarray) -> np.ndarray:
    """Score each row by how far its level leans to b among the learning rows."""
    levels = np.nan_to_num(codes + 1).astype(int)
    in_b, counts = (
        np.bincount(levels[rows], minlength=levels.max() + 1)
        for rows in (learning & is_b, learning)
    )
    return ((in_b - counts * is_b[learning].mean()) / (counts + 1))[levels]


def leaning_contrast(codes: np.ndarray, is_b: np.ndarray, learning: np.ndarray) -> Contrast:
    """Pool the levels that lean each way in half of the rows, and count them in the other half.

    This finds small changes in many levels, and new levels that are each too rare to show.
    """
    tested = ~learning & ~np.isnan(codes)
    leanings, is_b = level_leanings(codes, is_b, learning)[tested], is_b[tested]
    sets = np.array([leanings > 0, leanings < 0])
    return Contrast(
        "many levels", 0.4, sets[:, is_b].sum(1), sets.sum(1), int(is_b.sum()), len(is_b)
    )
