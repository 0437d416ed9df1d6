"""The kinds of change that a column can show. Code decides on these, never on wording."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from skhomog._compat import store_as


@store_as("Aspect")
class Aspect(StrEnum):
    """What about a column changed."""

    MISSING = auto()
    CONSTANT = auto()
    LOCATION = auto()
    SPREAD = auto()
    SHAPE = auto()
    REPEATS = auto()
    LEVELS = auto()
    MANY_LEVELS = auto()
    WORDS = auto()
    JOINT = auto()
    HOUR = auto()
    WEEKDAY = auto()


class Sign(NamedTuple):
    """The strongest sign of a change in one aspect, and the range of values that showed it."""

    aspect: Aspect
    log_pvalue: float
    auc: float = 0.5
    bounds: tuple[float, float] = (float("-inf"), float("inf"))
    direction: int = 0  # 1 if b is higher, and -1 if lower, where the design could tell otherwise
    text: str = ""  # where the column's own values cannot describe it


@dataclass
class Case:
    """What the tests of one column found. Each sign's p-value allows for the column's others."""

    auc: float
    is_testable: bool
    signs: list[Sign] = field(default_factory=list)

    @property
    def log_pvalue(self) -> float:
        """The column's own."""
        return min([0.0, *(each.log_pvalue for each in self.signs)])


class Change(NamedTuple):
    """One clause of a column's description."""

    aspect: Aspect
    text: str
