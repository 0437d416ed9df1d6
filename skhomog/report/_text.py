"""The report as one screen of text."""

import textwrap

from skhomog._wording import shorten
from skhomog.report._summary import (
    DRIVERS_HEADING,
    JOINT_HEADING,
    ROWS_HEADING,
    SUBGROUPS_HEADING,
    Summary,
)
from skhomog.stats import SMALLEST_PVALUE

_WIDTH = 88
_MAX_LINES = 36
_MAX_COLUMNS = 8


def write_text(summary: Summary) -> str:
    """Write the report, with as many of the leading columns as fit."""
    for n_shown in range(_MAX_COLUMNS, 1, -1):
        lines = _lines(summary, n_shown)
        if len(lines) <= _MAX_LINES:
            break
    return "\n".join(lines)


def write_column_pvalue(pvalue: float, n_pairs: int = 1) -> str:
    """Write a p-value for a table. Its floor grows with the pairs that it was adjusted for."""
    floor = SMALLEST_PVALUE * n_pairs
    return f"<{floor:g}" if pvalue <= floor else f"{pvalue:.2g}"


def _lines(summary: Summary, n_shown: int) -> list[str]:
    lines = [line for text in (*summary.opening(), summary.setting()) for line in wrap(text)]
    # Warnings come before the details, which they can make moot.
    if summary.warnings:
        lines += ["", "Warnings:"]
        for warning in summary.warnings:
            lines += wrap(f"[{warning.code}] {warning.message}", "  ", 4)
    lines += _list(ROWS_HEADING, summary.row_lines())
    lines += _list(DRIVERS_HEADING, summary.driver_lines())
    lines += ["", *wrap(summary.columns_heading()), *_column_table(summary, n_shown)]
    # With few columns shown, the screen is short of room for these too.
    n_leads = max(n_shown - 2, 1)
    lines += _list(SUBGROUPS_HEADING, summary.subgroup_lines()[:n_leads])
    lines += wrap(summary.search_note())
    return lines + _list(JOINT_HEADING, [each.change for each in summary.joint][:n_leads])


def _list(heading: str, texts: list[str]) -> list[str]:
    return ["", heading, *(line for text in texts for line in wrap(text, "  ", 4))] if texts else []


def _column_table(summary: Summary, n_shown: int) -> list[str]:
    differing = summary.differing
    if not differing:
        return []
    cells = [("column", "adj. p", summary.column_size(differing[0])[0], "change")] + [
        (shorten(x.column, 24), write_column_pvalue(x.pvalue), summary.column_size(x)[1], x.change)
        for x in differing[:n_shown]
    ]
    width = max(len(name) for name, *_ in cells)
    lines = []
    for name, pvalue, size, change in cells:
        start = f"  {name:<{width}}  {pvalue:>8}  {size:>4}  "
        lines += wrap(change, start, len(start))
    if len(differing) > n_shown:
        lines.append(f"  and {len(differing) - n_shown:,} more in report.columns")
    return lines


def wrap(text: str, start: str = "", indent: int = 0) -> list[str]:
    """Break a text into lines of the report's width."""
    return textwrap.wrap(
        text, _WIDTH, initial_indent=start, subsequent_indent=" " * indent, break_on_hyphens=False
    )
