"""A linear score that maximises the empirical AUC."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit

from skhomog._utils import RandomStateLike, as_generator, check_count
from skhomog.ranking._auc_ascent import climb_auc, maximise_smooth_auc
from skhomog.ranking._base import BaseRanker
from skhomog.ranking._rows import TrainingRows, check_rows, check_training_data, distinct_rows

_QUANTILE_ROWS = 2000  # of each class. The clipping limits need only be rough, and sorting is slow.
# Whitening takes time in the cube of the lesser of the rows and the columns, so it stops here.
_MAX_WHITENED_SIDE = 2000
# Standardised columns have variance 1, so an axis with less than this is round-off.
_MIN_VARIANCE = 1e-12


class LinearAUCRanker(BaseRanker, stored_as="LinearAUCRanker"):
    """A linear score fitted to the AUC itself, not to a likelihood.

    It starts from the discriminant direction, maximises a smoothed AUC, then searches along random
    directions for steps that raise the true training AUC. The AUC is not concave, so the maximum
    is a local one. Columns need no scaling, and memory is linear in the size of the table.
    Past 2,000 rows and 2,000 columns at once, the search starts from the gap between the means.

    Parameters
    ----------
    n_directions : int, default=100
        How many directions to search on the true AUC. With 0, the smooth solution is kept.
        Past 10,000 rows, where the two nearly agree, it shrinks as the root of their number.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the directions.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. The second is ranked higher.
    coef_ : ndarray of shape (1, n_columns)
        The weights. The AUC ignores their scale, which is set to give the training scores a
        standard deviation of 1.
    intercept_ : ndarray of shape (1,)
        Set so that as many training rows score above zero as are positive, ties allowing.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_columns,)
        The column names, if ``X`` had them.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skhomog import LinearAUCRanker, rank_auc_score
    >>> X, species = load_iris(return_X_y=True)
    >>> ranker = LinearAUCRanker(random_state=0).fit(X, species == 1)
    >>> round(rank_auc_score(species == 1, ranker.decision_function(X)), 2)
    0.83
    """

    def __init__(self, *, n_directions: int = 100, random_state: RandomStateLike = None) -> None:
        self.n_directions = n_directions
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the weights.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            Finite numbers.
        y : array-like of shape (n_rows,)
            Two labels.
        sample_weight : array-like of shape (n_rows,), default=None
            A weight of 2 counts as the row twice.

        Returns
        -------
        self
            The fitted ranker.
        """
        check_count("n_directions", self.n_directions, minimum=0)
        rng = as_generator(self.random_state)
        rows = distinct_rows(*check_training_data(self, X, y, sample_weight))
        centre, basis, coef = _discriminant_axes(rows)
        if len(coef):
            whitened = TrainingRows((rows.X - centre) @ basis, rows.is_positive, rows.weights)
            coef = climb_auc(whitened, maximise_smooth_auc(whitened, coef), self.n_directions, rng)
        coef = basis @ coef

        scores = _row_products(rows.X, coef)
        spread = np.sqrt(np.cov(scores, aweights=rows.weights, ddof=0)) if np.ptp(scores) else 1
        self.coef_ = coef[None] / spread
        self.intercept_ = np.array([-_prevalence_threshold(scores / spread, rows)])
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Compute the linear score.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            The rows to score.

        Returns
        -------
        ndarray of shape (n_rows,)
            Higher for ``classes_[1]``.
        """
        X = check_rows(self, X)
        return _row_products(X, self.coef_[0]) + self.intercept_[0]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Pass the score through the logistic function. The result is not calibrated.

        For probabilities, wrap the ranker in :class:`~sklearn.calibration.CalibratedClassifierCV`.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            The rows to score.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            One column for each of ``classes_``.
        """
        scores = self.decision_function(X)
        return np.column_stack([expit(-scores), expit(scores)])


def _row_products(X: np.ndarray, coef: np.ndarray) -> np.ndarray:
    # The round-off of `X @ coef` depends on a row's position, which would untie equal rows.
    return np.einsum("ij,j->i", X, coef)


def _discriminant_axes(rows: TrainingRows) -> tuple[np.ndarray, Any, np.ndarray]:
    """Return a centre, a basis that whitens the rows, and the gap between the classes in it.

    All three come from clipped columns, so that a few wild rows cannot set the starting point.
    Where whitening would be slow, the basis is a sparse diagonal that only scales the columns.
    """
    shares, centred = rows.balanced_weights, _clip_outliers(rows)
    centre, extent = shares @ centred, np.ptp(centred, axis=0)
    extent[extent == 0] = np.inf
    centred -= centre
    centred /= extent
    gap = np.where(rows.is_positive, shares, -shares) @ centred
    if min(centred.shape) > _MAX_WHITENED_SIDE:
        variances = np.einsum("i,ij,ij->j", shares, centred, centred)
        deviation = np.where(np.isfinite(extent), np.sqrt(variances), np.inf)
        return centre, sparse.diags_array(1 / deviation / extent), gap / deviation
    find_axes = _axes_from_rows if centred.shape[1] > len(centred) else _axes_from_columns
    deviation, variances, axes = find_axes(centred, shares, np.isfinite(extent))
    # The ridge keeps noise from filling the thin directions when rows are few.
    ridge = np.isfinite(extent).sum() / len(centred)
    basis = axes / np.sqrt(variances + ridge) / deviation[:, None]
    return centre, basis / extent[:, None], gap @ basis


def _axes_from_columns(
    centred: np.ndarray, shares: np.ndarray, varies: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the columns' deviations, and the eigenvalues and axes of their correlations."""
    covariance = (centred.T * shares) @ centred
    deviation = np.where(varies, np.sqrt(np.diag(covariance)), np.inf)
    variances, axes = np.linalg.eigh(covariance / np.outer(deviation, deviation))
    kept = variances > _MIN_VARIANCE
    return deviation, variances[kept], axes[:, kept]


def _axes_from_rows(
    centred: np.ndarray, shares: np.ndarray, varies: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the same from the rows' products, since every axis lies in the span of the rows."""
    scaled = centred * np.sqrt(shares)[:, None]
    deviation = np.where(varies, np.linalg.norm(scaled, axis=0), np.inf)
    scaled /= deviation
    variances, mixtures = np.linalg.eigh(scaled @ scaled.T)
    # Round-off grows with the total variance, which is the number of columns.
    kept = variances > _MIN_VARIANCE * varies.sum()
    return deviation, variances[kept], scaled.T @ (mixtures[:, kept] / np.sqrt(variances[kept]))


def _clip_outliers(rows: TrainingRows) -> np.ndarray:
    """Return the columns clipped to three times the range of their central nine tenths."""
    sample = rows.sample(_QUANTILE_ROWS)
    # NumPy's weighted quantile gives the same, but loops over the columns in Python.
    order = np.argsort(sample.X, axis=0)
    below = sample.balanced_weights[order].cumsum(axis=0)
    below /= below[-1]
    columns = np.arange(order.shape[1])
    low, high = (sample.X[order[(below < q).sum(axis=0), columns], columns] for q in (0.05, 0.95))
    margin = np.where(high > low, high - low, np.inf)
    return np.clip(rows.X, low - margin, high + margin)


def _prevalence_threshold(scores: np.ndarray, rows: TrainingRows) -> float:
    """Return the threshold below which lies, most nearly, the weight of the negative rows."""
    values, inverse = np.unique(scores, return_inverse=True)
    below = np.append(0, np.bincount(inverse, rows.weights).cumsum())
    index = np.abs(below - rows.weights[~rows.is_positive].sum()).argmin()
    padded = np.concatenate([values[:1] - 1, values, values[-1:] + 1])
    return float(padded[index : index + 2].mean())
