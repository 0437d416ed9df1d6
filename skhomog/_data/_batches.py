"""Read each batch of a stream as its reference was read, into compact rows that can be kept."""

import zlib
from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from skhomog._compat import Stored
from skhomog._data._cells import (
    Cells,
    Notation,
    changed_kind,
    learn_cells,
    read_cells,
    write_ambiguity,
)
from skhomog._data._column import Column, Words
from skhomog._data._ids import are_ids
from skhomog._data._kinds import DATE_KINDS, TEXT_KINDS, Kind, Series, column_kind, find_missing
from skhomog._data._text import Text, form_of, is_blank, parse_text, words_of

# These four bound a monitor's memory, however long the stream.
MAX_ROWS = 10_000  # in each set of rows that it keeps. More would show smaller changes.
MAX_COLUMNS = 500  # Each takes megabytes, so a wider table would take gigabytes.
_MAX_ROW_WORDS = 48  # Every row is padded to the longest, so one long text would inflate them all.
_MAX_NAME = 80  # characters kept of a label: enough to recognise it in a message

_MAX_WORDS = 2000  # described in a column. Rarer ones have too few rows to show a change alone.
NO_LABEL = 0  # No hash takes this value, so the padding is never mistaken for a label.
LARGEST = 1e38  # Larger numbers are clipped to it, since single precision overflows at 3.4e38.
# Steps of single precision across the interquartile range. With fewer, rounding would tie distinct
# values, so the column is centred before it is stored.
_MIN_STEPS = 1000
# Dates advance by nature and the others have no readable values, so only blanks can be watched.
BLANKS_ONLY = (*DATE_KINDS, Kind.EMPTY, Kind.AMBIGUOUS)


@dataclass(frozen=True, eq=False)
class Rows(Stored, stored_as="Rows"):
    """Some rows. A *label* is a category, a word of free text, or a special value."""

    values: np.ndarray  # NaN for a cell that is no number; for free text, its length
    labels: dict[int, np.ndarray]  # by column, a line of hashes for each row, padded with NO_LABEL
    names: dict[int, str]  # of the hashes that were seen more than once
    batches: np.ndarray  # each row's batch; the reference is 0

    def __len__(self) -> int:
        return len(self.values)

    def is_blank(self, place: int) -> np.ndarray:
        """Mark the rows that have nothing in a column."""
        is_blank = np.isnan(self.values[:, place])
        return (
            is_blank & (self.labels[place][:, 0] == NO_LABEL) if place in self.labels else is_blank
        )

    def take(self, rows: np.ndarray | slice) -> Self:
        """Return some rows, and only the names that they need."""
        labels = {place: keys[rows] for place, keys in self.labels.items()}
        keys = np.sort(np.concatenate([np.empty(0, np.uint32), *map(np.ravel, labels.values())]))
        used = keys[np.diff(keys, prepend=np.uint32(NO_LABEL)) > 0]
        names = {key: self.names[key] for key in self.names.keys() & used.tolist()}
        return type(self)(self.values[rows], labels, names, self.batches[rows])

    def since(self, number: int) -> Self:
        """Return the rows of a batch and of those after it."""
        return self.take(np.flatnonzero(self.batches >= number))

    def thin(self, rng: np.random.Generator, most: int = MAX_ROWS) -> Self:
        """Return a random draw of the rows, if they are too many."""
        return self if len(self) <= most else self.take(np.sort(rng.permutation(len(self))[:most]))

    def then(self, later: Self) -> Self:
        """Return these rows, and others after them."""
        labels = {}
        for place in sorted(self.labels.keys() | later.labels.keys()):
            old, new = (x.labels.get(place, np.empty((len(x), 0))) for x in (self, later))
            shape = len(old) + len(new), max(old.shape[1], new.shape[1])
            labels[place] = keys = np.full(shape, NO_LABEL, np.uint32)
            keys[: len(old), : old.shape[1]], keys[len(old) :, : new.shape[1]] = old, new
        values = np.vstack([self.values, later.values])
        batches = np.append(self.batches, later.batches)
        return type(self)(values, labels, self.names | later.names, batches)

    def column(self, place: int, name: Any, kind: Kind) -> Column:
        """Return a column as the report's explanations read it."""
        values = self.values[:, place].astype(float)
        if place not in self.labels:
            return Column(name, kind, values)
        keys = self.labels[place]
        rows, slots = np.nonzero(keys)
        found, codes, counts = np.unique(keys[rows, slots], return_inverse=True, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        codes = np.argsort(order)[codes]
        names = [self.names.get(key) for key in found[order].tolist()]
        if kind is Kind.CATEGORY:
            values[rows] = codes
            return Column(name, kind, values, [x or "(a rare value)" for x in names])
        entries = np.ones(len(rows), np.float32), (rows, codes.clip(max=_MAX_WORDS))
        names = [*names[:_MAX_WORDS], None]
        indicators = sparse.csr_array(entries, shape=(len(self), len(names))).sign()
        return Column(name, kind, values, words=Words(names, indicators))


@dataclass(frozen=True)
class Reader(Stored, stored_as="Reader"):
    """The watched columns, and what each held in the reference."""

    names: list[Any]
    kinds: list[Kind]
    is_optional: list[bool]  # A batch may lack it, and a blank in it is a value yet to come.
    has_words_only: list[bool]  # None of its categories was a number.
    is_boolean: list[bool]
    notations: dict[int, Notation]
    centres: dict[int, float]  # taken from numbers whose spread single precision would blur
    private: frozenset[int]  # the columns of ids, whose values are never named
    ambiguities: dict[int, str]  # why each column of ambiguous text is so

    @classmethod
    def learn(cls, columns: dict[Any, Series], optional: list[Any]) -> Self:
        """Tell what each column holds."""
        if not 0 < len(columns) <= MAX_COLUMNS:
            raise ValueError(
                f"There are {len(columns):,} columns to watch, and a monitor takes from 1 to "
                f"{MAX_COLUMNS}. Choose some, or reduce an embedding to its leading components."
            )
        read = [_checked(name, learn_cells(name, column)) for name, column in columns.items()]
        if all(cells.ambiguity for cells in read):
            raise ValueError(write_ambiguity(next(iter(columns)), read[0].ambiguity))
        return cls(
            list(columns),
            [cells.kind for cells in read],
            [name in optional for name in columns],
            list(map(_has_words_only, read)),
            [isinstance(x, nw.Series) and x.dtype == nw.Boolean for x in columns.values()],
            {j: cells.notation for j, cells in enumerate(read) if cells.notation != Notation()},
            {j: centre for j, cells in enumerate(read) if (centre := _choose_centre(cells))},
            frozenset(j for j, name in enumerate(columns) if _holds_ids(name, read[j])),
            {j: cells.ambiguity for j, cells in enumerate(read) if cells.ambiguity},
        )

    def read(self, columns: dict[Any, Any], number: int) -> tuple[Rows, dict[int, str]]:
        """Read a batch's watched columns. Any that cannot be read is left blank, with the cause."""
        n_rows = len(next(iter(columns.values())))
        values = np.full((n_rows, len(self.names)), np.nan, dtype=np.float32)
        labels: dict[int, np.ndarray] = {}
        names: dict[int, str] = {}
        faults: dict[int, str] = {}
        for place, name in enumerate(self.names):
            if name not in columns:
                faults |= {} if self.is_optional[place] else {place: "missing from the batch"}
                continue
            try:
                numbers, text, found = self._read_column(place, columns[name])
            except ValueError as error:
                faults[place] = str(error).removeprefix(f"Column {name!r} ")
                continue
            # Single precision also ties the values that differ only by how they were stored.
            values[:, place] = (
                np.clip(numbers - self.centres.get(place, 0), -LARGEST, LARGEST) + 0.0
            )
            if text is not None and any(found):
                labels[place] = _hash_labels(text, found, {} if place in self.private else names)
        return Rows(values, labels, names, np.full(n_rows, number)), faults

    def offset(self, place: int) -> float:
        """Return what was taken from a column's numbers before they were kept."""
        return self.notations.get(place, Notation()).origin + self.centres.get(place, 0)

    def restore_digits(
        self, rows: Rows, columns: dict[Any, Series], baseline: Rows, rng: np.random.Generator
    ) -> None:
        """Undo the rounding of columns that came in a float too narrow for them, in place.

        Each value is replaced by a random one of the baseline's values that round to it.
        """
        for place, name in enumerate(self.names):
            origin = self.notations.get(place, Notation()).origin
            centre = self.centres.get(place, 0)
            if not (centre or origin):
                continue
            dtype = str(getattr(columns.get(name), "dtype", "")).lower()
            if dtype != "float32" and not (origin and dtype == "float64"):
                continue
            known, own = np.sort(baseline.values[:, place]), rows.values[:, place]
            # The origin's last digits come first, or the sum would drop them.
            small, large = centre + (origin - int(float(origin))), float(origin)
            rounded, wanted = (
                (x.astype(float) + small + large).astype(dtype) for x in (known, own)
            )
            start, stop = rounded.searchsorted(wanted), rounded.searchsorted(wanted, "right")
            is_known = start < stop
            own[is_known] = known[rng.integers(start[is_known], stop[is_known])]

    def _read_column(self, place: int, column: Series) -> tuple[Any, Text | None, list[list[str]]]:
        """Return a column's numbers, and any text with the labels of each distinct value."""
        name, kind = self.names[place], self.kinds[place]
        if kind in (Kind.EMPTY, Kind.AMBIGUOUS):
            return np.where(find_missing(column), np.nan, 0), None, []
        if self.has_words_only[place] and (found := column_kind(column)) not in (
            Kind.CATEGORY,
            Kind.EMPTY,
        ):
            raise changed_kind(name, kind, found)
        notation = self.notations.get(place, Notation())
        _, numbers, text, _, ambiguity = read_cells(name, column, kind, notation)
        # Either reading of a date shows that it is no blank.
        if ambiguity and kind not in DATE_KINDS:
            raise ValueError(write_ambiguity(name, ambiguity))
        if text is None:
            return numbers * (kind not in DATE_KINDS), None, []
        if kind is Kind.CATEGORY:
            return np.nan, text, [[each] for each in text.names]
        if kind is Kind.PROSE:
            words = [words_of(each)[:_MAX_ROW_WORDS] for each in text.names]
            return text.per_row(np.array(list(map(len, text.names)))), text, words
        if self.is_boolean[place]:
            flags = [{"false": 0, "true": 1}.get(each.lower(), np.nan) for each in text.names]
            numbers = np.fmax(numbers, text.per_row(np.array(flags)))
        # Special values among numbers or dates are grouped by pattern: "<0.3" counts as "<#".
        unread = set(text.codes[np.isnan(numbers)].tolist())
        specials = [
            [form_of(x)] * (j in unread and not is_blank(x)) for j, x in enumerate(text.names)
        ]
        if np.isnan(numbers).all() and sum(map(len, specials)) > 1:
            raise changed_kind(name, kind, Kind.CATEGORY)
        return numbers * (kind not in DATE_KINDS), text, specials


def _checked(name: Any, cells: Cells) -> Cells:
    if cells.kind is Kind.NESTED:
        raise ValueError(
            f"Column {name!r} holds {cells.kind}. Spread it over columns, or exclude it."
        )
    return cells


def _holds_ids(name: Any, cells: Cells) -> bool:
    is_whole = np.array_equal(np.rint(cells.values), cells.values, equal_nan=True)
    if cells.kind is Kind.CATEGORY and cells.text is not None:
        return are_ids(name, len(cells.text.names), cells.text.names)
    return (
        cells.kind is Kind.NUMBER and is_whole and are_ids(name, len(np.unique(cells.values)), None)
    )


def _has_words_only(cells: Cells) -> bool:
    if cells.kind not in TEXT_KINDS or cells.text is None:
        return False
    examples = cells.text.examples
    has_numbers = np.isfinite(parse_text(examples, Kind.NUMBER).values).any()
    return not (has_numbers or {"True", "False"} & set(examples))


def _choose_centre(cells: Cells) -> float:
    """Return a column's median, if single precision cannot hold its values apart, and else 0."""
    values = cells.values[np.abs(cells.values) < LARGEST]
    if cells.kind in (*TEXT_KINDS, *DATE_KINDS) or not len(values):
        return 0.0
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75], method="lower").tolist()
    step = float(np.spacing(np.float32(abs(median))))
    is_single = np.array_equal(values, values.astype(np.float32)) and high > low
    # A constant fraction must still equal itself when it comes in single precision.
    is_blurred = high - low < _MIN_STEPS * step and (high > low or step > 1)
    return median if is_blurred and not is_single else 0.0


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
    return zlib.crc32(label.encode()) or 1
