"""The little that a report keeps of the leading columns, and how each is drawn."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np

from skhomog._cautions import ReportWarning
from skhomog._compat import Stored
from skhomog._design import Design
from skhomog._explain import (
    Aspect,
    Column,
    ColumnFinding,
    JointFinding,
    telling_words,
    write_dates,
    write_exactly,
)
from skhomog._tables import DAY, Kind
from skhomog._wording import shorten, shorten_apart
from skhomog.plot import draw_samples, drawable_scale, plain_text

_MAX_PANELS = 3
_MAX_VALUES = 2000
_MAX_POINTS = 400
_MAX_LEVELS = 8
N_BINS = 24
_UNITS = {Kind.DURATION: " (seconds)", Kind.TIME: " (hour of the day)", Kind.PROSE: " (characters)"}


@dataclass(frozen=True)
class Panel(Stored, stored_as="Panel"):
    """A plot of ``a`` and ``b``: values, points, or the shares of the levels in ``labels``."""

    form: str
    title: str
    labels: list[str]
    a: np.ndarray
    b: np.ndarray

    def draw(self, ax: Any) -> None:
        """Draw the panel, with a and b in the colours of the score histograms."""
        labels = list(map(plain_text, self.labels))
        if self.form == "levels":
            places = np.arange(len(labels))
            ax.barh(places - 0.2, self.a, 0.4, color="C0")
            ax.barh(places + 0.2, self.b, 0.4, color="C1")
            ax.set_yticks(places, labels)
            ax.invert_yaxis()
            ax.set_xlabel("Share of the sample")
        elif self.form == "points":
            scales, notes = zip(*map(drawable_scale, np.hstack([self.a, self.b])), strict=True)
            for points, color in (self.a, "C0"), (self.b, "C1"):
                ax.scatter(*(points.T / scales).T, s=7, color=color, alpha=0.5, linewidths=0)
            ax.set(xlabel=labels[0] + notes[0], ylabel=labels[1] + notes[1])
        elif self.form == "changes":
            scale, note = drawable_scale(self.b)
            ax.hist(self.b / scale, min(N_BINS, len(self.b)), color="C2", alpha=0.6)
            ax.axvline(0, color="grey", linestyle=":")
            ax.set(xlabel=labels[0] + note, ylabel="Count")
        elif self.form == "counts":
            self._draw_counts(ax)
        elif self.form == "dates":
            draw_samples(ax, [self.a, self.b], ["a", "b"], N_BINS, labels[0], date_ticks)
            for label in ax.get_xticklabels():
                label.set(rotation=30, size="small", horizontalalignment="right")
        else:
            draw_samples(ax, [self.a, self.b], ["a", "b"], N_BINS, labels[0])
        lines = textwrap.wrap(self.title, 38, max_lines=3, break_on_hyphens=False)
        ax.set_title("\n".join(map(plain_text, lines)), fontsize="medium")

    def _draw_counts(self, ax: Any) -> None:
        edges = count_edges(self.a, self.b)
        for values, color in (self.a, "C0"), (self.b, "C1"):
            shares = np.histogram(values, edges)[0] / len(values)
            ax.stairs(shares, edges, fill=True, facecolor=(color, 0.4), edgecolor=color)
        ax.set(xlabel=plain_text(self.labels[0]), ylabel="Share of the sample")


def count_edges(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return bins that hold equally many whole numbers. Others would show false peaks."""
    low, high = min(a[0], b[0]), max(a[-1], b[-1])
    width = np.ceil((high - low + 1) / (1.5 * N_BINS))
    return np.arange(low - 0.5, high + width, width)


def date_ticks(seconds: np.ndarray) -> list[str]:
    """Write dates as days or as seconds, if that still tells the ticks apart."""
    step = np.diff(seconds).min(initial=np.inf)
    unit = next((unit for unit in (DAY, 1) if step >= unit), 1e-6)
    return write_dates(seconds // unit * unit)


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
    if (
        not is_shift
        or design.clusters is None
        or design.weights is not None
        or design.paired_share < 0.5
    ):
        return None
    rows = np.isfinite(column.values) & (design.clusters >= 0)
    cells, n_cells = (2 * design.clusters + design.labels)[rows], 2 * design.clusters.max() + 2
    sums, counts = (
        np.bincount(cells, x, n_cells).reshape(-1, 2) for x in (column.values[rows], None)
    )
    is_paired = counts.all(axis=1)
    if not is_paired.any():
        return None
    changes = _thinned(*np.unique(np.diff(sums[is_paired] / counts[is_paired]), return_counts=True))
    name = shorten(column.name)
    label = f"{name}: b less a, in each {design.terms.unit}"
    return Panel("changes", f"{name}, {finding.change}", [label], changes[:0], changes)


def _pair_panel(
    pair: list[Column], change: str, is_b: np.ndarray, rng: np.random.Generator
) -> Panel:
    rows = [rng.permutation(np.flatnonzero(side))[:_MAX_POINTS] for side in (~is_b, is_b)]
    a, b = (np.array([column.values[side] for column in pair[::-1]]) for side in rows)
    return Panel("points", f"Exploratory: {change}", [shorten(x.name) for x in pair[::-1]], a, b)


def _column_panel(column: Column, finding: ColumnFinding, is_b: np.ndarray) -> Panel:
    name, column = shorten(column.name), column.telling_part(finding.aspect)
    title = f"{name}, {finding.change}"
    if finding.aspect is Aspect.WORDS and column.words is not None:
        return Panel("levels", title, *telling_words(column, is_b, _MAX_LEVELS))
    if column.levels is not None or finding.aspect is Aspect.LEVELS:
        return Panel("levels", title, *_leading_levels(column, is_b))
    if finding.aspect is Aspect.MISSING:
        rates = column.shares(column.is_missing, is_b)
        return Panel(
            "levels", title, ["present", "missing"], *(np.array([1 - x, x]) for x in rates)
        )
    values, counts = column.tally(is_b)
    in_both = np.array([counts.negatives, counts.positives])
    a, b = (_thinned(values, side) for side in in_both)
    distinct = np.unique(np.concatenate([a, b]))
    if len(distinct) <= _MAX_LEVELS:
        a, b = in_both[:, np.isin(values, distinct)] / column.totals(is_b)[:, None]
        return Panel("levels", title, write_exactly(column, distinct.tolist()), a, b)
    form = "dates" if column.is_date else "values"
    if not column.is_date and (np.rint(distinct) == distinct).all():
        form = "counts" if distinct[-1] < distinct[0] + 5 * N_BINS else form
    if column.kind is Kind.TIME:
        form, a, b = "values", a / 3600, b / 3600
    unit = f" less {column.origin}" if column.origin else _UNITS.get(column.kind, "")
    return Panel(form, title, [name + unit], a, b)


def _leading_levels(column: Column, is_b: np.ndarray) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the levels that changed most, and their shares. The rarest go unnamed."""
    distinct, counts = column.tally(is_b)
    in_both = np.array([counts.negatives, counts.positives]) / column.totals(is_b)[:, None]
    is_named = column.can_name(distinct)
    rest = in_both[:, ~is_named].sum(axis=1), column.shares(column.is_missing, is_b)
    a, b = np.column_stack([in_both[:, is_named], *rest])
    strength = np.abs(b - a) / np.sqrt(np.maximum(a + b, 1e-12))
    shown = np.argsort(-strength, kind="stable")
    shown = shown[(a + b)[shown] > 0][:_MAX_LEVELS]
    if column.levels is None:
        shown.sort()
        names = write_exactly(column, distinct[is_named].tolist())
    else:
        names = [column.levels[int(code)] for code in distinct[is_named]]
    names += ["(rare)", "(missing)"]
    return shorten_apart([names[j] for j in shown], 24), a[shown], b[shown]


def _thinned(distinct: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return evenly spaced quantiles of a sample: all its values, if few and unweighted."""
    n_kept = min(counts.sum(), _MAX_VALUES) if counts.dtype.kind == "i" else _MAX_VALUES
    return distinct[
        counts.cumsum().searchsorted((np.arange(n_kept) + 0.5) * counts.sum() / n_kept, "right")
    ]
