"""Feature maps of a column of free text, through the words in each row."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from skhomog._features._base import FeatureMap
from skhomog._features._choices import LIMITS
from skhomog._features._coordinates import Coordinates
from skhomog._features._statistics import Dense, Sparse

# Added to each word's sum of squares, so that one absent from the reference rows keeps some weight.
# A component below this share of the first is round-off.
_NEGLIGIBLE = 1e-3


class _WeightedWords(FeatureMap):
    """A feature map of TF-IDF rows: rare words weigh more, and every text has norm 1."""

    def __init__(self, column: int, words: sparse.csr_array) -> None:
        self.column = column
        counts = np.bincount(words.indices, minlength=words.shape[1])
        self.rarity = 1 + np.log((1 + words.shape[0]) / (1 + counts), dtype=np.float32)

    def weighted(self, rows: Coordinates) -> sparse.csr_array:
        words = rows.table.words[self.column]
        rarity = self.rarity.astype(rows.normal.dtype)
        lengths = np.repeat(np.sqrt(words.power(2) @ rarity**2), np.diff(words.indptr))
        entries = words.data * rarity[words.indices] / lengths, words.indices, words.indptr
        return sparse.csr_array(entries, shape=words.shape)


class WordFeatures(_WeightedWords, stored_as="Words"):
    """A feature for each word."""

    def __init__(
        self, column: int, words: sparse.csr_array, reference: Coordinates, share: float
    ) -> None:
        super().__init__(column, words)
        mass = (self.weighted(reference) ** 2).sum(axis=0) + _NEGLIGIBLE
        self.share = share
        self.statistics = [Dense("many words", np.sqrt(mass)), Sparse("one word", np.sqrt(mass))]

    def features(self, rows: Coordinates) -> np.ndarray:
        return self.weighted(rows).toarray()

    def sums(self, rows: Coordinates, unit_size: int) -> np.ndarray:
        weighted = self.weighted(rows)
        # Joining consecutive rows leaves repeated entries, which toarray adds up.
        entries = weighted.data, weighted.indices, weighted.indptr[::unit_size]
        return sparse.csr_array(entries, (len(entries[2]) - 1, weighted.shape[1])).toarray()

    def project(self, rows: Coordinates, weights: np.ndarray) -> np.ndarray:
        return self.weighted(rows) @ weights


class Topics(_WeightedWords, stored_as="Topics"):
    """The leading principal components of the words, which gather those that occur together."""

    def __init__(
        self, column: int, words: sparse.csr_array, reference: Coordinates, share: float
    ) -> None:
        super().__init__(column, words)
        # The reference rows are in random order already, so the solver needs no seed of ours.
        _, sizes, axes = randomized_svd(
            self.weighted(reference), LIMITS.topics, n_iter=3, random_state=0
        )
        self.axes = np.ascontiguousarray(axes[sizes > _NEGLIGIBLE * sizes[0]].T)
        self.share, self.statistics = share, [Dense("many topics"), Sparse("one topic")]

    def features(self, rows: Coordinates) -> np.ndarray:
        return self.weighted(rows) @ self.axes
