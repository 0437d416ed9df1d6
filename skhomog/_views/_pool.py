"""The pooled rows of both samples, without their labels."""

import numpy as np

from skhomog._views._coordinates import CoordinateMap, Coordinates

# Past this many coordinates, nothing is built whose size is their square.
MAX_NARROW = 512


class Pool:
    """An encoded table in common coordinates.

    Views take their axes and landmarks from ``reference``, some rows in random order. Every row is
    then seen through them.
    """

    def __init__(self, X: np.ndarray, categorical: np.ndarray, rng: np.random.Generator) -> None:
        self.X, self.categorical = X, categorical
        self.coordinates = CoordinateMap(X, categorical)
        limit = 4096 if self.coordinates.n_coordinates <= MAX_NARROW else 1024
        chosen = rng.choice(len(X), min(len(X), limit), replace=False)
        self.reference = self.coordinates(X[chosen])
        self._places = np.argsort(chosen) if len(chosen) == len(X) else None

    def __getitem__(self, rows: np.ndarray) -> Coordinates:
        if self._places is None:
            return self.coordinates(self.X[rows])
        return Coordinates(*(part.take(self._places[rows], axis=0) for part in self.reference))
