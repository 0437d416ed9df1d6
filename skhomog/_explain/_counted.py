"""Test each column of independent rows, by the exact laws of counts and of rank sums."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from skhomog._explain._aspects import Aspect, Case, Sign
from skhomog._explain._contrasts import (
    LOCATION_WEIGHT,
    Contrast,
    leaning_contrast,
    level_leanings,
    missing_contrasts,
    value_contrasts,
    word_contrasts,
    word_leanings,
)
from skhomog._explain._table import Column, tally
from skhomog._tables import Kind
from skhomog.stats import (
    Ranking,
    fisher_log_pvalues,
    holm,
    location_log_pvalues,
    rank_shift,
)


@dataclass
class _Inquiry:
    """The tests of one column. Its p-value is their weighted Bonferroni minimum."""

    contrasts: list[Contrast]
    ranking: Ranking | None  # what the location test ranks, if the column has one
    auc: float
    rough_log_pvalue: float = 0.0
    signs: list[Sign] = field(default_factory=list)

    @property
    def is_testable(self) -> bool:
        return bool(self.contrasts or self.ranking)

    def log_share(self, weight: float) -> float:
        total = sum(each.weight for each in self.contrasts)
        return float(np.log(weight / (total + LOCATION_WEIGHT * (self.ranking is not None))))

    @property
    def log_pvalue(self) -> float:
        return min([0.0, *(each.log_pvalue for each in self.signs)])


def examine_counts(columns: list[Column], is_b: np.ndarray, rng: np.random.Generator) -> list[Case]:
    """Return each column's case."""
    learning = rng.permutation(len(is_b)) % 2 == 0
    inquiries = [_prepare(column, is_b, learning) for column in columns]
    testable = [inquiry for inquiry in inquiries if inquiry.is_testable]
    _test_contrasts(testable)
    _test_locations(testable)
    return [Case(each.auc, each.is_testable, each.signs) for each in inquiries]


def _prepare(column: Column, is_b: np.ndarray, learning: np.ndarray) -> _Inquiry:
    values, is_missing = column.values, column.is_missing
    distinct, ranking = tally(values, is_b)
    contrasts = missing_contrasts(is_missing, is_b)
    if column.kind is not Kind.PROSE:
        contrasts += value_contrasts(column, distinct, ranking)

    def learn(aspect: Aspect, leanings: Callable[[np.ndarray], np.ndarray]) -> float:
        """Add the contrast of scores learned on half of the rows, and return their AUC."""
        first, second = leanings(learning), leanings(~learning)
        tested = ~learning & ~is_missing
        contrasts.append(leaning_contrast(aspect, first[tested], is_b[tested]))
        # Each half is scored by the other: in its own rows, a column of ids would look perfect.
        halves = (first, ~learning), (second, learning)
        shifts = [rank_shift(tally(scores[half], is_b[half])[1])[0] for scores, half in halves]
        return 0.5 + max(sum(shifts) / 2, 0)

    if column.kind is Kind.LEVEL and len(distinct) > 2:
        auc = learn(Aspect.MANY_LEVELS, partial(level_leanings, values, is_b))
        return _Inquiry(contrasts, None, auc)

    present_b, present_a = np.divide(ranking.sizes, np.bincount(is_b)[::-1]).tolist()
    shift, rough = rank_shift(ranking)
    auc = 0.5 + abs(shift) * present_a * present_b + abs(present_a - present_b) / 2
    if column.words is not None:
        marks = column.words.marks
        contrasts += word_contrasts(marks, is_b)
        if column.kind is Kind.PROSE and marks.nnz:
            auc = max(auc, learn(Aspect.WORDS, partial(word_leanings, marks, is_b)))
    has_location = len(distinct) > (1 if column.kind is Kind.PROSE else 2)
    return _Inquiry(contrasts, ranking if has_location else None, auc, rough)


def _test_contrasts(inquiries: list[_Inquiry]) -> None:
    pairs = [(inquiry, each) for inquiry in inquiries for each in inquiry.contrasts if each.n]
    if not pairs:
        return
    contrasts = [contrast for _, contrast in pairs]
    lengths = [len(each.marked) for each in contrasts]
    log_pvalues = fisher_log_pvalues(
        np.concatenate([each.marked_b for each in contrasts]),
        np.concatenate([each.marked for each in contrasts]),
        np.repeat([each.n_b for each in contrasts], lengths),
        np.repeat([each.n for each in contrasts], lengths),
    )
    parts = np.split(log_pvalues, np.cumsum(lengths)[:-1])
    for (inquiry, contrast), part in zip(pairs, parts, strict=True):
        best = int(part.argmin())
        log_pvalue = float(part[best]) - inquiry.log_share(contrast.weight / len(part))
        if log_pvalue < 0:
            inquiry.signs.append(contrast.sign(best, log_pvalue))


def _test_locations(inquiries: list[_Inquiry]) -> None:
    """Run the exact rank tests that could matter. Skipping one can only raise a p-value."""
    rough = np.array(
        [
            each.rough_log_pvalue - each.log_share(LOCATION_WEIGHT) if each.ranking else 0.0
            for each in inquiries
        ]
    )
    adjusted = holm(np.minimum(rough, [each.log_pvalue for each in inquiries]))
    order = np.argsort(rough, kind="stable")
    chosen = [inquiries[j] for j in order if adjusted[j] < 0 and rough[j] < 0]
    log_pvalues = location_log_pvalues([each.ranking for each in chosen if each.ranking])
    for inquiry, log_pvalue in zip(chosen, log_pvalues, strict=True):
        weighted = log_pvalue - inquiry.log_share(LOCATION_WEIGHT)
        inquiry.signs.append(Sign(Aspect.LOCATION, weighted))
