"""Find the jumps that need no test to be seen: the units on either side lie far apart."""

import numpy as np

from skhomog.changepoint._timeline import shortest_segment

# The gap between the two sides is at least so many times the range within each. That takes a step
# of about six standard deviations.
_CLEARANCE = 1.5
_RARE = 0.95  # The gap must be as far above this quantile of the moves, or jumps are the rule.
# A series with more jumps moves in steps by its nature, as a weekly figure does by the day.
_MAX_JUMPS = 20


def find_jumps(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark the cuts at which each series jumps, and the series that simply move that way."""
    width, moves = shortest_segment(len(series)), np.abs(np.diff(series, axis=0))
    windows = [series[start : len(series) - width + 1 + start] for start in range(width)]
    lows, highs = np.min(windows, axis=0), np.max(windows, axis=0)
    # One unit is skipped between the sides, since a jump may fall inside it.
    before, after = slice(-width - 1), slice(width + 1, None)
    gaps = np.maximum(lows[after] - highs[before], lows[before] - highs[after])
    ranges = np.maximum((highs - lows)[before], (highs - lows)[after])

    def mark_cuts(is_clear: np.ndarray) -> np.ndarray:
        places, features = np.nonzero(is_clear)
        skipped, marks = width + places, np.zeros(series.shape, dtype=bool)
        marks[skipped + (moves[skipped, features] > moves[skipped - 1, features]), features] = True
        return marks

    is_stepped = mark_cuts(is_clear := gaps > _CLEARANCE * ranges).sum(axis=0) > _MAX_JUMPS
    is_rare = gaps > _CLEARANCE * np.quantile(moves, _RARE, axis=0)
    return mark_cuts(is_clear & is_rare & ~is_stepped), is_stepped
