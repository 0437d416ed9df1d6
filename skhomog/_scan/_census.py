"""Count all the rows that meet each of some rules on one column, to find what a draw would miss.

The rules come from pooled rows without their labels, so Fisher's test of each is exact.
"""

from collections import Counter
from enum import Enum, auto
from typing import Any, NamedTuple, Self

import numpy as np

from skhomog._tables import RARE, Encoded, Kind, TableEncoder, as_frame, column_of, read_text
from skhomog.stats import fisher_log_pvalues

# Thresholds lie at these ranks from each end, since a few of the drawn rows may be faulty too; at
# these shares; and so many times the bulk's width past the ends.
_END_RANKS = np.array([0, 1, 2, 3, 5, 7, 11, 16, 24, 40, 100, 300])
_SHARES = np.array([0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5])
_OVERSHOOTS = np.array([0.05, 0.3, 2])
_N_DIGITS = 3  # of that width, to which a threshold is rounded so that it can be printed
_MAX_READ = 1000  # rare values of a partition
_MAX_EXAMPLES = 20


class Rule(Enum):
    """What a counted row has."""

    MISSING = auto()
    BELOW = auto()
    ABOVE = auto()
    LEVEL = auto()
    RARE = auto()  # a level that the drawn rows held once, or never


class Standout(NamedTuple):
    """A column's rule that differs most. The p-value allows for its other rules."""

    column: Any
    log_pvalue: float
    rule: Rule
    value: Any  # the threshold, the level, or any example of a rare one
    counts: tuple[int, int]
    furthest: float  # of the values past a threshold


class Tally(NamedTuple):
    """Some rows' counts, extremes and rare levels, with an entry for each column."""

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

    def __init__(self, encoder: TableEncoder, pooled: Encoded) -> None:
        self.names, self.kinds, self.levels = encoder.names, encoder.kinds, encoder.levels
        self.thresholds = {
            place: (_low_thresholds(values), -_low_thresholds(-values))
            for place, values in enumerate(pooled.values.T[: len(self.names)])
            if place not in self.levels
        }

    def count(self, partition: Any, encoded: Encoded) -> Tally:
        """Count a partition's rows, in the order of ``_rules``."""
        frame, n_columns = as_frame(partition), len(self.names)
        assert frame is not None
        tally = Tally([], np.full((n_columns, 2), np.nan), [Counter() for _ in self.names])
        for place, values in enumerate(encoded.values.T[:n_columns]):
            column, present = column_of(frame, self.names[place]), np.sort(values)
            present = present[: present.searchsorted(np.nan)]
            if self.kinds[place] is Kind.EMPTY:  # Among the drawn rows, at least.
                counts: list[Any] = [column.null_count()]
            elif place in self.levels:
                codes = (present - RARE).astype(int)
                counts = [
                    len(values) - len(present),
                    np.bincount(codes, None, 1 + len(self.levels[place])),
                ]
                text = read_text(column[np.flatnonzero(values == RARE)[:_MAX_READ]])
                tally.examples[place].update(
                    dict(zip(text.names[:_MAX_EXAMPLES], text.counts.tolist(), strict=False))
                )
            else:
                low, high = self.thresholds[place]
                above = len(present) - present.searchsorted(high, "right")
                counts = [len(values) - len(present), present.searchsorted(low), above]
                tally.ends[place] = (present[0], -present[-1]) if len(present) else np.nan
            tally.counts.append(np.hstack(counts))
        return tally

    def judge(self, tallies: list[Tally], sizes: list[int]) -> list[Standout]:
        """Return each column's standout, given the tallies of both whole samples."""
        both, standouts = tallies[0].merge(tallies[1]), []
        for place, name in enumerate(self.names):
            in_a, in_b = (each.counts[place].astype(float) for each in tallies)
            totals = (np.full(len(in_a), float(n)) for n in (sizes[1], sum(sizes)))
            log_pvalues = fisher_log_pvalues(in_b, in_a + in_b, *totals)
            best = int(log_pvalues.argmin())
            rule, value = self._rules(place)[best]
            if rule is Rule.RARE:
                value = next((x for x, n in both.examples[place].most_common(1) if n > 1), None)
            low, minus_high = both.ends[place].tolist()
            log_pvalue = min(float(log_pvalues[best] + np.log(len(in_a))), 0.0)
            counts, furthest = (
                (int(in_a[best]), int(in_b[best])),
                low if rule is Rule.BELOW else -minus_high,
            )
            standouts.append(Standout(name, log_pvalue, rule, value, counts, furthest))
        return standouts

    def _rules(self, place: int) -> list[tuple[Rule, Any]]:
        if place in self.levels:
            levels = [(Rule.LEVEL, level) for level in self.levels[place]]
            return [(Rule.MISSING, None), (Rule.RARE, None), *levels]
        low, high = (each.tolist() for each in self.thresholds[place])
        return [
            (Rule.MISSING, None),
            *((Rule.BELOW, x) for x in low),
            *((Rule.ABOVE, x) for x in high),
        ]


def _low_thresholds(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        return ordered
    ranks = np.append(_END_RANKS, _SHARES * len(ordered)).astype(int).clip(max=len(ordered) - 1)
    width = float(np.ptp(ordered[[len(ordered) // 100, -1 - len(ordered) // 100]])) or 1.0
    # Faulty rows that were drawn would drag the overshoots with them. They lie before a wide gap.
    end = ordered[: _END_RANKS[-1]]
    starts = np.array([end[0], end[np.diff(end, prepend=end[0]).argmax()]])
    thresholds = np.append(ordered[ranks], starts[:, None] - _OVERSHOOTS * width)
    # From the bulk outwards: of rules that count the same rows, the first is reported.
    return np.unique(thresholds.round(_N_DIGITS - int(np.floor(np.log10(width)))))[::-1]
