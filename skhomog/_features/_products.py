"""Feature maps of products of columns, which show changes of dependence."""

from abc import abstractmethod
from itertools import combinations

import numpy as np

from skhomog._features._base import SHORT_RUN, FeatureMap, transform
from skhomog._features._coordinates import Coordinates
from skhomog._features._marginal import RankWaves
from skhomog._features._statistics import Common, Dense, Grouped, Sparse

# A pair's strength is the squared z of its correlation in the pooled rows. That of the absolute
# values is the weaker sign of a change, so it counts for this much less.
_ABSOLUTE_PENALTY = 4
# A pair's log prior odds rise with its strength at this slope. The cap keeps the strongest pairs to
# at most 600 times the odds of the others.
_ODDS_SLOPE, _MAX_STRENGTH = 0.4, 16
# The shrinkage factor of each z where a change is spread over all a pair's products of waves. They
# outnumber one column's waves, so it is lower than for those.
_PAIR_SHRINKAGE = 0.4
_SQUARE_WEIGHT = 4  # A component's variance changes more often than its correlation with another.


class Products(FeatureMap):
    """Products of the columns ``left`` of one matrix of factors and ``right`` of another."""

    left: np.ndarray
    right: np.ndarray

    @abstractmethod
    def factors(self, rows: Coordinates) -> tuple[np.ndarray, np.ndarray]:
        """Return the two matrices."""

    def features(self, rows: Coordinates) -> np.ndarray:
        first, second = self.factors(rows)
        return _multiply(first, self.left, second, self.right)

    def sums(self, rows: Coordinates, unit_size: int) -> np.ndarray:
        if unit_size < SHORT_RUN:
            return super().sums(rows, unit_size)
        first, second = (x.T.reshape(x.shape[1], -1, unit_size) for x in self.factors(rows))
        return (first.transpose(1, 0, 2) @ second.transpose(1, 2, 0))[:, self.left, self.right]

    def project(self, rows: Coordinates, weights: np.ndarray) -> np.ndarray:
        first, second = self.factors(rows)
        form = np.zeros((first.shape[1], second.shape[1]))
        form[self.left, self.right] = weights
        return np.einsum("ij,ij->i", first @ form, second)


class _ColumnProducts(Products):
    def __init__(self, reference: Coordinates, columns: np.ndarray) -> None:
        self.columns = columns
        self.centre = reference.normal[:, columns].mean(axis=0)

    def _centred(self, rows: Coordinates) -> np.ndarray:
        return rows.normal[:, self.columns] - self.centre


class Pairs(_ColumnProducts, stored_as="Pairs"):
    """Products of two columns: changes of correlation."""

    def __init__(self, reference: Coordinates, columns: np.ndarray, max_pairs: int) -> None:
        super().__init__(reference, columns)
        left, right = np.triu_indices(len(columns), 1)
        # The pooled rows show which pairs to test. A correlation in one sample alone leaves half
        # of itself there, and one that changes sign leaves the absolute values correlated.
        centred = self._centred(reference)
        plain, of_absolute = (_squared_z(x)[left, right] for x in (centred, np.abs(centred)))
        strength = np.maximum(plain, of_absolute - _ABSOLUTE_PENALTY)
        kept = np.argpartition(-strength, min(max_pairs, len(strength) - 1))[:max_pairs]
        self.left, self.right = left[kept], right[kept]
        odds = np.exp(_ODDS_SLOPE * np.minimum(strength[kept], _MAX_STRENGTH))
        self.statistics = [
            Dense("many correlations"),
            Sparse("one correlation", odds / odds.mean() + 1),
            Common("all correlations alike"),
        ]

    def factors(self, rows: Coordinates) -> tuple[np.ndarray, np.ndarray]:
        centred = self._centred(rows)
        return centred, centred


class CurvedPairs(_ColumnProducts, stored_as="CurvedPairs"):
    """One column's spread times another's value or spread."""

    def __init__(self, reference: Coordinates, columns: np.ndarray) -> None:
        super().__init__(reference, columns)
        self.typical_size = np.abs(self._centred(reference)).mean(axis=0)
        ones = np.ones((len(columns), len(columns)))
        self.left, self.right = np.nonzero(np.hstack([ones - np.eye(len(ones)), np.triu(ones, 1)]))
        self.statistics = [Sparse("one curved pair")]

    def factors(self, rows: Coordinates) -> tuple[np.ndarray, np.ndarray]:
        centred = self._centred(rows)
        sizes = np.abs(centred) - self.typical_size
        return sizes, np.hstack([centred, sizes])


class WavePairs(Products, RankWaves, stored_as="WavePairs"):
    """Products of two columns' waves: dependence of any shape, such as a chequerboard."""

    def __init__(self, columns: np.ndarray, n_waves: int) -> None:
        super().__init__(columns, n_waves)
        owners = np.tile(np.arange(len(columns)), n_waves)
        self.left, self.right = np.nonzero(owners[:, None] < owners)
        pairs = np.unique(
            owners[self.left] * len(columns) + owners[self.right], return_inverse=True
        )[1]
        self.statistics = [
            Dense("many wave pairs"),
            Sparse("one wave pair"),
            Grouped("one pair's waves", pairs, np.full(len(pairs), _PAIR_SHRINKAGE)),
        ]

    def factors(self, rows: Coordinates) -> tuple[np.ndarray, np.ndarray]:
        waves = self.waves(rows)
        return waves, waves


class Triples(_ColumnProducts, stored_as="Triples"):
    """Products of three columns: interactions that leave every pair unchanged."""

    def __init__(self, reference: Coordinates, columns: np.ndarray) -> None:
        super().__init__(reference, columns)
        self.pairs = np.array(list(combinations(range(len(columns)), 2))).T
        self.left, self.right = np.nonzero(self.pairs[1][:, None] < np.arange(len(columns)))
        self.statistics = [Sparse("one triple")]

    def factors(self, rows: Coordinates) -> tuple[np.ndarray, np.ndarray]:
        bounded = np.tanh(self._centred(rows))
        return _multiply(bounded, self.pairs[0], bounded, self.pairs[1]), bounded


class FactorPairs(Products, stored_as="FactorPairs"):
    """Squares and products of the leading principal components."""

    def __init__(self, reference: Coordinates, axes: np.ndarray) -> None:
        self.axes = axes
        self.centre = reference.normal.mean(axis=0) @ axes
        self.left, self.right = np.triu_indices(axes.shape[1])
        weights = np.where(self.left == self.right, _SQUARE_WEIGHT, 1) / (
            (self.left + 1) * (self.right + 1)
        )
        self.statistics = [Sparse("leading components' products", weights)]

    def factors(self, rows: Coordinates) -> tuple[np.ndarray, np.ndarray]:
        components = transform(rows.normal, self.axes) - self.centre
        return components, components


def _multiply(
    first: np.ndarray, left: np.ndarray, second: np.ndarray, right: np.ndarray
) -> np.ndarray:
    # Whole columns are gathered several times faster once they are contiguous.
    products = np.ascontiguousarray(first.T)[left]
    products *= np.ascontiguousarray(second.T)[right]
    return products.T


def _squared_z(columns: np.ndarray) -> np.ndarray:
    """Return the squared correlations, in units of their variance under independence."""
    centred = columns - columns.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-6
    return len(centred) * (centred.T @ centred) ** 2
