"""Test each column of independent rows, by the exact laws of counts and of rank sums."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from skhomog._data import Column, Kind, map_columns, tally
from skhomog._rules import (
    LOCATION_WEIGHT,
    Aspect,
    AspectTest,
    Contrast,
    category_scores,
    learned_contrast,
    missing_contrasts,
    value_contrasts,
    word_contrasts,
    word_scores,
)
from skhomog._stats import Ranking, fisher_log_pvalues, holm, location_log_pvalues, rank_shift


@dataclass
class ColumnTest:
    """What the tests of one column found. Each aspect's p-value is adjusted for the others."""

    auc: float
    is_testable: bool
    aspect_tests: list[AspectTest] = field(default_factory=list)

    @property
    def log_pvalue(self) -> float:
        """The log of the column's p-value, which is the smallest of its aspects'."""
        return min([0.0, *(each.log_pvalue for each in self.aspect_tests)])


@dataclass
class _PendingTests:
    """The tests of one column. Its p-value is their weighted Bonferroni minimum."""

    contrasts: list[Contrast]
    ranking: Ranking | None  # what the location test ranks, if the column has one
    auc: float
    rough_log_pvalue: float = 0.0
    aspect_tests: list[AspectTest] = field(default_factory=list)

    @property
    def is_testable(self) -> bool:
        return bool(self.contrasts or self.ranking)

    def log_share(self, weight: float) -> float:
        total = sum(each.weight for each in self.contrasts)
        return float(np.log(weight / (total + LOCATION_WEIGHT * (self.ranking is not None))))

    @property
    def log_pvalue(self) -> float:
        return min([0.0, *(each.log_pvalue for each in self.aspect_tests)])


def examine_counts(
    columns: list[Column], is_b: np.ndarray, rng: np.random.Generator, level: float | None = None
) -> list[ColumnTest]:
    """Test every aspect of each column. Far from any ``level``, a p-value may be a quick bound."""
    learning = rng.permutation(len(is_b)) % 2 == 0
    all_pending = map_columns(partial(_prepare, is_b=is_b, learning=learning), columns)
    testable = [pending for pending in all_pending if pending.is_testable]
    _test_contrasts(testable)
    _test_locations(testable, level and level / max(len(testable), 1))
    return [ColumnTest(each.auc, each.is_testable, each.aspect_tests) for each in all_pending]


def _prepare(column: Column, is_b: np.ndarray, learning: np.ndarray) -> _PendingTests:
    values, is_missing = column.values, column.is_missing
    distinct, ranking = tally(values, is_b)
    contrasts = missing_contrasts(is_missing, is_b)
    if column.kind is not Kind.PROSE:
        contrasts += value_contrasts(column, distinct, ranking)

    def learn(aspect: Aspect, learned: Callable[[np.ndarray], np.ndarray]) -> float:
        """Add the contrast of scores learned on half of the rows, and return their AUC."""
        first, second = learned(learning), learned(~learning)
        tested = ~learning & ~is_missing
        contrasts.append(learned_contrast(aspect, first[tested], is_b[tested]))
        # Each half is scored by the other: in its own rows, a column of ids would look perfect.
        halves = (first, ~learning), (second, learning)
        shifts = [rank_shift(tally(scores[half], is_b[half])[1])[0] for scores, half in halves]
        return 0.5 + max(sum(shifts) / 2, 0)

    if column.kind is Kind.CATEGORY and len(distinct) > 2:
        auc = learn(Aspect.MANY_CATEGORIES, partial(category_scores, values, is_b))
        return _PendingTests(contrasts, None, auc)

    present_b, present_a = np.divide(ranking.sizes, np.bincount(is_b)[::-1]).tolist()
    shift, rough = rank_shift(ranking)
    auc = 0.5 + abs(shift) * present_a * present_b + abs(present_a - present_b) / 2
    if column.words is not None:
        indicators = column.words.indicators
        contrasts += word_contrasts(indicators, is_b)
        if column.kind is Kind.PROSE and indicators.nnz:
            auc = max(auc, learn(Aspect.WORDS, partial(word_scores, indicators, is_b)))
    has_location = len(distinct) > (1 if column.kind is Kind.PROSE else 2)
    return _PendingTests(contrasts, ranking if has_location else None, auc, rough)


def _test_contrasts(all_pending: list[_PendingTests]) -> None:
    pairs = [(pending, each) for pending in all_pending for each in pending.contrasts if each.n]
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
    for (pending, contrast), part in zip(pairs, parts, strict=True):
        best = int(part.argmin())
        log_pvalue = float(part[best]) - pending.log_share(contrast.weight / len(part))
        if log_pvalue < 0:
            pending.aspect_tests.append(contrast.aspect_test(best, log_pvalue))


def _test_locations(all_pending: list[_PendingTests], level: float | None) -> None:
    """Run the exact rank tests that could matter. Skipping one can only raise a p-value."""
    rough = np.array(
        [
            each.rough_log_pvalue - each.log_share(LOCATION_WEIGHT) if each.ranking else 0.0
            for each in all_pending
        ]
    )
    adjusted = holm(np.minimum(rough, [each.log_pvalue for each in all_pending]))
    order = np.argsort(rough, kind="stable")
    chosen = [all_pending[j] for j in order if adjusted[j] < 0 and rough[j] < 0]
    log_pvalues = location_log_pvalues([each.ranking for each in chosen if each.ranking], level)
    for pending, log_pvalue in zip(chosen, log_pvalues, strict=True):
        weighted = log_pvalue - pending.log_share(LOCATION_WEIGHT)
        pending.aspect_tests.append(AspectTest(Aspect.LOCATION, weighted))
