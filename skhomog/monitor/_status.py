"""What a monitor says after a batch."""

from dataclasses import dataclass
from typing import Any, Literal

from skhomog._diagnostics import ReportWarning
from skhomog._render import Headline, ListSection, Paragraph, Result, Section, plain_name
from skhomog._utils import count_of, shorten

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
        Whether the stream has changed, within the budget of false alarms.
    unusual : bool
        Whether there is an alarm, or the batch stands out alone. That happens by chance too.
    columns : list
        The columns responsible, the clearest first. It is empty if all is calm.
    changes : list of str
        What changed in each, from the baseline's rows to those since the change.
    since : int or None
        The batch at which the change seems to have begun.
    evidence : float
        In multiples of the alarm line.
    note : str
        What else a reader should know.
    warnings : tuple of ReportWarning
        The diagnostics that the update issued as warnings.

    Examples
    --------
    >>> from skhomog import DriftMonitor
    >>> monitor = DriftMonitor(random_state=0).fit([0.0] * 200)
    >>> monitor.update([1.0] * 50)
    Alarm at batch 1 (50 rows): the stream has changed since batch 1.
      0: constant: 0 -> 1
    Call accept() if this is the new normal.
    """

    batch: int
    n_rows: int
    alarm: bool
    unusual: bool
    columns: list[Any]
    changes: list[str]
    since: int | None
    evidence: float
    note: str
    warnings: tuple[ReportWarning, ...] = ()

    @property
    def state(self) -> Literal["calm", "unusual", "alarm"]:
        """The outcome in a word."""
        return "alarm" if self.alarm else "unusual" if self.unusual else "calm"

    def _sections(self) -> list[Section]:
        return [
            Headline(self._heading(), self.alarm),
            ListSection("", self._changes()),
            Paragraph(self.note, is_aside=True),  # It repeats any warning.
        ]

    def _entries(self) -> dict[str, Any]:
        columns = list(map(plain_name, self.columns))
        return {"state": self.state} | super()._entries() | {"columns": columns}

    def _heading(self) -> str:
        text = f"{self.state.capitalize()} at batch {self.batch:,} ({count_of(self.n_rows, 'row')})"
        return (
            f"{text}: the stream has changed since batch {self.since:,}."
            if self.alarm
            else f"{text}."
        )

    def _changes(self) -> list[str]:
        texts = [f"{shorten(x)}: {y}" for x, y in zip(self.columns, self.changes, strict=True)]
        n_more = len(texts) - _MAX_PRINTED
        return texts[:_MAX_PRINTED] + [f"and {n_more:,} more in status.columns"] * (n_more > 0)
