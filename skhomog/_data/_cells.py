"""Read one column, whatever it is for: a feature, a given column, a time, or part of a batch."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skhomog._compat import Stored
from skhomog._data._kinds import (
    DATE_KINDS,
    LARGEST_EXACT,
    TEXT_KINDS,
    Kind,
    Series,
    column_kind,
    is_categorical,
    is_numeric,
    read_integers,
    read_numbers,
    values_kind,
)
from skhomog._data._text import ROWS_PER_CODE, Text, find_unread, parse_text, read_text, text_kind

_ROUND_ORIGIN = 1000  # Round numbers stay round when a multiple of it is taken away.


@dataclass(frozen=True)
class Notation(Stored, stored_as="Notation"):
    """How a column is written, as inferred from its values. Later rows are read the same way."""

    choices: dict[str, str] = field(default_factory=dict)  # such as the day before the month
    origin: int = 0  # subtracted from integers that are too large for a float to hold exactly
    zone: str = ""  # the time zone that gives the hours of dates; empty for UTC


class Cells(NamedTuple):
    """A column as floats: seconds for dates and times, and positions in ``text`` for categories."""

    kind: Kind
    values: np.ndarray
    text: Text | None = None
    notation: Notation = Notation()
    ambiguity: str = ""  # for ambiguous text: what it looks like, and why it cannot be read


def learn_cells(name: Any, column: Series) -> Cells:
    """Tell what a column holds, and read it. The order of its rows makes no difference."""
    with naming_column(name):
        kind = column_kind(column)
        if kind in (Kind.EMPTY, Kind.NESTED):
            return Cells(kind, np.full(len(column), np.nan))
        if kind is Kind.CATEGORY:
            return _learn_text(column)
        values = read_numbers(column)
        integers = read_integers(column) if kind is Kind.NUMBER and is_wide(values) else None
        if integers is None:
            return Cells(kind, values, None, Notation(zone=_find_zone(column)))
        distinct = sorted(set(integers.tolist()))
        notation = Notation(origin=distinct[len(distinct) // 2] // _ROUND_ORIGIN * _ROUND_ORIGIN)
        are_merged = len({float(each - notation.origin) for each in distinct}) < len(distinct)
        if are_merged and len(integers) >= ROWS_PER_CODE * len(distinct):
            # No float keeps these codes apart.
            return _as_categories(Kind.CATEGORY, read_text(column))
        return Cells(kind, _from_origin(column, values, notation.origin), None, notation)


def read_cells(name: Any, column: Series, kind: Kind, notation: Notation) -> Cells:
    """Read later rows of a column, which may come in another type. Refuse another kind."""
    with naming_column(name):
        if kind in TEXT_KINDS:
            return _as_categories(kind, _valid_text(column))
        # As in pooling, categories of numbers or dates agree with plain ones.
        found = Kind.NUMBER if kind is Kind.NUMBER and is_numeric(column) else column_kind(column)
        found = values_kind(column) if found is Kind.CATEGORY and is_categorical(column) else found
        if Kind.EMPTY in (kind, found) or kind is Kind.AMBIGUOUS:
            return Cells(kind, np.full(len(column), np.nan))
        if found is Kind.CATEGORY:
            return _read_later_text(_valid_text(column), kind, notation)
        if found is not kind and not (found in DATE_KINDS and kind in DATE_KINDS):
            raise changed_kind(name, kind, found)
        return Cells(kind, _from_origin(column, read_numbers(column), notation.origin))


def is_wide(values: np.ndarray) -> Any:
    """Tell for each column whether any of its numbers is too large for a float to be exact."""
    return np.fmax.reduce(np.abs(values), axis=0, initial=0) >= LARGEST_EXACT


def changed_kind(name: Any, before: Kind, now: Kind) -> ValueError:
    """Return the error for later rows that hold something else."""
    return ValueError(
        f"Column {name!r} held {before} when fitted, and now holds {now}. Convert it, or fit again "
        "if the change is meant."
    )


def write_ambiguity(name: Any, ambiguity: str) -> str:
    """Say why a column could not be read, and what to do."""
    return (
        f"Column {name!r} looks like {ambiguity}. Convert it, as with read_csv's thousands and "
        "decimal, or pandas.to_datetime(column, format=...)."
    )


@contextmanager
def naming_column(name: Any) -> Iterator[None]:
    """Name the column in the errors that a single odd cell causes."""
    try:
        yield
    except OverflowError as error:
        raise ValueError(
            f"Column {name!r} holds a value too large to compare. Replace it, or pass it as text."
        ) from error
    except UnicodeError as error:
        raise ValueError(
            f"Column {name!r} holds text that is not valid Unicode. Read its file again with the "
            "right encoding."
        ) from error


def _find_zone(column: Series) -> str:
    zone = getattr(column.dtype, "time_zone", None) or ""
    return zone if re.fullmatch(r"[A-Z]\w+/[\w/-]+", zone) else ""  # Not a fixed offset.


def _valid_text(column: Series) -> Text:
    text = read_text(column)
    "".join(text.names).encode()  # A lone surrogate would fail later, wherever it was written.
    return text


def _learn_text(column: Series) -> Cells:
    text = _valid_text(column)
    is_coded = is_categorical(column) and all(map(str.isdecimal, text.names))
    kind = Kind.CATEGORY if is_coded else text_kind(text)
    if kind in TEXT_KINDS:
        if is_coded or not (ambiguity := find_unread(text)):
            return _as_categories(kind, text)
        return Cells(Kind.AMBIGUOUS, np.full(len(column), np.nan), ambiguity=ambiguity)
    values, choices, ambiguity = parse_text(text.names, kind)
    if ambiguity:
        return Cells(
            Kind.AMBIGUOUS, np.full(len(column), np.nan), ambiguity=f"{kind}, but {ambiguity}"
        )
    return Cells(kind, text.per_row(values), text, Notation(choices))


def _read_later_text(text: Text, kind: Kind, notation: Notation) -> Cells:
    values, _, ambiguity = parse_text(text.names, kind, {"scale": "known"} | notation.choices)
    if origin := notation.origin:
        exact = np.array([int(x) - origin if x.isdecimal() else np.nan for x in text.names], float)
        values = np.where(np.isnan(exact), values - origin, exact)
    return Cells(
        kind, text.per_row(values), text, notation, ambiguity and f"{kind}, but {ambiguity}"
    )


def _as_categories(kind: Kind, text: Text) -> Cells:
    return Cells(kind, text.per_row(np.arange(len(text.names))), text)


def _from_origin(column: Series, values: np.ndarray, origin: int) -> np.ndarray:
    if not origin:
        return values
    values = values - float(origin) + (int(float(origin)) - origin)
    if (integers := read_integers(column)) is not None:
        values[~np.isnan(values)] = integers - origin
    return values
