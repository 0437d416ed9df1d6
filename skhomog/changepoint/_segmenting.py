"""Find every change among exchangeable units: cut, test each side again, then check each cut."""

import math
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skhomog._data import Encoded
from skhomog.changepoint._locating import Location
from skhomog.changepoint._scan import Scan
from skhomog.changepoint._timeline import MIN_MOMENTS, Timeline

MAX_CHANGES = 50  # More are a process of their own, and no list to read.
_MIN_PERMUTATIONS = 199  # A scan is costly, and so many can reach a tenth of the usual level.


class Cut(NamedTuple):
    """A change: where it is, and the p-value of any change between its two neighbours."""

    location: Location
    pvalue: float


class Segmenter:
    """Binary segmentation, which tests no stretch twice."""

    def __init__(
        self, table: Encoded, timeline: Timeline, alpha: float, rng: np.random.Generator
    ) -> None:
        self.table, self.timeline, self.alpha, self.rng = table, timeline, alpha, rng
        self.n_permutations = max(math.ceil(10 / alpha) - 1, _MIN_PERMUTATIONS)
        self.floor = 1 / (self.n_permutations + 1)
        self._scans: dict[tuple[int, int], Scan] = {}

    def pvalue(self, start: int, stop: int, level: float | None = None) -> float:
        """Return the p-value of any change among some moments, or just its side of a ``level``."""
        if len(self.timeline.bin(start, stop, MIN_MOMENTS * 2)) <= MIN_MOMENTS:
            return 1.0
        test = partial(
            self._scan(start, stop).test, level=level or self.alpha, is_screening=bool(level)
        )
        # Beside other changes a p-value is only approximate, so a clear one is not refined.
        is_part = stop - start < len(self.timeline)
        if is_part and (pvalue := test(self.n_permutations // 2)) <= 2 * self.floor:
            return pvalue
        return test(self.n_permutations)

    def find_cuts(self) -> list[Cut]:
        """Return the changes, in order."""
        edges, found = self._split(), list[Cut]()
        # From left to right, each cut is placed between its neighbours, or dropped.
        while (place := len(found) + 1) < len(edges) - 1:
            start, cut, stop = edges[place - 1 : place + 2]
            is_real = self.pvalue(start, stop) <= self._level(len(edges) - 3)
            location = self._scan(start, stop).locate(cut) if is_real else None
            # Two cuts that may be at one place have only bracketed one change.
            if location is None or (found and found[-1].location.latest >= location.earliest):
                del edges[place], found[-1:]
            else:
                edges[place] = location.cut
                found.append(Cut(location, self.pvalue(start, stop)))
        return found

    def _split(self) -> list[int]:
        """Return the segments' edges, once no segment shows a change."""
        edges = [0, len(self.timeline)]
        # The first test is the whole table's, so it is never cut short.
        changed = [(0, edges[1])] if self.pvalue(0, edges[1]) <= self.alpha else []
        while changed and len(edges) - 2 < MAX_CHANGES:
            edges = sorted(edges + [self._scan(*each).propose() for each in changed])
            level = self._level(len(edges) - 2)
            changed = [each for each in pairwise(edges) if self.pvalue(*each, level) <= level]
        return edges

    def _level(self, n_cuts: int) -> float:
        """Return the level of each of the stretches that some cuts leave.

        As in Benjamini and Hochberg's rule, each cut earns ``alpha`` for them to share.
        """
        return self.alpha * max(n_cuts, 1) / (n_cuts + 1)

    def _scan(self, start: int, stop: int) -> Scan:
        if (start, stop) not in self._scans:
            self._scans[start, stop] = Scan(self.table, self.timeline, start, stop, self.rng)
        return self._scans[start, stop]
