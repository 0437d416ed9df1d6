"""Sections as a figure. matplotlib is imported only when something is drawn."""

import textwrap
from numbers import Real
from typing import Any

import numpy as np

from skhomog._render._charts import (
    BandChart,
    BarChart,
    Chart,
    DotPlot,
    Histogram,
    IntervalPlot,
    RateCurve,
    RocCurves,
    ScatterPlot,
    StepChart,
    drawable_scale,
)
from skhomog._render._sections import ChartSection, Headline, Section, WarningSection

_COLORS, _SINGLE_COLOR = ("C0", "C1"), "C2"  # of a and b, and of what belongs to neither
_GUIDE = {"color": "grey", "linestyle": ":"}
_N_SPANS = 6  # across a figure, which two charts or three can share equally
_WIDTH, _SINGLE_WIDTH, _ROW_HEIGHT = 11, 8, 3.6  # inches, which fit a page and a slide
_BAND_HEIGHT = 2.2  # inches, so that three courses over time fit above each other
_LABEL_HEIGHT = 0.3  # inches, for each row of a chart that lists labels
_TITLE_WIDTH, _CHART_TITLE_WIDTH = 90, 38  # characters that fit the figure, and a third of it


def draw_figure(sections: list[Section]) -> Any:
    """Draw each row of charts, under the headline and the warnings' codes."""
    rows = [each for each in sections if isinstance(each, ChartSection) and each.charts]
    heights = [max(map(_height, row.charts)) for row in rows]
    width = _WIDTH if any(len(row.charts) > 1 for row in rows) else _SINGLE_WIDTH
    figure = import_pyplot().figure(figsize=(width, sum(heights) + 0.4), layout="constrained")
    grid = figure.add_gridspec(len(rows), _N_SPANS, height_ratios=heights)
    for place, row in enumerate(rows):
        spans = row.spans or [_N_SPANS // len(row.charts)] * len(row.charts)
        start = (_N_SPANS - sum(spans)) // 2
        for chart, span in zip(row.charts, spans, strict=True):
            draw_chart(figure.add_subplot(grid[place, start : start + span]), chart, span)
            start += span
    texts = [x.text for x in sections if isinstance(x, Headline)] + [x.caption for x in rows]
    codes = [x.code for each in sections if isinstance(each, WarningSection) for x in each.warnings]
    texts += [f"Warnings: {', '.join(codes)}"] * bool(codes)
    lines = (line for text in texts for line in textwrap.wrap(text, _TITLE_WIDTH))
    figure.suptitle("\n".join(map(plain_text, lines)))
    return figure


def draw_chart(ax: Any, chart: Chart, span: int = _N_SPANS) -> None:
    """Draw one chart on some axes, which are ``span`` sixths of a figure wide."""
    match chart:
        case Histogram():
            _draw_histogram(ax, chart)
        case BarChart():
            _draw_bars(ax, chart)
        case ScatterPlot():
            _draw_points(ax, chart)
        case RocCurves():
            _draw_roc(ax, chart)
        case RateCurve():
            draw_rates(ax, chart)
        case DotPlot():
            _draw_dots(ax, chart)
        case IntervalPlot():
            _draw_intervals(ax, chart)
        case StepChart():
            _draw_steps(ax, chart)
        case BandChart():
            _draw_band(ax, chart)
    if title := getattr(chart, "title", ""):
        width = _CHART_TITLE_WIDTH * span // 2
        lines = textwrap.wrap(title, width, max_lines=3, break_on_hyphens=False)
        ax.set_title("\n".join(map(plain_text, lines)), fontsize="medium")


def draw_rates(ax: Any, chart: RateCurve) -> Any:
    """Draw a curve and return its line. Values that are not numbers get separate points."""
    values, rate, (low, high) = chart.values, chart.rate, chart.interval
    label = None if chart.name is None else plain_text(chart.name)
    if len(values) > 1 and all(isinstance(value, Real) for value in values):
        order = np.argsort(values)
        places = np.asarray(values, dtype=float)[order]
        (line,) = ax.plot(places, rate[order], "o-", label=label)
        ax.fill_between(places, low[order], high[order], color=(line.get_color(), 0.2), lw=0)
    else:
        names = [plain_text(value) for value in values]
        (line,) = ax.plot(names, rate, "o", label=label)
        ax.vlines(names, low, high, color=line.get_color())
    ax.axhline(chart.alpha, **_GUIDE)
    ax.set(xlabel=plain_text(chart.xlabel), ylabel="Power", ylim=(-0.02, 1.02))
    if label:
        ax.legend()
    return line


def import_pyplot() -> Any:
    """Return ``matplotlib.pyplot``, or say how to install it."""
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError(
            "Plotting needs matplotlib. Install the plot extra: pip install 'skhomog[plot]'."
        ) from error
    return plt


def plain_text(name: Any) -> str:
    """Return a label that shows as typed: ``$`` would start a formula, ``_`` hide an entry."""
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def _height(chart: Chart) -> float:
    if isinstance(chart, DotPlot | IntervalPlot):
        return 1.6 + _LABEL_HEIGHT * len(chart.values)
    return _BAND_HEIGHT if isinstance(chart, BandChart) else _ROW_HEIGHT


def _draw_histogram(ax: Any, chart: Histogram) -> None:
    bins, colors = chart.bins(), _COLORS if len(chart.samples) > 1 else (_SINGLE_COLOR,)
    edges, width = bins.edges, bins.edges[1] - bins.edges[0]
    offsets = np.arange(len(colors)) - (len(colors) - 1) / 2  # of bars side by side
    for shares, name, color, offset in zip(bins.shares, chart.names, colors, offsets, strict=True):
        label = plain_text(name)
        if bins.is_discrete:
            ax.bar(edges[:-1] + 0.5 + 0.4 * offset, shares[1:-1], 0.4, color=color, label=label)
        else:
            look = {"fill": True, "facecolor": (color, 0.4), "edgecolor": color}
            ax.stairs(shares[1:-1], edges, label=label, **look)
    ends = edges[0] - 2 * width, edges[-1] + 2 * width
    for place, heights, label in zip(ends, bins.shares.T[[0, -1]], bins.end_labels, strict=True):
        if heights.any():
            ax.bar(place + width * offsets, heights, width, color=colors, hatch="///", ec="white")
            top = place, heights.max()
            ax.annotate(label, top, (0, 2), textcoords="offset points", ha="center")
    if not bins.has_plain_axis:
        ax.set_xticks(bins.ticks, bins.tick_labels)
    if chart.write:
        for label in ax.get_xticklabels():
            label.set(rotation=30, size="small", horizontalalignment="right")
    if bins.is_discrete:
        ax.set_xlim(edges[0] - 0.5, edges[-1] + 0.5)
    elif chart.guide is not None:
        ax.axvline(chart.guide, **_GUIDE)
    ax.set(xlabel=plain_text(bins.xlabel), ylabel="Share of the sample")
    if chart.has_legend:
        ax.set_ymargin(0.25)  # Room for it above the tallest bar.
        ax.legend()


def _draw_bars(ax: Any, chart: BarChart) -> None:
    places = np.arange(len(chart.labels))
    for side, (shares, offset) in enumerate([(chart.a, -0.2), (chart.b, 0.2)]):
        label = plain_text(chart.names[side])
        ax.barh(places + offset, shares, 0.4, color=_COLORS[side], label=label)
    if chart.has_legend:
        ax.legend()
    ax.set_yticks(places, list(map(plain_text, chart.labels)))
    ax.invert_yaxis()
    ax.set_xlabel("Share of the sample")


def _draw_points(ax: Any, chart: ScatterPlot) -> None:
    scales, notes = zip(*map(drawable_scale, np.hstack([chart.a, chart.b])), strict=True)
    for points, color in zip((chart.a, chart.b), _COLORS, strict=True):
        ax.scatter(*(points.T / scales).T, s=7, color=color, alpha=0.5, linewidths=0)
    xlabel, ylabel = (plain_text(x) + note for x, note in zip(chart.labels, notes, strict=True))
    ax.set(xlabel=xlabel, ylabel=ylabel)


def _draw_roc(ax: Any, chart: RocCurves) -> None:
    opacity = max(len(chart.counts) ** -0.5, 0.2)
    for sides in chart.counts:
        in_a, in_b = (np.append(0, counts[::-1].cumsum()) / counts.sum() for counts in sides)
        ax.plot(in_a, in_b, color=_SINGLE_COLOR, alpha=opacity)
    ax.plot([0, 1], [0, 1], **_GUIDE)
    limits = -0.01, 1.01
    xlabel, ylabel = (plain_text(f"Share of {name} above the cut") for name in chart.names)
    ax.set(xlabel=xlabel + chart.note, ylabel=ylabel, xlim=limits, ylim=limits)


def _draw_dots(ax: Any, chart: DotPlot) -> None:
    values, places = chart.values, np.arange(len(chart.labels))
    end = 1.1 * values[np.isfinite(values)].max(initial=2 * chart.guide)
    color = None if chart.names else _COLORS[0]
    dots = [ax.scatter(own.clip(max=end), places, color=color, alpha=0.8) for own in values.T]
    if (is_infinite := np.isinf(values).any(axis=1)).any():
        ax.scatter([end] * is_infinite.sum(), places[is_infinite], s=120, c="black", marker=">")
    if chart.names:
        ax.figure.legend(dots, list(map(plain_text, chart.names)), loc="outside right center")
    ax.axvline(chart.guide, **_GUIDE)
    ax.set_yticks(places, list(map(plain_text, chart.labels)))
    ax.grid(axis="y", alpha=0.3)
    note = "; an arrow is infinite" * bool(is_infinite.any())
    ax.set(xlim=(-0.02 * end, 1.02 * end), xlabel=chart.xlabel + note)


def _draw_intervals(ax: Any, chart: IntervalPlot) -> None:
    places = np.arange(len(chart.values))
    if not np.isnan(chart.guide):
        ax.axvline(chart.guide, **_GUIDE)
        ax.plot(chart.values, places + 0.25, "|", color="grey", alpha=0.6)
        ax.errorbar(chart.values.mean(axis=1), places, xerr=chart.margins, fmt="o", capsize=3)
    ax.set_yticks(places, list(map(plain_text, chart.labels)))
    ax.set(xlabel=chart.xlabel, ylim=(len(places) - 0.4, -0.6))
    ax.locator_params(axis="x", nbins=5)


def _draw_steps(ax: Any, chart: StepChart) -> None:
    places, is_step = np.arange(len(chart.labels)), chart.starts != chart.ends
    ax.plot(chart.ends[~is_step], places[~is_step], "o", color="black")
    widths = (chart.ends - chart.starts)[is_step]
    colors = ["C3" if (width > 0) == chart.is_loss else "C2" for width in widths]
    ax.barh(places[is_step], widths, 0.5, chart.starts[is_step], color=colors, alpha=0.6)
    shown = np.append(chart.ends, chart.intervals[np.isfinite(chart.intervals)])
    room = 0.08 * (np.ptp(shown) or 1)
    limits = shown.min() - room, shown.max() + room  # An endless interval runs to the edge.
    ax.hlines(places, *chart.intervals.clip(*limits).T, color="black", linewidth=1)
    ax.set_yticks(places, list(map(plain_text, chart.labels)))
    better = "lower" if chart.is_loss else "higher"
    xlabel = f"{plain_text(chart.xlabel)} ({better} is better), with 95% intervals"
    ax.set(xlabel=xlabel, xlim=limits, ylim=(len(places) - 0.4, -0.6))


def _draw_band(ax: Any, chart: BandChart) -> None:
    places = (np.arange(len(chart.values)) + 0.5) / len(chart.values)
    scale, note = drawable_scale(np.append(chart.values, chart.band))
    ax.fill_between(places, *chart.band / scale, color=(_COLORS[0], 0.2), lw=0, step="mid")
    ax.plot(places, chart.values / scale, ".", color=_COLORS[0])
    for place, earliest, latest in chart.changes:
        ax.axvspan(earliest, latest, color=("C3", 0.2), lw=0)
        ax.axvline(place, color="C3", linewidth=1)
    ax.set_xticks(np.linspace(0, 1, len(chart.ends)), list(map(plain_text, chart.ends)))
    low, high = ax.get_ylim()
    ticks = np.array([x for x in ax.get_yticks() if low <= x <= high])
    ax.set_yticks(ticks, chart.write(ticks))
    ax.set(xlim=(0, 1), ylabel=note)
