"""What the two modes of a monitor have in common."""

from abc import ABC, abstractmethod
from collections import Counter
from typing import NamedTuple

import numpy as np

from skhomog._compat import Stored
from skhomog._data import Rows


class Look(NamedTuple):
    """What a batch showed. Evidence is in multiples of the alarm line."""

    evidence: float
    by_column: np.ndarray
    is_over: bool  # the line, or not yet back from it
    is_unusual: bool
    since: int  # the batch at which the change seems to have begun
    suspects: list[tuple[int, int]]  # the two columns of a relation, or one column twice


class Watch(Stored, ABC):
    """The baseline and the evidence. Attributes are replaced, never changed, so a copy is cheap."""

    @abstractmethod
    def look(self, batch: Rows, number: int, rng: np.random.Generator) -> Look:
        """Compare a batch with the baseline, and add it."""

    @abstractmethod
    def hold(self, look: Look) -> None:
        """Note an alarm, and keep its batches out of the baseline."""

    @abstractmethod
    def accept(self, places: frozenset[int], baseline: Rows) -> None:
        """Take what was held, and its change in some columns, as normal."""


def blame(suspects: list[tuple[int, int]]) -> dict[int, int | None]:
    """Name few columns for some findings, the strongest first, each with any partner.

    A changed column changes its relations too. One that is in several broken pairs explains them.
    """
    named: dict[int, int | None] = {one: None for one, other in suspects if one == other}
    pairs = [pair for pair in dict.fromkeys(suspects) if named.keys().isdisjoint(pair)]
    while pairs:
        (leader, count), *_ = Counter(place for pair in pairs for place in pair).most_common()
        one, other = next(pair for pair in pairs if leader in pair)
        named[leader] = partner = one + other - leader
        if count == 1:
            named[partner] = leader
        pairs = [pair for pair in pairs if named.keys().isdisjoint(pair)]
    return named
