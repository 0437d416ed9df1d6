"""Training rows in a form that forgets their order and how they were repeated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, gen_batches, get_tags
from sklearn.utils.validation import check_is_fitted

from skhomog._data import hash_rows, validate_numbers, value_bits
from skhomog._utils import binary_target, check_count, check_option, check_weights
from skhomog.ranking._base import Link, Score, cross_calibrate

_HASH_BLOCK = 2048  # Rows are hashed so many at a time, so that their columns stay in cache.


@dataclass(frozen=True)
class TrainingRows:
    """Weighted rows of both classes, the negative ones first."""

    X: np.ndarray
    is_positive: np.ndarray
    weights: np.ndarray

    @property
    def classes(self) -> tuple[slice, slice]:
        """Where the negative and the positive rows lie."""
        n_negative = int(np.count_nonzero(~self.is_positive))
        return slice(0, n_negative), slice(n_negative, len(self.weights))

    @property
    def balanced_weights(self) -> np.ndarray:
        """Weights that sum to one half in each class."""
        return np.concatenate([self.weights[c] / (2 * self.weights[c].sum()) for c in self.classes])

    def sample(self, n_per_class: int) -> "TrainingRows":
        """Return the first rows of each class: in hash order, they are a fair sample of it."""
        first = np.concatenate([np.arange(c.start, c.stop)[:n_per_class] for c in self.classes])
        return TrainingRows(self.X[first], self.is_positive[first], self.weights[first])

    def min_leaf(self, min_samples_leaf: int | str) -> int:
        """Return the least weight of a leaf; ``"sqrt"`` is the root of half the total."""
        if isinstance(min_samples_leaf, str):
            check_option("min_samples_leaf", min_samples_leaf, ["sqrt"])
            return max(1, int(np.sqrt(self.weights.sum() / 2)))
        check_count("min_samples_leaf", min_samples_leaf)
        return min_samples_leaf


def calibrate_on_rows(
    score: Callable[[np.ndarray], np.ndarray],
    learn: Callable[[TrainingRows], Callable[[np.ndarray], np.ndarray]],
    rows: TrainingRows,
    rng: np.random.Generator,
) -> Link:
    """Calibrate a score of matrices, given how to learn one."""

    def by_place(own: Callable[[np.ndarray], np.ndarray]) -> Score:
        return lambda places: own(rows.X[places])

    def learn_places(places: np.ndarray, weights: np.ndarray) -> Score:
        return by_place(learn(TrainingRows(rows.X[places], rows.is_positive[places], weights)))

    return cross_calibrate(
        by_place(score), learn_places, rows.X, rows.is_positive, rows.weights, rng
    )


def check_training_data(
    ranker: Any, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Set ``classes_`` and the feature names; return the rows, the positive mask and weights."""
    X = check_rows(ranker, X, reset=True)
    ranker.classes_, is_positive = binary_target(y)
    check_consistent_length(X, is_positive)
    return X, is_positive, check_weights(sample_weight, len(X))


def check_rows(ranker: Any, X: ArrayLike, reset: bool = False) -> np.ndarray:
    """Return ``X`` as C-contiguous floats, with NaN only if the ranker's tags allow it."""
    if not reset:
        check_is_fitted(ranker)
    finite = "allow-nan" if get_tags(ranker).input_tags.allow_nan else True
    remedy = "encode other columns first, or use AdaptiveRanker"
    return validate_numbers(ranker, X, remedy, reset=reset, order="C", ensure_all_finite=finite)


def distinct_rows(X: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> TrainingRows:
    """Merge equal rows of a class, drop weightless ones, and order the rest by a hash.

    Whatever is fitted on the result, by random draws too, treats a weight as so many repeats.
    """
    keys = np.concatenate([hash_rows(X[block].T) for block in gen_batches(len(X), _HASH_BLOCK)])
    classes = [np.flatnonzero((is_positive == label) & (weights > 0)) for label in (False, True)]
    if not all(map(len, classes)):
        raise ValueError("y has only one class with any weight. Pass rows of both.")
    order = np.concatenate([members[np.argsort(keys[members])] for members in classes])
    X, is_positive, keys = X.take(order, axis=0), is_positive[order], keys[order]

    later = 1 + np.flatnonzero((keys[1:] == keys[:-1]) & (is_positive[1:] == is_positive[:-1]))
    is_first = np.ones(len(X), dtype=bool)
    is_first[later] = (value_bits(X[later]) != value_bits(X[later - 1])).any(axis=1)
    weights = np.add.reduceat(weights[order], np.flatnonzero(is_first))
    if len(later):
        X, is_positive = X[is_first], is_positive[is_first]
    # Weights that sum to 1 must not read as a table of one row.
    return TrainingRows(X, is_positive, weights / min(1.0, weights.mean()))
