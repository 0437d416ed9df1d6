"""The columns that a user's model adds to a batch: its score and, given the outcome, its loss."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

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
Prediction: TypeAlias = tuple[np.ndarray, np.ndarray | None]  # scores, and each class's chance


@dataclass(frozen=True)
class Model(Stored, stored_as="Model"):
    """A fitted estimator, the columns that it reads, and the one that it predicts."""

    estimator: Any
    inputs: list[Any]
    outcome: Any

    def predict(self, batch: Any, columns: dict[Any, Any]) -> Prediction:
        """Run the estimator on a batch."""
        if missing := [name for name in self.inputs if name not in columns]:
            raise ValueError(f"The batch lacks {list_names(missing)}, which the estimator needs.")
        frame = as_frame(batch)
        if frame is None:
            X = np.column_stack([columns[name] for name in self.inputs])
        else:
            X = keep_columns(frame, self.inputs).to_native()
        try:
            return self._predict(X)
        except Exception as error:
            blank = [name for name in self.inputs if find_missing(columns[name]).any()]
            hint = f" They have blanks in {list_names(blank)}: give it an imputer." if blank else ""
            error.add_note(f"The monitor's estimator failed on these rows.{hint}")
            raise

    def columns(self, prediction: Prediction, columns: dict[Any, Any]) -> dict[str, np.ndarray]:
        """Return the score of each row, and its loss where the outcome is known."""
        score, chances = prediction
        if self.outcome not in columns:
            return {SCORE: score}
        truth = columns[self.outcome]
        if chances is None:
            return {SCORE: score, LOSS: np.abs(self._numbers(truth) - score)}
        places = self._class_places(truth)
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

    def _numbers(self, truth: Series) -> np.ndarray:
        try:
            cells = read_cells(self.outcome, truth, Kind.NUMBER, Notation())
        except ValueError:
            cells = None
        if cells is None or cells.ambiguity or (cells.text and np.isnan(cells.values).all()):
            raise ValueError(
                f"The outcome {self.outcome!r} must hold numbers, as the estimator predicts them."
            )
        return cells.values

    def _class_places(self, truth: Series) -> np.ndarray:
        """Return each outcome's place among the classes, -2 for another, and -1 for a blank."""
        classes = self.estimator.classes_
        if np.asarray(classes).dtype.kind in "biuf":
            numbers = self._numbers(truth)
            matches = numbers[:, None] == classes
            return np.where(matches.any(axis=1), matches.argmax(axis=1), -2 + np.isnan(numbers))
        if isinstance(truth, np.ndarray) and truth.dtype.kind not in "OU":
            raise ValueError(
                "The estimator's classes are text. Pass a data frame with the outcome."
            )
        places = {name: place for place, name in enumerate(category_names(list(classes)))}
        text = read_text(truth)
        return text.per_row(np.array([places.get(x, -2) for x in text.names]), -1).astype(int)
