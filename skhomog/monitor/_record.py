"""A monitor's record of its batches, as a table and as a figure."""

from dataclasses import dataclass
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np

from skhomog._compat import Stored, store_as
from skhomog._data import as_table
from skhomog._render import import_pyplot, plain_text
from skhomog._utils import shorten
from skhomog.monitor._labels import Label, write_label
from skhomog.monitor._status import DriftStatus

MAX_BATCHES = 10_000  # covers a year of hourly batches, and bounds a stored monitor's size
_MAX_DRAWN_COLUMNS = 25  # More would make the figure too tall to read at a glance.
_MAX_EVIDENCE = 1e4  # The plot is clipped here, or one alarm would flatten all else on its axis.
_TENTHS = 10  # Moves are stored in tenths, which fit a byte and are fine enough for a colour.
_N_TICKS = 6  # dates that fit along the axis


@store_as("HistoryEntry")
class Entry(NamedTuple):
    """What is kept of a status."""

    batch: int
    label: Label
    n_rows: int
    state: str
    reason: str | None
    evidence: float
    since: Any
    columns: list[Any]
    loss: float | None
    moves: bytes  # by column, in tenths of the limit of a broken batch
    expected_loss: float | None = None

    @classmethod
    def of(cls, status: DriftStatus, label: Label, moves: np.ndarray) -> Self:
        """Return the entry of a status."""
        tenths = (_TENTHS * moves).clip(0, 255).astype(np.uint8).tobytes()
        verdict = status.state, status.reason, status.evidence, status.since, list(status.columns)
        return cls(
            status.batch, label, status.n_rows, *verdict, status.loss, tenths, status.expected_loss
        )


@dataclass(frozen=True, eq=False)
class History(Stored, stored_as="BatchHistory"):
    """An entry for each batch, in the order in which they first came."""

    entries: list[Entry]

    @property
    def n_batches(self) -> int:
        """The number of the batch that came last."""
        return self.entries[-1].batch if self.entries else 0

    def find(self, label: Label) -> Entry | None:
        """Return the entry of a period, if there is one."""
        return next((x for x in reversed(self.entries) if x.label.key == label.key), None)

    def free_label(self) -> Label:
        """Label a batch that came without one: its number, or the next that is not in use."""
        taken = {each.label.value for each in self.entries}
        return Label(next(x for x in count(self.n_batches + 1) if x not in taken))

    def add(self, entry: Entry) -> Self:
        """Return the history with an entry, in place of any of its batch."""
        entries = [each for each in self.entries if each.batch != entry.batch] + [entry]
        return type(self)(sorted(entries, key=attrgetter("batch"))[-MAX_BATCHES:])

    def table(self, library: Any) -> Any:
        """Return the table that ``history_`` shows."""
        entries, periods = self.entries, [each.label.value for each in self.entries]
        are_numbers = all(isinstance(x, int) for x in (*periods, *(x.since or 0 for x in entries)))
        fields = {
            "batch": ([x.batch for x in entries], int),
            "period": (periods, int if are_numbers else object),
            "n_rows": ([x.n_rows for x in entries], int),
            "state": ([x.state for x in entries], object),
            "alarm": ([x.state == "alarm" for x in entries], bool),
            "unusual": ([x.state != "calm" for x in entries], bool),
            "reason": ([x.reason or "" for x in entries], object),
            "evidence": ([x.evidence for x in entries], float),
            "since": ([x.since or 0 for x in entries], int)
            if are_numbers
            else (["" if x.since is None else x.since for x in entries], object),
            "columns": ([list(x.columns) for x in entries], object),
            "loss": ([x.loss for x in entries], float),
            "expected_loss": ([x.expected_loss for x in entries], float),
        }
        return as_table({name: np.fromiter(*field) for name, field in fields.items()}, library)

    def draw(self, names: list[Any]) -> Any:
        """Draw the evidence over time and, below it, how far each column stood out."""
        if not self.entries:
            raise ValueError("There is nothing to draw yet. Call update with a batch first.")
        moves = np.array([np.frombuffer(each.moves, np.uint8) for each in self.entries])
        is_named = np.array([[name in each.columns for name in names] for each in self.entries])
        weight = 255 * is_named.sum(axis=0) + moves.max(axis=0)
        shown = np.sort(np.argsort(-weight, kind="stable")[:_MAX_DRAWN_COLUMNS])
        heights = 2.4, 0.6 + 0.22 * len(shown)
        figure, (top, bottom) = import_pyplot().subplots(
            2,
            sharex=True,
            height_ratios=heights,
            figsize=(10, sum(heights) + 0.6),
            layout="constrained",
        )
        batches, states = map(
            np.array, zip(*((x.batch, x.state) for x in self.entries), strict=True)
        )
        evidence = np.clip([each.evidence for each in self.entries], 0.1, _MAX_EVIDENCE)
        top.plot(batches, evidence, color="grey", linewidth=1)
        top.axhline(1, color="C3", linestyle="--", linewidth=1, label="alarm line")
        for state, marker, colour in ("unusual", "^", "C1"), ("alarm", "o", "C3"):
            chosen = states == state
            top.plot(batches[chosen], evidence[chosen], marker, color=colour, ms=4, label=state)
        top.set(yscale="log", ylabel="Evidence of a change")
        top.legend(ncols=3, loc="lower left", bbox_to_anchor=(0, 1), frameon=False)

        edges = batches[0] - 0.5, batches[-1] + 0.5, len(shown) - 0.5, -0.5
        image = bottom.imshow(
            moves[:, shown].T / _TENTHS,
            "Blues",
            vmin=0,
            vmax=1,
            aspect="auto",
            extent=edges,
            interpolation="nearest",
        )
        lines, places = np.nonzero(is_named[:, shown])
        bottom.plot(batches[lines], places, ".", color="C1", ms=3)
        bottom.set_yticks(range(len(shown)), [plain_text(shorten(names[j])) for j in shown])
        bottom.set_xlabel("Period (a dot marks a column that was named)")
        ticked = self.entries[:: -(len(batches) // -_N_TICKS)]
        labels = [plain_text(write_label(x.label.value).removeprefix("batch ")) for x in ticked]
        bottom.set_xticks([each.batch for each in ticked], labels)
        figure.colorbar(image, ax=bottom, label="Move\n(1 is broken)", pad=0.01, aspect=12)
        return figure
