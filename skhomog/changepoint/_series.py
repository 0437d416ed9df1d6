"""A few plain features of each column, as series over the moments, without their cycles."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from scipy import linalg
from scipy.ndimage import median_filter
from scipy.special import ndtri

from skhomog._data import Column, Kind
from skhomog._design import number_moments
from skhomog._stats import fractional_ranks, remove_cycles, serial_dependence
from skhomog.changepoint._timeline import Timeline, shortest_segment

JOINT = -1  # the owner of a feature of several columns
_N_CATEGORIES = 12  # or words, of a column: the commonest. One more feature covers the rest.
_MIN_ROWS = 5  # of a category or of blanks. Fewer cannot fill a segment.
_N_COMPONENTS = 4  # Their products show changes of correlation, and each is one more thing to try.
_MAX_JOINED = 200  # features, since components cost their square
_CLIP_DEVIATIONS = 3  # from the running median. A unit beyond that is an event.
# The chance of taking independent rows for a series, by each of two checks. It is small, since
# that turns an exact test into an approximate and weaker one.
_LEVEL = 1e-3
_RUN = 8  # Sums over so many moments are all but independent, if the rows are.
_MIN_RUNS = 12  # Fewer give no usable variance.


@dataclass(frozen=True)
class Series:
    """The mean of some features at each moment."""

    timeline: Timeline
    values: np.ndarray  # a line for each moment
    owners: np.ndarray  # each feature's column
    is_level: np.ndarray  # for each feature: it tells the centre or a share, and not the spread
    has_cycle: bool

    @classmethod
    def of(cls, columns: list[Column], timeline: Timeline) -> Self:
        """Measure columns whose rows are in the order of time."""
        found = [(j, *each) for j, column in enumerate(columns) for each in _list_features(column)]
        if not found:
            none = np.empty(0, dtype=bool)
            return cls(timeline, np.empty((len(timeline), 0)), none, none, False)
        levels = [values for _, values, is_level in found if is_level]
        found += [(JOINT, values, False) for values in _joint_features(levels[:_MAX_JOINED])]
        owners, features, is_level = zip(*found, strict=True)
        sizes = np.diff(timeline.rows)
        sums = np.array([np.add.reduceat(x, timeline.rows[:-1]) for x in features]).T
        cycles, has_cycle = _find_cycles(sums, sizes, number_moments(timeline.times))
        values = sums / sizes[:, None].astype(np.float32) - cycles
        return cls(timeline, values, np.array(owners), np.array(is_level), has_cycle)

    def means(self, edges: np.ndarray) -> np.ndarray:
        """Return the features' means in each unit."""
        sizes = np.diff(self.timeline.rows[: edges[-1] + 1])
        weighted = self.values[: edges[-1]] * sizes[:, None].astype(np.float32)
        sums = np.add.reduceat(weighted, edges[:-1], dtype=float)
        return sums / self.timeline.sizes(edges)[:, None]

    def is_plainly_ordered(self, edges: np.ndarray) -> bool:
        """Tell whether a cycle, a short memory or the units' sizes forbid permuting them."""
        return bool(self.values.size) and (
            self.has_cycle
            or _has_short_memory(self.values)
            or _vary_in_runs(self.timeline.sizes(edges))
        )


def clip_events(means: np.ndarray) -> np.ndarray:
    """Pull in the units that stand out from those around them. A step keeps its full height."""
    if not means.size:
        return means
    window = 2 * shortest_segment(len(means)) - 1
    medians = np.column_stack([median_filter(x, window, mode="mirror") for x in means.T])
    limits = _CLIP_DEVIATIONS * (means - medians).std(axis=0)
    return medians + (means - medians).clip(-limits, limits)


def _list_features(column: Column) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield centred features of unit variance, and whether each tells a level."""
    values, is_blank = column.values, np.isnan(column.values)
    indicators = [column.is_missing]
    if column.kind is Kind.CATEGORY:
        codes, counts = np.unique(values[~is_blank], return_counts=True)
        common = codes[np.argsort(-counts, kind="stable")[:_N_CATEGORIES]]
        indicators += [values == code for code in common[: 1 if len(codes) == 2 else None]]
        indicators.append(~(is_blank | np.isin(values, common)))
    elif len(distinct := np.unique(values[~is_blank])) > 1:
        ranks = np.zeros(len(values))
        ranks[~is_blank] = fractional_ranks(values[~is_blank]) - 0.5
        yield _standardise(ranks), True
        if len(distinct) > 2:
            squares = np.square(ranks)
            squares[is_blank] = squares[~is_blank].mean()
            yield _standardise(squares), False
    if column.words is not None:
        marks = column.words.indicators
        common = np.argsort(-marks.sum(axis=0), kind="stable")[:_N_CATEGORIES]
        indicators += list(marks[:, common].toarray().T > 0)
    for each in indicators:
        if _MIN_ROWS <= np.count_nonzero(each) <= len(each) - _MIN_ROWS:
            yield _standardise(each), True


def _standardise(values: np.ndarray) -> np.ndarray:
    return ((values - values.mean()) / values.std()).astype(np.float32)


def _joint_features(features: list[np.ndarray]) -> list[np.ndarray]:
    """Return the leading principal components, and their products."""
    if len(features) < 2:
        return []
    matrix = np.array(features)
    variances, axes = linalg.eigh(matrix @ matrix.T / matrix.shape[1])
    # A component with less than a tenth of a feature's variance is mostly round-off.
    components = list(axes[:, variances > 0.1].T[::-1][:_N_COMPONENTS] @ matrix)
    products = [x * y for x, y in combinations_with_replacement(components, 2)]
    return [_standardise(x) for x in (*components, *products) if x.std() > 0.01]


def _find_cycles(sums: np.ndarray, sizes: np.ndarray, ticks: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return what cycles add to each moment's means, given its place on a grid of equal steps."""
    used, firsts = np.unique(ticks, return_index=True)
    totals = np.zeros((1, used[-1] + 1, sums.shape[1]), np.float32)
    totals[0, used], counts = np.add.reduceat(sums, firsts), np.bincount(ticks, sizes)
    rest, period = remove_cycles(totals, counts[None])
    cycles = (totals - rest)[0] / counts.clip(1)[:, None].astype(np.float32)
    # Among many series, one has a sharp peak by chance. So a cycle must stand out of the noise too.
    explained = counts @ np.square(cycles)
    noise = np.square(np.diff(rest[0, used] / np.sqrt(counts[used, None]), axis=0)).mean(axis=0) / 2
    if period is None or np.all(explained < -2 * np.log(_LEVEL / totals.size) * noise):
        return np.zeros(1, np.float32), False
    return cycles[ticks], True


def _has_short_memory(values: np.ndarray) -> bool:
    """Tell whether neighbours are closer than moments two apart. A step hardly affects either."""
    if (n_runs := (len(values) - 2) // _RUN) < _MIN_RUNS:
        return False
    excess = np.abs(values[2:] - values[:-2]) - np.abs(values[2:] - values[1:-1])
    sums = excess[: n_runs * _RUN].reshape(n_runs, _RUN, -1).sum(axis=1)
    z = sums.sum(axis=0) / np.linalg.norm(sums, axis=0).clip(1e-9)
    return bool(z.max() > -ndtri(_LEVEL / len(z)))


def _vary_in_runs(sizes: np.ndarray) -> bool:
    """Tell whether the units' sizes follow a pattern, as when a business grows."""
    if len(sizes) < _MIN_RUNS or not np.ptp(sizes):
        return False
    return bool(serial_dependence(np.log(sizes)[:, None])[0][0] < _LEVEL)
