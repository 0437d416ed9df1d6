"""Place a change in a series of scores, with an interval.

References
----------
D. Siegmund (1988), "Confidence sets in change-point problems", International Statistical Review 56.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# The cuts whose log-likelihood is within this of the best make a 95% confidence set.
_DROP = -np.log(1 - np.sqrt(0.95))
# An interval of up to so many units is narrowed to moments. In a wider one, a unit's worth of rows
# hardly shows the change.
_MAX_SHARPENED = 3
_MARGIN = 3  # units on each side of it, which show the two levels
_TINY = 1e-12  # keeps the variance of a noiseless step positive


class Location(NamedTuple):
    """The likeliest cut, and the first and last that the rows allow."""

    cut: int
    earliest: int
    latest: int


def likeliest(log_likelihoods: np.ndarray, shortest: int = 0) -> Location:
    """Return the best of the cuts 0, 1, ... that leave so many units a side, and its interval."""
    cut = shortest + int(log_likelihoods[shortest : len(log_likelihoods) - shortest + 1].argmax())
    allowed = np.flatnonzero(log_likelihoods >= log_likelihoods[cut] - _DROP)
    return Location(cut, int(allowed[0]), int(allowed[-1]))


def step_gains(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return, for each cut from 0, the sum of squares that a step there explains."""
    before = np.append(0, weights.cumsum()[:-1]) / weights.sum()
    sums = np.append(0, (weights * (scores - np.average(scores, weights=weights))).cumsum()[:-1])
    return sums**2 / (weights.sum() * before * (1 - before)).clip(_TINY)


def step_likelihoods(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the log-likelihood of a step at each cut, among independent means of so many rows."""
    weights = _weigh(sizes)
    gains = step_gains(scores, weights)
    is_after = np.arange(len(scores)) >= max(int(gains.argmax()), 1)
    return gains / (2 * _variance(scores, weights, is_after))


def in_moments(
    location: Location,
    edges: np.ndarray,
    read: Callable[[int, int], tuple[np.ndarray, np.ndarray]],
) -> Location:
    """Turn a location among units into one among moments, since a change may lie inside a unit.

    ``read`` gives the scores and the sizes of the moments from one number up to another.
    """
    cut, earliest, latest = location
    low, high = edges[max(earliest - 1, 0)] + 1, edges[min(latest + 1, len(edges) - 1)] - 1
    wide = Location(int(edges[cut]), int(low), int(high))
    if latest - earliest > _MAX_SHARPENED or high - low == latest - earliest:
        return wide
    around = edges[max(earliest - 1 - _MARGIN, 0) : latest + 2 + _MARGIN]
    scores, sizes = read(around[0], around[-1])
    weights, places = _weigh(sizes), slice(low - around[0], high - around[0] + 1)
    gains = step_gains(scores, weights)[places]
    is_after = np.arange(len(scores)) >= places.start + gains.argmax()
    # Neighbours that are alike add more to the variance of a sum, which whole units show.
    sums = np.add.reduceat(weights * _residuals(scores, weights, is_after), around[:-1] - around[0])
    long_run = sums @ sums / max(len(sums) - 2, 1) / (weights.sum() / len(sums))
    variance = max(_variance(scores, weights, is_after), long_run)
    return Location(*(int(low) + each for each in likeliest(gains / (2 * variance))))


def _weigh(sizes: np.ndarray) -> np.ndarray:
    """Count a small moment for less, but a large one not for more: it has its own effect too."""
    return np.minimum(sizes / np.median(sizes), 1)


def _residuals(scores: np.ndarray, weights: np.ndarray, is_after: np.ndarray) -> np.ndarray:
    levels = np.bincount(is_after, weights * scores) / np.bincount(is_after, weights)
    return scores - levels[1 * is_after]


def _variance(scores: np.ndarray, weights: np.ndarray, is_after: np.ndarray) -> float:
    """Return the variance of the noisier side, which an interval may have to reach into."""
    squares = np.bincount(is_after, weights * _residuals(scores, weights, is_after) ** 2)
    return max(float(np.max(squares / (np.bincount(is_after) - 1).clip(1))), _TINY)
