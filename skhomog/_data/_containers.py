"""Take frames and arrays apart, and put them together in the user's own library."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from skhomog._data._cells import is_wide, naming_column

MAX_SPARSE_CELLS = 100_000_000  # 800 MB once dense. An error is better than running out of memory.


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
    """Return a column. In polars it is unnamed, as names like ``^a$`` or ``*`` act as patterns."""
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


def unmask(table: Any) -> Any:
    """Return a masked array's numbers with NaN in its masked cells, and anything else as it is."""
    if isinstance(table, np.ma.MaskedArray) and table.dtype.kind in "biufO":
        is_exact = table.dtype == object or (table.dtype.kind in "iu" and is_wide(table.data).any())
        return np.ma.filled(table.astype(object if is_exact else float), np.nan)
    return table


def check_sparse_size(table: Any) -> None:
    """Refuse a sparse matrix that is too large to be made dense."""
    if sparse.issparse(table) and np.prod(table.shape, dtype=float) > MAX_SPARSE_CELLS:
        raise ValueError(
            f"A sparse matrix of shape {table.shape} is past the limit of "
            f"{MAX_SPARSE_CELLS:,} cells. Use an estimator that keeps it sparse, as in "
            "ScoreBasedMWWTest(LogisticRegression())."
        )


def as_matrix(table: Any) -> np.ndarray:
    """Return a table of numbers as floats. The result may be the input: do not write to it."""
    check_sparse_size(table)
    if sparse.issparse(table):
        table = table.toarray()
    if isinstance(table, list | tuple) and len({np.shape(row) for row in table}) > 1:
        raise ValueError("The rows differ in length. Pass the same columns in every row.")
    values = np.asarray(unmask(table))
    if values.ndim == 1 and any(isinstance(row, dict) for row in values):
        raise ValueError("The rows are dicts. Pass a data frame: pandas.DataFrame(rows).")
    if values.dtype.names:
        raise ValueError(
            "A structured array has named fields, not columns of numbers. Pass a data frame: "
            "pandas.DataFrame(array)."
        )
    is_text = values.dtype == object and any(isinstance(value, str) for value in values.flat)
    if is_text or values.dtype.kind in "SU" or values.ndim > 2:
        raise ValueError(
            "An array must be a table of numbers. Pass a data frame for text columns, or give "
            "ScoreBasedMWWTest a pipeline that reads documents or curves."
        )
    if values.dtype.kind in "mM":
        raise ValueError("An array must be a table of numbers. Pass a data frame for dates.")
    if values.dtype in (np.float64, np.float32) and values.ndim == 2 and values.size:
        return values
    if values.dtype == object and values.ndim == 2:
        for position, column in enumerate(values.T):
            with naming_column(position):
                column.astype(float)
    return check_array(values, dtype=[np.float64, np.float32], ensure_all_finite=False)


def exact_integers(table: Any, floats: np.ndarray) -> np.ndarray | None:
    """Return a table's own values if ``floats``, its matrix, may have lost some of their digits."""
    is_float = getattr(getattr(table, "dtype", None), "kind", "") == "f"
    if is_float or sparse.issparse(table) or not is_wide(floats).any():
        return None
    return np.asarray(unmask(table), dtype=None if hasattr(table, "dtype") else object)


def array_rows(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Select rows by position or by mask."""
    # take is three times as fast as indexing, but first copies all of an array stored by column.
    is_quick = array.flags.c_contiguous and rows.dtype != bool
    return array.take(rows, axis=0) if is_quick else array[rows]


def library_of(table: Any) -> Any:
    """Return ``"pandas"``, ``"polars"`` or None."""
    frame = as_frame(table)
    return None if frame is None else frame.implementation.value


def as_table(arrays: dict[Any, np.ndarray], library: Any) -> Any:
    """Return columns as a frame of the user's library, or as they are."""
    if library is None:
        return arrays
    columns = {k: _for_polars(x) for k, x in arrays.items()} if library == "polars" else arrays
    return nw.from_dict(columns, backend=library).to_native()


def tabulate(records: Iterable[Any], types: Mapping[str, type], library: Any) -> Any:
    """Return some attributes of some records as a table."""
    records = list(records)
    return as_table(
        {k: np.fromiter((getattr(x, k) for x in records), dtype) for k, dtype in types.items()},
        library,
    )


def validate_numbers(estimator: Any, X: Any, remedy: str, **options: Any) -> np.ndarray:
    """Return floats for an estimator that takes nothing else, and name the columns that are not."""
    try:
        return validate_data(estimator, unmask(X), dtype=float, **options)
    except (ValueError, np.exceptions.DTypePromotionError) as error:
        frame = as_frame(X)
        schema = {} if frame is None else frame.schema
        others = [
            x for x, dtype in schema.items() if not (dtype.is_numeric() or dtype == nw.Boolean)
        ]
        cause = f"Columns {others[:5]} do not hold numbers." if others else error
        raise ValueError(
            f"{type(estimator).__name__} needs a table of numbers; {remedy}. {cause}"
        ) from error


def _for_polars(values: np.ndarray) -> Any:
    """Convert Python objects, which polars would keep opaque."""
    if values.dtype != object:
        return values
    is_nested = len(values) and all(isinstance(each, list) for each in values)
    if is_nested:
        return values.tolist()
    is_odd = any(each is None or isinstance(each, tuple | list | dict | bytes) for each in values)
    return [x if x is None else str(x) for x in values] if is_odd else values.astype(str)
