"""Read a whole table: what each column holds, and its values as floats."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from skhomog._data._cells import Cells, Notation, learn_cells
from skhomog._data._containers import (
    as_frame,
    as_matrix,
    column_of,
    columns_of,
    exact_integers,
    readable_frame,
    unmask,
    with_columns,
)
from skhomog._data._dates import list_calendar_parts
from skhomog._data._kinds import DATE_KINDS, TEXT_KINDS, TIMED_KINDS, Kind, Series
from skhomog._data._round_off import find_resolution, find_round_off
from skhomog._data._spelling import Respelling, find_respelling
from skhomog._data._text import Text, is_blank

Settle: TypeAlias = Callable[[np.ndarray], np.ndarray]


@dataclass
class Table:
    """A table as it was read, which depends on the order of neither its rows nor its columns.

    Missing values are NaN, dates are seconds, and a category is its place in its column's ``Text``.
    Each dict is by the column's position.
    """

    names: list[Any]  # sorted; for an array, positions
    kinds: list[Kind]
    values: np.ndarray  # may be the caller's array: do not write to it
    sources: np.ndarray  # where each column stood
    texts: dict[int, Text] = field(default_factory=dict)
    respellings: dict[int, Respelling] = field(default_factory=dict)  # by ``settle_rows``
    notations: dict[int, Notation] = field(default_factory=dict)
    ambiguities: dict[int, str] = field(default_factory=dict)  # why each ambiguous column is so
    round_off: dict[int, Settle] = field(default_factory=dict)
    booleans: frozenset[int] = frozenset()

    @cached_property
    def calendar(self) -> list[tuple[int, str]]:
        """The hours and weekdays to compare, as pairs of a column's position and a part."""
        dates = (position for position, kind in enumerate(self.kinds) if kind in DATE_KINDS)
        return [(j, x) for j in dates for x in list_calendar_parts(self.values[:, j], self.zone(j))]

    def zone(self, position: int) -> str:
        """Name the time zone whose clocks give a column's hours, or none."""
        return self.notations.get(position, Notation()).zone


def read_table(X: Any) -> Table:
    """Read a data frame, or any container of numbers, and settle its round-off."""
    if (frame := as_frame(X)) is not None:
        if not all(frame.shape):
            raise ValueError(f"The table has shape {frame.shape}. Pass rows and columns to test.")
        return read_columns(dict(zip(frame.columns, columns_of(frame), strict=True)), key=str)
    values = as_matrix(X)
    if (integers := exact_integers(X, values)) is not None:
        return read_columns(dict(enumerate(integers.T)))
    positions = np.arange(values.shape[1])
    return _settle(Table(positions.tolist(), [Kind.NUMBER] * len(positions), values, positions))


def read_columns(columns: dict[Any, Series], key: Callable[[Any], Any] = int) -> Table:
    """Read some columns one by one, in the order of their names' ``key``."""
    names, series = list(columns), list(columns.values())
    sources = np.argsort(list(map(key, names)))
    table = Table([names[j] for j in sources], [], np.empty((len(series[0]), len(names))), sources)
    for position, source in enumerate(sources):
        _add_column(table, position, learn_cells(names[source], series[source]))
    types = [series[j].dtype if isinstance(series[j], nw.Series) else None for j in sources]
    table.booleans = frozenset(j for j, dtype in enumerate(types) if dtype == nw.Boolean)
    return _settle(table)


def settle_columns(values: np.ndarray, round_off: Mapping[int, Settle]) -> np.ndarray:
    """Return a matrix with its round-off settled; a copy, if it has any."""
    if round_off:
        values = values.copy()
        for position, settle in round_off.items():
            values[:, position] = settle(values[:, position])
    return values


def settle_rows(X: Any, labels: np.ndarray) -> tuple[Any, Table | None]:
    """Settle the round-off and spelling of rows, and keep their form for a user's model.

    Return them as a ``Table`` too, if that came at no further cost.
    """
    X = unmask(X)
    is_array = isinstance(X, np.ndarray) and X.dtype.kind == "f" and X.size > 0
    if (frame := readable_frame(X)) is not None:
        frame, table = _respell(frame, read_table(frame.to_native()), labels)
        columns = {
            table.names[position]: table.values[:, position]
            for position in table.round_off
            if table.kinds[position] is Kind.NUMBER and position not in table.texts
        }
        return with_columns(frame, columns), table
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and X.size and X.ndim == 2:
        table = read_table(X)
        return table.values if table.round_off else X, table
    if is_array:
        return _settled(X), None
    if sparse.issparse(X) and X.format in ("csr", "csc") and X.dtype.kind == "f" and X.nnz:
        return type(X)((_settled(X.data), X.indices, X.indptr), shape=X.shape), None
    return X, None


def _add_column(table: Table, position: int, cells: Cells) -> None:
    kind, values, text, notation, ambiguity = cells
    if text is not None:
        table.texts[position] = text
    if notation != Notation():
        table.notations[position] = notation
    if ambiguity:
        table.ambiguities[position] = ambiguity
    table.kinds.append(kind)
    table.values[:, position] = values


def _settle(table: Table) -> Table:
    is_exact = {position for position, each in table.notations.items() if each.origin}
    numeric = [j for j, kind in enumerate(table.kinds) if kind is Kind.NUMBER and j not in is_exact]
    table.round_off |= find_round_off(table.values, np.array(numeric, dtype=int))
    for position, kind in enumerate(table.kinds):
        if kind in TIMED_KINDS and (resolution := find_resolution(table.values[:, position])):
            table.round_off[position] = resolution
    table.values = settle_columns(table.values, table.round_off)
    return table


def _respell(frame: nw.DataFrame, table: Table, labels: np.ndarray) -> tuple[nw.DataFrame, Table]:
    found = {}
    for position, text in table.texts.items() if len(labels) == len(frame) else ():
        # Among numbers or dates, only the special values are categories.
        is_category = np.full(len(text.names), table.kinds[position] in TEXT_KINDS)
        words = np.unique(text.codes[np.isnan(table.values[:, position]) & (text.codes >= 0)])
        is_category[[code for code in words.tolist() if not is_blank(text.names[code])]] = True
        if respelling := find_respelling(text, is_category, labels):
            found[position] = respelling
    if not found:
        return frame, table
    # Cells of the column itself, so that its type stays as a user's model expects it.
    columns = {
        table.names[j]: column_of(frame, table.names[j])[each.sources].to_native()
        for j, each in found.items()
    }
    table = read_table(native := with_columns(frame, columns))
    table.respellings = found
    return nw.from_native(native), table


def _settled(values: np.ndarray) -> np.ndarray:
    """Settle all the values as one column."""
    column = values.reshape(-1, 1)
    return settle_columns(column, find_round_off(column, np.array([0]))).reshape(values.shape)
