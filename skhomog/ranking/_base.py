"""What every ranker shares."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from skhomog._compat import Stored


class BaseRanker(Stored, ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier whose product is its score; ``fit`` must set ``classes_``."""

    classes_: np.ndarray

    @abstractmethod
    def decision_function(self, X: Any) -> np.ndarray:
        """Score each row, higher for ``classes_[1]``."""

    def predict(self, X: Any) -> np.ndarray:
        """Label as ``classes_[1]`` the rows whose score is above zero.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            The rows to label.

        Returns
        -------
        ndarray of shape (n_rows,)
            One of ``classes_`` for each row.
        """
        is_positive = self.decision_function(X) > 0
        return self.classes_[is_positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
