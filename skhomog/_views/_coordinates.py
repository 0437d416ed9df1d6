"""Put every column on a common scale, so that no view depends on units."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

COMMON_LEVELS = 12
_MAX_KNOTS = 1024
_CLIP = 6.0
_HUGE = 1e150  # stands in for infinity, whose differences are NaN


class Coordinates(NamedTuple):
    """Rows as views see them. Common levels and missing values have 0/1 columns of their own."""

    encoded: np.ndarray  # the table itself
    normal: np.ndarray  # normal scores: ranks, spread like a standard normal variable
    scaled: np.ndarray  # robustly standardised values, which keep distances and linear relations


class CoordinateMap:
    """Learn each column's distribution from all the pooled rows; their order does not matter."""

    def __init__(self, X: np.ndarray, categorical: np.ndarray) -> None:
        # A column's maximum is NaN if any value is, which spares a mask of the whole table.
        self._incomplete = np.flatnonzero(np.isnan(X.max(axis=0)))
        self._levels = [
            (column, level)
            for column in np.flatnonzero(categorical)
            for level in range(int(min(np.nanmax(X[:, column], initial=-1) + 1, COMMON_LEVELS)))
        ]
        self._numeric = np.flatnonzero(~categorical)
        fitted = [_fit_knots(column) for column in self._expand(X)]
        self._varying = [j for j, (knots, _) in enumerate(fitted) if len(knots) > 1]
        self._knots = [fitted[j] for j in self._varying]
        spans = [np.interp([-9, -1.28, 0, 1.28, 9], z, knots) for knots, z in self._knots]
        lowest, low, self._centres, high, highest = np.reshape(spans, (-1, 5)).T
        self._scales = np.where(high > low, high - low, highest - lowest) / 2.56
        self.is_graded = np.array([len(knots) > 2 for knots, _ in self._knots], dtype=bool)

    @property
    def n_coordinates(self) -> int:
        """The number of coordinates that are not constant."""
        return len(self._varying)

    def __call__(self, X: np.ndarray) -> Coordinates:
        """Map rows to coordinates. A missing value sits at the centre of its column."""
        columns = self._expand(X)
        values = np.array([columns[j] for j in self._varying], dtype=float).reshape(-1, len(X))
        np.clip(values, -_HUGE, _HUGE, out=values)
        normal = np.empty(values.shape, dtype=np.float32)
        for j, (knots, scores) in enumerate(self._knots):
            normal[j] = np.interp(values[j], knots, scores)
        reach = _CLIP * self._scales
        scaled = np.clip(values.T - self._centres, -reach, reach) / self._scales
        normal, scaled = (np.array(x, np.float32, order="C") for x in (normal.T, scaled))
        normal[np.isnan(normal)] = scaled[np.isnan(scaled)] = 0
        return Coordinates(X, normal, scaled)

    def _expand(self, X: np.ndarray) -> list[np.ndarray]:
        return [
            *(X[:, column] for column in self._numeric),
            *(np.isnan(X[:, column]) for column in self._incomplete),
            *(X[:, column] == level for column, level in self._levels),
        ]


def _fit_knots(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return distinct values of a column and the normal scores of their mid-ranks."""
    values = column.astype(float)
    values.sort()
    values = values[: values.searchsorted(np.inf, side="right")].clip(-_HUGE, _HUGE)
    n = len(values)
    knots = values
    if n > _MAX_KNOTS:
        # Evenly spaced in normal score, so that the tails keep their detail.
        edge = ndtri(0.5 / n)
        knots = values[(ndtr(np.linspace(edge, -edge, _MAX_KNOTS)) * n).astype(int)]
    knots = np.concatenate([knots[:1], knots[1:][knots[1:] > knots[:-1]]])
    doubled_ranks = values.searchsorted(knots) + values.searchsorted(knots, side="right")
    return knots, ndtri(doubled_ranks / max(2 * n, 1))
