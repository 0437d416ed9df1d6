"""Take data frames apart and put them together. A column's name is never read as a pattern."""

import os
from collections import Counter
from typing import Any

import narwhals.stable.v2 as nw


def as_frame(table: Any) -> nw.DataFrame | None:
    """Wrap a table with named columns for reading, as pandas or polars. Return None for others."""
    if isinstance(table, str | os.PathLike):
        raise TypeError(
            f"Got a {type(table).__name__} in place of a table. Pass a data frame, an array or a "
            "list of rows. If it is a file's path, read the file first, as with pandas.read_csv."
        )
    # On the type, since a lazy frame warns of any look at its columns.
    if not hasattr(type(table), "columns") and not hasattr(table, "columns"):
        return None
    if hasattr(table, "column_names") and hasattr(table, "to_pandas"):  # Arrow's tables and batches
        table = table.to_pandas(integer_object_nulls=True)
    if not (
        nw.dependencies.is_pandas_dataframe(table) or nw.dependencies.is_polars_dataframe(table)
    ):
        library = type(table).__module__.split(".")[0].lstrip("_")
        raise ValueError(
            f"This call needs its rows in memory, and got a {library} {type(table).__name__}. Pass "
            "pandas, polars or Arrow, as with collect(), compute() or df()."
        )
    repeated = [name for name, count in Counter(map(str, table.columns)).items() if count > 1]
    if repeated:
        raise ValueError(f"The column name {repeated[0]!r} is repeated. Rename or drop one copy.")
    return nw.from_native(table, eager_only=True)


def as_native(table: Any) -> Any:
    """Return a table with named columns as a pandas or polars frame, and any other as it is."""
    frame = as_frame(table)
    return table if frame is None else frame.to_native()


def readable_frame(table: Any) -> nw.DataFrame | None:
    """Wrap a frame that has cells to read. A user's own model may take the other kinds."""
    try:
        frame = as_frame(table)
    except ValueError:
        return None
    return frame if frame is not None and all(frame.shape) else None


def column_of(frame: nw.DataFrame, name: Any) -> nw.Series:
    """Return a column, without its name in polars, where ``^a$`` and ``*`` select columns."""
    column = frame.get_column(name)
    return column.alias("") if frame.implementation.is_polars() else column


def columns_of(frame: nw.DataFrame) -> list[nw.Series]:
    """Return every column, in order."""
    return [column_of(frame, name) for name in frame.columns]


def keep_columns(frame: nw.DataFrame, names: list[Any]) -> nw.DataFrame:
    """Return a frame of the named columns, in that order."""
    if names == frame.columns:
        return frame
    native = frame.to_native()
    if frame.implementation.is_polars():
        return nw.from_native(type(native)([native.get_column(name) for name in names]))
    places = {name: place for place, name in enumerate(frame.columns)}
    return nw.from_native(native.iloc[:, [places[name] for name in names]], eager_only=True)


def with_columns(frame: nw.DataFrame, replaced: dict[Any, Any]) -> Any:
    """Return a native frame with some columns replaced by arrays or native series."""
    native = frame.to_native()
    if not replaced:
        return native
    if frame.implementation.is_polars():
        return type(native)({x: replaced.get(x, native.get_column(x)) for x in frame.columns})
    native = native.copy(deep=False)
    for place, name in enumerate(frame.columns):
        if name in replaced:
            native.isetitem(place, getattr(replaced[name], "array", replaced[name]))
    return native


def name_other_columns(table: Any) -> str:
    """Name a frame's first columns that do not hold numbers, for an error message."""
    frame = as_frame(table)
    schema = {} if frame is None else frame.schema
    others = [
        name for name, dtype in schema.items() if not (dtype.is_numeric() or dtype == nw.Boolean)
    ]
    return f"Columns {others[:5]} do not hold numbers." if others else ""
