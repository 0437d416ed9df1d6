"""The conditions that a row can meet, and their words. None of them depends on the labels.

A rule is one condition or several. To add a kind that needs no threshold, subclass ``Condition``
and list it in ``standalone_conditions``: the gap and the search for subgroups then both try it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skhomog._data import Column, Kind, name_of, write_bound, write_exactly
from skhomog._rules._grids import search_cuts
from skhomog._utils import shorten

_MAX_CATEGORIES = 25  # or words: the most common. Rarer ones seldom fill a subgroup.
_MIN_NEGATED_SHARE = 0.2  # Leaving out a rarer category changes too few rows to be worth saying.
SEEN_ONCE, MISSING = -1.0, -2.0  # the codes of categories with no name; real codes start at 0


@dataclass(frozen=True, eq=False)
class Condition(ABC):
    """Something that a row's value in one column meets or not.

    It prints as the end of the phrase "rows where ...".
    """

    column: Column

    @abstractmethod
    def holds(self, rows: np.ndarray | slice) -> np.ndarray:
        """Mark those of some rows that meet it."""


class IsMissing(Condition):
    """The cell has no value."""

    def holds(self, rows: np.ndarray | slice) -> np.ndarray:
        return self.column.is_missing[rows]

    def __str__(self) -> str:
        return f"{name_of(self.column)} is missing"


@dataclass(frozen=True, eq=False)
class HasWord(Condition):
    """The cell holds one of its column's words."""

    place: int

    def holds(self, rows: np.ndarray | slice) -> np.ndarray:
        assert self.column.words is not None
        return self.column.words.indicators[:, [self.place]].toarray()[rows, 0] > 0

    def __str__(self) -> str:
        assert self.column.words is not None
        word = self.column.words.names[self.place]
        held = "a rare word" if word is None else repr(shorten(word, 24))
        return f"{name_of(self.column)} has {held}"


@dataclass(frozen=True, eq=False)
class IsCategory(Condition):
    """The cell is of one category or, if negated, of any other."""

    code: float
    is_negated: bool = False

    def holds(self, rows: np.ndarray | slice) -> np.ndarray:
        return (self.column.values[rows] == self.code) != self.is_negated

    def __str__(self) -> str:
        text = write_exactly(self.column, [self.code])[0]
        text = text.strip("'") if self.column.categories == ["False", "True"] else text
        return f"{name_of(self.column)} {'!=' if self.is_negated else '=='} {text}"


@dataclass(frozen=True, eq=False)
class IsAmong(Condition):
    """The cell is of one of a few categories."""

    codes: tuple[float, ...]

    def holds(self, rows: np.ndarray | slice) -> np.ndarray:
        return np.isin(self.column.values[rows], self.codes)

    def __str__(self) -> str:
        return f"{name_of(self.column)} in ({', '.join(write_exactly(self.column, [*self.codes]))})"


@dataclass(frozen=True, eq=False)
class Threshold(Condition):
    """The cell's number is above one of its column's values, or else at most that."""

    value: float
    is_above: bool

    def holds(self, rows: np.ndarray | slice) -> np.ndarray:
        values = self.column.values[rows]
        return values > self.value if self.is_above else values <= self.value

    def __str__(self) -> str:
        column = self.column
        name = f"{'length of ' * (column.kind is Kind.PROSE)}{name_of(column)}"
        following = float(np.where(column.values > self.value, column.values, np.inf).min())
        return (
            f"{name} {'>' if self.is_above else '<='} {write_bound(column, self.value, following)}"
        )


def standalone_conditions(column: Column) -> list[Condition]:
    """List the conditions that need no threshold, category or word to be chosen."""
    # Among categories, a missing value is one more of them.
    return [] if column.kind is Kind.CATEGORY else [IsMissing(column)]


def list_conditions(column: Column, rows: np.ndarray) -> Iterator[Condition]:
    """Yield a column's conditions, with the thresholds and categories that some rows suggest."""
    own = column.take(rows)
    yield from (each for each in standalone_conditions(column) if each.holds(rows).any())
    if own.words is not None:
        for place in np.argsort(-own.words.indicators.sum(axis=0), kind="stable")[:_MAX_CATEGORIES]:
            yield HasWord(column, int(place))
    if column.kind is Kind.CATEGORY:
        if own.is_missing.any():
            yield IsMissing(column)
        codes = category_codes(own)
        categories, counts = np.unique(codes[codes >= 0], return_counts=True)
        for place in np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]:
            yield IsCategory(column, float(categories[place]))
            if len(categories) > 2 and counts[place] >= _MIN_NEGATED_SHARE * len(rows):
                yield IsCategory(column, float(categories[place]), is_negated=True)
    elif len(values := own.values[~np.isnan(own.values)]):
        cuts = search_cuts(values)
        for cut in cuts[cuts < values.max()].tolist():
            yield from (Threshold(column, cut, is_above) for is_above in (True, False))


def category_codes(column: Column) -> np.ndarray:
    """Return each row's category, with one for all blanks and one for all values seen once."""
    codes = np.nan_to_num(column.values, nan=MISSING)
    places = (codes - MISSING).astype(int)
    return np.where((np.bincount(places)[places] == 1) & (codes >= 0), SEEN_ONCE, codes)
