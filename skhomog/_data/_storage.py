"""Tell whether paired numbers differ only by how one of them was stored.

With pairs, round-off needs no search of the pooled values. One side's values show the format that
they went through, and a pair is equal if that format accounts for its difference.
"""

import numpy as np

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

_N_EXAMINED = 2000  # values whose digits are counted. That is slow, and a sample serves.
# What both single precision and six decimals would lose is round-off, whatever the format.
_SINGLE_ERROR, _PRINTED_ERROR = 2.0**-24, 5e-7
_MAX_NOISE = 0.004  # Half a cent is never noise, however large the amount.
# A column that was printed for storage keeps six decimals, or six digits with five decimals in its
# small values, or twelve digits. One with fewer was rounded, and that is a change.
_FORMATS = ((6, 4), (5, 6), (3, 12))  # the least decimals and digits
_MIN_SINGLE_DECIMALS = 3  # Amounts in whole cents may fit single precision too, by rounding.
_DATE_SLACK = 1.5e-6  # seconds. Dates are read to the microsecond, as a float nearly holds them.


def find_equal_numbers(x: np.ndarray, y: np.ndarray, narrow_types: list[str]) -> np.ndarray:
    """Mark the pairs that are equal but for round-off, given any narrow types that they came in."""
    is_equal = x == y
    for narrow_type in narrow_types:
        is_equal |= narrowed(x, narrow_type) == narrowed(y, narrow_type)
    with np.errstate(invalid="ignore", over="ignore"):  # Infinite values fail each comparison.
        gaps = np.abs(x - y)
        close = np.flatnonzero(~is_equal & (gaps < MAX_GAP) & (gaps <= pair_tolerance(np.abs(x))))
    if not len(close):
        return is_equal
    # A difference that should be 0 has the noise of its terms, which are as large as the column.
    sizes = np.maximum(np.abs(x[close]), min(np.median(np.abs(_draw(x))), 1))
    is_equal[close] = gaps[close] <= np.minimum(NOISE * sizes, _MAX_NOISE)
    is_equal[close] |= gaps[close] <= np.minimum(_SINGLE_ERROR * np.abs(x[close]), _PRINTED_ERROR)
    close = close[~is_equal[close]]
    for stored, other in ((x, y), (y, x)) if len(close) else ():
        # A cell that was plainly edited says nothing of the format.
        shown = np.append(_draw(stored[is_equal]), _draw(stored[close]))
        is_tied = _fit_format(shown[shown != 0], stored[close], other[close])
        # One that accounts for only some of the close pairs fits those by chance.
        is_equal[close] |= is_tied & (is_tied.mean() > 0.5)
    return is_equal


def find_equal_times(x: np.ndarray, y: np.ndarray, is_date: bool) -> np.ndarray:
    """Mark the pairs of seconds that are equal, but for one side having a coarser unit."""
    gaps = np.abs(x - y)
    is_equal = gaps <= _DATE_SLACK * is_date
    for rate in TICKS_PER_SECOND:
        close = np.flatnonzero(~is_equal & (gaps < 1 / rate))
        for stored in (x, y) if len(close) else ():
            shown = np.append(stored[is_equal], stored[close])
            # One and the same gap is a delay or an edit, unless all the times are the same.
            is_varied = np.ptp(gaps[close]) > _DATE_SLACK * is_date or not np.ptp(shown)
            is_fine = is_date or np.ptp(shown) * rate >= MIN_TICKS
            is_equal[close] |= is_varied and is_fine and are_whole(shown, rate).all()
    return is_equal


def blur_fractions(values: np.ndarray) -> np.ndarray:
    """Round all but whole numbers to single precision, so that most copies become identical."""
    return np.where(values == np.rint(values), values, narrowed(values, "float32"))


def _draw(values: np.ndarray) -> np.ndarray:
    """Return an even sample of the finite values, with the largest, which has the most digits."""
    values = values[np.isfinite(values)]
    return np.append(values[:: len(values) // _N_EXAMINED + 1], np.abs(values).max(initial=0))


def _fit_format(shown: np.ndarray, stored: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Mark the pairs whose difference is accounted for by a format that some values show."""
    is_tied, single = np.zeros(len(stored), bool), narrowed(other, "float32")
    if not len(shown):
        return is_tied
    places = np.rint(np.log10(last_decimal_place(shown)))
    n_decimals, n_digits = -places.min(), (_magnitude(shown) - places).max() + 1
    if n_decimals >= _MIN_SINGLE_DECIMALS and _are_single(shown):
        is_tied |= narrowed(stored, "float32") == single
    if any(n_decimals >= decimals and n_digits >= digits for decimals, digits in _FORMATS):
        units = 10 ** np.maximum(_magnitude(other) + 1 - n_digits, -n_decimals)
        gaps = np.abs(stored - [other, single]).min(axis=0)
        is_tied |= gaps <= units / 2 + NOISE * np.abs(other)
    return is_tied


def _are_single(values: np.ndarray) -> bool:
    """Tell whether each value is a float32, or the shortest decimal that stands for one."""
    single = narrowed(values, "float32")
    with np.errstate(over="ignore"):
        printed = single.astype(np.float32).astype(str).astype(float)
    return bool((np.abs([single, printed] - values).min(axis=0) <= NOISE * np.abs(values)).all())


def _magnitude(values: np.ndarray) -> np.ndarray:
    return np.floor(np.log10(np.abs(values).clip(np.finfo(float).tiny)))
