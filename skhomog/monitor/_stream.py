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
from skhomog.monitor._outlook import foretell_loss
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
    scored: Rows | None = None  # of the reference, with their losses
    history: History = field(default_factory=lambda: History([]))
    status: DriftStatus | None = None  # of the newest batch
    faults: dict[Hashable, str] = field(default_factory=dict)  # in its columns
    accepted: dict[Hashable, str] = field(default_factory=dict)  # such faults
    # By batch, with what its inputs showed, and then any outcomes.
    awaiting: dict[int, tuple[Awaiting, list[Findings]]] = field(default_factory=dict)

    @property
    def newest(self) -> Period:
        """The latest batch, or the reference's last period."""
        return self.watches[0].periods[-1]

    def take_batch(self, table: Any, label: Label | None) -> tuple[Self, DriftStatus]:
        """Judge a batch, in place of any that has its label."""
        entry = label and self.history.find(label)
        number = entry.batch if entry else self.history.n_batches + 1
        label, rng = label or self.history.free_label(), np.random.default_rng([self.seed, number])
        batch = self.intake.read(table, number, self.baseline, rng)
        period = self._open_period(batch, number, label)
        earlier = self.watches[0].before(period)
        faults = {key: x for key, x in batch.faults.items() if self.accepted.get(key) != x}
        # An empty batch cannot show that an alarm has ended.
        texts = dict.fromkeys(() if batch.n_rows else earlier[-1].alarms, "as before") | faults
        period = replace(period, alarms=dict.fromkeys(texts, Alarm("broken", number, label)))

        # In random order, since the oldest batch loses its first rows.
        state, rows = self, batch.rows.take(rng.permutation(batch.n_rows)[:_MAX_KEPT_ROWS])
        if number >= self.newest.number and not self.watches[0].is_backfill(period):
            state = self._advance(batch, rows, number, faults)
            rows = state.recent
        state, inputs = state._judge(0, [*earlier, period], texts, rows, rng)
        gap = note_missing([*(each.label for each in earlier), label])
        found = [inputs._replace(note=gap, failure=batch.failure)]
        if batch.awaiting is None:
            return state._record(period, batch.n_rows, found)
        if period.sketch.sizes[self.intake.outcomes[0]]:
            state, findings = state._judge_outcomes(replace(period, alarms={}), batch.rows, rng)
            found.append(findings)
        else:
            expected = foretell_loss(self.scored, batch.rows, self.intake, rng)
            found = [found[0]._replace(expected_loss=expected)]
            if number in self.awaiting:  # A retry keeps the outcomes that came since.
                found += self.awaiting[number][1][1:]
        return state._await(number, batch.awaiting, found)._record(period, batch.n_rows, found)

    def take_outcomes(self, label: Label, y: Any) -> tuple[Self, DriftStatus]:
        """Judge the outcomes of an earlier batch."""
        if not self.intake.outcomes:
            raise ValueError("The monitor has no outcome. Name that column, and fit it again.")
        if (entry := self.history.find(label)) is None:
            raise ValueError(f"No batch has the period {label.value!r}. Pass one from history_.")
        if entry.batch not in self.awaiting:
            raise ValueError(
                f"The rows of {write_label(label.value)} are not kept. Send that batch again with "
                "its outcomes, under the same period."
            )
        awaiting, (inputs, *_) = self.awaiting[entry.batch]
        rows = self.intake.read_outcomes(y, awaiting, entry.batch)
        sketch = Sketch.of(rows, [True] * rows.values.shape[1], self.watches[0].related)
        period = Period(entry.batch, entry.label, sketch)
        rng = np.random.default_rng([self.seed, entry.batch])
        state, findings = self._judge_outcomes(period, rows, rng)
        state = state._await(entry.batch, awaiting, [inputs, findings])
        if self.newest.number in state.awaiting:  # The present state may rest on these outcomes.
            latest, found = state.awaiting[self.newest.number]
            found = state._recall_outcomes(self.newest, found)
            state = replace(
                state, status=write_status(self.newest, latest.n_rows, found, self.intake)
            )
        return state._record(period, entry.n_rows, [inputs, findings])

    def accept(self) -> Self:
        """Take the present alarms as normal."""
        starts = [x.number for watch in self.watches for x in watch.periods[-1].alarms.values()]
        if not (self.history.entries and starts):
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

    def _open_period(self, batch: Batch, number: int, label: Label) -> Period:
        pairs = enumerate(self.intake.reader.is_optional)
        is_optional = [x or place in batch.faults or not batch.n_rows for place, x in pairs]
        sketch = Sketch.of(batch.rows, is_optional, self.watches[0].related)
        for old in self.watches[0].periods:
            # The same rows again are still accepted, if they were.
            if old.number == number and old.sketch.load.fingerprint == sketch.load.fingerprint:
                return replace(old, label=label, sketch=sketch, alarms={}, unusual=frozenset())
        return Period(number, label, sketch)

    def _advance(self, batch: Batch, drawn: Rows, number: int, faults: dict[Hashable, str]) -> Self:
        """Make a batch the newest. A calm one before it joins the baseline."""
        baseline, recent = self.baseline, self.recent
        if number > self.newest.number and self.status is not None and not self.status.unusual:
            baseline = baseline.then(recent.since(self.newest.number)).take(slice(-MAX_ROWS, None))
        recent = recent.take(np.flatnonzero(recent.batches != number)).then(drawn)
        # A column that has come back is missed again if it goes.
        accepted = {k: x for k, x in self.accepted.items() if k in batch.faults or not batch.n_rows}
        recent = recent.take(slice(-MAX_ROWS, None))
        return replace(self, baseline=baseline, recent=recent, faults=faults, accepted=accepted)

    def _judge(
        self,
        which: int,
        periods: list[Period],
        faults: dict[Hashable, str],
        rows: Rows,
        rng: np.random.Generator,
    ) -> tuple[Self, Findings]:
        """Give the last period to one of the watches. Its changes are described from ``rows``."""
        watches, period = list(self.watches), periods[-1]
        look = watches[which].look(periods)
        watches[which] = watches[which].add(
            replace(period, alarms=look.alarms, unusual=frozenset(look.unusual))
        )
        findings = gather_findings(
            look, period, self.intake.reader, self.baseline, rows, faults, rng
        )
        drifted = watches[which].find_drifted(period.number)
        return replace(self, watches=watches), findings._replace(drifted=drifted)

    def _judge_outcomes(
        self, period: Period, rows: Rows, rng: np.random.Generator
    ) -> tuple[Self, Findings]:
        periods = [*self.watches[1].before(period), period]
        state, findings = self._judge(1, periods, {}, rows.thin(rng), rng)
        return state, findings._replace(loss=self.intake.mean_loss(rows))

    def _await(self, number: int, awaiting: Awaiting, found: list[Findings]) -> Self:
        kept = sorted((self.awaiting | {number: (awaiting, found)}).items())[-_MAX_AWAITING:]
        sizes = np.cumsum([len(each.drawn) for _, (each, _) in reversed(kept)])
        return replace(self, awaiting=dict(kept[-np.count_nonzero(sizes <= _MAX_AWAITING_ROWS) :]))

    def _recall_outcomes(self, period: Period, found: list[Findings]) -> list[Findings]:
        """Add any alarm in earlier outcomes to a batch whose own have not come."""
        last = self.watches[-1].periods[-1]
        if len(found) == len(self.watches) or not 0 < last.number < period.number:
            return found
        texts = dict.fromkeys(last.alarms, f"as of the outcomes of {write_label(last.label.value)}")
        return [*found, Findings(last.alarms, texts, bool(last.alarms), 0 * found[0].moves)]

    def _record(
        self, period: Period, n_rows: int, found: list[Findings]
    ) -> tuple[Self, DriftStatus]:
        status = write_status(period, n_rows, self._recall_outcomes(period, found), self.intake)
        entry = Entry.of(status, period.label, np.max([each.moves for each in found], axis=0))
        newest = status if period.number == self.newest.number else self.status
        return replace(self, history=self.history.add(entry), status=newest), status
