"""Read the cells of paired rows by one rule, and find those that differ."""

import re
from collections.abc import Hashable
from decimal import Decimal
from numbers import Integral
from typing import Any, NamedTuple
from unicodedata import normalize

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._data._alignment import stack_columns
from skhomog._data._cells import learn_cells, write_ambiguity
from skhomog._data._kinds import (
    DATE_KINDS,
    LARGEST_EXACT,
    TEXT_KINDS,
    Kind,
    column_kind,
    find_missing,
    is_categorical,
    is_numeric,
    present_values,
    read_categories,
    read_numbers,
)
from skhomog._data._storage import find_equal_numbers, find_equal_times
from skhomog._data._text import Text, are_codes, find_unread, is_blank, parse_text, read_text

_N_EXAMINED = 2000  # equal pairs that are read beside the others, to show a column's notation
_FLAGS = {"true": 1.0, "false": 0.0}
_PADDED = re.compile(r"0\d+")  # a code, which its number does not equal
_NO_WORD = -1  # for a cell that is blank, or a number


class Pairs(NamedTuple):
    """Cells as they were read: a's and then b's, which for pairs are a line each."""

    kind: Kind
    numbers: np.ndarray  # or seconds; NaN for any other cell
    words: np.ndarray  # a code for each text that is no number
    blank_word: str = ""  # one that a column of text has where the other table has blanks

    @property
    def is_blank(self) -> np.ndarray:
        """Mark the cells that hold nothing."""
        return np.isnan(self.numbers) & (self.words == _NO_WORD)

    @property
    def identities(self) -> np.ndarray:
        """Floats that are equal where the cells are. A word gets one that no one would type."""
        return np.where(np.isnan(self.numbers), np.pi * (self.words + 2), self.numbers)

    def take(self, places: np.ndarray) -> "Pairs":
        """Return some of the pairs."""
        numbers, words = self.numbers.take(places, axis=1), self.words.take(places, axis=1)
        return self._replace(numbers=numbers, words=words)


def find_changes(name: Any, a: nw.Series, b: nw.Series) -> tuple[np.ndarray, Pairs]:
    """Return the places at which two equally long columns differ, and those pairs."""
    is_missing = find_missing(a), find_missing(b)
    is_open = ~(_are_identical(a, b) | (is_missing[0] & is_missing[1]))
    if not is_open.any():
        return np.empty(0, int), Pairs(Kind.EMPTY, np.empty((2, 0)), np.empty((2, 0), int))
    is_read = is_open.copy()
    is_read[:: len(a) // _N_EXAMINED + 1] = True
    is_read[[each.argmax() for each in is_missing]] = True  # to show that a side has blanks
    rows = np.flatnonzero(is_read)
    a, b = (a, b) if is_read.all() else (a[rows], b[rows])
    cells, ambiguity = read_stacked(name, a, b)
    pairs = cells._replace(numbers=cells.numbers.reshape(2, -1), words=cells.words.reshape(2, -1))
    is_changed = is_open[rows] & ~_are_equal(pairs, a, b)
    # Where most texts are the same, both tables write them one way, whichever it is.
    if ambiguity and 2 * is_changed.sum() > len(is_open):
        raise ValueError(write_ambiguity(name, ambiguity))
    return rows[is_changed], pairs.take(np.flatnonzero(is_changed))


def read_stacked(name: Any, a: nw.Series, b: nw.Series) -> tuple[Pairs, str]:
    """Read a's cells and then b's by one rule, and say if their text has a second reading."""
    no_words = np.full(len(a) + len(b), _NO_WORD, np.int8)
    if all(is_numeric(x) or x.dtype == nw.Boolean for x in (a, b)):
        return Pairs(Kind.NUMBER, np.append(read_numbers(a), read_numbers(b)), no_words), ""
    if Kind.NESTED in (column_kind(a), column_kind(b)):
        codes: dict[Hashable, int] = {None: _NO_WORD}
        words = [codes.setdefault(_freeze(x), len(codes)) for y in (a, b) for x in cell_values(y)]
        return Pairs(Kind.NESTED, no_words * np.nan, np.array(words)), ""
    column = stack_columns(name, a, b)
    kind, numbers, text, notation, ambiguity = learn_cells(name, column)
    if kind is Kind.AMBIGUOUS:
        text = read_text(column)
        ambiguity *= not find_unread(text)  # Text with no reading at all is compared as it is.
    if text is None:
        return Pairs(kind, numbers + notation.origin, no_words), ""
    if kind in TEXT_KINDS:
        kind, numbers = _read_few_numbers(kind, text)
    if kind is Kind.NUMBER:
        numbers = numbers + text.per_row(
            np.array([np.nan if _PADDED.fullmatch(x) else 0 for x in text.names])
        )
    return _read_words(kind, numbers, text, len(a)), ambiguity


def cell_values(column: nw.Series) -> np.ndarray:
    """Return a column's own values, with None for a blank unless their type has its own."""
    dtype, is_missing = column.dtype, find_missing(column)
    is_plain = (dtype.is_integer() and "128" not in str(dtype)) or dtype == nw.Boolean
    if dtype.is_float() or (is_plain and not is_missing.any()):
        return column.to_numpy()
    if isinstance(dtype, nw.Datetime) and not dtype.time_zone:
        return column.to_numpy().astype("datetime64[us]")
    if dtype == nw.String:  # Rows then share their text's one object.
        names, codes = read_categories(column)
        return np.array([*names, None], object)[codes]
    cells = np.full(len(column), None)
    values = (x.tolist() if isinstance(x, np.ndarray) else x for x in present_values(column))
    cells[~is_missing] = np.fromiter(values, object)
    return cells


def _freeze(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _freeze(item)) for key, item in value.items())
    if isinstance(value, set | list | tuple | np.ndarray):
        return (frozenset if isinstance(value, set) else tuple)(map(_freeze, value))
    return value if value == value else None


def _read_few_numbers(kind: Kind, text: Text) -> tuple[Kind, np.ndarray]:
    """Read flags, and numbers too few to be told from categories, where 1 must still equal 1.0."""
    numbers = np.array([_FLAGS.get(each.lower(), np.nan) for each in text.names])
    if kind is Kind.CATEGORY and len(text.names) <= _N_EXAMINED and not are_codes(text):
        parsed = parse_text(text.names, Kind.NUMBER)
        numbers = numbers if parsed.ambiguity else np.fmin(numbers, parsed.values)
    is_read = ~np.isnan(numbers)
    if is_read.any() and all(x or is_blank(y) for x, y in zip(is_read, text.names, strict=True)):
        return Kind.NUMBER, text.per_row(numbers)
    return kind, np.full(len(text.codes), np.nan)


def _read_words(kind: Kind, numbers: np.ndarray, text: Text, n_a: int) -> Pairs:
    firsts = {"": _NO_WORD}
    # An accent may be stored within its letter or after it.
    plain = (normalize("NFC", each) if each.strip() else "" for each in text.names)
    codes = np.array([firsts.setdefault(x, j) for j, x in enumerate(plain)], int)
    words = np.where(np.isnan(numbers), text.per_row(codes, _NO_WORD), _NO_WORD)
    is_vacant = text.per_row(np.array(list(map(is_blank, text.names)), bool), False)
    is_vacant, blank_word = is_vacant & (words != _NO_WORD), ""
    if kind in TEXT_KINDS:
        # Beside true blanks, a category such as "NA" or "None" means something else.
        in_a, in_b = (each.any() for each in np.split(words == _NO_WORD, [n_a]))
        is_vacant &= np.repeat([in_b and not in_a, in_a and not in_b], [n_a, len(words) - n_a])
        blank_word = text.names[words[is_vacant.argmax()]] if is_vacant.any() else ""
    return Pairs(kind, numbers, np.where(is_vacant, _NO_WORD, words), blank_word)


def _are_identical(a: nw.Series, b: nw.Series) -> np.ndarray:
    """Compare cells as their library does, if their types allow. That settles most, and quickly."""
    is_pandas = a.implementation.is_pandas()
    if not is_pandas and is_categorical(a) and is_categorical(b):
        a, b = a.cast(nw.String), b.cast(nw.String)
    one, other = a.to_native(), b.to_native()
    is_plain = a.dtype == b.dtype == nw.String or (a.dtype.is_integer() and b.dtype.is_integer())
    if (
        a.dtype == nw.Object
        or b.dtype == nw.Object
        or a.dtype.is_nested()
        or not (is_plain or one.dtype == other.dtype)
    ):
        return np.zeros(len(a), bool)
    if is_pandas:
        equal = one.reset_index(drop=True).eq(other.reset_index(drop=True))
        return equal.to_numpy(dtype=bool, na_value=False)
    return one.eq_missing(other).to_numpy()


def _are_equal(pairs: Pairs, a: nw.Series, b: nw.Series) -> np.ndarray:
    """Mark the pairs that mean the same, though they are not identical."""
    if a.dtype.is_integer() and b.dtype.is_integer():
        return np.zeros(len(a), bool)
    if _is_exact(a) and _is_exact(b):
        return cell_values(a).astype(object) == cell_values(b).astype(object)
    x, y = pairs.numbers
    is_same_word = np.isnan(x) & np.isnan(y) & (pairs.words[0] == pairs.words[1])
    if pairs.kind is not Kind.NUMBER:
        return is_same_word | find_equal_times(x, y, pairs.kind in DATE_KINDS)
    floats = [each.head(0).to_numpy().dtype for each in (a, b) if each.dtype.is_float()]
    is_equal = find_equal_numbers(x, y, [each.name for each in floats if each != np.float64])
    # A long id that lost its last digits in a float is another id.
    wide = np.flatnonzero(is_equal & (np.abs(x) >= LARGEST_EXACT) & (np.abs(x) <= 2**64))
    if len(wide) and len(floats) < 2 and all(each == np.float64 for each in floats):
        sides = [
            map(_as_whole, cell_values(a[wide]), x[wide]),
            map(_as_whole, cell_values(b[wide]), y[wide]),
        ]
        is_equal[wide] = [one == other for one, other in zip(*sides, strict=True)]
    return is_same_word | is_equal


def _is_exact(column: nw.Series) -> bool:
    """Tell whether a column's numbers hold no round-off, and perhaps more digits than a float."""
    if column.dtype == nw.Object:
        return all(isinstance(each, Integral | Decimal) for each in present_values(column))
    return column.dtype.is_integer() or column.dtype == nw.Decimal


def _as_whole(cell: Any, number: float) -> int:
    return int(cell) if str(cell).lstrip("-").isdecimal() else int(number)
