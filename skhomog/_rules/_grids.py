"""Where each search cuts a column of numbers. No grid depends on the labels.

The gap tries every threshold, and so needs none. The others differ by what they can afford.
"""

import numpy as np

from skhomog._stats import mid_ranks

# For searches over several columns at once, whose cost grows with every threshold: every twentieth,
# and two more in each tail, where small subgroups lie.
SEARCH_SHARES = (0.01, 0.025, *np.linspace(0.05, 0.95, 19), 0.975, 0.99)

# For a column's own test, which pays for each range by Bonferroni's rule: tenths and tails.
_TEST_SHARES = np.array([0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99, 1])
# Ranges between those cuts, by their positions. For shape: all that start at the lowest value, as
# in a Kolmogorov-Smirnov test, and the tenths, which show a local bump.
SHAPE_RANGES = np.array([*((0, j) for j in range(1, 14)), *((j, j + 1) for j in range(3, 11))]).T
# For spread: the central 94%, 80% and 40%, which show a change in the tails or in the bulk.
SPREAD_RANGES = np.array([(2, 12), (3, 11), (5, 9)]).T

# Thresholds for the counts of a lazy table. Some lie at these ranks from each end, since a few of
# the drawn rows may be faulty too.
_END_RANKS = np.array([0, 1, 2, 3, 5, 7, 11, 16, 24, 40, 100, 300])
# Some lie at these quantiles, for a shift of the bulk that is too small to show in the draw.
_INNER_SHARES = np.array([0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5])
# Some lie so many times the bulk's width past the ends, to tell wild values from a natural tail.
_OVERSHOOTS = np.array([0.05, 0.3, 2])
_N_DIGITS = 3  # of that width, to which a threshold is rounded so that it can be printed
_N_END_DIGITS = 6  # the same near an end, where rounding past a natural bound would hide a fault

# A stream's period keeps its quantiles at these shares: closer in the tails, where a small change
# tells more.
KNOT_SHARES = np.sin(np.linspace(0, np.pi / 2, 129)) ** 2
# The share below a threshold, by how many knots are. It is only known to lie between two.
_SHARE_BY_COUNT = np.concatenate([[0], (KNOT_SHARES[1:] + KNOT_SHARES[:-1]) / 2, [1]])


def search_cuts(values: np.ndarray) -> np.ndarray:
    """Return the distinct thresholds that subgroups and drivers try, all of them values."""
    return np.unique(np.quantile(values, SEARCH_SHARES, method="lower"))


def range_cuts(counts: np.ndarray) -> np.ndarray:
    """Return the places, among distinct values with these counts, that ranges start and stop at."""
    return mid_ranks(counts).searchsorted(_TEST_SHARES * counts.sum())


def low_thresholds(values: np.ndarray) -> np.ndarray:
    """Return thresholds in and past the lower half of some drawn values, to count all rows by."""
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        return ordered
    width = float(np.ptp(ordered[[len(ordered) // 100, -1 - len(ordered) // 100]])) or 1.0
    scale = int(np.floor(np.log10(width)))
    # Faulty rows that were drawn would drag the overshoots with them. They lie before a wide gap.
    end = ordered[: _END_RANKS[-1]]
    starts = np.array([end[0], end[np.diff(end, prepend=end[0]).argmax()]])
    inner = ordered[(_INNER_SHARES * len(ordered)).astype(int)]
    rough = np.append(inner, starts[:, None] - _OVERSHOOTS * width).round(_N_DIGITS - scale)
    fine = ordered[_END_RANKS.clip(max=len(ordered) - 1)].round(_N_END_DIGITS - scale)
    # From the bulk outwards: of rules that count the same rows, the first is reported.
    return np.union1d(rough, fine)[::-1]


def shares_up_to(knots: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Return the share of numbers up to each cut, given a line of knots for each period."""
    return _SHARE_BY_COUNT[np.array([line.searchsorted(cuts, "right") for line in knots])]
