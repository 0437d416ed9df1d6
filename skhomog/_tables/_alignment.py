"""Stack two data frames whose columns match by name and by what they hold."""

from difflib import get_close_matches
from typing import Any

import narwhals.stable.v2 as nw

from skhomog._tables._columns import Kind, column_kind, present_values, values_kind


def stack_frames(a: nw.DataFrame, b: nw.DataFrame) -> Any:
    """Return a frame of their library with the rows of ``a``, then ``b``, in ``a``'s columns."""
    if a.implementation is not b.implementation:
        raise ValueError(
            f"a is a {a.implementation} frame and b a {b.implementation} one. Convert one of them."
        )
    if not a.columns:
        raise ValueError("The samples have no columns to compare. Keep at least one.")
    _check_names(a.columns, b.columns, "a", "b")
    _check_names(b.columns, a.columns, "b", "a")
    schema_a, schema_b = a.schema, b.schema
    retyped = {}
    for name, dtype in schema_a.items():
        if not (dtype.is_numeric() and dtype == schema_b[name]):
            pair = _reconcile(a.get_column(name), b.get_column(name))
            retyped[name] = [column.to_native() for column in pair]
    if a.implementation.is_polars():
        sides = [
            frame.to_native().with_columns(pair[side] for pair in retyped.values())[a.columns]
            for side, frame in enumerate((a, b))
        ]
        return nw.get_native_namespace(a).concat(sides, how="vertical_relaxed")
    return _stack_pandas(a, b, retyped)


def _stack_pandas(a: nw.DataFrame, b: nw.DataFrame, retyped: dict[Any, list[Any]]) -> Any:
    pandas = nw.get_native_namespace(a)
    sides = [frame.to_native().copy(deep=False) for frame in (a, b)]
    for name, pair in retyped.items():
        if all(column.dtype == "category" for column in pair) and pair[0].dtype != pair[1].dtype:
            # Sorted, since levels in order of appearance would tell the samples apart.
            levels = sorted({*pair[0].cat.categories, *pair[1].cat.categories}, key=str)
            pair = [column.cat.set_categories(levels, ordered=False) for column in pair]
        sides[0][name], sides[1][name] = pair
    stacked = pandas.concat(sides, ignore_index=True, sort=False)
    if any(isinstance(name, str) for name in stacked.columns):
        stacked.columns = list(map(str, stacked.columns))  # scikit-learn refuses mixed names.
    return stacked


def suggest_name(name: Any, names: list[Any]) -> str:
    """Return a question that offers the nearest of the names, or nothing if none is near."""
    by_plain_form = {str(other).strip().lower(): other for other in names}
    matches = get_close_matches(str(name).strip().lower(), by_plain_form, n=1)
    return f" Did you mean {by_plain_form[matches[0]]!r}?" if matches else ""


def _check_names(own: list[Any], other: list[Any], side: str, other_side: str) -> None:
    shared = set(own) & set(other)
    absent = [name for name in own if name not in shared]
    if absent:
        more = f", nor are {len(absent) - 1} more" if len(absent) > 1 else ""
        hint = suggest_name(absent[0], [name for name in other if name not in shared])
        raise ValueError(
            f"Column {absent[0]!r} of {side} is not in {other_side}{more}.{hint} "
            "Rename the column or leave it out."
        )


def _reconcile(a: nw.Series, b: nw.Series) -> tuple[nw.Series, nw.Series]:
    """Return both sides of a column in types that stack into comparable values."""
    kinds = [column_kind(a), column_kind(b)]
    if Kind.NESTED in kinds and a.dtype == b.dtype:
        return a, b
    if Kind.EMPTY in kinds:
        if a.dtype == b.dtype:
            return a, b
        return (_blank_like(b, a), b) if kinds[0] is Kind.EMPTY else (a, _blank_like(a, b))
    if Kind.LEVEL in kinds and not a.dtype == b.dtype == nw.Object:
        # Categories of numbers agree with plain numbers, and not with categories of text.
        kinds = [values_kind(a), values_kind(b)]
    elif Kind.LEVEL in kinds:
        return a, b
    if kinds[0] is not kinds[1]:
        raise ValueError(
            f"Column {a.name!r} holds {_describe(a, kinds[0], 'a')} but "
            f"{_describe(b, kinds[1], 'b')}. Convert both sides to one type, or leave it out."
        )
    if a.dtype == b.dtype:
        return a, b
    if {a.dtype, b.dtype} == {nw.Float32(), nw.Float64()}:
        # 0.1 is another number in single precision, which alone would tell the samples apart.
        return a.cast(nw.Float32), b.cast(nw.Float32)
    if kinds[0] is Kind.ZONED_DATE and a.dtype == nw.Datetime and b.dtype == nw.Datetime:
        return a.dt.convert_time_zone("UTC"), b.dt.convert_time_zone("UTC")
    if kinds[0] is Kind.LEVEL and a.implementation.is_polars():
        return a.cast(nw.String), b.cast(nw.String)
    return a, b


def _blank_like(filled: nw.Series, blank: nw.Series) -> nw.Series:
    """Retype a column with no values, whose type is only its reader's guess."""
    native = filled.to_native()
    if filled.implementation.is_polars():
        return nw.from_native(native.clear(len(blank)), series_only=True)
    missing = native.iloc[:0].reset_index(drop=True).reindex(range(len(blank)))
    return nw.from_native(missing.set_axis(blank.to_native().index), series_only=True)


def _describe(column: nw.Series, kind: Kind, side: str) -> str:
    values = present_values(column)
    # In text, show what stopped the reader from seeing numbers.
    odd = (x for x in values if isinstance(x, str) and x.strip("+-.0123456789eE "))
    return f"{kind} in {side} ({column.dtype}, such as {next(odd, values[0])!r})"
