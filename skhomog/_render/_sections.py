"""The kinds of section that a result is made of. All their text is plain, and never markup."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from skhomog._render._charts import Chart


class Headline(NamedTuple):
    """The answer, in one sentence. It comes first."""

    text: str
    is_alert: bool = False


class Paragraph(NamedTuple):
    """Some sentences. An aside is fainter on a page."""

    text: str
    is_aside: bool = False


class Method(NamedTuple):
    """What was compared and how, and what the result assumes. It comes last."""

    text: str


class WarningSection(NamedTuple):
    """A result's warnings, each with a ``code`` and a ``message``."""

    warnings: Sequence[Any]


class ListSection(NamedTuple):
    """Items under a heading. Without items, nothing is shown."""

    heading: str
    items: Sequence[str]


class Field(NamedTuple):
    """A column of a table."""

    name: str
    is_number: bool = False
    is_printed: bool = True  # If not, only a page has room for it.
    width: int | None = None  # in print, past which a cell loses its middle


class ShareCell(NamedTuple):
    """A share of a's rows and of b's, which a page draws as two bars."""

    a: float
    b: float
    names: tuple[str, str]


class TableSection(NamedTuple):
    """A table under a heading, which is shown even without rows."""

    heading: str
    fields: Sequence[Field]
    rows: Sequence[Sequence[str | ShareCell]]
    source: str = ""  # where to find the rows that there is no room for
    n_printed: int | None = None  # None is all of them
    may_shrink: bool = False  # Fewer may be printed, so that the whole fits on a screen.
    priority: Sequence[int] | None = None  # the rows from the most needed, if not in their order
    note: str = ""

    def leading(self, most: int | None) -> list[Sequence[str | ShareCell]]:
        """Return the most needed rows, in the table's order."""
        priority = range(len(self.rows)) if self.priority is None else self.priority
        return [self.rows[place] for place in sorted(priority[:most])]


class ChartSection(NamedTuple):
    """A row of charts. A figure has them all, a page its histograms and bars, and print none."""

    charts: Sequence[Chart]
    spans: Sequence[int] = ()  # in sixths of a figure's width, if they do not share all of it
    is_on_page: bool = True
    caption: str = ""  # which follows the headline in a figure's title


Section: TypeAlias = (
    Headline | Paragraph | Method | WarningSection | ListSection | TableSection | ChartSection
)
