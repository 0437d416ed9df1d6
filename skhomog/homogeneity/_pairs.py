"""Test every pair among many samples, each by one rank test of a score that the others suggest.

If two samples are alike, their rows are exchangeable given the other samples and their own union.
So a score may be learned from how that union differs from the rest, or from how the rest differ
among themselves, and then be tested on all the pair's rows. That needs no permutations, of which
each pair's small share of the level would call for tens of thousands.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_ndtr, softmax
from sklearn.utils import gen_batches

from skhomog._design import MAX_Z_OF_ONE
from skhomog._features import CHUNK_ROWS, FeatureMap, Pool, Statistic, SummedTable
from skhomog._stats import (
    SMALLEST_PVALUE,
    Ranking,
    location_log_pvalues,
    rank_together,
    rarest_arrangement,
)
from skhomog._utils import map_in_threads
from skhomog.ranking import Blend, Term

# Of a pair's level. Its union shows a sample that stands apart, and a pattern among the others
# shows clusters and trends. Single features catch two samples that depart in opposite ways.
_UNION_SHARE, _PATTERN_SHARE, _FEATURES_SHARE = 0.5, 0.3, 0.2
# A score blends the directions of so many statistics, each by this power of its evidence. One with
# less than the last share would cost time, and hardly change the order of the rows.
_N_BLENDED, _SHARPNESS, _MIN_SHARE = 8, 0.7, 0.03
_N_REFERENCE_ROWS = 1000  # give a score's spread to a few percent
_N_NULL_DRAWS = 99  # They only put the statistics on one scale.
_MIN_SPREAD = 1e-5  # Less is round-off, from single precision.
# Where a rank test's floor is higher, the score that looks best may not be, so each is tested.
_NEGLIGIBLE_FLOOR = 1e-20
_MIN_Z = 1e-4  # Less is round-off, which depends on the order of a sum, and so on the labels.
_MAX_ROUGH_PVALUE = 0.05  # A higher one is 1 once it is adjusted, so it needs no rank test.


class _Means(NamedTuple):
    """One map's features, centred and in units of their spread over the pooled rows."""

    feature_map: FeatureMap
    spreads: np.ndarray
    by_sample: np.ndarray  # a line for each sample
    reference: np.ndarray  # a line for each of some random rows


class _Score(NamedTuple):
    """A weighted sum of some maps' features."""

    terms: list[Term]
    by_sample: np.ndarray  # its mean in each sample
    reference: np.ndarray  # its value in each of some random rows

    @classmethod
    def of(cls, parts: list[tuple[_Means, np.ndarray]]) -> Self:
        """Add up the weighted features of some maps."""
        terms = [Term(x.feature_map, weights / x.spreads, 0.0) for x, weights in parts]
        by_sample = np.sum([x.by_sample @ weights for x, weights in parts], axis=0)
        reference = np.sum([x.reference @ weights for x, weights in parts], axis=0)
        return cls(terms, by_sample, reference)

    def distance(self, first: int, second: int, labels: np.ndarray) -> float:
        """Return the gap between two samples' means, over the spread within all the samples."""
        means = np.bincount(labels, self.reference) / np.bincount(labels).clip(1)
        spread = np.std(self.reference - means[labels]) + _MIN_SPREAD
        return abs(self.by_sample[first] - self.by_sample[second]) / spread


class _Evidence(NamedTuple):
    """A line for each statistic, and a column for each pattern of the samples."""

    sources: list[tuple[_Means, Statistic, np.ndarray]]  # The last is each feature's z.
    log_priors: np.ndarray
    neg_log_p: np.ndarray

    def learn_scores(self) -> list[_Score]:
        """Return the score that best follows each pattern."""
        scores = []
        for column, own in enumerate(_SHARPNESS * (self.log_priors + self.neg_log_p).T):
            best, parts = np.argsort(-own)[:_N_BLENDED], []
            for line, share in zip(best, softmax(own[best]), strict=True):
                if share > _MIN_SHARE:
                    means, statistic, z = self.sources[line]
                    weights = statistic.direction(z[:, column]).astype(np.float32)
                    spread = (means.reference @ weights).std() or np.inf
                    parts.append((means, weights * np.float32(share / spread)))
            scores.append(_Score.of(parts))
        return scores


def pair_pvalues(
    summed: SummedTable,
    labels: np.ndarray,
    pairs: Sequence[tuple[int, int]],
    rng: np.random.Generator,
) -> np.ndarray:
    """Return an exact p-value for each pair of samples of independent rows, not yet adjusted."""
    pool, sizes = summed.pool, np.bincount(labels)
    members = [np.flatnonzero(labels == sample) for sample in range(len(sizes))]
    feature_maps = [each.feature_map for each in summed.all_sums]
    all_means = list(_measure_means(pool, feature_maps, members, rng))
    n_features = sum(len(each.spreads) for each in all_means)
    is_inside = np.array([np.isin(np.arange(len(sizes)), pair) for pair in pairs])
    of_unions, of_patterns = (
        _weigh(all_means, sizes, patterns, rng).learn_scores()
        for patterns in (1.0 * is_inside, _find_patterns(all_means, sizes, is_inside, rng))
    )

    places, shares, rankings = [], [], []
    drawn = labels[pool.reference_rows[:_N_REFERENCE_ROWS]]
    for place, (first, second) in enumerate(pairs):
        candidates = [
            (of_unions[place], _UNION_SHARE),
            (of_patterns[place], _PATTERN_SHARE),
            (_strongest_feature(all_means, first, second), _FEATURES_SHARE / n_features),
        ]
        error = np.sqrt(1 / sizes[first] + 1 / sizes[second])
        z = np.array([x.distance(first, second, drawn) for x, _ in candidates]) / error
        rough = log_ndtr(-z) + np.log([2 / share for _, share in candidates])
        if rarest_arrangement(sizes[first], sizes[second]) < _NEGLIGIBLE_FLOOR:
            candidates = [candidates[rough.argmin()]]
        for score, share in candidates if rough.min() < np.log(_MAX_ROUGH_PVALUE) else ():
            places.append(place)
            shares.append(share)
            rankings.append(_rank_rows(pool, score, members[first], members[second], rng))
    pvalues = np.ones(len(pairs))
    np.minimum.at(pvalues, np.array(places, int), np.exp(location_log_pvalues(rankings)) / shares)
    return pvalues.clip(SMALLEST_PVALUE, 1)


def smallest_pair_pvalue(n_first: int, n_second: int) -> float:
    """Return the lowest that ``pair_pvalues`` can give for samples of these sizes."""
    return min(2 * rarest_arrangement(n_first, n_second) / _UNION_SHARE, 1.0)


def _measure_means(
    pool: Pool, feature_maps: list[FeatureMap], members: list[np.ndarray], rng: np.random.Generator
) -> Iterator[_Means]:
    """Read the rows again, since the test's own spreads depend on its bins, and so on labels."""
    reference = pool[pool.reference_rows[:_N_REFERENCE_ROWS]]
    drawn = [feature_map.features(reference) for feature_map in feature_maps]
    origins = [features.mean(axis=0) for features in drawn]

    def measure(rows: np.ndarray) -> np.ndarray:
        """Return a line each for the features' sums, sums of squares and largest squares."""
        moments = np.zeros((3, sum(map(len, origins))))
        for chunk in gen_batches(len(rows), CHUNK_ROWS):
            mapped, parts = pool[rows[chunk]], []
            for feature_map, origin in zip(feature_maps, origins, strict=True):
                squares = np.square(features := feature_map.features(mapped) - origin)
                parts.append([features.sum(axis=0), squares.sum(axis=0), squares.max(axis=0)])
            own = np.hstack(parts)
            moments[:2] += own[:2]
            moments[2] = np.maximum(moments[2], own[2])
        return moments

    sums, squares, peaks = np.stack(map_in_threads(measure, members), axis=1)
    sizes = np.array(list(map(len, members)))
    centre = sums.sum(axis=0) / sizes.sum()
    variances = (squares.sum(axis=0) / sizes.sum() - centre**2).clip(0)
    spreads = np.sqrt(variances + peaks.max(axis=0) / sizes.min() / MAX_Z_OF_ONE**2)
    spreads[variances < (_MIN_SPREAD * (np.abs(np.hstack(origins)) + 1)) ** 2] = np.inf
    means = (sums / sizes[:, None] - centre) / spreads
    stop = 0
    for feature_map, features in zip(feature_maps, drawn, strict=True):
        own = slice(stop, stop := stop + features.shape[1])
        standardised = _standardise(features, rng) * (np.sqrt(variances) / spreads)[own]
        yield _Means(feature_map, spreads[own], means[:, own], standardised.astype(np.float32))


def _standardise(features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each feature a variance of 1. Noise stands in for one too rare to vary in these rows."""
    features = features - features.mean(axis=0)
    is_constant = features.std(axis=0) < _MIN_SPREAD
    features[:, is_constant] = rng.standard_normal((len(features), is_constant.sum()))
    return features / features.std(axis=0)


def _weigh(
    all_means: list[_Means], sizes: np.ndarray, patterns: np.ndarray, rng: np.random.Generator
) -> _Evidence:
    """Measure how far the features follow each pattern, which is a line of values by sample."""
    centred = patterns - np.average(patterns, axis=1, weights=sizes, keepdims=True)
    contrasts = (sizes * centred).T / np.sqrt(centred**2 @ sizes).clip(1e-300)
    n_reference = len(all_means[0].reference)
    noise = rng.standard_normal((n_reference, _N_NULL_DRAWS), np.float32) / n_reference**0.5
    sources, neg_log_p = [], []
    for means in all_means:
        z, null = (means.by_sample.T @ contrasts).astype(np.float32), means.reference.T @ noise
        z[np.abs(z) < _MIN_Z] = 0
        for statistic in means.feature_map.statistics:
            median, high = np.quantile(statistic.evaluate(null), [0.5, 0.95])
            decay = (high - median) / np.log(10) or np.inf  # as if the tail were exponential
            neg_log_p.append((statistic.evaluate(z) - median) / decay)
            sources.append((means, statistic, z))
    priors = [means.feature_map.prior_weight_of(statistic) for means, statistic, _ in sources]
    return _Evidence(sources, np.log(priors)[:, None], np.array(neg_log_p))


def _find_patterns(
    all_means: list[_Means], sizes: np.ndarray, is_inside: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return for each pair the samples' first principal component, with the pair taken as one.

    It is of the feature map in which the other samples differ most.
    """
    sources, log_priors, neg_log_p = _weigh(all_means, sizes, np.eye(len(sizes)), rng)
    best = (log_priors + neg_log_p @ ~is_inside.T).argmax(axis=0)
    roots, patterns = np.sqrt(sizes)[:, None], []
    for line, inside in zip(best, is_inside, strict=True):
        means = sources[line][0].by_sample.copy()
        means[inside] = np.average(means[inside], axis=0, weights=sizes[inside])
        means *= roots
        means[np.abs(means) < _MIN_Z] = 0
        patterns.append(np.linalg.eigh(means @ means.T)[1][:, -1] / roots[:, 0])
    return np.array(patterns)


def _strongest_feature(all_means: list[_Means], first: int, second: int) -> _Score:
    gaps = [np.abs(each.by_sample[first] - each.by_sample[second]) for each in all_means]
    best = int(np.argmax([each.max() for each in gaps]))
    is_chosen = np.arange(len(gaps[best])) == gaps[best].argmax()
    return _Score.of([(all_means[best], is_chosen.astype(np.float32))])


def _rank_rows(
    pool: Pool, score: _Score, first: np.ndarray, second: np.ndarray, rng: np.random.Generator
) -> Ranking:
    # In random order, or round-off that depends on a row's place would tell the samples apart.
    order = rng.permutation(len(first) + len(second))
    scores = Blend(pool.coordinates, score.terms)(pool.table[np.append(first, second)[order]])
    return rank_together(scores, scores[order < len(first)])[1]
