"""Stack two data frames whose columns match by name and by what they hold."""

import re
from difflib import get_close_matches
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._data._cells import is_wide, naming_column
from skhomog._data._containers import column_of, keep_columns, with_columns
from skhomog._data._kinds import (
    Kind,
    category_names,
    column_kind,
    find_missing,
    present_values,
    read_numbers,
    values_kind,
)
from skhomog._data._round_off import narrow_alike
from skhomog._data._text import are_codes, form_of, is_blank, parse_text, read_text
from skhomog._utils import shorten

_OFFSET = re.compile(r":\d\d.*(Z|UTC|GMT|[-+]\d\d:?\d\d)$")
# An error quotes one of a column's non-numbers only if they are few: many could be people's ids.
_MAX_QUOTABLE_WORDS = 10
# Of the rows or of the distinct texts. If most do not parse, the column is text in its own right.
_MIN_PARSED_SHARE = 0.5


def stack_frames(a: nw.DataFrame, b: nw.DataFrame) -> Any:
    """Return a frame of their library with the rows of ``a``, then ``b``, in ``a``'s columns."""
    if a.implementation is not b.implementation:
        raise ValueError(
            f"a is a {a.implementation} frame and b a {b.implementation} one. Convert one of them."
        )
    if not a.columns:
        raise ValueError("The samples have no columns to compare. Keep at least one.")
    check_same_names(a.columns, b.columns)
    b, schema_b = keep_columns(b, a.columns), b.schema
    retyped = {}
    for name, dtype in a.schema.items():
        if not (dtype.is_numeric() and dtype == schema_b[name]):
            with naming_column(name):
                retyped[name] = _reconcile(name, column_of(a, name), column_of(b, name))
    sides = [
        with_columns(frame, {name: pair[side].to_native() for name, pair in retyped.items()})
        for side, frame in enumerate((a, b))
    ]
    stacked = _stack(sides, a)
    if a.implementation.is_pandas() and any(isinstance(name, str) for name in stacked.columns):
        stacked.columns = list(map(str, stacked.columns))  # scikit-learn refuses mixed names.
    return stacked


def stack_columns(name: Any, a: nw.Series, b: nw.Series) -> nw.Series:
    """Return a's cells and then b's. Text that faces another kind is stacked with it as text."""
    with naming_column(name):
        try:
            sides = _reconcile(name, a, b)
        except ValueError:
            if Kind.CATEGORY not in (column_kind(a), column_kind(b)):
                raise
            sides = _as_text(a), _as_text(b)
    stacked = _stack([side.to_native().to_frame("cells") for side in sides], a)
    return column_of(nw.from_native(stacked), "cells")


def check_same_names(a: list[Any], b: list[Any]) -> None:
    """Refuse samples of which one has a column that the other lacks."""
    _check_names(a, b, "a", "b")
    _check_names(b, a, "b", "a")


def digits_as_numbers(a: Any, b: Any) -> list[Any]:
    """Read text as numbers, where all of it parses and the other frame has numbers there.

    This is for rows drawn from larger tables, which may lack the words that made a column text.
    """
    frames = [nw.from_native(x, eager_only=True) for x in (a, b)]

    def retyped(own: nw.DataFrame, other: nw.DataFrame) -> Any:
        numbers, other_schema = {}, other.schema
        for name, dtype in own.schema.items():
            if dtype == nw.String and other_schema[name].is_numeric():
                text = read_text(column_of(own, name))
                if not np.isnan(values := parse_text(text.names, Kind.NUMBER).values).any():
                    numbers[name] = text.per_row(values)
        return with_columns(own, numbers)

    return [retyped(*frames), retyped(*frames[::-1])]


def suggest_name(name: Any, names: list[Any]) -> str:
    """Return a question that offers the nearest of the names, or nothing if none is near."""
    by_plain_form = {str(other).strip().lower(): other for other in names}
    matches = get_close_matches(str(name).strip().lower(), by_plain_form, n=1)
    return f" Did you mean {by_plain_form[matches[0]]!r}?" if matches else ""


def _stack(frames: list[Any], like: nw.DataFrame | nw.Series) -> Any:
    if like.implementation.is_polars():
        return nw.get_native_namespace(like).concat(frames, how="vertical_relaxed")
    return nw.get_native_namespace(like).concat(frames, ignore_index=True, sort=False)


def _check_names(own: list[Any], other: list[Any], side: str, other_side: str) -> None:
    shared = set(own) & set(other)
    absent = [name for name in own if name not in shared]
    if absent:
        more = f", nor are {len(absent) - 1} more" if len(absent) > 1 else ""
        hint = suggest_name(absent[0], [name for name in other if name not in shared])
        if not (hint or shared) and other:
            hint = (
                f" The first column of {other_side} is {shorten(other[0], 40)!r}: if it came from "
                "a file, check the separator and the header line."
            )
        raise ValueError(
            f"Column {absent[0]!r} of {side} is not in {other_side}{more}.{hint} "
            "Rename the column or leave it out."
        )


def _reconcile(name: Any, a: nw.Series, b: nw.Series) -> tuple[nw.Series, nw.Series]:
    """Return both sides of a column in types that stack into comparable values."""
    kinds = [column_kind(a), column_kind(b)]
    if Kind.NESTED in kinds and a.dtype == b.dtype:
        return a, b
    if Kind.EMPTY in kinds:
        if a.dtype == b.dtype:
            return a, b
        return (_blank_like(b, a), b) if kinds[0] is Kind.EMPTY else (a, _blank_like(a, b))
    if Kind.CATEGORY in kinds and not a.dtype == b.dtype == nw.Object:
        # Categories of numbers agree with plain numbers, and not with categories of text.
        kinds = [values_kind(a), values_kind(b)]
    elif Kind.CATEGORY in kinds:
        return a, b
    if kinds[0] is not kinds[1]:
        if nw.Boolean in (a.dtype, b.dtype) and all(map(_are_flags, (a, b))):
            return _as_text(a), _as_text(b)
        if _is_text_of_kind(a, kinds[0], kinds[1]) or _is_text_of_kind(b, kinds[1], kinds[0]):
            return _as_text(a), _as_text(b)
        raise ValueError(
            f"Column {name!r} holds {_describe(a, kinds[0], 'a')} but "
            f"{_describe(b, kinds[1], 'b')}. Convert both sides to one type, or leave it out."
        )
    if a.implementation.is_pandas() and all(x.to_native().dtype == "category" for x in (a, b)):
        return _share_categories(a, b)
    if a.dtype == b.dtype:
        return a, b
    if kinds[0] is Kind.NUMBER and (pair := _share_numbers(a, b)):
        return pair
    if kinds[0] is Kind.ZONED_DATE and a.dtype == nw.Datetime and b.dtype == nw.Datetime:
        return a.dt.convert_time_zone("UTC"), b.dt.convert_time_zone("UTC")
    if a.implementation.is_polars() and kinds[0] is Kind.CATEGORY:
        return a.cast(nw.String), b.cast(nw.String)
    if a.implementation.is_polars() and a.dtype.is_integer() and b.dtype.is_integer():
        is_mixed = nw.UInt64 in (a.dtype, b.dtype)  # It would stack with a signed one as floats.
        return (a.cast(nw.Int128), b.cast(nw.Int128)) if is_mixed else (a, b)
    if a.implementation.is_polars() and nw.Decimal in (a.dtype, b.dtype):
        return a.cast(nw.Float64), b.cast(nw.Float64)
    return a, b


def _share_numbers(a: nw.Series, b: nw.Series) -> tuple[nw.Series, nw.Series] | None:
    """Give numbers of two types the precision that both have, where stacking would not."""
    values = [read_numbers(a), read_numbers(b)]
    floats = [x.drop_nulls().to_numpy().dtype for x in (a, b) if x.dtype.is_float()]
    if floats and (narrowest := min(floats, key=lambda dtype: dtype.itemsize)) != np.float64:
        first, second = (_series_like(a, x) for x in narrow_alike(values, narrowest))
        return first, second
    if not floats and a.implementation.is_pandas() and any(map(is_wide, values)):
        # Signed and unsigned integers would stack as floats.
        first, second = (_series_like(a, x.to_native().astype(object)) for x in (a, b))
        return first, second
    return None


def _series_like(column: nw.Series, values: Any) -> nw.Series:
    return nw.from_native(nw.get_native_namespace(column).Series(values), series_only=True)


def _share_categories(a: nw.Series, b: nw.Series) -> tuple[nw.Series, nw.Series]:
    """Give two pandas columns one list of categories, in which equal ones are one."""
    sides = a.to_native(), b.to_native()
    if sides[0].dtype == sides[1].dtype and len({x.cat.categories.dtype for x in sides}) == 1:
        return a, b
    pandas = nw.get_native_namespace(a)
    # Sorted, since categories in order of appearance would tell the samples apart.
    found = sorted((category for side in sides for category in side.cat.categories), key=str)
    places = {category: place for place, category in enumerate(dict.fromkeys(found))}

    def recoded(side: Any) -> nw.Series:
        codes = np.array([*map(places.get, side.cat.categories), -1])[side.cat.codes]
        shared = pandas.Categorical.from_codes(codes, list(places))
        return nw.from_native(pandas.Series(shared), series_only=True)

    return recoded(sides[0]), recoded(sides[1])


def _are_flags(column: nw.Series) -> bool:
    return {name.lower() for name in read_text(column).names} <= {"true", "false"}


def _is_text_of_kind(column: nw.Series, kind: Kind, other_kind: Kind) -> bool:
    """Tell whether text holds the other sample's kind, as when one "n/a" kept numbers as text."""
    if kind is not Kind.CATEGORY or other_kind in (Kind.CATEGORY, Kind.NESTED):
        return False
    text = read_text(column)
    if other_kind is Kind.NUMBER and any(x.startswith("0") for x in text.names) and are_codes(text):
        return False
    if other_kind is Kind.ZONED_DATE and not any(map(_OFFSET.search, text.examples)):
        return False
    is_read = ~np.isnan(parse_text(text.names, other_kind).values)
    is_filled = ~np.array(list(map(is_blank, text.names)))
    return any(
        weights @ is_read >= _MIN_PARSED_SHARE * (weights @ is_filled)
        for weights in (text.counts, np.ones(len(is_read)))
    )


def _as_text(column: nw.Series) -> nw.Series:
    cells = np.full(len(column), None)
    cells[~find_missing(column)] = category_names(present_values(column))
    return _series_like(column, cells.tolist())


def _blank_like(filled: nw.Series, blank: nw.Series) -> nw.Series:
    """Retype a column with no values, whose type is only its reader's guess."""
    native = filled.to_native()
    if filled.implementation.is_polars():
        return nw.from_native(native.clear(len(blank)), series_only=True)
    missing = native.iloc[:0].reset_index(drop=True).reindex(range(len(blank)))
    return nw.from_native(missing, series_only=True)


def _describe(column: nw.Series, kind: Kind, side: str) -> str:
    # In text, show what stopped the reader from seeing numbers, unless there are as many as ids.
    odd = [x for x in present_values(column) if isinstance(x, str) and x.strip("+-.0123456789eE ")]
    is_quotable = 0 < len(set(odd)) <= _MAX_QUOTABLE_WORDS
    shown = f", such as {shorten(form_of(odd[0]))!r}" if is_quotable else ""
    return f"{kind} in {side} ({column.dtype}{shown})"
