"""Take data frames apart and put them together. A column's name is never read as a pattern."""

from collections import Counter
from typing import Any

import narwhals.stable.v2 as nw


def as_frame(table: Any) -> nw.DataFrame | None:
    """Wrap a data frame for reading. Return None for anything else."""
    if hasattr(table, "collect_schema") and not hasattr(table, "shape"):
        raise ValueError("A lazy frame has no rows yet. Call its collect() first.")
    if not hasattr(table, "columns"):
        return None
    names = getattr(table, "column_names", table.columns)
    repeated = [name for name, count in Counter(map(str, names)).items() if count > 1]
    if repeated:
        raise ValueError(f"The column name {repeated[0]!r} is repeated. Rename or drop one copy.")
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return None
    if not (frame.implementation.is_pandas() or frame.implementation.is_polars()):
        raise ValueError(f"Cannot read a {frame.implementation} table. Pass pandas or polars.")
    return frame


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
