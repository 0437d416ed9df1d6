"""Scores that are linear in the features of one view."""

from dataclasses import dataclass

import numpy as np

from skhomog._compat import Stored
from skhomog._views import (
    CHUNK_ROWS,
    CoordinateMap,
    Coordinates,
    Pooling,
    Summary,
    Units,
    View,
    chunks_of,
)


@dataclass
class Term(Stored):
    """A score that is linear in one view's features, and 0 midway between the classes."""

    view: View
    weights: np.ndarray
    intercept: float


def learn_term(summary: Summary, pooling: Pooling, units: Units, n_used: int) -> Term:
    """Learn a score of unit variance from the first ``n_used`` units."""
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


def merge_terms(terms: list[Term], shares: np.ndarray) -> list[Term]:
    """Weigh the terms and join those of one view, whose features are then computed once."""
    merged: dict[View, Term] = {}
    for term, share in zip(terms, shares.tolist(), strict=True):
        if share > 0:
            total = merged.setdefault(term.view, Term(term.view, 0 * term.weights, 0.0))
            total.weights += share * term.weights
            total.intercept += share * term.intercept
    return list(merged.values())


def term_scores(terms: list[Term], coordinates: CoordinateMap, X: np.ndarray) -> np.ndarray:
    """Return a line for each row and a column for each term."""
    scores = np.empty((len(X), len(terms)))
    for chunk, out in zip(chunks_of(X, CHUNK_ROWS), chunks_of(scores, CHUNK_ROWS), strict=True):
        # In double precision, or a score would depend on the rows scored beside it.
        rows = Coordinates(*(part.astype(float) for part in coordinates(chunk)))
        for column, term in enumerate(terms):
            out[:, column] = term.view.project(rows, term.weights)
    return scores + [term.intercept for term in terms]
