"""A tilted urn as independent coins, and the characteristic function of their sum.

Each ball is a coin, taken if it lands heads. The urn's law is that of the coins given the number of
heads, and that condition is an integral over a second angle: M. Bartlett (1938), "The
characteristic function of a conditional statistic", J. London Mathematical Society 13.
"""

from typing import NamedTuple, Self

import numpy as np

from skhomog.stats._tilting import Tilt
from skhomog.stats._urn import Urn

REACH = 6.5  # standard deviations, past which a normal law holds under 1e-10

_SURE = 1e-16  # A group of coins with less variance than this always lands one way.
_MAX_VALUES = 1200  # Each distinct value is a factor in every term.
_MAX_MERGED_VALUES = 512  # Once values are merged the result is inexact, so fewer will do.
_NEAR_STEPS = np.arange(-9, 10)  # angles about the peak; each is nearly a standard deviation
_MIN_PEAKED_STD = 3.5  # of the number of heads. Below it, the whole circle has few more angles.
_SPARE_ANGLES = 8  # for a count too small to be nearly normal
_MAX_SIDE, _FEW_VALUES = 512, 300  # of the waves' factors, which more values halve


class Coins(NamedTuple):
    """``counts[i]`` coins land heads with chance ``heads[i]`` and then add ``values[i]``."""

    values: np.ndarray
    counts: np.ndarray
    heads: np.ndarray
    n_heads: int
    threshold: int
    resolution: int  # values closer than this may have been merged

    @classmethod
    def of(cls, urn: Urn, threshold: int, tilt: Tilt) -> Self:
        """Set aside the balls whose fate is sure, and merge close values if too many remain."""
        is_sure = urn.counts * tilt.taken * tilt.left < _SURE
        surely_taken = urn.counts * (is_sure & (tilt.taken > 0.5))
        n_heads = urn.n_drawn - int(surely_taken.sum())
        values, counts, heads = urn.values[~is_sure], urn.counts[~is_sure], tilt.taken[~is_sure]
        threshold -= int(surely_taken @ urn.values) + n_heads * int(values[0])
        coins = cls(values - values[0], counts, heads, n_heads, threshold, 1)
        return coins if len(values) <= _MAX_VALUES else coins._merged()

    @property
    def variances(self) -> np.ndarray:
        """The variance of the number of heads at each value."""
        return self.counts * self.heads * (1 - self.heads)

    def variance_waves(self, period: int, n_needed: int) -> np.ndarray:
        """Sum variance * exp(i t value) at the first harmonics t, as one product of two factors."""
        most = _MAX_SIDE if len(self.values) <= _FEW_VALUES else _MAX_SIDE // 2
        side = min(int(np.sqrt(n_needed)) + 1, most)
        angles = 2 * np.pi / period * np.outer(np.arange(side), self.values)
        coarse, fine = np.exp(1j * side * angles) * self.variances, np.exp(1j * angles)
        return (coarse @ fine.T).ravel()[:n_needed]

    def transform(self, frequencies: np.ndarray, peaks: np.ndarray) -> np.ndarray:
        """Return the mean of exp(i t (sum - threshold)) times the indicator of the right count.

        The indicator is a sum over angles of the count, of which those near ``peaks`` matter.
        """
        count_std = np.sqrt(self.variances.sum())
        n_angles = int(REACH * count_std) + _SPARE_ANGLES
        steps = np.arange(n_angles) if count_std < _MIN_PEAKED_STD else _NEAR_STEPS
        angles = peaks[:, None] + 2 * np.pi / n_angles * steps
        rotations = self.heads * np.exp(1j * np.outer(frequencies, self.values))
        factors = np.exp(1j * angles)[:, :, None] * rotations[:, None, :]
        # The product over coins, in polar form, since NumPy's complex logarithm is slow.
        real, imag = factors.real + (1 - self.heads), np.ascontiguousarray(factors.imag)
        log_size = np.log(np.maximum(real**2 + imag**2, 1e-300)) @ (self.counts / 2)
        phase = np.arctan2(imag, real) @ self.counts.astype(float)
        phase -= angles * self.n_heads + frequencies[:, None] * self.threshold
        return np.exp(log_size + 1j * phase).sum(axis=1) / n_angles

    def _merged(self) -> Self:
        """Join neighbouring values, keeping the mean number of heads and their mean sum."""
        resolution = 1
        starts = np.arange(len(self.values))
        while len(starts) > _MAX_MERGED_VALUES:
            resolution *= 2
            starts = np.flatnonzero(np.diff(self.values // resolution, prepend=-1))
        counts = np.add.reduceat(self.counts, starts)
        mean_heads = np.add.reduceat(self.counts * self.heads, starts)
        values = np.add.reduceat(self.counts * self.heads * self.values, starts) / mean_heads
        return self._replace(
            values=values, counts=counts, heads=mean_heads / counts, resolution=resolution
        )
