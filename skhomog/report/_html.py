"""The report as HTML for notebooks. It takes its colours from the page, and runs no script."""

from html import escape

from skhomog._wording import shorten
from skhomog.report._summary import (
    DRIVERS_HEADING,
    JOINT_HEADING,
    ROWS_HEADING,
    SUBGROUPS_HEADING,
    Summary,
)
from skhomog.report._text import write_column_pvalue

_MAX_COLUMNS = 20
CELL = "text-align:left;padding:0.2em 1em 0.2em 0;overflow-wrap:anywhere"
_NAME = "text-align:left;padding:0.2em 1em 0.2em 0;white-space:pre"
_NUMBER = "text-align:right;padding:0.2em 1em 0.2em 0;white-space:nowrap"
WARNING = "border-left:4px solid #e69f00;padding-left:0.7em"
# The classes keep MathJax from reading a name with dollar signs as a formula.
OPENING = (
    '<div class="skhomog-report tex2jax_ignore mathjax_ignore" '
    'style="font-family:sans-serif;line-height:1.4;max-width:56em">'
)


def write_html(summary: Summary) -> str:
    """Write the report."""
    lead, *others = map(escape_text, summary.opening())
    parts = [
        OPENING,
        f'<p style="font-size:1.25em"><strong>{lead}</strong></p>',
        *(f"<p>{text}</p>" for text in others),
        f'<p style="opacity:0.75">{escape_text(summary.setting())}</p>',
        *(
            f'<p style="{WARNING}"><code>{each.code}</code> {escape_text(each.message)}</p>'
            for each in summary.warnings
        ),
        *_list(ROWS_HEADING, summary.row_lines()),
        *_list(DRIVERS_HEADING, summary.driver_lines()),
        f"<p><strong>{escape_text(summary.columns_heading())}</strong></p>",
    ]
    if differing := summary.differing:
        parts += ['<table style="border-collapse:collapse">']
        measure = summary.column_size(differing[0])[0].replace("gap", "Gap")
        parts += [_row("th", "Column", "Adjusted p", measure, "Change")]
        parts += [
            _row(
                "td",
                shorten(x.column, 60),
                write_column_pvalue(x.pvalue),
                summary.column_size(x)[1],
                x.change,
            )
            for x in differing[:_MAX_COLUMNS]
        ]
        parts += ["</table>"]
        if (n_more := len(differing) - _MAX_COLUMNS) > 0:
            parts += [f"<p>And {n_more:,} more in <code>report.columns</code>.</p>"]
    parts += _list(SUBGROUPS_HEADING, summary.subgroup_lines())
    parts += _list(JOINT_HEADING, [each.change for each in summary.joint])
    return "\n".join([*parts, "</div>"])


def _list(heading: str, texts: list[str]) -> list[str]:
    items = "".join(f"<li>{escape_text(text)}</li>" for text in texts)
    return [f"<p><strong>{heading}</strong></p>", f"<ul>{items}</ul>"] if texts else []


def _row(tag: str, *texts: str) -> str:
    cells = (
        f'<{tag} style="{style}">{escape_text(text)}</{tag}>'
        for text, style in zip(texts, (_NAME, _NUMBER, _NUMBER, CELL), strict=True)
    )
    return f'<tr style="border-bottom:1px solid #8884">{"".join(cells)}</tr>'


def escape_text(text: str) -> str:
    """Keep a user's text from being read as markup."""
    return escape(text).replace(" -&gt; ", " &rarr; ")
