"""Bound the gap of every set of a column's many levels, without trying them.

The largest gap is half the sum of the levels' own. By Cauchy and Schwarz that is at most a multiple
of the root of a chi-squared statistic's noncentrality, which has an upper confidence limit.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from skhomog._compat import Stored
from skhomog._explain._rules import MAX_SET_LEVELS
from skhomog._explain._sampling import Sampling
from skhomog._explain._table import Column
from skhomog._tables import Kind

_MAX_SQUARE = 16  # A level further out counts by its own gap, for which the bound is loose.


@dataclass(frozen=True)
class Scatter(Stored, stored_as="ChiSquareBound"):
    """How far the shares of many levels moved, beyond what chance explains."""

    n_levels: int
    excess: float  # of the chi-squared statistic over its mean
    scale: float  # from the root of the noncentrality to a gap
    outlying: float  # what the levels that plainly moved, or were seen once, add to it

    def upper(self, tail: float) -> float:
        """Return a limit that is below the largest gap with a chance of about ``tail`` at most."""
        z = -ndtri(tail)
        # The statistic's variance is twice the levels plus four times the noncentrality.
        spread = np.sqrt(2 * self.n_levels + 4 * self.excess + 4 * z**2)
        return float(self.scale * np.sqrt(self.excess + 2 * z**2 + z * spread) + self.outlying)


def measure_scatter(column: Column, sampling: Sampling) -> Scatter | None:
    """Measure a column that has too many levels for every set to be tried, unless they are ids."""
    if column.kind is not Kind.LEVEL or column.has_unread_text or column.is_id_text:
        return None
    codes = np.nan_to_num(column.values, nan=-1)
    if len(counts := np.unique(codes, return_counts=True)[1]) <= MAX_SET_LEVELS:
        return None
    shares = sampling.rate(sampling.tally(codes)[1]).shares
    # A level that was seen once shows nothing, and may be one that the other sample never has.
    unseen, shares, counts = shares[:, counts == 1].sum(), shares[:, counts > 1], counts[counts > 1]
    pooled, variance = (
        np.average(shares, axis=0, weights=sampling.sizes),
        (1 / sampling.sizes).sum(),
    )
    gaps = np.abs(shares[1] - shares[0])
    squares = gaps**2 / (pooled * (1 - pooled) * variance).clip(1e-300)
    is_usual = squares <= _MAX_SQUARE
    scale = np.sqrt(variance * (pooled * counts / (counts - 1))[is_usual].sum()) / 2
    excess = max(float((squares[is_usual] - 1).sum()), 0.0)
    return Scatter(
        int(is_usual.sum()), excess, float(scale), float(gaps[~is_usual].sum() + unseen) / 2
    )
