"""Stage two over one or more held-out blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from skhomog._design import Adjusted, Design, Split
from skhomog._validation import check_option
from skhomog.homogeneity._blocks import Block, judge_block
from skhomog.homogeneity._floors import floor_cautions
from skhomog.homogeneity._results import HomogeneityResult, stated_terms
from skhomog.stats import (
    RANK_TRANSFORMS,
    MWWResult,
    RankTransform,
    auc_interval,
    combine_discrete,
    spread_of,
    stouffer,
)


@dataclass(frozen=True, repr=False)
class ScoreBasedResult(HomogeneityResult, stored_as="ScoreBasedResult"):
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

    See Also
    --------
    HomogeneityResult : The other attributes, such as ``is_exact`` and ``warnings``.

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
        spreads = list(map(spread_of, self.splits))
        return auc_interval(self.auc, spreads, self._split_weights, confidence_level)


class HeldOut(NamedTuple):
    """The test of a learned score, and the positions and scores of the rows of each split."""

    result: ScoreBasedResult
    blocks: list[tuple[np.ndarray, np.ndarray]]
    weights: np.ndarray
    score: Callable | None = None  # the last model's, of rows in the form that the user gave


def resolve_transform(rank_transform: str | Callable) -> RankTransform | None:
    """Return the function of the ranks, or None for the ranks themselves."""
    if callable(rank_transform):
        return rank_transform
    check_option("rank_transform", rank_transform, RANK_TRANSFORMS)
    return RANK_TRANSFORMS[rank_transform]


def judge_splits(
    design: Design,
    splits: Sequence[Split],
    block_sizes: Sequence[int],
    scores: Sequence[np.ndarray],
    alpha: float,
    rng: np.random.Generator,
    transform: RankTransform | None = None,
    method: str = "auto",
) -> HeldOut:
    """Test each split's held-out scores, and combine the tests. See ``score_split``."""
    held = [(split.test, own[0]) for split, own in zip(splits, scores, strict=True)]
    blocks = [
        judge_block(own, design.held_out(split.test, rng), transform, method, len(splits) > 1, rng)
        for split, own in zip(splits, scores, strict=True)
    ]
    # Each block weighs by its size, and by the number of rows that its scorer learned from.
    weights = np.sqrt(np.cumsum(block_sizes)[:-1] * block_sizes[1:])
    weights /= weights.sum()
    z, pvalue, smallest = _combine(blocks, weights, rng)
    alternative = (
        "" if isinstance(design, Adjusted) else ", or use AdaptiveTest, which holds none out"
    )
    remedy = f"Collect more rows{alternative}."
    result = ScoreBasedResult(
        z,
        pvalue,
        bool(pvalue <= alpha),
        float(np.average([block.test.auc for block in blocks], weights=weights)),
        tuple(block.test for block in blocks),
        tuple(weights.tolist()),
        warnings=(*floor_cautions(smallest, alpha, remedy),),
        **stated_terms(design.terms),
    )
    return HeldOut(result, held, weights)


def average_repeats(results: Sequence[ScoreBasedResult]) -> ScoreBasedResult:
    """Give the first of some one-split results the mean AUC of all, which share their rows.

    However they depend on each other, a mean varies no more than its terms do on average. The
    interval squares the weights, so these give it that variance.
    """
    return replace(
        results[0],
        auc=float(np.mean([result.auc for result in results])),
        splits=tuple(result.splits[0] for result in results),
        _split_weights=(len(results) ** -0.5,) * len(results),
    )


def _combine(
    blocks: Sequence[Block], weights: np.ndarray, rng: np.random.Generator
) -> tuple[float, float, float]:
    """Return the standardised statistic, the p-value, and that of perfect separation."""
    z, at_least, above, rarest = np.array([block[1:] for block in blocks], dtype=float).T
    if len(blocks) == 1:
        return float(z[0]), float(at_least[0]), float(rarest[0])
    pvalue = combine_discrete(at_least, above, weights, rng)
    return float(weights @ z / np.linalg.norm(weights)), pvalue, stouffer(rarest / 2, weights)
