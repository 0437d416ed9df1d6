"""The sentences of a report, which its text and its HTML share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from skhomog._cautions import ReportWarning
from skhomog._compat import Stored
from skhomog._explain import (
    ColumnFinding,
    Driver,
    Gaps,
    JointFinding,
    Subgroup,
    Verdict,
    write_shares,
)
from skhomog._wording import count_of, list_names, shorten
from skhomog.homogeneity import Part, ScoreBasedResult
from skhomog.report._sizes import write_gap, write_sign_off
from skhomog.stats import format_pvalue

_SIZES = ((0.6, "small"), (0.7, "moderate"), (0.9, "large"), (2, "very large"))
_MIN_AUC_UNITS = 10  # a side. Each half then has five.


@dataclass(frozen=True)
class Summary(Stored, stored_as="Summary"):
    """Everything that a report states."""

    test_name: str
    alpha: float
    statistic: float
    pvalue: float
    pvalue_floor: float
    reject: bool
    is_exact: bool | None
    assumes: str
    parts: tuple[Part, ...]
    effective_size: tuple[float, ...] | None
    held_out: ScoreBasedResult
    n_rows: tuple[int, ...]
    n_drawn: tuple[int, ...] | None  # of a lazy table's rows, for all but the tests
    n_subjects: tuple[int, ...] | None
    n_units: tuple[int, ...] | None  # that are independent: rows, subjects or blocks
    unit: str
    detail: str  # how the design used the rows
    given: tuple[Any, ...]
    is_paired: bool  # for most subjects
    columns: list[ColumnFinding]
    gaps: Gaps | None
    sign_off: Verdict | None
    joint: list[JointFinding]
    drivers: list[Driver]
    subgroups: list[Subgroup]
    has_sought_subgroups: bool | None
    near_copies: list[Any] | None  # the labels of b's rows that lie too close to rows of a
    warnings: list[ReportWarning]
    telling_rows: dict[str, list[Any]] | None

    @property
    def differing(self) -> list[ColumnFinding]:
        """The columns that differ at level ``alpha``."""
        return [finding for finding in self.columns if finding.differs]

    @property
    def has_auc(self) -> bool:
        """Whether the AUC rests on enough units to be printed."""
        return self.n_units is None or min(self.n_units) >= _MIN_AUC_UNITS

    def opening(self) -> list[str]:
        """Return the leading sentence, and then those on the outcome and its size."""
        if not self.gaps:
            return [self.verdict(), self.size()]
        is_drawn = bool(self.n_drawn)
        gap = write_gap(self.gaps, self.reject, self.unit, is_drawn)
        if self.unit == "subject" and not self.reject and self.gaps.limits()[0].any():
            gap += " The gap counts every row, and the test only those that it can match."
        lines = [self.verdict(), gap, self.size()]
        if not (self.sign_off and self.n_units):
            return lines
        facts = self.sign_off, self.gaps, self.n_units, self.unit
        return [*write_sign_off(*facts, is_given=bool(self.given), is_drawn=is_drawn), *lines]

    def verdict(self) -> str:
        """State the outcome."""
        return write_verdict(self.reject, self.pvalue, self.pvalue_floor, self.warnings)

    def setting(self) -> str:
        """State what was compared, and how."""
        sizes = [count_of(n, "row") for n in self.n_rows]
        if self.n_subjects:
            sizes = [f"{x} of {n:,} subjects" for x, n in zip(sizes, self.n_subjects, strict=True)]
        columns = f"; {count_of(len(self.columns), 'column')}" if self.columns else ""
        method = write_method(self.test_name, self.alpha, self.given, self.detail)
        validity = write_validity(self.is_exact, self.assumes)
        if self.n_drawn:
            validity += (
                " The test and the columns' tests counted every row. The AUC, the gap and the "
                f"other figures come from a random {self.n_drawn[0]:,} rows of a and "
                f"{self.n_drawn[1]:,} of b, unless they say otherwise. So does what is "
                "called new, or past a sample's end."
            )
        return f"a: {sizes[0]}; b: {sizes[1]}{columns}. {method}{validity}"

    def size(self) -> str:
        """State the AUC and what it means."""
        auc, (low, high) = self.held_out.auc, self.held_out.auc_interval()
        caveat = "" if self.reject else " This does not show that the samples are the same."
        if not self.has_auc:
            return f"The {self.unit}s are too few for a model to measure any difference.{caveat}"
        if self.reject and auc < 0.5 < high and self.n_units:
            return (
                f"The difference is too small, or the {self.unit}s too few, for a model to learn "
                "it from half of them."
            )
        digits = 2 if high - low > 0.04 else 3
        text = f"Held-out AUC {auc:.{digits}f} (95% interval {low:.{digits}f} to {high:.{digits}f})"
        unit, pairs = self.unit, self._pairs()
        meaning = (
            f"In {round(auc, digits):.{digits - 2}%} of {pairs}, a model scores "
            "b's above a's; 50% is chance."
        )
        if self.reject and low > 0.5 and self.is_paired:
            return f"{text}. {meaning} That shows how steady the change is, and not how large."
        if self.reject and low > 0.5:
            words = dict.fromkeys(_size_word(end) for end in (low, high))
            return f"{text}: a {' to '.join(words)} difference. {meaning}"
        if self.reject and high > 0.9:
            return f"{text}: the {unit}s are too few to measure the difference's size. {meaning}"
        if self.reject:
            return (
                f"{text}: the difference is too small, or the {unit}s too few, for a model to "
                f"measure its size. {meaning}"
            )
        if low > 0.5:
            return f"{text}. {meaning} That hints at a difference which the test did not confirm."
        return f"{text}. {meaning}{caveat}"

    def _pairs(self) -> str:
        """Name the pairs that the AUC counts."""
        if self.given:
            return "pairs of unseen rows that are alike in the given columns"
        if self.effective_size:
            return "pairs of unseen rows, drawn by weight"
        if self.is_paired:
            return f"comparisons of unseen {self.unit}s, each with itself where it can be"
        return f"pairs of unseen {self.unit}s"

    def column_size(self, finding: ColumnFinding) -> tuple[str, str]:
        """Return the name and the value of the measure that is printed beside a column."""
        if self.gaps:
            return "gap", f"{finding.gap:.{0 if finding.gap >= 0.0995 else 1}%}"
        return "AUC", f"{finding.auc:.2f}" if self.has_auc else ""

    def row_lines(self) -> list[str]:
        """Point to the most telling rows, if the report has any."""
        rows = self.telling_rows or {}
        return [
            f"Rows of {side} least like {other}: {', '.join(map(shorten, rows[side]))}"
            for side, other in ("ba", "ab")
            if side in rows
        ]

    def driver_lines(self) -> list[str]:
        """Name the drivers, where that says more than the list of columns does."""
        if len(self.drivers) == len(self.differing) == 1:
            return []
        lines: list[str] = []
        for each in self.drivers:
            copies = (
                f" (or, much the same, {list_names(each.near_copies)})" if each.near_copies else ""
            )
            share = "" if math.isnan(each.explained) else f": {each.explained:.0%}"
            lines.append(f"{'and ' * bool(lines)}{shorten(each.column)}{copies}{share}")
        return lines

    def subgroup_lines(self) -> list[str]:
        """Describe the subgroups of several columns. The others repeat what their column says."""
        return [
            f"{x.rule}: {write_shares(x.share_a, x.share_b)} (p {format_pvalue(x.pvalue, 0)})"
            for x in self.subgroups
            if len(x.columns) > 1
        ]

    def search_note(self) -> str:
        """Say so if a difference was found under a design that allows no search for subgroups."""
        if not self.reject or self.has_sought_subgroups is not False:
            return ""
        return "No subgroups were sought: that needs independent, unweighted and unpaired rows."

    def columns_heading(self) -> str:
        """Introduce the columns that differ, or say that none does."""
        count = f"{len(self.differing):,} of {len(self.columns):,}"
        if not self.columns:
            return "Columns were not compared: the rows are not a table that skhomog can encode."
        if self.differing and self.reject:
            is_weighted = self.given or self.effective_size
            return f"Columns that differ ({count}), from a to b{', weighted' * bool(is_weighted)}:"
        if self.differing:
            return f"Columns that stand out alone ({count}), though the whole table does not:"
        if self.reject and len(self.columns) > 1 and not (self.joint or self.warnings):
            return "No single column stands out: the difference may be spread over several."
        return "No single column stands out."


ROWS_HEADING = "The most telling rows (report.scores has more):"
DRIVERS_HEADING = "What accounts for the shift, and for how much of it:"
SUBGROUPS_HEADING = "Subgroups that grew or shrank (found on some rows, confirmed on the others):"
JOINT_HEADING = "How columns move together (exploratory, with no error control):"


def write_verdict(
    reject: bool, pvalue: float, floor: float, warnings: Sequence[ReportWarning]
) -> str:
    """State a test's outcome."""
    outcome = "The samples differ" if reject else "There is no evidence of a difference"
    unread = [name for each in warnings if each.code.endswith("_as_text") for name in each.columns]
    if unread and not reject:
        outcome = f"{list_names(unread)} could not be read, and the rest shows no difference"
    return f"{outcome} (p {format_pvalue(pvalue, floor)})."


def write_method(test_name: str, alpha: float, given: tuple[Any, ...], detail: str) -> str:
    """Say which test ran, and how it used the rows."""
    clauses = [
        f"{test_name} at level {alpha:g}",
        f"given {list_names(given)}" if given else "",
        detail,
    ]
    return ", ".join(filter(None, clauses)) + "."


def write_validity(is_exact: bool | None, assumes: str) -> str:
    """Say how far the p-value can be trusted, if that was recorded."""
    word = "exact" if is_exact else "approximate"
    return "" if is_exact is None else f" The p-value is {word}, and assumes {assumes}."


def _size_word(auc: float) -> str:
    return next(word for limit, word in _SIZES if auc < limit)
