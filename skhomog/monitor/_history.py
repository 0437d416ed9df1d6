"""A monitor's record of its batches, as a table and as a figure."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skhomog._compat import Stored
from skhomog._data import as_table
from skhomog._render import import_pyplot, plain_text
from skhomog._utils import shorten
from skhomog.monitor._status import DriftStatus

MAX_BATCHES = 10_000  # covers a year of hourly batches, and bounds a stored monitor's size
_STATES = np.array(["calm", "unusual", "alarm"], dtype=object)
_RECORD = np.dtype(
    [("batch", "i4"), ("n_rows", "i8"), ("state", "i1"), ("since", "i4"), ("evidence", "f4")]
)
_MAX_DRAWN_COLUMNS = 25  # More would make the figure too tall to read at a glance.
_MAX_EVIDENCE = 1e4  # The plot is clipped here, or one alarm would flatten all else on its axis.
_TENTHS = 10  # Moves are stored in tenths, which fit a byte and are fine enough for a colour.


@dataclass(frozen=True, eq=False)
class History(Stored, stored_as="History"):
    """A line for each batch."""

    records: np.ndarray
    moves: np.ndarray  # by column, in tenths of what is unusual
    is_named: np.ndarray  # likewise

    @classmethod
    def empty(cls, n_columns: int) -> Self:
        """Return the history before any batch."""
        return cls(np.empty(0, _RECORD), *(np.empty((0, n_columns), x) for x in (np.uint8, bool)))

    def add(self, status: DriftStatus, moves: np.ndarray, named: list[int]) -> Self:
        """Return the history with one more batch, and without any past its limit."""
        state = status.alarm + status.unusual
        record = status.batch, status.n_rows, state, status.since or 0, status.evidence
        lines = (
            np.array([record], _RECORD),
            (_TENTHS * moves).clip(0, 255).astype(np.uint8)[None],
            np.isin(np.arange(len(moves)), named)[None],
        )
        pairs = zip((self.records, self.moves, self.is_named), lines, strict=True)
        return type(self)(*(np.concatenate(pair)[-MAX_BATCHES:] for pair in pairs))

    def table(self, names: list[Any], library: Any) -> Any:
        """Return the table that ``history_`` shows."""
        records, states = self.records, self.records["state"]
        named = ([names[j] for j in np.flatnonzero(line)] for line in self.is_named)
        arrays = {
            "batch": records["batch"].astype(int),
            "n_rows": records["n_rows"].astype(int),
            "state": _STATES[states],
            "alarm": states == 2,
            "unusual": states > 0,
            "evidence": records["evidence"].astype(float),
            "since": records["since"].astype(int),
            "columns": np.fromiter(named, object),
        }
        return as_table(arrays, library)

    def draw(self, names: list[Any]) -> Any:
        """Draw the evidence over time and, below it, how far each column stood out."""
        if not len(self.records):
            raise ValueError("There is nothing to draw yet. Call update with a batch first.")
        weight = 255 * self.is_named.sum(axis=0) + self.moves.max(axis=0)
        shown = np.sort(np.argsort(-weight, kind="stable")[:_MAX_DRAWN_COLUMNS])
        heights = 2.4, 0.6 + 0.22 * len(shown)
        figure, (top, bottom) = import_pyplot().subplots(
            2,
            sharex=True,
            height_ratios=heights,
            figsize=(10, sum(heights) + 0.6),
            layout="constrained",
        )
        batches, states = self.records["batch"], self.records["state"]
        evidence = self.records["evidence"].clip(1e-5, _MAX_EVIDENCE)
        top.plot(batches, evidence, color="grey", linewidth=1)
        top.axhline(1, color="C3", linestyle="--", linewidth=1, label="alarm line")
        for state, marker, colour in (1, "^", "C1"), (2, "o", "C3"):
            chosen = states == state
            top.plot(
                batches[chosen], evidence[chosen], marker, color=colour, ms=4, label=_STATES[state]
            )
        top.set(yscale="log", ylabel="Evidence of a change")
        top.legend(ncols=3, loc="lower left", bbox_to_anchor=(0, 1), frameon=False)

        edges = batches[0] - 0.5, batches[-1] + 0.5, len(shown) - 0.5, -0.5
        image = bottom.imshow(
            self.moves[:, shown].T / _TENTHS,
            "Blues",
            vmin=0,
            vmax=2,
            aspect="auto",
            extent=edges,
            interpolation="nearest",
        )
        lines, places = np.nonzero(self.is_named[:, shown])
        bottom.plot(batches[lines], places, ".", color="C1", ms=3)
        bottom.set_yticks(range(len(shown)), [plain_text(shorten(names[j])) for j in shown])
        bottom.set_xlabel("Batch (a dot marks a column that was named)")
        bottom.xaxis.get_major_locator().set_params(integer=True)
        figure.colorbar(image, ax=bottom, label="Move\n(1 is unusual)", pad=0.01, aspect=12)
        return figure
