"""Estimate the ratio of b's density to a's at each row, and tilt it until the means balance.

Cross-fitted classifiers give the ratios. The tilt then brings a's weighted means close to b's,
which removes what the models' errors and chance left over. It is entropy balancing with a ridge: J.
Hainmueller (2012), "Entropy balancing for causal effects", Political Analysis 20.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from skhomog._data import Encoded, as_numbers
from skhomog._stats import effective_size, fit_bounded_logistic, fit_logistic

N_FOLDS = 5  # Each model learns from 80% of the rows. More folds would add more time than accuracy.
_MAX_LEARNING_ROWS = 25_000  # of each sample, which bounds the time of each fold's fits
_RIDGE = 4.0  # A prior standard deviation of 0.5 for each slope, against extreme ratios.

_MAX_FEATURES = 400  # Each Newton step costs the rows times the square of this.
_MIN_CATEGORY_ROWS = 10  # To balance a rarer category would put large weights on a few rows.
_MAX_CATEGORIES = 30  # of a column, so that no one column takes most of the features
_ROWS_PER_RIDGE = 1.0  # Matching a feature costs about one row of effective sample size.


def assign_folds(is_b: np.ndarray, subjects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Assign subjects to folds in turn, so that each fold has its share of both samples."""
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
    learn: Callable[[Encoded, np.ndarray], Callable[[Encoded], np.ndarray]] | None,
) -> np.ndarray:
    """Calibrate a mixture of any learned score and of logistic models on few and all columns."""
    bases = [np.column_stack([np.ones(len(is_b)), x]) for x in (features, *sparse_terms)]
    scores = np.empty((len(is_b), 1 + len(bases)))
    for fold in range(N_FOLDS):
        held = np.flatnonzero(folds == fold)
        sides = (np.flatnonzero(side & (folds != fold)) for side in (~is_b, is_b))
        rows = np.concatenate([rng.permutation(side)[:_MAX_LEARNING_ROWS] for side in sides])
        rows = rng.permutation(rows)
        own = learn(encoded[rows], is_b[rows])(encoded[held]) if learn else np.zeros(len(held))
        scores[held, 0] = (own - own.mean()) / (own.std() or 1)
        for place, basis in enumerate(bases, 1):
            ridge = np.append(1e-3, np.full(basis.shape[1] - 1, _RIDGE))
            scores[held, place] = basis[held, 1:] @ fit_logistic(basis[rows], is_b[rows], ridge)[1:]
    basis = np.column_stack([np.ones(len(is_b)), scores / scores.std(axis=0).clip(1e-9)])
    # With no shift, held-out scores point the wrong way, which a negative slope would exploit.
    bounds = [(None, None), *[(0.0, None)] * scores.shape[1]]
    log_odds = basis @ fit_bounded_logistic(basis, is_b, bounds, np.ones(len(is_b)))
    return log_odds + np.log((~is_b).sum() / is_b.sum())


def list_features(encoded: Encoded, is_b: np.ndarray) -> np.ndarray:
    """Return scaled numbers, and flags for blanks and common categories. Too many are cut down."""
    features = []
    for values, is_category in zip(encoded.values.T, encoded.categorical, strict=True):
        flags = [*as_numbers(values, is_category, _MAX_CATEGORIES).T]
        if not is_category:
            features.append(flags.pop(0).astype(np.float32))
        # Twice a flag varies at most as much as a scaled number.
        features += [2 * x.astype(np.float32) for x in flags if x.sum() >= _MIN_CATEGORY_ROWS]
    shifts = np.array([abs(x[is_b].mean() - x[~is_b].mean()) for x in features])
    kept = [features[j] - features[j].mean() for j in np.argsort(-shifts)[:_MAX_FEATURES]]
    return np.array(kept, dtype=np.float32).reshape(-1, len(is_b)).T


def balance(
    log_weights: np.ndarray, features: np.ndarray, target: np.ndarray, efficiency: float
) -> np.ndarray:
    """Tilt ``exp(log_weights)`` into shares that bring the features' means near a target.

    ``efficiency`` is the effective sample size per row, which is 1 for independent rows.
    """
    centred, n_features = features - target, features.shape[1]
    if not n_features:
        return softmax(log_weights)
    # Many features on few rows are matched only loosely.
    ridge = _ROWS_PER_RIDGE * n_features / (efficiency * effective_size(softmax(log_weights)))

    def shares(tilt: np.ndarray) -> np.ndarray:
        return softmax(log_weights + centred @ tilt)

    def loss(tilt: np.ndarray) -> tuple[float, np.ndarray]:
        value = logsumexp(log_weights + centred @ tilt) + ridge * (tilt @ tilt) / 2
        return value, shares(tilt) @ centred + ridge * tilt

    def curvature(tilt: np.ndarray) -> np.ndarray:
        own = shares(tilt)
        covariance = centred.T @ (centred * own[:, None]) - np.outer(own @ centred, own @ centred)
        return covariance + ridge * np.eye(n_features)

    start = np.zeros(n_features)
    return shares(minimize(loss, start, method="dogleg", jac=True, hess=curvature, tol=1e-6).x)
