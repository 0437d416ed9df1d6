"""Scores that are linear in the features of one view."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils import gen_batches

from skhomog._cautions import ONE_MODEL_AT_A_TIME
from skhomog._compat import Stored
from skhomog._design import Permuted
from skhomog._tables import Encoded
from skhomog._views import (
    CHUNK_ROWS,
    Bet,
    CoordinateMap,
    Coordinates,
    Dense,
    Pool,
    Values,
    View,
    ViewSums,
    Words,
)

_MIN_VARIANCE = 0.02  # of a standardised column: two rows can be close by chance
_MAX_WORD_ROWS = 100_000  # enough for the few thousand words that a table keeps
_WORD_C = 2.0  # A text has length 1, so a word's feature is small and needs a light penalty.


@dataclass
class Term(Stored, stored_as="Term"):
    """A score that is linear in one view's features, and 0 midway between the classes."""

    view: View
    weights: np.ndarray
    intercept: float


def learn_term(pool: Pool, view_sums: ViewSums, bet: Bet, units: Permuted, n_used: int) -> Term:
    """Learn a score of unit variance from the first ``n_used`` units."""
    if isinstance(view_sums.view, Words) and isinstance(bet, Dense):
        return _regress_on_words(pool, view_sums.view, units, n_used)
    n_units, unit_size = units.lines[0].shape
    positive, standardised = units.positive[:n_used], view_sums.standardised[:n_used]
    share = positive.mean()
    z = (positive - share).astype(np.float32) @ standardised * np.sqrt(n_units / n_used)
    z += view_sums.spares[0] * (n_used == n_units)
    # A strong difference inflates the pooled spread, the more so the larger the bundles.
    within = np.maximum(1 - z**2 / n_used, 1 / (1 + unit_size)) ** 0.5
    direction = (bet.direction(z / within) / within).astype(np.float32)
    scores = standardised @ direction
    if not scores.std() > 1e-12:
        return Term(view_sums.view, np.zeros(len(direction)), 0.0)
    norm = scores.std() / np.sqrt(unit_size)
    weights = direction.astype(float) / view_sums.scales[0] / norm
    midpoint = (scores[positive].mean() + scores[~positive].mean()) / (2 * unit_size * norm)
    return Term(view_sums.view, weights, -weights @ view_sums.centre - midpoint)


def learn_designed_term(pool: Pool, view_sums: ViewSums, bet: Bet, observed: np.ndarray) -> Term:
    """Learn a score whose aligned sums over units have variance 1, given the observed contrast."""
    direction = bet.direction(view_sums.differences(observed)[:, 0]).astype(np.float32)
    spread = float((view_sums.standardised @ direction).std())
    weights = direction.astype(float) / view_sums.scales[0] / (spread if spread > 1e-12 else np.inf)
    return Term(view_sums.view, weights, -view_sums.view.project(pool.reference, weights).mean())


def _regress_on_words(pool: Pool, view: Words, units: Permuted, n_used: int) -> Term:
    """Weigh words jointly. One at a time, those that occur together would count several times."""
    rows = units.lines[0][:n_used].ravel()[:_MAX_WORD_ROWS]
    positive = units.positive[:n_used].repeat(units.lines[0].shape[1])[:_MAX_WORD_ROWS]
    features = view.weighted(pool[rows])
    model = LogisticRegression(class_weight="balanced", solver="newton-cg", tol=1e-3)
    with ONE_MODEL_AT_A_TIME:
        # Weights act as C does, which scikit-learn 1.10 renames.
        model.fit(features, positive, np.full(len(rows), _WORD_C))
        scores = model.decision_function(features)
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
        mapped = coordinates(table[chunk])
        # In double precision, or a score would depend on the rows scored beside it.
        rows = Coordinates(mapped.table, mapped.normal.astype(float), mapped.scaled.astype(float))
        for column, term in enumerate(terms):
            scores[chunk, column] = term.view.project(rows, term.weights)
    return scores + [term.intercept for term in terms]
