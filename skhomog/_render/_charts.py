"""The kinds of chart, as data. Bins are laid out here, once, for both a page and a figure."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

_N_BINS = 24  # A small panel has room for no more.
_MAX_TICKS = 7  # More labels of several digits would run together.
_MAX_DRAWN = 1e100  # Beyond this, matplotlib's own sums of limits could overflow.


class Bins(NamedTuple):
    """A histogram, laid out."""

    edges: np.ndarray
    shares: np.ndarray  # a row for each sample: its share below the edges, in each bin, and above
    ticks: np.ndarray
    tick_labels: list[str]
    xlabel: str
    end_labels: tuple[str, str] = ("", "")
    is_discrete: bool = False  # Each bin is one value, and only their order is kept.
    has_plain_axis: bool = False  # A place on the axis can be written as it is.


class Histogram(NamedTuple):
    """One or two samples of numbers on one axis, however wild their values."""

    title: str
    xlabel: str
    samples: Sequence[np.ndarray]
    names: Sequence[str] = ("a", "b")
    n_bins: int = _N_BINS
    write: Callable[[np.ndarray], list[str]] | None = None  # the ticks, if not as plain numbers
    is_whole: bool = False  # The values are whole numbers in a small range.
    guide: float | None = None  # a value to mark
    has_legend: bool = False

    def bins(self) -> Bins:
        """Lay it out. Values far from the rest go into a bin of their own at either end."""
        values = np.unique(np.concatenate(self.samples))
        if self.is_whole:
            # Bins that held unequally many whole numbers would show false peaks.
            width = np.ceil((values[-1] - values[0] + 1) / (1.5 * self.n_bins))
            edges = np.arange(values[0] - 0.5, values[-1] + width, width)
            return self._between(edges, np.linspace(edges[0] + 0.5, edges[-1] - 0.5, 3), values)
        if np.isfinite(values).sum() <= (self.n_bins if self.guide is None else 1):
            return self._by_value(values)
        low, high = _bulk_range(list(self.samples))
        steps = np.linspace(0, 1, self.n_bins + 1)
        edges = np.maximum.accumulate(low * (1 - steps) + high * steps)  # high - low may overflow.
        return self._between(edges, np.unique([low, low / 2 + high / 2, high]), values)

    def _between(self, edges: np.ndarray, ticks: np.ndarray, values: np.ndarray) -> Bins:
        places = (edges[:-1].searchsorted(x, "right") + (x > edges[-1]) for x in self.samples)
        shares = [np.bincount(x, minlength=len(edges) + 1) / max(len(x), 1) for x in places]
        scale, note = drawable_scale(edges)
        lower = _name_end(values[values < edges[0]], "lower")
        higher = _name_end(values[values > edges[-1]], "higher")
        labels = (self.write or tick_labels)(ticks / scale)
        return Bins(
            edges / scale,
            np.array(shares),
            ticks / scale,
            labels,
            self.xlabel + note,
            (lower, higher),
            has_plain_axis=self.write is None,
        )

    def _by_value(self, values: np.ndarray) -> Bins:
        n = len(values)
        shares = [
            np.bincount(values.searchsorted(x) + 1, None, n + 2) / len(x) for x in self.samples
        ]
        ticks = np.union1d(
            np.arange(0, n, math.ceil(n / _MAX_TICKS)), np.flatnonzero(np.isinf(values))
        )
        labels = (self.write or tick_labels)(values[ticks])
        xlabel = f"{self.xlabel} (distinct values, in order)"
        return Bins(
            np.arange(n + 1) - 0.5, np.array(shares), ticks, labels, xlabel, is_discrete=True
        )


class BarChart(NamedTuple):
    """The share of a and of b in each of some categories."""

    title: str
    labels: Sequence[str]
    a: np.ndarray
    b: np.ndarray
    names: Sequence[str] = ("a", "b")
    has_legend: bool = False


class ScatterPlot(NamedTuple):
    """Some rows of a and of b in two columns. Each array has the x values and then the y."""

    title: str
    labels: Sequence[str]
    a: np.ndarray
    b: np.ndarray


class RocCurves(NamedTuple):
    """Curves from the counts of a's rows and of b's at each distinct score, lowest first."""

    title: str
    counts: Sequence[tuple[np.ndarray, np.ndarray]]
    names: Sequence[str] = ("a", "b")
    note: str = ""  # which follows the label of a's axis


class RateCurve(NamedTuple):
    """A rate at each value of an argument, with its interval, above a test's level."""

    xlabel: str
    values: Sequence[Any]
    rate: np.ndarray
    interval: tuple[np.ndarray, np.ndarray]
    alpha: float
    name: str | None = None


class DotPlot(NamedTuple):
    """A row for each label, with a dot for each series. An infinite one is an arrow."""

    xlabel: str
    labels: Sequence[str]
    values: np.ndarray  # a row for each label
    names: Sequence[str]  # of the series, or none if they are too many to tell apart
    guide: float


class IntervalPlot(NamedTuple):
    """A row for each label, with its values, their mean and a margin around that."""

    xlabel: str
    labels: Sequence[str]
    values: np.ndarray  # a row for each label
    margins: Sequence[float]
    guide: float


class StepChart(NamedTuple):
    """A row for each label: a level, or an arrow from one level to another, with its interval."""

    xlabel: str
    labels: Sequence[str]
    starts: np.ndarray  # which for a level is its end
    ends: np.ndarray
    intervals: np.ndarray  # of the ends, a row for each label
    is_loss: bool


class BandChart(NamedTuple):
    """A measure in each period, with a band around it, and any changes between periods."""

    title: str
    ends: Sequence[str]  # the names of evenly spaced periods, from the first to the last
    values: np.ndarray
    band: np.ndarray  # a row of lower limits and one of upper limits, or NaN
    is_marked: np.ndarray
    write: Callable[[np.ndarray], list[str]]  # the values on its axis
    # Each change, its earliest and its latest, from 0 at the start to 1 at the end.
    changes: Sequence[Sequence[float]] | np.ndarray = ()


Chart: TypeAlias = (
    BandChart
    | Histogram
    | BarChart
    | ScatterPlot
    | RocCurves
    | RateCurve
    | DotPlot
    | IntervalPlot
    | StepChart
)


def score_histogram(
    title: str, samples: Sequence[np.ndarray], names: Sequence[Any] = "ab", n_bins: int = 30
) -> Histogram:
    """Return the chart of two samples' scores, with their sizes in its legend."""
    labels = [f"{name} (n = {len(x):,})" for name, x in zip(names, samples, strict=True)]
    return Histogram(title, "Score", samples, labels, n_bins, has_legend=True)


def drawable_scale(values: np.ndarray) -> tuple[float, str]:
    """Return what to divide values by before they are drawn, and a note for the axis."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if largest <= _MAX_DRAWN:
        return 1.0, ""
    scale = 10.0 ** math.floor(math.log10(largest))
    return scale, f" (in units of {scale:g})"


def _name_end(beyond: np.ndarray, name: str) -> str:
    return tick_labels(beyond)[0] if len(beyond) == 1 and np.isinf(beyond[0]) else name


def _bulk_range(samples: list[np.ndarray]) -> tuple[float, float]:
    """Return a range that covers each sample but for outliers that would squash the rest."""
    finite = [scores[np.isfinite(scores)] for scores in samples]
    deciles = [
        np.quantile(scores, [0.1, 0.9], method="nearest") for scores in finite if len(scores)
    ]
    low, high = float(np.min(deciles)), float(np.max(deciles))  # These overflow without a word.
    pooled = np.concatenate(finite)
    if low < high:
        margin = 1.5 * (high - low)
        pooled = pooled[(pooled >= low - margin) & (pooled <= high + margin)]
    return pooled.min(), pooled.max()


def tick_labels(values: np.ndarray) -> list[str]:
    """Write distinct values with the fewest digits that tell them apart."""
    for digits in range(3, 18):
        labels = [f"{value:.{digits}g}" for value in values]
        if len(set(labels)) == len(labels):
            break
    return [label.replace("inf", "\N{INFINITY}").replace("-", "\N{MINUS SIGN}") for label in labels]
