"""The approximate designs, whose units get random signs: under weights, and under a regression.

References
----------
R. Shah and J. Peters (2020), "The hardness of conditional independence testing and the generalised
    covariance measure", Annals of Statistics 48, for the product of residuals.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import rankdata

from skhomog._design._design import Design
from skhomog._design._units import MAX_SINGLE_UNITS, Signed, first_rows, group_members
from skhomog._stats import estimate_propensity, predict_out_of_sample, residualise, robust_scores

_MAX_LEVERAGE = 0.5  # It at most doubles a unit's term, where 1 / (1 - leverage) could blow up.
_N_DONORS = 8  # More would average out noise, but be less like the row and cost more.


@dataclass(frozen=True)
class Weighted(Design):
    """Two samples whose weighted laws are equal under the null."""

    is_permutable: ClassVar[bool] = False

    def units(self, rng: np.random.Generator, limit: int | None = MAX_SINGLE_UNITS) -> Signed:
        shares = self.shares
        return self._signed(np.where(self.is_b, shares, -shares), shares / 2, rng, limit)

    def _signed(
        self,
        coefficients: np.ndarray,
        leverages: np.ndarray,
        rng: np.random.Generator,
        limit: int | None,
    ) -> Signed:
        ids = np.unique(self.cluster_ids, return_inverse=True)[1]
        n_heavy = min(
            _count_heavy(np.bincount(ids[side], np.abs(coefficients[side])))
            for side in (self.is_b, ~self.is_b)
        )
        # Where all rows of both samples weigh about the same, even a rare feature is symmetric.
        sizes = np.abs(coefficients)
        unevenness = 1 - np.quantile(sizes, 0.1) * _count_heavy(sizes) / max(sizes.sum(), 1e-300)
        n_heavy /= float(np.clip(2 * unevenness, 1e-3, 1)) if self.clusters is None else 1
        n_ids = ids.max() + 1
        units = rng.permutation(n_ids)[ids] // -(-n_ids // (limit or n_ids))
        lines = group_members(units)
        leverages = np.bincount(units, leverages)[units[first_rows(lines)]]
        inflation = 1 / (1 - np.minimum(leverages, _MAX_LEVERAGE))  # as in the jackknife
        coefficients = coefficients / max(np.abs(coefficients).mean(), 1e-300)
        return Signed(
            lines, inflation, self.clusters is not None, n_heavy, coefficients=coefficients
        )


@dataclass(frozen=True)
class Adjusted(Weighted):
    """Two samples that are alike given some continuous columns. The weights balance those."""

    inputs: np.ndarray | None = None  # the given columns, as numbers for a regression
    fitted: np.ndarray | None = None  # what they predict of the other columns, in a few numbers
    propensity: np.ndarray | None = None  # the chance of b given them

    uses_regression: ClassVar[bool] = True
    # Under strong confounding, the regressions' errors moved a z by up to this in simulations.
    bias_allowance: ClassVar[float] = 0.2

    def ranks(self, scores: np.ndarray) -> np.ndarray:
        return rankdata(scores) / (len(scores) + 1)

    def _permute_units(self, firsts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw a unit's label by its propensity, unless its subject is in both samples."""
        labels, owners = super()._permute_units(firsts, rng), self.cluster_ids[firsts]
        if self.propensity is None:
            return labels
        drawn = rng.random(len(labels)) < self.propensity[firsts]
        return np.where(np.bincount(owners)[owners] > 1, labels, drawn)

    def predict(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Predict features from the given columns, each row by models of other clusters."""
        assert self.inputs is not None
        return predict_out_of_sample(self.inputs, features, self.clusters, rng)

    def adjust(
        self,
        features: np.ndarray,
        rng: np.random.Generator,
        limit: int,
        donor_features: np.ndarray | None = None,
    ) -> tuple[Signed, np.ndarray]:
        """Take from the labels and the features all that the given columns explain.

        The product of the two residuals is then biased only by the product of two errors.
        ``donor_features`` are the features recomputed with each row's other columns taken from its
        ``donors``.
        """
        assert self.inputs is not None
        assert self.fitted is not None
        assert self.propensity is not None
        hints = self.fitted if donor_features is None else np.hstack([donor_features, self.fitted])
        inputs = np.hstack([robust_scores(hints), self.inputs])
        predicted = predict_out_of_sample(inputs, features, self.clusters, rng)
        n_clusters = len(self) if self.clusters is None else len(np.unique(self.clusters))
        labels, features, leverages = residualise(
            self.is_b, self.propensity, features, predicted, hints, self.inputs, n_clusters
        )
        return self._signed(labels, leverages, rng, limit), features

    def held_out(self, rows: np.ndarray, rng: np.random.Generator) -> Self:
        """Estimate the rows' propensity afresh, from the other rows alone.

        If both residuals of a row depended on its neighbours', their products would be correlated.
        """
        assert self.inputs is not None
        assert self.fitted is not None
        clusters = self.cluster_ids.copy()
        clusters[rows] = -1
        propensity = estimate_propensity(self.inputs, self.fitted, self.is_b, clusters, rng)
        return replace(self, propensity=propensity).take(rows)

    def donors(self, rows: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Return, for each of ``rows``, its nearest neighbours in fitted values and propensity."""
        assert self.fitted is not None
        assert self.propensity is not None
        # The propensity breaks ties, and keeps to donors that could be of the row's sample.
        places = np.column_stack([self.fitted, self.propensity])
        ranks = list(range(1, min(_N_DONORS, len(among)) + 1))
        return among[KDTree(places[among]).query(places[rows], ranks)[1]]


def _count_heavy(weights: np.ndarray) -> float:
    """Divide the total weight by the typical weight of the units that make up its variance."""
    return float(weights.sum() * (weights**2).sum() / max((weights**3).sum(), 1e-300))
