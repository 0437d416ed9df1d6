"""How a design weighs its rows, and the effective sample size behind a share of them."""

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
    """Rows with their weights and variance terms, which are None for plain independent rows.

    A row's variance term is its share of its sample, times its cluster's share of both samples. By
    the Cauchy-Schwarz inequality, these bound the variance of a share however alike the rows of a
    cluster are.
    """

    is_b: np.ndarray
    weights: np.ndarray | None = None  # add up to 1 in each sample
    variance_terms: np.ndarray | None = None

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
        """A column for each row, holding its weight in a and in b, and then its variance terms."""
        sides = np.array([~self.is_b, self.is_b], dtype=float)
        if self.weights is None:
            return sides
        return np.vstack([sides * self.weights, sides * self.variance_terms])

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
        """Lower bounds on the effective sample sizes of a and b."""
        totals = self.totals[:, 0]
        return totals if self.weights is None else totals[:2] ** 2 / totals[2:]

    @property
    def has_both_samples(self) -> bool:
        """Whether each sample has any weight."""
        return bool((self.lines[:2].sum(axis=1) > 0).all())

    def take(self, rows: np.ndarray) -> Self:
        """Return the sampling of some rows."""
        if self.weights is None or self.variance_terms is None:
            return type(self)(self.is_b[rows])
        return type(self)(self.is_b[rows], self.weights[rows], self.variance_terms[rows])

    def tally(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct values that are not missing, and the lines summed over each."""
        if self.weights is None:
            distinct, ranking = tally(values, self.is_b)
            return distinct, np.array([ranking.negatives, ranking.positives], dtype=float)
        present = ~np.isnan(values)
        distinct, places = np.unique(values[present], return_inverse=True)
        return distinct, np.array([np.bincount(places, x[present]) for x in self.lines], float)

    def add_up(self, indicators: Any) -> np.ndarray:
        """Sum the lines over the rows that each column of ``indicators`` selects."""
        return np.asarray(self.lines @ indicators).reshape(len(self.lines), -1)

    def rate(self, sums: np.ndarray) -> Shares:
        """Turn sums of the lines into shares, each with its effective sample size."""
        shares = (sums[:2] / self.totals[:2]).clip(0, 1)
        if self.weights is None:
            return Shares(shares, np.broadcast_to(self.totals, shares.shape))
        inside, whole = (x[2:] / self.totals[:2] ** 2 for x in (sums, self.totals))
        variances = inside * (1 - shares) ** 2 + (whole - inside) * shares**2
        # A rule that picks out the heavy rows has a smaller effective sample size. So may one
        # that no row meets, which is allowed for as one more of the heaviest.
        heaviest = self._heaviest / self.totals[:2]
        own = (variances + heaviest**2) / (shares * (1 - shares) + heaviest)
        return Shares(shares, 1 / np.maximum(own, whole))
