"""Find the cells of paired rows that differ by more than how they were stored.

With pairs, round-off needs no search of the pooled values. One side's values show the format that
they went through, and a pair is equal if that format accounts for its difference.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._data._alignment import stack_columns
from skhomog._data._cells import learn_cells, write_ambiguity
from skhomog._data._kinds import (
    DATE_KINDS,
    TEXT_KINDS,
    Kind,
    find_missing,
    is_categorical,
    is_numeric,
    present_values,
    read_categories,
    read_numbers,
)
from skhomog._data._round_off import (
    MAX_GAP,
    MIN_TICKS,
    NOISE,
    TICKS_PER_SECOND,
    are_whole,
    last_decimal_place,
    narrowed,
    pair_tolerance,
)
from skhomog._data._text import Text, are_codes, is_blank, parse_text, read_text

_N_EXAMINED = 2000  # equal pairs that are read beside the others, to show a column's notation
_MIN_TIES = 3  # that a format must explain. One or two may be edits that fit it by chance.
# A number that was printed for storage keeps six decimals, or six digits with five decimals in its
# small values, or twelve digits. One with fewer was rounded, and that is a change.
_FORMATS = ((6, 4), (5, 6), (0, 12))  # the least decimals and digits
_FLAGS = {"true": 1.0, "false": 0.0}
_BLANK = -1  # the word of a cell that is blank, or a number


class Pairs(NamedTuple):
    """Cells as they were read: a's and then b's, which for pairs are a line each."""

    kind: Kind
    numbers: np.ndarray  # or seconds; NaN for any other cell
    words: np.ndarray  # a code for each text that is no number

    @property
    def is_blank(self) -> np.ndarray:
        """Mark the cells that hold nothing."""
        return np.isnan(self.numbers) & (self.words == _BLANK)

    @property
    def identities(self) -> np.ndarray:
        """Floats that are equal where the cells are. A word gets one that no one would type."""
        return np.where(np.isnan(self.numbers), np.pi * (self.words + 2), self.numbers)

    def take(self, places: np.ndarray) -> "Pairs":
        """Return some of the pairs."""
        return Pairs(self.kind, self.numbers.take(places, axis=1), self.words.take(places, axis=1))


def find_changes(name: Any, a: nw.Series, b: nw.Series) -> tuple[np.ndarray, Pairs]:
    """Return the places at which two equally long columns differ, and those pairs."""
    is_open = ~(_are_identical(a, b) | (find_missing(a) & find_missing(b)))
    is_read = is_open.copy()
    is_read[:: len(a) // _N_EXAMINED + 1] |= is_open.any()
    rows = np.flatnonzero(is_read)
    if not len(rows):
        return rows, Pairs(Kind.EMPTY, np.empty((2, 0)), np.empty((2, 0), int))
    (kind, numbers, words), ambiguity = read_stacked(
        name, *((a, b) if is_read.all() else (a[rows], b[rows]))
    )
    pairs = Pairs(kind, numbers.reshape(2, -1), words.reshape(2, -1))
    is_changed = is_open[rows]
    if not _are_exact(a, b):
        is_changed &= ~_are_equal(pairs, a, b)
    # Where most texts are the same, both tables write them one way, whichever it is.
    if ambiguity and 2 * is_changed.sum() > len(a):
        raise ValueError(write_ambiguity(name, ambiguity))
    return rows[is_changed], pairs.take(np.flatnonzero(is_changed))


def read_stacked(name: Any, a: nw.Series, b: nw.Series) -> tuple[Pairs, str]:
    """Read a's cells and then b's by one rule, and say if their text has a second reading."""
    if all(is_numeric(x) or x.dtype == nw.Boolean for x in (a, b)):
        numbers = np.concatenate([read_numbers(a), read_numbers(b)])
        return Pairs(Kind.NUMBER, numbers, np.full(len(numbers), _BLANK, np.int8)), ""
    column = stack_columns(name, a, b)
    kind, numbers, text, notation, ambiguity = learn_cells(name, column)
    if kind in (Kind.AMBIGUOUS, Kind.NESTED):
        text = read_text(column)
    if text is None:
        return Pairs(kind, numbers + notation.origin, np.full(len(numbers), _BLANK, np.int8)), ""
    if kind in TEXT_KINDS:
        kind, numbers = _read_few_numbers(kind, text)
    # An accent may be stored within its letter or after it.
    firsts: dict[str, int] = {}
    codes = [firsts.setdefault(normalize("NFC", x), j) for j, x in enumerate(text.names)]
    words = np.where(np.isnan(numbers), text.per_row(np.array(codes, int), _BLANK), _BLANK)
    for side in np.split(np.arange(len(words)), [len(a)]):
        # Beside true blanks, a category such as "NA" or "None" means something else.
        has_both = kind in TEXT_KINDS and (text.codes[side] < 0).any()
        blanks = [not x.strip() if has_both else is_blank(x) for x in text.names]
        words[side[text.per_row(np.array(blanks, bool), False)[side]]] = _BLANK
    return Pairs(kind, numbers, words), ambiguity


def _read_few_numbers(kind: Kind, text: Text) -> tuple[Kind, np.ndarray]:
    """Read flags, and numbers too few to be told from categories, where 1 must still equal 1.0."""
    filled = np.array([not is_blank(each) for each in text.names], bool)
    numbers = np.array([_FLAGS.get(each.lower(), np.nan) for each in text.names])
    if kind is Kind.CATEGORY and len(text.names) <= _N_EXAMINED and not are_codes(text):
        parsed = parse_text(text.names, Kind.NUMBER)
        numbers = numbers if parsed.ambiguity else np.fmin(numbers, parsed.values)
    if np.isnan(numbers[filled]).any():
        return kind, np.full(len(text.codes), np.nan)
    return Kind.NUMBER, text.per_row(numbers)


def _are_identical(a: nw.Series, b: nw.Series) -> np.ndarray:
    """Compare cells as their library does, if their types allow. That settles most, and quickly."""
    one, other = a.to_native(), b.to_native()
    is_pandas = a.implementation.is_pandas()
    if not is_pandas and is_categorical(a) and is_categorical(b):
        one, other = a.cast(nw.String).to_native(), b.cast(nw.String).to_native()
    is_plain = a.dtype == b.dtype == nw.String or (is_numeric(a) and is_numeric(b) and is_pandas)
    if nw.Object in (a.dtype, b.dtype) or not (
        one.dtype == other.dtype or is_plain or _are_exact(a, b)
    ):
        return np.zeros(len(a), bool)
    if is_pandas:
        equal = one.reset_index(drop=True).eq(other.reset_index(drop=True))
        return equal.to_numpy(dtype=bool, na_value=False)
    return one.eq_missing(other).to_numpy()


def _are_exact(a: nw.Series, b: nw.Series) -> bool:
    """Tell whether two types hold no round-off, and perhaps more digits than a float."""
    return (a.dtype.is_integer() and b.dtype.is_integer()) or a.dtype == b.dtype == nw.Decimal


def _are_equal(pairs: Pairs, a: nw.Series, b: nw.Series) -> np.ndarray:
    x, y = numbers = pairs.numbers
    is_equal = (x == y) | (np.isnan(x) & np.isnan(y) & np.equal(*pairs.words))
    with np.errstate(invalid="ignore", over="ignore"):  # Infinite values fail each comparison.
        gaps = np.abs(x - y)
        if pairs.kind in (*DATE_KINDS, Kind.TIME, Kind.DURATION):
            return is_equal | (gaps < _find_tick(numbers))
        for each in a, b:
            if each.dtype.is_float() and (dtype := each.head(0).to_numpy().dtype) != np.float64:
                is_equal |= narrowed(x, dtype.name) == narrowed(y, dtype.name)
        close = np.flatnonzero(~is_equal & (gaps < MAX_GAP) & (gaps <= pair_tolerance(np.abs(x))))
    if not len(close):
        return is_equal
    # A difference that should be 0 has the noise of its terms, which are as large as the column.
    floor = min(np.median(np.abs(_draw(x))), 1)
    is_equal[close] = gaps[close] <= NOISE * np.maximum(np.abs(x[close]), floor)
    close = close[~is_equal[close]]
    for stored, other in (numbers, numbers[::-1]) if len(close) >= _MIN_TIES else ():
        shown = np.append(_draw(stored), _draw(stored[close]))
        for is_tied in _try_formats(shown[shown != 0], stored[close], other[close]):
            if 2 * is_tied.sum() > max(len(close), 2 * _MIN_TIES - 1):
                is_equal[close[is_tied]] = True
    return is_equal


def _draw(values: np.ndarray) -> np.ndarray:
    """Return an even sample of the finite values, with the largest, which has the most digits."""
    values = values[np.isfinite(values)]
    return np.append(values[:: len(values) // _N_EXAMINED + 1], np.abs(values).max())


def _try_formats(shown: np.ndarray, stored: np.ndarray, other: np.ndarray) -> Iterator[np.ndarray]:
    """For each format that some values fit, mark the pairs whose difference it accounts for."""
    if not len(shown):
        return
    single = narrowed(shown, "float32")
    printed = single.astype(np.float32).astype(str).astype(float)
    if np.any(np.abs([single, printed] - shown) <= NOISE * np.abs(shown), axis=0).all():
        yield narrowed(stored, "float32") == narrowed(other, "float32")
    places = np.rint(np.log10(last_decimal_place(shown)))
    n_decimals, n_digits = -places.min(), (_magnitude(shown) - places).max() + 1
    if any(n_decimals >= decimals and n_digits >= digits for decimals, digits in _FORMATS):
        units = 10 ** np.maximum(_magnitude(other) + 1 - n_digits, -n_decimals)
        yield np.abs(stored - other) <= units / 2 + NOISE * np.abs(other)


def _magnitude(values: np.ndarray) -> np.ndarray:
    return np.floor(np.log10(np.abs(values).clip(1e-300)))


def _find_tick(seconds: np.ndarray) -> float:
    """Return the unit, up to a second, that one side's times are whole in and the other's not."""
    sides = [each[np.isfinite(each)] for each in seconds]
    for rate in TICKS_PER_SECOND if all(map(len, sides)) else ():
        whole, finer = sorted((are_whole(each, rate).mean() for each in sides), reverse=True)
        if whole == 1 and finer < 1 and np.ptp(sides[0]) * rate >= MIN_TICKS:
            # Short of a whole tick, by more than a float's error.
            return 1 / rate - 1e-4 / rate - np.spacing(np.abs(sides[0]).max()) * (rate < 1e6)
    return 0.0


def cell_values(column: nw.Series) -> np.ndarray:
    """Return a column's own values, with None for a blank unless their type has its own."""
    dtype, is_missing = column.dtype, find_missing(column)
    is_plain = (dtype.is_integer() and "128" not in str(dtype)) or dtype == nw.Boolean
    if dtype.is_float() or (is_plain and not is_missing.any()):
        return column.to_numpy()
    if isinstance(dtype, nw.Datetime) and not dtype.time_zone:
        return column.to_numpy().astype("datetime64[us]")
    if dtype == nw.String:  # Rows share their text's one object.
        names, codes = read_categories(column)
        return np.array([*names, None], object)[codes]
    cells = np.full(len(column), None)
    cells[~is_missing] = np.fromiter(present_values(column), object)
    return cells
