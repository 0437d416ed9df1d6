"""Turn the evidence of the views, and of boosted trees, into one score."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import log_ndtr, softmax

from skhomog._compat import Stored
from skhomog._design import Permuted, Units
from skhomog._seeding import spawn_seeds
from skhomog._tables import Encoded
from skhomog._views import CoordinateMap, Dense, Evidence, Pool, Words
from skhomog.ranking._boosting import MAX_TREE_COLUMNS, BoostedTrees
from skhomog.ranking._terms import Term, learn_designed_term, learn_term, merge_terms, term_scores

# Past a tail probability of about 1e-4 a view is surely real, and its size matters instead.
_CONVINCING_SURPRISE = 9.0
_SHARPNESS = 0.8  # Higher than the test's: a score gains less from views that are barely real.
_TREE_PRIOR = 15.0
_MAX_CANDIDATES = 12
_MAX_VALIDATION_ROWS = 20_000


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
    pool: Pool, positive: np.ndarray, units: Permuted, evidence: Evidence, rng: np.random.Generator
) -> Blend:
    """Blend the best candidates. Trees have no permutation evidence, so rows are kept from them."""
    blend = Blend(pool.coordinates, [])
    if not evidence.sources:
        return blend
    surprise = _favour_word_regression(evidence)
    shares = _evidence_shares(evidence.priors, surprise)
    best = _best_candidates(shares)
    shares, surprise = shares[best], surprise[best]
    sources = [evidence.sources[int(line)] for line in best]

    n_units, unit_size = units.lines[0].shape
    n_used = n_units - min(n_units // 4, _MAX_VALIDATION_ROWS // unit_size + 1)
    if _are_trees_worthwhile(pool.table.values, np.split(units.positive, [n_used]), surprise.max()):
        unseen = units.lines[0][n_used:].ravel()
        rows, is_positive = pool.table[unseen], positive[unseen]
        trees = BoostedTrees(pool.table.categorical, spawn_seeds(rng, 1)[0])
        trees.fit(np.delete(pool.table.values, unseen, axis=0), np.delete(positive, unseen))
        log_odds = trees.decision_function(rows.values)
        trials = [learn_term(pool, view_sums, way, units, n_used) for view_sums, way in sources]
        scores = np.column_stack([term_scores(trials, pool.coordinates, rows), log_odds])
        shares = _shares_with_trees(evidence.priors[best], surprise, scores, is_positive)
        shares, tree_share = shares[:-1], shares[-1]
        if tree_share:
            midpoint = (log_odds[is_positive].mean() + log_odds[~is_positive].mean()) / 2
            blend = Blend(pool.coordinates, [], trees, tree_share, midpoint)
    terms = [learn_term(pool, view_sums, way, units, n_units) for view_sums, way in sources]
    blend.terms = merge_terms(terms, shares)
    return blend


def learn_designed_blend(
    pool: Pool, units: Units, evidence: Evidence, rng: np.random.Generator
) -> Blend:
    """Blend the best views alone, since trees would learn what the design rules out."""
    if not evidence.sources:
        return Blend(pool.coordinates, [])
    shares = _evidence_shares(evidence.priors, evidence.surprise[:, 0])
    best, observed = _best_candidates(shares), next(units.contrasts(0, True, rng))
    sources = [evidence.sources[int(line)] for line in best]
    terms = [learn_designed_term(pool, view_sums, bet, observed) for view_sums, bet in sources]
    return Blend(pool.coordinates, merge_terms(terms, shares[best]))


def _best_candidates(shares: np.ndarray) -> np.ndarray:
    return np.argsort(-shares)[: min(np.sum(shares > 0.01 * shares.max()), _MAX_CANDIDATES)]


def _favour_word_regression(evidence: Evidence) -> np.ndarray:
    """Return the observed surprise, with a convincing regression on words raised to the highest.

    One telling word can be thousands of times as surprising as all of them, and score far worse.
    """
    surprise = evidence.surprise[:, 0]
    is_regression = np.array(
        [isinstance(x.view, Words) and isinstance(way, Dense) for x, way in evidence.sources]
    )
    return np.where(is_regression & (surprise > _CONVINCING_SURPRISE), surprise.max(), surprise)


def _are_trees_worthwhile(X: np.ndarray, parts: list[np.ndarray], surprise: float) -> bool:
    n_rows, n_columns = X.shape
    enough_rows = max(200 if surprise > 2 * _CONVINCING_SURPRISE else 1000, 5 * n_columns)
    rarest = min(np.bincount(labels, minlength=2).min() for labels in parts)
    return bool(n_rows >= enough_rows and rarest >= 10 and n_columns <= MAX_TREE_COLUMNS)


def _evidence_shares(priors: np.ndarray, surprise: np.ndarray) -> np.ndarray:
    """Share the score among candidates, by their priors and their evidence."""
    capped = np.minimum(surprise, _CONVINCING_SURPRISE)
    size = np.maximum(surprise / _CONVINCING_SURPRISE, 1)
    return softmax(np.log(priors * size**2) + _SHARPNESS * capped)


def _shares_with_trees(
    priors: np.ndarray, surprise: np.ndarray, scores: np.ndarray, positive: np.ndarray
) -> np.ndarray:
    """Share the score among views and, last, trees, given all their scores of unseen rows."""
    spread = scores.std(axis=0) + 1e-12
    scores = (scores - scores.mean(axis=0)) / spread
    target = (positive - positive.mean()) / positive.std()
    z = target @ scores / np.sqrt(len(target))
    if z.max() > 5:
        # The difference is plain enough for those rows to tell the best mixture.
        penalty = np.sqrt(20) * np.eye(len(z))
        return nnls(np.vstack([scores, penalty]), np.append(target, 0 * z))[0] / spread
    shares = _evidence_shares(
        np.append(priors, _TREE_PRIOR), np.append(surprise, -log_ndtr(-z[-1]))
    )
    shares[-1] /= spread[-1]
    return shares
