"""Draw two samples of numbers on one axis, however wild their values."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

TickWriter: TypeAlias = Callable[[np.ndarray], list[str]]

_COLORS = ("C0", "C1")
_MAX_TICKS = 7
_MAX_DRAWN = 1e100  # Beyond this, matplotlib's own sums of limits could overflow.


def draw_samples(
    ax: Any,
    samples: list[np.ndarray],
    labels: list[str],
    n_bins: int,
    name: str,
    write: TickWriter | None = None,
) -> None:
    """Draw histograms, or bars for each value if they are few. ``write`` labels the ticks."""
    values = np.unique(np.concatenate(samples))
    if np.isfinite(values).sum() <= n_bins:
        _draw_each_value(ax, samples, labels, values, write or tick_labels)
        ax.set_xlabel(f"{name} (distinct values, in order)")
    else:
        scale, note = drawable_scale(np.array(bulk_range(samples)))
        _draw_histograms(ax, [each / scale for each in samples], labels, n_bins, write)
        ax.set_xlabel(name + note)
    ax.set_ylabel("Share of the sample")


def drawable_scale(values: np.ndarray) -> tuple[float, str]:
    """Return what to divide values by before they are drawn, and a note for the axis."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if largest <= _MAX_DRAWN:
        return 1.0, ""
    scale = 10.0 ** math.floor(math.log10(largest))
    return scale, f" (in units of {scale:g})"


def _draw_each_value(
    ax: Any, samples: list[np.ndarray], labels: list[str], values: np.ndarray, write: TickWriter
) -> None:
    """Draw a pair of bars for each distinct score, evenly spaced: only their order matters."""
    places = np.arange(len(values))
    for scores, label, color, offset in zip(samples, labels, _COLORS, (-0.2, 0.2), strict=True):
        counts = np.bincount(np.searchsorted(values, scores), minlength=len(values))
        ax.bar(places + offset, counts / len(scores), width=0.4, color=color, label=label)
    ticks = places[:: math.ceil(len(places) / _MAX_TICKS)]
    ticks = np.union1d(ticks, places[np.isinf(values)])
    ax.set_xticks(ticks, write(values[ticks]))
    ax.set_xlim(-1, len(values))


def _draw_histograms(
    ax: Any, samples: list[np.ndarray], labels: list[str], n_bins: int, write: TickWriter | None
) -> None:
    low, high = bulk_range(samples)
    edges, width = np.linspace(low, high, n_bins + 1, retstep=True)
    for scores, label, color in zip(samples, labels, _COLORS, strict=True):
        shares = np.histogram(scores, edges)[0] / len(scores)
        ax.stairs(shares, edges, fill=True, facecolor=(color, 0.4), edgecolor=color, label=label)

    for name, place, are_beyond in (
        ("lower", low - 2 * width, [scores < low for scores in samples]),
        ("higher", high + 2 * width, [scores > high for scores in samples]),
    ):
        beyond = np.concatenate(samples)[np.concatenate(are_beyond)]
        if len(beyond):
            heights = [is_beyond.mean() for is_beyond in are_beyond]
            places = [place - width / 2, place + width / 2]
            ax.bar(places, heights, width, color=_COLORS, hatch="///", edgecolor="white")
            caption = tick_labels(beyond[:1])[0] if np.isinf(beyond).all() else name
            ax.annotate(
                caption, (place, max(heights)), (0, 2), textcoords="offset points", ha="center"
            )
    if write:
        ticks = np.linspace(low, high, _MAX_TICKS // 2 + 1)
        ax.set_xticks(ticks, write(ticks))


def bulk_range(samples: list[np.ndarray]) -> tuple[float, float]:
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
