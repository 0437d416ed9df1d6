"""Views of values that repeat."""

import numpy as np

from skhomog._tables import RARE
from skhomog._views._bets import Dense, Sparse
from skhomog._views._coordinates import Coordinates
from skhomog._views._view import View


class Levels(View, stored_as="Categories"):
    """An indicator for each level of a column that has too many to make coordinates of."""

    def __init__(self, column: int, n_levels: int, share: float) -> None:
        self.column, self.n_levels, self.share = column, n_levels, share
        self.bets = [Dense("many levels"), Sparse("one level")]

    def features(self, rows: Coordinates) -> np.ndarray:
        return self.sums(rows, 1)

    def sums(self, rows: Coordinates, unit_size: int) -> np.ndarray:
        codes = self._codes(rows)
        counts = np.zeros((len(codes) // unit_size, self.n_levels), dtype=np.float32)
        np.add.at(counts, (np.arange(len(codes)) // unit_size, codes), np.float32(1))
        return counts

    def project(self, rows: Coordinates, weights: np.ndarray) -> np.ndarray:
        return weights[self._codes(rows)]

    def _codes(self, rows: Coordinates) -> np.ndarray:
        """Put rare, unseen and missing levels together in the last."""
        codes, last = rows.table.values[:, self.column], self.n_levels - 1
        return np.where(codes == RARE, last, np.fmin(codes, last)).astype(int)


class Repeats(View, stored_as="Repeats"):
    """How often a row's value occurs in its column: rounding, default values, new labels."""

    def __init__(self, repeated: dict[int, tuple[np.ndarray, np.ndarray]]) -> None:
        self.repeated = repeated
        self.bets = [Sparse("repeated values")]

    def features(self, rows: Coordinates) -> np.ndarray:
        features = np.empty((len(rows.table), len(self.repeated)), np.float32, order="F")
        for j, (column, (values, counts)) in enumerate(self.repeated.items()):
            own = rows.table.values[:, column]
            found = np.minimum(values.searchsorted(own), len(values) - 1)
            features[:, j] = np.where(values[found] == own, np.log(counts)[found], 0)
        return features
