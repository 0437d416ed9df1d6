"""Read dates, times of day and durations that were written as text.

Texts with the same separators share one order of day and month: the one that fits them all.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache

import numpy as np

from skhomog._tables._columns import DAY, as_number
from skhomog._tables._numerals import Parsed

_ISO = re.compile(r"\d{4}-\d\d-\d\d")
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
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?({_DAY})(?:,?[ t_]+(\d\d?:.+))?", re.I
)
_FIELD = re.compile(rf"\d+|{_MONTH}", re.I)
_SPAN = re.compile(r"(?:(-?\d+) days?,? \+?)?(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)")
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
_N_CACHED_CLOCKS = 2**17  # more than a day has seconds


def parse_dates(names: list[str], known: Mapping[str, str]) -> Parsed:
    """Return seconds since 1970. A moment without a time zone is taken to be in UTC."""
    values, choices, doubt = np.full(len(names), np.nan), dict(known), ""
    places: dict[str, list[int]] = defaultdict(list)
    for place, name in enumerate(map(str.strip, names)):
        values[place] = _read_iso(name)
        if np.isnan(values[place]) and (match := _STAMP.fullmatch(name)):
            values[place] = _read_clock(match[2]) if match[2] else 0
            places[match[1]].append(place)
    by_layout: dict[str, list[str]] = defaultdict(list)
    for day in places:
        by_layout[_layout(day)].append(day)
    for layout, days in by_layout.items():
        orders = [known[layout]] if layout in known else _list_orders(layout)
        seconds, order, is_settled = _read_days(days, orders)
        if not is_settled:
            doubt = "the day could come before the month or after it"
        elif order:
            choices[layout] = order
        for day, start in zip(days, seconds.tolist(), strict=True):
            values[places[day]] += start
    return Parsed(values, choices, doubt)


def parse_times(names: list[str], known: Mapping[str, str]) -> Parsed:
    """Return seconds since midnight."""
    return Parsed(np.array([_read_clock(name.strip()) for name in names]) % DAY, dict(known))


def parse_durations(names: list[str], known: Mapping[str, str]) -> Parsed:
    """Return seconds, from texts such as ``2 days 03:00:00``, ``27:00:00`` and ``45:30``."""
    values = np.full(len(names), np.nan)
    for place, name in enumerate(names):
        if match := _SPAN.fullmatch(name.strip()):
            values[place] = np.dot([DAY, 3600, 60, 1], list(map(float, match.groups("0"))))
    return Parsed(values, dict(known))


def _layout(day: str) -> str:
    """Return what each field looks like and, between numbers, the separator."""
    fields = _FIELD.findall(day)
    looks = "".join("M" if x.isalpha() else "Y" if len(x) == 4 else "#" for x in fields)
    return looks if "M" in looks else looks + day[len(fields[0])]


def _list_orders(layout: str) -> list[str]:
    # Only between hyphens does a short year also come first.
    return _ORDERS.get(layout.rstrip("/.-"), []) + ["%y %m %d"] * (layout == "###-")


def _read_days(days: list[str], orders: list[str]) -> tuple[np.ndarray, str | None, bool]:
    """Return the days' starts, the one order that reads them, and whether they are beyond doubt."""
    if not orders:
        return np.full(len(days), np.nan), None, True
    texts = [" ".join(x[:3] if x.isalpha() else x for x in _FIELD.findall(day)) for day in days]
    readings = np.array([[_read_format(text, order) for text in texts] for order in orders])
    is_read = ~np.isnan(readings)
    counts, best = is_read.sum(axis=1), is_read.sum(axis=1).argmax()
    leading = readings[counts == counts[best]]
    is_settled = counts[best] >= (1 - _MAX_MISFITS) * is_read.any(axis=0).sum() and all(
        np.array_equal(each, readings[best], equal_nan=True) for each in leading
    )
    return readings[best], orders[best] if len(leading) == 1 else None, is_settled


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
