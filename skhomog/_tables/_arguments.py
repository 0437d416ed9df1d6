"""Read the arguments that describe a design, each of which has a value for every row."""

import datetime
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike

from skhomog._tables._columns import Kind, as_number, level_names
from skhomog._tables._encoding import check_comparable
from skhomog._tables._frames import as_frame
from skhomog._tables._reading import read_table
from skhomog._tables._text import parse_text
from skhomog._wording import count_of

_MISSING_NAMES = ["None", "nan", "NaT", "<NA>"]


def number_subjects(groups: ArrayLike, n_rows: int) -> np.ndarray:
    """Return each row's subject as a number from 0."""
    return _number("groups", "subject", _one_per_row("groups", groups, n_rows))[1]


def number_periods(periods: ArrayLike, n_rows: int) -> np.ndarray:
    """Return each row's period as a number from 0."""
    return _number("periods", "period", _one_per_row("periods", periods, n_rows))[1]


def number_samples(by: np.ndarray, limit: int, order: list[Any]) -> tuple[list[Any], np.ndarray]:
    """Return the samples' names, sorted or in a given order, and each row's place among them."""
    names, labels = _number("by", "sample", by)
    if not 2 <= len(names) <= limit:
        raise ValueError(
            f"by has {count_of(len(names), 'distinct value')}, and from 2 to {limit} samples can "
            "be compared. Name a column of labels, or cut a measurement into ranges."
        )
    if order and names.dtype.kind == "U":
        places = {name: place for place, name in enumerate(level_names(order))}
        ranked = np.argsort([places.get(name, 0) for name in names.tolist()], kind="stable")
        names, labels = names[ranked], np.argsort(ranked)[labels]
    return np.datetime_as_string(
        names, "auto"
    ).tolist() if by.dtype.kind == "M" else names.tolist(), labels


def _number(argument: str, noun: str, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if values.dtype == object:
        # The text "None" is a label like any other, such as an arm with no treatment.
        is_missing = [not isinstance(x, str) and str(x) in _MISSING_NAMES for x in values]
        values = np.array(level_names(values))
    else:
        is_missing = (values != values).tolist()
    if np.any(is_missing):
        raise ValueError(
            f"{argument} has missing values. Give every row a {noun}, or drop those rows."
        )
    return np.unique(values, return_inverse=True)


def read_times(time: ArrayLike, n_rows: int) -> np.ndarray:
    """Return each row's time as a float."""
    values = _one_per_row("time", time, n_rows)
    if values.dtype.kind in "mM":
        times = np.where(
            np.isnat(values), np.nan, values.view(np.int64) - values[:1].view(np.int64)
        )
    elif values.dtype.kind in "biuf":
        times = values.astype(float)
    else:
        known = {value: _read_time(value) for value in set(values.tolist())}
        times = np.array([known.get(value, np.nan) for value in values.tolist()])
    if not np.isfinite(times).all():
        raise ValueError("time has missing values. Give every row a time, or drop those rows.")
    return times


def _read_time(value: Any) -> float:
    if str(value) in _MISSING_NAMES:
        return np.nan
    if isinstance(value, Real | Decimal | datetime.date | datetime.timedelta):
        return as_number(value)
    # A pandas period knows when it starts.
    text = str(getattr(value, "start_time", value))
    if np.isnan(moment := parse_text([text], Kind.DATE)[0]):
        raise ValueError(
            f"time holds {value!r}, which is no number and no ISO date. Convert it, as with "
            "pandas.to_datetime(column, format=...)."
        )
    return moment


def read_weights(weights: ArrayLike, labels: np.ndarray) -> np.ndarray:
    """Return each row's weight, relative to the largest of its sample."""
    try:
        values = _one_per_row("weights", weights, len(labels)).astype(float, casting="unsafe")
    except (TypeError, ValueError) as error:
        raise ValueError(f"weights must be one number for each row. {error}") from error
    if not np.isfinite(values).all() or (values < 0).any():
        raise ValueError("weights has negative, infinite or missing values. Drop or mend them.")
    largest = np.zeros(labels.max() + 1)
    np.maximum.at(largest, labels, values)
    if not largest.all():
        raise ValueError("weights is zero for a whole sample. Give weight to rows of each.")
    return values / largest[labels]


def read_covariates(given: Any, n_rows: int) -> tuple[np.ndarray, tuple[bool, ...]]:
    """Return the given columns as floats, and which of them number levels, from the commonest."""
    wrapped = nw.from_native(given, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.Series):
        given = wrapped.alias("given").to_frame().to_native()
    if as_frame(given) is None:
        given = np.asarray(given)
        given = given[:, None] if given.ndim == 1 else given
    if len(given.shape) != 2 or given.shape[0] != n_rows or not given.shape[1]:
        raise ValueError(
            f"given has shape {given.shape}. Pass one or more columns of {n_rows} rows, or call "
            "test(a, b) with their names."
        )
    if isinstance(given, np.ndarray) and given.dtype.kind not in "biuf":
        columns, is_level = zip(*map(_read_loose, given.T), strict=True)
        return np.column_stack(columns), is_level
    table = read_table(given)
    check_comparable(table)
    return table.values.astype(float), tuple(x in (Kind.LEVEL, Kind.PROSE) for x in table.kinds)


def _read_loose(values: np.ndarray) -> tuple[np.ndarray, bool]:
    if values.dtype.kind in "mM":
        return np.where(np.isnat(values), np.nan, values.view(np.int64)), False
    if all(value is None or isinstance(value, Real) for value in values.tolist()):
        return values.astype(float), False
    _, codes, counts = np.unique(level_names(values), return_inverse=True, return_counts=True)
    return 1.0 * np.argsort(np.argsort(-counts, kind="stable"))[codes], True


def _one_per_row(name: str, values: ArrayLike, n_rows: int) -> np.ndarray:
    values = np.asarray(values)
    if values.shape != (n_rows,):
        raise ValueError(
            f"{name} has shape {values.shape}. Pass one value for each of {n_rows} rows."
        )
    return values
