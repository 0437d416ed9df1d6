"""Test whether the newest periods, together, missed further than other sets of as many.

A set's score is that of the series in which its *least* extreme period missed furthest, on one
side. If the misses are exchangeable, the share of sets that score as high as the newest is an exact
p-value. Those of forecasts are so only nearly, and real ones come in spells. So the newest run must
also go well beyond every earlier run of its own series, and be a step rather than a trend.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri

from skhomog.monitor._misses import RESTLESS_SHARE, Misses
from skhomog.monitor._series import NOVELTIES, Measure

# By the number of newest periods that are tested together. A long run is ranked among so many sets
# that its p-value can be tiny, so a small prior weight is plenty.
_PRIOR_WEIGHTS = {2: 0.25, 3: 0.6, 4: 0.08, 6: 0.04, 9: 0.02, 14: 0.01}
# A series' unit is set by the miss that comes so many places after a set of the furthest. A noisy
# series then has few sets with a high score, and cannot mask the others.
_N_SPARE = 2
_RUN_MARGIN = 1.5  # times the furthest earlier run, as for a broken batch's miss
_SPELL = 4.0  # deviations of the periods' own effects, which a harmless spell seldom reaches
_N_FITTED = 30  # periods in which a step is told from a trend: twice the longest run
_STEP_GAIN = 4.0  # in sampling variances: two standard errors, since a trend gets many tries
# Listing more sets is slow, so they are counted with their overlaps, which can only raise the
# p-value.
_MAX_LISTED = 3000


class Drift(NamedTuple):
    """A run of misses on one side, which ends with the newest period."""

    evidence: float  # in multiples of the alarm line
    line: int  # of its series
    start: int  # the place of the period in which it seems to have begun


def find_drifts(misses: Misses, level: float, longest: int) -> Iterator[Drift]:
    """Yield the runs that are far out enough to be ranked. ``level`` is one batch's."""
    series, calm = misses.series, np.where(misses.is_calm, misses.errors, 0)
    is_two_sided, squares = ~series.is_any(*NOVELTIES, Measure.LOSS), calm**2
    # Sets are drawn from the periods that a series knows, so one that knows few has few sets.
    n_known = misses.is_calm.sum(axis=1)
    for length, share in share_budget(int(n_known.max()), level).items():
        if length > longest:
            break
        n_before = n_known - misses.is_calm[:, -length:].sum(axis=1)
        effects = _measure_effects(squares[:, :-length].sum(axis=1), n_before, misses.noise)
        # A quiet series has no level to follow, so its run is measured from where it stood before.
        learned = np.nan_to_num(misses.levels[:, -length:] - misses.levels[:, -length, None])
        errors = calm.copy()
        errors[:, -length:] += learned * misses.is_calm[:, -length:] * (effects == 0)[:, None]
        # Sampling noise is fresh in each period, but what moves a whole period may last for many.
        quantile = -ndtri((share / (2 * len(errors))) ** (1 / length))
        bars = np.hypot(quantile * misses.noise, _SPELL * effects).clip(series.negligible / 2)
        signs = np.array([np.ones(len(errors)), -1.0 * is_two_sided])[..., None]
        is_out = signs * errors[:, -length:] > bars[:, None]
        runs = [
            (side, line)
            for side, line in np.argwhere(is_out.all(axis=2)).tolist()
            if _outruns(errors[line], length) and (not is_two_sided[line] or _is_step(misses, line))
        ]
        if not runs:
            continue
        gaps = (signs * errors).clip(0)
        units = np.hypot(misses.noise, np.sort(gaps)[..., -min(length + _N_SPARE, gaps.shape[2])])
        scores = gaps * (gaps > bars[:, None]) / units[..., None]
        for side, line in runs:
            count = count_sets(np.vstack(scores), scores[side, line, -length:].min(), length)
            evidence = share * math.comb(int(n_known[line]), length) / count
            yield Drift(evidence, line, _find_start(errors[line] * (1 - 2 * side)))


def share_budget(n_periods: int, level: float) -> dict[int, float]:
    """Share a batch's level among the lengths of run.

    A length is left out if it is half the periods or more, or if even its smallest possible p-value
    would exceed its share.
    """
    weights = {length: x for length, x in _PRIOR_WEIGHTS.items() if 2 * length < n_periods}
    for length in list(weights):
        if level * weights[length] / sum(weights.values()) * math.comb(n_periods, length) < 1:
            del weights[length]
    return {length: level * weight / sum(weights.values()) for length, weight in weights.items()}


def count_sets(scores: np.ndarray, score: float, length: int) -> int:
    """Count the sets of periods that all reach a score in some one line."""
    reached = scores >= score
    reached = reached[reached.sum(axis=1) >= length]
    members = [np.flatnonzero(x).tolist() for x in {x.tobytes(): x for x in reached}.values()]
    count = sum(math.comb(len(each), length) for each in members)
    if count > _MAX_LISTED:
        return count
    return len({x for each in members for x in combinations(each, length)})


def _measure_effects(squares: np.ndarray, counts: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return how far whole periods moved beyond sampling noise, given their squared misses."""
    counts = counts.clip(1)
    # Less what chance may add to a variance: two of its standard errors.
    excess = np.sqrt((squares / counts / noise**2 - 1 - 2 * np.sqrt(2 / counts)).clip(0))
    # In a stream with such effects, a series that has been quiet so far is not trusted to stay so.
    return excess.clip(np.quantile(excess, RESTLESS_SHARE)) * noise


def _is_step(misses: Misses, line: int) -> bool:
    """Tell whether a series' last values are fitted better by a step than by any trend's onset."""
    places = np.flatnonzero(misses.is_calm[line])[-_N_FITTED:]
    values = (misses.series.values[line] - misses.expected[line] + misses.levels[line])[places]
    ramps = (places - places[:-1, None]).clip(0)
    shapes = np.array([ramps > 0, ramps], dtype=float)
    shapes -= shapes.mean(axis=2, keepdims=True)
    step, ramp = ((shapes @ values) ** 2 / np.sum(shapes**2, axis=2)).max(axis=1)
    return bool(step - ramp > _STEP_GAIN * misses.noise[line] ** 2)


def _outruns(errors: np.ndarray, length: int) -> bool:
    """Tell whether the newest run goes well beyond every earlier one, on either side."""
    runs = sliding_window_view([errors, -errors], length, axis=1).min(axis=2).max(axis=0)
    return bool(runs[-1] > _RUN_MARGIN * runs[: -2 * length].max(initial=0))


def _find_start(errors: np.ndarray) -> int:
    """Estimate where the last run of high errors begins, by least squares."""
    sums = errors[::-1].cumsum()
    return len(errors) - 1 - int(np.argmax(sums / np.sqrt(np.arange(1, len(sums) + 1))))
