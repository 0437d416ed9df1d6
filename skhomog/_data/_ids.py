"""Read the ids of subjects, periods and samples, and match those that plainly mean the same."""

import re
import unicodedata
from collections.abc import Callable
from itertools import permutations
from typing import Any

import numpy as np

from skhomog._data._kinds import (
    DATE_KINDS,
    Kind,
    Series,
    as_number,
    as_series,
    category_names,
    column_kind,
    find_missing,
    present_values,
    value_kind,
)
from skhomog._data._text import parse_text, read_text
from skhomog._utils import count_of

_WHOLE = re.compile(r"0*(\d+)(\.0*)?")
_ROUNDED = re.compile(r"\d\.\d+[eE]\+\d\d")  # as a spreadsheet writes a long number
_LOST_DIGITS = (
    "{} holds ids that were rounded as floats, which drops the last digits of long ones and can "
    "merge them. Read that column again, as integers or as text."
)
_KEPT_DIGITS = 15  # A spreadsheet keeps this many, and a float about as many: longer ids lose some.
_MIN_IDS = 15  # Fewer distinct values are more likely days or regions.
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|key|index|rownames?|unnamed)($|[\W_])|[a-z]I[Dd]$")
_SUBJECTS = (
    "subject|patient|participant|person|customer|user|cluster|account|name|e-?mail|phone|ssn"
)
_SUBJECT_NAME = re.compile(rf"(?i)^({_SUBJECTS})([\W_]?(id|name|number|no|code|address))?$")


def is_id_name(name: Any) -> bool:
    """Tell whether a column's name suggests ids, as "user_id" and "patient" do."""
    if isinstance(name, int):  # An array may have thousands of columns.
        return False
    return bool(_ID_NAME.search(str(name)) or _SUBJECT_NAME.search(str(name)))


def are_ids(name: Any, n_values: int, categories: list[str] | None) -> bool:
    """Tell whether a column of whole numbers or categories plainly names people or records."""
    has_addresses = categories is not None and all(
        "@" in category for category in categories[:_MIN_IDS]
    )
    return n_values >= _MIN_IDS and (has_addresses or is_id_name(name))


def read_ids(argument: str, noun: str, values: Any) -> np.ndarray:
    """Return ids as an array that keeps their digits. Refuse any that are missing or rounded."""
    column = as_series(values)
    ids = _as_array(column)
    is_empty = ids.dtype.kind in "OU" and any(isinstance(x, str) and not x.strip() for x in ids)
    if is_empty or find_missing(column).any():
        raise ValueError(
            f"{argument} has missing values. Give every row a {noun}, or drop those rows."
        )
    if argument != "time" and _have_lost_digits(ids):
        raise ValueError(_LOST_DIGITS.format(argument))
    return ids


def stack_ids(sides: list[np.ndarray]) -> np.ndarray:
    """Stack two samples' ids. Those of different types stay as they are, as objects."""
    if len({side.dtype.kind for side in sides}) == 1:
        narrowest = min((side.dtype for side in sides), key=lambda dtype: dtype.itemsize)
        return np.concatenate(sides, dtype=narrowest if narrowest.kind == "f" else None)
    return np.array([each for side in sides for each in present_values(side)], dtype=object)


def number_subjects(
    groups: Any,
    labels: np.ndarray,
    argument: str = "groups",
    plain_id: Callable[[str], str] | None = None,
) -> np.ndarray:
    """Return each row's subject as a number from 0.

    Spaces around an id are ignored. So are case, punctuation, leading zeros and a date's notation,
    but only if that matches more subjects across samples and merges none within a sample.
    ``plain_id`` may give what the spellings of an id share in another way.
    """
    ids = read_ids(argument, "subject", one_per_row(argument, groups, len(labels)))
    if _are_rounded_copies(ids, labels):
        raise ValueError(_LOST_DIGITS.format(argument))
    if ids.dtype.kind not in "OUS":
        return np.unique(ids, return_inverse=True)[1]
    text = read_text(np.array(list(map(write_id, ids.tolist())), dtype=object))
    exact = np.unique(text.names, return_inverse=True)[1][text.codes]
    plain = np.unique(_plain_ids(text.names, argument, plain_id or _plain_id), return_inverse=True)[
        1
    ][text.codes]
    (n_exact, shared), (n_plain, joined) = (_count_ids(x, labels) for x in (exact, plain))
    if joined <= shared:
        return exact
    if n_plain == n_exact:
        return plain
    if joined > 2 * shared and 2 * joined > np.bincount(labels[_firsts(plain, labels)]).min():
        raise ValueError(
            f"The samples' ids in {argument} match only if their spelling is ignored, but that "
            "would also merge ids within a sample. Write them one way in both samples."
        )
    return exact


def number_periods(periods: Any, n_rows: int) -> tuple[list[Any], np.ndarray]:
    """Return the periods' labels in the order of time, and each row's place among them.

    Numbers and dates are sorted. Other text, such as "week 10", is taken in the order of the rows.
    """
    ids = read_ids("periods", "period", one_per_row("periods", periods, n_rows))
    names, places = _number(ids)
    firsts = np.unique(places, return_index=True)[1]
    order = np.arange(len(names))
    if names.dtype.kind in "OU":
        dates = parse_text(list(map(str, names)), Kind.DATE).values
        order = np.argsort(dates if np.isfinite(dates).all() else firsts, kind="stable")
    return list(ids[firsts[order]]), np.argsort(order)[places]


def number_samples(by: np.ndarray, limit: int, order: list[Any]) -> tuple[list[Any], np.ndarray]:
    """Return the samples' names, sorted or in a given order, and each row's place among them."""
    names, labels = _number(by)
    if not 2 <= len(names) <= limit:
        raise ValueError(
            f"by has {count_of(len(names), 'distinct value')}, and from 2 to {limit} samples can "
            "be compared. Name a column of labels, or cut a measurement into ranges."
        )
    if order and names.dtype.kind == "U":
        places = {name: place for place, name in enumerate(category_names(order))}
        ranked = np.argsort([places.get(name, 0) for name in names.tolist()], kind="stable")
        names, labels = names[ranked], np.argsort(ranked)[labels]
    is_date = by.dtype.kind == "M"
    return (np.datetime_as_string(names, "auto") if is_date else names).tolist(), labels


def one_per_row(argument: str, values: Any, n_rows: int) -> Series:
    """Return an argument as a column, or refuse it."""
    column = as_series(values)
    if column.shape != (n_rows,):
        raise ValueError(
            f"{argument} has shape {column.shape}. Pass one value for each of {n_rows} rows."
        )
    return column


def _as_array(column: Series) -> np.ndarray:
    if not isinstance(column, np.ndarray):
        # NumPy has no type for polars' widest integers, and a float would merge them.
        is_wide = "128" in str(column.dtype)
        column = np.array(column.to_list(), dtype=object) if is_wide else column.to_numpy()
    if column.dtype == object and column_kind(column) is Kind.NUMBER:
        typed = np.array(column.tolist())
        return typed if typed.tolist() == column.tolist() else column
    return column


def _have_lost_digits(ids: np.ndarray) -> bool:
    if ids.dtype.kind == "f":
        return bool((np.spacing(np.abs(ids)) > 1).any())
    if ids.dtype.kind not in "OU":
        return False
    floats = np.array([x for x in ids.tolist() if isinstance(x, float)])
    is_rounded = (isinstance(x, str) and _ROUNDED.fullmatch(x) for x in ids.tolist())
    return _have_lost_digits(floats) or any(is_rounded)


def _are_rounded_copies(ids: np.ndarray, labels: np.ndarray) -> bool:
    """Tell whether one sample's long ids are another's without their last digits."""
    if len(str(ids[0])) <= _KEPT_DIGITS or not all(str(x).isdecimal() for x in ids.tolist()):
        return False
    samples = [set(map(int, ids[labels == k].tolist())) for k in np.unique(labels)]
    ways = (
        lambda x: int(float(x)),
        lambda x: round(x, _KEPT_DIGITS - len(str(x))),
        lambda x: x - x % 10 ** max(len(str(x)) - _KEPT_DIGITS, 0),
    )
    return any(
        len(set(map(shorten, own)) & other) > max(2 * len(own & other), len(other) / 2)
        for own, other in permutations(samples, 2)
        for shorten in ways
    )


def write_id(value: Any) -> str:
    """Write an id of any type as text, so that equal ones are equal."""
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return value.strip()
    is_date = value_kind(value) in DATE_KINDS
    return _write_moment(as_number(value)) if is_date else category_names([value])[0]


def _write_moment(seconds: float) -> str:
    return str(np.datetime64(round(seconds * 1e6), "us"))


def _plain_ids(names: list[str], argument: str, plain_id: Callable[[str], str]) -> list[str]:
    moments, _, ambiguity = parse_text(names, Kind.DATE)
    is_date = np.isfinite(moments)
    if ambiguity and is_date.all():
        is_date[:] = [name[:4].isdecimal() for name in names]
        if is_date.any():
            raise ValueError(
                f"{argument} holds dates in two forms, and in one {ambiguity}. Convert them, as "
                "with pandas.to_datetime(column, format=...)."
            )
    return [
        _write_moment(moment) if is_moment else plain_id(name)
        for name, moment, is_moment in zip(names, moments.tolist(), is_date, strict=True)
    ]


def _plain_id(name: str) -> str:
    if whole := _WHOLE.fullmatch(name):
        return whole[1]
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()


def _firsts(subjects: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return one row for each subject in each sample."""
    return np.unique(subjects * (labels.max() + 1) + labels, return_index=True)[1]


def _count_ids(subjects: np.ndarray, labels: np.ndarray) -> tuple[int, int]:
    """Return the sum of the samples' numbers of subjects, and how many are in several samples."""
    firsts = _firsts(subjects, labels)
    return len(firsts), int(np.count_nonzero(np.bincount(subjects[firsts]) > 1))


def _number(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    names = np.char.strip(category_names(ids)) if ids.dtype == object else ids
    return np.unique(names, return_inverse=True)
