"""Encode a table, and later rows like it, as the numbers that feature maps and trees read.

The helpers that count, select and hash rows are here too, since they also take encoded rows.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from skhomog._compat import Stored
from skhomog._data._cells import Notation, changed_kind, read_cells, write_ambiguity
from skhomog._data._containers import (
    array_rows,
    as_frame,
    as_matrix,
    column_of,
    columns_of,
    exact_integers,
    with_columns,
)
from skhomog._data._dates import WEEKDAY, calendar_part
from skhomog._data._kinds import TEXT_KINDS, Kind, Series
from skhomog._data._table import Table, settle_columns
from skhomog._data._text import NOT_A_WORD, Text, Vocabulary, list_special_values, special_codes
from skhomog._stats import robust_scores

RARE = -1  # the code of a category seen once or never: negative, so that it is no other's code
MAX_WORDS = 6000  # over all columns: each costs as much as a column of numbers does
_MIN_TEXTS_FOR_ERROR = 4  # Fewer may be special values that a small batch happens to consist of.
_MAX_DENSITY = 0.1  # A fuller matrix saves little by staying sparse, and would lose feature maps.
# 2**64 over the golden ratio, as in Fibonacci hashing. It mixes bits, and being odd it loses none.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Encoded:
    """Rows as numbers: a matrix, and for each column of free text the words that each row has."""

    values: np.ndarray
    categorical: np.ndarray  # a mask of the columns that hold category codes
    words: tuple[sparse.csr_array, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    def beside(self, values: np.ndarray, categorical: np.ndarray) -> "Encoded":
        """Return the same rows with further columns."""
        wider = np.hstack([self.values, values])
        return Encoded(wider, np.append(self.categorical, categorical), self.words)

    def __getitem__(self, rows: np.ndarray | slice) -> "Encoded":
        values = self.values[rows] if isinstance(rows, slice) else array_rows(self.values, rows)
        return Encoded(values, self.categorical, tuple(x[rows] for x in self.words))


class TableEncoder(Stored, stored_as="TableEncoder"):
    """Remember how a table was read. It keeps no text that was seen only once.

    Each column gives one encoded column, in which categories are numbered from the most common.
    Then come the codes of the special values among numbers or dates, the lengths of free text,
    and the hours and weekdays of all the dates but those whose positions are ``given``.
    """

    def __init__(self, table: Table, given: Collection[int] = ()) -> None:
        check_comparable(table)
        self.names, self.kinds, self._positions = table.names, table.kinds, table.sources
        self.round_off, self.rare_code = table.round_off, RARE
        self.notations = table.notations
        self.calendar = [each for each in table.calendar if each[0] not in given]
        self.categories: dict[int, list[str]] = {}
        self.special_values: dict[int, list[str]] = {}
        self.vocabularies = learn_vocabularies(table)
        for position, text in table.texts.items():
            if self.kinds[position] in TEXT_KINDS:
                self.categories[position] = text.names[: np.count_nonzero(text.counts > 1)]
            elif (words := list_special_values(text, table.values[:, position])) is not None:
                self.special_values[position] = words

    def encode(self, table: Table) -> Encoded:
        """Encode the table that this was made from."""
        return self._assemble(table.values.copy() if self.categories else table.values, table.texts)

    def transform(self, X: Any) -> Encoded:
        """Encode more rows, whose columns stand in the same order as before."""
        texts: dict[int, Text] = {}
        if (frame := as_frame(X)) is not None:
            values = self._read(list(columns_of(frame)), texts)
        elif (integers := exact_integers(X, matrix := as_matrix(X))) is not None:
            values = self._read(list(integers.T), texts)
        elif self.categories:
            raise ValueError("The fitted table had text columns. Pass a data frame like it.")
        else:
            values = (
                self._read(list(matrix.T), texts) if self.notations else matrix[:, self._positions]
            )
        return self._assemble(settle_columns(values, self.round_off), texts)

    def _read(self, columns: list[Series], texts: dict[int, Text]) -> np.ndarray:
        """Read later rows, and add to ``texts`` the columns that come as text."""
        values = np.empty((len(columns[0]), len(self.names)))
        for position, (name, kind) in enumerate(zip(self.names, self.kinds, strict=True)):
            notation = self.notations.get(position, Notation())
            cells = read_cells(name, columns[self._positions[position]], kind, notation)
            # Part of a table can be ambiguous where the whole is not, so that is no error here.
            values[:, position] = np.nan if cells.ambiguity else cells.values
            if cells.text is not None:
                texts[position] = cells.text
                is_foreign = np.isnan(cells.values).all() and position not in self.special_values
                if is_foreign and len(cells.text.names) >= _MIN_TEXTS_FOR_ERROR:
                    raise changed_kind(name, kind, Kind.CATEGORY)
        return values

    def _assemble(self, values: np.ndarray, texts: dict[int, Text]) -> Encoded:
        """Write the categories' codes into ``values``, and add what else the texts give."""
        for position, categories in self.categories.items():
            values[:, position] = self._codes(texts[position], categories)
        specials = [
            special_codes(texts[position], values[:, position], words)
            if position in texts
            else np.full(len(values), NOT_A_WORD)
            for position, words in self.special_values.items()
        ]
        prose = [(texts[position], each) for position, each in self.vocabularies.items()]
        lengths = [text_lengths(text) for text, _ in prose]
        parts = [
            calendar_part(values[:, j], part, self.notations.get(j, Notation()).zone)
            for j, part in self.calendar
        ]
        categorical = [position in self.categories for position in range(values.shape[1])]
        categorical += [True] * len(specials) + [False] * len(lengths)
        added = [*specials, *lengths, *parts]
        return Encoded(
            np.column_stack([values, *added]) if added else values,
            np.array(categorical + [part == WEEKDAY for _, part in self.calendar]),
            tuple(vocabulary.mark(text.names, text.codes) for text, vocabulary in prose),
        )

    def _codes(self, text: Text, categories: list[str]) -> np.ndarray:
        codes = {category: code for code, category in enumerate(categories)}
        rare = len(categories) if self.rare_code is None else self.rare_code
        return text.per_row(np.array([codes.get(name, rare) for name in text.names]))


def check_readable(table: Table) -> None:
    """Refuse a table whose every column is ambiguous text."""
    if set(table.kinds) - {Kind.EMPTY} == {Kind.AMBIGUOUS}:
        position, ambiguity = next(iter(table.ambiguities.items()))
        raise ValueError(
            f"No column can be compared. {write_ambiguity(table.names[position], ambiguity)}"
        )


def check_comparable(table: Table) -> None:
    """Refuse a table that only a user's own model could read."""
    if Kind.NESTED in table.kinds:
        raise ValueError(
            f"Column {table.names[table.kinds.index(Kind.NESTED)]!r} holds {Kind.NESTED}, which "
            "cannot be compared. Spread it over columns of numbers or text, or leave it out."
        )


def learn_vocabularies(table: Table) -> dict[int, Vocabulary]:
    """Return the words of each column of free text."""
    prose = {j: text for j, text in table.texts.items() if table.kinds[j] is Kind.PROSE}
    return {
        position: Vocabulary.learn(text.names, text.counts, MAX_WORDS // len(prose))
        for position, text in prose.items()
    }


def text_lengths(text: Text) -> np.ndarray:
    """Return the number of characters in each row."""
    return text.per_row(np.array(list(map(len, text.names))))


def is_vast_and_sparse(X: Any, min_columns: int) -> bool:
    """Tell whether rows are a sparse matrix of many columns, and of few, finite entries."""
    if not (sparse.issparse(X) and X.ndim == 2 and X.shape[1] > min_columns):
        return False
    is_sparse = 0 < X.nnz <= _MAX_DENSITY * X.shape[0] * X.shape[1] and X.dtype.kind in "biuf"
    return bool(is_sparse and np.isfinite(X.tocsr().data).all())


def encode_sparse(X: Any) -> Encoded:
    """Make a word of each column's positive entries, and another of its negative ones."""
    X = sparse.csr_array(X, dtype=float, copy=True)
    X.sum_duplicates()
    X = sparse.hstack([X.maximum(0), (-X).maximum(0)], format="csr")
    X.eliminate_zeros()
    counts = np.bincount(X.indices, minlength=X.shape[1])
    typical = np.bincount(X.indices, X.data, X.shape[1]) / counts.clip(1)
    # From 0 to 1, and a half for a column's typical entry, so that no unit or outlier matters.
    X.data = (X.data / (X.data + typical[X.indices])).astype(np.float32)
    values = np.column_stack([np.diff(X.indptr), X.sum(axis=1).round(3)]).astype(float)
    words = (X[:, counts > 1],) if counts.max() > 1 else ()
    return Encoded(values, np.zeros(2, dtype=bool), words)


def value_bits(values: np.ndarray) -> np.ndarray:
    """Return each float's bits, with one bit pattern for zero and one for NaN."""
    return np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)


def hash_rows(columns: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Return a number for each row of these columns, the same for equal rows."""
    keys = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        keys ^= value_bits(column)
        keys ^= keys >> np.uint64(32)
        keys *= _MULTIPLIER
    return keys


def count_rows(table: Any) -> int:
    """Count the rows of a frame, array, sparse matrix or list."""
    return int(table.shape[0]) if hasattr(table, "shape") else len(table)


def take_rows(table: Any, rows: np.ndarray) -> Any:
    """Select rows by position, keeping the container's type."""
    if isinstance(table, Encoded):
        return table[rows]
    if isinstance(table, np.ndarray):
        return array_rows(table, rows)
    return _safe_indexing(table, rows)  # Documented as public, despite its name.


def graft_columns(table: Any, source: Any, names: list[Any]) -> Any:
    """Return a frame, array or encoded table with some columns taken from another like it."""
    if isinstance(table, Encoded):
        return replace(table, values=graft_columns(table.values, source.values, names))
    frame, other = as_frame(table), as_frame(source)
    if frame is not None and other is not None:
        return with_columns(frame, {name: column_of(other, name).to_native() for name in names})
    return np.where(np.isin(np.arange(table.shape[1]), names), source, table)


def as_numbers(values: np.ndarray, is_category: bool, n_categories: int) -> np.ndarray:
    """Return a column as a matrix for a regression, whose last column marks the missing values.

    Numbers are standardised robustly. Each of the commonest categories has an indicator.
    """
    if is_category:
        known = values[:, None] == np.arange(n_categories)
    else:
        known = np.nan_to_num(robust_scores(values[:, None]))
    return np.column_stack([known, np.isnan(values)]).astype(float, order="F")
