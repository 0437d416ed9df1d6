"""Scores as functions of *masses*, so that expected outcomes can stand in for observed ones.

A row's masses are a 1 for its class, or its chance of each. For a number they are its loss, and
any other mean that the score needs. A score is nearly linear in them, which gives its intervals.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer
from sklearn.utils import Tags

_MAX_ROWS = 2000  # on which another scorer's slopes are found, since each takes a call
_N_CELLS = 20  # of like predictions, within which those slopes are taken as equal
_NUDGE = 1e-4  # of all the mass: far above round-off, and too little to bend a score


class Outputs(NamedTuple):
    """What a model says of each row."""

    labels: np.ndarray  # a class's place, or a number
    scores: np.ndarray  # a line for each row, which ranks it for each class; or that number
    has_chances: bool = False  # The scores are probabilities.

    def take(self, rows: np.ndarray | slice) -> "Outputs":
        """Return those of some rows."""
        return Outputs(self.labels[rows], self.scores[rows], self.has_chances)


class Metric(ABC):
    """A score, of which higher is better."""

    bounds: tuple[float, float] = (0, 1)
    is_mean = False  # of the rows' own scores

    def masses(self, outputs: Outputs, y: np.ndarray) -> np.ndarray:
        """Return the masses of observed outcomes."""
        return np.eye(outputs.scores.shape[1])[y.astype(int)]

    @abstractmethod
    def value(self, outputs: Outputs, masses: np.ndarray) -> float:
        """Return the score of some rows."""

    @abstractmethod
    def slopes(self, outputs: Outputs, masses: np.ndarray, at: Outputs) -> np.ndarray:
        """Return how the score of some rows would move with each mass of the rows ``at``."""


@dataclass
class MeanScore(Metric):
    """The mean of a score that each row gets for its class."""

    by_class: Callable[[Outputs], np.ndarray]
    bounds: tuple[float, float] = (0, 1)
    is_mean = True

    def value(self, outputs: Outputs, masses: np.ndarray) -> float:
        return float(np.sum(self.by_class(outputs) * masses) / len(masses))

    def slopes(self, outputs: Outputs, masses: np.ndarray, at: Outputs) -> np.ndarray:
        return self.by_class(at)


class AUC(Metric):
    """The mean AUC of each class against the rest."""

    def value(self, outputs: Outputs, masses: np.ndarray) -> float:
        pairs = zip(outputs.scores.T, masses.T, strict=True)
        return float(np.mean([_auc(scores, own) for scores, own in pairs]))

    def slopes(self, outputs: Outputs, masses: np.ndarray, at: Outputs) -> np.ndarray:
        slopes = np.zeros(at.scores.shape)
        for k, (scores, own) in enumerate(zip(outputs.scores.T, masses.T, strict=True)):
            auc, share = _auc(scores, own), own.mean()
            as_own = (_share_below(scores, 1 - own, at.scores[:, k]) - auc) / share
            as_other = (1 - _share_below(scores, own, at.scores[:, k]) - auc) / (1 - share)
            slopes += as_other[:, None]
            slopes[:, k] += as_own - as_other
        return slopes / masses.shape[1]


@dataclass
class MeanLoss(Metric):
    """Minus the mean loss of a number, or minus its root."""

    loss: Callable[[np.ndarray, np.ndarray], np.ndarray]  # of outcomes and predictions
    power: float = 1.0
    bounds = (-np.inf, 0)
    is_mean = True

    def masses(self, outputs: Outputs, y: np.ndarray) -> np.ndarray:
        return self.loss(y, outputs.labels)[:, None]

    def value(self, outputs: Outputs, masses: np.ndarray) -> float:
        return -float(masses.mean() ** self.power)

    def slopes(self, outputs: Outputs, masses: np.ndarray, at: Outputs) -> np.ndarray:
        return np.full((len(at.labels), 1), -self.power * (masses.mean() or 1) ** (self.power - 1))


class R2(Metric):
    """The share of variance explained. Its masses are the squared error, and the error."""

    bounds = (-np.inf, 1)

    def masses(self, outputs: Outputs, y: np.ndarray) -> np.ndarray:
        return np.column_stack([(y - outputs.labels) ** 2, y - outputs.labels])

    def value(self, outputs: Outputs, masses: np.ndarray) -> float:
        return float(1 - masses[:, 0].mean() / self._moments(outputs, masses)[1])

    def slopes(self, outputs: Outputs, masses: np.ndarray, at: Outputs) -> np.ndarray:
        (mean, variance), left = self._moments(outputs, masses), 1 - self.value(outputs, masses)
        centred = at.labels - mean
        columns = np.full(len(centred), left - 1), 2 * left * centred, left * centred**2
        return np.column_stack(columns) / variance

    @staticmethod
    def _moments(outputs: Outputs, masses: np.ndarray) -> tuple[float, float]:
        centred = outputs.labels - (mean := np.mean(outputs.labels + masses[:, 1]))
        variance = np.mean(centred**2 + 2 * centred * masses[:, 1] + masses[:, 0])
        # What round-off leaves of a constant's variance is none.
        return mean, variance if variance > 1e-12 * masses[:, 0].mean() else np.nan


@dataclass
class WeightedScorer(Metric):
    """Any scorer of classes that takes ``sample_weight``, on each row once for each class."""

    scorer: Any
    classes: np.ndarray
    bounds = (-np.inf, np.inf)

    def value(self, outputs: Outputs, masses: np.ndarray) -> float:
        rows, places = np.nonzero(masses)
        model, y = Replay(outputs, self.classes), self.classes[places]
        return float(self.scorer(model, rows[:, None], y, sample_weight=masses[rows, places]))

    def slopes(self, outputs: Outputs, masses: np.ndarray, at: Outputs) -> np.ndarray:
        kept = np.random.default_rng(0).permutation(len(masses))[:_MAX_ROWS]
        n_bins = max(2 * _N_CELLS // len(self.classes) ** 2, 1)
        ranked = at.scores[:, 1] if len(self.classes) == 2 else at.scores.max(axis=1)
        bins = np.quantile(ranked, np.arange(1, n_bins) / n_bins).searchsorted(ranked)
        cells = np.unique(at.labels * n_bins + bins, return_inverse=True)[1]
        own, base = outputs.take(kept), self.value(outputs.take(kept), masses[kept])
        slopes = np.zeros((cells.max() + 1, len(self.classes)))
        for cell, k in np.ndindex(slopes.shape):
            rows = np.flatnonzero(cells == cell)
            middle = at.take(rows[np.argsort(ranked[rows])[[len(rows) // 2]]])
            joined = Outputs(
                np.append(own.labels, middle.labels), np.vstack([own.scores, middle.scores])
            )
            nudge = _NUDGE * len(kept) * (np.arange(len(self.classes)) == k)
            slopes[cell, k] = (self.value(joined, np.vstack([masses[kept], nudge])) - base) / _NUDGE
        return slopes[cells]


class Replay(BaseEstimator):
    """Give a scorer the outputs that a model has already made. Its rows are their places."""

    def __init__(self, outputs: Outputs, classes: np.ndarray | None) -> None:
        self.outputs, self.classes_ = outputs, classes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes_ is None else "classifier"
        return tags

    def predict(self, rows: np.ndarray) -> np.ndarray:
        labels = self.outputs.labels[rows[:, 0]]
        return labels if self.classes_ is None else self.classes_[labels]

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        return self.outputs.scores[rows[:, 0]]


def _squared_log_error(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    if min(y.min(), predicted.min()) <= -1:
        raise ValueError("A logarithmic error needs values above -1. Choose another scoring.")
    return (np.log1p(y) - np.log1p(predicted)) ** 2


def _brier(outputs: Outputs) -> np.ndarray:
    losses = np.sum(outputs.scores**2, axis=1, keepdims=True) - 2 * outputs.scores + 1
    return -losses / (2 if losses.shape[1] == 2 else 1)


_EPS = np.finfo(float).eps  # where scikit-learn clips a chance, and a divisor
OF_NUMBERS: dict[str, Metric] = {
    "neg_mean_absolute_error": MeanLoss(lambda y, x: np.abs(y - x)),
    "neg_mean_squared_error": MeanLoss(lambda y, x: (y - x) ** 2),
    "neg_root_mean_squared_error": MeanLoss(lambda y, x: (y - x) ** 2, 0.5),
    "r2": R2(),
    "neg_mean_absolute_percentage_error": MeanLoss(
        lambda y, x: np.abs(y - x) / np.abs(y).clip(_EPS)
    ),
    "neg_mean_squared_log_error": MeanLoss(_squared_log_error),
    "neg_root_mean_squared_log_error": MeanLoss(_squared_log_error, 0.5),
}
OF_CLASSES: dict[str, Metric] = {
    "roc_auc": AUC(),
    "roc_auc_ovr": AUC(),
    "accuracy": MeanScore(lambda x: np.eye(x.scores.shape[1])[x.labels]),
    "neg_brier_score": MeanScore(_brier, (-2, 0)),
    "neg_log_loss": MeanScore(lambda x: np.log(x.scores.clip(_EPS, 1 - _EPS)), (-np.inf, 0)),
}


def choose_metric(
    scoring: Any, outputs: Outputs, y: np.ndarray, classes: np.ndarray | None
) -> tuple[str, Metric]:
    """Return a scoring's name and its metric, given some rows with their outcomes."""
    if scoring is None:
        scoring = (
            "neg_mean_absolute_error"
            if classes is None
            else "roc_auc"
            if len(classes) == 2
            else "accuracy"
        )
    if not (isinstance(scoring, str) or callable(scoring)):
        raise ValueError(f"scoring must be one name or one scorer; got {scoring!r}.")
    scorer, name = get_scorer(scoring), scoring if isinstance(scoring, str) else "score"
    if classes is None:
        return _of_numbers(name, scorer, outputs, y)
    if name in OF_NUMBERS:
        raise ValueError(f"{name!r} scores numbers, and the model predicts classes. Pass another.")
    if name in ("neg_brier_score", "neg_log_loss") and not outputs.has_chances:
        raise ValueError(f"{name!r} needs probabilities, which the model does not give.")
    if name == "neg_brier_score" and len(classes) == 2:
        return name, MeanScore(_brier, (-1, 0))
    if name in OF_CLASSES:
        return name, OF_CLASSES[name]
    metric = WeightedScorer(scorer, classes)
    try:
        value = metric.value(outputs, metric.masses(outputs, y))
    except (TypeError, AttributeError) as error:
        raise ValueError(
            "scoring must score predict or predict_proba, and take sample_weight, as those of "
            f"scikit-learn do. It failed: {error}"
        ) from error
    if 0 <= value <= 1 and not name.startswith(("neg_", "d2_", "matthews", "score")):
        metric.bounds = (0, 1)
    return name, metric


def _of_numbers(name: str, scorer: Any, outputs: Outputs, y: np.ndarray) -> tuple[str, Metric]:
    if name in OF_NUMBERS:
        return name, OF_NUMBERS[name]
    if name == "score":  # A scorer does not say which metric it wraps, but its value shows that.
        value = scorer(Replay(outputs, None), np.arange(len(y))[:, None], y)
        for known, metric in OF_NUMBERS.items():
            is_defined = "log" not in known or min(y.min(), outputs.labels.min()) > -1
            if is_defined and np.isclose(
                value, metric.value(outputs, metric.masses(outputs, y)), 1e-9, 0
            ):
                return known, metric
    raise ValueError(
        f"For a number, scoring must be one of {', '.join(OF_NUMBERS)}. If the model gives chances "
        "of a class, pass its predictions as a column."
    )


def _share_below(scores: np.ndarray, masses: np.ndarray, at: np.ndarray) -> np.ndarray:
    order = np.argsort(scores)
    ordered, totals = scores[order], np.append(0, masses[order].cumsum())
    ends = ordered.searchsorted(at), ordered.searchsorted(at, "right")
    return (totals[ends[0]] + totals[ends[1]]) / 2 / totals[-1]


def _auc(scores: np.ndarray, masses: np.ndarray) -> float:
    if not 0 < masses.sum() < len(masses):
        return np.nan
    return float(masses @ _share_below(scores, 1 - masses, scores) / masses.sum())
