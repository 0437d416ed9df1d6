"""A report on several samples as text, HTML, JSON and a figure."""

import math
import textwrap
from itertools import zip_longest
from typing import Any

import numpy as np

from skhomog._wording import shorten
from skhomog.plot import import_pyplot, plain_text
from skhomog.report._comparison import Comparison
from skhomog.report._json import FORMAT_VERSION, finite_or_none, plain_name, with_plain_columns
from skhomog.report._markup import (
    CELL,
    NAME,
    NUMBER,
    escape_text,
    write_box,
    write_table,
    write_warning,
)
from skhomog.report._text import wrap, write_column_pvalue

_MAX_COLUMNS = {"text": 15, "html": 60, "figure": 30}
_MAX_SAMPLES = {"text": 4, "html": 10}
_MAX_PAIRS = 10  # that are named, in a sentence or a legend
_SUMMARY_WIDTH = 54  # characters, for all the samples
_USUAL_LIMIT = 0.1  # of a standardised difference, past which trial reports speak of imbalance


def _grid(comparison: Comparison, form: str) -> tuple[list[list[str]], str]:
    """Return the cells of the table of balance, and a note of what it leaves out."""
    n_shown = _MAX_SAMPLES[form] if len(comparison.names) > _MAX_SAMPLES[form] else None
    sizes = zip(comparison.names, comparison.n_rows, strict=True)
    headings = [f"{shorten(name, 18)} (n={n:,})" for name, n in sizes]
    lines = comparison.leading(_MAX_COLUMNS[form])
    cells = [["column", *headings[:n_shown], "std diff", "adj. p"]] + [
        [
            shorten(x.column, 14 if form == "text" else 60),
            *x.summaries[:n_shown],
            "" if math.isnan(x.std_diff) else f"{x.std_diff:.2f}",
            write_column_pvalue(x.pvalue, len(comparison.pairs)) + "*" * x.differs,
        ]
        for x in lines
    ]
    is_cut = n_shown or len(lines) < len(comparison.columns)
    notes = ["* The column differs."] * any(x.differs for x in lines)
    notes += ["report.columns has every column and sample."] * bool(is_cut)
    return cells, " ".join(notes)


def write_text(comparison: Comparison) -> str:
    """Write the verdict, the pairs and the table of balance."""
    lines = [comparison.verdict(), *wrap(comparison.setting())]
    if comparison.result.warnings:
        lines += ["", "Warnings:"]
        for warning in comparison.result.warnings:
            lines += wrap(f"[{warning.code}] {warning.message}", "  ", 4)
    lines += ["", *wrap(comparison.pairs_sentence(_MAX_PAIRS)), ""]
    cells, note = _grid(comparison, "text")
    room = max(_SUMMARY_WIDTH // (len(cells[0]) - 3) - 1, 14)
    wrapped = [[textwrap.wrap(cell, room, break_on_hyphens=False) for cell in row] for row in cells]
    widths = [max(len(x) for cell in column for x in cell) for column in zip(*wrapped, strict=True)]
    for row in wrapped:
        for pieces in zip_longest(*row, fillvalue=""):
            lines.append("  ".join(map(str.ljust, pieces, widths)).rstrip())
    return "\n".join([*lines, *wrap(note)])


def write_html(comparison: Comparison) -> str:
    """Write the same for a notebook."""
    cells, note = _grid(comparison, "html")
    headings, *rows = (list(map(escape_text, row)) for row in cells)
    styles = [NAME, *[CELL] * (len(headings) - 3), NUMBER, NUMBER]
    parts = [
        f'<p style="opacity:0.75">{escape_text(comparison.setting())}</p>',
        *map(write_warning, comparison.result.warnings),
        f"<p>{escape_text(comparison.pairs_sentence(_MAX_PAIRS))}</p>",
        *write_table(headings, styles, rows),
        f"<p>{note}</p>",
    ]
    return write_box(comparison.verdict(), comparison.result.reject, parts)


def write_dict(comparison: Comparison) -> dict[str, Any]:
    """Write the report in built-in types, with no NaN or infinity."""
    result, keys = comparison.result, ("summaries", "pvalue", "differs", "change", "read_as")
    return {
        "format_version": FORMAT_VERSION,
        "alpha": comparison.alpha,
        "reject": result.reject,
        "pvalue": result.pvalue,
        "pvalue_is_bound": result.pvalue <= result.pvalue_floor,
        "is_exact": result.is_exact,
        "assumes": result.assumes,
        "given": list(map(plain_name, comparison.given)),
        "samples": list(map(plain_name, comparison.names)),
        "n_rows": list(comparison.n_rows),
        "effective_size": result.effective_size and list(result.effective_size),
        "pairs": [vars(x) | {"a": plain_name(x.a), "b": plain_name(x.b)} for x in comparison.pairs],
        "columns": [
            {"column": plain_name(x.column), "std_diff": finite_or_none(x.std_diff)}
            | {key: getattr(x, key) for key in keys}
            | {"summaries": list(x.summaries)}
            for x in comparison.columns
        ],
        "warnings": list(map(with_plain_columns, result.warnings)),
    }


def draw_balance(comparison: Comparison) -> Any:
    """Draw a line for each column, with a point for each pair of samples."""
    lines = comparison.leading(_MAX_COLUMNS["figure"])
    lines.sort(key=lambda x: x.std_diff > 0 and x.std_diff)
    figure = import_pyplot().figure(figsize=(8, 2 + 0.28 * len(lines)), layout="constrained")
    ax, gaps = figure.add_subplot(), np.array([x.gaps for x in lines])
    reach = 1.1 * gaps[np.isfinite(gaps)].max(initial=2 * _USUAL_LIMIT)
    is_named = len(comparison.pairs) <= _MAX_PAIRS
    points = [
        ax.scatter(
            own.clip(max=reach), range(len(lines)), color=None if is_named else "C0", alpha=0.8
        )
        for own in gaps.T
    ]
    if (is_infinite := np.isinf(gaps).any(axis=1)).any():
        ax.scatter([reach] * is_infinite.sum(), np.flatnonzero(is_infinite), 120, "black", ">")
    if is_named:
        labels = [
            plain_text(f"{shorten(x.a, 16)} and {shorten(x.b, 16)}") for x in comparison.pairs
        ]
        figure.legend(points, labels, loc="outside right center")
    ax.axvline(_USUAL_LIMIT, color="grey", linestyle=":")
    ax.set_yticks(
        range(len(lines)), [plain_text(shorten(x.column) + " *" * x.differs) for x in lines]
    )
    ax.grid(axis="y", alpha=0.3)
    note = "; * differs" * any(x.differs for x in lines) + "; an arrow is infinite" * bool(
        np.isinf(gaps).any()
    )
    ax.set(xlim=(-0.02 * reach, 1.02 * reach), xlabel=f"Absolute standardised difference{note}")
    ax.set_title(comparison.verdict())
    return figure
