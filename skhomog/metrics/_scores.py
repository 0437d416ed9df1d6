"""The AUC, the Brier loss and the best accuracy."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skhomog._utils import check_scores, check_weights, positive_mask


def rank_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the chance that a positive row outscores a negative one, ties counting half.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        Any two labels.
    y_score : array-like of shape (n_rows,)
        Higher for the positive label. Infinite scores are allowed.
    pos_label : label, default=None
        The positive label. By default, the greater of the two.
    sample_weight : array-like of shape (n_rows,), default=None
        A weight of 2 counts as the row twice.

    Returns
    -------
    float
        The area under the ROC curve.

    Examples
    --------
    >>> from skhomog import rank_auc_score
    >>> rank_auc_score(["new", "old", "new", "old"], [4, 3, 2, 1], pos_label="new")
    0.75
    """
    positives, negatives = _sorted_classes(y_true, y_score, pos_label, sample_weight)
    scores, weights = positives
    negative_scores, negative_weights = negatives
    beaten = negative_scores.searchsorted(scores)
    # Only the scores that met their equal need a second search.
    tied = np.flatnonzero(negative_scores.take(beaten, mode="clip") == scores)
    beaten_or_tied = negative_scores.searchsorted(scores[tied], side="right")
    if sample_weight is None:
        wins = beaten.sum() + (beaten_or_tied - beaten[tied]).sum() / 2
        return float(wins / len(scores) / len(negative_scores))
    weight_below = _running_total(negative_weights)
    shares = weight_below[beaten]
    shares[tied] = (shares[tied] + weight_below[beaten_or_tied]) / 2
    return float(np.average(shares / weight_below[-1], weights=weights))


def best_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the highest accuracy that any threshold on the score reaches.

    The threshold is chosen on the rows it is judged on, so the figure is optimistic.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        Any two labels.
    y_score : array-like of shape (n_rows,)
        Higher for the positive label. Infinite scores are allowed.
    pos_label : label, default=None
        The positive label. By default, the greater of the two.
    sample_weight : array-like of shape (n_rows,), default=None
        A weight of 2 counts as the row twice.

    Returns
    -------
    float
        The best accuracy. Calling every row positive, or none, is among the choices.

    Examples
    --------
    >>> from skhomog import best_accuracy_score
    >>> best_accuracy_score([0, 1, 0, 1], [0.5001, 0.5002, 0.5003, 0.5004])
    0.75
    """
    positives, negatives = _sorted_classes(y_true, y_score, pos_label, sample_weight)
    scores, weights = positives
    negative_scores, negative_weights = negatives
    positive_below, negative_below = _running_total(weights), _running_total(negative_weights)
    # The best threshold is at a positive row's score, or above every score.
    rightly_negative = negative_below[np.searchsorted(negative_scores, scores)]
    rightly_positive = positive_below[-1] - positive_below[:-1]
    best = max((rightly_negative + rightly_positive).max(), negative_below[-1])
    return float(best / (positive_below[-1] + negative_below[-1]))


def brier_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the mean squared gap between predicted probabilities and outcomes.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        Any two labels.
    y_proba : array-like of shape (n_rows,)
        The predicted probability of the positive label.
    pos_label : label, default=None
        The positive label. By default, the greater of the two.
        If only one label is present, 1 or True is positive.
    sample_weight : array-like of shape (n_rows,), default=None
        A weight of 2 counts as the row twice.

    Returns
    -------
    float
        The loss, from 0 (best) to 1.

    Examples
    --------
    >>> from skhomog import brier_loss
    >>> brier_loss([0, 1], [0.5, 1.0])
    0.125
    """
    proba = check_scores(y_proba, "y_proba").astype(float)
    if proba.min() < 0 or proba.max() > 1:
        raise ValueError("y_proba has values outside [0, 1]. Pass probabilities, not raw scores.")
    is_positive = positive_mask(y_true, pos_label, len(proba))
    weights = check_weights(sample_weight, len(proba))
    return float(np.average((proba - is_positive) ** 2, weights=weights))


def _sorted_classes(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: Any, sample_weight: ArrayLike | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the sorted scores and their weights, of the positive and then the negative rows."""
    scores = check_scores(y_score, "y_score")
    is_positive = positive_mask(y_true, pos_label, len(scores))
    weights = check_weights(sample_weight, len(scores))
    classes = []
    for rows in map(np.flatnonzero, (is_positive, ~is_positive)):
        own_scores = scores[rows]
        own_weights = weights[: len(rows)] if sample_weight is None else weights[rows]
        if not own_weights.any():
            raise ValueError("y_true has only one class with any weight. Pass rows of both.")
        if sample_weight is not None:
            own_weights = own_weights[np.argsort(own_scores)]
        classes.append((np.sort(own_scores), own_weights))
    return classes


def _running_total(weights: np.ndarray) -> np.ndarray:
    return np.concatenate([[0.0], np.cumsum(weights)])
