"""Views of one column at a time: its location, spread, tails and shape."""

import numpy as np
from scipy.special import ndtr

from skhomog._views._bets import Common, Dense, Sparse
from skhomog._views._coordinates import Coordinates
from skhomog._views._view import View

_TAIL_CAP = 1.5  # in normal scores past a depth, so that the one most extreme row cannot dominate
_EXTREME_ONSET = 4  # robust standard deviations, which a normal column all but never passes
# With these terms, tanh turns normal scores back into ranks closely enough, and far faster.
_RANK_CURVE = (0.8, 0.036)


class Location(View):
    """Normal scores, which are best for shifts of light-tailed columns."""

    def __init__(self) -> None:
        self.bets = [Dense(5), Sparse(11), Common(2.5)]

    def features(self, rows: Coordinates) -> np.ndarray:
        return rows.normal


class Values(View):
    """Standardised values, which keep the gaps that the ranks of a handful of rows lose.

    Between matched rows those gaps are small, so there they are tested too.
    """

    def __init__(self, is_tested: bool = False) -> None:
        self.bets = [Dense(10), Sparse(40), Common(3)] if is_tested else []

    def features(self, rows: Coordinates) -> np.ndarray:
        return rows.scaled


class Side(View):
    """Which side of its median a value is on, softly: shifts that outliers would hide."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns = columns
        self.bets = [Dense(3), Sparse(1), Common(1)]

    def features(self, rows: Coordinates) -> np.ndarray:
        normal = rows.normal.take(self.columns, axis=1)
        return normal / (1 + normal**2)


class Spread(View):
    """Squared normal scores."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns = columns
        self.bets = [Dense(2), Sparse(2.5), Common(6)]

    def features(self, rows: Coordinates) -> np.ndarray:
        return rows.normal.take(self.columns, axis=1) ** 2


class Tails(View):
    """How far a value's rank lies into either tail, at several depths."""

    def __init__(self, columns: np.ndarray, n_rows: int) -> None:
        self.columns = columns
        self.depths = [1.75, *(depth for depth in (2.5, 3.2) if n_rows * ndtr(-depth) >= 8)]
        self.cap = _TAIL_CAP
        self.bets = [Sparse(2.5), Common(1)]

    def features(self, rows: Coordinates) -> np.ndarray:
        normal = rows.normal.take(self.columns, axis=1)
        both_ways = np.hstack([normal, -normal])
        return np.hstack([both_ways - depth for depth in self.depths]).clip(0, self.cap)


class Extremes(View):
    """Whether a value lies far outside the bulk of its column, which its rank does not show."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns, self.onset = columns, _EXTREME_ONSET
        self.bets = [Sparse(3)]

    def features(self, rows: Coordinates) -> np.ndarray:
        return (np.abs(rows.scaled.take(self.columns, axis=1)) - self.onset).clip(0, 1)


class RankWaves(View):
    """A view built on cosines of some columns' ranks."""

    def __init__(self, columns: np.ndarray, n_waves: int) -> None:
        self.columns, self.n_waves, self.rank_curve = columns, n_waves, _RANK_CURVE

    def waves(self, rows: Coordinates) -> np.ndarray:
        """Return cos(k pi rank) of every column for k = 1, then for k = 2, and so on."""
        normal, (linear, cubic) = rows.normal.take(self.columns, axis=1), self.rank_curve
        angles = np.pi / 2 * (1 + np.tanh(normal * (linear + cubic * normal**2)))
        if angles.dtype == np.float32:
            return np.hstack([np.cos(k * angles) for k in range(1, self.n_waves + 1)])
        # In double precision a cosine is far slower than Chebyshev's recurrence.
        waves = [np.ones_like(angles), np.cos(angles)]
        for _ in range(self.n_waves - 1):
            waves.append(2 * waves[1] * waves[-1] - waves[-2])
        return np.hstack(waves[1:])


class Shape(RankWaves):
    """Cosines of each column's rank, the components of the Cramér-von Mises statistic."""

    def __init__(self, columns: np.ndarray, n_waves: int) -> None:
        super().__init__(columns, n_waves)
        frequencies = np.repeat(np.arange(1, n_waves + 1), len(columns))
        self.bets = [Dense(2, 1 / frequencies), Sparse(6, 1 / np.maximum(frequencies, 4))]

    def features(self, rows: Coordinates) -> np.ndarray:
        return self.waves(rows)
