"""Rank-test blocks of held-out scores under their design, and combine the tests."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from skhomog._design import Design, Permuted, Split, Units, sum_tails
from skhomog._diagnostics import diagnose_floor
from skhomog._stats import (
    RANK_TRANSFORMS,
    SMALLEST_PVALUE,
    AUCVariance,
    MWWResult,
    Ranking,
    RankTransform,
    combine_discrete,
    designed_result,
    mww_test,
    ranking_of,
    rarest_arrangement,
    stouffer,
    stratified_auc,
    weighted_auc,
)
from skhomog._utils import check_option
from skhomog.homogeneity._results import ScoreBasedResult

_N_LABELLINGS = 1999  # Below their floor, Hoeffding's bound takes over.
_MAX_UNITS = 1000  # More are binned, since each meets every labelling.


class Block(NamedTuple):
    """A block's plain rank test and, under the chosen transform, what combining needs."""

    test: MWWResult
    z: float
    at_least: float  # the null chance of reaching the observed statistic
    above: float  # and of exceeding it
    rarest: float  # the p-value of perfect separation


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
    # Each block weighs by its size, and by the number of rows that its estimator learned from.
    weights = np.sqrt(np.cumsum(block_sizes)[:-1] * block_sizes[1:])
    weights /= weights.sum()
    z, pvalue, smallest = _combine(blocks, weights, rng)
    alternative = "" if design.uses_regression else ", or use AdaptiveTest, which holds none out"
    remedy = f"Collect more rows{alternative}."
    result = ScoreBasedResult(
        z,
        pvalue,
        bool(pvalue <= alpha),
        float(np.average([block.test.auc for block in blocks], weights=weights)),
        tuple(block.test for block in blocks),
        tuple(weights.tolist()),
        warnings=(*diagnose_floor(smallest, alpha, remedy),),
        is_exact=design.is_exact,
        assumes=design.assumes,
        effective_size=design.effective_size,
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


def judge_block(
    scores: np.ndarray,
    design: Design,
    transform: RankTransform | None,
    method: str,
    needs_above: bool,
    rng: np.random.Generator,
) -> Block:
    """Test whether the scores are higher in the second sample. ``score_split`` gives them."""
    if np.isnan(scores).any():
        raise ValueError("The estimator gave NaN scores. Impute missing values in a pipeline.")
    (scores, *donor_scores), design = scores[:, design.drawn], design.take(design.drawn)
    if not design.is_permutable:
        return _judge_weighted(scores, donor_scores, design, transform, rng)
    units = design.permuted_units(rng, limit=None)
    if not len(units):
        return _empty_block()
    if len(units.counts) > 1:
        return _judge_strata(scores, design, units, transform, rng)
    scores = scores[units.rows]
    if len(scores) > len(units):
        # Sums of ranks are exact and finite, where means of scores need be neither.
        scores = units.add_up(rankdata(scores))
    positive, negative = scores[units.positive], scores[~units.positive]
    test = mww_test(positive=positive, negative=negative, pvalue_method=method)
    rarest = rarest_arrangement(len(positive), len(negative))
    if transform is None and not needs_above:
        return Block(test, test.statistic, test.pvalue, test.pvalue, rarest)
    statistic = ranking_of(test).statistic(transform)
    at_least = test.pvalue if transform is None else statistic.at_least(method)
    above = statistic.above(method) if needs_above else at_least
    return Block(test, statistic.z, at_least, above, rarest)


def _judge_strata(
    scores: np.ndarray,
    design: Design,
    units: Permuted,
    transform: RankTransform | None,
    rng: np.random.Generator,
) -> Block:
    """Rank each unit's distance from its stratum's mean. For pairs, those are signed ranks."""
    assert units.strata is not None
    means = units.add_up(_finite(scores)[units.rows]) / units.sizes
    aligned = means - (np.bincount(units.strata, means) / np.bincount(units.strata))[units.strata]
    ranks = np.full(len(design), 0.5)
    ranks[units.rows] = (rankdata(aligned) / (len(units) + 1)).repeat(units.sizes)
    auc = stratified_auc(means, units.positive, units.strata)
    # The test is one-sided, so swapping the samples is no symmetry of it.
    rarest = float(np.prod(rarest_arrangement(*units.counts.T)))
    features = _with_transform(ranks, transform)
    return _resample(design.units(rng, _MAX_UNITS), features, auc, rarest, rng)


def _judge_weighted(
    scores: np.ndarray,
    donor_scores: list[np.ndarray],
    design: Design,
    transform: RankTransform | None,
    rng: np.random.Generator,
) -> Block:
    shares = design.shares
    if not np.bincount(design.labels, shares, minlength=2).all():
        return _empty_block()
    ranks, donor_ranks = _with_transform(design.ranks(scores), transform), None
    if donor_scores:
        donor_ranks = np.sort(scores).searchsorted(donor_scores).mean(axis=0)[:, None]
    units, features = design.adjust(ranks, rng, _MAX_UNITS, donor_ranks)
    auc = weighted_auc(features[:, 0].round(9), design.is_b, shares, design.clusters)
    return _resample(units, features, auc, units.smallest_pvalue / 2, rng, design.bias_allowance)


def _resample(
    units: Units,
    features: np.ndarray,
    auc: tuple[float, AUCVariance, Ranking],
    rarest: float,
    rng: np.random.Generator,
    allowance: float = 0.0,
) -> Block:
    """Test the ranks, which are the first feature, and their transform, which is the last."""
    sums = units.standardised_sums(features, keeps_all=True)
    z, at_least, above = sum_tails(
        units, np.hsplit(sums, sums.shape[1]), None, _N_LABELLINGS, rng, allowance
    )
    at_least = at_least.clip(SMALLEST_PVALUE)
    test = designed_result(float(z[0][0]), float(at_least[0]), *auc)
    return Block(test, float(z[-1][0]), float(at_least[-1]), float(above[-1]), rarest)


def _with_transform(ranks: np.ndarray, transform: RankTransform | None) -> np.ndarray:
    if transform is None:
        return ranks[:, None]
    values = np.asarray(transform(ranks), dtype=float)
    if values.shape != ranks.shape or not np.isfinite(values).all():
        raise ValueError(
            "rank_transform must map an array of ranks in (0, 1) to as many finite numbers."
        )
    return np.column_stack([ranks, values / (np.ptp(values) or 1)])


def _finite(scores: np.ndarray) -> np.ndarray:
    """Keep the scores' spacing where it is safe to average, and otherwise only their order."""
    return scores if np.abs(scores).max() < 1e150 else rankdata(scores)


def _empty_block() -> Block:
    """Return the block in which no rows can be compared."""
    return Block(mww_test(positive=[0], negative=[0]), 0.0, 1.0, 0.0, 1.0)
