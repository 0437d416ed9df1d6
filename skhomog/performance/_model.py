"""Run a user's fitted model on a table, for its score and, given the outcome, its loss."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skhomog._compat import Stored
from skhomog._data import (
    Kind,
    Notation,
    Series,
    as_frame,
    category_names,
    find_missing,
    keep_columns,
    read_cells,
    read_text,
)
from skhomog._utils import list_names, response_scores

SCORE, LOSS = "model score", "model loss"
_MADE_UP_NAME = re.compile(r"(Column_)?\d+")  # as LightGBM and CatBoost name an array's columns
Prediction: TypeAlias = tuple[np.ndarray, np.ndarray | None]  # scores, and each class's chance


@dataclass(frozen=True)
class Model(Stored, stored_as="Model"):
    """A fitted estimator, the columns that it reads, and the one that it predicts."""

    estimator: Any
    inputs: list[Any]
    outcome: Any

    def select(self, batch: Any, columns: dict[Any, Any]) -> Any:
        """Return the estimator's own columns of a table."""
        if missing := [name for name in self.inputs if name not in columns]:
            raise ValueError(f"The table lacks {list_names(missing)}, which the estimator needs.")
        if (frame := as_frame(batch)) is None:
            return np.column_stack([columns[name] for name in self.inputs])
        return keep_columns(frame, self.inputs).to_native()

    def predict(self, batch: Any, columns: dict[Any, Any]) -> Prediction:
        """Run the estimator on a table."""
        X = self.select(batch, columns)
        try:
            return self._predict(X)
        except Exception as error:
            blank = [name for name in self.inputs if find_missing(columns[name]).any()]
            hint = f" They have blanks in {list_names(blank)}: give it an imputer." if blank else ""
            error.add_note(f"The estimator failed on these rows.{hint}")
            raise

    def columns(self, prediction: Prediction, columns: dict[Any, Any]) -> dict[str, np.ndarray]:
        """Return the score of each row, and its loss where the outcome is known."""
        score, chances = prediction
        if self.outcome not in columns:
            return {SCORE: score}
        truth = columns[self.outcome]
        if chances is None:
            return {SCORE: score, LOSS: np.abs(read_numbers(self.outcome, truth) - score)}
        places = find_classes(self.outcome, truth, self.estimator.classes_)
        # An outcome that the model does not know of has no chance at all.
        chances = np.column_stack([chances, np.zeros(len(score)), np.full(len(score), np.nan)])
        return {SCORE: score, LOSS: 1 - chances[np.arange(len(score)), places]}

    def _predict(self, X: Any) -> Prediction:
        classes = np.asarray(getattr(self.estimator, "classes_", []))
        if not len(classes):
            return response_scores(self.estimator, X), None
        if hasattr(self.estimator, "predict_proba"):
            chances = np.asarray(self.estimator.predict_proba(X), dtype=float)
            return chances[:, 1] if len(classes) == 2 else chances.max(axis=1), chances
        chances = 1.0 * (np.reshape(self.estimator.predict(X), (-1, 1)) == classes)
        score = response_scores(self.estimator, X) if len(classes) == 2 else chances.argmax(axis=1)
        return 1.0 * score, chances


def check_estimator(estimator: Any) -> None:
    """Refuse what is not a fitted model that predicts."""
    if not any(hasattr(estimator, x) for x in ("predict", "predict_proba", "decision_function")):
        raise TypeError(f"estimator must be a fitted model that predicts; got {estimator!r}.")
    if hasattr(estimator, "__sklearn_tags__"):
        check_is_fitted(estimator, msg="The %(name)s is not fitted. Fit it beforehand.")


def find_inputs(estimator: Any, given: list[Any]) -> list[Any] | None:
    """Return the columns that an estimator was fitted on, if it knows their names."""
    fitted = getattr(estimator, "feature_names_in_", getattr(estimator, "feature_names_", None))
    if fitted is None or not any(isinstance(name, str) for name in given):
        return None
    # LightGBM writes a space as an underscore.
    by_name = {re.sub(r"\s", "_", str(x)): x for x in given} | {str(x): x for x in given}
    if not (missing := [name for name in map(str, fitted) if name not in by_name]):
        return [by_name[name] for name in map(str, fitted)]
    if all(map(_MADE_UP_NAME.fullmatch, missing)):
        return None
    raise ValueError(f"The table lacks {list_names(missing)}, which the estimator needs.")


def read_numbers(name: Any, column: Series) -> np.ndarray:
    """Return a column of outcomes or predictions as numbers, or refuse it."""
    try:
        cells = read_cells(name, column, Kind.NUMBER, Notation())
    except ValueError:
        cells = None
    if cells is None or cells.ambiguity or (cells.text and np.isnan(cells.values).all()):
        raise ValueError(f"Column {name!r} must hold numbers, as the estimator predicts them.")
    return cells.values


def find_classes(name: Any, column: Series, classes: Any) -> np.ndarray:
    """Return each label's place among the classes, -2 for another, and -1 for a blank."""
    if np.asarray(classes).dtype.kind in "biuf":
        numbers = read_numbers(name, column)
        matches = numbers[:, None] == classes
        return np.where(matches.any(axis=1), matches.argmax(axis=1), -2 + np.isnan(numbers))
    if isinstance(column, np.ndarray) and column.dtype.kind not in "OU":
        raise ValueError("The estimator's classes are text. Pass a data frame with the outcome.")
    places = {label: place for place, label in enumerate(category_names(list(classes)))}
    text = read_text(column)
    return text.per_row(np.array([places.get(x, -2) for x in text.names]), -1).astype(int)
