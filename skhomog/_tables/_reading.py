"""Read a whole table: what each column holds, and its values as floats."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from skhomog._tables._arrays import as_matrix, unmask
from skhomog._tables._columns import Kind, column_kind, read_numbers
from skhomog._tables._frames import as_frame, columns_of, readable_frame, with_columns
from skhomog._tables._round_off import RoundOff, find_round_off
from skhomog._tables._text import Text, parse_text, read_text, text_kind


@dataclass
class Table:
    """A table as it was read, which depends on the order of neither its rows nor its columns.

    Missing values are NaN, dates are seconds, and a level is its place in its column's ``Text``.
    """

    names: list[Any]  # sorted; for an array, positions
    kinds: list[Kind]
    values: np.ndarray  # may be the caller's array: do not write to it
    sources: np.ndarray  # where each column stood
    texts: dict[int, Text] = field(default_factory=dict)
    round_off: dict[int, RoundOff] = field(default_factory=dict)
    booleans: frozenset[int] = frozenset()


def read_table(X: Any) -> Table:
    """Read a data frame, or any container of numbers, and settle its round-off."""
    frame = as_frame(X)
    if frame is None:
        values = as_matrix(X)
        positions = np.arange(values.shape[1])
        table = Table(positions.tolist(), [Kind.NUMBER] * len(positions), values, positions)
    else:
        table = _read_frame(frame)
    numeric = np.flatnonzero([kind is Kind.NUMBER for kind in table.kinds])
    table.round_off = find_round_off(table.values, numeric)
    table.values = settle_columns(table.values, table.round_off)
    return table


def settle_columns(values: np.ndarray, round_off: dict[int, RoundOff]) -> np.ndarray:
    """Return a matrix with its round-off settled; a copy, if it has any."""
    if round_off:
        values = values.copy()
        for position, settle in round_off.items():
            values[:, position] = settle(values[:, position])
    return values


class Settled(NamedTuple):
    """Rows in their own form, for a user's model, with their round-off settled."""

    rows: Any
    table: Table | None  # their reading, if that came at no further cost


def settle_rows(X: Any) -> Settled:
    """Settle the round-off of rows in any form. What has been through this comes back at once."""
    if isinstance(X, Settled):
        return X
    X = unmask(X)
    is_array = isinstance(X, np.ndarray) and X.dtype.kind == "f" and X.size > 0
    if (frame := readable_frame(X)) is not None:
        table = read_table(X)
        changed = [position for position in table.round_off if position not in table.texts]
        columns = {table.names[position]: table.values[:, position] for position in changed}
        return Settled(with_columns(frame, columns), table)
    if is_array and X.ndim == 2:
        table = read_table(X)
        return Settled(table.values if table.round_off else X, table)
    if is_array:
        return Settled(_settled(X), None)
    if sparse.issparse(X) and X.format in ("csr", "csc") and X.dtype.kind == "f" and X.nnz:
        return Settled(type(X)((_settled(X.data), X.indices, X.indptr), shape=X.shape), None)
    return Settled(X, None)


def _settled(values: np.ndarray) -> np.ndarray:
    """Settle all the values as one column."""
    column = values.reshape(-1, 1)
    return settle_columns(column, find_round_off(column, np.array([0]))).reshape(values.shape)


def _read_frame(frame: nw.DataFrame) -> Table:
    if not all(frame.shape):
        raise ValueError(f"The table has shape {frame.shape}. Pass rows and columns to test.")
    names, columns = frame.columns, columns_of(frame)
    sources = np.argsort([str(name) for name in names])
    table = Table([names[j] for j in sources], [], np.full(frame.shape, np.nan), sources)
    for position, source in enumerate(sources):
        column = columns[source]
        kind = column_kind(column)
        if kind is Kind.LEVEL:
            table.texts[position] = text = read_text(column)
            kind = text_kind(text)
            is_parsed = kind in (Kind.NUMBER, Kind.DATE)
            values = parse_text(text.names, kind) if is_parsed else np.arange(len(text.names))
            table.values[:, position] = text.per_row(values)
        elif kind not in (Kind.EMPTY, Kind.NESTED):
            table.values[:, position] = read_numbers(column)
        table.kinds.append(kind)
    table.booleans = frozenset(j for j, k in enumerate(sources) if columns[k].dtype == nw.Boolean)
    return table
