"""Find the jumps that need no test to be seen: the units on either side lie far apart."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skhomog.changepoint._timeline import shortest_segment

# The gap between the two sides is at least so many times the range within each. That takes a step
# of about six standard deviations.
_CLEARANCE = 1.5
_RARE = 0.95  # The gap must be as far above this quantile of the moves, or jumps are the rule.
_MAX_JUMPS = (
    20  # A series with more moves in steps by its nature, as a weekly figure does by the day.
)


def find_jumps(series: np.ndarray) -> tuple[list[int], bool]:
    """Return the cuts at which a series jumps, and whether that is simply how it moves."""
    width, moves = shortest_segment(len(series)), np.abs(np.diff(series))
    windows = sliding_window_view(series, width)
    lows, highs = windows.min(axis=1), windows.max(axis=1)
    # One unit is skipped between the sides, since a jump may fall inside it.
    before, after = slice(-width - 1), slice(width + 1, None)
    gaps = np.maximum(lows[after] - highs[before], lows[before] - highs[after])
    ranges = np.maximum((highs - lows)[before], (highs - lows)[after])

    def list_cuts(is_clear: np.ndarray) -> list[int]:
        skipped = width + np.flatnonzero(is_clear)
        return sorted(set((skipped + (moves[skipped] > moves[skipped - 1])).tolist()))

    if len(list_cuts(is_clear := gaps > _CLEARANCE * ranges)) > _MAX_JUMPS:
        return [], True
    return list_cuts(is_clear & (gaps > _CLEARANCE * np.quantile(moves, _RARE))), False
