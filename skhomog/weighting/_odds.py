"""Estimate the ratio of b's density to a's at each row, by models that did not see that row."""

import numpy as np

from skhomog._design import plain_design
from skhomog._tables import Encoded
from skhomog.ranking import learn_score
from skhomog.stats import fit_bounded_logistic, fit_logistic

N_FOLDS = 5
_MAX_LEARNING_ROWS = 25_000  # of each sample
_RIDGE = 4.0


def deal_folds(is_b: np.ndarray, subjects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal subjects to folds in turn, so that each fold has its share of both samples."""
    holds = np.zeros(subjects.max() + 1, dtype=int)
    for bit, side in (1, ~is_b), (2, is_b):
        holds[np.unique(subjects[side])] += bit
    order = rng.permutation(len(holds))
    # Those in both samples stand in the middle, so that each sample's subjects are in one run.
    order = order[np.argsort(np.array([0, 0, 2, 1])[holds[order]], kind="stable")]
    return (np.argsort(order) % N_FOLDS)[subjects]


def log_density_ratios(
    encoded: Encoded,
    features: np.ndarray,
    sparse_terms: list[np.ndarray],
    is_b: np.ndarray,
    folds: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Calibrate a mixture of the default scorer and of logistic models on few and all columns."""
    bases = [np.column_stack([np.ones(len(is_b)), x]) for x in (features, *sparse_terms)]
    scores = np.empty((len(is_b), 1 + len(bases)))
    for fold in range(N_FOLDS):
        held = np.flatnonzero(folds == fold)
        sides = (np.flatnonzero(side & (folds != fold)) for side in (~is_b, is_b))
        rows = np.concatenate([rng.permutation(side)[:_MAX_LEARNING_ROWS] for side in sides])
        rows = rng.permutation(rows)
        own = learn_score(encoded[rows], plain_design(is_b[rows]), rng)(encoded[held])
        scores[held, 0] = (own - own.mean()) / (own.std() or 1)
        for place, basis in enumerate(bases, 1):
            ridge = np.append(1e-3, np.full(basis.shape[1] - 1, _RIDGE))
            scores[held, place] = basis[held, 1:] @ fit_logistic(basis[rows], is_b[rows], ridge)[1:]
    basis = np.column_stack([np.ones(len(is_b)), scores / scores.std(axis=0).clip(1e-9)])
    # Held-out scores lean the wrong way where there is no shift, which a negative slope would use.
    bounds = [(None, None), *[(0.0, None)] * scores.shape[1]]
    log_odds = basis @ fit_bounded_logistic(basis, is_b, bounds, np.ones(len(is_b)))
    return log_odds + np.log((~is_b).sum() / is_b.sum())
