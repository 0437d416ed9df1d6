"""The sections of a report on two samples. To add one, list it in ``list_sections``."""

import math

import numpy as np

from skhomog._data import DAY, write_dates
from skhomog._explain import ColumnFinding, Panel
from skhomog._render import (
    BarChart,
    Chart,
    ChartSection,
    Field,
    Headline,
    Histogram,
    ListSection,
    Method,
    Paragraph,
    ScatterPlot,
    Section,
    ShareCell,
    TableSection,
    WarningSection,
    score_histogram,
)
from skhomog._stats import SMALLEST_PVALUE
from skhomog._utils import list_names, shorten
from skhomog.report._sentences import write_opening, write_setting
from skhomog.report._summary import Summary

_N_PRINTED_COLUMNS = 8  # With the opening and a warning, so many fill a screen.
_PANEL_SPAN = 2  # sixths of the figure, so that three panels fill a row


def list_sections(
    summary: Summary, scores: dict[str, np.ndarray], panels: list[Panel]
) -> list[Section]:
    """List the sections in order. Warnings come before the details, which they can make moot."""
    headline, *opening = write_opening(summary)
    is_alert = summary.sign_off.word != "within" if summary.sign_off else summary.reject
    return [
        Headline(headline, is_alert),
        *map(Paragraph, opening),
        WarningSection(summary.warnings),
        _scores(summary, scores),
        ListSection("The most telling rows (report.scores has more):", _row_lines(summary)),
        ListSection(
            "How much of the shift a few columns account for, as a running total:",
            _driver_lines(summary),
        ),
        _columns(summary),
        ChartSection([_chart(x, summary.names) for x in panels], [_PANEL_SPAN] * len(panels)),
        _subgroups(summary),
        ListSection(
            "Leads on how columns move together, which may be chance:",
            [each.change for each in summary.joint],
        ),
        Method(write_setting(summary)),
    ]


def write_adjusted_pvalue(pvalue: float, n_pairs: int = 1) -> str:
    """Write a p-value for a table. Its floor grows with the pairs that it was adjusted for."""
    floor = SMALLEST_PVALUE * n_pairs
    return f"<{floor:g}" if pvalue <= floor else f"{pvalue:.2g}"


def _scores(summary: Summary, scores: dict[str, np.ndarray]) -> ChartSection:
    roc = summary.held_out._roc_curves()._replace(names=summary.names)
    if not summary.has_auc:
        roc = roc._replace(title=f"Too few {summary.unit}s to tell")
    if summary.is_paired:
        roc = roc._replace(note=f", within {summary.unit}s")
    is_b = scores["sample"] == "b"
    sides = scores["score"][~is_b], scores["score"][is_b]
    histogram = score_histogram(
        f"Held-out scores of rows: higher is more like {summary.names[1]}", sides, summary.names
    )
    caption = summary.verdict() if summary.sign_off else ""
    return ChartSection([roc, histogram], (2, 4), is_on_page=False, caption=caption)


def _columns(summary: Summary) -> TableSection:
    def size(finding: ColumnFinding) -> str:
        if summary.gaps:
            return f"{finding.gap:.{0 if finding.gap >= 0.0995 else 1}%}"
        return f"{finding.auc:.2f}" if summary.has_auc else ""

    fields = [
        Field("column", width=24),
        Field("adj. p", is_number=True),
        Field("gap" if summary.gaps else "AUC", is_number=True),
        Field("change"),
    ]
    rows = [
        [shorten(x.column, 60), write_adjusted_pvalue(x.pvalue), size(x), x.change]
        for x in summary.differing
    ]
    heading = _columns_heading(summary)
    return TableSection(
        heading, fields, rows, "report.columns", _N_PRINTED_COLUMNS, may_shrink=True
    )


def _subgroups(summary: Summary) -> Section:
    if not (subgroups := summary.subgroups):
        is_barred = summary.reject and summary.has_sought_subgroups is False
        note = "No subgroups were sought: that needs independent, unweighted and unpaired rows."
        return Paragraph(note if is_barred else "", is_aside=True)
    # In print, one of a single column would only repeat what that column's row says.
    is_single = [len(each.columns) == 1 for each in subgroups]
    return TableSection(
        "Subgroups that grew or shrank (found on some rows, confirmed on the others):",
        [Field("rows where"), Field("adj. p", is_number=True), Field("share")],
        [
            [
                x.rule,
                write_adjusted_pvalue(x.pvalue),
                ShareCell(x.share_a, x.share_b, summary.names),
            ]
            for x in subgroups
        ],
        "report.subgroups",
        n_printed=is_single.count(False),
        priority=np.argsort(is_single, kind="stable").tolist(),
    )


def _chart(panel: Panel, names: tuple[str, str]) -> Chart:
    title, labels, a, b = panel.title, panel.labels, panel.a, panel.b
    if panel.form == "categories":
        return BarChart(title, labels, a, b, names)
    if panel.form == "points":
        return ScatterPlot(title, labels, a, b)
    if panel.form == "changes":
        return Histogram(title, labels[0], [b], [""], guide=0)
    write = _date_ticks if panel.form == "dates" else None
    return Histogram(title, labels[0], [a, b], names, write=write, is_whole=panel.form == "counts")


def _date_ticks(seconds: np.ndarray) -> list[str]:
    """Write dates as days or as seconds, if that still tells the ticks apart."""
    step = np.diff(seconds).min(initial=np.inf)
    unit = next((unit for unit in (DAY, 1) if step >= unit), 1e-6)
    return write_dates(seconds // unit * unit)


def _row_lines(summary: Summary) -> list[str]:
    """Point to the most telling rows, if the report has any."""
    rows, names = summary.telling_rows or {}, dict(zip("ab", summary.names, strict=True))
    return [
        f"Rows of {names[side]} least like {names[other]}: {', '.join(map(shorten, rows[side]))}"
        for side, other in ("ba", "ab")
        if side in rows
    ]


def _driver_lines(summary: Summary) -> list[str]:
    """Name the drivers, where that says more than the list of columns does."""
    if len(summary.drivers) == len(summary.differing) == 1:
        return []
    lines: list[str] = []
    for each in summary.drivers:
        copies = f" (or, much the same, {list_names(each.near_copies)})" if each.near_copies else ""
        share = "" if math.isnan(each.explained) else f": {each.explained:.0%}"
        name = f"with {shorten(each.column)} too" if lines else f"{shorten(each.column)} alone"
        lines.append(f"{name}{copies}{share}")
    return lines


def _columns_heading(summary: Summary) -> str:
    """Introduce the columns that differ, or say that none does."""
    count = f"{len(summary.differing):,} of {len(summary.columns):,}"
    if not summary.columns:
        return "Columns were not compared: the rows are not a table that skhomog can encode."
    if summary.differing and summary.reject:
        is_weighted = summary.given or summary.effective_size
        a, b = summary.names
        return f"Columns that differ ({count}), from {a} to {b}{', weighted' * bool(is_weighted)}:"
    if summary.differing:
        return f"Columns that stand out alone ({count}), though the whole table does not:"
    if summary.reject and len(summary.columns) > 1 and not (summary.joint or summary.warnings):
        return "No single column stands out: the difference may be spread over several."
    return "No single column stands out."
