"""The sets of a column's values whose shares in the two samples are compared.

Every set and weight comes from the pooled values alone, or from rows that are then set aside, so
each count has a hypergeometric law when the column has not changed.
"""

from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skhomog._compat import store_as
from skhomog._data import Column, Kind
from skhomog._rules._grids import SHAPE_RANGES, SPREAD_RANGES, range_cuts
from skhomog._stats import Ranking

FEW_VALUES = 12  # Numbers with so few values, such as months or ratings, are tested value by value.
_MIN_SET_ROWS = 4  # A smaller set cannot be significant, and would only dilute the others.

# A column's significance level is shared between its aspects in proportion to these prior weights.
# They are a judgement of which changes are commonest, and affect power alone.
LOCATION_WEIGHT = WORDS_WEIGHT = _CATEGORIES_WEIGHT = 0.6  # the main test of each kind of column
_LEARNED_WEIGHT = 0.4  # the only test of many small changes, but it sees half of the rows
MISSING_WEIGHT = 0.25  # a common fault, but one that a single count shows
_SECONDARY_WEIGHT = 0.2  # spread, shape and a number's few values, which overlap with location
_TIES_WEIGHT = 0.05  # repeats and the mode, which seldom change alone


@store_as("Aspect")
class Aspect(StrEnum):
    """What about a column changed."""

    MISSING = auto()
    CONSTANT = auto()
    LOCATION = auto()
    SPREAD = auto()
    SHAPE = auto()
    REPEATS = auto()
    CATEGORIES = "levels"  # as pickles hold it
    MANY_CATEGORIES = auto()
    WORDS = auto()
    JOINT = auto()
    HOUR = auto()
    WEEKDAY = auto()


class AspectTest(NamedTuple):
    """The strongest evidence of a change in one aspect, and the range of values that showed it."""

    aspect: Aspect
    log_pvalue: float
    auc: float = 0.5
    bounds: tuple[float, float] = (float("-inf"), float("inf"))
    direction: int = 0  # 1 if b is higher, and -1 if lower, where the design could tell otherwise
    text: str = ""  # where the column's own values cannot describe it


class Contrast(NamedTuple):
    """Sets of rows that test one aspect of a column, and share its weight equally."""

    aspect: Aspect
    weight: float
    marked_b: np.ndarray  # the rows of b in each set
    marked: np.ndarray  # the rows of both samples in each set
    n_b: int
    n: int
    bounds: np.ndarray | None = None  # the lowest and highest value of each set

    def aspect_test(self, position: int, log_pvalue: float) -> AspectTest:
        """Return what one of the sets shows."""
        in_b = int(self.marked_b[position])
        in_a = int(self.marked[position]) - in_b
        gap = in_b / max(self.n_b, 1) - in_a / max(self.n - self.n_b, 1)
        aspect_test = AspectTest(self.aspect, log_pvalue, 0.5 + abs(gap) / 2)
        if self.bounds is None:
            return aspect_test
        return aspect_test._replace(bounds=tuple(self.bounds[:, position].tolist()))


def missing_contrasts(is_missing: np.ndarray, is_b: np.ndarray) -> list[Contrast]:
    """Return the contrast of the missing rate, unless that is 0 or 1."""
    if is_missing.all() or not is_missing.any():
        return []
    counts = is_missing[is_b].sum(keepdims=True), is_missing.sum(keepdims=True)
    return [Contrast(Aspect.MISSING, MISSING_WEIGHT, *counts, int(is_b.sum()), len(is_b))]


def word_contrasts(indicators: sparse.csr_array, is_b: np.ndarray) -> list[Contrast]:
    """Return the contrast of the rows that hold each word, if any word can be tested."""
    in_b, counts = ((side @ indicators).astype(int) for side in (1.0 * is_b, np.ones(len(is_b))))
    kept = (counts >= _MIN_SET_ROWS) & (counts < len(is_b))
    contrast = Contrast(
        Aspect.WORDS, WORDS_WEIGHT, in_b[kept], counts[kept], int(is_b.sum()), len(is_b)
    )
    return [contrast] if kept.any() else []


def value_contrasts(column: Column, distinct: np.ndarray, ranking: Ranking) -> list[Contrast]:
    """Return the contrasts of a column whose values have these counts."""
    in_b, counts = ranking.positives, ranking.positives + ranking.negatives
    sizes = int(in_b.sum()), int(counts.sum())
    contrasts: list[Contrast] = []
    if len(distinct) < 2:
        return contrasts
    if len(distinct) == 2:
        return [Contrast(Aspect.CATEGORIES, 1, in_b[1:], counts[1:], *sizes, distinct[[[1], [1]]])]

    if column.kind is Kind.CATEGORY or len(distinct) <= FEW_VALUES:
        kept = counts >= min(_MIN_SET_ROWS, counts.max())
        weight = _CATEGORIES_WEIGHT if column.kind is Kind.CATEGORY else _SECONDARY_WEIGHT
        bounds = np.array([distinct[kept]] * 2)
        contrasts.append(
            Contrast(Aspect.CATEGORIES, weight, in_b[kept], counts[kept], *sizes, bounds)
        )
    if len(distinct) > FEW_VALUES and counts.max() > counts.min():
        common = counts > min(np.median(np.repeat(counts, counts)), counts.max() - 1)
        repeats = in_b[common].sum(keepdims=True), counts[common].sum(keepdims=True)
        contrasts.append(Contrast(Aspect.REPEATS, _TIES_WEIGHT, *repeats, *sizes))
        if column.kind is not Kind.CATEGORY:
            mode = counts.argmax(keepdims=True)
            bounds = distinct[np.array([mode, mode])]
            contrasts.append(
                Contrast(Aspect.SHAPE, _TIES_WEIGHT, in_b[mode], counts[mode], *sizes, bounds)
            )
    if column.kind is not Kind.CATEGORY:
        below_b, below = (np.concatenate([[0], each.cumsum()]) for each in (in_b, counts))
        cuts = range_cuts(counts)
        for aspect, weight, ranges in (
            (Aspect.SPREAD, _SECONDARY_WEIGHT, SPREAD_RANGES),
            (Aspect.SHAPE, _SECONDARY_WEIGHT, SHAPE_RANGES),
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


def category_scores(codes: np.ndarray, is_b: np.ndarray, learning: np.ndarray) -> np.ndarray:
    """Score each row by its category's excess of b over chance among the learning rows."""
    categories = np.nan_to_num(codes + 1).astype(int)
    in_b, counts = (
        np.bincount(categories[rows], minlength=categories.max() + 1)
        for rows in (learning & is_b, learning)
    )
    return ((in_b - counts * is_b[learning].mean()) / (counts + 1))[categories]


def word_scores(indicators: sparse.csr_array, is_b: np.ndarray, learning: np.ndarray) -> np.ndarray:
    """Score each row by the mean of its words' log odds of b among the learning rows."""
    in_a, in_b = (1.0 * (learning & side) @ indicators for side in (~is_b, is_b))
    # Each word starts from two rows shared as the samples are, so an unseen one says nothing.
    share = (in_b.sum() + 1) / (in_a.sum() + in_b.sum() + 2)
    log_odds = np.log1p(in_b / (2 * share)) - np.log1p(in_a / (2 - 2 * share))
    return indicators @ log_odds / np.sqrt(np.maximum(indicators.sum(axis=1), 1))


def learned_contrast(aspect: Aspect, learned: np.ndarray, is_b: np.ndarray) -> Contrast:
    """Count the rows with positive and with negative scores, which were learned on other rows.

    This finds small changes in many categories or words, and new ones too rare to show singly.
    """
    sets = np.array([learned > 0, learned < 0])
    in_b, counts, n_b = sets[:, is_b].sum(1), sets.sum(1), int(is_b.sum())
    # In a table and its copy, what one half has too much of the other lacks. That is no change.
    is_as_learned = np.sign(in_b * len(is_b) - counts * n_b) == [1, -1]
    in_b, counts = in_b * is_as_learned, counts * is_as_learned
    return Contrast(aspect, _LEARNED_WEIGHT, in_b, counts, n_b, len(is_b))
