"""Mid-ranks, and the rank statistics of two samples of scores.

References
----------
E. DeLong, D. DeLong and D. Clarke-Pearson (1988), "Comparing the areas under two or more correlated
    receiver operating characteristic curves", Biometrics 44.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy.special import ndtri

from skhomog._compat import Stored
from skhomog._stats._tail import upper_tail
from skhomog._stats._urn import Urn

RankTransform: TypeAlias = Callable[[np.ndarray], np.ndarray]


def _top_of_the_list(ranks: np.ndarray) -> np.ndarray:
    """Keep the ranks of the top fifth of the scores, and set the others to 0."""
    # The highest score always counts, even when its ties pull its mid-rank below the cut.
    return ranks * (ranks >= min(0.8, ranks.max()))


RANK_TRANSFORMS: dict[str, RankTransform | None] = {
    "wilcoxon": None,
    "van_der_waerden": ndtri,
    "top": _top_of_the_list,
}


@dataclass(frozen=True, eq=False)
class Ranking(Stored, stored_as="Ranking"):
    """The number of positive and of negative rows at each distinct score, lowest first."""

    positives: np.ndarray
    negatives: np.ndarray

    @property
    def sizes(self) -> tuple[int, int]:
        """The numbers of positive and negative rows."""
        return int(self.positives.sum()), int(self.negatives.sum())

    def coarsened(self, n_groups: int) -> Self:
        """Tie neighbouring scores, by their pooled ranks alone, into at most about so many."""
        if len(self.positives) <= n_groups:
            return self
        ranks = mid_ranks(self.positives + self.negatives)
        starts = np.unique(ranks.searchsorted(np.linspace(0, ranks[-1], n_groups)))
        return type(self)(*(np.add.reduceat(x, starts) for x in (self.positives, self.negatives)))

    def delong_variance(self) -> float:
        """Estimate the variance of the AUC from each row's share of the pairs won."""
        variance = 0.0
        for own, other in ((self.positives, self.negatives), (self.negatives, self.positives)):
            shares = mid_ranks(other) / other.sum()
            deviations = shares - np.average(shares, weights=own)
            variance += np.average(deviations**2, weights=own) / max(own.sum() - 1, 1)
        return variance

    def statistic(self, transform: RankTransform | None = None) -> "RankStatistic":
        """Return the sum over the positive rows of twice their mid-rank, or of its transform."""
        counts = self.positives + self.negatives
        doubled = (2 * mid_ranks(counts)).astype(int) + 1
        n_positive = self.sizes[0]
        if transform is None:
            return RankStatistic(Urn(doubled, counts, n_positive), int(doubled @ self.positives))
        values, slack = _whole_values(transform, doubled, int(counts.sum()))
        distinct, positions = np.unique(values, return_inverse=True)
        urn = Urn(distinct, np.bincount(positions, counts).astype(int), n_positive)
        return RankStatistic(urn, int(values @ self.positives), slack)


def rank_together(pooled: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, Ranking]:
    """Return the distinct pooled scores and their ranking, given the positive ones among them."""
    distinct, counts = np.unique(pooled, return_counts=True)
    positives = np.bincount(distinct.searchsorted(np.sort(positive)), minlength=len(distinct))
    return distinct, Ranking(positives, counts - positives)


@dataclass(frozen=True)
class RankStatistic:
    """An observed sum and its null law. Sums within ``slack`` may differ by rounding alone."""

    urn: Urn
    observed: int
    slack: int = 0

    @property
    def z(self) -> float:
        """The standardised sum, or 0 if it cannot vary."""
        return 0.0 if len(self.urn.values) == 1 else (self.observed - self.urn.mean) / self.urn.std

    def at_least(self, method: str) -> float:
        """Return the null chance of a sum at least as large as the observed one."""
        return upper_tail(self.urn, self.observed - self.slack, method)

    def above(self, method: str) -> float:
        """Return the null chance of a sum that exceeds the observed one."""
        return upper_tail(self.urn, self.observed + self.slack + 1, method)

    def at_most(self, method: str) -> float:
        """Return the null chance of a sum that does not exceed the observed one."""
        return upper_tail(self.urn.negated(), -self.observed - self.slack, method)


def _whole_values(transform: RankTransform, doubled: np.ndarray, n: int) -> tuple[np.ndarray, int]:
    """Put the transformed ranks on a grid, and give the slack that keeps equal sums equal."""
    denominator = 2 * (n + 1)
    values = np.asarray(transform(doubled / denominator), dtype=float)
    if values.shape != doubled.shape or not np.isfinite(values).all():
        raise ValueError(
            "rank_transform must map an array of ranks in (0, 1) to as many finite numbers."
        )
    scaled = (values - values.min()) * denominator
    if 1 <= scaled.max() <= denominator and np.abs(scaled - np.rint(scaled)).max() < 1e-7:
        return np.rint(scaled).astype(int), 0
    # Any fixed function of the ranks gives an exact test, so a coarse grid, whose law is quick to
    # find, is no approximation. A few rows can afford a fine one.
    n_steps, slack = (2**32, n) if n <= 20 else (2**12, 0)
    centred = (values - (values.min() + values.max()) / 2) / (np.ptp(values) or 1)
    return np.rint(centred * n_steps).astype(int), slack


def mid_ranks(counts: np.ndarray) -> np.ndarray:
    """Return the count below each distinct value plus half its own: its mid-rank, less a half.

    The counts may be weights. For plain values that are not yet counted, use ``rank_lines``.
    """
    return counts.cumsum() - counts / 2


def rank_lines(values: np.ndarray) -> np.ndarray:
    """Return mid-ranks from 1 along the last axis. NaN stays NaN, and takes no rank.

    SciPy's ``rankdata`` does the same, but by a stable sort, which takes several times as long.
    """
    order = np.argsort(values)
    ordered = np.take_along_axis(values, order, axis=-1)
    places = np.broadcast_to(np.arange(1.0, values.shape[-1] + 1), values.shape)
    if not (is_new := ordered[..., 1:] != ordered[..., :-1]).all():
        firsts, lasts = places.copy(), places.copy()
        firsts[..., 1:] *= is_new
        lasts[..., :-1][~is_new] = np.inf
        lasts = np.minimum.accumulate(lasts[..., ::-1], axis=-1)[..., ::-1]
        places = (np.maximum.accumulate(firsts, axis=-1) + lasts) / 2
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, places, axis=-1)
    ranks[np.isnan(values)] = np.nan
    return ranks


def fractional_ranks(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the share of the rows, or of their weight, below each value, with ties as a half."""
    places = np.unique(values, return_inverse=True)[1]
    counts = np.bincount(places, weights)
    return mid_ranks(counts)[places] / counts.sum()
