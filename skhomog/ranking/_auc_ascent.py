"""Raise the AUC of a linear score on whitened rows: smoothed first, then as it is."""

import math

import numpy as np
from scipy.optimize import minimize

from skhomog._stats import mid_ranks
from skhomog.ranking._rows import TrainingRows

# The smoothed AUC counts a pair by the normal distribution function of its margin, on a grid. A
# quarter of a standard deviation resolves that function, and keeps the histograms short.
_GRID_STEP = 0.25
# The normal density out to five standard deviations, beyond which its mass is under a millionth.
_KERNEL = np.exp(-0.5 * (_GRID_STEP * np.arange(-20, 21)) ** 2)
_KERNEL /= _KERNEL.sum()
_MAX_SCORE = 1e4  # Scores are clipped here, or one wild row would make the histograms huge.
_MAX_ITER = 50  # bounds the time on flat problems; the search on the true AUC refines the result
# Up to this many pairs, a line search is exact. It sorts them all, which is too slow for more.
_MAX_PAIRS = 20_000
# Past this many rows fewer directions are tried: each costs a sort, and gains less and less.
_FULL_SEARCH_ROWS = 10_000
_ROUND_OFF = 1e-9  # Rows are whitened, so a smaller length or gap is round-off, and no divisor.


def maximise_smooth_auc(rows: TrainingRows, direction: np.ndarray) -> np.ndarray:
    """Maximise the smoothed AUC, starting from a direction.

    Longer weights make the smoothed AUC closer to the true one, and rougher. A ridge penalty limits
    their length, and weakens as the number of rows grows.
    """
    shares, (negative, positive) = 2 * rows.balanced_weights, rows.classes
    penalty = 0.02 / len(shares)

    def loss(coef: np.ndarray) -> tuple[float, np.ndarray]:
        auc, slopes = smooth_auc(rows.X @ coef, shares, negative, positive)
        return penalty * coef @ coef - auc, 2 * penalty * coef - slopes @ rows.X

    start = 4 * direction / max(float(np.linalg.norm(direction)), _ROUND_OFF)
    options = {"maxiter": _MAX_ITER, "maxfun": 2 * _MAX_ITER, "ftol": 1e-7}
    return minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x


def smooth_auc(
    scores: np.ndarray, shares: np.ndarray, negative: slice, positive: slice
) -> tuple[float, np.ndarray]:
    """Return the smoothed AUC and its slope in each score; ``shares`` sum to 1 in each class.

    Each row is spread over its two nearest grid points, which turns the sum over all pairs into a
    convolution of two histograms.
    """
    position = np.clip(scores, -_MAX_SCORE, _MAX_SCORE) / _GRID_STEP
    floor = np.floor(position)
    index = (floor - floor.min()).astype(np.intp) + len(_KERNEL)
    size = index.max() + len(_KERNEL)
    upper_shares = (position - floor) * shares

    histograms, beaten = [], []
    for members in (negative, positive):
        upper = np.bincount(index[members], upper_shares[members], size)
        histogram = np.bincount(index[members], shares[members], size) - upper + np.roll(upper, 1)
        density = np.convolve(histogram, _KERNEL, mode="same")
        histograms.append(histogram)
        beaten.append(mid_ranks(density))
    slopes = np.concatenate(
        [-np.diff(beaten[1])[index[negative]], np.diff(beaten[0])[index[positive]]]
    )
    slopes[np.abs(scores) > _MAX_SCORE] = 0
    return float(histograms[1] @ beaten[0]), slopes * shares / _GRID_STEP


def climb_auc(
    rows: TrainingRows, coef: np.ndarray, n_directions: int, rng: np.random.Generator
) -> np.ndarray:
    """Try a step along each of some random directions, and keep those that raise the AUC."""
    shares, (negative, positive) = 2 * rows.balanced_weights, rows.classes
    is_small = len(shares[negative]) * len(shares[positive]) <= _MAX_PAIRS
    coef = coef / (np.linalg.norm(coef) or 1)
    scores = rows.X @ coef
    auc = _auc(scores, shares, positive)
    effort = min(1, math.sqrt(_FULL_SEARCH_ROWS / len(scores)))
    for _ in range(math.ceil(effort * n_directions)):
        if auc > 1 - 1e-14:
            break
        direction = rng.normal(size=len(coef)) / np.sqrt(len(coef))
        slopes = rows.X @ direction
        if is_small:
            step = best_step(scores, slopes, shares, negative, positive)
        else:
            # The true and the smooth maximum lie within about a standard error of each other.
            step = 10 ** rng.uniform(-1, 0.5) / np.sqrt(len(scores))
        length = np.linalg.norm(coef + step * direction)
        if length < _ROUND_OFF:
            continue
        trial = (scores + step * slopes) / length
        trial_auc = _auc(trial, shares, positive)
        if trial_auc > auc:
            coef, scores, auc = (coef + step * direction) / length, trial, trial_auc
    return coef


def best_step(
    scores: np.ndarray, slopes: np.ndarray, shares: np.ndarray, negative: slice, positive: slice
) -> float:
    """Return a step that maximises the AUC of ``scores + step * slopes``, from all pairs."""
    margins = np.subtract.outer(scores[positive], scores[negative])
    rates = np.subtract.outer(slopes[positive], slopes[negative])
    moves = np.abs(rates) > _ROUND_OFF
    # Each pair changes order at one step: for the better if its margin grows with the step.
    crossings = -margins[moves] / rates[moves]
    changes = (np.outer(shares[positive], shares[negative]) * np.sign(rates))[moves]
    if not len(crossings):
        return 0.0
    order = np.argsort(crossings)
    crossings, gains = crossings[order], np.append(0, np.cumsum(changes[order]))
    bounds = np.concatenate([crossings[:1] - 1, crossings, crossings[-1:] + 1])
    # Pairs that cross together can seem, through round-off, to leave an interval between them.
    gains[np.diff(bounds) < _ROUND_OFF] = -np.inf
    best = gains.argmax()
    return float(bounds[best : best + 2].mean())


def _auc(scores: np.ndarray, shares: np.ndarray, positive: slice) -> float:
    """Return the AUC, with scores that differ by round-off tied."""
    order = np.argsort(scores)
    ordered = scores[order]
    starts = np.append(0, 1 + np.flatnonzero(np.diff(ordered) > 1e-12))
    total, is_positive = shares[order], order >= positive.start
    positives = np.add.reduceat(total * is_positive, starts)
    negatives = np.add.reduceat(total * ~is_positive, starts)
    return float(positives @ mid_ranks(negatives))
