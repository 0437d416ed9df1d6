"""The AUC within strata or under weights, and an interval that holds up near 1.

References
----------
J. Hanley and B. McNeil (1982), "The meaning and use of the area under a receiver operating
    characteristic (ROC) curve", Radiology 143.
R. Newcombe (2006), "Confidence intervals for an effect size measure based on the Mann-Whitney
    statistic. Part 2", Statistics in Medicine 25, whose method 5 this extends.
P. van Elteren (1960), "On the combination of independent two-sample tests of Wilcoxon", Bulletin of
    the International Statistical Institute 37.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtri
from scipy.stats import rankdata

from skhomog._compat import Stored
from skhomog._stats._proportions import effective_size
from skhomog._stats._ranks import Ranking, mid_ranks, rank_together
from skhomog._utils import check_fraction


@dataclass(frozen=True)
class AUCVariance(Stored, stored_as="AUCSpread"):
    """The components of an AUC's variance. Each adds up over independent blocks."""

    per_pair: float  # 1 / (n m), the first coefficient of Hanley and McNeil's model
    per_row: float  # its second, with both sizes set to their mean as in Newcombe's method
    one_row: float  # the most that one row can move the AUC
    observed: float  # DeLong's estimate of the variance

    @classmethod
    def of(cls, n: np.ndarray, m: np.ndarray, variances: np.ndarray, weights: np.ndarray) -> Self:
        """Describe a weighted mean of the AUCs of blocks with ``n`` and ``m`` rows."""
        parts = 1 / (n * m), ((n + m) / 2 - 1) / (n * m), 1 / np.minimum(n, m), variances
        return cls(*(np.array(parts) @ np.square(weights)).tolist())

    @classmethod
    def of_ranking(cls, ranking: Ranking) -> Self:
        """Describe the AUC of independent rows."""
        return cls.of(*np.array([[*ranking.sizes, ranking.delong_variance(), 1]]).T)


def auc_interval(
    auc: float, spreads: Sequence[AUCVariance], weights: ArrayLike, confidence_level: float
) -> tuple[float, float]:
    """Return the score interval for a weighted mean of the AUCs of separate blocks of rows.

    It holds each value t that is within z standard errors of ``auc``, computed as if t were true.
    They come from Hanley and McNeil's model, inflated where DeLong's estimate is larger. Near 0
    and 1 the AUC can rest on a count of a few rows, so each end has a guard for that too.
    """
    check_fraction("confidence_level", confidence_level)
    totals = np.square(weights) @ np.array(list(map(astuple, spreads)))
    per_pair, per_row, one_row, observed_variance = totals.tolist()

    def model_variance(t: float) -> float:
        return t * (1 - t) * (per_pair + per_row * ((1 - t) / (2 - t) + t / (1 + t)))

    widening = max(1, observed_variance / model_variance(auc)) if 0 < auc < 1 else 1
    tail = (1 - confidence_level) / 2
    z_squared = float(ndtri(tail) ** 2 * widening)

    def lower_end(estimate: float) -> float:
        # Towards 0, correct for continuity by up to three quarters of a row.
        start = min(estimate - 1.5 * max(0.5 - estimate, 0) * one_row, 1 - 1e-15)
        if start <= 0:
            return 0.0
        end = brentq(lambda t: start - t - (z_squared * model_variance(t)) ** 0.5, 0, start)
        # Rows of a kind too rare to have been drawn may all be ranked the wrong way.
        return float(min(end, estimate * tail**one_row))

    return lower_end(auc), 1 - lower_end(1 - auc)


def stratified_auc(
    scores: np.ndarray, positive: np.ndarray, strata: np.ndarray
) -> tuple[float, AUCVariance, Ranking]:
    """Return the strata's mean AUC by van Elteren's weights, its spread, and ranks for a plot.

    Every stratum must hold both samples.
    """
    order = rankdata(scores, "dense")
    in_stratum, in_sample = (_ranks_within(order, x) for x in (strata, 2 * strata + positive))
    cells = 2 * strata + positive
    sizes = np.bincount(cells).reshape(-1, 2)
    shares = (in_stratum - in_sample) / sizes[strata, 1 - positive]
    means = np.bincount(cells, shares) / sizes.ravel()
    squares = np.bincount(cells, (shares - means[cells]) ** 2).reshape(-1, 2)
    variances = (squares / sizes / np.maximum(sizes - 1, 1)).sum(axis=1)
    weights = sizes.prod(axis=1) / sizes.sum(axis=1)
    weights /= weights.sum()
    places = (in_stratum - 0.5) / sizes.sum(axis=1)[strata]
    return (
        float(weights @ means[1::2]),
        AUCVariance.of(sizes[:, 1], sizes[:, 0], variances, weights),
        rank_together(places, places[positive])[1],
    )


def weighted_auc(
    scores: np.ndarray, positive: np.ndarray, shares: np.ndarray, clusters: np.ndarray | None
) -> tuple[float, AUCVariance, Ranking]:
    """Return the AUC, its spread and the ranking, for ``shares`` that sum to 1 in each sample."""
    places = np.unique(scores, return_inverse=True)[1]
    in_b, in_a = (np.bincount(places, shares * side) for side in (positive, ~positive))
    wins = np.where(positive, mid_ranks(in_a)[places], 1 - mid_ranks(in_b)[places])
    auc = float(np.clip(in_b @ mid_ranks(in_a), 0, 1))
    ids = np.arange(len(scores)) if clusters is None else clusters
    cells = 2 * ids + positive
    terms = shares * (wins - auc) / np.maximum(1 - np.bincount(cells, shares)[cells], 0.5)
    n, m = (np.array([effective_size(shares[side])]) for side in (positive, ~positive))
    variance = np.square(np.bincount(ids, terms)).sum(keepdims=True)
    return auc, AUCVariance.of(n, m, variance, np.ones(1)), Ranking(in_b, in_a)


def placements(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Return each row's share of the other class that it is rightly ordered against."""
    places = np.unique(scores, return_inverse=True)[1]
    in_b, in_a = (np.bincount(places, side) for side in (positive, ~positive))
    wins, losses = mid_ranks(in_a) / in_a.sum(), mid_ranks(in_b) / in_b.sum()
    return np.where(positive, wins[places], 1 - losses[places])


def _ranks_within(order: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sizes = np.bincount(groups)
    return rankdata(groups * (order.max() + 1) + order) - (sizes.cumsum() - sizes)[groups]
