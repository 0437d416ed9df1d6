"""The base class of the feature maps, and the array operations that they share."""

from abc import ABC, abstractmethod
from functools import reduce

import numpy as np

from skhomog._compat import Stored
from skhomog._features._choices import PRIOR_WEIGHTS, TableProperties
from skhomog._features._coordinates import Coordinates
from skhomog._features._statistics import Statistic

# On runs of so few rows, summing by a matrix product gains nothing, and OpenBLAS may warn of NaN.
SHORT_RUN = 8


class FeatureMap(Stored, ABC, stored_as="FeatureMap"):
    """Features of a row, built without labels, and statistics that compare them across samples."""

    statistics: list[Statistic]
    # Multiplies its statistics' prior weights. Maps of one kind, one per column, have 1 in all.
    share = 1.0
    properties: tuple[float, ...]  # TableProperties, as a plain tuple that any release can open

    @abstractmethod
    def features(self, rows: Coordinates) -> np.ndarray:
        """Return a matrix with a line for each row. It is fastest if stored by column."""

    def prior_weight_of(self, statistic: Statistic) -> float:
        """Return a statistic's prior weight in the test."""
        return self.share * PRIOR_WEIGHTS[statistic.name].given(TableProperties(*self.properties))

    def sums(self, rows: Coordinates, unit_size: int) -> np.ndarray:
        """Sum the features over each run of ``unit_size`` rows."""
        return add_runs(self.features(rows), unit_size)

    def project(self, rows: Coordinates, weights: np.ndarray) -> np.ndarray:
        """Return each row's weighted sum of features."""
        return self.features(rows) @ weights


def add_runs(features: np.ndarray, size: int) -> np.ndarray:
    """Sum each run of ``size`` consecutive lines."""
    if size <= SHORT_RUN:
        return reduce(np.add, (features[start::size] for start in range(size)))
    sums = features.T.reshape(-1, size) @ np.ones(size, np.float32)
    return sums.reshape(features.shape[1], len(features) // size).T


def transform(values: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Return ``values @ matrix``, stored by column."""
    return (matrix.T @ values.T).T
