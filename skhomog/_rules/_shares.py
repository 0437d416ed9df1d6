"""How a design weighs its rows, and how many independent rows a share of them is worth."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from skhomog._data import tally
from skhomog._design import Design


class Shares(NamedTuple):
    """The shares of a and of b that meet some rules, a line each, and their effective sizes."""

    shares: np.ndarray
    sizes: np.ndarray


@dataclass(frozen=True)
class Sampling:
    """Rows, with their weights and their loads unless all are equal and independent.

    A row's load is its share of its sample, times its cluster's share of both. By Cauchy and
    Schwarz, loads bound a share's variance however alike the rows of a cluster are.
    """

    is_b: np.ndarray
    weights: np.ndarray | None = None  # add up to 1 in each sample
    loads: np.ndarray | None = None

    @classmethod
    def of(cls, design: Design) -> Self:
        """Weigh all the rows of a design, those that its test leaves out too."""
        if design.clusters is None and design.weights is None:
            return cls(design.is_b)
        weights = design.shares
        if design.clusters is None:
            return cls(design.is_b, weights, weights**2)
        totals = np.bincount(design.clusters + 1, weights)
        totals[0] = totals[1:].mean()  # A row between two blocks of time counts as one within.
        return cls(design.is_b, weights, weights * totals[design.clusters + 1])

    @cached_property
    def lines(self) -> np.ndarray:
        """The weights of a's rows and of b's, and then their loads, with a column for each row."""
        sides = np.array([~self.is_b, self.is_b], dtype=float)
        if self.weights is None:
            return sides
        return np.vstack([sides * self.weights, sides * self.loads])

    @cached_property
    def totals(self) -> np.ndarray:
        """The sum of each line, as a column."""
        return self.lines.sum(axis=1, keepdims=True).clip(1e-100)

    @cached_property
    def _heaviest(self) -> np.ndarray:
        return (
            (self.lines[2:] / self.lines[:2].clip(1e-300)).max(axis=1, keepdims=True).clip(1e-100)
        )

    @property
    def sizes(self) -> np.ndarray:
        """How many independent rows a and b are surely worth."""
        totals = self.totals[:, 0]
        return totals if self.weights is None else totals[:2] ** 2 / totals[2:]

    @property
    def has_both_samples(self) -> bool:
        """Whether each sample has any weight."""
        return bool((self.lines[:2].sum(axis=1) > 0).all())

    def take(self, rows: np.ndarray) -> Self:
        """Return the sampling of some rows."""
        if self.weights is None or self.loads is None:
            return type(self)(self.is_b[rows])
        return type(self)(self.is_b[rows], self.weights[rows], self.loads[rows])

    def tally(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct values that are not missing, and the lines summed over each."""
        if self.weights is None:
            distinct, ranking = tally(values, self.is_b)
            return distinct, np.array([ranking.negatives, ranking.positives], dtype=float)
        present = ~np.isnan(values)
        distinct, places = np.unique(values[present], return_inverse=True)
        return distinct, np.array([np.bincount(places, x[present]) for x in self.lines], float)

    def add_up(self, marks: Any) -> np.ndarray:
        """Sum the lines over the rows that have each mark."""
        return np.asarray(self.lines @ marks).reshape(len(self.lines), -1)

    def rate(self, sums: np.ndarray) -> Shares:
        """Turn sums of the lines into shares."""
        shares = (sums[:2] / self.totals[:2]).clip(0, 1)
        if self.weights is None:
            return Shares(shares, np.broadcast_to(self.totals, shares.shape))
        loads, whole = (x[2:] / self.totals[:2] ** 2 for x in (sums, self.totals))
        variances = loads * (1 - shares) ** 2 + (whole - loads) * shares**2
        # A rule that picks out the heavy rows rests on fewer than the sample is worth. So may one
        # that no row meets, which is allowed for as one more of the heaviest.
        heaviest = self._heaviest / self.totals[:2]
        own = (variances + heaviest**2) / (shares * (1 - shares) + heaviest)
        return Shares(shares, 1 / np.maximum(own, whole))
