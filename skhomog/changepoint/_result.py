"""The object that ``find_changes`` returns."""

import datetime
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from skhomog._compat import Stored
from skhomog._data import as_table, tabulate
from skhomog._diagnostics import ReportWarning, list_unread
from skhomog._explain import ColumnFinding
from skhomog._render import (
    BandChart,
    ChartSection,
    Field,
    Headline,
    ListSection,
    Method,
    Paragraph,
    PlottedResult,
    Section,
    TableSection,
    WarningSection,
    plain_name,
    tick_labels,
)
from skhomog._stats import SMALLEST_PVALUE, format_pvalue
from skhomog._utils import (
    count_of,
    list_column_names,
    list_names,
    shorten,
    write_column_name,
    write_validity,
)
from skhomog.changepoint._describing import Sides
from skhomog.changepoint._segmenting import MAX_CHANGES
from skhomog.changepoint._sides import Source
from skhomog.changepoint._tracks import Track
from skhomog.homogeneity import HomogeneityResult
from skhomog.report import HomogeneityReport

_N_PRINTED = 8  # changes or trends, which fill a screen
_N_DESCRIBED = 2  # columns of a change. The others are only named.
# An axis that spans the first, and stays below the second, is written in whole numbers.
_PLAIN_SIZES = 100, 1e12
_TREND_TYPES = {"column": object, "pvalue": float, "change": object}


@dataclass(frozen=True)
class Verdict(Stored, stored_as="ChangeVerdict"):
    """The test of any change."""

    alpha: float
    pvalue: float
    floor: float  # under every p-value, from the number of permutations
    is_exact: bool
    assumes: str


@dataclass(frozen=True)
class Change(Stored, stored_as="ChangePoint"):
    """One change. Its times are as the user gave them."""

    when: Any
    earliest: Any
    latest: Any
    pvalue: float
    position: int
    findings: list[ColumnFinding]  # of every column, strongest first
    sides: Sides

    @property
    def moved(self) -> list[ColumnFinding]:
        """The findings of the columns that moved, alone or in their relation to another."""
        return [each for each in self.findings if each.differs or each.aspect]

    @property
    def columns(self) -> list[Any]:
        """Their names."""
        return [each.column for each in self.moved]

    @property
    def change(self) -> str:
        """What moved, in words."""
        described, rest = self.moved[:_N_DESCRIBED], self.columns[_N_DESCRIBED:]
        texts = [
            f"{write_column_name(x.column)}: {x.change}" if x.differs else x.change
            for x in described
        ]
        texts = [*dict.fromkeys(texts), *([f"Also {list_column_names(rest)}"] if rest else [])]
        return ". ".join(texts) or "no single column stands out"


@dataclass(frozen=True)
class Trend(Stored, stored_as="Trend"):
    """A column that moves steadily, and how its last rows differ from its first."""

    column: Any
    pvalue: float
    change: str


@dataclass(frozen=True)
class Course(Stored, stored_as="Course"):
    """The leading columns over time."""

    tracks: list[Track]
    # Each change, its earliest and its latest, from 0 at the start to 1 at the end.
    marks: np.ndarray
    ticks: list[Any]  # evenly spaced times, from the first to the last


@dataclass(frozen=True, repr=False, eq=False)
class ChangeReport(PlottedResult, stored_as="ChangeReport"):
    """When a table's rows changed, and in which columns.

    :func:`~skhomog.find_changes` makes it. It prints as one screen, and its figure shows the
    leading columns over time. Its tables are frames of the same library as the table, or dicts of
    arrays. If it found a change, it keeps a copy of the rows for :meth:`report`, and so does its
    pickle; its dict and its page do not.

    Attributes
    ----------
    segments : ndarray of shape (n_rows,)
        Each row's segment, numbered from 0 in the order of time.
    warnings : list of ReportWarning
        Reasons for care, each with a stable ``code``.

    Examples
    --------
    >>> from skhomog import find_changes
    >>> found = find_changes([0.0] * 30 + [1.0] * 20, random_state=0)
    >>> found.reject, found.positions.tolist(), found.changes["change"][0]
    (True, [30], 'column 0: constant: 0 -> 1')
    """

    segments: np.ndarray
    warnings: list[ReportWarning]
    _verdict: Verdict
    _changes: list[Change]
    _trends: list[Trend]
    _has_cycle: bool
    _drifting: list[Any]  # the columns that move slowly, and along no straight line
    _n_columns: int  # that were searched
    _clocks: list[Any]  # those left out, as ids or as only telling the time
    _is_numbered: bool  # The times are the rows' positions or names.
    _course: Course
    _source: Source | None
    _library: Literal["pandas", "polars"] | None

    @property
    def pvalue(self) -> float:
        """The p-value of any change. A trend is none."""
        return self._verdict.pvalue

    @property
    def reject(self) -> bool:
        """Whether any change was found."""
        return bool(self._changes)

    @property
    def is_exact(self) -> bool:
        """Whether ``pvalue`` is valid at any size, given what it ``assumes``, or approximate."""
        return self._verdict.is_exact

    @property
    def assumes(self) -> str:
        """What the p-value assumes."""
        return self._verdict.assumes

    @property
    def positions(self) -> np.ndarray:
        """The position in the table of each new segment's first row."""
        return np.array([each.position for each in self._changes], dtype=int)

    @property
    def changes(self) -> Any:
        """A table of the changes, in the order of time.

        ``when`` is the new segment's first time. Without ``time`` it is the first row's label in
        the index, or its position if labels repeat.
        ``earliest`` and ``latest`` are the ends of a 95% interval for that. ``pvalue`` tests for a
        change between its two neighbours, and is approximate if there are any. ``columns`` lists
        those that moved, strongest first, and ``change`` says how.
        """
        arrays = {
            name: _as_array([getattr(each, name) for each in self._changes])
            for name in ("when", "earliest", "latest")
        }
        arrays["pvalue"] = np.array([x.pvalue for x in self._changes])
        for name in ("columns", "change"):
            arrays[name] = np.fromiter((getattr(each, name) for each in self._changes), object)
        return as_table(arrays, self._library)

    @property
    def trends(self) -> Any:
        """A table of each ``column`` that moves steadily, with an adjusted ``pvalue``.

        Its ``change`` compares the first and the last tenth of the longest segment.
        """
        return tabulate(self._trends, _TREND_TYPES, self._library)

    def report(self, k: int) -> HomogeneityReport:
        """Compare the two sides of a change in full, as far as the changes next to it.

        Rows within the change's interval are left out. The p-values and the gap's interval allow
        for the cut having been chosen, and the AUC does not.

        Parameters
        ----------
        k : int
            The change's row in ``changes``, from 0.

        Returns
        -------
        HomogeneityReport
            Its sample a is "before", and b is "after".
        """
        n, verdict = len(self._changes), self._verdict
        if self._source is None:
            raise ValueError("No change was found, so there are no two sides to compare.")
        if not (isinstance(k, Integral) and -n <= k < n):
            raise ValueError(f"k must be a row of changes, from 0 to {n - 1}; got {k!r}.")
        change = self._changes[k]
        outcome = HomogeneityResult(
            np.nan,
            change.pvalue,
            True,
            is_exact=verdict.is_exact and n == 1,
            assumes=verdict.assumes,
            pvalue_floor=self._change_floor,
        )
        return self._source.compare(change.sides, outcome, change.findings, verdict.alpha)

    def _sections(self) -> list[Section]:
        trends = [f"{write_column_name(x.column)}: {x.change}" for x in self._trends]
        if n_more := len(trends[_N_PRINTED:]):
            trends[_N_PRINTED:] = [f"and {n_more:,} more in trends"]
        others = [f"Slow drift in {list_column_names(self._drifting)}"] if self._drifting else []
        others += ["A cycle that repeats five times or more"] * self._has_cycle
        return [
            Headline(self._write_headline(), self.reject or bool(self._trends)),
            Paragraph(self._write_next_step()),
            WarningSection(self.warnings),
            *([self._tabulate_changes()] if self._changes else []),
            ListSection("Steady trends, from the first rows to the last:", trends),
            ListSection("Seen, and not counted as changes:", others),
            *(ChartSection([self._chart(track)]) for track in self._course.tracks),
            Method(self._write_setting()),
        ]

    def _write_next_step(self) -> str:
        if self._changes:
            when = "then" if len(self._changes) == 1 else "at those times"
            return f"Ask what happened {when}. In Python, report(k) has the details of change k."
        if self._trends or self._drifting:
            return "Look for a gradual cause, since no one moment accounts for the movement."
        if self.warnings or self._has_cycle:
            return "Read what follows before you treat the rows as one period."
        return "You can treat the rows as one period, though a slight change may have gone unseen."

    def _write_headline(self) -> str:
        pvalue, n = f"(p {format_pvalue(self.pvalue, self._verdict.floor)})", len(self._changes)
        if n == 1:
            when = self._changes[0].when
            is_row = self._is_numbered and isinstance(when, Integral)
            return f"The rows changed once, at {'row ' * is_row}{_write_time(when)} {pvalue}."
        if n:
            return f"The rows changed {'at least ' * (n >= MAX_CHANGES)}{n} times {pvalue}."
        if trending := [each.column for each in self._trends]:
            return (
                f"A steady trend in {list_column_names(trending)}, and no sudden change {pvalue}."
            )
        if unread := list_unread(self.warnings):
            return f"{list_names(unread)} could not be read, and the rest shows no change {pvalue}."
        kind = "sudden, lasting change" if self._drifting or self._has_cycle else "change"
        return f"There is no evidence of a {kind} {pvalue}."

    @property
    def _change_floor(self) -> float:
        """The least p-value of a change. Beside others, a clear one has half the permutations."""
        return self._verdict.floor * min(len(self._changes), 2)

    def _tabulate_changes(self) -> TableSection:
        fields = [
            Field("k", is_number=True),
            Field("from row" if self._is_numbered else "from"),
            Field("95% interval"),
            Field("p", is_number=True),
            Field("what moved"),
        ]
        rows = [
            [
                str(k),
                _write_time(each.when),
                " to ".join(dict.fromkeys(map(_write_time, (each.earliest, each.latest)))),
                format_pvalue(each.pvalue, self._change_floor).removeprefix("= "),
                each.change,
            ]
            for k, each in enumerate(self._changes)
        ]
        strongest = np.argsort([each.pvalue for each in self._changes], kind="stable").tolist()
        heading = "Each change, from the rows before it to those after:"
        return TableSection(heading, fields, rows, "changes", _N_PRINTED, True, strongest)

    def _chart(self, track: Track) -> BandChart:
        return BandChart(
            track.title,
            list(map(_write_time, self._course.ticks)),
            track.values,
            track.band,
            np.zeros(len(track.values), dtype=bool),
            _write_shares if track.is_share else _write_values,
            self._course.marks,
        )

    def _write_setting(self) -> str:
        sizes = f"{count_of(len(self.segments), 'row')} and {count_of(self._n_columns, 'column')}"
        clocks = f"Left out, as ids or clocks: {list_names(self._clocks or [''], 5)}. "
        return (
            f"Searched {sizes} at level {self._verdict.alpha:g}. {clocks * bool(self._clocks)}"
            + write_validity(self.is_exact, self.assumes)
        )

    def _entries(self) -> dict[str, Any]:
        return {
            "alpha": self._verdict.alpha,
            "reject": self.reject,
            "pvalue": self.pvalue,
            "pvalue_is_bound": self.pvalue <= max(self._verdict.floor, SMALLEST_PVALUE),
            "is_exact": self.is_exact,
            "assumes": self.assumes,
            "n_rows": len(self.segments),
            "changes": list(map(_change_entry, self._changes)),
            "trends": [vars(each) | {"column": plain_name(each.column)} for each in self._trends],
            "drifting": list(map(plain_name, self._drifting)),
            "has_cycle": self._has_cycle,
            "left_out": list(map(plain_name, self._clocks)),
        }


def _change_entry(change: Change) -> dict[str, Any]:
    times = {x: getattr(change, x) for x in ("when", "earliest", "latest")}
    return {name: x if isinstance(x, Real) else _write_time(x) for name, x in times.items()} | {
        "position": change.position,
        "pvalue": change.pvalue,
        "columns": [
            {"column": plain_name(x.column), "pvalue": x.pvalue, "change": x.change}
            for x in change.moved
        ],
    }


def _as_array(times: list[Any]) -> np.ndarray:
    """Give numbers and dates their types. NumPy has none for a date with a zone."""
    if all(isinstance(each, Real) for each in times):
        return np.array(times)
    if all(isinstance(x, datetime.date) and not getattr(x, "tzinfo", None) for x in times):
        unit = "us" if isinstance(times[0], datetime.datetime) else "D"
        return np.array(times, dtype=f"datetime64[{unit}]")
    return np.fromiter(times, object)


def _write_time(time: Any) -> str:
    text = shorten(time, 40)
    return text.removesuffix(" 00:00:00" if isinstance(time, datetime.date) else ".0")


def _write_values(values: np.ndarray) -> list[str]:
    is_plain = _PLAIN_SIZES[0] <= np.ptp(values) and np.abs(values).max() < _PLAIN_SIZES[1]
    return [f"{value:,.0f}" for value in values] if is_plain else tick_labels(values)


def _write_shares(shares: np.ndarray) -> list[str]:
    return [f"{text}%" for text in tick_labels(100 * shares)]
