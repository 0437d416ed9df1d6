"""The AUC within strata or under weights, from each row's share of the pairs that it wins.

References
----------
P. van Elteren (1960), "On the combination of independent two-sample tests of Wilcoxon", Bulletin of
    the International Statistical Institute 37.
"""

import numpy as np
from scipy.stats import rankdata

from skhomog.stats._interval import AUCSpread
from skhomog.stats._ranking import Ranking, rank_together


def stratified_auc(
    scores: np.ndarray, positive: np.ndarray, strata: np.ndarray
) -> tuple[float, AUCSpread, Ranking]:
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
        AUCSpread.of(sizes[:, 1], sizes[:, 0], variances, weights),
        rank_together(places, places[positive])[1],
    )


def weighted_auc(
    scores: np.ndarray, positive: np.ndarray, shares: np.ndarray, clusters: np.ndarray | None
) -> tuple[float, AUCSpread, Ranking]:
    """Return the same for rows whose ``shares`` add up to 1 in each sample."""
    places = np.unique(scores, return_inverse=True)[1]
    in_b, in_a = (np.bincount(places, shares * side) for side in (positive, ~positive))
    wins = np.where(positive, _below(in_a)[places], 1 - _below(in_b)[places])
    auc = float(np.clip(in_b @ _below(in_a), 0, 1))
    ids = np.arange(len(scores)) if clusters is None else clusters
    cells = 2 * ids + positive
    terms = shares * (wins - auc) / np.maximum(1 - np.bincount(cells, shares)[cells], 0.5)
    n, m = (np.array([1 / np.square(shares[side]).sum()]) for side in (positive, ~positive))
    variance = np.square(np.bincount(ids, terms)).sum(keepdims=True)
    return auc, AUCSpread.of(n, m, variance, np.ones(1)), Ranking(in_b, in_a)


def placements(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Return each row's share of the other class that it is rightly ordered against."""
    places = np.unique(scores, return_inverse=True)[1]
    in_b, in_a = (np.bincount(places, side) for side in (positive, ~positive))
    wins, losses = _below(in_a) / in_a.sum(), _below(in_b) / in_b.sum()
    return np.where(positive, wins[places], 1 - losses[places])


def weighted_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the share of the weight below each value, with ties counting half."""
    places = np.unique(values, return_inverse=True)[1]
    return _below(np.bincount(places, weights))[places] / weights.sum()


def _below(weights: np.ndarray) -> np.ndarray:
    return weights.cumsum() - weights / 2


def _ranks_within(order: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sizes = np.bincount(groups)
    return rankdata(groups * (order.max() + 1) + order) - (sizes.cumsum() - sizes)[groups]
