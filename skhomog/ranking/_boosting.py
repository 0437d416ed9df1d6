"""Boosted trees on an encoded table, for the interactions that no feature map spells out."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from skhomog._utils import ONE_MODEL_AT_A_TIME, thread_pools
from skhomog.ranking._base import BaseRanker

# Every split searches every column. Wider tables get no trees, which would be slow there and would
# mostly split on noise.
MAX_TREE_COLUMNS = 500
_LAST_CATEGORY = 253  # scikit-learn takes 255 categories, and one is for missing values
_HUGE = 1e300  # stands in for infinity, and is small enough that differences do not overflow
_MIN_CELLS_FOR_THREADS = 200_000  # On a smaller table, waiting for threads outweighs their work.
# scikit-learn finds its bins on a random draw of this many rows, and fails on a column that has no
# value among them.
_BINNED_ROWS = 200_000
# A draw that should hold this many of a column's values holds none with a chance of 1e-11.
_MIN_BINNED_VALUES = 25


class BoostedTrees(BaseRanker, stored_as="BoostedTrees"):
    """Gradient boosting that takes any number of categories, and constant or empty columns."""

    def __init__(self, categorical: np.ndarray, random_state: int | None = None) -> None:
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit trees whose leaves are large enough to see faint differences."""
        self.classes_, sizes = np.unique(y, return_counts=True)
        self.last_category_ = _LAST_CATEGORY
        self.is_empty_ = _too_empty_to_bin(X, self.categorical)
        self.model_ = HistGradientBoostingClassifier(
            learning_rate=0.25,
            max_iter=30,
            max_leaf_nodes=16,
            min_samples_leaf=int(max(10, np.sqrt(sizes.min()))),
            l2_regularization=5,
            categorical_features=self.categorical if self.categorical.any() else None,
            early_stopping=False,
            random_state=self.random_state,
        )
        with ONE_MODEL_AT_A_TIME, _threads_for(X):
            self.model_.fit(self._prepared(X), y)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Return the log odds of the second class."""
        with ONE_MODEL_AT_A_TIME, _threads_for(X):
            return self.model_.decision_function(self._prepared(X))

    def _prepared(self, X: np.ndarray) -> np.ndarray:
        if np.isinf(X).any():  # scikit-learn takes differences of values to find its bins.
            X = np.nan_to_num(X.astype(float), nan=np.nan, posinf=_HUGE, neginf=-_HUGE)
        if not (self.categorical.any() or self.is_empty_.any()):
            return X
        # Categories are numbered from the most common, so this joins the rarest.
        X = np.minimum(X, np.where(self.categorical, self.last_category_, np.inf))
        X[:, self.is_empty_] = 0
        return X


def _too_empty_to_bin(X: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    """Mark the columns with no values, and the numeric ones whose few a draw could miss."""
    n_present = len(X) - np.isnan(X).sum(axis=0)
    needed = _MIN_BINNED_VALUES * len(X) / _BINNED_ROWS if len(X) > _BINNED_ROWS else 1
    return n_present < np.where(categorical, 1, needed)


def _threads_for(X: np.ndarray) -> Any:
    """Keep small tables on one thread: more would wait on BLAS's, which are still spinning."""
    limit = 1 if X.size < _MIN_CELLS_FOR_THREADS else None
    return thread_pools().limit(limits=limit, user_api="openmp")
