"""Count all the rows that meet each of some rules on one column, to find what a draw would miss.

The rules come from pooled rows without their labels, so Fisher's test of each is exact.
"""

from collections import Counter
from enum import Enum, auto
from typing import Any, NamedTuple, Self

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._data import (
    RARE,
    Encoded,
    Kind,
    Table,
    TableEncoder,
    columns_of,
    find_missing,
    is_blank,
    read_text,
)
from skhomog._rules._grids import low_thresholds
from skhomog._stats import fisher_log_pvalues

_MAX_FAULT_SHARE = 0.001  # Commoner rows are in the draw, which describes them better.
_MAX_READ = 1000  # rare values of a partition. They only supply examples, and reading text is slow.
# One is quoted. The others let merged tallies find the commonest, yet stay small.
_MAX_EXAMPLES = 20


class Counted(Enum):
    """What a counted row has."""

    MISSING = auto()
    BELOW = auto()
    ABOVE = auto()
    CATEGORY = auto()
    RARE = auto()  # a category that the drawn rows held once, or never
    WORD = auto()  # text among numbers or dates


class RuleCount(NamedTuple):
    """A rule, and its rows in each sample. The p-value allows for the column's other rules."""

    rule: Counted
    value: Any  # the threshold, the category, or any example of a rare category or a word
    furthest: float  # of the values past a threshold
    counts: tuple[int, int]
    log_pvalue: float


class ColumnCounts(NamedTuple):
    """What all the rows show of a column."""

    column: Any
    strongest: RuleCount
    fault: RuleCount | None  # the strongest that only a few rows of one sample meet
    is_empty: bool


class Tally(NamedTuple):
    """Some rows' counts, extremes, and rare categories or words, with an entry for each column."""

    counts: list[np.ndarray]
    ends: np.ndarray  # the lowest value, and minus the highest
    examples: list[Counter[str]]

    def merge(self, other: Self) -> "Tally":
        """Return the tally of both sets of rows."""
        examples = (x + y for x, y in zip(self.examples, other.examples, strict=True))
        return Tally(
            list(map(np.add, self.counts, other.counts)),
            np.fmin(self.ends, other.ends),
            [Counter(dict(each.most_common(_MAX_EXAMPLES))) for each in examples],
        )


class RuleCounter:
    """The rules of each column, which it counts in each partition and then tests."""

    def __init__(self, table: Table, encoder: TableEncoder, pooled: Encoded) -> None:
        self.names, self.kinds, self.sources = table.names, table.kinds, table.sources
        self.categories = encoder.categories
        self.thresholds = {
            place: (low_thresholds(values), -low_thresholds(-values))
            for place, values in enumerate(pooled.values.T[: len(self.names)])
            if place not in self.categories
        }

    def count(self, frame: nw.DataFrame, encoded: Encoded) -> Tally:
        """Count a partition's rows, in the order of ``_rules``."""
        columns, n_columns = columns_of(frame), len(self.names)
        tally = Tally([], np.full((n_columns, 2), np.nan), [Counter() for _ in self.names])
        for place, values in enumerate(encoded.values.T[:n_columns]):
            column, present = columns[self.sources[place]], np.sort(values)
            present = present[: present.searchsorted(np.nan)]
            n_missing, others = len(values) - len(present), Counter[str]()
            counts: list[Any]
            if self.kinds[place] is Kind.AMBIGUOUS:
                counts = [0, 0]
            elif self.kinds[place] is Kind.EMPTY:  # Among the drawn rows, at least.
                counts = [find_missing(column).sum(), 0]
            elif place in self.categories:
                others = _count_texts(column[np.flatnonzero(values == RARE)[:_MAX_READ]])
                codes = (present - RARE).astype(int)
                counts = [n_missing, np.bincount(codes, minlength=1 + len(self.categories[place]))]
            else:
                if not column.dtype.is_numeric():
                    unread = _count_texts(column[np.flatnonzero(np.isnan(values))])
                    others = Counter({x: n for x, n in unread.items() if not is_blank(x)})
                low, high = self.thresholds[place]
                above = len(present) - present.searchsorted(high, "right")
                n_words = others.total()
                counts = [n_missing - n_words, n_words, present.searchsorted(low), above]
                tally.ends[place] = (present[0], -present[-1]) if len(present) else np.nan
            tally.counts.append(np.hstack(counts))
            tally.examples[place].update(dict(others.most_common(_MAX_EXAMPLES)))
        return tally

    def judge(self, tallies: list[Tally], sizes: list[int]) -> list[ColumnCounts]:
        """Return each column's most significant rules, given the tallies of both whole samples."""
        both, column_counts = tallies[0].merge(tallies[1]), []
        for place, name in enumerate(self.names):
            in_a, in_b = (each.counts[place].astype(float) for each in tallies)
            totals = (np.full(len(in_a), float(n)) for n in (sizes[1], sum(sizes)))
            log_pvalues = fisher_log_pvalues(in_b, in_a + in_b, *totals) + np.log(len(in_a))
            counted = [
                RuleCount(rule, value, furthest, (int(a), int(b)), min(float(log_pvalue), 0.0))
                for (rule, value, furthest), a, b, log_pvalue in zip(
                    self._rules(place, both), in_a, in_b, log_pvalues, strict=True
                )
            ]
            counted.sort(key=lambda each: each.log_pvalue)
            faults = (each for each in counted if _is_fault(each.counts, sizes))
            is_empty = both.counts[place][0] == sum(sizes)
            column_counts.append(ColumnCounts(name, counted[0], next(faults, None), bool(is_empty)))
        return column_counts

    def _rules(self, place: int, both: Tally) -> list[tuple[Counted, Any, float]]:
        """List a column's rules, each with its value and the furthest value that meets it."""
        example = next((x for x, n in both.examples[place].most_common(1) if n > 1), None)
        missing = Counted.MISSING, None, np.nan
        if place in self.categories:
            categories = [
                (Counted.CATEGORY, category, np.nan) for category in self.categories[place]
            ]
            return [missing, (Counted.RARE, example, np.nan), *categories]
        low, high = (each.tolist() for each in self.thresholds[place])
        lowest, minus_highest = both.ends[place].tolist()
        return [
            missing,
            (Counted.WORD, example, np.nan),
            *((Counted.BELOW, x, lowest) for x in low),
            *((Counted.ABOVE, x, -minus_highest) for x in high),
        ]


def _count_texts(column: nw.Series) -> Counter[str]:
    text = read_text(column)
    return Counter(dict(zip(text.names, text.counts.tolist(), strict=True)))


def _is_fault(counts: tuple[int, int], sizes: list[int]) -> bool:
    return not min(counts) and 0 < np.divide(counts, sizes).max() <= _MAX_FAULT_SHARE
