"""The series by unit of time, and which of them are worth searching."""

import numpy as np
from scipy.ndimage import median_filter

from skhomog.changepoint._background import slow_shares
from skhomog.changepoint._jumps import find_jumps
from skhomog.changepoint._locating import Location, in_moments, step_gains
from skhomog.changepoint._segmenting import Cut
from skhomog.changepoint._series import JOINT, Role, Series
from skhomog.changepoint._timeline import nearest_unit, shortest_segment

_MAX_UNITS = 400  # A year is then searched by the day. The cost grows with their square.
_MAX_SEARCHED = 128  # series: those with the most slow movement. Each costs as much as any other.
_CLIP_DEVIATIONS = 3  # from the running median. A unit beyond that is an event.
_MIN_BENDING = 0.1  # of the variance. A trend that explains less hardly bends the other features.


class Binned:
    """Each feature's mean in each unit."""

    def __init__(self, series: Series) -> None:
        self.series = series
        self.edges = series.timeline.bin(0, len(series.timeline), _MAX_UNITS)
        self.means = _clip_events(series.means(self.edges))
        jumps, is_stepped = find_jumps(self.means)
        # Plain values are searched only for a jump, whose size the ranks would lose.
        has_jumps, is_value = jumps.any(axis=0), series.roles == Role.VALUE
        is_useful = (has_jumps | ~is_value) & ~self._belong_to(series.owners[is_stepped])
        is_useful &= (series.roles != Role.SHAPE) | ~self._belong_to(self._find_trending())
        ranked = np.argsort(-slow_shares(self.means) - has_jumps, kind="stable")
        self.searched = ranked[is_useful[ranked]][:_MAX_SEARCHED]
        self.jumps: list[int] = np.nonzero(jumps.T[self.searched])[1].tolist()
        # Those that are judged for memory and trends, and their number with the unsearched ones.
        is_own = (series.owners != JOINT) & ~is_value
        self.own, self.n_own = self.searched[is_own[self.searched]], int(is_own.sum())

    def in_units(self, cuts: list[Cut]) -> list[int]:
        """Return the units at which some cuts lie, as nearly as they can."""
        return sorted({nearest_unit(self.edges, each.location.cut) for each in cuts})

    def in_moments(self, location: Location, feature: int) -> Location:
        """Place a feature's step among the moments, given where it lies among the units."""

        def read(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
            sizes = np.diff(self.series.timeline.rows[start : stop + 1])
            return self.series.values[start:stop, feature].astype(float), sizes

        return in_moments(location, self.edges, read)

    def _belong_to(self, columns: np.ndarray) -> np.ndarray:
        """Mark the features of some columns, and the joint ones if there are any such columns."""
        return np.isin(self.series.owners, [*columns, JOINT] if len(columns) else [])

    def _find_trending(self) -> np.ndarray:
        """Return the columns that a line fits better than a step. It bends their squared ranks."""
        n, features = len(self.means), np.flatnonzero(self.series.roles == Role.LEVEL)
        times, levels = np.arange(n) - (n - 1) / 2, self.means[:, features]
        gains = (times @ levels) ** 2 / (times @ times)
        strong = np.flatnonzero(gains > _MIN_BENDING * n * levels.var(axis=0))
        lines = [j for j in strong if gains[j] > step_gains(levels[:, j], np.ones(n)).max()]
        return self.series.owners[features[lines]]


def _clip_events(means: np.ndarray) -> np.ndarray:
    """Pull in the units that stand out from those around them. A step keeps its full height."""
    if not means.size:
        return means
    window = 2 * shortest_segment(len(means)) - 1
    medians = np.column_stack([median_filter(x, window, mode="mirror") for x in means.T])
    limits = _CLIP_DEVIATIONS * (means - medians).std(axis=0)
    return medians + (means - medians).clip(-limits, limits)
