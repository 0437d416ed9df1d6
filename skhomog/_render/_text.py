"""Sections as one screen of text."""

import textwrap
from collections.abc import Sequence
from functools import partial
from itertools import zip_longest

from skhomog._render._sections import (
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
from skhomog._utils import shorten, write_shares

_WIDTH, _MAX_LINES = 88, 36  # of a notebook's cell, or of a small terminal
_MAX_CUT = 6  # rows that a table may lose to fit. It starts from eight, and two still say a lot.
_MIN_CELL_WIDTH = 10  # Narrower cells would break most words.
_INDENT = "  "  # also between the cells of a table


def write_text(sections: list[Section]) -> str:
    """Write the sections, with as many rows of their tables as fit."""
    for n_cut in range(_MAX_CUT + 1):
        lines = [line for section in sections for line in _lines(section, n_cut)]
        if len(lines) <= _MAX_LINES:
            break
    return "\n".join(lines)


def _lines(section: Section, n_cut: int) -> list[str]:
    match section:
        case Headline() | Paragraph():
            return _wrap(section.text)
        case Method(text) if text:
            return ["", *_wrap(text)]
        case WarningSection(warnings):
            return _list("Warnings:", [f"[{each.code}] {each.message}" for each in warnings])
        case ListSection(heading, items):
            return _list(heading, items)
        case TableSection():
            return _table(section, n_cut)
    return []


def _list(heading: str, items: Sequence[str]) -> list[str]:
    lines = [line for item in items for line in _wrap(item, _INDENT)]
    return ["", *_wrap(heading), *lines] if heading and items else lines


def _table(table: TableSection, n_cut: int) -> list[str]:
    most = table.n_printed
    rows = table.leading(most - n_cut if most and table.may_shrink else most)
    if table.rows and not rows:
        return []
    lines = ["", *_wrap(table.heading)] if table.heading else []
    if rows:
        places = [place for place, field in enumerate(table.fields) if field.is_printed]
        cells = [[_write_cell(row[j], table.fields[j]) for j in places] for row in rows]
        lines += _align([table.fields[j] for j in places], cells)
    if n_more := len(table.rows) - len(rows):
        lines.append(f"{_INDENT}and {n_more:,} more in {table.source}")
    return lines + _wrap(table.note)


def _write_cell(cell: str | ShareCell, field: Field) -> str:
    if isinstance(cell, ShareCell):
        return write_shares(cell.a, cell.b)
    return shorten(cell, field.width) if field.width else cell


def _align(fields: list[Field], cells: list[list[str]]) -> list[str]:
    """Lay out cells under their headings. The widest columns wrap until the lines fit."""
    cells = [[field.name for field in fields], *cells]
    widths = [max(*map(len, column), 1) for column in zip(*cells, strict=True)]
    while sum(widths) + len(_INDENT) * len(widths) > _WIDTH and max(widths) > _MIN_CELL_WIDTH:
        widths[widths.index(max(widths))] -= 1
    lines = []
    for row in cells:
        wrapped = map(partial(textwrap.wrap, break_on_hyphens=False), row, widths)
        for pieces in zip_longest(*wrapped, fillvalue=""):
            padded = (
                piece.rjust(width) if field.is_number else piece.ljust(width)
                for piece, width, field in zip(pieces, widths, fields, strict=True)
            )
            lines.append(_INDENT.join(["", *padded]).rstrip())
    return lines


def _wrap(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, initial_indent=indent, subsequent_indent=2 * indent, break_on_hyphens=False
    )
