"""Pool two samples of any form into rows and labels, and resolve the columns that are named."""

from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from skhomog._data._alignment import stack_frames, suggest_name
from skhomog._data._containers import (
    as_frame,
    as_matrix,
    as_native,
    column_of,
    exact_integers,
    keep_columns,
    unmask,
)
from skhomog._data._encoding import count_rows, take_rows
from skhomog._data._ids import read_ids, stack_ids
from skhomog._data._kinds import DATE_KINDS, Series, as_series, column_kind
from skhomog._data._round_off import narrow_alike

ONE_FRAME = "Only one sample is a data frame. Pass two frames or two arrays."
NO_COLUMNS = "The samples have no columns to compare. Keep at least one."
NO_ROWS = "Sample {} is empty. Pass rows of both samples."
_NOUNS = {"groups": "subject", "by": "sample", "time": "time"}


def pool_samples(
    a: Any, b: Any, *, exclude: Iterable[Hashable] = (), **arguments: Any
) -> tuple[Any, np.ndarray, dict[str, Any]]:
    """Return the rows of ``a`` then ``b``, labels that are 1 for ``b``, and the arguments by row.

    ``given`` names columns, which stay. Any other argument is a pair of arrays or a column name.
    That column and those in ``exclude`` are left out. An array's columns are named by position.
    """
    a, b = as_native(a), as_native(b)
    sizes = [_count_sample(a, "a"), _count_sample(b, "b")]
    arguments = {key: value for key, value in arguments.items() if value is not None}
    flags = {"time": arguments.pop("time")} if arguments.get("time") is False else {}
    given = as_names(arguments.pop("given", None), a, "given")
    named = {key: value for key, value in arguments.items() if is_column_name(value, a)}
    dropped: list[Any] = [*exclude, *named.values()]
    frames = [frame for frame in map(as_frame, (a, b)) if frame is not None]
    if len(frames) == 1:
        raise ValueError(ONE_FRAME)
    if frames:
        check_known(dropped, [*frames[0].columns, *frames[1].columns], a)
        arguments |= {key: [_named_column(x, name) for x in frames] for key, name in named.items()}
        for frame in frames:
            check_known(given, frame.columns, frame.to_native())
        covariates = stack_frames(*(keep_columns(x, given) for x in frames)) if given else None
        X = stack_frames(*(_without(frame, dropped) for frame in frames))
    else:
        X = _stack_arrays(a, b)
        if dropped or given:
            check_known([*dropped, *given], list(range(X.shape[1])) if hasattr(X, "shape") else [])
        arguments |= {key: np.split(_dense(X, [j])[:, 0], sizes[:1]) for key, j in named.items()}
        covariates = _dense(X, given) if given else None
        X = X[:, np.delete(np.arange(X.shape[1]), dropped)] if dropped else X
    if (dropped or given) and X.shape[1] <= len(set(given) - set(dropped)):
        raise ValueError(NO_COLUMNS)
    by_row = {key: stack_pair(key, pair, sizes) for key, pair in arguments.items()}
    return X, np.repeat([0, 1], sizes), by_row | flags | ({"given": covariates} if given else {})


def split_table(
    table: Any, by: Any, exclude: Iterable[Hashable] = (), **arguments: Any
) -> tuple[Any, np.ndarray, dict[str, Any]]:
    """Do for one table what ``pool_samples`` does. ``by`` and the arguments may be arrays."""
    if (n_rows := _count_sample(table := as_native(table), "table")) < 2:
        raise ValueError("The table has one row. Pass rows of two or more samples.")
    if as_frame(table) is None and not sparse.issparse(table):
        table = as_rows(table)
    halves = np.array_split(np.arange(n_rows), 2)
    arguments["by"] = by
    for key, value in arguments.items():
        if not (value is None or value is False or key == "given" or is_column_name(value, table)):
            if np.shape(value) != (n_rows,):
                raise ValueError(
                    f"{key} must be one column's name, or an array of {n_rows} values."
                )
            arguments[key] = [as_series(value)[half] for half in halves]
    X, _, by_row = pool_samples(
        *(take_rows(table, x) for x in halves), exclude=exclude, **arguments
    )
    return X, by_row.pop("by"), by_row


def split_columns(table: Any) -> dict[Any, Series]:
    """Return a frame's columns by name, or an array's by position. No rows give no columns."""
    if (frame := as_frame(table)) is not None:
        return {name: column_of(frame, name) for name in frame.columns} if len(frame) else {}
    if isinstance(series := nw.from_native(table, allow_series=True, pass_through=True), nw.Series):
        return split_columns(series.to_frame().to_native())
    if not (hasattr(table, "__len__") and not count_rows(table)):
        _count_sample(table, "The table")
    rows = table if sparse.issparse(table) else as_rows(table)
    if not all(rows.shape):
        return {}
    integers = exact_integers(rows, floats := as_matrix(rows))
    return dict(enumerate((floats if integers is None else integers).T))


def as_names(names: Any, table: Any, argument: str = "exclude") -> list[Any]:
    """Return a column's name, a collection of them, or None, as a list."""
    if names is None:
        return []
    is_one = is_column_name(names, table) or not isinstance(names, Iterable)
    listed = [names] if is_one else list(names)
    if not all(isinstance(name, Hashable) for name in listed) or hasattr(names, "columns"):
        raise ValueError(f"{argument} must be a column's name, or a list of names.")
    return list(dict.fromkeys(listed))


def is_column_name(value: Any, table: Any) -> bool:
    """Tell one column's name from a collection. Under a MultiIndex, a name is a tuple."""
    if isinstance(value, tuple) and all(map(np.isscalar, value)):
        return len(value) == getattr(getattr(table, "columns", None), "nlevels", 0) > 1
    return isinstance(value, str | int | np.integer) and not isinstance(value, bool)


def check_known(wanted: list[Any], names: list[Any], table: Any = None) -> None:
    """Refuse a column's name that is not among a table's."""
    for name in wanted:
        if name in names:
            continue
        if name in getattr(getattr(table, "index", None), "names", ()):
            raise ValueError(
                f"There is no column {name!r}: it is in the index, which is never compared. To "
                "use it as a column, call reset_index() on both frames."
            )
        raise ValueError(
            f"There is no column {name!r}.{suggest_name(name, names)} "
            "Give a frame's column by name and an array's by position."
        )


def as_rows(sample: Any) -> np.ndarray:
    """Return an array-like as an array, with plain numbers as one column."""
    values = np.asarray(unmask(sample))
    if not (values.dtype.kind in "biuf" or _holds_numbers(values)):
        return values
    values = values[:, None] if values.ndim == 1 else values
    if values.dtype != object or values.ndim != 2:
        return values
    floats = as_matrix(values)
    return floats if exact_integers(values, floats) is None else values


def _dense(X: Any, columns: list[int]) -> np.ndarray:
    return X[:, columns].toarray() if sparse.issparse(X) else X[:, columns]


def _named_column(frame: nw.DataFrame, name: Any) -> nw.Series:
    check_known([name], frame.columns, frame.to_native())
    return column_of(frame, name)


def _count_sample(sample: Any, side: str) -> int:
    is_mapping = isinstance(sample, dict) and not sparse.issparse(sample)
    has_rows = getattr(sample, "shape", hasattr(sample, "__len__"))
    if is_mapping or not has_rows:
        raise TypeError(
            f"{side} is a {type(sample).__name__}. Pass a data frame, an array or a list of rows."
        )
    if not count_rows(sample):
        raise ValueError(NO_ROWS.format(side))
    return count_rows(sample)


def _without(frame: nw.DataFrame, names: list[Any]) -> nw.DataFrame:
    return keep_columns(frame, [name for name in frame.columns if name not in names])


def _stack_arrays(a: Any, b: Any) -> Any:
    are_lists = isinstance(a, list | tuple) and isinstance(b, list | tuple)
    if are_lists and not (_is_numeric(a) and _is_numeric(b)):
        return [*a, *b]
    is_sparse = sparse.issparse(a) or sparse.issparse(b)
    a, b = (side if sparse.issparse(side) else as_rows(side) for side in (a, b))
    if a.shape[1:] != b.shape[1:]:
        raise ValueError(
            f"a has shape {a.shape} and b has shape {b.shape}. Pass the same columns in both."
        )
    if a.dtype.names != b.dtype.names:
        raise ValueError("The samples' structured arrays have different fields. Pass data frames.")
    if is_sparse:
        sides = [side if sparse.issparse(side) else sparse.csr_array(side) for side in (a, b)]
        return sparse.vstack(sides, format="csr")
    floats = [side.dtype for side in (a, b) if side.dtype.kind == "f"]
    if a.dtype == b.dtype or not {a.dtype.kind, b.dtype.kind} <= set("iuf"):
        return np.concatenate([a, b])
    if not floats:  # Signed and unsigned integers would stack as floats.
        return np.concatenate([a, b], dtype=object if np.result_type(a, b).kind == "f" else None)
    return np.concatenate(narrow_alike([a, b], min(floats, key=lambda dtype: dtype.itemsize)))


def _is_numeric(rows: Sequence[Any]) -> bool:
    """Tell a list of numbers, or of equally long lists of them, from one of documents."""
    if isinstance(rows[0], str | dict) or len({np.shape(row) for row in rows}) > 1:
        return False
    values = as_rows(rows)
    return values.dtype.kind in "biuf" or _holds_numbers(values)


def _holds_numbers(values: np.ndarray) -> bool:
    is_number = (x is None or isinstance(x, Real | Decimal) for x in values.flat)
    return values.dtype == object and all(is_number)


def stack_pair(argument: str, groups: Any, sizes: list[int]) -> np.ndarray:
    """Stack an argument that has an array for each sample."""
    is_pair = isinstance(groups, list | tuple) and len(groups) == 2
    if is_pair and argument == "weights":  # None stands for a sample whose rows weigh the same.
        groups = [np.ones(n) if x is None else x for x, n in zip(groups, sizes, strict=True)]
    if not is_pair or any(
        as_series(side).shape != (n,) for side, n in zip(groups, sizes, strict=True)
    ):
        raise ValueError(
            f"Beside two samples, {argument} must be a column name or a pair of arrays, here with "
            f"{sizes[0]} and {sizes[1]} values."
        )
    if argument == "weights":
        return np.concatenate([np.asarray(side) for side in groups])
    if {column_kind(as_series(side)) for side in groups} == set(DATE_KINDS):
        raise ValueError(f"{argument} has a time zone in one sample only. Give it one in both.")
    return stack_ids([read_ids(argument, _NOUNS[argument], side) for side in groups])
