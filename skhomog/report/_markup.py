"""What all the HTML shares. It takes its colours from the page, and runs no script."""

from collections.abc import Iterable
from html import escape

from skhomog._cautions import ReportWarning

CELL = "text-align:left;padding:0.2em 1em 0.2em 0;overflow-wrap:anywhere"
NAME = f"{CELL};white-space:pre-wrap;min-width:7em"
NUMBER = "text-align:right;padding:0.2em 1em 0.2em 0;white-space:nowrap"
# The classes keep MathJax from reading a name with dollar signs as a formula.
_OPENING = (
    '<div class="skhomog-report tex2jax_ignore mathjax_ignore" '
    'style="font-family:sans-serif;line-height:1.4;max-width:56em">'
)


def escape_text(text: str) -> str:
    """Keep a user's text from being read as markup."""
    return escape(text).replace(" -&gt; ", " &rarr; ")


def write_box(lead: str, is_alert: bool, parts: Iterable[str]) -> str:
    """Put the leading sentence, marked if it calls for attention, above the other parts."""
    color = "#d55e00" if is_alert else "#888888"
    style = f"font-size:1.25em;padding:0.4em 0.6em;border-left:6px solid {color}"
    banner = f'<p style="{style};background:{color}22"><strong>{escape_text(lead)}</strong></p>'
    return "\n".join([_OPENING, banner, *parts, "</div>"])


def write_warning(warning: ReportWarning) -> str:
    """Write a warning with its code."""
    return (
        '<p style="border-left:4px solid #e69f00;padding-left:0.7em">'
        f"<code>{warning.code}</code> {escape_text(warning.message)}</p>"
    )


def write_table(headings: list[str], styles: list[str], rows: list[list[str]]) -> list[str]:
    """Lay out headings and cells that are markup already, with a style for each column."""

    def line(tag: str, cells: list[str]) -> str:
        pairs = zip(styles, cells, strict=True)
        inner = "".join(f'<{tag} style="{style}">{cell}</{tag}>' for style, cell in pairs)
        return f'<tr style="border-bottom:1px solid #8884">{inner}</tr>'

    lines = [line("th", headings), *(line("td", cells) for cells in rows)]
    return ['<table style="border-collapse:collapse">', *lines, "</table>"]


def write_page(box: str) -> str:
    """Make a file of its own. It is ASCII, so that it opens whatever encoding it is saved in."""
    page = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta name="color-scheme" content="light dark"><title>skhomog report</title></head>\n'
        f'<body style="max-width:56em;margin:2em auto;padding:0 1em">\n{box}\n</body></html>\n'
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()
