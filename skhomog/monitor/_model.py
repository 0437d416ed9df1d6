"""The columns that a user's model adds to a batch: its score and, given the outcome, its loss."""

from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._compat import Stored
from skhomog._response import response_scores
from skhomog._tables import as_frame, keep_columns, level_names, read_numbers, read_text
from skhomog._wording import list_names

SCORE, LOSS = "model score", "model loss"


@dataclass(frozen=True)
class Model(Stored):
    """A fitted estimator, the columns that it reads, and the one that it predicts."""

    estimator: Any
    inputs: list[Any]
    outcome: Any

    def columns(self, batch: Any, columns: dict[Any, Any]) -> dict[str, np.ndarray]:
        """Return the score of each row, and its loss where the outcome is known."""
        if missing := [name for name in self.inputs if name not in columns]:
            raise ValueError(f"The batch lacks {list_names(missing)}, which the estimator needs.")
        frame = as_frame(batch)
        if frame is None:
            X = np.column_stack([columns[name] for name in self.inputs])
        else:
            X = keep_columns(frame, self.inputs).to_native()
        try:
            score, chances = self._predict(X)
        except Exception as error:
            blank = list_names([name for name in self.inputs if _has_blanks(columns[name])])
            hint = f" They have blanks in {blank}: give it an imputer." * bool(blank)
            error.add_note(f"The monitor's estimator failed on these rows.{hint}")
            raise
        if self.outcome not in columns:
            return {SCORE: score}
        truth = columns[self.outcome]
        if chances is None:
            return {SCORE: score, LOSS: np.abs(self._numbers(truth) - score)}
        places = self._class_places(truth)
        # An outcome that the model does not know of has no chance at all.
        chances = np.column_stack([chances, np.zeros(len(score)), np.full(len(score), np.nan)])
        return {SCORE: score, LOSS: 1 - chances[np.arange(len(score)), places]}

    def _predict(self, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
        """Return scores and, for a classifier, each class's chance."""
        classes = np.asarray(getattr(self.estimator, "classes_", []))
        if not len(classes):
            return response_scores(self.estimator, X), None
        if hasattr(self.estimator, "predict_proba"):
            chances = np.asarray(self.estimator.predict_proba(X), dtype=float)
            return chances[:, 1] if len(classes) == 2 else chances.max(axis=1), chances
        chances = 1.0 * (np.reshape(self.estimator.predict(X), (-1, 1)) == classes)
        score = response_scores(self.estimator, X) if len(classes) == 2 else chances.argmax(axis=1)
        return 1.0 * score, chances

    def _numbers(self, truth: nw.Series | np.ndarray) -> np.ndarray:
        try:
            return truth if isinstance(truth, np.ndarray) else read_numbers(truth)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"The outcome {self.outcome!r} must hold numbers, as the estimator predicts them."
            ) from error

    def _class_places(self, truth: nw.Series | np.ndarray) -> np.ndarray:
        """Return each outcome's place among the classes, -2 for another, and -1 for a blank."""
        classes = self.estimator.classes_
        if np.asarray(classes).dtype.kind in "biuf":
            numbers = self._numbers(truth)
            matches = numbers[:, None] == classes
            return np.where(matches.any(axis=1), matches.argmax(axis=1), -2 + np.isnan(numbers))
        if isinstance(truth, np.ndarray):
            raise ValueError(
                "The estimator's classes are text. Pass a data frame with the outcome."
            )
        places = {name: place for place, name in enumerate(level_names(list(classes)))}
        text = read_text(truth)
        return text.per_row(np.array([places.get(x, -2) for x in text.names]), -1).astype(int)


def _has_blanks(column: nw.Series | np.ndarray) -> bool:
    return bool((np.isnan(column) if isinstance(column, np.ndarray) else column.is_null()).any())
