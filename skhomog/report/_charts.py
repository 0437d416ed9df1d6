"""A report's panels as plain HTML boxes, which need no script, image or plotting library."""

import numpy as np

from skhomog._explain import write_shares
from skhomog.plot import bulk_range, tick_labels
from skhomog.report._markup import escape_text
from skhomog.report._panels import N_BINS, Panel, count_edges, date_ticks

# The figure's blue and orange. Both show on white and on black, and to colour-blind readers.
_COLORS = {"a": "#2f87c8", "b": "#ff7f0e"}
_CHANGE_COLOR = "#2ca02c"
_TICK_SIDES = {1: ["center"], 2: ["left", "right"], 3: ["left", "center", "right"]}
_SMALL = "font-size:0.85em"


def write_charts(panels: list[Panel]) -> list[str]:
    """Draw the columns' distributions side by side. A pair of columns is told in words alone."""
    figures = [
        '<figure style="flex:1 1 16em;max-width:27em;min-width:0;margin:0">'
        '<figcaption style="min-height:2.8em;margin-bottom:0.4em;overflow-wrap:anywhere">'
        f"{escape_text(panel.title)}</figcaption>"
        f"{_level_bars(panel) if panel.form == 'levels' else _histogram(panel)}</figure>"
        for panel in panels
        if panel.form != "points"
    ]
    row = '<div style="display:flex;flex-wrap:wrap;gap:1em 2em;margin:1em 0">'
    return [row, *figures, "</div>"] if figures else []


def write_shares_as_bars(shares: tuple[float, float], largest: float) -> str:
    """Draw a's share above b's, each with its figure."""
    texts = write_shares(*shares).split(" -> ")
    return "".join(
        f'<div style="{_SMALL};line-height:1.15;white-space:nowrap">'
        f'<span style="display:inline-block;height:0.75em;background:{color};'
        f'width:{60 * share / largest:.1f}%"></span> {side} {text}</div>'
        for (side, color), share, text in zip(_COLORS.items(), shares, texts, strict=True)
    )


def _level_bars(panel: Panel) -> str:
    largest = max(panel.a.max(initial=0), panel.b.max(initial=0)) or 1.0
    cells = "".join(
        f'<div style="{_SMALL};text-align:right;overflow-wrap:anywhere">{escape_text(label)}</div>'
        f"<div>{write_shares_as_bars((a, b), largest)}</div>"
        for label, a, b in zip(panel.labels, panel.a, panel.b, strict=True)
    )
    grid = "display:grid;grid-template-columns:fit-content(45%) 1fr;gap:0.3em 0.6em"
    return f'<div style="{grid};align-items:center">{cells}</div>'


def _histogram(panel: Panel) -> str:
    """Overlay the samples. Values far from the rest go into a bin of their own at either end."""
    is_change = panel.form == "changes"
    samples = [panel.b] if is_change else [panel.a, panel.b]
    colors = {"": _CHANGE_COLOR} if is_change else _COLORS
    edges, ticks = _axis(panel, samples)
    shares = np.array([_bin_shares(values, edges) for values in samples]).T
    heights = 100 * shares / shares.max()
    parts = [_bins(heights[1:-1], colors, ticks)]
    if heights[0].any():
        parts.insert(0, _bins(heights[:1], colors, ["lower"]))
    if heights[-1].any():
        parts.append(_bins(heights[-1:], colors, ["higher"]))
    keys = " ".join(f'<span style="color:{x}">&#9632;</span> {name}' for name, x in colors.items())
    return (
        f'<div style="display:flex;gap:0.6em">{"".join(parts)}</div>'
        f'<div style="{_SMALL}">{keys} <span style="opacity:0.75">&nbsp; '
        f"{escape_text(panel.labels[0])}</span></div>"
    )


def _axis(panel: Panel, samples: list[np.ndarray]) -> tuple[np.ndarray, list[str]]:
    """Return the edges of the bins, and labels for the two ends and the middle."""
    if panel.form == "counts":
        edges = count_edges(panel.a, panel.b)
        return edges, tick_labels(np.linspace(edges[0] + 0.5, edges[-1] - 0.5, 3))
    low, high = bulk_range(samples)
    steps = np.linspace(0, 1, N_BINS + 1)
    edges = np.maximum.accumulate(low * (1 - steps) + high * steps)  # high - low may overflow.
    ends = np.unique(edges[:: N_BINS // 2])
    return edges, date_ticks(ends) if panel.form == "dates" else tick_labels(ends)


def _bin_shares(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return the share below the edges, in each bin, and above them."""
    bins = edges[:-1].searchsorted(values, "right") + (values > edges[-1])
    return np.bincount(bins, minlength=len(edges) + 1) / max(len(values), 1)


def _bins(heights: np.ndarray, colors: dict[str, str], ticks: list[str]) -> str:
    layers = "".join(
        '<div style="position:absolute;inset:0;display:flex;align-items:flex-end">'
        + "".join(_bar(height, color) for height in layer)
        + "</div>"
        for layer, color in zip(heights.T, colors.values(), strict=True)
    )
    labels = "".join(
        f'<span style="flex:1;text-align:{side}">{escape_text(tick)}</span>'
        for side, tick in zip(_TICK_SIDES[len(ticks)], ticks, strict=True)
    )
    return (
        f'<div style="flex:{len(heights) - 1} 1 auto">'
        f'<div style="position:relative;height:7em;border-bottom:1px solid #888">{layers}</div>'
        f'<div style="{_SMALL};display:flex;gap:0.5em">{labels}</div>'
        "</div>"
    )


def _bar(height: float, color: str) -> str:
    # The line on top shows through the other sample, and keeps the lowest bar visible.
    look = f"background:{color}66;border-top:2px solid {color}" if height else ""
    return f'<div style="flex:1;box-sizing:border-box;height:{height:.1f}%;{look}"></div>'
