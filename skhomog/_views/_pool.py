"""The pooled rows of both samples, without their labels."""

import numpy as np

from skhomog._tables import Encoded
from skhomog._views._choices import LIMITS
from skhomog._views._coordinates import CoordinateMap, Coordinates

_MIN_DIFFERENCES = 4


class Pool:
    """An encoded table in common coordinates.

    Views take their axes and landmarks from ``reference``, some rows in random order. Every row is
    then seen through them.
    """

    def __init__(self, table: Encoded, rng: np.random.Generator) -> None:
        self.table = table
        self.coordinates = CoordinateMap(table.values, table.categorical, rng)
        is_wide = self.coordinates.n_coordinates > LIMITS.square_width
        limit = LIMITS.wide_reference_rows if is_wide else LIMITS.reference_rows
        chosen = rng.choice(len(table), min(len(table), limit), replace=False)
        self.reference_rows = chosen
        self.reference = self.coordinates(table[chosen])
        self._places = np.argsort(chosen) if len(chosen) == len(table) else None

    def differences(self, matches: np.ndarray, rng: np.random.Generator) -> Coordinates | None:
        """Return differences between random rows of one match, which vary as its samples can."""
        order = rng.permutation(np.flatnonzero(matches >= 0))
        order = order[np.argsort(matches[order], kind="stable")]
        places = rng.permutation(np.flatnonzero(np.diff(matches[order]) == 0))
        if len(places := places[: len(self.reference_rows)]) < _MIN_DIFFERENCES:
            return None
        first, second = self[order[places]], self[order[places + 1]]
        return Coordinates(first.table, first.normal - second.normal, first.scaled - second.scaled)

    def __getitem__(self, rows: np.ndarray) -> Coordinates:
        if self._places is None:
            return self.coordinates(self.table[rows])
        places, known = self._places[rows], self.reference
        normal, scaled = (x.T.take(places, axis=1).T for x in (known.normal, known.scaled))
        return Coordinates(known.table[places], normal, scaled)
