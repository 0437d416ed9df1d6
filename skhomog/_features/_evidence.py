"""Measure each feature map's statistics against the same permutations of the labels.

References
----------
F. Biggs, A. Schrab and A. Gretton (2023), "MMD-FUSE", NeurIPS 36, for a soft maximum of statistics
    that were chosen without the labels.
V. Vovk and R. Wang (2020), "Combining p-values via averaging", Biometrika 107.
"""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp
from scipy.stats import rankdata

from skhomog._design import Units
from skhomog._features._statistics import Statistic
from skhomog._features._sums import FeatureSums
from skhomog._stats import TIE_TOLERANCE, in_batches

# The power of 1 / p in the combined statistic. It is below 1, so that several statistics with
# moderate evidence outweigh one that is large by chance.
_SHARPNESS = 0.8
# Past a p of about 0.05 it is lower still: among so many statistics some will look remote by
# chance, and the more so as their tails are extrapolated.
_KNEE, _FAR_SHARPNESS = 3, 0.32
_BATCH_CELLS = 2_500_000  # A batch of labellings holds so many values, so that memory stays small.
_MIN_BATCH = 100  # labellings. Smaller batches would reread all the sums for little work.
# A rank cannot tell how far a statistic exceeds the others, so an exponential tail is fitted to the
# top share. Its decay is estimated from the wider share, which is large enough to be stable.
_TOP_SHARE, _WIDER_SHARE = 0.02, 0.1
# Ties can make that estimate 0. A second one spreads the rise to the third largest value over this
# share of the labellings.
_TIED_SHARE = 0.05
# Sums are in single precision, so a statistic whose range is below this share of its size is taken
# to be constant. The floor on the size covers one that is round-off around 0.
_MIN_RELATIVE_RANGE, _SIZE_FLOOR = 1e-4, 1e-3


class Evidence(NamedTuple):
    """The tail probability of every statistic of every feature map, under each labelling.

    ``neg_log_p`` has a line for each of ``sources`` and a column for each labelling. The observed
    labelling comes first.
    """

    sources: list[tuple[FeatureSums, Statistic]]
    neg_log_p: np.ndarray  # minus the log of the statistic's tail probability

    @property
    def priors(self) -> np.ndarray:
        """Each line's prior weight."""
        return np.array([x.feature_map.prior_weight_of(statistic) for x, statistic in self.sources])

    def combined(self) -> np.ndarray:
        """Return the test's statistic under each labelling."""
        return self.average(temper(self.neg_log_p))

    def average(self, logs: np.ndarray) -> np.ndarray:
        """Return the log of a mean by the prior weights, given the log of a line for each."""
        if not self.sources:
            return np.zeros(logs.shape[1])
        shares = self.priors[:, None] / self.priors.sum()
        return logsumexp(logs + np.log(shares), axis=0)


def temper(neg_log_p: np.ndarray) -> np.ndarray:
    """Return the log of what a statistic adds to the combined one, before its prior weight."""
    return _SHARPNESS * neg_log_p - (_SHARPNESS - _FAR_SHARPNESS) * (neg_log_p - _KNEE).clip(0)


def permute_statistics(
    all_sums: list[FeatureSums], units: Units, counts: list[int], rng: np.random.Generator
) -> Iterator[Evidence]:
    """Yield the evidence so far, each time the number of permutations reaches one of ``counts``.

    Statistics that are the same under every labelling are left out.
    """
    sources = [
        (feature_sums, statistic)
        for feature_sums in all_sums
        for statistic in feature_sums.feature_map.statistics
    ]
    if not sources:
        yield Evidence([], np.empty((0, counts[0] + 1)))
        return

    def of_contrast(labels: np.ndarray, contrast: int) -> np.ndarray:
        lines = []
        for feature_sums in all_sums:
            z = feature_sums.differences(labels, contrast)
            lines += [statistic.evaluate(z) for statistic in feature_sums.feature_map.statistics]
        return np.array(lines, dtype=float)

    def of_batch(count: int, is_observed: bool) -> np.ndarray:
        contrasts = enumerate(units.contrasts(count, is_observed, rng))
        by_sample = np.array([of_contrast(labels, k) for k, labels in contrasts])
        if len(by_sample) == 1:
            return by_sample[0]
        # Many samples may each differ a little, as analysis of variance asks, or one may stand out.
        return np.vstack(
            [np.tensordot(units.contrast_weights, by_sample, 1), by_sample.max(axis=0)]
        )

    widest = max([len(units), *(each.scales.shape[1] for each in all_sums)])
    batch_size = max(_BATCH_CELLS // widest, _MIN_BATCH)
    statistics = in_batches(of_batch, counts[0], batch_size)
    sources *= len(statistics) // len(sources)
    yield weigh_statistics(sources, statistics)
    for n_more in np.diff(counts).tolist():
        statistics = np.hstack([statistics, in_batches(of_batch, n_more, batch_size)[:, 1:]])
        yield weigh_statistics(sources, statistics)


def weigh_statistics(
    sources: list[tuple[FeatureSums, Statistic]], statistics: np.ndarray
) -> Evidence:
    """Drop the statistics that no permutation changes, and turn the others into evidence."""
    sizes = np.abs(statistics).max(axis=1) + _SIZE_FLOOR
    varies = np.ptp(statistics, axis=1) > _MIN_RELATIVE_RANGE * sizes
    return Evidence(list(compress(sources, varies)), _neg_log_p(statistics[varies]))


def _neg_log_p(statistics: np.ndarray) -> np.ndarray:
    """Turn each line into minus log tail probabilities, treating all labellings alike."""
    if not len(statistics):
        return statistics
    statistics = _join_near_ties(statistics)
    neg_log_p = -np.log(rankdata(-statistics, "max", axis=1) / statistics.shape[1])
    n = statistics.shape[1]
    places = [1 - _WIDER_SHARE, 1 - _TOP_SHARE, max(1 - 2 / n, 0)]
    wider, top, third = np.quantile(statistics, places, axis=1)[..., None]
    # A discrete statistic's quantiles may coincide, and its largest value must not look remote.
    decay = np.maximum(
        (top - wider) / np.log(_WIDER_SHARE / _TOP_SHARE), (third - top) / np.log1p(n * _TIED_SHARE)
    )
    beyond = (statistics - top) / np.where(decay > 0, decay, 1) - np.log(_TOP_SHARE)
    return np.where((statistics > top) & (decay > 0), beyond, neg_log_p)


def _join_near_ties(statistics: np.ndarray) -> np.ndarray:
    """Give one value to the statistics of a line that differ by round-off alone."""
    order = np.argsort(statistics, axis=1)
    ordered = np.take_along_axis(statistics, order, axis=1)
    is_new = np.diff(ordered, prepend=-np.inf) > TIE_TOLERANCE * np.abs(ordered) + 1e-9
    joined = np.empty_like(statistics)
    firsts = np.maximum.accumulate(np.where(is_new, ordered, -np.inf), axis=1)
    np.put_along_axis(joined, order, firsts, axis=1)
    return joined
