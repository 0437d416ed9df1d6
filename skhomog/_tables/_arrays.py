"""Read the containers that are not data frames."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skhomog._tables._cells import is_wide, naming_column

MAX_SPARSE_CELLS = 100_000_000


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
            f"{MAX_SPARSE_CELLS:,} cells. Use a scorer that keeps it sparse, as in "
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
