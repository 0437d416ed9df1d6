"""Views of one column at a time: its location, spread, tails and shape."""

import numpy as np
from scipy.special import ndtr

from skhomog._views._bets import Common, Dense, Grouped, Sparse
from skhomog._views._coordinates import Coordinates
from skhomog._views._view import View

_TAIL_DEPTHS = (1.75, 2.5, 3.2)  # in normal scores: the last 4%, 0.6% and 0.07% of the rows
_MIN_TAIL_ROWS = 8  # past any but the first depth
_TAIL_CAP = 1.5  # in normal scores past a depth, so that the one most extreme row cannot dominate
_EXTREME_ONSET = 4  # robust standard deviations, which a normal column all but never passes
# With these terms, tanh turns normal scores back into ranks closely enough, and far faster.
_RANK_CURVE = (0.8, 0.036)
_N_SLOW_WAVES = 4  # are as likely as each other to be the one that moves, and later ones less
_WAVE_TRUST = 0.55  # of each z, where a column's change is spread over all its waves
_SMOOTH_REACH = 10  # the squared frequency at which a smooth change's trust has fallen to a half


class Location(View, stored_as="Location"):
    """Normal scores, which are best for shifts of light-tailed columns."""

    def __init__(self) -> None:
        self.bets = [Dense("many means"), Sparse("one mean"), Common("all means alike")]

    def features(self, rows: Coordinates) -> np.ndarray:
        return rows.normal


class Values(View, stored_as="Values"):
    """Standardised values, which keep the gaps that the ranks of a handful of rows lose.

    Between matched rows those gaps are small, so there they are tested too.
    """

    def __init__(self, is_tested: bool = False) -> None:
        self.bets = (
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


class Side(View, stored_as="Side"):
    """Which side of its median a value is on, softly: shifts that outliers would hide."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns = columns
        self.bets = [Dense("many medians"), Sparse("one median"), Common("all medians alike")]

    def features(self, rows: Coordinates) -> np.ndarray:
        normal = rows.normal[:, self.columns]
        return normal / (1 + normal**2)


class Spread(View, stored_as="Spread"):
    """Squared normal scores."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns = columns
        self.bets = [Dense("many spreads"), Sparse("one spread"), Common("all spreads alike")]

    def features(self, rows: Coordinates) -> np.ndarray:
        return rows.normal[:, self.columns] ** 2


class Tails(View, stored_as="Tails"):
    """How far a value's rank lies into either tail, at several depths."""

    def __init__(self, columns: np.ndarray, n_rows: int) -> None:
        self.columns = columns
        self.depths = [
            x for x in _TAIL_DEPTHS if x == _TAIL_DEPTHS[0] or n_rows * ndtr(-x) >= _MIN_TAIL_ROWS
        ]
        self.cap = _TAIL_CAP
        self.bets = [Sparse("one tail"), Common("all tails alike")]

    def features(self, rows: Coordinates) -> np.ndarray:
        normal = rows.normal[:, self.columns]
        both_ways = np.hstack([normal, -normal])
        past = both_ways.T - np.array(self.depths, normal.dtype)[:, None, None]
        return past.clip(0, self.cap, out=past).reshape(-1, len(normal)).T


class Extremes(View, stored_as="Extremes"):
    """Whether a value lies far outside the bulk of its column, which its rank does not show."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns, self.onset = columns, _EXTREME_ONSET
        self.bets = [Sparse("far values")]

    def features(self, rows: Coordinates) -> np.ndarray:
        return (np.abs(rows.scaled[:, self.columns]) - self.onset).clip(0, 1)


class RankWaves(View, stored_as="RankWaves"):
    """A view built on cosines of some columns' ranks."""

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
        self.bets = [
            Dense("smooth shapes", 1 / frequencies),
            Sparse("one wave", 1 / np.maximum(frequencies, _N_SLOW_WAVES)),
            Grouped("one column's shape", owners, np.full(len(owners), _WAVE_TRUST)),
            Grouped("one column's smooth shape", owners, 1 / (1 + frequencies**2 / _SMOOTH_REACH)),
        ]

    def features(self, rows: Coordinates) -> np.ndarray:
        return self.waves(rows)
