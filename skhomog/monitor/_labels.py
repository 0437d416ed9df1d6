"""The labels of periods, and what their dates tell: a place in a cycle, and a day of the month."""

import calendar
import datetime
import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from skhomog._compat import store_as
from skhomog._data import DAY
from skhomog._utils import count_of, shorten

# A month, or a date with any time, or a range from one date to another as pandas writes a week.
_DATE = re.compile(r"(\d{4}-\d\d)(-\d\d[^/]*)?(/\d{4}-\d\d-\d\d)?")
_EPOCH = datetime.datetime(1970, 1, 1)
_WEEK = 7


@store_as("Label")
class Label(NamedTuple):
    """A period's label as it was given, and the moment that it names, if any."""

    value: Any
    moment: datetime.datetime | None = None

    @property
    def key(self) -> Any:
        """What two labels of one period share, however each is written."""
        if self.moment is not None and self.moment.time() == datetime.time():
            return self.moment.date()  # A day is the same day in any zone.
        return self.moment or self.value

    def precedes(self, other: "Label") -> bool:
        """Tell whether both have dates, and this one's is the earlier."""
        one, two = (x.moment and x.moment.replace(tzinfo=None) for x in (self, other))
        return bool(one and two and one < two)


def write_label(value: Any) -> str:
    """Name a period in a sentence."""
    return f"batch {value}" if isinstance(value, int) else shorten(value).removesuffix(" 00:00:00")


def read_label(period: Any) -> Label:
    """Check a label, and read any date in it."""
    if isinstance(period, np.datetime64):
        period = period.astype("datetime64[us]").item() or np.nan
    period = period.item() if isinstance(period, np.generic) else period
    if not isinstance(period, Hashable) or str(period) in ("nan", "NaT", "<NA>", ""):
        raise ValueError("period must be one label, such as the batch's date, and not blank.")
    match = _DATE.fullmatch(str(period).strip())
    try:
        return Label(
            period, match and datetime.datetime.fromisoformat(match[1] + (match[2] or "-01"))
        )
    except ValueError:  # It only begins like a date.
        return Label(period)


def count_steps(labels: list[Label]) -> np.ndarray:
    """Return each period's place in time, in steps of one period, so that a gap keeps the phase.

    Unless the newest has a date, that is their order. If it has, one without a date gets NaN.
    """
    days = _days(labels)
    distinct = np.unique(days[~np.isnan(days)])
    if np.isnan(days[-1]) or len(distinct) < 2:
        return np.arange(len(labels), dtype=float)
    # Each interval is rounded by itself, since months differ in length.
    steps = np.append(0, np.rint(np.diff(distinct) / np.median(np.diff(distinct))).cumsum())
    return np.interp(days, distinct, steps)


def find_month_twins(labels: list[Label]) -> np.ndarray:
    """Return the place of the period a month before each daily one, or -1.

    There is a line for each way to count: from a month's start, from its end, and in working days.
    """
    twins = np.full((4, len(labels)), -1)
    days = _days(labels)
    if np.count_nonzero(np.diff(days) == 1) < len(days) / 4:
        return twins[:0]
    seen: dict[tuple[int, int, int], int] = {}
    for place, (_, moment) in enumerate(labels):
        if moment is not None:
            month = 12 * moment.year + moment.month
            for way, day in enumerate(_days_of_month(moment.date())):
                twins[way, place] = seen.get((way, month - 1, day), -1)
                seen[way, month, day] = place
    return twins


def note_missing(labels: list[Label]) -> str:
    """Say how many periods are missing before the newest. Days that never come are not."""
    days = _days(labels)
    if len(days) <= _WEEK or np.isnan(days[-_WEEK - 1 :]).any() or days[-1] < np.nanmax(days):
        return ""
    steps = count_steps(labels)
    skipped = np.arange(np.nanmax(steps[:-1]) + 1, steps[-1])
    if np.nanmedian(np.diff(days)) == 1:
        skipped = skipped[np.isin(skipped % _WEEK, steps % _WEEK)]
    return f"No batch came for {count_of(len(skipped), 'period')} before this one." * bool(
        len(skipped)
    )


def _days(labels: list[Label]) -> np.ndarray:
    # By the clock on the wall, which is what people's days and weeks follow.
    moments = (x.moment and x.moment.replace(tzinfo=None) for x in labels)
    return np.array([(x - _EPOCH).total_seconds() / DAY if x else np.nan for x in moments])


def _days_of_month(date: datetime.date) -> list[int]:
    first_weekday, length = calendar.monthrange(date.year, date.month)
    is_working = [(first_weekday + day) % _WEEK < calendar.SATURDAY for day in range(length)]
    working = [sum(is_working[: date.day]), sum(is_working[date.day - 1 :])]
    # A day off has no place among the working ones, so it is counted as a plain day again.
    return [
        date.day,
        length - date.day,
        *(working if is_working[date.day - 1] else [-date.day] * 2),
    ]
