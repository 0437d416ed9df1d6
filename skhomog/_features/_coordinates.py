"""Put every column on a common scale, so that no feature map depends on units.

A ``CoordinateMap`` learns the scale, ``Coordinates`` are rows on it, and a ``Pool`` holds the
pooled table together with its map.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np
from scipy.special import ndtr, ndtri

from skhomog._compat import Stored
from skhomog._data import Encoded
from skhomog._features._choices import COMMON_CATEGORIES, KNOTS, LIMITS
from skhomog._utils import map_in_threads

_BLOCK_CELLS = 50_000  # Columns are mapped in blocks of so many values, which stay in cache.
# Values are clipped at so many robust standard deviations, or one wild value would set every
# distance.
_CLIP_DEVIATIONS = 6.0
_DECILE_RANGE = 2.56  # A normal law's first and ninth deciles are so many deviations apart.
_HUGE = 1e150  # stands in for infinity, whose differences are NaN
_MIN_DIFFERENCES = 4  # Fewer matched differences give no usable estimate of their covariance.


@dataclass
class Coordinates:
    """Rows on the common scale, which is what feature maps take.

    Common categories and missing values have indicator columns of their own.
    """

    table: Encoded
    normal: np.ndarray  # normal scores: ranks, spread like a standard normal variable
    scaled: np.ndarray  # robustly standardised values, which keep distances and linear relations
    # A cache of the cosines of the ranks, which several feature maps are built on.
    known_waves: dict[Hashable, np.ndarray] = field(default_factory=dict)

    @cached_property
    def lifted(self) -> np.ndarray:
        """The scaled rows with their squared norm and a 1. Squared distances are linear in it."""
        norms = np.einsum("ij,ij->i", self.scaled, self.scaled)
        return np.vstack([self.scaled.T, norms, np.ones_like(norms)]).T


class CoordinateMap(Stored, stored_as="CoordinateMap"):
    """Learn each column's distribution from the pooled rows; their order does not matter."""

    def __init__(self, X: np.ndarray, categorical: np.ndarray, rng: np.random.Generator) -> None:
        # Coordinate j reads column _sources[j]: as it is, or as the indicator of _categories[j].
        numeric = np.flatnonzero(~categorical)
        incomplete = np.flatnonzero(np.isnan(X.max(axis=0)))
        n_categories = np.fmin(np.fmax.reduce(X[:, categorical], initial=-1) + 1, COMMON_CATEGORIES)
        category_columns = np.repeat(np.flatnonzero(categorical), n_categories.astype(int))
        self._sources = np.concatenate([numeric, incomplete, category_columns])
        self._is_indicator = np.arange(len(self._sources)) >= len(numeric)
        self._categories = np.concatenate(
            [np.full(len(numeric) + len(incomplete), np.nan), *map(np.arange, n_categories)]
        )

        n_knots = np.clip(LIMITS.knots // max(self.n_coordinates, 1), *KNOTS)
        share = max(LIMITS.sorted_rows / len(X), LIMITS.sorted_share)
        drawn = np.flatnonzero(rng.random(len(X)) < share) if share < 1 else None
        fitted = map_in_threads(
            lambda part: _fit_knots(_sorted(self._read(X, part), drawn), n_knots),
            self._parts(len(X)),
        )
        # A table of ids alone has no coordinates at all.
        empty = np.empty((0, n_knots)), np.empty((0, n_knots)), np.empty(0, dtype=bool)
        parts = zip(*fitted or [empty], strict=True)
        self._knots, self._scores, has_ties = map(np.concatenate, parts)
        self.tied_columns = self._sources[has_ties & ~self._is_indicator]
        varies = self._knots[:, -1] > self._knots[:, 0]
        self.n_tied = int(np.count_nonzero(has_ties & varies))
        for name in ("_sources", "_is_indicator", "_categories", "_knots", "_scores"):
            setattr(self, name, getattr(self, name)[varies])

        # From the knots at the first, fifth and ninth deciles.
        deciles = np.tile(ndtri([0.1, 0.5, 0.9]), (len(self._knots), 1))
        low, self._centres, high = _interpolate(deciles, self._scores, self._knots).T
        self._scales = np.where(high > low, high - low, np.ptp(self._knots, axis=1)) / _DECILE_RANGE
        self._reach = _CLIP_DEVIATIONS
        # A graded coordinate has more than two values, and so a spread and a shape of its own.
        self.is_graded = np.count_nonzero(np.diff(self._knots), axis=1) > 1

    @property
    def n_coordinates(self) -> int:
        """The number of coordinates that are not constant."""
        return len(self._sources)

    def __call__(self, table: Encoded) -> Coordinates:
        """Map rows to coordinates. A missing value sits at the centre of its column."""
        normal, scaled = np.empty((2, self.n_coordinates, len(table)), np.float32).mT
        for part in self._parts(len(table)):
            values = self._read(table.values, part)
            if self._is_indicator[part.start]:  # Mapping just its two values is far faster.
                ends = self._map(part, np.tile([0.0, 1.0], (len(values), 1)))
                mapped = [x[:, :1] * (1 - values) + x[:, 1:] * values for x in ends]
            else:
                mapped = self._map(part, values)
            for each in mapped:
                each[np.isnan(each)] = 0
            normal[:, part], scaled[:, part] = (x.T for x in mapped)
        return Coordinates(table, normal, scaled)

    def _map(self, part: slice, values: np.ndarray) -> list[np.ndarray]:
        centres, scales = self._centres[part, None], self._scales[part, None]
        bound = self._reach * scales
        normal = _interpolate(values, self._knots[part], self._scores[part])
        return [normal, (values - centres).clip(-bound, bound) / scales]

    def _parts(self, n_rows: int) -> list[slice]:
        """Cut the coordinates into small blocks, each all numeric or all indicators."""
        width, n_numeric = max(_BLOCK_CELLS // n_rows, 1), int(np.sum(~self._is_indicator))
        starts = [*range(0, n_numeric, width), *range(n_numeric, self.n_coordinates, width)]
        return list(starmap(slice, pairwise([*starts, self.n_coordinates])))

    def _read(self, X: np.ndarray, part: slice) -> np.ndarray:
        """Return the raw values of some coordinates, a line for each."""
        values = X.T[self._sources[part]].astype(float, order="C", copy=False)
        if self._is_indicator[part.start]:
            categories = self._categories[part, None]
            values[:] = (values == categories) | (np.isnan(values) & np.isnan(categories))
        return values.clip(-_HUGE, _HUGE, out=values)


class Pool:
    """An encoded table in common coordinates.

    Feature maps take their axes and landmarks from ``reference``, a subsample of the rows in random
    order. Indexing a pool with row numbers gives those rows' coordinates.
    """

    def __init__(self, table: Encoded, rng: np.random.Generator) -> None:
        self.table = table
        self.coordinates = CoordinateMap(table.values, table.categorical, rng)
        is_wide = self.coordinates.n_coordinates > LIMITS.square_width
        limit = LIMITS.wide_reference_rows if is_wide else LIMITS.reference_rows
        chosen = rng.choice(len(table), min(len(table), limit), replace=False)
        self.reference_rows = chosen
        self.reference = self.coordinates(table[chosen])
        self._places = np.argsort(chosen) if len(chosen) == len(table) else None

    def differences(self, matches: np.ndarray, rng: np.random.Generator) -> Coordinates | None:
        """Return differences between random rows of the same match, or None if there are too few.

        Their covariance is that of the noise which a test within matches has to overcome.
        """
        order = rng.permutation(np.flatnonzero(matches >= 0))
        order = order[np.argsort(matches[order], kind="stable")]
        places = rng.permutation(np.flatnonzero(np.diff(matches[order]) == 0))
        if len(places := places[: len(self.reference_rows)]) < _MIN_DIFFERENCES:
            return None
        first, second = self[order[places]], self[order[places + 1]]
        return Coordinates(first.table, first.normal - second.normal, first.scaled - second.scaled)

    def __getitem__(self, rows: np.ndarray) -> Coordinates:
        if self._places is None:
            return self.coordinates(self.table[rows])
        places, known = self._places[rows], self.reference
        normal, scaled = (x.T.take(places, axis=1).T for x in (known.normal, known.scaled))
        return Coordinates(known.table[places], normal, scaled)


def _sorted(values: np.ndarray, drawn: np.ndarray | None) -> np.ndarray:
    """Sort each line, or only its values at ``drawn``.

    The line's minimum and maximum are always kept, so that no rare extreme value is clipped.
    """
    if drawn is None:
        return np.sort(values)
    ordered = np.sort(values.take(drawn, axis=1))
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 1)
    ordered[:, 0] = np.fmin.reduce(values, axis=1)
    ordered[np.arange(len(values)), last] = np.fmax.reduce(values, axis=1)
    return ordered


def _fit_knots(values: np.ndarray, n_knots: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return some order statistics of sorted lines, their normal scores, and which have ties."""
    n_rows = values.shape[1]
    n_present = np.maximum(n_rows - np.isnan(values).sum(axis=1, keepdims=True), 1)
    places = np.arange(n_rows) + 0.5
    if n_rows > n_knots:
        # Evenly spaced in normal score, so that the tails keep their detail.
        places = n_rows * ndtr(np.linspace(1, -1, n_knots) * ndtri(0.5 / n_rows))
    places = (places * (n_present / n_rows)).astype(int)
    knots = np.take_along_axis(values, places, axis=1)
    ranks = places + 0.5
    has_ties = (values[:, 1:] == values[:, :-1]).any(axis=1)
    for line in np.flatnonzero(has_ties):
        ends = (values[line].searchsorted(knots[line], side) for side in ("left", "right"))
        ranks[line] = sum(ends) / 2
    return knots, ndtri(ranks / n_present), has_ties


def _interpolate(x: np.ndarray, knots: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Do what ``numpy.interp`` does, for every line at once. NaN stays NaN."""
    n_lines, n_knots = knots.shape
    below = np.broadcast_to(n_knots * np.arange(n_lines)[:, None], x.shape).copy()
    remaining = n_knots - 1
    while remaining > 1:
        half = remaining // 2
        below += half * (knots.ravel()[half:].take(below, mode="clip") <= x)
        remaining -= half
    runs, rises = (np.diff(each, append=0) for each in (knots, heights))
    slopes = rises / np.maximum(runs, 1 / _HUGE)
    past = x.clip(knots[:, :1], knots[:, -1:]) - knots.take(below)
    return heights.take(below) + past * slopes.take(below)
