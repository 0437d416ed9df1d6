"""Notice what was ambiguous or untidy in how the samples were written."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from skhomog._data import Kind, Table, is_blank
from skhomog._design import Design
from skhomog._diagnostics._warning import ReportWarning
from skhomog._stats import fisher_log_pvalues
from skhomog._utils import count_of, list_names

_MAX_SAMPLES = 30  # Each is compared with the rest, which costs a pass over the table.
_LOG_LEVEL = np.log(0.01)  # Blank rows in both samples mislead only if their rates plainly differ.
# Times as many blank rows as independently missing cells would make. The margin allows for chance,
# and for cells that tend to go missing together.
_MIN_EXCESS = 3

_REMEDIES = {
    "dates_as_text": "pandas.to_datetime(column, format=...)",
    "numbers_as_text": "read_csv's thousands and decimal",
}

_MAX_QUOTED_CATEGORIES = 30  # More may be ids, which a message must not quote.
_MAX_DETAILED = 3  # columns get a sentence each. The rest are only named, to keep a message short.
_MAX_QUOTED = 40  # characters: enough to recognise a value, without a paragraph in the message


def diagnose_reading(table: Table, design: Design, reads_text: bool = True) -> list[ReportWarning]:
    """Return the diagnostics on how cells were read.

    ``reads_text`` is false for a user's own model, which reads text in its own way.
    """
    unread = diagnose_unread(table) if reads_text else ()
    return [*_blank_rows(table, design), *unread, *_spellings(table, design)]


def _blank_rows(table: Table, design: Design) -> list[ReportWarning]:
    if design.n_samples == 2:
        return [*_blank_rows_of_two(table, design.is_b, design.names)]
    for sample in range(min(design.n_samples, _MAX_SAMPLES)):
        for diagnostic in _blank_rows_of_two(table, design.labels == sample, ("a", "b")):
            key = f" Here b is sample {sample + 1} of {design.n_samples}, and a is the others."
            return [replace(diagnostic, message=diagnostic.message + key)]
    return []


def _blank_rows_of_two(
    table: Table, is_b: np.ndarray, names: tuple[str, str]
) -> Iterator[ReportWarning]:
    """Warn if blank rows are in one sample only, or far more common in it."""
    unread = Kind.EMPTY, Kind.AMBIGUOUS
    columns = [position for position, kind in enumerate(table.kinds) if kind not in unread]
    if len(columns) < 2:  # In one column, a blank row is only a missing value.
        return
    is_blank_row = np.ones(len(is_b), dtype=bool)
    for position in columns:
        is_blank_row &= _is_empty(table, position)
        if not is_blank_row.any():
            return
    sizes, counts = np.bincount(is_b), np.bincount(is_b[is_blank_row], minlength=2)
    log_pvalue = fisher_log_pvalues(*np.array([[counts[1], counts.sum(), sizes[1], len(is_b)]]).T)
    if counts.all() and log_pvalue[0] > _LOG_LEVEL:
        return
    side = np.argmax(counts / sizes)
    others = (is_b == side) & ~is_blank_row
    if others.any():
        rates = [_is_empty(table, position)[others].mean() for position in columns]
        if counts[side] < _MIN_EXCESS * sizes[side] * np.prod(rates):
            return
    yield ReportWarning(
        "blank_rows",
        (),
        f"Sample {names[side]} has {count_of(counts[side], 'wholly blank row')}, and "
        f"{names[1 - side]} has {counts[1 - side]:,}. They count as missing values in every "
        "column. If they are not records, drop them.",
    )


def _is_empty(table: Table, position: int) -> np.ndarray:
    is_missing = np.isnan(table.values[:, position])
    if (text := table.texts.get(position)) is None:
        return is_missing
    # A blank row's text is among the commonest, or there are too few of them to matter.
    blanks = [code for code, name in enumerate(text.names[:100]) if is_blank(name)]
    return np.isin(text.codes, [-1, *blanks])


def diagnose_unread(table: Table) -> Iterator[ReportWarning]:
    """Name the columns that were not compared, and the cause."""
    for code, remedy in _REMEDIES.items():
        details = {
            table.names[position]: f"looks like {ambiguity}"
            for position, ambiguity in table.ambiguities.items()
            if ambiguity.startswith(Kind.NUMBER) == code.startswith(Kind.NUMBER)
        }
        advice = f"Such text was not compared. Convert it in both samples, as with {remedy}."
        yield from _join_details(code, details, advice)


def _spellings(table: Table, design: Design) -> Iterator[ReportWarning]:
    """Warn of the columns in which a row's sample could be told from its spelling."""
    details = {}
    for position, (_, n_categories, rows, examples) in table.respellings.items():
        detail = "has categories that match but for their spelling"
        if n_categories <= _MAX_QUOTED_CATEGORIES and design.are_shared(rows, 0 * rows, 1)[0]:
            texts = _tell_apart([*examples.values()])
            places = [
                design.names[k] if design.n_samples == 2 else f"sample {k + 1}" for k in examples
            ]
            detail += f", such as {texts[0]} in {places[0]} and {texts[1]} in {places[1]}"
        details[table.names[position]] = detail
    yield from _join_details(
        "spelling_mismatch",
        details,
        "They were compared as one category. If they mean the same, spell them one way in both "
        "samples; if not, rename one.",
    )


def _tell_apart(names: list[str | None]) -> list[str]:
    """Quote two spellings, with escapes if they would print alike."""
    looks = {unicodedata.normalize("NFKC", name or "") for name in names}
    write = ascii if len(looks) == 1 else _quote
    return ["a missing value" if name is None else write(name) for name in names]


def _join_details(code: str, details: dict[Any, str], remedy: str) -> Iterator[ReportWarning]:
    """Yield one diagnostic, if any column has a detail: the rest of a sentence about it."""
    if not details:
        return
    names = list(details)
    sentences = [f"Column {list_names([name])} {details[name]}." for name in names[:_MAX_DETAILED]]
    if rest := names[_MAX_DETAILED:]:
        sentences.append(f"Likewise {list_names(rest)}.")
    yield ReportWarning(code, tuple(names), " ".join([*sentences, remedy]))


def _quote(text: str) -> str:
    """Quote a value so that its spaces and invisible characters show."""
    return repr(text if len(text) <= _MAX_QUOTED else f"{text[:_MAX_QUOTED]}...")
