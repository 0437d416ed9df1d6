"""Put rows in the order of time, and bin them into the units that a search compares.

A *moment* is a distinct time, or a row if there is no time. Changes lie between moments, and a
*cut* is the number of the first moment after one.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skhomog._data import DAY

MIN_MOMENTS = 8  # Four on each side of a cut are the fewest that can reject at 0.05.
# Times of day are searched by the day once they cover so many days, since each day may have an
# effect of its own. Fewer days would be too few units.
_MIN_DAYS = 21
_MIN_MOMENTS_A_DAY = 2  # With fewer, a day's effect is that of a moment.
# A segment has at least a tenth of the units, within these limits. A shorter one is an event, such
# as a storm, and no new state.
_SHORTEST = 2, 5


@dataclass(frozen=True)
class Timeline:
    """Where each moment starts among the sorted rows, and which moments belong together."""

    times: np.ndarray  # of each moment
    rows: np.ndarray  # each moment's first row, and then the number of rows
    days: np.ndarray | None  # each day's first moment, if a day's moments are never parted

    @classmethod
    def of(cls, times: np.ndarray, is_date: bool) -> Self:
        """Describe sorted times, which are seconds if they are dates."""
        distinct, firsts = np.unique(times, return_index=True)
        days = np.unique(distinct // DAY, return_index=True)[1]
        has_days = is_date and _MIN_DAYS <= len(days) <= len(distinct) / _MIN_MOMENTS_A_DAY
        return cls(distinct, np.append(firsts, len(times)), days if has_days else None)

    def __len__(self) -> int:
        return len(self.times)

    @property
    def is_rows(self) -> bool:
        """Whether each row stands alone."""
        return self.days is None and self.rows[-1] == len(self)

    def bin(self, start: int, stop: int, most: int) -> np.ndarray:
        """Return the edges of at most ``most`` units, each of equally many moments or days.

        The few moments that would not fill a last unit are left out.
        """
        edges = np.arange(start, stop + 1)
        if self.days is not None:
            edges = np.r_[start, self.days[(self.days > start) & (self.days < stop)], stop]
        return edges[:: -(-(len(edges) - 1) // most)]

    def sizes(self, edges: np.ndarray) -> np.ndarray:
        """Count the rows between each edge and the next."""
        return np.diff(self.rows[edges])


def shortest_segment(n_units: int) -> int:
    """Return the fewest units that make a segment."""
    return int(np.clip(n_units // 10, *_SHORTEST))


def nearest_unit(edges: np.ndarray, cut: int) -> int:
    """Return the unit, after the first, that starts nearest a cut."""
    return int(np.abs(edges[1:-1] - cut).argmin()) + 1
