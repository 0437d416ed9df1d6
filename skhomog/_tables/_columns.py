"""Read a column of a pandas or polars frame as numbers or as levels."""

import datetime
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from enum import StrEnum
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np


class Kind(StrEnum):
    """What a column holds, in the words that error messages use."""

    NUMBER = "numbers"
    DATE = "dates"
    ZONED_DATE = "dates with a time zone"
    DURATION = "durations"
    LEVEL = "text"
    EMPTY = "no values"


def as_frame(table: Any) -> nw.DataFrame | None:
    """Wrap a data frame for reading. Return None for anything else."""
    if hasattr(table, "collect_schema") and not hasattr(table, "shape"):
        raise ValueError("A lazy frame has no rows yet. Call its collect() first.")
    if not hasattr(table, "columns"):
        return None
    repeated = [name for name, count in Counter(map(str, table.columns)).items() if count > 1]
    if repeated:
        raise ValueError(f"The column name {repeated[0]!r} is repeated. Rename or drop one copy.")
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None


def present_values(column: nw.Series) -> list[Any]:
    """Return the values that are not missing, as Python objects."""
    return column.drop_nulls().to_list()


def column_kind(column: nw.Series) -> Kind:
    """Tell what a column holds, from its type or, where that says little, from its values."""
    dtype = column.dtype
    if dtype.is_numeric() or dtype == nw.Boolean:
        return Kind.EMPTY if np.isnan(read_numbers(column)).all() else Kind.NUMBER
    if column.is_null().all():
        return Kind.EMPTY
    if isinstance(dtype, nw.Datetime):
        return Kind.ZONED_DATE if dtype.time_zone else Kind.DATE
    if dtype in (nw.Categorical, nw.Enum):
        return Kind.LEVEL
    return values_kind(column)


def values_kind(column: nw.Series) -> Kind:
    """Tell what a column holds from its values alone. A mixture is read as text."""
    values = present_values(column)
    examples = dict(zip(map(type, values), values, strict=True)).values()
    kinds = {_value_kind(value, column.name) for value in examples}
    return kinds.pop() if len(kinds) == 1 else Kind.LEVEL


def _value_kind(value: Any, name: str) -> Kind:
    if isinstance(value, Real | Decimal | np.bool_):
        return Kind.NUMBER
    if isinstance(value, datetime.date):
        return Kind.ZONED_DATE if getattr(value, "tzinfo", None) else Kind.DATE
    if isinstance(value, datetime.timedelta):
        return Kind.DURATION
    if isinstance(value, complex | list | dict | set | np.ndarray):
        raise ValueError(
            f"Column {name!r} holds {type(value).__name__} values, which cannot be compared. "
            "Spread it over columns of numbers or text, or leave it out."
        )
    return Kind.LEVEL


def read_numbers(column: nw.Series) -> np.ndarray:
    """Return floats, with NaN where missing. Dates and durations are in seconds."""
    dtype = column.dtype
    if dtype.is_float() or dtype.is_integer():
        values = column.to_numpy()
        if values.dtype != object:
            return values.astype(float, copy=False)
    numbers = np.full(len(column), np.nan)
    present = ~column.is_null().to_numpy()
    if dtype == nw.Datetime:
        numbers[present] = column.drop_nulls().dt.timestamp("us").to_numpy() / 1e6
    else:
        numbers[present] = [_as_number(value) for value in present_values(column)]
    return numbers


def _as_number(value: Any) -> float:
    if isinstance(value, datetime.date):
        if not isinstance(value, datetime.datetime):
            value = datetime.datetime.combine(value, datetime.time())
        return value.replace(tzinfo=value.tzinfo or datetime.UTC).timestamp()
    return value.total_seconds() if isinstance(value, datetime.timedelta) else float(value)


def level_names(values: Iterable[Any]) -> list[str]:
    """Name each value, so that 1 and 1.0 are one level whichever comes first."""
    return [
        str(int(value) if isinstance(value, float) and value.is_integer() else value)
        for value in values
    ]
