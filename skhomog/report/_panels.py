"""The little that a report keeps of the leading columns, and how each is drawn."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np

from skhomog._tables import Kind
from skhomog.plot import ScoreDistributionDisplay
from skhomog.plot._matplotlib import plain_text
from skhomog.report._columns import ColumnFinding
from skhomog.report._contrasts import tally
from skhomog.report._joint import JointFinding
from skhomog.report._table import Column
from skhomog.report._words import as_moments, shorten

_MAX_PANELS = 3
_MAX_VALUES = 2000
_MAX_POINTS = 400
_MAX_LEVELS = 7


@dataclass(frozen=True)
class Panel:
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
            _draw_dates(ax, self.a, self.b)
            ax.set(xlabel=labels[0], ylabel="Share of the sample")
        else:
            ScoreDistributionDisplay(negative=self.a, positive=self.b).plot(ax, n_bins=24)
            ax.get_legend().remove()
            ax.set_xlabel(labels[0])
        lines = textwrap.wrap(self.title, 44, max_lines=3, break_on_hyphens=False)
        ax.set_title("\n".join(map(plain_text, lines)), fontsize="medium")


def choose_panels(
    columns: list[Column],
    findings: list[ColumnFinding],
    joint: list[JointFinding],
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
    leading = [finding for finding in findings if finding.differs][: _MAX_PANELS - len(pairs)]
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
        labels = [shorten(names[int(code)], 18) for code in codes[shown]]
        return Panel("levels", title, labels, a[shown], b[shown])
    a, b = (_thinned(column.values[present & side]) for side in (~is_b, is_b))
    label = f"{name} (seconds)" if column.kind is Kind.DURATION else name
    return Panel("dates" if column.is_date else "values", title, [label], a, b)


def _thinned(values: np.ndarray) -> np.ndarray:
    n_kept = min(len(values), _MAX_VALUES)
    return np.sort(values)[((np.arange(n_kept) + 0.5) * len(values) / n_kept).astype(int)]


def _draw_dates(ax: Any, a: np.ndarray, b: np.ndarray) -> None:
    edges = np.histogram_bin_edges(np.concatenate([a, b]), 24)
    for seconds, color in (a, "C0"), (b, "C1"):
        shares = np.histogram(seconds, edges)[0] / len(seconds)
        ax.stairs(shares, as_moments(edges), fill=True, facecolor=(color, 0.4), edgecolor=color)
    ax.tick_params(axis="x", labelrotation=30, labelsize="small")
