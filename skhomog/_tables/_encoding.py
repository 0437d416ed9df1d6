"""Turn a table into the numbers that views and trees read, and do the same to later rows."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from skhomog._compat import Stored
from skhomog._tables._arrays import array_rows, as_matrix, exact_integers
from skhomog._tables._calendar import WEEKDAY, calendar_part
from skhomog._tables._cells import Notation, changed_kind, read_cells, write_doubt
from skhomog._tables._columns import TEXT_KINDS, Kind, Series
from skhomog._tables._frames import as_frame, columns_of
from skhomog._tables._prose import Vocabulary
from skhomog._tables._reading import Table, settle_columns
from skhomog._tables._strays import NOT_A_WORD, list_stray_words, stray_codes
from skhomog._tables._text import Text

RARE = -1  # the code of a level that was seen once, or never
MAX_WORDS = 6000  # over all columns: each costs as much as a column of numbers does
_MIN_TEXTS_FOR_ERROR = 4  # Fewer may be stray words that a small batch happens to consist of.


@dataclass(frozen=True)
class Encoded:
    """Rows as numbers: a matrix, and for each column of free text the words that each row has."""

    values: np.ndarray
    categorical: np.ndarray  # a mask of the columns that hold level codes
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

    Each column gives one encoded column, in which levels are numbered from the most common. Then
    come the codes of the words that stand among numbers or dates, the lengths of free text, and
    the hours and weekdays of all the dates but those whose positions are ``given``.
    """

    def __init__(self, table: Table, given: Collection[int] = ()) -> None:
        check_comparable(table)
        self.names, self.kinds, self._positions = table.names, table.kinds, table.sources
        self.round_off, self.rare_code = table.round_off, RARE
        self.notations = table.notations
        self.calendar = [each for each in table.calendar if each[0] not in given]
        self.levels: dict[int, list[str]] = {}
        self.stray_words: dict[int, list[str]] = {}
        self.vocabularies = learn_vocabularies(table)
        for position, text in table.texts.items():
            if self.kinds[position] in TEXT_KINDS:
                self.levels[position] = text.names[: np.count_nonzero(text.counts > 1)]
            elif (words := list_stray_words(text, table.values[:, position])) is not None:
                self.stray_words[position] = words

    def encode(self, table: Table) -> Encoded:
        """Encode the table that this was made from."""
        return self._assemble(table.values.copy() if self.levels else table.values, table.texts)

    def transform(self, X: Any) -> Encoded:
        """Encode more rows, whose columns stand in the same order as before."""
        texts: dict[int, Text] = {}
        if (frame := as_frame(X)) is not None:
            values = self._read(list(columns_of(frame)), texts)
        elif (integers := exact_integers(X, matrix := as_matrix(X))) is not None:
            values = self._read(list(integers.T), texts)
        elif self.levels:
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
            # Half of a table can raise a doubt that the whole does not, so that is no error here.
            values[:, position] = np.nan if cells.doubt else cells.values
            if cells.text is not None:
                texts[position] = cells.text
                is_foreign = np.isnan(cells.values).all() and position not in self.stray_words
                if is_foreign and len(cells.text.names) >= _MIN_TEXTS_FOR_ERROR:
                    raise changed_kind(name, kind, Kind.LEVEL)
        return values

    def _assemble(self, values: np.ndarray, texts: dict[int, Text]) -> Encoded:
        """Write the levels' codes into ``values``, and add what else the texts give."""
        for position, levels in self.levels.items():
            values[:, position] = self._codes(texts[position], levels)
        strays = [
            stray_codes(texts[position], values[:, position], words)
            if position in texts
            else np.full(len(values), NOT_A_WORD)
            for position, words in self.stray_words.items()
        ]
        prose = [(texts[position], each) for position, each in self.vocabularies.items()]
        lengths = [text_lengths(text) for text, _ in prose]
        parts = [
            calendar_part(values[:, j], part, self.notations.get(j, Notation()).zone)
            for j, part in self.calendar
        ]
        categorical = [position in self.levels for position in range(values.shape[1])]
        categorical += [True] * len(strays) + [False] * len(lengths)
        added = [*strays, *lengths, *parts]
        return Encoded(
            np.column_stack([values, *added]) if added else values,
            np.array(categorical + [part == WEEKDAY for _, part in self.calendar]),
            tuple(vocabulary.mark(text.names, text.codes) for text, vocabulary in prose),
        )

    def _codes(self, text: Text, levels: list[str]) -> np.ndarray:
        codes = {level: code for code, level in enumerate(levels)}
        rare = len(levels) if self.rare_code is None else self.rare_code
        return text.per_row(np.array([codes.get(name, rare) for name in text.names]))


def check_readable(table: Table) -> None:
    """Refuse a table whose every column has two readings."""
    if set(table.kinds) - {Kind.EMPTY} == {Kind.AMBIGUOUS}:
        position, doubt = next(iter(table.doubts.items()))
        raise ValueError(f"No column can be compared. {write_doubt(table.names[position], doubt)}")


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
