"""The little that a report keeps of the leading columns, and how each is drawn."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np

from skhomog._compat import Stored
from skhomog._tables import Kind
from skhomog.plot import ScoreDistributionDisplay
from skhomog.plot._matplotlib import plain_text
from skhomog.report._columns import ColumnFinding
from skhomog.report._contrasts import tally
from skhomog.report._joint import JointFinding
from skhomog.report._table import Column
from skhomog.report._warnings import ReportWarning
from skhomog.report._words import as_moments, shorten, write_values

_MAX_PANELS = 3
_MAX_VALUES = 2000
_MAX_POINTS = 400
_MAX_LEVELS = 8
_N_BINS = 24


@dataclass(frozen=True)
class Panel(Stored):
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
            for points, color in (self.a, "C0"), (self.b, "C1"):
                ax.scatter(*points, s=7, color=color, alpha=0.5, linewidths=0)
            ax.set(xlabel=labels[0], ylabel=labels[1])
        elif self.form == "dates":
            edges = np.histogram_bin_edges(np.concatenate([self.a, self.b]), _N_BINS)
            self._draw_histograms(ax, edges, as_moments(edges))
            ax.tick_params(axis="x", labelrotation=30, labelsize="small")
        elif self.form == "counts":
            # Bins that hold unequally many whole numbers would show peaks that are not there.
            low, high = min(self.a[0], self.b[0]), max(self.a[-1], self.b[-1])
            width = np.ceil((high - low + 1) / (1.5 * _N_BINS))
            edges = np.arange(low - 0.5, high + width, width)
            self._draw_histograms(ax, edges, edges)
        else:
            ScoreDistributionDisplay(negative=self.a, positive=self.b).plot(ax, n_bins=_N_BINS)
            ax.get_legend().remove()
            ax.set_xlabel(labels[0])
        lines = textwrap.wrap(self.title, 38, max_lines=3, break_on_hyphens=False)
        ax.set_title("\n".join(map(plain_text, lines)), fontsize="medium")

    def _draw_histograms(self, ax: Any, edges: np.ndarray, places: np.ndarray) -> None:
        for values, color in (self.a, "C0"), (self.b, "C1"):
            shares = np.histogram(values, edges)[0] / len(values)
            ax.stairs(shares, places, fill=True, facecolor=(color, 0.4), edgecolor=color)
        ax.set(xlabel=plain_text(self.labels[0]), ylabel="Share of the sample")


def choose_panels(
    columns: list[Column],
    findings: list[ColumnFinding],
    joint: list[JointFinding],
    warnings: list[ReportWarning],
    is_b: np.ndarray,
    rng: np.random.Generator,
) -> list[Panel]:
    """Keep the leading columns that differ, and the leading pair of numeric columns."""
    by_name = {column.name: column for column in columns}
    pairs = [
        _pair_panel([by_name[name] for name in finding.columns], finding.change, is_b, rng)
        for finding in joint
        if [by_name[name].kind for name in finding.columns] == [Kind.NUMBER] * 2
    ][:1]
    # An id or a date that split the samples would take a panel to show what the user knows.
    known = {name for x in warnings if x.code != "separating_column" for name in x.columns}
    differing = [finding for finding in findings if finding.differs]
    differing.sort(key=lambda x: x.column in known or x.change.startswith("constant"))
    leading = differing[: _MAX_PANELS - len(pairs)]
    return [_column_panel(by_name[x.column], x.change, is_b) for x in leading] + pairs


def _pair_panel(
    pair: list[Column], change: str, is_b: np.ndarray, rng: np.random.Generator
) -> Panel:
    rows = [rng.permutation(np.flatnonzero(side))[:_MAX_POINTS] for side in (~is_b, is_b)]
    a, b = (np.array([column.values[side] for column in pair[::-1]]) for side in rows)
    return Panel("points", f"Exploratory: {change}", [shorten(x.name) for x in pair[::-1]], a, b)


def _column_panel(column: Column, change: str, is_b: np.ndarray) -> Panel:
    name = shorten(column.name)
    title = f"{name}, {change}"
    present = ~np.isnan(column.values)
    if change.startswith("missing rate") and column.levels is None:
        a, b = (np.array([x.mean(), 1 - x.mean()]) for x in (present[~is_b], present[is_b]))
        return Panel("levels", title, ["present", "missing"], a, b)
    if column.levels is not None:
        codes, counts = tally(np.where(present, column.values, -1), is_b)
        a, b = counts.negatives / (~is_b).sum(), counts.positives / is_b.sum()
        shown = np.argsort(-np.abs(b - a) / np.sqrt(a + b), kind="stable")[:_MAX_LEVELS]
        names = [*column.levels, "(missing)"]
        labels = [shorten(names[int(code)], 24) for code in codes[shown]]
        return Panel("levels", title, labels, a[shown], b[shown])
    a, b = (_thinned(column.values[present & side]) for side in (~is_b, is_b))
    distinct = np.unique(np.concatenate([a, b]))
    if len(distinct) <= _MAX_LEVELS:
        a, b = ((side == distinct[:, None]).mean(axis=1) for side in (a, b))
        return Panel("levels", title, write_values(column, distinct.tolist()), a, b)
    form = "dates" if column.is_date else "values"
    if not column.is_date and (np.rint(distinct) == distinct).all():
        form = "counts" if distinct[-1] < distinct[0] + 5 * _N_BINS else form
    return Panel(form, title, [name + " (seconds)" * (column.kind is Kind.DURATION)], a, b)


def _thinned(values: np.ndarray) -> np.ndarray:
    n_kept = min(len(values), _MAX_VALUES)
    return np.sort(values)[((np.arange(n_kept) + 0.5) * len(values) / n_kept).astype(int)]
