"""Rank-test one block of held-out scores, under its design."""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from skhomog._design import (
    Adjusted,
    Design,
    Permuted,
    Units,
    Weighted,
    standardised_sums,
    sum_tails,
)
from skhomog.homogeneity._floors import rarest_arrangement
from skhomog.stats import (
    SMALLEST_PVALUE,
    AUCSpread,
    MWWResult,
    Ranking,
    RankTransform,
    designed_result,
    mww_test,
    ranking_of,
    stratified_auc,
    weighted_auc,
    weighted_ranks,
)

_N_LABELLINGS = 1999  # Below their floor, Hoeffding's bound takes over.
_MAX_UNITS = 1000
# Under strong confounding, the regressions' errors moved a block's z by up to this in simulations.
_BIAS_ALLOWANCE = 0.2


class Block(NamedTuple):
    """A block's plain rank test and, under the chosen transform, what combining needs."""

    test: MWWResult
    z: float
    at_least: float
    above: float
    rarest: float  # the p-value of perfect separation


def judge_block(
    scores: np.ndarray,
    design: Design,
    transform: RankTransform | None,
    method: str,
    needs_above: bool,
    rng: np.random.Generator,
) -> Block:
    """Test whether the scores are higher in the second sample. Lines past the first are echoes."""
    if np.isnan(scores).any():
        raise ValueError("The estimator gave NaN scores. Impute missing values in a pipeline.")
    (scores, *echoes), design = scores[:, design.drawn], design.take(design.drawn)
    if isinstance(design, Weighted):
        return _judge_weighted(scores, echoes, design, transform, rng)
    units = design.units(rng, limit=None)
    assert isinstance(units, Permuted)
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
    echoes: list[np.ndarray],
    design: Weighted,
    transform: RankTransform | None,
    rng: np.random.Generator,
) -> Block:
    shares = design.shares
    if not np.bincount(design.labels, shares, minlength=2).all():
        return _empty_block()
    if isinstance(design, Adjusted):
        ranks = _with_transform(rankdata(scores) / (len(scores) + 1), transform)
        echo = np.sort(scores).searchsorted(echoes).mean(axis=0)[:, None] if echoes else None
        units, features = design.adjust(ranks, rng, _MAX_UNITS, echo)
        scores = features[:, 0].round(9)
    else:
        units = design.units(rng, _MAX_UNITS)
        features = _with_transform(weighted_ranks(scores, shares), transform)
    auc = weighted_auc(scores, design.is_b, shares, design.clusters)
    allowance = _BIAS_ALLOWANCE * isinstance(design, Adjusted)
    return _resample(units, features, auc, units.smallest_pvalue / 2, rng, allowance)


def _resample(
    units: Units,
    features: np.ndarray,
    auc: tuple[float, AUCSpread, Ranking],
    rarest: float,
    rng: np.random.Generator,
    allowance: float = 0.0,
) -> Block:
    """Test the ranks, which are the first feature, and their transform, which is the last."""
    sums = standardised_sums(units, features, keeps_all=True)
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
