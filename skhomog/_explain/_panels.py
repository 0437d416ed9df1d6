"""The little that a report keeps of the leading columns, to draw them from."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from skhomog._compat import Stored
from skhomog._data import Column, Kind, write_exactly
from skhomog._design import Design
from skhomog._diagnostics import ReportWarning
from skhomog._explain._categories import distinctive_words
from skhomog._explain._columns import ColumnFinding
from skhomog._explain._joint import JointFinding
from skhomog._rules import Aspect
from skhomog._utils import shorten, shorten_apart

_MAX_PANELS = 3  # They fit side by side in one figure.
# quantiles of a sample: enough for a smooth histogram, and the report stays small
_MAX_VALUES = 2000
_MAX_POINTS = 400  # of each sample. More would hide each other in a small scatter plot.
_MAX_CATEGORIES = 8  # More bars would leave no room for their labels.
_MAX_COUNTED_RANGE = 120  # Past it, each bin holds so many whole numbers that one more is unseen.
_UNITS = {Kind.DURATION: " (seconds)", Kind.TIME: " (hour of the day)", Kind.PROSE: " (characters)"}


@dataclass(frozen=True)
class Panel(Stored, stored_as="Panel"):
    """Enough of ``a`` and ``b`` for one chart: values, points, or the shares of ``labels``."""

    form: Literal["categories", "points", "changes", "counts", "dates", "values"]
    title: str
    labels: list[str]  # of the categories, or else of the axes
    a: np.ndarray
    b: np.ndarray


def choose_panels(
    columns: list[Column],
    findings: list[ColumnFinding],
    joint: list[JointFinding],
    warnings: list[ReportWarning],
    design: Design,
    rng: np.random.Generator,
) -> list[Panel]:
    """Keep the leading columns that differ, and the leading pair of numeric columns."""
    is_b = design.is_b
    by_name = {column.name: column for column in columns}
    pairs = [
        _pair_panel([by_name[name] for name in finding.columns], finding.change, is_b, rng)
        for finding in joint
        if [by_name[name].kind for name in finding.columns] == [Kind.NUMBER] * 2
        and not any(by_name[name].is_private for name in finding.columns)
    ][:1]
    # An id or a date that split the samples would take a panel to show what the user knows.
    known = {name for x in warnings if x.code != "separating_column" for name in x.columns}
    differing = [
        finding
        for finding in findings
        if finding.differs and not by_name[finding.column].is_private
    ]
    differing.sort(key=lambda x: x.column in known or x.aspect is Aspect.CONSTANT)
    leading = differing[: _MAX_PANELS - len(pairs)]
    return [
        _changes_panel(by_name[x.column], x, design) or _column_panel(by_name[x.column], x, is_b)
        for x in leading
    ] + pairs


def _changes_panel(column: Column, finding: ColumnFinding, design: Design) -> Panel | None:
    """Keep each subject's own change in a number, which two histograms would hide."""
    is_shift = column.kind is Kind.NUMBER and finding.aspect is Aspect.LOCATION
    if not (is_shift and design.is_paired):
        return None
    rows = np.isfinite(column.values) & (design.cluster_ids >= 0)
    cells = (2 * design.cluster_ids + design.labels)[rows]
    n_cells = 2 * design.cluster_ids.max() + 2
    sums, counts = (
        np.bincount(cells, x, n_cells).reshape(-1, 2) for x in (column.values[rows], None)
    )
    is_paired = counts.all(axis=1)
    if not is_paired.any():
        return None
    changes = _thinned(*np.unique(np.diff(sums[is_paired] / counts[is_paired]), return_counts=True))
    name = shorten(column.name)
    label = f"{name}: {design.names[1]} less {design.names[0]}, in each {design.unit_name}"
    return Panel("changes", f"{name}, {finding.change}", [label], changes[:0], changes)


def _pair_panel(
    pair: list[Column], change: str, is_b: np.ndarray, rng: np.random.Generator
) -> Panel:
    rows = [rng.permutation(np.flatnonzero(side))[:_MAX_POINTS] for side in (~is_b, is_b)]
    a, b = (np.array([column.values[side] for column in pair[::-1]]) for side in rows)
    return Panel("points", f"Exploratory: {change}", [shorten(x.name) for x in pair[::-1]], a, b)


def _column_panel(column: Column, finding: ColumnFinding, is_b: np.ndarray) -> Panel:
    name, column = shorten(column.name), column.changed_part(finding.aspect)
    title = f"{name}, {finding.change}"
    if finding.aspect is Aspect.WORDS and column.words is not None:
        return Panel("categories", title, *distinctive_words(column, is_b, _MAX_CATEGORIES))
    if column.categories is not None or finding.aspect is Aspect.CATEGORIES:
        return Panel("categories", title, *_leading_categories(column, is_b))
    if finding.aspect is Aspect.MISSING:
        rates = column.shares(column.is_missing, is_b)
        return Panel(
            "categories", title, ["present", "missing"], *(np.array([1 - x, x]) for x in rates)
        )
    values, counts = column.tally(is_b)
    in_both = np.array([counts.negatives, counts.positives])
    a, b = (_thinned(values, side) for side in in_both)
    distinct = np.unique(np.concatenate([a, b]))
    if len(distinct) <= _MAX_CATEGORIES:
        a, b = in_both[:, np.isin(values, distinct)] / column.totals(is_b)[:, None]
        return Panel("categories", title, write_exactly(column, distinct.tolist()), a, b)
    form: Any = "dates" if column.is_date else "values"
    if not column.is_date and (np.rint(distinct) == distinct).all():
        form = "counts" if distinct[-1] < distinct[0] + _MAX_COUNTED_RANGE else form
    if column.kind is Kind.TIME:
        form, a, b = "values", a / 3600, b / 3600
    unit = f" less {column.origin}" if column.origin else _UNITS.get(column.kind, "")
    return Panel(form, title, [name + unit], a, b)


def _leading_categories(
    column: Column, is_b: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the categories that changed most, and their shares. The rarest go unnamed."""
    distinct, counts = column.tally(is_b)
    in_both = np.array([counts.negatives, counts.positives]) / column.totals(is_b)[:, None]
    is_named = column.can_name(distinct)
    rest = in_both[:, ~is_named].sum(axis=1), column.shares(column.is_missing, is_b)
    a, b = np.column_stack([in_both[:, is_named], *rest])
    strength = np.abs(b - a) / np.sqrt(np.maximum(a + b, 1e-12))
    shown = np.argsort(-strength, kind="stable")
    shown = shown[(a + b)[shown] > 0][:_MAX_CATEGORIES]
    if column.categories is None:
        shown.sort()
        names = write_exactly(column, distinct[is_named].tolist())
    else:
        names = [column.categories[int(code)] for code in distinct[is_named]]
    names += ["(rare)", "(missing)"]
    return shorten_apart([names[j] for j in shown], 24), a[shown], b[shown]


def _thinned(distinct: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return evenly spaced quantiles of a sample: all its values, if few and unweighted."""
    n_kept = min(counts.sum(), _MAX_VALUES) if counts.dtype.kind == "i" else _MAX_VALUES
    return distinct[
        counts.cumsum().searchsorted((np.arange(n_kept) + 0.5) * counts.sum() / n_kept, "right")
    ]
