"""Scores that are linear in the features of one view."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils import gen_batches

from skhomog._cautions import ONE_MODEL_AT_A_TIME
from skhomog._compat import Stored
from skhomog._tables import Encoded
from skhomog._views import (
    CHUNK_ROWS,
    CoordinateMap,
    Coordinates,
    Dense,
    Pool,
    Pooling,
    Summary,
    Units,
    Values,
    View,
    Words,
)

_MIN_VARIANCE = 0.02  # of a standardised column: two rows can be close by chance
_MAX_WORD_ROWS = 100_000  # enough for the few thousand words that a table keeps
_WORD_C = 2.0  # A text has length 1, so a word's feature is small and needs a light penalty.


@dataclass
class Term(Stored):
    """A score that is linear in one view's features, and 0 midway between the classes."""

    view: View
    weights: np.ndarray
    intercept: float


def learn_term(pool: Pool, summary: Summary, pooling: Pooling, units: Units, n_used: int) -> Term:
    """Learn a score of unit variance from the first ``n_used`` units."""
    if isinstance(summary.view, Words) and isinstance(pooling, Dense):
        return _regress_on_words(pool, summary.view, units, n_used)
    n_units, unit_size = units.rows.shape
    positive, standardised = units.positive[:n_used], summary.standardised[:n_used]
    share = positive.mean()
    z = (positive - share).astype(np.float32) @ standardised * np.sqrt(n_units / n_used)
    z += summary.spare * (n_used == n_units)
    # A strong difference inflates the pooled spread, the more so the larger the bundles.
    within = np.maximum(1 - z**2 / n_used, 1 / (1 + unit_size)) ** 0.5
    direction = (pooling.direction(z / within) / within).astype(np.float32)
    scores = standardised @ direction
    if not scores.std() > 1e-12:
        return Term(summary.view, np.zeros(len(direction)), 0.0)
    norm = scores.std() / np.sqrt(unit_size)
    weights = direction.astype(float) / summary.scale / norm
    midpoint = (scores[positive].mean() + scores[~positive].mean()) / (2 * unit_size * norm)
    return Term(summary.view, weights, -summary.centre @ weights - midpoint)


def _regress_on_words(pool: Pool, view: Words, units: Units, n_used: int) -> Term:
    """Weigh words jointly. One at a time, those that occur together would count several times."""
    rows = units.rows[:n_used].ravel()[:_MAX_WORD_ROWS]
    positive = units.positive[:n_used].repeat(units.rows.shape[1])[:_MAX_WORD_ROWS]
    features = view.weighted(pool[rows])
    model = LogisticRegression(C=_WORD_C, class_weight="balanced", solver="newton-cg", tol=1e-3)
    with ONE_MODEL_AT_A_TIME:
        scores = model.fit(features, positive).decision_function(features)
    spread = float(scores.std()) or 1.0
    midpoint = (scores[positive].mean() + scores[~positive].mean()) / 2
    return Term(
        view, model.coef_[0].astype(float) / spread, (model.intercept_[0] - midpoint) / spread
    )


def learn_shift(pool: Pool, positive: np.ndarray) -> Term:
    """Weigh each column by the gap between the classes, over its variance within them."""
    values = pool[np.arange(len(positive))].scaled.astype(float)
    low, high = values[~positive].mean(axis=0), values[positive].mean(axis=0)
    within = np.mean((values - np.where(positive[:, None], high, low)) ** 2, axis=0)
    weights = (high - low) / (within + _MIN_VARIANCE)
    weights /= (values @ weights).std() or 1
    return Term(Values(), weights, -(low + high) @ weights / 2)


def merge_terms(terms: list[Term], shares: np.ndarray) -> list[Term]:
    """Weigh the terms and join those of one view, whose features are then computed once."""
    merged: dict[View, Term] = {}
    for term, share in zip(terms, shares.tolist(), strict=True):
        if share > 0:
            total = merged.setdefault(term.view, Term(term.view, 0 * term.weights, 0.0))
            total.weights += share * term.weights
            total.intercept += share * term.intercept
    return list(merged.values())


def term_scores(terms: list[Term], coordinates: CoordinateMap, table: Encoded) -> np.ndarray:
    """Return a line for each row and a column for each term."""
    scores = np.empty((len(table), len(terms)))
    for chunk in gen_batches(len(table), CHUNK_ROWS):
        part, normal, scaled = coordinates(table[chunk])
        # In double precision, or a score would depend on the rows scored beside it.
        rows = Coordinates(part, normal.astype(float), scaled.astype(float))
        for column, term in enumerate(terms):
            scores[chunk, column] = term.view.project(rows, term.weights)
    return scores + [term.intercept for term in terms]
