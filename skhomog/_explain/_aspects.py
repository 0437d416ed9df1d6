"""The kinds of change that a column can show. Code decides on these, never on wording."""

from enum import StrEnum, auto
from typing import NamedTuple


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


class Sign(NamedTuple):
    """The strongest sign of a change in one aspect, and the range of values that showed it."""

    aspect: Aspect
    log_pvalue: float
    auc: float = 0.5
    bounds: tuple[float, float] = (float("-inf"), float("inf"))


class Change(NamedTuple):
    """One clause of a column's description."""

    aspect: Aspect
    text: str
