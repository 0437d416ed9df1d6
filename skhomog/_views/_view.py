"""What a view is."""

from abc import ABC, abstractmethod

import numpy as np

from skhomog._compat import Stored
from skhomog._views._bets import Bet
from skhomog._views._coordinates import Coordinates


class View(Stored, ABC):
    """Features of a row, built without labels, and bets on how they differ."""

    bets: list[Bet]

    @abstractmethod
    def features(self, rows: Coordinates) -> np.ndarray:
        """Return a matrix with a line for each row."""

    def sums(self, rows: Coordinates, unit_size: int) -> np.ndarray:
        """Sum the features over each run of ``unit_size`` rows."""
        features = self.features(rows)
        if unit_size == 1:
            return features
        return np.ones(unit_size, np.float32) @ features.reshape(-1, unit_size, features.shape[1])

    def project(self, rows: Coordinates, weights: np.ndarray) -> np.ndarray:
        """Return each row's weighted sum of features."""
        return self.features(rows) @ weights
