"""Read a batch as the reference was read, with the columns that its dates and a model add."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skhomog._compat import Stored, store_as
from skhomog._data import MAX_ROWS, Reader, Rows, one_per_row, split_columns
from skhomog._utils import shorten
from skhomog.monitor._calendar import CalendarPart
from skhomog.monitor._series import WHOLE
from skhomog.performance import Model, Prediction

_MAX_ERROR = 400  # characters of the estimator's error, which may quote a whole table


@store_as("NewColumn")
class NewColumn(NamedTuple):
    """Stands for a column that the reference lacks, where others give a place."""

    name: Any


@store_as("Awaiting")
class Awaiting(NamedTuple):
    """What is kept of a batch so that its outcomes can be scored later."""

    n_rows: int
    drawn: np.ndarray  # the places of the rows that were kept
    prediction: Prediction | None


class Batch(NamedTuple):
    """A batch as it was read."""

    rows: Rows  # An empty batch has one blank row, which counts for nothing.
    faults: dict[Hashable, str]  # what could not be read, by a column's place, or WHOLE
    failure: str = ""  # of the estimator
    awaiting: Awaiting | None = None

    @property
    def n_rows(self) -> int:
        """The rows that it came with."""
        return 0 if WHOLE in self.faults else len(self.rows)


@dataclass(frozen=True)
class Intake(Stored, stored_as="Intake"):
    """How the reference was read."""

    reader: Reader
    calendar: list[CalendarPart]
    model: Model | None
    outcomes: list[int]  # the places of any outcome, and of its loss
    known: frozenset[Any] | None  # all the reference's columns, if they were recorded

    def read(self, table: Any, number: int, baseline: Rows, rng: np.random.Generator) -> Batch:
        """Read a batch. What is wrong with its columns is recorded, and is no error."""
        if not (given := split_columns(table)):
            blank = np.full((1, len(self.reader.names)), np.nan, dtype=np.float32)
            return Batch(Rows(blank, {}, {}, np.array([number])), {WHOLE: "no rows"})
        added, prediction, failure = self._read_dates(given), None, ""
        try:
            if self.model is not None:
                prediction = self.model.predict(table, given)
                added |= self.model.columns(prediction, given)
        except Exception as error:  # A batch that breaks the model is the one most worth a look.
            notes = " ".join(getattr(error, "__notes__", []))
            failure = f"{notes} {type(error).__name__}: {shorten(error, _MAX_ERROR)}".strip()
        rows, unread = self.reader.read(given | added, number)
        self.reader.restore_digits(rows, given, baseline, rng)
        new = [] if self.known is None else [name for name in given if name not in self.known]
        faults: dict[Hashable, str] = dict(unread.items())
        faults.update((NewColumn(name), "not in the reference") for name in new)
        awaiting = None
        if self.outcomes:
            drawn = np.sort(rng.permutation(len(rows))[:MAX_ROWS]).astype(np.int32)
            if prediction is not None:
                score, chances = prediction
                prediction = score[drawn], None if chances is None else chances[drawn]
            awaiting = Awaiting(len(rows), drawn, prediction)
        return Batch(rows, faults, failure, awaiting)

    def read_outcomes(self, y: Any, awaiting: Awaiting, number: int) -> Rows:
        """Return the kept rows of a batch, blank but for their outcome and its loss."""
        name = self.reader.names[self.outcomes[0]]
        columns = {name: one_per_row("y", y, awaiting.n_rows)[awaiting.drawn]}
        if self.model is not None and awaiting.prediction is not None:
            columns |= self.model.columns(awaiting.prediction, columns)
        reader = replace(self.reader, is_optional=[True] * len(self.reader.names))
        rows, faults = reader.read(columns, number)
        if faults:
            raise ValueError(f"The outcome {name!r} {faults[self.outcomes[0]]}")
        if rows.is_blank(self.outcomes[0]).all():
            raise ValueError("y is all blank. Call add_outcomes once some outcomes are known.")
        return rows

    def mean_loss(self, rows: Rows) -> float | None:
        """Return the model's mean loss in the rows that have one."""
        losses = rows.values[:, self.outcomes[1:]].astype(float)
        if np.isnan(losses).all():
            return None
        return float(np.nanmean(losses) + self.reader.centres.get(self.outcomes[1], 0))

    def name(self, key: Any) -> Any:
        """Return the name of a column, given its place or what stands for it."""
        return key.name if isinstance(key, NewColumn) else self.reader.names[key]

    def _read_dates(self, given: dict[Any, Any]) -> dict[Any, np.ndarray]:
        try:
            return {x.name: x.read(given[x.column]) for x in self.calendar if x.column in given}
        except ValueError:  # The column no longer holds dates, which the reader will report.
            return {}
