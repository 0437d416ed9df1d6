"""Stage two over one or more held-out blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import rankdata

from skhomog._validation import check_option
from skhomog.homogeneity._base import HomogeneityResult
from skhomog.homogeneity._permutations import rarest_arrangement
from skhomog.stats import MWWResult, mww_test
from skhomog.stats._combining import combine_discrete, stouffer
from skhomog.stats._interval import auc_interval
from skhomog.stats._ranking import RANK_TRANSFORMS, RankTransform


@dataclass(frozen=True, repr=False)
class ScoreBasedResult(HomogeneityResult):
    """The outcome of :class:`~skhomog.ScoreBasedMWWTest`.

    Attributes
    ----------
    statistic : float
        The rank statistic, standardised.
    pvalue : float
        The chance of so large a statistic if both samples came from one distribution.
    reject : bool
        Whether ``pvalue`` is at most the test's ``alpha``.
    auc : float
        The weighted mean of the splits' held-out AUCs.
    splits : tuple of MWWResult
        The plain Mann-Whitney-Wilcoxon test of each held-out block.
    warnings : tuple of ReportWarning
        The reasons for care that the test warned of.

    Examples
    --------
    >>> from skhomog import ScoreBasedMWWTest
    >>> result = ScoreBasedMWWTest(random_state=0).test([0.0] * 20, [1.0] * 20)
    >>> result.reject, result.auc
    (True, 1.0)
    """

    auc: float
    splits: tuple[MWWResult, ...] = field(repr=False)
    _split_weights: tuple[float, ...] = field(repr=False)

    def auc_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval for the weighted mean of the learned scorers' true AUCs.

        Parameters
        ----------
        confidence_level : float, default=0.95
            How often such intervals should hold that value.

        Returns
        -------
        low, high : float
            The ends of the interval.
        """
        rankings = [split._ranking for split in self.splits]
        return auc_interval(self.auc, rankings, self._split_weights, confidence_level)


def resolve_transform(rank_transform: str | Callable) -> RankTransform | None:
    """Return the function of the ranks, or None for the ranks themselves."""
    if callable(rank_transform):
        return rank_transform
    check_option("rank_transform", rank_transform, RANK_TRANSFORMS)
    return RANK_TRANSFORMS[rank_transform]


def rank_block(
    scores: np.ndarray, positive: np.ndarray, ranked: np.ndarray | None, pvalue_method: str
) -> MWWResult:
    """Test a block's rows or, if ``ranked`` lists the rows of each, its subjects."""
    if np.isnan(scores).any():
        raise ValueError("The estimator gave NaN scores. Impute missing values in a pipeline.")
    if ranked is not None:
        # Sums of ranks are exact and finite, where means of scores need be neither.
        scores = rankdata(scores[ranked]).reshape(ranked.shape).sum(axis=1)
        positive = positive[ranked[:, 0]]
    return mww_test(
        positive=scores[positive], negative=scores[~positive], pvalue_method=pvalue_method
    )


def split_weights(block_sizes: Sequence[int]) -> np.ndarray:
    """Weigh each held-out block by its size and by the number of rows its scorer learned from."""
    weights = np.sqrt(np.cumsum(block_sizes)[:-1] * block_sizes[1:])
    return weights / weights.sum()


def combine_splits(
    splits: Sequence[MWWResult],
    weights: np.ndarray,
    transform: RankTransform | None,
    pvalue_method: str,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """Return the standardised statistic and the p-value of all the held-out blocks."""
    if transform is None and len(splits) == 1:
        return splits[0].statistic, splits[0].pvalue
    statistics = [split._ranking.statistic(transform) for split in splits]
    z = weights @ [statistic.z for statistic in statistics] / np.linalg.norm(weights)
    at_least = [
        split.pvalue if transform is None else statistic.at_least(pvalue_method)
        for split, statistic in zip(splits, statistics, strict=True)
    ]
    if len(splits) == 1:
        return z, at_least[0]
    above = [statistic.above(pvalue_method) for statistic in statistics]
    return z, combine_discrete(np.array(at_least), np.array(above), weights, rng)


def smallest_pvalue(splits: Sequence[MWWResult], weights: np.ndarray) -> float:
    """Return the p-value that perfect separation in every block could give at best."""
    rarest = np.array([rarest_arrangement(*split._ranking.sizes) for split in splits])
    return float(rarest[0]) if len(splits) == 1 else stouffer(rarest / 2, weights)
