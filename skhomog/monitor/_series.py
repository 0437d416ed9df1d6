"""What is measured of each period, and the series that those numbers make."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self

import numpy as np

from skhomog._render import tick_labels
from skhomog._utils import shorten

WHOLE = -1  # stands for the batch as a whole, where others give a column's place
MAX_SIZE = 10_000  # Beyond so many rows, a sketch's own coarseness is the larger error.
SPREAD_FLOOR = 0.2  # of the usual spread. It keeps a logarithm and a ratio finite and steady.
_LARGEST = 1e15  # Values are clipped here, so that single precision can add up their squares.


class Measure(Enum):
    """What a series measures, with two sizes of a miss on its scale.

    The first is too small ever to be called broken. The second is taken as broken before any miss
    has been seen. Both are judgements; for a share that was 0, an angle of 0.3 is 2% of the rows.
    """

    BLANKS = "share of blanks", 0.25, 0.6
    WORDS = "share of words among the values", 0.2, 0.35
    ROUNDED = "share of round numbers", 0.5, 1.0
    MEAN = "mean", 0.1, 1.5
    SPREAD = "spread", 0.1, 0.9
    SKEWNESS = "skewness", 0.1, 1.5
    TAILS = "weight of the tails", 0.1, 1.5
    LABEL = "share of one value", 0.15, 0.9
    COMMONEST = "share of the commonest value", 0.2, 0.7
    LOW = "share far below the usual range", 0.15, 0.3
    HIGH = "share far above the usual range", 0.15, 0.3
    UNSEEN = "share of new values", 0.25, 0.4
    VANISHED = "usual share of the values that are absent", 0.3, 0.6
    LOSS = "mean loss", 0.05, 0.6
    CORRELATION = "rank correlation", 0.1, 0.7
    ASSOCIATION = "association", 0.1, 0.7
    FIT = "fit with the other columns", 0.1, 1.5
    SIZE = "rows", 0.25, 1.3
    DOUBLED = "share of rows that occur twice", 0.3, 0.9
    STALE = "share of the batch that repeats the one before", 1.0, 1.0

    def __init__(self, title: str, negligible: float, first_limit: float) -> None:
        self.title, self.negligible, self.first_limit = title, negligible, first_limit


# These compare a period with the earlier ones, so they fall back to 0 once a change is learned.
NOVELTIES = (Measure.LOW, Measure.HIGH, Measure.UNSEEN, Measure.VANISHED, Measure.STALE)


@dataclass(frozen=True, eq=False)
class Series:
    """Arrays with a line for each series, which is one measure in each period."""

    measures: np.ndarray
    owners: np.ndarray  # the two columns of a relation, or one column twice
    values: np.ndarray  # by period, or NaN; in single precision, which halves an update's time
    sizes: np.ndarray  # the rows that each value rests on
    keys: np.ndarray  # of a label
    centres: np.ndarray
    scales: np.ndarray
    negligible: np.ndarray  # These two are the measure's.
    first_limits: np.ndarray

    @classmethod
    def of(
        cls,
        measure: Measure,
        owners: Any,
        values: np.ndarray,
        sizes: Any,
        *,
        keys: Any = 0,
        centres: Any = 0.0,
        scales: Any = 1.0,
    ) -> Self:
        """Return one measure's series. ``owners`` has a column, or a pair, for each or for all."""
        n_lines = len(values := np.atleast_2d(values))
        return cls(
            np.full(n_lines, measure),
            np.full((n_lines, 2), owners if np.ndim(owners) == 2 else np.reshape(owners, (-1, 1))),
            values.clip(-_LARGEST, _LARGEST).astype(np.float32),
            np.full(values.shape, sizes, dtype=np.float32),
            *(
                np.full(n_lines, each)
                for each in (keys, centres, scales, measure.negligible, measure.first_limit)
            ),
        )

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        """Return the lines of some series together."""
        return cls(*map(np.concatenate, zip(*(vars(x).values() for x in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.measures)

    def take(self, lines: np.ndarray) -> Self:
        """Return some lines."""
        return type(self)(*(each[lines] for each in vars(self).values()))

    @property
    def is_relation(self) -> np.ndarray:
        """Mark the lines that belong to two columns."""
        return self.owners[:, 0] != self.owners[:, 1]

    def is_any(self, *measures: Measure) -> np.ndarray:
        """Mark the lines of some measures."""
        return np.logical_or.reduce([self.measures == each for each in measures])

    def is_about(self, *places: int) -> np.ndarray:
        """Mark the lines that belong to any of some columns, alone or with another."""
        return np.logical_or(*np.isin(self.owners.T, places))

    def in_own_units(self, line: int, values: np.ndarray) -> np.ndarray:
        """Take some values back from a line's scale, for a reader."""
        values = values.astype(float)
        match self.measures[line]:
            case Measure.MEAN | Measure.LOSS:
                return self.centres[line] + self.scales[line] * values
            case Measure.SPREAD:
                return self.scales[line] * (np.exp(values) - SPREAD_FLOOR).clip(0)
            case Measure.SIZE:
                return np.exp(values)
            case Measure.CORRELATION | Measure.ASSOCIATION:
                return np.sin(values.clip(-np.pi / 2, np.pi / 2))
            case Measure.SKEWNESS | Measure.TAILS | Measure.FIT:
                return values
        return np.sin(values.clip(0, np.pi) / 2) ** 2

    def title(self, line: int, names: dict[int, str]) -> str:
        """Say what a line measures, given the names of the labels that may be shown."""
        if self.measures[line] is Measure.LABEL and self.keys[line] in names:
            return f"share of {shorten(names[self.keys[line]])!r}"
        return self.measures[line].title

    def write(self, line: int, values: np.ndarray) -> list[str]:
        """Write some values that are in a line's own units."""
        if self.measures[line] is Measure.SIZE:
            return [f"{each:,.0f}" for each in values]
        is_share = "share" in self.measures[line].title
        return [f"{each:.1%}" for each in values] if is_share else tick_labels(values)
