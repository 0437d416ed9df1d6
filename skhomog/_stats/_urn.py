"""The null law of a rank statistic: the sum of whole numbers drawn without replacement.

Exponential tilting makes a rare sum typical, which keeps relative accuracy in the far tail. Under
the tilt, each ball is taken independently with chance expit(intercept + slope * value). Given the
number taken, a draw's chance differs from the urn's by a factor that depends on its sum alone.

References
----------
I. Skovgaard (1987), "Saddlepoint expansions for conditional distributions", Journal of Applied
    Probability 24.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import betaln, entr, log_ndtr

_LOG_SMALLEST_FLOAT = -750  # Below it the tail underflows to 0, so the tilt need not be refined.
_MAX_NEWTON_STEPS = 200  # only a guard against an endless loop, since the objective is convex
_MAX_FIRST_STEP = 20.0  # in logits. A longer one can leave a very uneven urn with no variance.
_MAX_NORMAL_Z = 5  # Nearer the mean than this, a start from the normal law saves a step or two.

# The saddlepoint formula needs a nearly normal tilted law. Looser limits than these three would
# send more urns to it in place of the slower inversion, at some cost in accuracy.
_MIN_SMOOTH_BALLS = 500  # Smaller urns are cheap enough to invert.
_MIN_COUNT_VARIANCE = 50  # of the number taken: the count must be nearly normal too
_MAX_RELATIVE_GAP = 0.005  # between values, on the tail's own scale. Wider gaps make the law lumpy.


@dataclass(frozen=True)
class Urn:
    """``counts[i]`` balls carry ``values[i]``, which are distinct and sorted."""

    values: np.ndarray
    counts: np.ndarray
    n_drawn: int

    @cached_property
    def size(self) -> int:
        """The number of balls."""
        return int(self.counts.sum())

    @cached_property
    def total(self) -> int:
        """The sum over all the balls."""
        return int(self.values @ self.counts)

    @cached_property
    def mean(self) -> float:
        """The mean of the drawn sum."""
        return self.n_drawn * self.total / self.size

    @cached_property
    def std(self) -> float:
        """The standard deviation of the drawn sum."""
        n, size = self.n_drawn, self.size
        spread = (self.counts * (self.values - self.total / size) ** 2).sum()
        return float(np.sqrt(n * (size - n) / (size * (size - 1)) * spread))

    @cached_property
    def best_draw(self) -> np.ndarray:
        """How many balls of each value the largest sum takes."""
        above = self.size - np.cumsum(self.counts)
        return np.clip(self.n_drawn - above, 0, self.counts)

    @cached_property
    def largest_sum(self) -> int:
        """The largest sum that can be drawn."""
        return int(self.values @ self.best_draw)

    @cached_property
    def smallest_sum(self) -> int:
        """The smallest sum that can be drawn."""
        below = np.cumsum(self.counts) - self.counts
        return int(self.values @ np.clip(self.n_drawn - below, 0, self.counts))

    def negated(self) -> Self:
        """Return the urn whose upper tail is this one's lower tail."""
        return type(self)(-self.values[::-1], self.counts[::-1], self.n_drawn)


def log_binomial(n: np.ndarray | int, k: np.ndarray | int) -> np.ndarray:
    """Return the logarithm of n choose k."""
    return -betaln(n - k + 1, k + 1) - np.log(n + 1)


@dataclass(frozen=True)
class Tilt:
    """The chances under which the number taken and their sum have the wanted means.

    The urn's tail is ``exp(log_factor)`` times the tilted mean of
    ``exp(-slope * (sum - threshold))`` over the draws of the right size that reach the threshold.
    """

    taken: np.ndarray
    left: np.ndarray  # 1 - taken, kept apart for its precision near 0
    slope: float
    log_factor: float
    count_variance: float
    sum_std: float  # given the count


def solve_tilt(urn: Urn, threshold: int) -> Tilt:
    """Find the saddlepoint, half a step below the threshold, by Newton's method."""
    best = urn.best_draw.astype(float)
    rest = urn.counts - best
    # Measured from the best draw, every term stays small however steep the tilt.
    values = (urn.values - urn.values[np.argmax(best > 0)]).astype(float)
    shortfall = urn.largest_sum - threshold + 0.5
    log_draws = log_binomial(urn.size, urn.n_drawn)

    def evaluate(intercept: float, slope: float) -> tuple[float, np.ndarray, np.ndarray]:
        logits = intercept + slope * values
        shared = np.log1p(np.exp(-np.abs(logits)))
        log_taken, log_left = np.minimum(logits, 0) - shared, np.minimum(-logits, 0) - shared
        objective = slope * shortfall - (best * log_taken + rest * log_left).sum()
        return objective, np.exp(log_taken), np.exp(log_left)

    point = np.array([np.log(urn.n_drawn / (urn.size - urn.n_drawn)), 0.0])
    if urn.size > _MIN_SMOOTH_BALLS and abs(threshold - urn.mean) < _MAX_NORMAL_Z * urn.std:
        slope = (threshold - 0.5 - urn.mean) / urn.std**2  # as under a normal law
        point += slope * np.array([-np.average(values, weights=urn.counts), 1])
    objective, taken, left = evaluate(*point)
    most = _MAX_FIRST_STEP
    for iteration in range(_MAX_NEWTON_STEPS, -1, -1):
        variances = urn.counts * taken * left
        count_variance = variances.sum()
        centre = (variances * values).sum() / count_variance
        sum_variance = (variances * (values - centre) ** 2).sum()
        excess = rest * taken - best * left
        count_error = excess.sum()
        sum_error = (excess * (values - centre)).sum() + shortfall
        decrement = count_error**2 / count_variance + sum_error**2 / sum_variance
        if decrement < 1e-12 or objective - log_draws < _LOG_SMALLEST_FLOAT or not iteration:
            break
        slope_step = sum_error / sum_variance
        step = np.array([count_error / count_variance - centre * slope_step, slope_step])
        if (reach := np.abs(step[0] + step[1] * values[[0, -1]]).max()) > most:
            step, decrement = step * most / reach, decrement * most / reach
        most *= 2  # A steep tilt of many values takes logits in the thousands.
        # Halve the step until it meets Armijo's condition, with an allowance for round-off.
        while (trial := evaluate(*(point - step)))[0] > objective - 1e-4 * decrement + 1e-7:
            step, decrement = step / 2, decrement / 2
        point, (objective, taken, left) = point - step, trial
    log_factor = objective - point[1] / 2 - log_draws
    return Tilt(taken, left, point[1], log_factor, count_variance, np.sqrt(sum_variance))


def is_smooth(urn: Urn, tilt: Tilt) -> bool:
    """Tell whether so many balls matter, and so evenly, that the saddlepoint formula holds."""
    widest_gap = np.diff(urn.values).max()
    is_even = widest_gap == 1 or widest_gap * max(tilt.slope, 1 / tilt.sum_std) <= _MAX_RELATIVE_GAP
    return bool(
        urn.size > _MIN_SMOOTH_BALLS and tilt.count_variance >= _MIN_COUNT_VARIANCE and is_even
    )


def saddlepoint_tail(urn: Urn, tilt: Tilt) -> float:
    """Approximate the tail by Skovgaard's formula, with its correction for a lattice."""
    share = urn.n_drawn / urn.size
    objective = tilt.log_factor + tilt.slope / 2 + log_binomial(urn.size, urn.n_drawn)
    deviance = 2 * (urn.size * (entr(share) + entr(1 - share)) - objective)
    if deviance < 1e-3:  # The correction below is 0/0 at the centre.
        return float(np.exp(log_ndtr(-tilt.slope * tilt.sum_std)))
    root = np.copysign(np.sqrt(deviance), tilt.slope)
    count_ratio = tilt.count_variance / (urn.size * share * (1 - share))
    wald = 2 * np.sinh(tilt.slope / 2) * tilt.sum_std * np.sqrt(count_ratio)
    return float(np.exp(log_ndtr(-root - np.log(wald / root) / root)))
