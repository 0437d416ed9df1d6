"""The null law of a rank statistic: the sum of whole numbers drawn without replacement."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaln


@dataclass(frozen=True)
class Urn:
    """``counts[i]`` balls carry ``values[i]``, which are distinct and sorted."""

    values: np.ndarray
    counts: np.ndarray
    n_drawn: int

    @property
    def size(self) -> int:
        """The number of balls."""
        return int(self.counts.sum())

    @property
    def total(self) -> int:
        """The sum over all the balls."""
        return int(self.values @ self.counts)

    @property
    def mean(self) -> float:
        """The mean of the drawn sum."""
        return self.n_drawn * self.total / self.size

    @property
    def std(self) -> float:
        """The standard deviation of the drawn sum."""
        n, size = self.n_drawn, self.size
        spread = (self.counts * (self.values - self.total / size) ** 2).sum()
        return float(np.sqrt(n * (size - n) / (size * (size - 1)) * spread))

    @property
    def best_draw(self) -> np.ndarray:
        """How many balls of each value the largest sum takes."""
        above = self.size - np.cumsum(self.counts)
        return np.clip(self.n_drawn - above, 0, self.counts)

    @property
    def largest_sum(self) -> int:
        """The largest sum that can be drawn."""
        return int(self.values @ self.best_draw)

    @property
    def smallest_sum(self) -> int:
        """The smallest sum that can be drawn."""
        return -self.negated().largest_sum

    def negated(self) -> Self:
        """Return the urn whose upper tail is this one's lower tail."""
        return type(self)(-self.values[::-1], self.counts[::-1], self.n_drawn)


def log_binomial(n: np.ndarray | int, k: np.ndarray | int) -> np.ndarray:
    """Return the logarithm of n choose k."""
    return -betaln(n - k + 1, k + 1) - np.log(n + 1)
