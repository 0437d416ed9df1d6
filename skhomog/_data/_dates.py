"""Read dates, times of day and durations from text, and find the hours and weekdays of dates.

Texts with the same separators share one order of day and month: the one that fits them all.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from skhomog._data._kinds import DAY, as_number
from skhomog._data._numerals import Parsed

_ISO = re.compile(r"\d{4}-\d\d-\d\d|\d{8}T")
_CTIME = re.compile(r"^(\w{3} \w{3}) +(\d\d?) ([\d:]{8}) (\d{4})$")  # with the year last
_CLOCK_AND_OFFSET = re.compile(r"\d:\d\d.*?([-+]\d\d:?\d\d|z|utc|gmt)?$", re.I)
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DAY = (
    r"\d\d?[/-]\d\d?[/-]\d\d|\d\d\.\d\d\.\d\d|\d\d?[/.-]\d\d?[/.-]\d{4}|\d{4}[/.-]\d\d?[/.-]\d\d?"
    rf"|(?:\d{{1,4}}(?:st|nd|rd|th)?\W{{0,2}})?(?:{_MONTH})"
    r"(?:\W{1,2}\d\d?(?:st|nd|rd|th)?(?=\W))?\W{0,2}\d{1,4}"
)
_CLOCK = re.compile(
    r"(\d\d?:\d\d)(:\d\d)?(\.\d{1,6})?\d* ?([ap]m)? ?(?:z|utc|gmt)?([-+]\d\d:?\d\d)?", re.I
)
_STAMP = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?({_DAY})(?:,?[ t_:]+(\d\d?:.+))?", re.I
)
_FIELD = re.compile(rf"\d+|{_MONTH}", re.I)
_SPAN = re.compile(r"(?:(-?\d+) days?,? )?([-+])?(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)")
# By what each field looks like: a year of four digits, a month's name, or a short number.
_ORDERS = {
    "Y##": ["%Y %m %d"],
    "##Y": ["%d %m %Y", "%m %d %Y"],
    "###": ["%d %m %y", "%m %d %y"],
    "#MY": ["%d %b %Y"],
    "M#Y": ["%b %d %Y"],
    "YM#": ["%Y %b %d"],
    "#M#": ["%d %b %y"],
    "M##": ["%b %d %y"],
    "MY": ["%b %Y"],
}
_MAX_MISFITS = 0.02  # of the days that another order would read. More means that orders are mixed.
_N_EXAMINED = 1000  # texts searched for time zones: quick, and misses only a rare mixture
_N_CACHED_CLOCKS = 2**17  # More than a day has seconds, so each time of day is parsed once.

HOUR, WEEKDAY = "hour", "weekday"
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_A_MONDAY = np.datetime64("1970-01-05")
# Over fewer days than these the cycle does not repeat, so the part adds nothing to the date.
_MIN_DAYS = {HOUR: 2, WEEKDAY: 8}


def parse_dates(names: list[str], known: Mapping[str, str]) -> Parsed:
    """Return seconds since 1970. A moment without a time zone is taken to be in UTC."""
    values, choices, ambiguity = np.full(len(names), np.nan), dict(known), _zone_ambiguity(names)
    places: dict[str, list[int]] = defaultdict(list)
    for place, name in enumerate(map(str.strip, names)):
        values[place] = _read_iso(name)
        if np.isnan(values[place]) and (
            match := _STAMP.fullmatch(_CTIME.sub(r"\1 \2 \4 \3", name))
        ):
            values[place] = _read_clock(match[2]) if match[2] else 0
            places[match[1]].append(place)
    by_layout: dict[str, list[str]] = defaultdict(list)
    for day in places:
        by_layout[_layout(day)].append(day)
    for layout, days in by_layout.items():
        orders = [known[layout]] if layout in known else _list_orders(layout, days)
        seconds, order, is_unambiguous = _read_days(days, orders)
        if not is_unambiguous:
            ambiguity = "the day could come before the month or after it"
        elif order:
            choices[layout] = order
        if "%y" in "".join(orders) and np.isfinite(seconds).any():
            seconds = _in_century(seconds, choices)
        for day, start in zip(days, seconds.tolist(), strict=True):
            values[places[day]] += start
    return Parsed(values, choices, ambiguity)


def parse_times(names: list[str], known: Mapping[str, str]) -> Parsed:
    """Return seconds since midnight."""
    return Parsed(np.array([_read_clock(name.strip()) for name in names]) % DAY, dict(known))


def parse_durations(names: list[str], known: Mapping[str, str]) -> Parsed:
    """Return seconds, from texts such as ``2 days 03:00:00``, ``27:00:00`` and ``45:30``."""
    values = np.full(len(names), np.nan)
    for place, name in enumerate(names):
        if match := _SPAN.fullmatch(name.strip()):
            days, sign, *clock = match.groups("0")
            seconds = np.dot([3600, 60, 1], list(map(float, clock)))
            values[place] = DAY * int(days) + (-seconds if sign == "-" else seconds)
    # A race time of 59:30 stands beside 1:02:03, and never beside 0:45:10 or a count of days.
    is_short = np.array([name.count(":") == 1 for name in names]) & np.isfinite(values)
    has_others = (values[~is_short] < 3600).any() or any("day" in name for name in names)
    is_mixed = bool(is_short.any() and has_others)
    return Parsed(values, dict(known), "one like 27:15 could be hours or minutes" * is_mixed)


def list_calendar_parts(seconds: np.ndarray, zone: str) -> list[str]:
    """Name the parts that vary in some dates, and that add to what their order shows."""
    seconds = seconds[np.isfinite(seconds)]
    n_days = len(np.unique(seconds // DAY))
    return [
        part
        for part, fewest in _MIN_DAYS.items()
        if n_days >= fewest and np.ptp(calendar_part(seconds, part, zone))
    ]


def calendar_part(seconds: np.ndarray, part: str, zone: str) -> np.ndarray:
    """Return seconds since midnight, or weekdays that count from Monday, on a zone's clocks."""
    # In milliseconds, since a float's last bits depend on the date and would split equal times.
    moments = np.rint(seconds * 1000).astype("datetime64[ms]")
    if zone:
        moments += _offsets(moments, zone)
    days = moments.astype("datetime64[D]")
    if part == HOUR:
        return (moments - days) / np.timedelta64(1, "s")
    return (days - _A_MONDAY) / np.timedelta64(1, "D") % len(WEEKDAYS)


def _zone_ambiguity(names: list[str]) -> str:
    clocks = filter(None, map(_CLOCK_AND_OFFSET.search, names[:: len(names) // _N_EXAMINED + 1]))
    offsets = {clock[1] for clock in clocks}
    has_local = any(re.search("[1-9]", offset or "") for offset in offsets)
    return "only some have a time zone" * (has_local and None in offsets)


def _in_century(seconds: np.ndarray, choices: dict[str, str]) -> np.ndarray:
    """Give two-digit years the centuries that keep them together and nearest to 2000.

    The first year of that span of 100 is recorded in ``choices``, for later rows.
    """
    days = (seconds / DAY).astype("datetime64[D]")
    years = days.astype("datetime64[Y]").astype(int) + 1970
    if "first year" not in choices:
        found = np.unique(years[np.isfinite(seconds)])
        gaps = np.diff(found, append=found[0] + 100)
        middle = found[gaps.argmax()] + gaps.max() // 2 + 50  # of the run, to within centuries
        choices["first year"] = str(1900 + (middle - 1950) % 100)
    first, months = int(choices["first year"]), days.astype("datetime64[M]")
    shifts = 12 * ((years - first) % 100 + first - years) * np.isfinite(seconds)
    moved = months + shifts.astype("timedelta64[M]")
    return (moved + (days - months) - np.datetime64(0, "D")) / np.timedelta64(1, "s")


def _layout(day: str) -> str:
    """Return what each field looks like and, between numbers, the separator."""
    fields = _FIELD.findall(day)
    looks = "".join("M" if x.isalpha() else "Y" if len(x) == 4 else "#" for x in fields)
    return looks if "M" in looks else looks + day[len(fields[0])]


def _list_orders(layout: str, days: list[str]) -> list[str]:
    orders = _ORDERS.get(layout.rstrip("/.-"), [])
    if not layout.startswith("###"):
        return orders
    # A short year may come first too, where the first field takes fewer values than the last.
    first, _, last = (set(each) for each in zip(*map(_FIELD.findall, days), strict=True))
    return orders + ["%y %m %d"] * (len(first) < len(last))


def _read_days(days: list[str], orders: list[str]) -> tuple[np.ndarray, str | None, bool]:
    """Return the days' starts, the one order that reads them, and whether it is unambiguous."""
    if not orders:
        return np.full(len(days), np.nan), None, True
    texts = [" ".join(x[:3] if x.isalpha() else x for x in _FIELD.findall(day)) for day in days]
    readings = np.array([[_read_format(text, order) for text in texts] for order in orders])
    is_read = ~np.isnan(readings)
    counts, best = is_read.sum(axis=1), is_read.sum(axis=1).argmax()
    leading = readings[counts == counts[best]]
    is_unambiguous = counts[best] >= (1 - _MAX_MISFITS) * is_read.any(axis=0).sum() and all(
        np.array_equal(each, readings[best], equal_nan=True) for each in leading
    )
    return readings[best], orders[best] if len(leading) == 1 else None, is_unambiguous


def _read_iso(name: str) -> float:
    try:
        # Python reads 20200131 as a date, and a person as a number.
        return as_number(datetime.fromisoformat(name)) if _ISO.match(name) else np.nan
    except ValueError:
        return np.nan


@lru_cache(_N_CACHED_CLOCKS)
def _read_clock(clock: str) -> float:
    if not (match := _CLOCK.fullmatch(clock)):
        return np.nan
    codes = "%I:%M" if match[4] else "%H:%M", ":%S", ".%f", "%p", "%z"
    pattern = "".join(code for code, part in zip(codes, match.groups(), strict=True) if part)
    return _read_format(f"1970 {''.join(match.groups(''))}", f"%Y {pattern}")


def _read_format(text: str, pattern: str) -> float:
    try:
        return as_number(datetime.strptime(text, pattern))
    except ValueError:
        return np.nan


def _offsets(moments: np.ndarray, zone: str) -> np.ndarray:
    """Return how far a zone's clocks were ahead of UTC. They change on the hour."""
    hours, places = np.unique(moments.astype("datetime64[h]"), return_inverse=True)
    clocks = ZoneInfo(zone)
    offsets = [x and x.replace(tzinfo=UTC).astimezone(clocks).utcoffset() for x in hours.tolist()]
    return np.array(offsets, dtype="timedelta64[ms]")[places]
