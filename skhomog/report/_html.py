"""The report as HTML."""

from skhomog._wording import shorten
from skhomog.report._charts import write_charts, write_shares_as_bars
from skhomog.report._markup import (
    CELL,
    NAME,
    NUMBER,
    escape_text,
    write_box,
    write_table,
    write_warning,
)
from skhomog.report._panels import Panel
from skhomog.report._summary import (
    DRIVERS_HEADING,
    JOINT_HEADING,
    ROWS_HEADING,
    SUBGROUPS_HEADING,
    Summary,
)
from skhomog.report._text import write_column_pvalue

_MAX_COLUMNS = 20
_BARS = f"{CELL};min-width:11em"


def write_html(summary: Summary, panels: list[Panel]) -> str:
    """Write the report."""
    lead, *others = summary.opening()
    is_alert = summary.sign_off.word != "within" if summary.sign_off else summary.reject
    parts = [
        *(f"<p>{escape_text(text)}</p>" for text in others),
        f'<p style="opacity:0.75">{escape_text(summary.setting())}</p>',
        *map(write_warning, summary.warnings),
        *_list(ROWS_HEADING, summary.row_lines()),
        *_list(DRIVERS_HEADING, summary.driver_lines()),
        _heading(summary.columns_heading()),
        *write_charts(panels),
        *_columns(summary),
        *_subgroups(summary),
        *_list(JOINT_HEADING, [each.change for each in summary.joint]),
    ]
    return write_box(lead, is_alert, parts)


def _columns(summary: Summary) -> list[str]:
    if not (differing := summary.differing):
        return []
    measure = summary.column_size(differing[0])[0].replace("gap", "Gap")
    rows = [
        [
            escape_text(shorten(x.column, 60)),
            escape_text(write_column_pvalue(x.pvalue)),
            summary.column_size(x)[1],
            escape_text(x.change),
        ]
        for x in differing[:_MAX_COLUMNS]
    ]
    parts = write_table(
        ["Column", "Adjusted p", measure, "Change"], [NAME, NUMBER, NUMBER, CELL], rows
    )
    if (n_more := len(differing) - _MAX_COLUMNS) > 0:
        parts.append(f"<p>And {n_more:,} more in <code>report.columns</code>.</p>")
    return parts


def _subgroups(summary: Summary) -> list[str]:
    if not (subgroups := summary.subgroups):
        return [f'<p style="opacity:0.75">{summary.search_note()}</p>'] * bool(
            summary.search_note()
        )
    largest = max(max(x.share_a, x.share_b) for x in subgroups)
    rows = [
        [
            escape_text(x.rule),
            escape_text(write_column_pvalue(x.pvalue)),
            write_shares_as_bars((x.share_a, x.share_b), largest),
        ]
        for x in subgroups
    ]
    table = write_table(["Rule", "Adjusted p", "Share of the rows"], [CELL, NUMBER, _BARS], rows)
    return [_heading(SUBGROUPS_HEADING), *table]


def _heading(text: str) -> str:
    return f'<p style="margin-top:1.5em"><strong>{escape_text(text)}</strong></p>'


def _list(heading: str, texts: list[str]) -> list[str]:
    items = "".join(f"<li>{escape_text(text)}</li>" for text in texts)
    return [_heading(heading), f"<ul>{items}</ul>"] if texts else []
