"""Test whether the newest periods, together, lie further out than other sets of as many.

A *rule* is a condition on rows, such as a threshold, and each period has a share of rows that meet
it. A set's score is that of the rule in which its *least* extreme period lies furthest out, on one
side. Nothing here knows the periods' order, so if they are exchangeable, the share of sets that
score as high as the newest is an exact p-value.
"""

import math
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from skhomog.monitor._sketch import PeriodShares

# A rule's unit of distance is set by the period that comes so many places after a set of the
# furthest. A noisy rule then has few sets with a high score, and cannot mask the others.
_N_SPARE = 2
_N_SPARE_ALONE = 4  # more for a single period, or a few odd ones before it would set its unit
# That unit includes so many times a share's sampling variance, as for a difference of two shares.
# Without it, a rule that hardly varies would make any move look large.
_SAMPLING_WEIGHT = 2.0
_MAX_SIZE = 10_000  # Beyond so many rows, a sketch's own coarseness is the larger error.
# Listing more sets is slow, so they are counted with their overlaps, which can only raise the
# p-value.
_MAX_LISTED = 3000


class Scores(NamedTuple):
    """How far out each period lies, with a line for each side of each rule."""

    values: np.ndarray
    owners: np.ndarray
    length: int  # of the sets

    @property
    def newest(self) -> np.ndarray:
        """The score of the last periods, in each line."""
        return self.values[:, -self.length :].min(axis=1)

    def count_changed(self, most: int) -> int:
        """Estimate how many of the last periods share the change, by least squares."""
        sums = self.values[self.newest.argmax(), ::-1][:most].cumsum()
        return 1 + int(np.argmax(sums**2 / np.arange(1, len(sums) + 1)))

    def pvalue(self, score: float) -> float:
        """Return the share of the sets of periods that reach a score."""
        if score <= 0:
            return 1.0
        reached = self.values >= score
        reached = reached[reached.sum(axis=1) >= self.length]
        members = [np.flatnonzero(x).tolist() for x in {x.tobytes(): x for x in reached}.values()]
        count = sum(math.comb(len(each), self.length) for each in members)
        if count <= _MAX_LISTED:
            count = len({x for each in members for x in combinations(each, self.length)})
        return min(count / math.comb(self.values.shape[1], self.length), 1.0)


class Distances:
    """How far each period's shares lie from the usual ones."""

    def __init__(self, table: PeriodShares, periods: np.ndarray, is_accepted: np.ndarray) -> None:
        """``is_accepted`` marks, by column and period, the shares that widen the usual range."""
        shares, sizes, owners = table.among(periods)
        # The usual share is known no better than a usual period's, however large this one is.
        usual_size = np.sort(sizes)[:, [len(periods) // 2]].clip(1, _MAX_SIZE)
        sizes = sizes.clip(1, usual_size)
        ordered, n_known = np.sort(shares, axis=1), np.count_nonzero(shares == shares, axis=1)
        low = high = np.take_along_axis(ordered, (n_known // 2)[:, None], axis=1)
        if (is_accepted := is_accepted[:, periods]).any():
            accepted = np.where(is_accepted[owners].any(axis=1), shares, np.nan)
            low = np.fmin(low, np.fmin.reduce(accepted, axis=1, keepdims=True))
            high = np.fmax(high, np.fmax.reduce(accepted, axis=1, keepdims=True))
        angles = _angles(shares)
        self.gaps = np.array([angles - _angles(high), _angles(low) - angles])  # by side
        np.fmax(self.gaps, 0, out=self.gaps)
        self.variances = _SAMPLING_WEIGHT / sizes
        self.neg_log_p = sizes * _divergence(shares, shares.clip(low, high), usual_size)
        self.owners = np.tile(owners, (2, 1))

    @cached_property
    def ordered(self) -> np.ndarray:
        """Each line's gaps, the furthest last."""
        return np.sort(self.gaps)

    def scores(self, length: int, level: float) -> Scores:
        """Score the periods for sets of one length, which are to be tested at a level."""
        n_periods = self.gaps.shape[-1]
        # Batches smaller than the reference's periods are noisier. By Chernoff's bound, sampling
        # alone cannot take a whole set beyond this.
        bar = math.log(max(len(self.owners), 1) / level) / length
        is_out = (self.neg_log_p[:, -length:] >= bar) & (self.gaps[..., -length:] > 0)
        if not is_out.all(axis=-1).any():  # The newest have no score, so the others need none.
            return Scores(np.empty((0, n_periods)), self.owners[:0], length)
        spare = _N_SPARE_ALONE if length == 1 else _N_SPARE
        values = self.variances + self.ordered[..., -min(length + spare, n_periods), None] ** 2
        np.divide(self.gaps, np.sqrt(values, out=values), out=values)
        values *= self.neg_log_p >= bar
        return Scores(values.reshape(-1, n_periods), self.owners, length)


def _angles(shares: np.ndarray) -> np.ndarray:
    """Return a scale on which any share of n rows has a variance near 1 / n."""
    return 2 * np.arcsin(np.sqrt(shares))


def _divergence(shares: np.ndarray, usual: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return the Kullback-Leibler divergence, taking a usual share of 0 as half a row."""
    usual, own = usual.clip(0.5 / size, 1 - 0.5 / size), shares.clip(1e-6, 1 - 1e-6)
    return own * np.log(own / usual) + (1 - own) * np.log((1 - own) / (1 - usual))
