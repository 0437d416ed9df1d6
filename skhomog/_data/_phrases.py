"""Write values and shares briefly, and so that what is printed is true."""

import datetime
import math

import numpy as np

from skhomog._data._column import Column
from skhomog._data._kinds import DAY, Kind
from skhomog._utils import shorten_apart, write_column_name

WITHHELD = "(withheld)"
# In seconds, and largest first, since the first that fits is used.
_TIME_UNITS = (
    (DAY, "days"),
    (3600, "hours"),
    (1, "seconds"),
    (1e-3, "ms"),
    (1e-6, "us"),
    (1e-9, "ns"),
)
_DIGITS = range(3, 18)  # significant digits to try: 3 read easily, and 17 tell any two floats apart
# The relative error that rounding two values may cause in their difference. A lower limit prints
# more digits, and a higher one misstates the change.
_MAX_DISTORTION = 0.25


def write_move(column: Column, in_a: float, in_b: float) -> str:
    """Write how a median or a mean changed, with enough digits to keep the size of the change."""
    move = in_b - in_a
    if column.is_private or column.origin:
        return " -> ".join(write_exactly(column, [in_a, in_b]))
    # Cutting to whole minutes or days distorts a change of four of them by under a quarter.
    if column.kind is Kind.TIME and abs(move) >= 4 * 60:
        return " -> ".join(write_exactly(column, [in_a // 60 * 60, in_b // 60 * 60]))
    if column.is_date and abs(move) >= 4 * DAY:
        return " -> ".join(write_dates(np.array([in_a, in_b]) // DAY * DAY))
    for digits in _DIGITS:
        texts = [_write_number(value, digits) for value in (in_a, in_b)]
        rounded = list(map(float, texts))
        if abs(rounded[1] - rounded[0] - move) <= _MAX_DISTORTION * abs(move):
            break
    return " -> ".join(write_exactly(column, rounded) if column.is_timed else texts)


def write_centre(column: Column, mean: float, deviation: float) -> str:
    """Write a mean and its standard deviation, the mean to a tenth of the deviation or finer."""
    if column.is_private or column.origin:
        return f"{write_exactly(column, [mean])[0]} (sd {_write_number(deviation, 3)})"
    if column.is_timed:
        size, unit = _time_unit(deviation / 2 or min(abs(mean), 1) or 1)
        centre = f"{mean / size:.3g} {unit}"
        if column.is_date:
            centre = write_dates(np.array([mean // size * size]))[0]
        elif column.kind is Kind.TIME:
            centre = _write_clock(mean // min(size, 60) * min(size, 60))
        return f"{centre} (sd {deviation / size:.3g} {unit})"
    ratio = abs(mean) / deviation if deviation else 1e4
    digits = min(3 + int(math.log10(max(ratio / 3, 1))), 15)
    unit = " characters" * (column.kind is Kind.PROSE)
    return f"{_write_number(mean, digits)} (sd {_write_number(deviation, 3)}){unit}"


def write_bound(column: Column, value: float, beyond: float) -> str:
    """Write a threshold that is ``value``, or lies between it and the next value, ``beyond``."""
    if column.is_timed or column.is_private or column.origin or not math.isfinite(value):
        return write_exactly(column, [value])[0]
    magnitude = math.floor(math.log10(abs(value))) if value else 0
    for digits in _DIGITS:
        place = 10.0 ** (magnitude - digits + 1)
        nudge = math.copysign(min(place, 1) if abs(value) < 1e12 else place, beyond - value) / 2
        for text in (_write_number(value, digits), _write_number(value + nudge, digits)):
            if value <= float(text) < beyond or beyond < float(text) <= value:
                return text
    return repr(value)


def write_exactly(column: Column, values: list[float]) -> list[str]:
    """Write some of a column's values in its own terms, with all their digits."""
    if column.is_private:
        return [WITHHELD] * len(values)
    if column.categories is not None:
        names = shorten_apart([column.categories[int(value)] for value in values], 24)
        is_named = [column.is_named is None or column.is_named[int(value)] for value in values]
        return [repr(x) if y else WITHHELD for x, y in zip(names, is_named, strict=True)]
    if column.origin:
        return [str(round(x) + column.origin if math.isfinite(x) else x) for x in values]
    if column.kind in (Kind.TIME, Kind.DURATION):
        return list(map(_write_clock if column.kind is Kind.TIME else _write_duration, values))
    if column.is_date:
        # A bare date would be ambiguous beside times of that day.
        has_times = bool(np.nanmax(column.values % DAY))
        zone = " UTC" * (column.kind is Kind.ZONED_DATE)
        return [text + zone for text in write_dates(np.array(values), has_times)]
    return [_write_stored(value) for value in values]


def write_dates(seconds: np.ndarray, has_times: bool = False) -> list[str]:
    """Write seconds since 1970 in the coarsest unit that loses nothing."""
    moments = np.rint(seconds * 1e6).astype(np.int64).astype("datetime64[us]")
    for unit in ("D", "s", "ms")[has_times:]:
        if ((coarse := moments.astype(f"datetime64[{unit}]")) == moments).all():
            return coarse.astype(str).tolist()
    return moments.astype(str).tolist()


def name_of(column: Column) -> str:
    """Write a column's name so that a position is not taken for a value."""
    return write_column_name(column.name)


def _time_unit(seconds: float) -> tuple[float, str]:
    """Return the largest unit that is no longer than so many seconds."""
    return next((each for each in _TIME_UNITS if seconds >= each[0]), _TIME_UNITS[-1])


def _write_clock(seconds: float) -> str:
    clock = datetime.datetime.min + datetime.timedelta(seconds=seconds % DAY)
    return clock.time().isoformat("auto" if seconds % 60 else "minutes")


def _write_duration(seconds: float) -> str:
    if 0 < abs(seconds) < 1:
        size, unit = _time_unit(abs(seconds))
        return f"{seconds / size:.9g} {unit}"
    return f"{'-' * (seconds < 0)}{datetime.timedelta(seconds=abs(seconds))}"


def _write_stored(value: float) -> str:
    """Write a value as it was typed, though it may have been stored in single precision."""
    text = repr(value + 0.0).removesuffix(".0")
    is_single = len(text) > 12 and abs(value) < 2**24 and float(np.float32(value)) == value
    return str(np.float32(value)) if is_single else text


def _write_number(value: float, digits: int) -> str:
    is_plain = 10 ** (digits - 1) <= abs(value) < 1e12
    return f"{value:.0f}" if is_plain else f"{value + 0.0:.{digits}g}"
