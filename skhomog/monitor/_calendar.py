"""The columns that a date adds to a batch: its hour and its weekday."""

import datetime
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skhomog._compat import Stored
from skhomog._tables import (
    DATE_KINDS,
    DAY,
    HOUR,
    WEEKDAY,
    WEEKDAYS,
    Kind,
    Notation,
    Series,
    calendar_part,
    column_kind,
    learn_cells,
    list_calendar_parts,
    read_cells,
)

_CYCLES = {HOUR: DAY, WEEKDAY: 7 * DAY}
_SLACK = 0.02  # of a cycle, by which a batch's first and last rows may fall short of its ends


@dataclass(frozen=True)
class CalendarPart(Stored):
    """The hour or the weekday of a column of dates."""

    column: Any
    part: str
    notation: Notation

    @classmethod
    def find(cls, columns: dict[Any, Series]) -> list[Self]:
        """Return the parts that vary in a reference."""
        parts = []
        for name, column in columns.items():
            if column_kind(column) in (*DATE_KINDS, Kind.LEVEL):
                cells = learn_cells(name, column)
                found = list_calendar_parts(cells.values) if cells.kind in DATE_KINDS else []
                parts += [cls(name, part, cells.notation) for part in found]
        return [x for x in parts if x.name not in columns and any(x.read(columns[x.column]))]

    @property
    def name(self) -> str:
        """The name under which it is watched."""
        return f"{self.column} ({self.part})"

    def read(self, column: Series) -> np.ndarray:
        """Return the part in the whole days or weeks that a batch spans, and None in other rows.

        A batch from one morning has no evening rows, and that is no change.
        """
        seconds = read_cells(self.column, column, Kind.DATE, self.notation).values
        cells = np.full(len(seconds), None)
        if np.isfinite(seconds).any():
            elapsed, cycle = seconds - np.nanmin(seconds), _CYCLES[self.part]
            span = np.nanmax(elapsed) + DAY * (not np.nanmax(seconds % DAY))  # A bare date lasts.
            is_whole = elapsed < int(span / cycle + _SLACK) * cycle
            values = calendar_part(seconds[is_whole], self.part).astype(int).tolist()
            cells[is_whole] = list(
                map(_time_of_day if self.part == HOUR else WEEKDAYS.__getitem__, values)
            )
        return cells


def _time_of_day(seconds: int) -> datetime.time:
    return datetime.time(seconds // 3600 % 24, seconds // 60 % 60)
