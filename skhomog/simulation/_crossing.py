"""Find the size at which power crosses a target, from runs that reject or do not.

The probit of power is taken to be linear in the root of the size. That is so for a z-test, and over
a short range of sizes it is close for any test whose power rises smoothly.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri
from scipy.stats import chi2

_N_DOUBLING_RUNS = 8  # at each size, until the power is near. Later rounds mend an error.
# Doubling stops at this share of the power, since a size far past the crossing is slow, and may be
# more than the test or the sampler can take.
_NEAR = 2 / 3
_SURE = 0.999  # the confidence that ends a search early. It is high, since each round has a try.
_N_ROUNDS = 8  # of the other runs. Each is placed by all those before it.
# Only sizes within this factor of the estimate count, since the curve may bend further away.
_WINDOW = 3.0
_MAX_STRIDE = 2.0  # the largest factor between two rounds' sizes, and between those of one round
_REACH = 4.0  # Crossings are sought within this factor of the runs, and are unknown beyond it.
_N_CROSSINGS = 600  # a step of under one percent
# Probits gained as the root of the size doubles. A z-test at 80% has 2.5 to 2.8. The first is all
# but flat, and the last a step.
_SLOPES = np.geomspace(0.05, 500, 50)


class Trials(NamedTuple):
    """The number of runs at each size, and how many of them rejected."""

    sizes: np.ndarray
    n_runs: np.ndarray
    n_rejections: np.ndarray

    def add(self, size: int, n_runs: int, n_rejections: int) -> "Trials":
        """Return the trials with some more runs."""
        sizes, places = np.unique([*self.sizes, size], return_inverse=True)
        counts = [*self.n_runs, n_runs], [*self.n_rejections, n_rejections]
        return Trials(sizes, *(np.bincount(places, each).astype(int) for each in counts))

    def near(self, size: float) -> "Trials":
        """Return the trials that speak for the curve around a size."""
        is_near = np.abs(np.log2(self.sizes / size)) <= math.log2(_WINDOW)
        return Trials(*(each[is_near] for each in self))


class Crossing(NamedTuple):
    """A size and its interval. An end that the runs leave open is 0 or infinity."""

    size: float
    low: float
    high: float


def search_crossing(
    count_rejections: Callable[[int, int], int],
    power: float,
    smallest: int,
    largest: int,
    n_runs: int,
) -> Trials:
    """Spend up to ``n_runs``, and return those near the crossing.

    ``count_rejections`` takes a size and a number of fresh runs.
    """
    trials = Trials(*np.empty((3, 0), dtype=int))
    n_sizes = math.ceil(math.log2(largest / smallest)) + 1
    count = min(_N_DOUBLING_RUNS, n_runs // (2 * n_sizes))
    for n_doublings in range(n_sizes):
        size = min(smallest * 2**n_doublings, largest)
        trials = trials.add(size, count, count_rejections(size, count))
        if trials.n_rejections[-1] >= _NEAR * power * count:
            break

    centre, count = float(size), int(n_runs - trials.n_runs.sum()) // (2 * _N_ROUNDS)
    for _ in range(_N_ROUNDS):
        if centre in (smallest, largest):
            _, low, high = find_crossing(trials.near(centre), power, _SURE)
            if high <= smallest or low > largest:
                break
        crossing = find_crossing(trials.near(centre), power)
        centre = np.clip(crossing.size, centre / _MAX_STRIDE, centre * _MAX_STRIDE)
        centre = min(max(centre, smallest), largest)
        # Halfway to each end of the interval: wide apart while the slope is in doubt, then close.
        for end in np.clip(crossing[1:], centre / _MAX_STRIDE, centre * _MAX_STRIDE):
            size = min(max(round(math.sqrt(centre * end)), smallest), largest)
            trials = trials.add(size, count, count_rejections(size, count))
    return trials.near(centre)


def find_crossing(trials: Trials, power: float, confidence_level: float = 0.95) -> Crossing:
    """Return the likeliest crossing, with its profile likelihood interval."""
    ends = trials.sizes.min() / _REACH, trials.sizes.max() * _REACH
    crossings = np.geomspace(*ends, _N_CROSSINGS)
    excess = np.sqrt(trials.sizes / crossings[:, None]) - 1
    probits = ndtri(power) + _SLOPES[:, None, None] * excess
    n_misses = trials.n_runs - trials.n_rejections
    profile = np.max(
        log_ndtr(probits) @ trials.n_rejections + log_ndtr(-probits) @ n_misses, axis=0
    )
    deviances = 2 * (profile.max() - profile)
    inside = np.flatnonzero(deviances <= chi2.ppf(confidence_level, 1))
    # Where power jumps from 0 to 1 between two sizes, all between them are equally likely.
    best = np.median(crossings[np.isclose(deviances, 0)])
    # The ends are the first crossings outside, so that the grid never narrows the interval.
    low, high = np.array([0, *crossings, math.inf])[[inside[0], inside[-1] + 2]]
    return Crossing(float(best), float(low), float(high))
