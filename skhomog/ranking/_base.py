"""The base classes of the rankers, and the calibration that turns scores into probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from skhomog._compat import Stored
from skhomog._data import hash_rows
from skhomog._stats import fit_bounded_logistic

# Each takes the positions of some training rows. Learn also takes their weights.
Score: TypeAlias = Callable[[np.ndarray], np.ndarray]
Learn: TypeAlias = Callable[[np.ndarray, np.ndarray], Score]

# Calibration uses so many rows of each class. More would hardly change its three parameters.
_MAX_ROWS = 10_000
# A class needs so many to be halved, two for each half's model. With fewer, the training scores are
# calibrated as they are.
_MIN_ROWS = 4
_MIN_SLOPE = 1e-3  # A positive slope keeps the probabilities in the order of the scores.
_N_SLOPES = 2  # one on each side of zero: the degrees of freedom that the shrinkage allows for
_MAX_COPIES = 2**40  # However large a weight, the count for a binomial draw must fit an integer.
# Rows are taken to recur by nature if fewer than so many are distinct, or if more than this share
# have an equal in the other class. Copying within a class would seldom cause either.
_MIN_DISTINCT = 12
_MAX_MIXED = 0.05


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


@dataclass(frozen=True)
class Link(Stored, stored_as="Link"):
    """Log odds that rise along one line below a score of zero, and along another above it."""

    intercept: float
    below: float
    above: float

    @classmethod
    def fit(
        cls, scores: np.ndarray, positive: np.ndarray, weights: np.ndarray, unit: float
    ) -> Self:
        """Fit scores of about unit spread, for use on others whose spread is ``unit``.

        The intercept is a multiple of the classes' log odds. So with equal classes, a probability
        crosses one half just where ``predict`` changes its label.
        """
        totals = np.bincount(positive, weights, minlength=2).clip(1e-300)
        prior = float(np.log(totals[1] / totals[0]))
        basis = np.column_stack([np.full(len(scores), prior), scores.clip(max=0), scores.clip(0)])
        bounds = [(None, None), (_MIN_SLOPE, None), (_MIN_SLOPE, None)]
        fitted = fit_bounded_logistic(basis, positive, bounds, weights)
        # Each slope gains about 1 in deviance by chance, so shrink by that share of the gain:
        # J. van Houwelingen and S. le Cessie (1990), "Predictive value of statistical models".
        flat, signed = np.array([1, _MIN_SLOPE, _MIN_SLOPE]), basis.T * np.where(positive, 1, -1)
        gain = 2 * weights @ (log_expit(fitted @ signed) - log_expit(flat @ signed))
        shrinkage = 1 - _N_SLOPES / max(gain, _N_SLOPES)
        multiple, below, above = (flat + shrinkage * (fitted - flat)).tolist()
        return cls(multiple * prior, below / unit, above / unit)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.intercept + np.where(scores < 0, self.below, self.above) * scores)


def _has_link(ranker: Any) -> bool:
    if getattr(ranker, "_link", True) is None:
        raise AttributeError("It was fitted without probabilities, by release 0.1.0. Fit it again.")
    return True


class CalibratedRanker(BaseRanker, stored_as="CalibratedRanker"):
    """A ranker whose ``fit`` also learns probabilities."""

    _link: Link | None

    @abstractmethod
    def _fit_score(self, X: Any, y: ArrayLike, sample_weight: Any = None) -> Callable[[], Link]:
        """Learn the score, and return what would calibrate it."""

    @available_if(_has_link)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Estimate each row's chance of each class, in the order of the scores.

        ``fit`` calibrates them on two further models, each of which scores the half of the rows
        that it did not see. Where the classes differ in size, ``predict`` does not cut at one half.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            The rows, as for ``decision_function``.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            A column for each of ``classes_``.
        """
        scores = self.decision_function(X)
        assert self._link is not None
        chances = self._link(scores)
        return np.column_stack([1 - chances, chances])


def cross_calibrate(
    score: Score,
    learn: Learn,
    X: np.ndarray,
    positive: np.ndarray,
    weights: np.ndarray,
    rng: np.random.Generator,
) -> Link:
    """Calibrate ``score`` by cross-fitting: a model of each half of the rows scores the other."""
    classes = [np.flatnonzero(positive == label) for label in (False, True)]
    kept = [np.sort(rng.permutation(members)[:_MAX_ROWS]) for members in classes]
    scales = [weights[x].sum() / weights[y].sum() for x, y in zip(classes, kept, strict=True)]
    rows = np.concatenate(kept)
    first = np.zeros(len(X))
    first[rows] = _halve(X[rows].astype(float), positive[rows], weights[rows], rng)
    own, halves = score(rows), weights * np.array([first, 1 - first])
    seen = [(rows, own, weights[rows])]
    if min(np.bincount(positive[rows], half[rows]).min() for half in halves) >= _MIN_ROWS / 2:
        parts = [(rows[half[rows] > 0], half) for half in halves]
        seen = [
            (tested, learn(trained, half[trained])(tested), other[tested])
            for (trained, half), (tested, other) in (parts, parts[::-1])
        ]
    labels = np.concatenate([positive[tested] for tested, _, _ in seen])
    scores = np.concatenate([scores / _spread(scores) for _, scores, _ in seen])
    counts = np.concatenate([x for _, _, x in seen]) * np.array(scales)[1 * labels]
    return Link.fit(scores, labels, counts, _spread(own))


def fit_score_only(ranker: CalibratedRanker, X: Any, y: ArrayLike, **params: Any) -> None:
    """Fit a ranker in place without probabilities, for a caller who holds rows out anyway."""
    ranker._fit_score(X, y, **params)
    ranker._link = None


def lacks_probabilities(model: Any) -> bool:
    """Tell whether a model came from ``fit_score_only``."""
    return isinstance(model, CalibratedRanker) and model._link is None


def calibrate(ranker: CalibratedRanker, scores: np.ndarray, positive: np.ndarray) -> None:
    """Give a ranker probabilities, from its scores of unseen rows in random order."""
    scores, positive = scores[: 2 * _MAX_ROWS], positive[: 2 * _MAX_ROWS]
    ranker._link = Link.fit(
        scores / _spread(scores), positive, np.ones(len(scores)), _spread(scores)
    )


def _halve(
    X: np.ndarray, positive: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the share of each row's weight that falls in a random half of its class.

    Copies made by weights or resampling stay in one half, or a model would be scored on its own
    training rows. But where rows recur by nature, new rows will equal old ones too, so each copy is
    assigned on its own.
    """
    _, firsts, kinds = np.unique(hash_rows(X.T), return_index=True, return_inverse=True)
    is_mixed = np.all([np.bincount(kinds, side) > 0 for side in (positive, ~positive)], axis=0)
    if len(firsts) < _MIN_DISTINCT or np.average(is_mixed[kinds], weights=weights) > _MAX_MIXED:
        copies = weights.clip(1, _MAX_COPIES).astype(int)
        return rng.binomial(copies, 0.5) / copies
    is_first = np.empty(len(firsts))
    for members in map(np.flatnonzero, (~positive[firsts], positive[firsts])):
        is_first[members] = rng.permutation(len(members)) % 2
    return is_first[kinds]


def _spread(scores: np.ndarray) -> float:
    return float(scores.std()) if np.ptp(scores) > 1e-9 else 1.0
