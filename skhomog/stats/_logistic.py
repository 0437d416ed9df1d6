"""Logistic regression on a few features, without an estimator's overhead."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, log_expit

_MAX_STEPS = 12
_TOLERANCE = 1e-4  # of the log likelihood


def fit_logistic(
    basis: np.ndarray, labels: np.ndarray, ridge: ArrayLike, weights: ArrayLike = 1.0
) -> np.ndarray:
    """Return the slopes by Newton's method. The ridge, one for each feature, keeps them finite."""
    slopes, penalty = np.zeros(basis.shape[1]), np.diag(np.asarray(ridge))
    for _ in range(_MAX_STEPS):
        chances = expit(basis @ slopes)
        curvature = basis.T @ (basis * (chances * (1 - chances) * weights)[:, None]) + penalty
        gradient = basis.T @ ((labels - chances) * weights) - penalty @ slopes
        step = np.linalg.solve(curvature, gradient)
        slopes += step
        if step @ gradient < _TOLERANCE:
            break
    return slopes


def fit_bounded_logistic(
    basis: np.ndarray,
    labels: np.ndarray,
    bounds: Sequence[tuple[float | None, float | None]],
    weights: np.ndarray,
) -> np.ndarray:
    """Return slopes within bounds, for features of about unit size.

    The labels are softened by one row of each class, which keeps the slopes finite: J. Platt
    (1999), "Probabilistic outputs for support vector machines".
    """
    n_negative, n_positive = np.bincount(labels, weights, minlength=2)
    targets = np.where(labels, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    shares = weights / weights.sum()

    def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = basis @ slopes
        value = shares @ ((1 - targets) * log_odds - log_expit(log_odds))
        return value, basis.T @ (shares * (expit(log_odds) - targets))

    start = np.zeros(basis.shape[1])
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-10).x
