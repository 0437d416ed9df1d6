"""Turn the evidence of the feature maps, and of boosted trees, into one score.

Each statistic with enough evidence gives a ``Term``, a score that is linear in its feature map's
features. A ``Blend`` is a weighted sum of such terms and, on larger tables, of the trees' log odds.
"""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.optimize import nnls
from scipy.special import log_ndtr, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.utils import gen_batches

from skhomog._compat import Stored
from skhomog._data import Encoded
from skhomog._design import Permuted, Units
from skhomog._features import (
    CHUNK_ROWS,
    CoordinateMap,
    Coordinates,
    Dense,
    Evidence,
    FeatureMap,
    FeatureSums,
    Pool,
    Statistic,
    Values,
    WordFeatures,
)
from skhomog._utils import ONE_MODEL_AT_A_TIME, map_in_threads, spawn_seeds
from skhomog.ranking._boosting import MAX_TREE_COLUMNS, BoostedTrees

_SHIFT_RIDGE = 0.02  # is added to a standardised variance, since a few rows can be close by chance
_MAX_WORD_ROWS = 100_000  # enough for the few thousand words that a table keeps
_WORD_C = 2.0  # A text has length 1, so a word's feature is small and needs a light penalty.

# Below a p-value of about 1e-4 a difference is surely real, and its size matters instead.
_CONVINCING_EVIDENCE = 9.0
# The power of 1 / p in a term's share. It is higher than the test's, because a score gains less
# from feature maps with weak evidence.
_SHARPNESS = 0.8
# Each term costs time whenever rows are scored, so only so many are kept, and none below this
# fraction of the largest share, which would hardly change the order of the rows.
_MAX_CANDIDATES, _MIN_RELATIVE_SHARE = 12, 0.01

# The trees' prior weight. It is that of several ordinary statistics, since trees stand for every
# interaction that no feature map has.
_TREE_PRIOR = 15.0
# Trees need far more rows than a linear score does, but fewer if the classes plainly differ. On
# less, or with few rows for each column, they would add time and noise.
MIN_TREE_ROWS, _MIN_TREE_ROWS_IF_PLAIN, _MIN_TREE_ROWS_PER_COLUMN = 1000, 200, 5
# Each class needs so many units in both parts, or the trees could be neither fitted nor judged.
_MIN_CLASS_UNITS = 10
# A quarter of the rows is held out to weigh the trees. So many are ample for a dozen weights.
_MAX_VALIDATION_ROWS = 20_000
# Above this held-out z, which chance does not reach, those rows can choose the mixture by
# regression. Its ridge, in rows, stabilises the weights of scores that are nearly collinear.
_MIN_STACKING_Z, _STACKING_RIDGE = 5, 20
# Of the variance that the mixture explains, or leaves if that is less. Scores that add no more in
# all are dropped, which costs the AUC about 0.001 at most and spares computing them for every row.
_MAX_PRUNED = 0.01


@dataclass
class Term(Stored, stored_as="Term"):
    """A score that is linear in one feature map's features, and 0 midway between the classes."""

    feature_map: FeatureMap
    weights: np.ndarray
    intercept: float


@dataclass
class Blend(Stored, stored_as="Blend"):
    """A sum of terms and, perhaps, of trees' centred log odds."""

    coordinates: CoordinateMap
    terms: list[Term]
    trees: BoostedTrees | None = None
    tree_share: float = 0.0
    tree_midpoint: float = 0.0

    def __call__(self, table: Encoded) -> np.ndarray:
        scores = term_scores(self.terms, self.coordinates, table).sum(axis=1)
        if self.trees is not None:
            log_odds = self.trees.decision_function(table.values)
            scores += self.tree_share * (log_odds - self.tree_midpoint)
        # Identical rows must tie, wherever a matrix product puts its round-off.
        return scores.round(9)


def learn_blend(
    pool: Pool,
    positive: np.ndarray,
    units: Permuted,
    evidence: Evidence,
    tree_rows: np.ndarray,
    min_tree_rows: int,
    rng: np.random.Generator,
) -> Blend:
    """Blend the best candidates and, given rows enough or a plain difference, boosted trees.

    Trees have no permutation p-value, so they are judged on rows held out from their fit.
    """
    blend = Blend(pool.coordinates, [])
    if not evidence.sources:
        return blend
    neg_log_p = _favour_word_regression(evidence)
    shares = _evidence_shares(evidence.priors, neg_log_p)
    best = _best_candidates(shares)
    shares, neg_log_p = shares[best], neg_log_p[best]
    sources = [evidence.sources[int(line)] for line in best]

    n_units, unit_size = units.members[0].shape
    n_used = n_units - min(n_units // 4, _MAX_VALIDATION_ROWS // unit_size + 1)
    if neg_log_p.max() > 2 * _CONVINCING_EVIDENCE:
        min_tree_rows = _MIN_TREE_ROWS_IF_PLAIN
    parts = np.split(units.positive, [n_used])
    if len(tree_rows) >= min_tree_rows and _can_judge_trees(pool.table, len(tree_rows), parts):
        unseen = units.members[0][n_used:].ravel()
        rows, is_positive = pool.table[unseen], positive[unseen]
        trees = BoostedTrees(pool.table.categorical, spawn_seeds(rng, 1)[0])
        seen = tree_rows[~np.isin(tree_rows, unseen)]
        trees.fit(pool.table[seen].values, positive[seen])
        log_odds = trees.decision_function(rows.values)
        trials = [
            learn_term(pool, feature_sums, statistic, units, n_used)
            for feature_sums, statistic in sources
        ]
        scores = np.column_stack([term_scores(trials, pool.coordinates, rows), log_odds])
        shares = _shares_with_trees(evidence.priors[best], neg_log_p, scores, is_positive)
        shares, tree_share = shares[:-1], shares[-1]
        if tree_share:
            midpoint = (log_odds[is_positive].mean() + log_odds[~is_positive].mean()) / 2
            blend = Blend(pool.coordinates, [], trees, tree_share, midpoint)
    terms = [
        learn_term(pool, feature_sums, statistic, units, n_units)
        for feature_sums, statistic in compress(sources, shares > 0)
    ]
    blend.terms = merge_terms(terms, shares[shares > 0])
    return blend


def learn_designed_blend(
    pool: Pool, units: Units, evidence: Evidence, rng: np.random.Generator
) -> Blend:
    """Blend the best feature maps alone, since trees would learn what the design rules out."""
    if not evidence.sources:
        return Blend(pool.coordinates, [])
    shares = _evidence_shares(evidence.priors, evidence.neg_log_p[:, 0])
    best, observed = _best_candidates(shares), next(units.contrasts(0, True, rng))
    sources = [evidence.sources[int(line)] for line in best]
    terms = [
        learn_designed_term(pool, feature_sums, statistic, observed)
        for feature_sums, statistic in sources
    ]
    return Blend(pool.coordinates, merge_terms(terms, shares[best]))


def learn_term(
    pool: Pool, feature_sums: FeatureSums, statistic: Statistic, units: Permuted, n_used: int
) -> Term:
    """Learn a score of unit variance from the first ``n_used`` units."""
    if isinstance(feature_sums.feature_map, WordFeatures) and isinstance(statistic, Dense):
        return _regress_on_words(pool, feature_sums.feature_map, units, n_used)
    n_units, unit_size = units.members[0].shape
    positive, standardised = units.positive[:n_used], feature_sums.standardised[:n_used]
    share = positive.mean()
    z = (positive - share).astype(np.float32) @ standardised * np.sqrt(n_units / n_used)
    z += feature_sums.unbinned[0] * (n_used == n_units)
    # A strong difference inflates the pooled spread, the more so the larger the bins.
    within = np.maximum(1 - z**2 / n_used, 1 / (1 + unit_size)) ** 0.5
    direction = (statistic.direction(z / within) / within).astype(np.float32)
    scores = standardised @ direction
    if not scores.std() > 1e-12:
        return Term(feature_sums.feature_map, np.zeros(len(direction)), 0.0)
    norm = scores.std() / np.sqrt(unit_size)
    weights = direction.astype(float) / feature_sums.scales[0] / norm
    midpoint = (scores[positive].mean() + scores[~positive].mean()) / (2 * unit_size * norm)
    return Term(feature_sums.feature_map, weights, -weights @ feature_sums.centre - midpoint)


def learn_designed_term(
    pool: Pool, feature_sums: FeatureSums, statistic: Statistic, observed: np.ndarray
) -> Term:
    """Learn a score whose aligned sums over units have variance 1, given the observed contrast."""
    direction = statistic.direction(feature_sums.differences(observed)[:, 0]).astype(np.float32)
    spread = float((feature_sums.standardised @ direction).std())
    weights = (
        direction.astype(float) / feature_sums.scales[0] / (spread if spread > 1e-12 else np.inf)
    )
    return Term(
        feature_sums.feature_map,
        weights,
        -feature_sums.feature_map.project(pool.reference, weights).mean(),
    )


def learn_shift(pool: Pool, positive: np.ndarray) -> Term:
    """Weigh each column by the gap between the classes, over its variance within them."""
    values = pool[np.arange(len(positive))].scaled.astype(float)
    low, high = values[~positive].mean(axis=0), values[positive].mean(axis=0)
    within = np.mean((values - np.where(positive[:, None], high, low)) ** 2, axis=0)
    weights = (high - low) / (within + _SHIFT_RIDGE)
    weights /= (values @ weights).std() or 1
    return Term(Values(), weights, -(low + high) @ weights / 2)


def merge_terms(terms: list[Term], shares: np.ndarray) -> list[Term]:
    """Weigh the terms and join those of one feature map, whose features are then computed once."""
    merged: dict[FeatureMap, Term] = {}
    for term, share in zip(terms, shares.tolist(), strict=True):
        total = merged.setdefault(term.feature_map, Term(term.feature_map, 0 * term.weights, 0.0))
        total.weights += share * term.weights
        total.intercept += share * term.intercept
    return list(merged.values())


def term_scores(terms: list[Term], coordinates: CoordinateMap, table: Encoded) -> np.ndarray:
    """Return a line for each row and a column for each term."""
    scores = np.empty((len(table), len(terms)))

    def fill(chunk: slice) -> None:
        mapped = coordinates(table[chunk])
        # In double precision, or a score would depend on the rows scored beside it.
        rows = Coordinates(mapped.table, mapped.normal.astype(float), mapped.scaled.astype(float))
        for column, term in enumerate(terms):
            scores[chunk, column] = term.feature_map.project(rows, term.weights)

    map_in_threads(fill, list(gen_batches(len(table), CHUNK_ROWS)))
    return scores + [term.intercept for term in terms]


def _regress_on_words(pool: Pool, feature_map: WordFeatures, units: Permuted, n_used: int) -> Term:
    """Weigh words jointly. One at a time, those that occur together would count several times."""
    rows = units.members[0][:n_used].ravel()[:_MAX_WORD_ROWS]
    positive = units.positive[:n_used].repeat(units.members[0].shape[1])[:_MAX_WORD_ROWS]
    features = feature_map.weighted(pool[rows])
    model = LogisticRegression(class_weight="balanced", solver="newton-cg", tol=1e-3)
    with ONE_MODEL_AT_A_TIME:
        # Weights act as C does, which scikit-learn 1.10 renames.
        model.fit(features, positive, np.full(len(rows), _WORD_C))
        scores = model.decision_function(features)
    spread = float(scores.std()) or 1.0
    midpoint = (scores[positive].mean() + scores[~positive].mean()) / 2
    return Term(
        feature_map,
        model.coef_[0].astype(float) / spread,
        (model.intercept_[0] - midpoint) / spread,
    )


def _best_candidates(shares: np.ndarray) -> np.ndarray:
    return np.argsort(-shares)[
        : min(np.sum(shares > _MIN_RELATIVE_SHARE * shares.max()), _MAX_CANDIDATES)
    ]


def _favour_word_regression(evidence: Evidence) -> np.ndarray:
    """Return the observed -log p, with that of a convincing regression on words raised to the top.

    A single word can have thousands of times the evidence of all the words together, and yet give a
    far worse score.
    """
    neg_log_p = evidence.neg_log_p[:, 0]
    is_regression = np.array(
        [
            isinstance(x.feature_map, WordFeatures) and isinstance(statistic, Dense)
            for x, statistic in evidence.sources
        ]
    )
    return np.where(is_regression & (neg_log_p > _CONVINCING_EVIDENCE), neg_log_p.max(), neg_log_p)


def _can_judge_trees(table: Encoded, n_rows: int, parts: list[np.ndarray]) -> bool:
    most_columns = min(n_rows / _MIN_TREE_ROWS_PER_COLUMN, MAX_TREE_COLUMNS)
    rarest = min(np.bincount(labels, minlength=2).min() for labels in parts)
    return bool(table.values.shape[1] <= most_columns and rarest >= _MIN_CLASS_UNITS)


def _evidence_shares(priors: np.ndarray, neg_log_p: np.ndarray) -> np.ndarray:
    """Return each candidate's share of the score, from its prior weight and its evidence."""
    capped = np.minimum(neg_log_p, _CONVINCING_EVIDENCE)
    size = np.maximum(neg_log_p / _CONVINCING_EVIDENCE, 1)
    return softmax(np.log(priors * size**2) + _SHARPNESS * capped)


def _shares_with_trees(
    priors: np.ndarray, neg_log_p: np.ndarray, scores: np.ndarray, positive: np.ndarray
) -> np.ndarray:
    """Return the shares of the terms and, last, of the trees, from their held-out scores."""
    spread = scores.std(axis=0) + 1e-12
    scores = (scores - scores.mean(axis=0)) / spread
    target = (positive - positive.mean()) / positive.std()
    z = target @ scores / np.sqrt(len(target))
    if z.max() > _MIN_STACKING_Z:
        # The difference is plain enough for those rows to tell the best mixture.
        return _stack(scores, target) / spread
    shares = _evidence_shares(
        np.append(priors, _TREE_PRIOR), np.append(neg_log_p, -log_ndtr(-z[-1]))
    )
    shares[-1] /= spread[-1]
    return shares


def _stack(scores: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Regress on standardised scores with weights of 0 or more, and drop those that add little."""
    gram = scores.T @ scores + _STACKING_RIDGE * np.eye(scores.shape[1])
    root = np.linalg.cholesky(gram).T
    rotated = np.linalg.solve(root.T, scores.T @ target)  # The same fit, with a row for each score.
    weights, misfit = nnls(root, rotated)
    explained = rotated @ rotated - misfit**2
    left = len(target) - explained
    # By Akaike's criterion, a gain under twice the residual variance is no gain on new rows.
    worst = misfit**2 + max(_MAX_PRUNED * min(explained, left), 2 * left / len(target))
    for place in np.argsort(weights):
        is_kept = (weights > 0) & (np.arange(len(weights)) != place)
        fewer, misfit = nnls(root * is_kept, rotated)
        weights = fewer if misfit**2 <= worst else weights
    return weights
