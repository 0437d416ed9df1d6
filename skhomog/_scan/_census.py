"""Count all the rows that meet each of some rules on one column, to find what a draw would miss.

The rules come from pooled rows without their labels, so Fisher's test of each is exact.
"""

from collections import Counter
from enum import Enum, auto
from typing import Any, NamedTuple, Self

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._tables import (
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
from skhomog.stats import fisher_log_pvalues

# Thresholds lie at these ranks from each end, since a few of the drawn rows may be faulty too; at
# these shares; and so many times the bulk's width past the ends.
_END_RANKS = np.array([0, 1, 2, 3, 5, 7, 11, 16, 24, 40, 100, 300])
_SHARES = np.array([0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5])
_OVERSHOOTS = np.array([0.05, 0.3, 2])
_N_DIGITS = 3  # of that width, to which a threshold is rounded so that it can be printed
_N_END_DIGITS = 6  # the same near an end, where rounding past a natural bound would hide a fault
_MAX_FAULT_SHARE = 0.001  # Commoner rows are in the draw, which describes them better.
_MAX_READ = 1000  # rare values of a partition
_MAX_EXAMPLES = 20


class Rule(Enum):
    """What a counted row has."""

    MISSING = auto()
    BELOW = auto()
    ABOVE = auto()
    LEVEL = auto()
    RARE = auto()  # a level that the drawn rows held once, or never
    WORD = auto()  # text among numbers or dates


class Counted(NamedTuple):
    """A rule, and its rows in each sample. The p-value allows for the column's other rules."""

    rule: Rule
    value: Any  # the threshold, the level, or any example of a rare level or a word
    furthest: float  # of the values past a threshold
    counts: tuple[int, int]
    log_pvalue: float


class Standout(NamedTuple):
    """What all the rows show of a column."""

    column: Any
    strongest: Counted
    fault: Counted | None  # the strongest that only a few rows of one sample meet
    is_empty: bool


class Tally(NamedTuple):
    """Some rows' counts, extremes, and rare levels or words, with an entry for each column."""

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


class Census:
    """The rules of each column."""

    def __init__(self, table: Table, encoder: TableEncoder, pooled: Encoded) -> None:
        self.names, self.kinds, self.sources = table.names, table.kinds, table.sources
        self.levels = encoder.levels
        self.thresholds = {
            place: (_low_thresholds(values), -_low_thresholds(-values))
            for place, values in enumerate(pooled.values.T[: len(self.names)])
            if place not in self.levels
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
            elif place in self.levels:
                others = _count_texts(column[np.flatnonzero(values == RARE)[:_MAX_READ]])
                codes = (present - RARE).astype(int)
                counts = [n_missing, np.bincount(codes, minlength=1 + len(self.levels[place]))]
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

    def judge(self, tallies: list[Tally], sizes: list[int]) -> list[Standout]:
        """Return each column's standout, given the tallies of both whole samples."""
        both, standouts = tallies[0].merge(tallies[1]), []
        for place, name in enumerate(self.names):
            in_a, in_b = (each.counts[place].astype(float) for each in tallies)
            totals = (np.full(len(in_a), float(n)) for n in (sizes[1], sum(sizes)))
            log_pvalues = fisher_log_pvalues(in_b, in_a + in_b, *totals) + np.log(len(in_a))
            counted = [
                Counted(rule, value, furthest, (int(a), int(b)), min(float(log_pvalue), 0.0))
                for (rule, value, furthest), a, b, log_pvalue in zip(
                    self._rules(place, both), in_a, in_b, log_pvalues, strict=True
                )
            ]
            counted.sort(key=lambda each: each.log_pvalue)
            faults = (each for each in counted if _is_fault(each.counts, sizes))
            is_empty = both.counts[place][0] == sum(sizes)
            standouts.append(Standout(name, counted[0], next(faults, None), bool(is_empty)))
        return standouts

    def _rules(self, place: int, both: Tally) -> list[tuple[Rule, Any, float]]:
        """List a column's rules, each with its value and the furthest value that meets it."""
        example = next((x for x, n in both.examples[place].most_common(1) if n > 1), None)
        missing = Rule.MISSING, None, np.nan
        if place in self.levels:
            levels = [(Rule.LEVEL, level, np.nan) for level in self.levels[place]]
            return [missing, (Rule.RARE, example, np.nan), *levels]
        low, high = (each.tolist() for each in self.thresholds[place])
        lowest, minus_highest = both.ends[place].tolist()
        return [
            missing,
            (Rule.WORD, example, np.nan),
            *((Rule.BELOW, x, lowest) for x in low),
            *((Rule.ABOVE, x, -minus_highest) for x in high),
        ]


def _count_texts(column: nw.Series) -> Counter[str]:
    text = read_text(column)
    return Counter(dict(zip(text.names, text.counts.tolist(), strict=True)))


def _is_fault(counts: tuple[int, int], sizes: list[int]) -> bool:
    return not min(counts) and 0 < np.divide(counts, sizes).max() <= _MAX_FAULT_SHARE


def _low_thresholds(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        return ordered
    width = float(np.ptp(ordered[[len(ordered) // 100, -1 - len(ordered) // 100]])) or 1.0
    scale = int(np.floor(np.log10(width)))
    # Faulty rows that were drawn would drag the overshoots with them. They lie before a wide gap.
    end = ordered[: _END_RANKS[-1]]
    starts = np.array([end[0], end[np.diff(end, prepend=end[0]).argmax()]])
    inner = ordered[(_SHARES * len(ordered)).astype(int)]
    rough = np.append(inner, starts[:, None] - _OVERSHOOTS * width).round(_N_DIGITS - scale)
    fine = ordered[_END_RANKS.clip(max=len(ordered) - 1)].round(_N_END_DIGITS - scale)
    # From the bulk outwards: of rules that count the same rows, the first is reported.
    return np.union1d(rough, fine)[::-1]
