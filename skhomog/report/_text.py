"""The report as one screen of text."""

import textwrap

from skhomog._wording import shorten
from skhomog.report._summary import JOINT_HEADING, ROWS_HEADING, Summary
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


def write_column_pvalue(pvalue: float) -> str:
    """Write a p-value for a table."""
    return f"<{SMALLEST_PVALUE:g}" if pvalue <= SMALLEST_PVALUE else f"{pvalue:.2g}"


def _lines(summary: Summary, n_shown: int) -> list[str]:
    lines = [*wrap(summary.verdict()), *wrap(summary.size()), *wrap(summary.setting())]
    # Warnings come before the details, which they can make moot.
    if summary.warnings:
        lines += ["", "Warnings:"]
        for warning in summary.warnings:
            lines += wrap(f"[{warning.code}] {warning.message}", "  ", 4)
    if summary.telling_rows:
        lines += ["", ROWS_HEADING]
        for line in summary.row_lines():
            lines += wrap(line, "  ", 4)
    lines += ["", *wrap(summary.columns_heading()), *_column_table(summary, n_shown)]
    if summary.joint:
        lines += ["", JOINT_HEADING]
        for finding in summary.joint:
            lines += wrap(finding.change, "  ", 4)
    return lines


def _column_table(summary: Summary, n_shown: int) -> list[str]:
    differing = summary.differing
    if not differing:
        return []
    cells = [("column", "adj. p", "AUC", "change")] + [
        (shorten(x.column, 24), write_column_pvalue(x.pvalue), f"{x.auc:.2f}", x.change)
        for x in differing[:n_shown]
    ]
    width = max(len(name) for name, *_ in cells)
    lines = []
    for name, pvalue, auc, change in cells:
        start = f"  {name:<{width}}  {pvalue:>8}  {auc:>4}  "
        lines += wrap(change, start, len(start))
    if len(differing) > n_shown:
        lines.append(f"  and {len(differing) - n_shown:,} more in report.columns")
    return lines


def wrap(text: str, start: str = "", indent: int = 0) -> list[str]:
    """Break a text into lines of the report's width."""
    return textwrap.wrap(
        text, _WIDTH, initial_indent=start, subsequent_indent=" " * indent, break_on_hyphens=False
    )
