"""The hour and the weekday of dates, in which a change hides from their plain order."""

from datetime import UTC
from zoneinfo import ZoneInfo

import numpy as np

from skhomog._tables._columns import DAY

HOUR, WEEKDAY = "hour", "weekday"
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_A_MONDAY = np.datetime64("1970-01-05")
# With fewer days than these, the dates' own order already shows the part.
_MIN_DAYS = {HOUR: 2, WEEKDAY: 8}


def list_calendar_parts(seconds: np.ndarray, zone: str) -> list[str]:
    """Name the parts that vary in some dates, and that tell more than the dates' order does."""
    seconds = seconds[np.isfinite(seconds)]
    n_days = len(np.unique(seconds // DAY))
    return [
        part
        for part, fewest in _MIN_DAYS.items()
        if n_days >= fewest and np.ptp(calendar_part(seconds, part, zone))
    ]


def calendar_part(seconds: np.ndarray, part: str, zone: str) -> np.ndarray:
    """Return seconds since midnight, or weekdays that count from Monday, on a zone's clocks."""
    # In milliseconds, since a float's last bits depend on the date and must not part equal times.
    moments = np.rint(seconds * 1000).astype("datetime64[ms]")
    moments += _offsets(moments, zone) if zone else 0
    days = moments.astype("datetime64[D]")
    if part == HOUR:
        return (moments - days) / np.timedelta64(1, "s")
    return (days - _A_MONDAY) / np.timedelta64(1, "D") % len(WEEKDAYS)


def _offsets(moments: np.ndarray, zone: str) -> np.ndarray:
    """Return how far a zone's clocks were ahead of UTC. They change on the hour."""
    hours, places = np.unique(moments.astype("datetime64[h]"), return_inverse=True)
    clocks = ZoneInfo(zone)
    offsets = [x and x.replace(tzinfo=UTC).astimezone(clocks).utcoffset() for x in hours.tolist()]
    return np.array(offsets, dtype="timedelta64[ms]")[places]
