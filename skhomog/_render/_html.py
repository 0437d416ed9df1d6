"""Sections as HTML. It takes its colours from the page, and needs no script, image or library."""

from collections.abc import Sequence
from html import escape

import numpy as np

from skhomog._render._charts import BandChart, BarChart, Histogram
from skhomog._render._sections import (
    ChartSection,
    Field,
    Headline,
    ListSection,
    Method,
    Paragraph,
    Section,
    ShareCell,
    TableSection,
    WarningSection,
)
from skhomog._utils import write_shares

_MAX_ROWS = 60  # of a table. Whoever wants more is better served by the data frame.
_MIN_WIDTH = 16  # characters. On a narrow screen a table scrolls, or its words would break up.
# The figure's blue, orange and green. All show on white and on black.
_COLORS, _SINGLE_COLOR = ("#2f87c8", "#ff7f0e"), "#2ca02c"
_ALERT = "#d55e00"  # a red that the colour-blind can tell from those

# Styles are inline, since a notebook may drop a style sheet.
_SMALL, _FAINT = "font-size:0.85em", "opacity:0.75"
_CELL = "text-align:left;padding:0.2em 1em 0.2em 0;overflow-wrap:anywhere"
_NAME = f"{_CELL};white-space:pre-wrap"
_NUMBER = "text-align:right;padding:0.2em 1em 0.2em 0;white-space:nowrap"
# The classes keep MathJax from reading a name with dollar signs as a formula.
_OPENING = (
    '<div class="skhomog-report tex2jax_ignore mathjax_ignore" '
    'style="font-family:sans-serif;line-height:1.4;max-width:56em">'
)


def write_html(sections: list[Section]) -> str:
    """Write the sections in a box, for a notebook."""
    return "\n".join([_OPENING, *(part for each in sections for part in _parts(each)), "</div>"])


def write_page(box: str) -> str:
    """Make a file of its own. It is ASCII, so that it opens whatever encoding it is saved in."""
    page = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta name="color-scheme" content="light dark"><title>skhomog report</title></head>\n'
        f'<body style="max-width:56em;margin:2em auto;padding:0 1em">\n{box}\n</body></html>\n'
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _parts(section: Section) -> list[str]:
    match section:
        case Headline(text, is_alert):
            color = _ALERT if is_alert else "#888888"
            style = f"font-size:1.25em;padding:0.4em 0.6em;border-left:6px solid {color}"
            return [f'<p style="{style};background:{color}22"><strong>{_escape(text)}</strong></p>']
        case Paragraph(text, is_aside) if text:
            return [_paragraph(text, is_aside)]
        case Method(text) if text:
            return [_paragraph(text, True)]
        case WarningSection(warnings):
            return [
                '<p style="border-left:4px solid #e69f00;padding-left:0.7em">'
                f"<code>{each.code}</code> {_escape(each.message)}</p>"
                for each in warnings
            ]
        case ListSection(heading, items) if items:
            listed = "".join(f"<li>{_escape(item)}</li>" for item in items)
            return [*_heading(heading), f"<ul>{listed}</ul>"]
        case TableSection():
            return [*_heading(section.heading), *_table(section)]
        case ChartSection(charts) if section.is_on_page:
            return _charts([x for x in charts if isinstance(x, Histogram | BarChart | BandChart)])
    return []


def _escape(text: str) -> str:
    """Keep a user's text from being read as markup."""
    return escape(text).replace(" -&gt; ", " &rarr; ")


def _paragraph(text: str, is_aside: bool = False) -> str:
    return f'<p style="{_FAINT}">{_escape(text)}</p>' if is_aside else f"<p>{_escape(text)}</p>"


def _heading(text: str) -> list[str]:
    return [f'<p style="margin-top:1.5em"><strong>{_escape(text)}</strong></p>'] if text else []


def _table(table: TableSection) -> list[str]:
    if not (rows := table.leading(_MAX_ROWS)):
        return []
    styles = list(map(_style, table.fields, zip(*rows, strict=True)))
    largest = max((max(x[:2]) for row in rows for x in row if isinstance(x, ShareCell)), default=1)

    def line(tag: str, cells: Sequence[str | ShareCell]) -> str:
        texts = (
            _two_bars(x.a, x.b, largest, x.names) if isinstance(x, ShareCell) else _escape(x)
            for x in cells
        )
        pairs = zip(styles, texts, strict=True)
        inner = "".join(f'<{tag} style="{style}">{text}</{tag}>' for style, text in pairs)
        return f'<tr style="border-bottom:1px solid #8884">{inner}</tr>'

    lines = [line("th", [field.name for field in table.fields]), *(line("td", x) for x in rows)]
    opening = '<div style="overflow-x:auto"><table style="border-collapse:collapse">'
    parts = [opening, *lines, "</table></div>"]
    if n_more := len(table.rows) - len(rows):
        parts.append(f"<p>And {n_more:,} more in <code>{table.source}</code>.</p>")
    return [*parts, _paragraph(table.note)] if table.note else parts


def _style(field: Field, cells: Sequence[str | ShareCell]) -> str:
    if field.is_number:
        return _NUMBER
    longest = max(len(x) for x in (field.name, *cells) if isinstance(x, str))
    return f"{_NAME if field.width else _CELL};min-width:{min(longest + 1, _MIN_WIDTH)}ch"


def _charts(charts: list[Histogram | BarChart | BandChart]) -> list[str]:
    figures = [
        '<figure style="flex:1 1 16em;max-width:27em;min-width:0;margin:0">'
        '<figcaption style="min-height:2.8em;margin-bottom:0.4em;overflow-wrap:anywhere">'
        f"{_escape(chart.title)}</figcaption>"
        f"{_chart(chart)}</figure>"
        for chart in charts
    ]
    row = '<div style="display:flex;flex-wrap:wrap;gap:1em 2em;margin:1em 0">'
    return [row, *figures, "</div>"] if figures else []


def _chart(chart: Histogram | BarChart | BandChart) -> str:
    if isinstance(chart, BandChart):
        return _band_chart(chart)
    return _bar_chart(chart) if isinstance(chart, BarChart) else _histogram(chart)


def _band_chart(chart: BandChart) -> str:
    lines = np.vstack([chart.values, chart.band])
    low, high = np.nanmin(lines), np.nanmax(lines)
    # In percent of the box, from its top.
    values, lower, upper = 97 - 94 * (lines - low) / (high - low or 1)
    width = 100 / len(values)
    places = width * (np.arange(len(values)) + 0.5)
    shapes = [
        f'<rect x="{x - width / 2:.4f}%" y="{top:.1f}%" width="{width:.4f}%" '
        f'height="{bottom - top:.1f}%" fill="{_COLORS[0]}44" shape-rendering="crispEdges"/>'
        for x, bottom, top in zip(places, lower, upper, strict=True)
        if bottom >= top
    ]
    shapes += [
        f'<circle cx="{x:.2f}%" cy="{y:.1f}%" r="{2 + marked}" '
        f'fill="{_ALERT if marked else _COLORS[0]}"/>'
        for x, y, marked in zip(places, values, chart.is_marked.tolist(), strict=True)
        if not np.isnan(y)
    ]
    shapes += [
        f'<rect x="{low:.2%}" width="{high - low:.2%}" height="100%" fill="{_ALERT}33"/>'
        f'<line x1="{x:.2%}" x2="{x:.2%}" y2="100%" stroke="{_ALERT}"/>'
        for x, low, high in chart.changes
    ]
    ticks, ends = (
        "".join(f"<span>{_escape(text)}</span>" for text in texts)
        for texts in (chart.write(np.array([high, low])), chart.ends)
    )
    spread = f"{_SMALL};display:flex;justify-content:space-between"
    return (
        '<div style="display:grid;grid-template-columns:auto 1fr;gap:0 0.4em">'
        f'<div style="{spread};flex-direction:column;text-align:right">{ticks}</div>'
        f'<svg style="width:100%;height:8em;border-bottom:1px solid #888">{"".join(shapes)}</svg>'
        f'<div></div><div style="{spread}">{ends}</div></div>'
    )


def _two_bars(in_a: float, in_b: float, largest: float, names: Sequence[str]) -> str:
    """Draw a's share above b's, each with its figure."""
    texts = write_shares(in_a, in_b).split(" -> ")
    return "".join(
        f'<div style="{_SMALL};line-height:1.15;white-space:nowrap;min-width:11em">'
        f'<span style="display:inline-block;height:0.75em;background:{color};'
        f'width:{60 * share / largest:.1f}%"></span> {_escape(side)} {text}</div>'
        for side, color, share, text in zip(names, _COLORS, (in_a, in_b), texts, strict=True)
    )


def _bar_chart(chart: BarChart) -> str:
    largest = max(chart.a.max(initial=0), chart.b.max(initial=0)) or 1.0
    cells = "".join(
        f'<div style="{_SMALL};text-align:right;overflow-wrap:anywhere">{_escape(label)}</div>'
        f"<div>{_two_bars(a, b, largest, chart.names)}</div>"
        for label, a, b in zip(chart.labels, chart.a, chart.b, strict=True)
    )
    grid = "display:grid;grid-template-columns:fit-content(45%) 1fr;gap:0.3em 0.6em"
    return f'<div style="{grid};align-items:center">{cells}</div>'


def _histogram(chart: Histogram) -> str:
    bins, colors = chart.bins(), _COLORS if len(chart.samples) > 1 else (_SINGLE_COLOR,)
    heights, labels = 100 * bins.shares / bins.shares.max(), bins.tick_labels
    if bins.is_discrete:
        by_place = dict(zip(bins.ticks.tolist(), labels, strict=True))
        labels = [by_place.get(place, "") for place in range(len(bins.edges) - 1)]
    parts = [_columns(heights[:, 1:-1], colors, labels)]
    if heights[:, 0].any():
        parts.insert(0, _columns(heights[:, :1], colors, bins.end_labels[:1]))
    if heights[:, -1].any():
        parts.append(_columns(heights[:, -1:], colors, bins.end_labels[1:]))
    keys = " ".join(
        f'<span style="color:{color}">&#9632;</span> {_escape(name)}'
        for color, name in zip(colors, chart.names, strict=True)
    )
    return (
        f'<div style="display:flex;gap:0.6em">{"".join(parts)}</div>'
        f'<div style="{_SMALL}">{keys} <span style="{_FAINT}">&nbsp; '
        f"{_escape(bins.xlabel)}</span></div>"
    )


def _columns(heights: np.ndarray, colors: Sequence[str], labels: Sequence[str]) -> str:
    """Overlay each sample's columns, and spread the labels from one end to the other."""
    layers = "".join(
        '<div style="position:absolute;inset:0;display:flex;align-items:flex-end">'
        + "".join(_column(height, color) for height in layer)
        + "</div>"
        for layer, color in zip(heights, colors, strict=True)
    )
    sides = ["center"] * len(labels)
    if 1 < len(labels) < heights.shape[1]:  # They mark the ends, and not the middles of columns.
        sides[0], sides[-1] = "flex-start", "flex-end"
    # A label may spill out of its share of the axis, but a lone one sets its column's width.
    box = f"display:flex;flex:1;white-space:nowrap{';width:0' * (len(labels) > 1)}"
    ticks = "".join(
        f'<span style="{box};justify-content:{side}">{_escape(label)}</span>'
        for side, label in zip(sides, labels, strict=True)
    )
    return (
        f'<div style="flex:{heights.shape[1]} 1 auto">'
        f'<div style="position:relative;height:7em;border-bottom:1px solid #888">{layers}</div>'
        f'<div style="{_SMALL};display:flex">{ticks}</div>'
        "</div>"
    )


def _column(height: float, color: str) -> str:
    # The line on top shows through the other sample, and keeps the lowest bar visible.
    look = f"background:{color}66;border-top:2px solid {color}" if height else ""
    return f'<div style="flex:1;box-sizing:border-box;height:{height:.1f}%;{look}"></div>'
