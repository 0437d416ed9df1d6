"""Read a typed column, of a frame or of an array, as numbers or as categories."""

import datetime
from collections.abc import Hashable, Iterable
from decimal import Decimal
from enum import StrEnum
from numbers import Integral, Real
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._compat import store_as

Series: TypeAlias = nw.Series | np.ndarray

DAY = 86_400  # in seconds, the unit in which all dates, times and durations are held
LARGEST_EXACT = 2**53  # Above it, a float cannot hold every integer.
_MISSING_NAMES = ("None", "nan", "NaN", "NaT", "<NA>")
_ONE_SECOND = np.timedelta64(1, "s")  # Dividing by it gives float seconds, and NaN for NaT.


@store_as("Kind")
class Kind(StrEnum):
    """What a column holds, in the words that error messages use. Pickles hold them too."""

    NUMBER = "numbers"
    DATE = "dates"
    ZONED_DATE = "dates with a time zone"
    TIME = "times of day"
    DURATION = "durations"
    CATEGORY = "text"
    PROSE = "free text"
    AMBIGUOUS = "ambiguous text"
    NESTED = "lists, records or complex numbers"
    EMPTY = "no values"


DATE_KINDS = (Kind.DATE, Kind.ZONED_DATE)
TIMED_KINDS = (*DATE_KINDS, Kind.TIME, Kind.DURATION)  # whose values are seconds
TEXT_KINDS = (Kind.CATEGORY, Kind.PROSE)
_ARRAY_KINDS = {"M": Kind.DATE, "m": Kind.DURATION} | dict.fromkeys("biuf", Kind.NUMBER)


def as_series(values: Any) -> Series:
    """Return a library's series ready to be read, and anything else as an array."""
    wrapped = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.Series) and not wrapped.implementation.is_pyarrow():
        # In polars, a name such as ``^a$`` would select columns.
        return wrapped.alias("") if wrapped.implementation.is_polars() else wrapped
    # NumPy would turn a list of wide integers into floats, and a mixed one into text.
    return np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)


def find_missing(column: Series) -> np.ndarray:
    """Mark the cells with no value. NaN is one of them, though polars tells it from null."""
    if isinstance(column, nw.Series):
        is_float = column.dtype.is_float()
        return np.isnan(read_numbers(column)) if is_float else column.is_null().to_numpy()
    if column.dtype != object:
        return column != column
    # The text "None" is a label like any other, such as an arm with no treatment.
    return np.array([not isinstance(x, str | int) and str(x) in _MISSING_NAMES for x in column])


def present_values(column: Series) -> list[Any]:
    """Return the values that are not missing, as Python objects."""
    if isinstance(column, nw.Series):
        if column.dtype.is_float():
            return column.to_numpy()[~find_missing(column)].tolist()
        return column.drop_nulls().to_list()
    if column.dtype.kind in "mM":  # As objects, nanoseconds would turn into integers.
        column = column.astype(f"{column.dtype.kind}8[us]")
    return column[~find_missing(column)].tolist()


def column_kind(column: Series) -> Kind:
    """Tell what a column holds, from its type or, where that says little, from its values."""
    if _is_text(column):
        return Kind.CATEGORY
    if find_missing(column).all():
        return Kind.EMPTY
    if isinstance(column, np.ndarray):
        return _ARRAY_KINDS.get(column.dtype.kind) or values_kind(column)
    dtype = column.dtype
    if dtype.is_numeric() or dtype == nw.Boolean:
        return Kind.NUMBER
    if isinstance(dtype, nw.Datetime):
        return Kind.ZONED_DATE if dtype.time_zone else Kind.DATE
    if dtype == nw.Date:
        return Kind.DATE
    if dtype == nw.Duration:
        return Kind.DURATION
    if is_categorical(column):
        return Kind.NUMBER if _has_fractions_as_categories(column) else Kind.CATEGORY
    return values_kind(column)


def is_numeric(column: Series) -> bool:
    """Tell whether a column's type says that it holds numbers, without a look at its values."""
    return isinstance(column, nw.Series) and column.dtype.is_numeric()


def is_categorical(column: Series) -> bool:
    """Tell whether a column's type says that it holds categories."""
    return isinstance(column, nw.Series) and column.dtype in (nw.Categorical, nw.Enum)


def values_kind(column: Series) -> Kind:
    """Tell what a column holds from its values alone. A mixture is read as text."""
    if _is_text(column):
        return Kind.CATEGORY
    values = present_values(column)
    examples = dict(zip(map(type, values), values, strict=True)).values()
    kinds = set(map(value_kind, examples))
    if Kind.NESTED in kinds:
        return Kind.NESTED
    return kinds.pop() if len(kinds) == 1 else Kind.CATEGORY


def value_kind(value: Any) -> Kind:
    """Tell what one value is."""
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return Kind.DURATION
    if isinstance(value, Real | Decimal | np.bool_):
        return Kind.NUMBER
    if isinstance(value, datetime.date | np.datetime64):
        return Kind.ZONED_DATE if getattr(value, "tzinfo", None) else Kind.DATE
    if isinstance(value, datetime.time):
        return Kind.TIME
    if isinstance(value, complex | tuple) or not isinstance(value, Hashable):
        return Kind.NESTED
    return Kind.CATEGORY


def read_numbers(column: Series) -> np.ndarray:
    """Return floats, with NaN where missing. Dates, times and durations are in seconds."""
    values = column if isinstance(column, np.ndarray) else _typed_array(column)
    if values is not None and values.dtype.kind in "biuf":
        return values.astype(float, copy=False)
    if values is not None and values.dtype.kind == "M":
        return (values.astype("datetime64[us]") - np.datetime64(0, "us")) / _ONE_SECOND
    if values is not None and values.dtype.kind == "m":
        return values / _ONE_SECOND
    numbers = np.full(len(column), np.nan)
    numbers[~find_missing(column)] = [as_number(value) for value in present_values(column)]
    return numbers


def read_integers(column: Series) -> np.ndarray | None:
    """Return the values that are not missing as Python's integers, if they all are integers."""
    values = present_values(column)
    is_whole = (isinstance(x, Decimal) and x.is_finite() and x == int(x) for x in values)
    if all(isinstance(x, Integral) or y for x, y in zip(values, is_whole, strict=True)):
        return np.array(list(map(int, values)), dtype=object)
    return None


def as_number(value: Any) -> float:
    """Return one value as a float. A date, a time or a duration is in seconds."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return float(read_numbers(np.array([value]))[0])
    if isinstance(value, datetime.time):
        return as_number(datetime.datetime.combine(datetime.date(1970, 1, 1), value)) % DAY
    if isinstance(value, datetime.date):
        if not isinstance(value, datetime.datetime):
            value = datetime.datetime.combine(value, datetime.time())
        return value.replace(tzinfo=value.tzinfo or datetime.UTC).timestamp()
    return value.total_seconds() if isinstance(value, datetime.timedelta) else float(value)


def read_categories(column: Series) -> tuple[list[str], np.ndarray]:
    """Return the categories' names, in no set order, and each row's code, or -1 if missing."""
    if isinstance(column, nw.Series) and (column.dtype == nw.String or is_categorical(column)):
        if column.implementation.is_polars():
            text = column.cast(nw.String).to_native()
            found = text.drop_nulls().unique()
            numbered = text.cast(nw.get_native_namespace(column).Enum(found)).to_physical()
            return found.to_list(), numbered.cast(int).fill_null(-1).to_numpy()
        codes, found = column.to_native().factorize()
        if set(map(type, names := found.tolist())) <= {str}:
            return names, codes
    places: dict[str, int] = {}
    codes = np.full(len(column), -1)
    codes[~find_missing(column)] = [
        places.setdefault(name, len(places)) for name in category_names(present_values(column))
    ]
    return list(places), codes


def category_names(values: Iterable[Any]) -> list[str]:
    """Name each value, so that 1 and 1.0 are one category whichever comes first."""
    return [value if type(value) is str else _category_name(value) for value in values]


def _is_text(column: Series) -> bool:
    """Recognise plain text without a look at each value's kind."""
    if isinstance(column, np.ndarray) or column.dtype != nw.String:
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


def _typed_array(column: nw.Series) -> np.ndarray | None:
    """Return a column in a type of NumPy's, if it has one."""
    dtype = column.dtype
    if dtype in (nw.Int128, nw.UInt128):
        return column.cast(nw.Float64).to_numpy()
    if dtype.is_float():
        return column.to_numpy().astype(float, copy=False)
    if dtype.is_integer() or dtype == nw.Boolean:
        return column.to_numpy()
    if dtype not in (nw.Datetime, nw.Duration):
        return None
    if column.implementation.is_polars():
        return column.to_numpy()
    unit = "M8[us]" if dtype == nw.Datetime else f"m8[{dtype.time_unit}]"  # type: ignore[attr-defined]
    values = np.full(len(column), "NaT", unit)
    values[~find_missing(column)] = column.drop_nulls().to_native().to_numpy(dtype=unit)
    return values


def _category_name(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
