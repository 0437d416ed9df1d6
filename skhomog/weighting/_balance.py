"""Tilt weights so that a's weighted means come close to b's.

This is entropy balancing with a ridge: J. Hainmueller (2012), "Entropy balancing for causal
effects", Political Analysis 20. It removes what the models' errors, and chance, left over.
"""

import numpy as np
from scipy.special import logsumexp, softmax

from skhomog._tables import Encoded
from skhomog.stats import robust_scores

_MAX_FEATURES = 400
_MIN_LEVEL_ROWS = 10
_MAX_LEVELS = 30
_MAX_STEPS = 20
_ROWS_PER_RIDGE = 1.0


def list_features(encoded: Encoded, is_b: np.ndarray) -> np.ndarray:
    """Return scaled numbers, and flags for blanks and common levels. Too many are cut down."""
    features = []
    for values, is_level in zip(encoded.values.T, encoded.categorical, strict=True):
        flags = [np.isnan(values)]
        if is_level:
            flags += [values == code for code in range(_MAX_LEVELS)]
        else:
            features.append(np.nan_to_num(robust_scores(values[:, None])[:, 0]).astype(np.float32))
        # Twice a flag varies at most as much as a scaled number.
        features += [2 * x.astype(np.float32) for x in flags if x.sum() >= _MIN_LEVEL_ROWS]
    shifts = np.array([abs(x[is_b].mean() - x[~is_b].mean()) for x in features])
    kept = [features[j] - features[j].mean() for j in np.argsort(-shifts)[:_MAX_FEATURES]]
    return np.array(kept, dtype=np.float32).reshape(-1, len(is_b)).T


def balance(
    log_weights: np.ndarray, features: np.ndarray, target: np.ndarray, worth: float
) -> np.ndarray:
    """Return shares near ``exp(log_weights)`` under which the features' means near a target.

    Each row is ``worth`` so much of an independent one.
    """
    centred, tilt = features - target, np.zeros(features.shape[1])
    shares = softmax(log_weights)
    # Each feature that is matched costs about a row, so many features on few rows are held back.
    ridge = _ROWS_PER_RIDGE * max(len(tilt), 1) * (shares @ shares) / worth

    def loss(tilt: np.ndarray) -> float:
        return logsumexp(log_weights + centred @ tilt) + ridge * (tilt @ tilt) / 2

    for _ in range(_MAX_STEPS):
        mean = shares @ centred
        curvature = centred.T @ (centred * shares[:, None]) - np.outer(mean, mean)
        gradient = mean + ridge * tilt
        step = np.linalg.solve(curvature + ridge * np.eye(len(tilt)), gradient)
        if step @ gradient < 1e-9:
            break
        while loss(tilt - step) > loss(tilt) + 1e-12:
            step /= 2
        tilt = tilt - step
        shares = softmax(log_weights + centred @ tilt)
    return shares
