"""Find a tilted urn's tail as a Fourier series, from the frequencies that matter.

The tail is the tilted mean of a weight, exp(-slope * excess) where the sum reaches the threshold.
The sum nearly always falls in one window, so by Parseval's identity that mean is a series over the
window's harmonics: the characteristic function times the weight's transform. Tilting before
inverting is from U. Keich (2005), "sFFT", J. Computational Biology 12.

To find the characteristic function, treat each ball as an independent coin, taken if it lands
heads. The urn's law is that of the coins given the number of heads, and that condition is an
integral over a second angle: M. Bartlett (1938), "The characteristic function of a conditional
statistic", J. London Mathematical Society 13.

Heavy ties make the function rise again far from frequency 0, which is what a saddlepoint formula
misses. A cheap bound finds those frequencies. With all of them the result is exact; if there are
too many to visit, it errs upwards, or downwards when ``error_sign`` is -1.
"""

from typing import NamedTuple, Self

import numpy as np

from skhomog._stats._urn import Tilt, Urn

_N_STDS = 6.5  # standard deviations, beyond which a normal law holds under 1e-10

# The characteristic function.
_MIN_VARIANCE = 1e-16  # A group of coins with less variance than this always lands one way.
_MAX_VALUES = 1200  # Each distinct value is a factor in every term, so more are merged for speed.
_MAX_MERGED_VALUES = 512  # Once values are merged the result is inexact, so fewer will do.
# Angles about the peak, each nearly a standard deviation apart, so that further ones add nothing.
_NEAR_STEPS = np.arange(-9, 10)
_MIN_PEAKED_STD = 3.5  # of the number of heads. Below it, the whole circle has few more angles.
_SPARE_ANGLES = 8  # for a count too small to be nearly normal
# Bounding side**2 harmonics takes side**2 products for each value. These two limit that work: the
# side is halved if there are more than a few values.
_MAX_SIDE = 512
_FEW_VALUES = 300  # At 1,200 values, half the side then costs the same.

# The series.
_MAX_TERMS = 20_000_000  # about a second's work, after which a cautious answer is returned
_BATCH_TERMS = 150_000  # which stay in the processor's cache
_MIN_BATCH = 24  # harmonics. Fewer could all be small by chance, and end the series early.
_TYPICAL_ANGLES = 15  # for each harmonic. It only estimates the work, so a rough figure serves.

# The window.
_HEAVY_BALLS = 3  # Room for so many of the largest balls, which make the tail heavier than normal.
_MAX_DECAYS = 6  # A ball needs no room beyond where the weight has fallen to exp(-6), or 0.25%.
_MARGIN_PARTS = 8  # An eighth of the half-width keeps a shifted threshold from wrapping round.

# The smoothing of a truncated series.
_RINGING = 3e-3  # With more of the sum in its upper half, the series has not converged.
_BLUR = 4.5  # leaves exp(-4.5), about 1%, of the highest harmonic, so that the cut hardly rings
# The threshold's shift, in shortest wavelengths. At 2.7 standard deviations of that blur, it leaves
# nearly all the blurred mass on the safe side.
_BLUR_SHIFT = 1.3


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
        """Set aside the balls surely taken or left, and merge close values if too many remain."""
        is_sure = urn.counts * tilt.taken * tilt.left < _MIN_VARIANCE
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
        n_angles = int(_N_STDS * count_std) + _SPARE_ANGLES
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


class _Window(NamedTuple):
    """The sums that matter, wrapped round a circle of ``period`` steps."""

    period: int
    n_above: int  # steps from the threshold up
    margin: int  # unused steps at each end
    slope: float

    @classmethod
    def around(cls, urn: Urn, threshold: int, tilt: Tilt, span: float) -> Self:
        heaviest = min(span, _MAX_DECAYS / max(tilt.slope, 1e-300))
        half_width = int(_N_STDS * tilt.sum_std + _HEAVY_BALLS * heaviest) + 2
        margin = half_width // _MARGIN_PARTS
        n_above = min(urn.largest_sum - threshold + 1, half_width) + margin
        n_below = min(threshold - urn.smallest_sum, half_width) + margin
        # In an odd period, every harmonic but 0 pairs with its conjugate.
        return cls((n_above + n_below) | 1, n_above, margin, tilt.slope)

    def weights(self, harmonics: np.ndarray, shift: int = 0) -> np.ndarray:
        """Transform exp(-slope * excess), a geometric series from ``shift`` below the threshold."""
        rate = (self.slope or 1e-100) + 2j * np.pi * harmonics / self.period
        sums = np.exp(rate * shift) * np.expm1(-rate * (self.n_above + shift)) / np.expm1(-rate)
        return np.where(harmonics, 2, 1) * sums / self.period


def inverted_tail(
    urn: Urn, threshold: int, tilt: Tilt, error_sign: int = 1, tolerance: float = 1e-10
) -> tuple[float, bool]:
    """Return P(sum >= threshold), and whether nothing was approximated."""
    coins = Coins.of(urn, threshold, tilt)
    window = _Window.around(urn, threshold, tilt, np.ptp(coins.values))
    n_harmonics, is_unmerged = window.period // 2 + 1, coins.resolution == 1
    # Merged values mean nothing to waves that are not several times longer than their spacing.
    n_needed = n_harmonics if is_unmerged else window.period // (4 * coins.resolution)
    waves = coins.variance_waves(window.period, n_needed)
    harmonics, transform, has_converged = _visit_harmonics(coins, window, waves, tolerance)

    terms = transform * window.weights(harmonics)
    is_exact = has_converged and len(waves) >= n_harmonics
    highest = len(waves) if has_converged else harmonics.max()
    if not is_exact and np.abs(terms[harmonics > highest / 2]).sum() > _RINGING * terms.real.sum():
        # Sums this close cannot be told apart. Blur them, which stops the series from ringing, and
        # move the threshold until the doubtful ones all fall on the safe side.
        shift = int(_BLUR_SHIFT * window.period / highest + 1)
        if shift > window.margin:
            return (
                float(np.exp(tilt.log_factor)) if error_sign > 0 else 0.0
            ), False  # Chernoff's bound
        blur = np.exp(-_BLUR * (harmonics / highest) ** 2)
        terms = transform * blur * window.weights(harmonics, error_sign * shift)
    is_complete = has_converged and is_unmerged and harmonics.max() < highest / 2
    return float(np.exp(tilt.log_factor) * terms.real.sum()), is_exact or bool(is_complete)


def _visit_harmonics(
    coins: Coins, window: _Window, waves: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Return the harmonics that matter most, the function there, and whether no others matter."""
    # The characteristic function is at most exp(-damping), whatever the angle of the count.
    damping = coins.variances.sum() - np.abs(waves)
    harmonics = np.flatnonzero(damping < _N_STDS**2 / 2)
    harmonics = harmonics[np.argsort(damping[harmonics] + np.log1p(harmonics), kind="stable")]

    cost = _TYPICAL_ANGLES * len(coins.values)
    batch_size = max(_BATCH_TERMS // cost, _MIN_BATCH)
    transform, has_converged = np.zeros(0, dtype=complex), False
    while not has_converged and len(transform) * cost < _MAX_TERMS:
        batch = harmonics[len(transform) :][:batch_size]
        latest = coins.transform(2 * np.pi * batch / window.period, -np.angle(waves[batch]))
        transform = np.append(transform, latest)
        sizes = np.abs(transform * window.weights(harmonics[: len(transform)]))
        is_negligible = sizes[-len(batch) :].sum() < tolerance * sizes.max()
        has_converged = is_negligible or len(transform) == len(harmonics)
    return harmonics[: len(transform)], transform, has_converged
