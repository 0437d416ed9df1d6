"""All that a fitted monitor holds. Each step returns a new state, so none is left half done."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from skhomog._compat import Stored
from skhomog._data import MAX_ROWS, Rows
from skhomog.monitor._findings import Findings, gather_findings, write_status
from skhomog.monitor._intake import Awaiting, Batch, Intake
from skhomog.monitor._labels import Label, note_missing, write_label
from skhomog.monitor._record import Entry, History
from skhomog.monitor._series import WHOLE
from skhomog.monitor._sketches import Sketch
from skhomog.monitor._status import DriftStatus
from skhomog.monitor._watch import Alarm, Period, Watch

_MAX_KEPT_ROWS = MAX_ROWS // 2  # of a batch, so that the kept rows come from more than one
# The batches and rows whose outcomes may yet come: two years of days, and 30 MB for two classes.
_MAX_AWAITING, _MAX_AWAITING_ROWS = 1000, 1_000_000


@dataclass(frozen=True, eq=False)
class Stream(Stored, stored_as="Stream"):
    """The watches, some rows to describe changes from, and the record."""

    intake: Intake
    watches: list[Watch]  # of the inputs, and of any outcomes
    baseline: Rows  # the last calm ones
    recent: Rows
    seed: int
    history: History = field(default_factory=lambda: History([]))
    status: DriftStatus | None = None  # of the newest batch
    faults: dict[Hashable, str] = field(default_factory=dict)  # in its columns
    accepted: dict[Hashable, str] = field(default_factory=dict)  # such faults
    # By batch, with what its inputs showed.
    awaiting: dict[int, tuple[Awaiting, Findings]] = field(default_factory=dict)

    @property
    def n_batches(self) -> int:
        """The number of the newest batch."""
        return self.history.entries[-1].batch if self.history.entries else 0

    def take_batch(self, table: Any, label: Label | None) -> tuple[Self, DriftStatus]:
        """Judge a batch, in place of any that has its label."""
        entry = label and self.history.find(label)
        number = entry.batch if entry else self.n_batches + 1
        label, rng = label or Label(number), np.random.default_rng([self.seed, number])
        state = self if entry else self._learn_rows()
        batch = self.intake.read(table, number, state.baseline, rng)
        faults = {key: x for key, x in batch.faults.items() if self.accepted.get(key) != x}
        others = state.recent.take(np.flatnonzero(state.recent.batches != number))
        # In random order, since the oldest batch loses its first rows.
        drawn = batch.rows.take(rng.permutation(batch.n_rows)[:_MAX_KEPT_ROWS])
        state = replace(state, recent=others.then(drawn).take(slice(-MAX_ROWS, None)))

        period = Period(number, label, self._sketch(batch))
        alarms = dict.fromkeys(faults, Alarm("broken", number, label))
        state, findings = state._judge(0, replace(period, alarms=alarms), faults, state.recent, rng)
        gap = note_missing([each.label for each in self.watches[0].up_to(period)])
        findings = findings._replace(note=gap, failure=batch.failure)
        if batch.awaiting is not None:
            state = state._await(number, batch.awaiting, findings)
        if number >= self.n_batches:
            state = replace(state, faults=faults)
        return state._conclude(period, batch.rows, batch.n_rows, findings, rng)

    def take_outcomes(self, label: Label, y: Any) -> tuple[Self, DriftStatus]:
        """Judge the outcomes of an earlier batch."""
        if not self.intake.outcomes:
            raise ValueError(
                "The monitor watches no outcome. Name its column in outcome, and fit again."
            )
        if (entry := self.history.find(label)) is None:
            raise ValueError(f"No batch has the period {label.value!r}. Pass one from history_.")
        if entry.batch not in self.awaiting:
            raise ValueError(
                f"The rows of {write_label(label.value)} are not kept. Send that batch again with "
                "its outcomes, under the same period."
            )
        awaiting, findings = self.awaiting[entry.batch]
        rows = self.intake.read_outcomes(y, awaiting, entry.batch)
        sketch = Sketch.of(rows, [True] * rows.values.shape[1], self.watches[0].related)
        period, rng = (
            Period(entry.batch, entry.label, sketch),
            np.random.default_rng([self.seed, entry.batch]),
        )
        return self._conclude(period, rows, entry.n_rows, findings, rng)

    def accept(self) -> Self:
        """Take the present alarms as normal."""
        starts = [x.number for watch in self.watches for x in watch.periods[-1].alarms.values()]
        if not (self.n_batches and starts):
            return self
        # An empty batch is never the new normal: the next one is an alarm again.
        faults = {key: text for key, text in self.faults.items() if key != WHOLE}
        rows = self.recent.since(max(starts))
        return replace(
            self,
            watches=[watch.accept() for watch in self.watches],
            baseline=rows if len(rows) else self.baseline,
            accepted=self.accepted | faults,
        )

    def _learn_rows(self) -> Self:
        """Add the newest batch to the baseline if it was calm, now that another follows it."""
        if self.status is None or self.status.unusual:
            return self
        rows = self.baseline.then(self.recent.since(self.n_batches))
        return replace(self, baseline=rows.take(slice(-MAX_ROWS, None)))

    def _sketch(self, batch: Batch) -> Sketch:
        pairs = enumerate(self.intake.reader.is_optional)
        is_optional = [x or place in batch.faults or not batch.n_rows for place, x in pairs]
        return Sketch.of(batch.rows, is_optional, self.watches[0].related)

    def _judge(
        self,
        which: int,
        period: Period,
        faults: dict[Hashable, str],
        rows: Rows,
        rng: np.random.Generator,
    ) -> tuple[Self, Findings]:
        """Give a period to one of the watches. Its changes are described from ``rows``."""
        watches = list(self.watches)
        look = watches[which].look(period)
        watches[which] = watches[which].add(
            replace(period, alarms=look.alarms, unusual=frozenset(look.unusual))
        )
        findings = gather_findings(
            look, period, self.intake.reader, self.baseline, rows, faults, rng
        )
        drifted = watches[which].find_drifted(period.number)
        return replace(self, watches=watches), findings._replace(drifted=drifted)

    def _await(self, number: int, awaiting: Awaiting, findings: Findings) -> Self:
        kept = sorted((self.awaiting | {number: (awaiting, findings)}).items())[-_MAX_AWAITING:]
        sizes = np.cumsum([len(each.drawn) for _, (each, _) in reversed(kept)])
        return replace(self, awaiting=dict(kept[-np.count_nonzero(sizes <= _MAX_AWAITING_ROWS) :]))

    def _conclude(
        self, period: Period, rows: Rows, n_rows: int, inputs: Findings, rng: np.random.Generator
    ) -> tuple[Self, DriftStatus]:
        """Add what any outcomes show to what a batch's inputs did, and record the status."""
        state, outcomes, found = self, self.intake.outcomes, [inputs]
        if outcomes and period.sketch.sizes[outcomes[0]]:
            state, findings = self._judge(1, period, {}, rows.thin(rng), rng)
            found.append(findings._replace(loss=self.intake.mean_loss(rows)))
        elif outcomes and 0 < (last := self.watches[1].periods[-1]).number < period.number:
            # An alarm in the outcomes stands until later ones show that it has ended.
            texts = dict.fromkeys(
                last.alarms, f"as of the outcomes of {write_label(last.label.value)}"
            )
            found.append(Findings(last.alarms, texts, bool(last.alarms), 0 * inputs.moves))
        status = write_status(period, n_rows, found, self.intake)
        entry = Entry.of(status, period.label, np.max([each.moves for each in found], axis=0))
        newest = status if period.number >= self.n_batches else self.status
        return replace(state, history=state.history.add(entry), status=newest), status
