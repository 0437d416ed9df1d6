"""Read a column of a pandas or polars frame as numbers or as levels."""

import datetime
from collections.abc import Hashable, Iterable
from decimal import Decimal
from enum import StrEnum
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np


class Kind(StrEnum):
    """What a column holds, in the words that error messages use. Pickles hold them too."""

    NUMBER = "numbers"
    DATE = "dates"
    ZONED_DATE = "dates with a time zone"
    DURATION = "durations"
    LEVEL = "text"
    PROSE = "free text"
    NESTED = "lists, records or complex numbers"
    EMPTY = "no values"


def present_values(column: nw.Series) -> list[Any]:
    """Return the values that are not missing, as Python objects."""
    return column.drop_nulls().to_list()


def column_kind(column: nw.Series) -> Kind:
    """Tell what a column holds, from its type or, where that says little, from its values."""
    dtype = column.dtype
    if dtype.is_numeric() or dtype == nw.Boolean:
        return Kind.EMPTY if np.isnan(read_numbers(column)).all() else Kind.NUMBER
    if _is_text(column):
        return Kind.LEVEL
    if column.is_null().all():
        return Kind.EMPTY
    if isinstance(dtype, nw.Datetime):
        return Kind.ZONED_DATE if dtype.time_zone else Kind.DATE
    if dtype == nw.Date:
        return Kind.DATE
    if dtype in (nw.Categorical, nw.Enum):
        return Kind.NUMBER if _has_fractions_as_categories(column) else Kind.LEVEL
    return values_kind(column)


def values_kind(column: nw.Series) -> Kind:
    """Tell what a column holds from its values alone. A mixture is read as text."""
    if _is_text(column):
        return Kind.LEVEL
    values = present_values(column)
    examples = dict(zip(map(type, values), values, strict=True)).values()
    kinds = set(map(_value_kind, examples))
    if Kind.NESTED in kinds:
        return Kind.NESTED
    return kinds.pop() if len(kinds) == 1 else Kind.LEVEL


def _is_text(column: nw.Series) -> bool:
    """Recognise plain text without a look at each value's kind."""
    if column.dtype != nw.String:
        return False
    if column.implementation.is_pandas() and column.to_native().dtype == object:
        types = set(map(type, column.to_list()))
        return str in types and types <= {str, float, type(None)}
    return column.null_count() < len(column)


def _has_fractions_as_categories(column: nw.Series) -> bool:
    """Recognise measurements that pandas stores as categories. Whole numbers may be codes."""
    if not (column.implementation.is_pandas() and column.to_native().dtype == "category"):
        return False
    categories = column.to_native().cat.categories
    return categories.dtype.kind == "f" and bool((categories != np.rint(categories)).any())


def _value_kind(value: Any) -> Kind:
    if isinstance(value, Real | Decimal | np.bool_):
        return Kind.NUMBER
    if isinstance(value, datetime.date):
        return Kind.ZONED_DATE if getattr(value, "tzinfo", None) else Kind.DATE
    if isinstance(value, datetime.timedelta):
        return Kind.DURATION
    if isinstance(value, complex | tuple) or not isinstance(value, Hashable):
        return Kind.NESTED
    return Kind.LEVEL


def read_numbers(column: nw.Series) -> np.ndarray:
    """Return floats, with NaN where missing. Dates and durations are in seconds."""
    dtype = column.dtype
    if dtype.is_float() or dtype.is_integer() or dtype == nw.Boolean:
        # NumPy has no type for polars' widest integers.
        is_wide = dtype in (nw.Int128, nw.UInt128)
        values = (column.cast(nw.Float64) if is_wide else column).to_numpy()
        if values.dtype != object:
            return values.astype(float, copy=False)
    numbers = np.full(len(column), np.nan)
    present = ~column.is_null().to_numpy()
    if dtype == nw.Datetime and column.implementation.is_polars():
        numbers[present] = column.drop_nulls().dt.timestamp("us").to_numpy() / 1e6
    elif dtype == nw.Datetime:
        moments = column.drop_nulls().to_native().to_numpy(dtype="datetime64[us]")
        numbers[present] = moments.astype(np.int64) / 1e6
    else:
        numbers[present] = [as_number(value) for value in present_values(column)]
    return numbers


def as_number(value: Any) -> float:
    """Return one value as a float. A date or a duration is in seconds."""
    if isinstance(value, datetime.date):
        if not isinstance(value, datetime.datetime):
            value = datetime.datetime.combine(value, datetime.time())
        return value.replace(tzinfo=value.tzinfo or datetime.UTC).timestamp()
    return value.total_seconds() if isinstance(value, datetime.timedelta) else float(value)


def read_levels(column: nw.Series) -> tuple[list[str], np.ndarray]:
    """Return the levels' names, in no set order, and each row's place in them or -1 if missing."""
    native = column.to_native()
    if column.dtype in (nw.String, nw.Categorical, nw.Enum):
        if column.implementation.is_polars():
            text = column.cast(nw.String).to_native()
            found = text.drop_nulls().unique()
            numbered = text.cast(nw.get_native_namespace(column).Enum(found)).to_physical()
            return found.to_list(), numbered.cast(int).fill_null(-1).to_numpy()
        codes, found = native.factorize()
        if set(map(type, names := found.tolist())) <= {str}:
            return names, codes
    places: dict[str, int] = {}
    codes = np.full(len(column), -1)
    codes[~column.is_null().to_numpy()] = [
        places.setdefault(name, len(places)) for name in level_names(present_values(column))
    ]
    return list(places), codes


def level_names(values: Iterable[Any]) -> list[str]:
    """Name each value, so that 1 and 1.0 are one level whichever comes first."""
    return [value if type(value) is str else _level_name(value) for value in values]


def _level_name(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
