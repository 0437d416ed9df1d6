"""LeafRank by any classifier: fit it on a cell's rebalanced classes, and cut its score once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from skhomog._compat import Stored
from skhomog._utils import response_scores, seeded_clone, spawn_seeds
from skhomog.ranking._leaf_rank import midpoints

# Enough rows of each class for five neighbours or five folds, scikit-learn's defaults.
_MIN_CLASS_ROWS = 5
# Resampling draws at most so many times a cell's rows for each class, or large weights would
# exhaust the memory.
_MAX_COPIES = 10


@dataclass(frozen=True)
class ClassifierSplits(Stored, stored_as="ClassifierSplits"):
    """The fitted classifier and threshold of each cell that was split at one depth."""

    cuts: dict[int, tuple[Any, float]]

    def is_high(self, X: np.ndarray, members: np.ndarray, cell: np.ndarray) -> np.ndarray:
        """Tell which of the rows ``X[members]`` fall in the upper part of their cell."""
        is_high = np.zeros(len(members), dtype=bool)
        for index, (model, threshold) in self.cuts.items():
            inside = cell == index
            if inside.any():
                is_high[inside] = response_scores(model, X[members[inside]]) > threshold
        return is_high

    def importances(self, cell_values: np.ndarray, n_columns: int) -> np.ndarray:
        """Share each cell's value among the columns as its classifier does."""
        importances = np.zeros(n_columns)
        for index, (model, _) in self.cuts.items():
            if not hasattr(model, "feature_importances_"):
                raise AttributeError(
                    f"The leaf_ranker {type(model).__name__} has no feature_importances_. "
                    "Use sklearn.inspection.permutation_importance."
                )
            importances += cell_values[index] * model.feature_importances_
        return importances

    def describe(self, cell: int, names: Sequence[str], has_missing: np.ndarray) -> list[str]:
        """Return the one condition that puts a row in the upper part of a cell."""
        model, threshold = self.cuts[cell]
        return [f"{type(model).__name__} score > {threshold:.6g}"]


@dataclass(frozen=True)
class ClassifierLeafRank:
    """Split cells of the rows ``X`` with clones of a classifier."""

    classifier: Any
    X: np.ndarray
    min_leaf: float
    rng: np.random.Generator

    def split(
        self,
        members: np.ndarray,
        is_positive: np.ndarray,
        weights: np.ndarray,
        cell: np.ndarray,
        cell_mass: np.ndarray,
    ) -> tuple[ClassifierSplits, np.ndarray]:
        """Return the splits, and which of the rows fall in the upper part of their cell."""
        cuts, is_high = {}, np.zeros(len(members), dtype=bool)
        is_root = len(members) == len(self.X)
        for index, mass in enumerate(cell_mass.T):
            if mass.min() < _MIN_CLASS_ROWS and not is_root:
                continue
            inside = cell == index
            X, y = self.X[members[inside]], is_positive[inside].astype(int)
            shares = weights[inside] / mass[y]
            model = self._fit(X, y, shares, mass.sum() / 2)
            scores = response_scores(model, X)
            threshold = self._best_threshold(scores, np.where(y, shares, -shares), weights[inside])
            cuts[index], is_high[inside] = (model, threshold), scores > threshold
        return ClassifierSplits(cuts), is_high

    def _fit(self, X: np.ndarray, y: np.ndarray, shares: np.ndarray, class_mass: float) -> Any:
        model = seeded_clone(self.classifier, spawn_seeds(self.rng, 1)[0])
        if has_fit_parameter(model, "sample_weight"):
            return model.fit(X, y, sample_weight=shares * class_mass)
        # Evenly spaced draws repeat each row in proportion to its weight, to within one copy.
        n_draws = 2 * int(np.clip(class_mass, _MIN_CLASS_ROWS, _MAX_COPIES * len(X)))
        drawn = np.searchsorted(np.cumsum(shares), (np.arange(n_draws) + 0.5) * 2 / n_draws)
        return model.fit(X[drawn], y[drawn])

    def _best_threshold(self, scores: np.ndarray, excess: np.ndarray, weights: np.ndarray) -> float:
        values, inverse = np.unique(scores, return_inverse=True)
        gain = -np.bincount(inverse, excess).cumsum()[:-1]
        below = np.bincount(inverse, weights).cumsum()[:-1]
        gain[np.minimum(below, weights.sum() - below) < self.min_leaf * (1 - 1e-9)] = 0
        if not (gain > 0).any():
            return np.inf
        return float(midpoints(values[:-1], values[1:])[gain.argmax()])
