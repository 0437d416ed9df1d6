"""What a monitor says after a batch."""

from dataclasses import dataclass, field
from typing import Any, Literal

from skhomog._diagnostics import ReportWarning
from skhomog._render import Headline, ListSection, Paragraph, Result, Section, plain_name
from skhomog._utils import count_of, list_names, shorten
from skhomog.monitor._labels import write_label

_MAX_PRINTED = 6  # columns, so that a status fits a log or a chat message


@dataclass(frozen=True, repr=False)
class DriftStatus(Result, stored_as="DriftStatus"):
    """The outcome of :meth:`DriftMonitor.update <skhomog.DriftMonitor.update>`.

    It prints in a few lines, shows as HTML in a notebook, and can be pickled.

    Attributes
    ----------
    batch : int
        The batch's number, from 1.
    n_rows : int
        Its rows.
    alarm : bool
        Whether it is broken, or the stream has drifted.
    unusual : bool
        Whether there is an alarm, or the batch comes near one. That happens by chance too.
    columns : list
        The columns responsible, the clearest first. It is empty if all is calm, or if only the
        batch as a whole is at fault.
    changes : list of str
        What changed in each, from the last calm rows to those since the change.
    since : label or None
        The period in which the earliest of those changes seems to have begun.
    evidence : float
        In multiples of the alarm line.
    note : str
        What else a reader should know.
    warnings : tuple of ReportWarning
        The diagnostics that the update issued as warnings.
    period : label
        The label that the batch was given, or else its number.
    reason : {"broken", "drift"} or None
        Why there is an alarm: a batch far from what was expected, or smaller misses that persist.
    column_since : dict
        For each of ``columns``, the period in which its own change began.
    batch_change : str
        What is wrong with the batch as a whole: its size, or repeated rows.
    drifted : list
        The columns that now lie far from the reference, however slowly they moved.
    loss : float or None
        The model's mean loss, once the batch's outcomes are known.
    loss_change : {"worse", "same", "better"} or None
        That loss beside the reference's. Only a worse one is an alarm.
    expected_loss : float or None
        The loss to expect of a batch that came without its outcomes, if they depend on the inputs
        as in the reference. It is None if the reference has too few rows like the batch's.

    Examples
    --------
    >>> from skhomog import DriftMonitor
    >>> monitor = DriftMonitor(random_state=0).fit([0.0] * 200)
    >>> monitor.update([1.0] * 50, period="2026-03-02")
    Alarm at 2026-03-02 (50 rows): broken since 2026-03-02.
    Check where the batch came from, starting with what changed:
      0: constant: 0 -> 1
    Call accept() if this is the new normal.
    """

    batch: int
    n_rows: int
    alarm: bool
    unusual: bool
    columns: list[Any]
    changes: list[str]
    since: Any
    evidence: float
    note: str
    warnings: tuple[ReportWarning, ...] = ()
    period: Any = None
    reason: Literal["broken", "drift"] | None = None
    column_since: dict[Any, Any] = field(default_factory=dict)
    batch_change: str = ""
    drifted: list[Any] = field(default_factory=list)
    loss: float | None = None
    loss_change: Literal["worse", "same", "better"] | None = None
    expected_loss: float | None = None

    @property
    def state(self) -> Literal["calm", "unusual", "alarm"]:
        """The outcome in a word."""
        return "alarm" if self.alarm else "unusual" if self.unusual else "calm"

    def _sections(self) -> list[Section]:
        drifted = [name for name in self.drifted if name not in self.columns]
        far = "Far from the original reference, after a slow or an accepted change"
        is_better = self.loss_change == "better"
        return [
            Headline(self._heading(), self.alarm),
            Paragraph(self._next_step(drifted)),
            ListSection("", self._changes()),
            Paragraph("The model's loss is better than in the reference." * is_better),
            Paragraph(self._outlook()),
            Paragraph(f"{far}: {list_names(drifted)}." if drifted else ""),
            Paragraph(self.note, is_aside=True),  # It repeats any warning.
        ]

    def _entries(self) -> dict[str, Any]:
        names = {key: list(map(plain_name, getattr(self, key))) for key in ("columns", "drifted")}
        dates = {str(name): since for name, since in self.column_since.items()}
        return {"state": self.state} | super()._entries() | names | {"column_since": dates}

    def _heading(self) -> str:
        period, n_rows = write_label(self.period), count_of(self.n_rows, "row")
        text = f"{self.state.capitalize()} at {period} ({n_rows})"
        reason = "broken" if self.reason == "broken" else "drifting"
        return f"{text}: {reason} since {write_label(self.since)}." if self.alarm else f"{text}."

    def _next_step(self, drifted: list[Any]) -> str:
        if self.alarm:
            return "Check where the batch came from, starting with what changed:"
        if self.unusual:
            return "Look at what changed when you have time:"
        return "Nothing is urgent." if drifted or self.warnings else "Nothing needs doing."

    def _outlook(self) -> str:
        if self.expected_loss is None or self.loss is not None:
            return ""
        return f"The model's expected loss is {self.expected_loss:.3g}, until the outcomes come."

    def _changes(self) -> list[str]:
        texts = [f"the batch: {self.batch_change}"] * bool(self.batch_change)
        for name, change in zip(self.columns, self.changes, strict=True):
            since = self.column_since[name]
            own = f" (since {write_label(since)})" * (since != self.since)
            texts.append(f"{shorten(name)}{own}: {change}")
        n_more = len(texts) - _MAX_PRINTED
        return texts[:_MAX_PRINTED] + [f"and {n_more:,} more in status.columns"] * (n_more > 0)
