"""The columns that a date adds to a batch: its hour and its weekday."""

import datetime
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skhomog._compat import Stored
from skhomog._data import (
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

_CYCLES = {HOUR: DAY, WEEKDAY: 7 * DAY}  # the time after which each part repeats
# A batch's span lies between these quantiles, so that a few late rows do not make it look long.
_BULK = (0.1, 0.9)
# If one day or week holds this share of the rows, the batch does not really cover several. It is
# above a half so that two about equal ones count.
_MAX_CYCLE_SHARE = 0.6


@dataclass(frozen=True)
class CalendarPart(Stored, stored_as="CalendarPart"):
    """The hour or the weekday of a column of dates."""

    column: Any
    part: str
    notation: Notation

    @classmethod
    def find(cls, columns: dict[Any, Series]) -> list[Self]:
        """Return the parts that vary in a reference."""
        parts = []
        for name, column in columns.items():
            if column_kind(column) in (*DATE_KINDS, Kind.CATEGORY):
                cells = learn_cells(name, column)
                is_date = cells.kind in DATE_KINDS
                found = list_calendar_parts(cells.values, cells.notation.zone) if is_date else []
                parts += [cls(name, part, cells.notation) for part in found]
        return [x for x in parts if x.name not in columns and any(x.read(columns[x.column]))]

    @property
    def name(self) -> str:
        """The name under which it is watched."""
        return f"{self.column} ({self.part})"

    def read(self, column: Series) -> np.ndarray:
        """Return the part within the whole days or weeks that a batch fills, and None elsewhere.

        A batch from one morning has no evening rows, and that is no change.
        """
        _, seconds, _, _, ambiguity = read_cells(self.column, column, Kind.DATE, self.notation)
        cells = np.full(len(seconds), None)
        if ambiguity or not np.isfinite(seconds).any():
            return cells
        start, stop = np.nanquantile(seconds, _BULK, method="lower")
        cycles = (seconds - start) // _CYCLES[self.part]
        is_whole = (cycles >= 0) & (cycles < (stop - start) // _CYCLES[self.part])
        counts = np.unique(cycles[is_whole], return_counts=True)[1]
        if counts.max(initial=0) < _MAX_CYCLE_SHARE * counts.sum():
            values = calendar_part(seconds[is_whole], self.part, self.notation.zone).astype(int)
            write = _time_of_day if self.part == HOUR else WEEKDAYS.__getitem__
            cells[is_whole] = list(map(write, values.tolist()))
        return cells


def _time_of_day(seconds: int) -> datetime.time:
    return datetime.time(seconds // 3600 % 24, seconds // 60 % 60)
