"""What a monitor says after a batch, as data, text, HTML and JSON."""

from dataclasses import dataclass
from typing import Any, Literal

from skhomog._compat import Stored
from skhomog._wording import count_of, shorten
from skhomog.report import escape_text, plain_name, wrap, write_box, write_page

FORMAT_VERSION = 1
_MAX_PRINTED = 6  # columns


@dataclass(frozen=True, repr=False)
class DriftStatus(Stored, stored_as="DriftStatus"):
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

    @property
    def state(self) -> Literal["calm", "unusual", "alarm"]:
        """The outcome in a word."""
        return "alarm" if self.alarm else "unusual" if self.unusual else "calm"

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes and the ``state`` as strict JSON, with a ``format_version``.

        Returns
        -------
        dict
            Built-in types only, with no NaN or infinity.
        """
        columns = {"columns": list(map(plain_name, self.columns)), "changes": list(self.changes)}
        return {"format_version": FORMAT_VERSION, "state": self.state} | vars(self) | columns

    def to_html(self) -> str:
        """Return a page to save and send. It is one file, and loads nothing from elsewhere.

        Returns
        -------
        str
            An HTML document, in ASCII.
        """
        return write_page(self._repr_html_())

    def __repr__(self) -> str:
        changes = [line for text in self._changes() for line in wrap(text, "  ", 4)]
        return "\n".join([self._heading(), *changes, *wrap(self.note)])

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{escape_text(text)}</li>" for text in self._changes())
        parts = [
            f"<ul>{items}</ul>" * bool(items),
            f'<p style="opacity:0.75">{escape_text(self.note)}</p>' * bool(self.note),
        ]
        return write_box(self._heading(), self.alarm, parts)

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
