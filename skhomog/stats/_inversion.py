"""Invert the characteristic function of a tilted urn, at the frequencies that matter.

Lumpy scores make the function rise again far from frequency 0, which is what a saddlepoint formula
misses. A cheap bound finds those frequencies. With all of them the result is exact; if there are
too many to visit, it errs upwards, or downwards when ``lean`` is -1.
"""

from typing import NamedTuple

import numpy as np

from skhomog.stats._tilting import Tilt
from skhomog.stats._urn import Urn

_MAX_VALUES = 1200
_MAX_TERMS = 20_000_000
_BATCH_TERMS = 150_000
_REACH = 6.5  # in standard deviations


class _Coins(NamedTuple):
    """``counts[i]`` coins land heads with chance ``heads[i]`` and then add ``values[i]``."""

    values: np.ndarray
    counts: np.ndarray
    heads: np.ndarray
    n_heads: int
    threshold: int
    resolution: int  # values closer than this may have been merged

    @property
    def variances(self) -> np.ndarray:
        return self.counts * self.heads * (1 - self.heads)


def inverted_tail(
    urn: Urn, threshold: int, tilt: Tilt, lean: int = 1, tolerance: float = 1e-10
) -> tuple[float, bool]:
    """Return the chance of reaching the threshold, and whether nothing was approximated."""
    coins = _as_coins(urn, threshold, tilt)
    span = np.ptp(coins.values)
    reach = int(_REACH * tilt.sum_std + 3 * min(span, 6 / max(tilt.slope, 1e-300))) + 2
    # A margin at each end keeps a shifted threshold from wrapping round to the other.
    margin = reach // 8
    n_above = min(urn.largest_sum - threshold + 1, reach) + margin
    period = (n_above + min(threshold - urn.smallest_sum, reach) + margin) | 1
    n_needed = period // 2 + 1 if coins.resolution == 1 else period // (4 * coins.resolution)
    waves = _variance_waves(coins, period, n_needed)

    # The characteristic function is at most exp(-damping), whatever the angle of the count.
    damping = coins.variances.sum() - np.abs(waves)
    harmonics = np.flatnonzero(damping < _REACH**2 / 2)
    harmonics = harmonics[np.argsort(damping[harmonics] + np.log1p(harmonics), kind="stable")]

    def window(harmonics: np.ndarray, shift: int = 0) -> np.ndarray:
        """Transform the weights exp(-slope * excess), from ``shift`` below the threshold up."""
        rate = (tilt.slope or 1e-100) + 2j * np.pi * harmonics / period
        weights = np.exp(rate * shift) * np.expm1(-rate * (n_above + shift)) / np.expm1(-rate)
        return np.where(harmonics, 2, 1) * weights / period

    transform = np.zeros(0, dtype=complex)
    batch_size = max(_BATCH_TERMS // (15 * len(coins.values)), 24)
    is_settled = False
    while not is_settled and len(transform) * 15 * len(coins.values) < _MAX_TERMS:
        batch = harmonics[len(transform) :][:batch_size]
        latest = _transform(coins, 2 * np.pi * batch / period, -np.angle(waves[batch]))
        transform = np.append(transform, latest)
        sizes = np.abs(transform * window(harmonics[: len(transform)]))
        is_negligible = sizes[-len(batch) :].sum() < tolerance * sizes.max()
        is_settled = is_negligible or len(transform) == len(harmonics)

    harmonics = harmonics[: len(transform)]
    terms = transform * window(harmonics)
    is_exact = is_settled and len(waves) >= period // 2 + 1
    highest = len(waves) if is_settled else harmonics.max()
    if not is_exact and np.abs(terms[harmonics > highest / 2]).sum() > 3e-3 * terms.real.sum():
        # Sums this close cannot be told apart. Blur them, which stops the series from ringing, and
        # move the threshold until the doubtful ones all fall on the safe side.
        shift = int(1.3 * period / highest + 1)
        if shift > margin:
            return (float(np.exp(tilt.log_factor)) if lean > 0 else 0.0), False  # Chernoff's bound
        blur = np.exp(-4.5 * (harmonics / highest) ** 2)
        terms = transform * blur * window(harmonics, lean * shift)
    is_complete = is_settled and coins.resolution == 1 and harmonics.max() < highest / 2
    return float(np.exp(tilt.log_factor) * terms.real.sum()), is_exact or bool(is_complete)


def _as_coins(urn: Urn, threshold: int, tilt: Tilt) -> _Coins:
    """Set aside the balls whose fate is sure, and merge close values if too many remain."""
    is_sure = urn.counts * tilt.taken * tilt.left < 1e-16
    surely_taken = urn.counts * (is_sure & (tilt.taken > 0.5))
    n_heads = urn.n_drawn - int(surely_taken.sum())
    values, counts, heads = urn.values[~is_sure], urn.counts[~is_sure], tilt.taken[~is_sure]
    threshold -= int(surely_taken @ urn.values) + n_heads * int(values[0])
    values = values - values[0]
    if len(values) <= _MAX_VALUES:
        return _Coins(values, counts, heads, n_heads, threshold, 1)
    resolution = 2
    while len(starts := np.flatnonzero(np.diff(values // resolution, prepend=-1))) > 512:
        resolution *= 2
    merged_counts = np.add.reduceat(counts, starts)
    mean_heads = np.add.reduceat(counts * heads, starts)
    merged_values = np.add.reduceat(counts * heads * values, starts) / mean_heads
    merged_heads = mean_heads / merged_counts
    return _Coins(merged_values, merged_counts, merged_heads, n_heads, threshold, resolution)


def _variance_waves(coins: _Coins, period: int, n_needed: int) -> np.ndarray:
    """Sum variance * exp(i t value) at the first harmonics t, as one product of two factors."""
    side = min(int(np.sqrt(n_needed)) + 1, 512 if len(coins.values) <= 300 else 256)
    angles = 2 * np.pi / period * np.outer(np.arange(side), coins.values)
    coarse, fine = np.exp(1j * side * angles) * coins.variances, np.exp(1j * angles)
    return (coarse @ fine.T).ravel()[:n_needed]


def _transform(coins: _Coins, frequencies: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Return the mean of exp(i t (sum - threshold)) times the indicator of the right count."""
    count_std = np.sqrt(coins.variances.sum())
    n_angles = int(_REACH * count_std) + 8
    steps = np.arange(n_angles) if count_std < 3.5 else np.arange(-9, 10)
    angles = peaks[:, None] + 2 * np.pi / n_angles * steps
    rotations = coins.heads * np.exp(1j * np.outer(frequencies, coins.values))
    factors = np.exp(1j * angles)[:, :, None] * rotations[:, None, :]
    real, imag = factors.real + (1 - coins.heads), np.ascontiguousarray(factors.imag)
    log_size = np.log(np.maximum(real**2 + imag**2, 1e-300)) @ (coins.counts / 2)
    phase = np.arctan2(imag, real) @ coins.counts.astype(float)
    phase -= angles * coins.n_heads + frequencies[:, None] * coins.threshold
    return np.exp(log_size + 1j * phase).sum(axis=1) / n_angles
