"""A few plain features of each column, as series over the moments, without their cycles."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from scipy import linalg
from scipy.special import ndtr, ndtri

from skhomog._data import Column, Kind
from skhomog._design import number_moments
from skhomog._stats import fractional_ranks, remove_cycles, serial_dependence
from skhomog.changepoint._timeline import Timeline

JOINT = -1  # the owner of a feature of several columns
# So many of a column's words get a series, and so many of its commonest categories: those whose
# shares vary most over some equal parts of the table. One more series covers the other categories.
_N_CATEGORIES, _N_CANDIDATES, _N_PARTS = 12, 50, 8
_MIN_ROWS = 5  # of a category or of blanks. Fewer cannot fill a segment.
_FAR = 2  # times the range between the quartiles, beyond which a normal column has hardly a value
_HUGE = 1e100  # stands in for larger values, whose squares could overflow
_N_COMPONENTS = 4  # Their products show changes of correlation, and each is one more thing to try.
_MAX_JOINED = 200  # features, since components cost their square
# The chance of taking independent rows for a series, by each check. It is small, since
# that turns an exact test into an approximate and weaker one.
_LEVEL = 1e-3
_FAR_LAG = 4  # moments, over which a short memory fades, and the shortest segment does not end
_RUN = 8  # Sums over so many moments are all but independent, if the rows are.
_MIN_RUNS = 12  # Fewer give no usable variance.


class Role(IntEnum):
    """What a series tells of its column."""

    LEVEL = auto()  # its centre, or a share
    SHAPE = auto()  # its spread, or its relation to others
    VALUE = auto()  # the plain values, which keep a jump's size but may have wild tails


@dataclass(frozen=True)
class Series:
    """The mean of some features at each moment."""

    timeline: Timeline
    values: np.ndarray  # a line for each moment
    owners: np.ndarray  # each feature's column
    roles: np.ndarray
    has_cycle: bool

    @classmethod
    def of(cls, columns: list[Column], timeline: Timeline) -> Self:
        """Measure columns whose rows are in the order of time."""
        found = [(j, *each) for j, column in enumerate(columns) for each in _list_features(column)]
        if not found:
            none = np.empty(0, dtype=bool)
            return cls(timeline, np.empty((len(timeline), 0)), none, none, False)
        levels = [values for _, values, role in found if role is Role.LEVEL]
        found += [(JOINT, values, Role.SHAPE) for values in _joint_features(levels[:_MAX_JOINED])]
        owners, features, roles = zip(*found, strict=True)
        sizes = np.diff(timeline.rows)
        sums = np.array([np.add.reduceat(x, timeline.rows[:-1]) for x in features]).T
        values = sums / sizes[:, None].astype(np.float32)
        if (cycles := _find_cycles(sums, sizes, number_moments(timeline.times))) is not None:
            values -= cycles
        return cls(timeline, values, np.array(owners), np.array(roles), cycles is not None)

    def means(self, edges: np.ndarray) -> np.ndarray:
        """Return the features' means in each unit."""
        sizes = np.diff(self.timeline.rows[: edges[-1] + 1])
        weighted = self.values[: edges[-1]] * sizes[:, None].astype(np.float32)
        sums = np.add.reduceat(weighted, edges[:-1], dtype=float)
        return sums / self.timeline.sizes(edges)[:, None]

    def is_plainly_ordered(self, edges: np.ndarray) -> bool:
        """Tell whether a cycle, a short memory or the units' sizes forbid permuting them."""
        if not self.values.size:
            return False
        sizes = self.timeline.sizes(edges)
        return self.has_cycle or _has_short_memory(self.values) or _vary_in_runs(sizes)

    def has_memory_between(self, cuts: list[int]) -> bool:
        """Tell whether neighbours are alike within the segments that some cuts make."""
        residuals = np.vstack([x - x.mean(axis=0) for x in np.split(self.values, cuts)])
        if (n := len(residuals)) < _RUN * _MIN_RUNS:
            return False
        pvalues = serial_dependence(residuals := residuals.astype(float))[0]
        # A step that was missed makes neighbours alike too, but that does not fade so soon.
        near, far = (np.sum(residuals[lag:] * residuals[:-lag], axis=0) for lag in (1, _FAR_LAG))
        z = (near - far) / np.square(residuals).sum(axis=0).clip(1e-9) * np.sqrt(n / 2)
        return bool(np.maximum(pvalues, ndtr(-z)).min() * len(z) < _LEVEL)


def _list_features(column: Column) -> Iterator[tuple[np.ndarray, Role]]:
    """Yield centred features of unit variance."""
    values, is_blank = column.values, np.isnan(column.values)
    indicators = [column.is_missing]
    if column.kind is Kind.CATEGORY:
        chosen = _choose_categories(values)
        indicators += [values == code for code in chosen[: 1 if len(chosen) == 2 else None]]
        indicators.append(~(is_blank | np.isin(values, chosen)))
    elif len(distinct := np.unique(known := values[~is_blank])) > 1:
        ranks = fractional_ranks(known) - 0.5
        yield _standardise(ranks, is_blank), Role.LEVEL
        if len(distinct) > 2:
            yield _standardise(np.square(ranks), is_blank), Role.SHAPE
            yield _standardise(known.clip(-_HUGE, _HUGE), is_blank), Role.VALUE
            low, high = np.quantile(known.clip(-_HUGE, _HUGE), [0.25, 0.75])
            is_far = np.abs(values - (low + high) / 2) > (_FAR + 0.5) * (high - low)
            yield from _list_shares([is_far], Role.SHAPE)
    if column.words is not None:
        marks = column.words.indicators
        common = np.argsort(-marks.sum(axis=0), kind="stable")[:_N_CATEGORIES]
        indicators += list(marks[:, common].toarray().T > 0)
    yield from _list_shares(indicators, Role.LEVEL)


def _list_shares(indicators: list[np.ndarray], role: Role) -> Iterator[tuple[np.ndarray, Role]]:
    for each in indicators:
        if _MIN_ROWS <= np.count_nonzero(each) <= len(each) - _MIN_ROWS:
            yield _standardise(each), role


def _choose_categories(codes: np.ndarray) -> np.ndarray:
    """Return the categories to follow. Their codes count from the commonest."""
    parts = np.array_split(codes, _N_PARTS)
    counts = np.array(
        [np.bincount(x[x < _N_CANDIDATES].astype(int), None, _N_CANDIDATES) for x in parts]
    )
    present = np.flatnonzero(counts.any(axis=0))
    dispersions = counts[:, present].var(axis=0) / counts[:, present].mean(axis=0)
    return present[np.argsort(-dispersions, kind="stable")[:_N_CATEGORIES]]


def _standardise(values: np.ndarray, is_blank: np.ndarray | None = None) -> np.ndarray:
    """Standardise the values of the rows that are not blank, and give the others 0."""
    standardised = ((values - values.mean()) / (values.std() or 1)).astype(np.float32)
    if is_blank is None:
        return standardised
    filled = np.zeros(len(is_blank), np.float32)
    filled[~is_blank] = standardised
    return filled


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


def _find_cycles(sums: np.ndarray, sizes: np.ndarray, ticks: np.ndarray) -> np.ndarray | None:
    """Return what any cycles add to each moment's means, given its place on an even grid."""
    used, firsts = np.unique(ticks, return_index=True)
    totals = np.zeros((1, used[-1] + 1, sums.shape[1]), np.float32)
    totals[0, used], counts = np.add.reduceat(sums, firsts), np.bincount(ticks, sizes)
    rest, period = remove_cycles(totals, counts[None])
    if period is None:
        return None
    cycles = (totals - rest)[0] / counts.clip(1)[:, None].astype(np.float32)
    # Among many series, one has a sharp peak by chance. So a cycle must stand out of the noise too.
    explained = counts @ np.square(cycles)
    noise = np.square(np.diff(rest[0, used] / np.sqrt(counts[used, None]), axis=0)).mean(axis=0) / 2
    is_chance = np.all(explained < -2 * np.log(_LEVEL / totals.size) * noise)
    return None if is_chance else cycles[ticks]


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
