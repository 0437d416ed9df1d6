"""Feature maps of one column at a time.

They cover a number's location, spread, tails and shape, a column's categories, and values that
repeat. A *wave* is a cosine of a column's rank.
"""

import numpy as np
from scipy.special import ndtr

from skhomog._data import RARE
from skhomog._features._base import FeatureMap
from skhomog._features._coordinates import Coordinates
from skhomog._features._statistics import Common, Dense, Grouped, Sparse

# In normal scores: the last 4%, 0.6% and 0.07% of the rows. There are several, because a change may
# touch many rows or a handful.
_TAIL_DEPTHS = (1.75, 2.5, 3.2)
# Any depth but the first must expect so many rows beyond it. Fewer could give little evidence even
# if all were in one sample.
_MIN_TAIL_ROWS = 8
_TAIL_CAP = 1.5  # in normal scores beyond a depth, so that the most extreme row cannot dominate
_EXTREME_ONSET = 4  # robust standard deviations, which a normal column all but never exceeds
# With these terms, tanh turns normal scores back into ranks closely enough, and far faster.
_RANK_CURVE = (0.8, 0.036)
# So many of the lowest frequencies have equal prior odds, since they make up the plain changes of
# shape, up to two modes. Higher ones have less.
_N_SLOW_WAVES = 4
# The shrinkage factor of each z where a change is spread over all a column's waves. Each then moves
# little, so it is below that of the Sparse statistic.
_WAVE_SHRINKAGE = 0.55
# Under a smooth change, the mean of wave k's z has this prior variance over k squared, a decay as
# in the Cramér-von Mises statistic. The shrinkage factor then falls to a half near the third wave.
_SMOOTH_PRIOR_VARIANCE = 10


class Location(FeatureMap, stored_as="Location"):
    """Normal scores, which are best for shifts of light-tailed columns."""

    def __init__(self) -> None:
        self.statistics = [Dense("many means"), Sparse("one mean"), Common("all means alike")]

    def features(self, rows: Coordinates) -> np.ndarray:
        return rows.normal


class Values(FeatureMap, stored_as="Values"):
    """Standardised values, which keep the gaps that the ranks of a handful of rows lose.

    Between matched rows those gaps are small, so there they are tested too.
    """

    def __init__(self, is_tested: bool = False) -> None:
        self.statistics = (
            [
                Dense("many paired values"),
                Sparse("one paired value"),
                Common("all paired values alike"),
            ]
            if is_tested
            else []
        )

    def features(self, rows: Coordinates) -> np.ndarray:
        return rows.scaled


class Side(FeatureMap, stored_as="Side"):
    """A soft sign of a value about its median, which shows shifts that outliers would hide."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns = columns
        self.statistics = [Dense("many medians"), Sparse("one median"), Common("all medians alike")]

    def features(self, rows: Coordinates) -> np.ndarray:
        normal = rows.normal[:, self.columns]
        return normal / (1 + normal**2)


class Spread(FeatureMap, stored_as="Spread"):
    """Squared normal scores, which show changes of scale."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns = columns
        self.statistics = [Dense("many spreads"), Sparse("one spread"), Common("all spreads alike")]

    def features(self, rows: Coordinates) -> np.ndarray:
        return rows.normal[:, self.columns] ** 2


class Tails(FeatureMap, stored_as="Tails"):
    """How far a value's rank lies into either tail, at several depths."""

    def __init__(self, columns: np.ndarray, n_rows: int) -> None:
        self.columns = columns
        self.depths = [
            x for x in _TAIL_DEPTHS if x == _TAIL_DEPTHS[0] or n_rows * ndtr(-x) >= _MIN_TAIL_ROWS
        ]
        self.cap = _TAIL_CAP
        self.statistics = [Sparse("one tail"), Common("all tails alike")]

    def features(self, rows: Coordinates) -> np.ndarray:
        normal = rows.normal[:, self.columns]
        both_ways = np.hstack([normal, -normal])
        past = both_ways.T - np.array(self.depths, normal.dtype)[:, None, None]
        return past.clip(0, self.cap, out=past).reshape(-1, len(normal)).T


class Extremes(FeatureMap, stored_as="Extremes"):
    """Whether a value lies far outside the bulk of its column, which its rank does not show."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns, self.onset = columns, _EXTREME_ONSET
        self.statistics = [Sparse("far values")]

    def features(self, rows: Coordinates) -> np.ndarray:
        return (np.abs(rows.scaled[:, self.columns]) - self.onset).clip(0, 1)


class RankWaves(FeatureMap, stored_as="RankWaves"):
    """A feature map built on cosines of some columns' ranks."""

    def __init__(self, columns: np.ndarray, n_waves: int) -> None:
        self.columns, self.n_waves, self.rank_curve = columns, n_waves, _RANK_CURVE

    def waves(self, rows: Coordinates) -> np.ndarray:
        """Return cos(k pi rank) of every column for k = 1, then for k = 2, and so on."""
        key, count = (self.columns.tobytes(), self.rank_curve), self.n_waves * len(self.columns)
        if key not in rows.known_waves or rows.known_waves[key].shape[1] < count:
            rows.known_waves[key] = self._make_waves(rows)
        return rows.known_waves[key][:, :count]

    def _make_waves(self, rows: Coordinates) -> np.ndarray:
        normal, (linear, cubic) = rows.normal[:, self.columns], self.rank_curve
        angles = np.pi / 2 * (1 + np.tanh(normal * (linear + cubic * normal**2)))
        # Chebyshev's recurrence is several times as fast as more cosines.
        waves = np.empty((self.n_waves, *angles.T.shape), angles.dtype)
        twice = 2 * np.cos(angles.T, out=waves[0])
        for k in range(1, self.n_waves):
            np.multiply(twice, waves[k - 1], out=waves[k])
            waves[k] -= waves[k - 2] if k > 1 else 1
        return waves.reshape(self.n_waves * len(self.columns), len(angles)).T


class Shape(RankWaves, stored_as="Shape"):
    """Cosines of each column's rank, the components of the Cramér-von Mises statistic."""

    def __init__(self, columns: np.ndarray, n_waves: int) -> None:
        super().__init__(columns, n_waves)
        owners = np.tile(np.arange(len(columns)), n_waves)
        frequencies = np.repeat(np.arange(1, n_waves + 1), len(columns))
        self.statistics = [
            Dense("smooth shapes", 1 / frequencies),
            Sparse("one wave", 1 / np.maximum(frequencies, _N_SLOW_WAVES)),
            Grouped("one column's shape", owners, np.full(len(owners), _WAVE_SHRINKAGE)),
            Grouped(
                "one column's smooth shape",
                owners,
                1 / (1 + frequencies**2 / _SMOOTH_PRIOR_VARIANCE),
            ),
        ]

    def features(self, rows: Coordinates) -> np.ndarray:
        return self.waves(rows)


class Categories(FeatureMap, stored_as="Categories"):
    """An indicator for each category of a column that has too many to make coordinates of."""

    def __init__(self, column: int, n_categories: int, share: float) -> None:
        self.column, self.n_categories, self.share = column, n_categories, share
        self.statistics = [Dense("many categories"), Sparse("one category")]

    def features(self, rows: Coordinates) -> np.ndarray:
        return self.sums(rows, 1)

    def sums(self, rows: Coordinates, unit_size: int) -> np.ndarray:
        codes = self._codes(rows)
        counts = np.zeros((len(codes) // unit_size, self.n_categories), dtype=np.float32)
        np.add.at(counts, (np.arange(len(codes)) // unit_size, codes), np.float32(1))
        return counts

    def project(self, rows: Coordinates, weights: np.ndarray) -> np.ndarray:
        return weights[self._codes(rows)]

    def _codes(self, rows: Coordinates) -> np.ndarray:
        """Put rare, unseen and missing categories together in the last."""
        codes, last = rows.table.values[:, self.column], self.n_categories - 1
        return np.where(codes == RARE, last, np.fmin(codes, last)).astype(int)


class Repeats(FeatureMap, stored_as="Repeats"):
    """How often a row's value occurs in its column: rounding, default values, new categories."""

    def __init__(self, repeated: dict[int, tuple[np.ndarray, np.ndarray]]) -> None:
        self.repeated = repeated
        self.statistics = [Sparse("repeated values")]

    def features(self, rows: Coordinates) -> np.ndarray:
        features = np.empty((len(rows.table), len(self.repeated)), np.float32, order="F")
        for j, (column, (values, counts)) in enumerate(self.repeated.items()):
            own = rows.table.values[:, column]
            found = np.minimum(values.searchsorted(own), len(values) - 1)
            features[:, j] = np.where(values[found] == own, np.log(counts)[found], 0)
        return features
