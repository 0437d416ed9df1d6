"""Read each batch as the reference was read. Only the columns' kinds are learned from that."""

import zlib
from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._compat import Stored
from skhomog._tables import (
    Kind,
    Text,
    as_frame,
    as_matrix,
    as_rows,
    column_kind,
    column_of,
    form_of,
    is_blank,
    parse_text,
    read_numbers,
    read_text,
    text_kind,
    words_of,
)
from skhomog._wording import list_names
from skhomog.monitor._rows import NO_LABEL, Rows

MAX_COLUMNS = 500
_MAX_ROW_WORDS = 48
_MAX_NAME = 80  # characters that are kept of a label, to name it by
LARGEST = 1e38  # stands for any larger number, in single precision
_DATES = (Kind.DATE, Kind.ZONED_DATE)
# Their values move on by nature, or are unknown, so only their blanks can be watched.
BLANKS_ONLY = (*_DATES, Kind.EMPTY)


def split_columns(table: Any) -> dict[Any, nw.Series | np.ndarray]:
    """Return a frame's columns by name, or an array's by position."""
    if (frame := as_frame(table)) is not None:
        return {name: column_of(frame, name) for name in frame.columns} if len(frame) else {}
    if isinstance(series := nw.from_native(table, allow_series=True, pass_through=True), nw.Series):
        return split_columns(series.to_frame().to_native())
    rows = table if hasattr(table, "toarray") else as_rows(table)
    return dict(enumerate(as_matrix(rows).T)) if rows.shape and all(rows.shape) else {}


@dataclass(frozen=True)
class Reader(Stored):
    """The watched columns, and what each held in the reference."""

    names: list[Any]
    kinds: list[Kind]
    is_optional: list[bool]  # A batch may lack it, and a blank in it is a value yet to come.
    has_words_only: list[bool]  # None of its levels was a number.
    is_boolean: list[bool]

    @classmethod
    def learn(cls, columns: dict[Any, Any], optional: list[Any]) -> Self:
        """Tell what each column holds."""
        if not 0 < len(columns) <= MAX_COLUMNS:
            raise ValueError(
                f"There are {len(columns):,} columns to watch, and a monitor takes from 1 to "
                f"{MAX_COLUMNS}. Choose some, or reduce an embedding to its leading components."
            )
        kinds, has_words_only = [], []
        for name, column in columns.items():
            kind, is_wordy = _stored_kind(name, column), False
            if kind is Kind.LEVEL:
                kind = text_kind(text := read_text(column))
                is_wordy = bool(np.isnan(parse_text(text.examples, Kind.NUMBER)).all())
                is_wordy &= not {"True", "False"} & set(text.examples)
            kinds.append(kind)
            has_words_only.append(is_wordy)
        is_optional = [name in optional for name in columns]
        is_boolean = [isinstance(x, nw.Series) and x.dtype == nw.Boolean for x in columns.values()]
        return cls(list(columns), kinds, is_optional, has_words_only, is_boolean)

    def read(self, columns: dict[Any, Any], number: int) -> Rows:
        """Read the columns of a batch. Others than the watched ones are ignored."""
        needed = (
            x for x, optional in zip(self.names, self.is_optional, strict=True) if not optional
        )
        if missing := [name for name in needed if name not in columns]:
            raise ValueError(
                f"The batch lacks {list_names(missing)}. Pass every watched column, with blanks "
                "where it has no values."
            )
        n_rows = len(next(iter(columns.values())))
        values = np.full((n_rows, len(self.names)), np.nan, dtype=np.float32)
        labels: dict[int, np.ndarray] = {}
        names: dict[int, str] = {}
        for place, name in enumerate(self.names):
            numbers, text, found = self._read_cells(place, columns.get(name))
            # Single precision also ties the values that differ only by how they were stored.
            values[:, place] = np.clip(numbers, -LARGEST, LARGEST) + 0.0
            if text is not None and any(found):
                labels[place] = _hash_labels(text, found, names)
        return Rows(values, labels, names, np.full(n_rows, number))

    def _read_cells(self, place: int, column: Any) -> tuple[Any, Text | None, list[list[str]]]:
        """Return a column's numbers, and any text with the labels of each distinct value."""
        name, kind = self.names[place], self.kinds[place]
        if kind is Kind.NUMBER and isinstance(column, nw.Series) and column.dtype.is_numeric():
            return read_numbers(column), None, []
        if column is None or (stored := _stored_kind(name, column)) is Kind.EMPTY:
            return np.nan, None, []
        if isinstance(column, np.ndarray):
            if kind not in (Kind.NUMBER, Kind.EMPTY):
                raise _changed_type(name, kind, stored)
            return 0 * column if kind is Kind.EMPTY else column, None, []
        if kind is Kind.EMPTY:
            return np.where(column.is_null().to_numpy(), np.nan, 0), None, []
        if kind in (Kind.LEVEL, Kind.PROSE):
            if stored is not Kind.LEVEL and self.has_words_only[place]:
                raise _changed_type(name, kind, stored)
            text = read_text(column)
            if kind is Kind.LEVEL:
                return np.nan, text, [[each] for each in text.names]
            words = [words_of(each)[:_MAX_ROW_WORDS] for each in text.names]
            return text.per_row(np.array(list(map(len, text.names)))), text, words
        if stored is Kind.LEVEL:
            return self._parse(place, read_text(column))
        if stored is not kind and not (stored in _DATES and kind in _DATES):
            raise _changed_type(name, kind, stored)
        return read_numbers(column) * (kind not in _DATES), None, []

    def _parse(self, place: int, text: Text) -> tuple[Any, Text, list[list[str]]]:
        """Read numbers or dates that came as text. The words among them count by their form."""
        kind = self.kinds[place]
        numbers = parse_text(text.names, kind)
        if self.is_boolean[place]:
            words = np.char.lower(text.names)
            numbers = np.select([words == "false", words == "true"], [0, 1], numbers)
        strays = [
            [] if not np.isnan(number) or is_blank(name) else [form_of(name)]
            for name, number in zip(text.names, numbers, strict=True)
        ]
        if np.isnan(numbers).all() and sum(map(len, strays)) > 1:
            raise _changed_type(self.names[place], kind, Kind.LEVEL)
        return text.per_row(numbers) * (kind not in _DATES), text, strays


def _stored_kind(name: Any, column: Any) -> Kind:
    if isinstance(column, np.ndarray):
        return Kind.EMPTY if np.isnan(column).all() else Kind.NUMBER
    if (kind := column_kind(column)) is Kind.NESTED:
        raise ValueError(f"Column {name!r} holds {kind}. Spread it over columns, or exclude it.")
    return kind


def _changed_type(name: Any, before: Kind, now: Kind) -> ValueError:
    return ValueError(
        f"Column {name!r} held {before} in the reference, and holds {now} in this batch. Convert "
        "it, or fit a new monitor if the change is meant."
    )


def _hash_labels(text: Text, found: list[list[str]], names: dict[int, str]) -> np.ndarray:
    """Return each row's hashes, and add to ``names`` the labels that are in several rows."""
    keys = np.full((len(found) + 1, max(map(len, found))), NO_LABEL, dtype=np.uint32)
    counts: Counter[str] = Counter()
    for line, labels, count in zip(keys, found, text.counts.tolist(), strict=False):
        line[: len(labels)] = list(map(_hash, labels))
        counts.update(dict.fromkeys(labels, count))
    names |= {_hash(label): label[:_MAX_NAME] for label, count in counts.items() if count > 1}
    return keys[text.codes]


def _hash(label: str) -> int:
    return zlib.crc32(label.encode(errors="surrogatepass")) or 1
