"""Turn a table into a matrix of floats."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skhomog._compat import Stored
from skhomog._tables._columns import Kind, as_frame, column_kind, read_levels, read_numbers
from skhomog._tables._text import MAX_STRAY_WORDS, parse_text, text_kind

MAX_SPARSE_CELLS = 100_000_000


class TableEncoder(Stored):
    """Encode a table in a way that depends on the order of neither its rows nor its columns.

    Missing values become NaN, dates become seconds, and levels are numbered from the most common.
    A level that ``fit_transform`` did not see gets the next number. Text that spells dates or
    measurements is read as such, with a stray word among numbers as missing.

    Attributes
    ----------
    names : list
        The name of each encoded column, sorted; for an array, its position.
    kinds : list of Kind
        What each encoded column holds.
    levels : dict
        The level names of each categorical column, by its position among the encoded ones.
    """

    names: list[Any]
    kinds: list[Kind]
    levels: dict[int, list[str]]

    @property
    def categorical(self) -> np.ndarray:
        """Mask of the encoded columns that hold level numbers."""
        return np.array([kind is Kind.LEVEL for kind in self.kinds])

    def fit_transform(self, table: Any) -> np.ndarray:
        """Learn the columns and encode them. The result may be the input: do not write to it."""
        frame = as_frame(table)
        self.levels = {}
        if frame is None:
            matrix = _as_matrix(table)
            self.names = list(range(matrix.shape[1]))
            self.kinds = [Kind.NUMBER] * matrix.shape[1]
            self._positions = np.arange(matrix.shape[1])
            return matrix
        if not all(frame.shape):
            raise ValueError(f"The table has shape {frame.shape}. Pass rows and columns to test.")
        names = frame.columns
        self._positions = np.argsort([str(name) for name in names])
        self.names = [names[position] for position in self._positions]
        self.kinds = [column_kind(frame.get_column(name)) for name in self.names]
        if Kind.NESTED in self.kinds:
            raise ValueError(
                f"Column {self.names[self.kinds.index(Kind.NESTED)]!r} holds {Kind.NESTED}, which "
                "cannot be compared. Spread it over columns of numbers or text, or leave it out."
            )
        for position in np.flatnonzero(self.categorical).tolist():
            self._learn_text(frame.get_column(self.names[position]), position)
        return self.transform(table)

    def transform(self, table: Any) -> np.ndarray:
        """Encode more rows, whose columns stand in the same order as before."""
        frame = as_frame(table)
        if frame is None:
            if self.levels:
                raise ValueError("The fitted table had text columns. Pass a data frame like it.")
            return _as_matrix(table)[:, self._positions]
        matrix = np.empty(frame.shape)
        names = frame.columns
        for position, source in enumerate(self._positions):
            matrix[:, position] = self._encode(frame.get_column(names[source]), position)
        return matrix

    def _encode(self, column: nw.Series, position: int) -> np.ndarray:
        kind = self.kinds[position]
        if kind is Kind.EMPTY:
            return np.full(len(column), np.nan)
        if kind is not Kind.LEVEL and column_kind(column) is not Kind.LEVEL:
            return read_numbers(column)
        names, places = read_levels(column)
        if kind is Kind.LEVEL:
            numbering = {level: code for code, level in enumerate(self.levels[position])}
            values = np.array([numbering.get(name, len(numbering)) for name in names])
        else:
            values = parse_text(names, kind)
            if len(names) > MAX_STRAY_WORDS and np.isnan(values).all():
                raise ValueError(
                    f"Column {column.name!r} held {kind} when fitted and now holds text. "
                    "Convert it to the same type."
                )
        return np.append(values, np.nan)[places]

    def _learn_text(self, column: nw.Series, position: int) -> None:
        names, places = read_levels(column)
        self.kinds[position] = text_kind(names)
        if self.kinds[position] is Kind.LEVEL:
            counts = dict(zip(names, np.bincount(places + 1)[1:].tolist(), strict=True))
            self.levels[position] = sorted(sorted(names), key=counts.__getitem__, reverse=True)


def _as_matrix(table: Any) -> np.ndarray:
    if sparse.issparse(table):
        if np.prod(table.shape, dtype=float) > MAX_SPARSE_CELLS:
            raise ValueError(
                f"A sparse matrix of shape {table.shape} is past the limit of "
                f"{MAX_SPARSE_CELLS:,} cells. Use a scorer that keeps it sparse, as in "
                "ScoreBasedMWWTest(LogisticRegression())."
            )
        table = table.toarray()
    if isinstance(table, list | tuple) and len({np.shape(row) for row in table}) > 1:
        raise ValueError("The rows differ in length. Pass the same columns in every row.")
    values = np.asarray(table)
    is_text = values.dtype == object and any(isinstance(value, str) for value in values.flat)
    if is_text or values.dtype.kind in "SU" or values.ndim > 2:
        raise ValueError(
            "An array must be a table of numbers. Pass a data frame for text columns, or give "
            "ScoreBasedMWWTest a pipeline that reads documents or curves."
        )
    if values.dtype.kind in "mM":
        raise ValueError("An array must be a table of numbers. Pass a data frame for dates.")
    return check_array(values, dtype=[np.float64, np.float32], ensure_all_finite=False)
