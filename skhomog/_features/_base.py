"""What a feature map is."""

from abc import ABC, abstractmethod
from functools import reduce

import numpy as np

from skhomog._compat import Stored
from skhomog._features._choices import PRIOR_WEIGHTS, TableProperties
from skhomog._features._coordinates import Coordinates
from skhomog._features._statistics import Statistic

SHORT_RUN = 8  # rows. On so few, a matrix product gains nothing, and OpenBLAS may warn of NaN.


class FeatureMap(Stored, ABC, stored_as="FeatureMap"):
    """Features of a row, built without labels, and statistics on how they differ."""

    statistics: list[Statistic]
    share = 1.0  # of its statistics' prior weights, where each of several columns has such a feature map
    properties: tuple[float, ...]  # the table's, as a plain tuple that any release can open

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
    """Sum each run of so many lines."""
    if size <= SHORT_RUN:
        return reduce(np.add, (features[start::size] for start in range(size)))
    sums = features.T.reshape(-1, size) @ np.ones(size, np.float32)
    return sums.reshape(features.shape[1], len(features) // size).T


def transform(values: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Return ``values @ matrix``, stored by column."""
    return (matrix.T @ values.T).T
