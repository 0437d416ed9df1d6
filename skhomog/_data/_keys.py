"""Number the keys of two tables, so that the rows of one record share a number."""

import re
from decimal import Context, Decimal
from typing import Any, NamedTuple
from unicodedata import normalize
from uuid import UUID

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._data._containers import column_of
from skhomog._data._ids import number_subjects, read_ids, stack_ids, write_id
from skhomog._data._kinds import (
    DATE_KINDS,
    Kind,
    column_kind,
    find_missing,
    is_categorical,
    is_numeric,
    present_values,
    values_kind,
)

_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]*)?")
_UUID = re.compile(r"\{?[0-9a-f]{8}(-?[0-9a-f]{4}){4}[0-9a-f]{8}\}?", re.IGNORECASE)
_MAX_SPARSITY = 4  # Whole numbers whose range is within so many times their count need no sort.


class Keys(NamedTuple):
    """Arrays with a value for each row of a, and then of b."""

    codes: np.ndarray  # from 0, perhaps with gaps
    is_blank: np.ndarray  # in any of the key's columns
    is_respelled: np.ndarray  # The other table has this key only in another spelling.


def number_keys(a: nw.DataFrame, b: nw.DataFrame, key: list[Any]) -> Keys:
    """Give a code to each key, of one column or several. A blank is a value of its own."""
    n_rows = len(a) + len(b)
    keys = Keys(np.zeros(n_rows, int), np.zeros(n_rows, bool), np.zeros(n_rows, bool))
    for place, name in enumerate(key if n_rows else []):
        sides = [column_of(a, name), column_of(b, name)]
        if set(map(column_kind, sides)) == set(DATE_KINDS):
            raise ValueError(f"The key {name!r} has a time zone in one table only. Give both one.")
        blanks = list(map(_find_blank, sides))
        filled = [
            x[np.flatnonzero(~y)] if y.any() else x for x, y in zip(sides, blanks, strict=True)
        ]
        is_filled, codes = ~np.concatenate(blanks), np.zeros(n_rows, int)
        if is_filled.any():
            own, is_respelled = _number_filled(filled)
            codes[is_filled] = own + 1
            keys.is_respelled[is_filled] |= is_respelled
        keys.is_blank[~is_filled] = True
        keys.codes[:] = _number(keys.codes * (codes.max() + 1) + codes) if place else codes
    return keys


def as_key_text(column: nw.Series) -> nw.Series:
    """Write keys that are not missing as text, by the column's own library if it can."""
    if column.dtype.is_integer() or _holds_only_text(column):
        return column.cast(nw.String).str.strip_chars()
    texts = list(map(write_id, present_values(column)))
    return nw.new_series("", texts, nw.String, backend=column.implementation)


def _holds_only_text(column: nw.Series) -> bool:
    if column.implementation.is_pandas() and column.to_native().dtype == object:
        return set(map(type, present_values(column))) <= {str}
    is_typed = column.dtype == nw.String or is_categorical(column)
    return is_typed and values_kind(column) is Kind.CATEGORY


def _find_blank(column: nw.Series) -> np.ndarray:
    is_blank = find_missing(column)
    if column.dtype == nw.String:
        return is_blank | (column.str.strip_chars() == "").fill_null(False).to_numpy().astype(bool)
    return is_blank


def _number_filled(sides: list[nw.Series]) -> tuple[np.ndarray, Any]:
    """Return each row's code, and whether it took the slow reading of ids to find its match."""
    labels = np.repeat([0, 1], list(map(len, sides)))
    sides = [each for each in sides if len(each)]
    if all(map(is_numeric, sides)) or all(x.dtype in (nw.Date, nw.Datetime) for x in sides):
        ids = [read_ids("key", "key", each) for each in sides]
        if len({x.dtype.kind for x in ids}) > 1:
            ids = [x.astype(int) if x.dtype.kind == "f" and not (x % 1).any() else x for x in ids]
        return _number(stack_ids(ids)), False
    frames = [nw.from_native(as_key_text(x).to_native().to_frame("key")) for x in sides]
    pooled = nw.concat(frames)["key"]
    if pooled.implementation.is_pandas():
        codes = pooled.to_native().factorize()[0]
    else:
        codes = pooled.rank("dense").to_numpy().astype(int) - 1
    counts = np.bincount(2 * codes + labels, minlength=2 * codes.max() + 2).reshape(-1, 2)
    lone, is_respelled = np.flatnonzero(counts.min(axis=1)[codes] == 0), np.zeros(len(codes), bool)
    if len(np.unique(labels[lone])) > 1:
        own = number_subjects(
            np.array(pooled[lone].to_list(), object), labels[lone], "key", _plain_key
        )
        codes[lone] = codes.max() + 1 + own
        is_respelled[lone] = np.isin(own, np.intersect1d(*(own[labels[lone] == k] for k in (0, 1))))
    return codes, is_respelled


def _plain_key(text: str) -> str:
    """Ignore case, and how a number or a UUID is written. Signs stay: A-12 is not A1-2."""
    if _NUMERAL.fullmatch(text):
        return str(Decimal(text).normalize(Context(prec=len(text))))
    if _UUID.fullmatch(text):
        return UUID(text).hex
    return normalize("NFKD", text).casefold()


def _number(values: np.ndarray) -> np.ndarray:
    is_whole = values.dtype.kind in "iu"
    if is_whole and int(values.max()) - int(values.min()) < _MAX_SPARSITY * len(values):
        return values.astype(int) - values.min().astype(int)
    return np.unique(values, return_inverse=True)[1]
