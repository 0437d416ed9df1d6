"""The pooled rows, column by column, as the explanations read them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from skhomog._data._cells import Notation
from skhomog._data._dates import HOUR, WEEKDAYS, calendar_part
from skhomog._data._encoding import learn_vocabularies, text_lengths
from skhomog._data._kinds import DATE_KINDS, TIMED_KINDS, Kind
from skhomog._data._table import Table
from skhomog._data._text import Text, list_special_values, special_codes
from skhomog._stats import Ranking, rank_together
from skhomog._utils import map_in_threads

T = TypeVar("T")

_MIN_ROWS_FOR_THREADS = 30_000  # On fewer, they would mostly queue for the GIL.
# Of the rows, whose value occurs once, in a column of ids. Below 1, since a few ids may repeat.
_MIN_SINGLE_SHARE = 0.9
# The same, for text that a test largely cannot use. A lower share would also catch ordinary
# categories with a long tail of rare ones.
_MIN_UNREAD_SHARE = 0.4
# Categories from a long list, which more rows would repeat, often occur twice too. So values seen
# once must far outnumber those seen twice.
_SINGLES_PER_DOUBLE = 8
_SINGLES_MARGIN = 100  # on top of that, since in a small table few values repeat anyway


class Words(NamedTuple):
    """The words that each row holds. None stands for all that were seen only once."""

    names: list[str | None]
    indicators: sparse.csr_array  # indicators, with a row for each row and a column for each name


@dataclass
class Column:
    """One column of both samples, as floats: codes for categories, and lengths for free text."""

    name: Any
    kind: Kind
    values: np.ndarray
    categories: list[str] | None = None  # the names of the values 0, 1, ...
    words: Words | None = None  # of free text, or the special values among numbers or dates
    text: Text | None = None
    weights: np.ndarray | None = None  # of the rows, if its figures are weighted
    origin: int = 0  # subtracted from the values, if they are integers too large for a float
    calendar: tuple[str, ...] = ()  # the parts of a date that are compared too
    zone: str = ""  # the time zone of those parts
    is_private: bool = False  # It holds ids, none of which may be written.
    is_named: np.ndarray | None = None  # for each category, if some may not be written

    @property
    def parts(self) -> list["Column"]:
        """The hour and the weekday of a date, each as a column."""
        return [
            Column(
                f"{part} of {self.name}{self.zone_note}",
                Kind.TIME if part == HOUR else Kind.CATEGORY,
                calendar_part(self.values, part, self.zone),
                None if part == HOUR else WEEKDAYS,
                weights=self.weights,
            )
            for part in self.calendar
        ]

    def changed_part(self, aspect: str | None) -> "Column":
        """Return the hour or the weekday, under the date's name, if that is what changed."""
        if aspect is None or aspect not in self.calendar:
            return self
        return replace(self.parts[self.calendar.index(aspect)], name=self.name)

    @property
    def zone_note(self) -> str:
        """What follows "hour" or "weekday", if it is not the local one."""
        return " in UTC" * (self.kind is Kind.ZONED_DATE and not self.zone)

    def can_name(self, values: np.ndarray) -> np.ndarray:
        """Tell which of some values may be written. One that is seen once may identify a person."""
        if self.is_named is not None:
            return self.is_named[values.astype(int)]
        return (self.count(values) > 1) & (not self.is_private)

    def take(self, rows: np.ndarray) -> "Column":
        """Return the column of some rows."""
        words = self.words and Words(self.words.names, self.words.indicators[rows])
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, values=self.values[rows], words=words, text=None, weights=weights)

    def tally(self, is_b: np.ndarray) -> tuple[np.ndarray, Ranking]:
        """Return the distinct values that are not missing, and each sample's weight of them."""
        if self.weights is None:
            return tally(self.values, is_b)
        counted = ~np.isnan(self.values) & (self.weights > 0)
        distinct, places = np.unique(self.values[counted], return_inverse=True)
        sums = (np.bincount(places, (self.weights * x)[counted]) for x in (is_b, ~is_b))
        return distinct, Ranking(*sums)

    def count(self, distinct: np.ndarray) -> np.ndarray:
        """Count the rows of both samples that hold each of some values, whatever their weights."""
        ordered = np.sort(self.values)
        return ordered.searchsorted(distinct, "right") - ordered.searchsorted(distinct)

    def totals(self, is_b: np.ndarray) -> np.ndarray:
        """Return each sample's number of rows, or its total weight."""
        return np.bincount(is_b, self.weights, minlength=2).clip(1e-300)

    def shares(self, indicators: Any, is_b: np.ndarray) -> np.ndarray:
        """Return the mean of one indicator, or of each of several, in a and then in b."""
        sides = np.array([~is_b, is_b]) * (1.0 if self.weights is None else self.weights)
        return ((sides @ indicators).T / self.totals(is_b)).T

    @cached_property
    def is_flag(self) -> bool:
        """Whether it holds no numbers but 0 and 1."""
        is_other = (self.values != 0) & (self.values != 1) & ~np.isnan(self.values)
        return self.kind is Kind.NUMBER and not (is_other.any() or self.origin)

    @property
    def is_date(self) -> bool:
        """Whether the values are seconds since 1970."""
        return self.kind in DATE_KINDS

    @property
    def is_moment(self) -> bool:
        """Whether higher values are later."""
        return self.is_date or self.kind is Kind.TIME

    @property
    def is_timed(self) -> bool:
        """Whether the values are seconds: of dates, times of day or durations."""
        return self.kind in TIMED_KINDS

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers and nothing is missing."""
        return self.kind is Kind.NUMBER and bool((np.rint(self.values) == self.values).all())

    @property
    def is_missing(self) -> np.ndarray:
        """A mask of the rows with neither a value nor a word."""
        is_missing = np.isnan(self.values)
        return (
            is_missing
            if self.words is None
            else is_missing & (self.words.indicators.sum(axis=1) == 0)
        )

    @property
    def identity(self) -> np.ndarray:
        """Numbers that are equal where the cells are."""
        return self.values if self.words is None or self.text is None else 1.0 * self.text.codes

    @property
    def is_id_text(self) -> bool:
        """Whether it is text that hardly ever repeats, and so carries no information."""
        if self.kind is not Kind.CATEGORY or self.text is None:
            return False
        return bool(np.sum(self.text.counts == 1) >= _MIN_SINGLE_SHARE * self.text.counts.sum())

    @property
    def has_unread_text(self) -> bool:
        """Whether much of it is text seen once, which no test can use."""
        if self.kind is not Kind.CATEGORY or self.text is None:
            return False
        n_single, n_double = (np.sum(self.text.counts == count) for count in (1, 2))
        n_needed = _SINGLES_PER_DOUBLE * n_double + _SINGLES_MARGIN
        return bool(n_single >= max(_MIN_UNREAD_SHARE * len(self.values), n_needed))

    @property
    def read_as(self) -> str:
        """How the column was read, in the words of ``report.columns``."""
        if self.kind is Kind.CATEGORY:
            return "ids" if self.is_id_text else "levels"
        has_specials = self.words is not None and self.kind is not Kind.PROSE
        return f"{self.kind}{' and words' * has_specials}"


def tally(values: np.ndarray, is_b: np.ndarray) -> tuple[np.ndarray, Ranking]:
    """Return the distinct values that are not missing, and each sample's count of them."""
    present = values == values
    if not present.all():
        values, is_b = values[present], is_b[present]
    return rank_together(values, values[is_b])


def map_columns(work: Callable[[Column], T], columns: list[Column]) -> list[T]:
    """Work on each column, in threads if the columns are long."""
    is_long = bool(columns) and len(columns[0].values) >= _MIN_ROWS_FOR_THREADS
    return map_in_threads(work, columns) if is_long else list(map(work, columns))


def list_columns(table: Table, names: list[Any]) -> list[Column]:
    """Return a table's columns, under the given names."""
    vocabularies = learn_vocabularies(table)
    columns = []
    for position, (name, kind) in enumerate(zip(names, table.kinds, strict=True)):
        text = table.texts.get(position)
        column = Column(name, kind, np.array(table.values[:, position], dtype=float), text=text)
        column.origin = table.notations.get(position, Notation()).origin
        column.zone = table.zone(position)
        column.calendar = tuple(part for j, part in table.calendar if j == position)
        if text is None:
            if kind is Kind.NUMBER and position in table.booleans:
                column.kind, column.categories = Kind.CATEGORY, ["False", "True"]
        elif kind is Kind.CATEGORY:
            column.categories = text.names
        elif kind is Kind.PROSE:
            vocabulary, column.values = vocabularies[position], text_lengths(text)
            column.words = Words([*vocabulary.words], vocabulary.mark(text.names, text.codes))
        elif (words := list_special_values(text, column.values)) is not None:
            column.words = _special_value_indicators(
                special_codes(text, column.values, words), words
            )
        columns.append(column)
    return columns


def _special_value_indicators(per_row: np.ndarray, names: list[str]) -> Words:
    rows = np.flatnonzero(per_row >= 0)
    entries = np.ones(len(rows), dtype=np.float32), (rows, per_row[rows])
    return Words([*names, None], sparse.csr_array(entries, shape=(len(per_row), len(names) + 1)))
