"""Say what moved at each change, and along each trend, in a report's words."""

from dataclasses import dataclass, replace

import numpy as np

from skhomog._compat import Stored
from skhomog._data import Column, Kind, name_of, write_exactly
from skhomog._design import plain_design
from skhomog._explain import (
    ColumnFinding,
    add_joint_findings,
    compare_columns,
    confine_change,
    find_pairs,
)
from skhomog.changepoint._locating import Location
from skhomog.changepoint._timeline import Timeline

# The best of all cuts stands out about as much as the best of so many independent tests, by Miller
# and Siegmund's (1982) approximation for a thousand rows. So p-values at it are multiplied by this.
N_LOOKS = 50
_MAX_ROWS = 10_000  # a side. More would alter no figure that is written.
_MAX_CONFINING = 30  # columns that may confine a change, since each takes a sort
_MAX_CONFINED = 3  # columns of one change. If more moved, all rows are likely to be affected.
_LENIENT_LEVEL = 0.5  # Even so, a finding must have some aspect to describe.
_END_SHARE = 0.1  # of the rows, at each end, whose comparison describes a trend


@dataclass(frozen=True)
class Sides(Stored, stored_as="Sides"):
    """The rows before a change and after it, as far as its neighbours, by their sorted places."""

    before: range
    after: range

    @classmethod
    def around(cls, timeline: Timeline, start: int, location: Location, stop: int) -> "Sides":
        """Leave out the rows that may lie on either side, but no more than half of each side."""
        cut, earliest, latest = location
        ends = max(earliest, (start + cut + 1) // 2), min(latest, (cut + stop) // 2)
        first, low, high, last = timeline.rows[[start, *ends, stop]].tolist()
        return cls(range(first, low), range(high, last))

    @classmethod
    def at_ends(cls, start: int, stop: int) -> "Sides":
        """Return the first rows of a stretch and its last."""
        length = max(int(_END_SHARE * (stop - start)), 2)
        return cls(range(start, start + length), range(stop - length, stop))

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return some rows of both sides, and which of them come after."""
        sides = [
            x.start + rng.choice(len(x), min(len(x), _MAX_ROWS), replace=False)
            for x in (self.before, self.after)
        ]
        return np.concatenate(sides), np.repeat([False, True], list(map(len, sides)))


def compare_sides(
    columns: list[Column], is_after: np.ndarray, alpha: float, rng: np.random.Generator
) -> list[ColumnFinding]:
    """Test each column as if its rows were independent, allowing for the choice of the cut."""
    design, level = plain_design(is_after), alpha / N_LOOKS
    findings = compare_columns(columns, design, level, 0.0, rng, is_quick=True)
    return [replace(each, pvalue=min(N_LOOKS * each.pvalue, 1.0)) for each in findings]


def describe(column: Column, is_after: np.ndarray, rng: np.random.Generator) -> ColumnFinding:
    """Describe a column that is known to have moved, however faintly its rows show that."""
    (finding,) = compare_columns([column], plain_design(is_after), _LENIENT_LEVEL, 0.0, rng)
    return replace(finding, change=finding.change or "a slight change", differs=True)


def overrule(
    finding: ColumnFinding,
    pvalue: float,
    column: Column,
    is_after: np.ndarray,
    alpha: float,
    rng: np.random.Generator,
) -> ColumnFinding:
    """Give a finding the p-value of a test that allows for the rows' order, and its verdict."""
    if pvalue <= alpha and not finding.differs:
        finding = describe(column, is_after, rng)
    elif pvalue > alpha and finding.differs:
        finding = replace(finding, differs=False, change="", aspect=None)
    return replace(finding, pvalue=pvalue)


def add_relations(
    findings: list[ColumnFinding],
    columns: list[Column],
    is_after: np.ndarray,
    rng: np.random.Generator,
) -> list[ColumnFinding]:
    """Describe the pairs of columns whose relation changed, if no single column moved."""
    if any(each.differs for each in findings):
        return findings
    pairs = find_pairs(columns, is_after, np.arange(len(is_after)), rng)
    return add_joint_findings(findings, pairs)


def add_confinements(
    findings: list[ColumnFinding], columns: list[Column], is_after: np.ndarray
) -> list[ColumnFinding]:
    """Name the rows that each column's change is confined to, if it is."""
    if sum(each.differs for each in findings) > _MAX_CONFINED:
        return findings
    return [
        replace(x, change=x.change + _write_confinement(columns, j, is_after)) if x.differs else x
        for j, x in enumerate(findings)
    ]


def _write_confinement(columns: list[Column], place: int, is_after: np.ndarray) -> str:
    column = columns[place]
    others = [
        (other, each.values)
        for other, each in enumerate(columns)
        if other != place and not each.is_private and (each.kind is Kind.CATEGORY or each.is_whole)
    ]
    numbers = np.full(len(is_after), np.nan) if column.kind is Kind.CATEGORY else column.values
    if not (found := confine_change(column.values, numbers, is_after, others[:_MAX_CONFINING])):
        return ""
    other = columns[found[0]]
    return f"; confined to {name_of(other)} = {write_exactly(other, [float(found[1])])[0]}"
