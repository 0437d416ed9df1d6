"""Ways to make one statistic of a feature map's standardised differences ``z``.

Each suits one kind of alternative, and also gives the direction in which to score rows, which is
its estimate of the true differences. ``z`` has a line for each feature.

If the mean of a z has a normal prior of variance v, its posterior mean is z times the *shrinkage
factor* v / (1 + v). The log Bayes factor is that factor times z ** 2 / 2, plus a constant.

References
----------
P. O'Brien (1984), "Procedures for comparing samples with multiple endpoints", Biometrics 40.
J. Wakefield (2009), "Bayes factors for genome-wide association studies", Genetic Epidemiology 33,
    for the Bayes factor of a z under a normal prior.
"""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from scipy import sparse
from scipy.special import expit, logsumexp, softmax

from skhomog._compat import Stored

# The shrinkage factor for a prior standard deviation of 2. That suits moderate effects, where the
# choice of statistic matters: large ones are found anyway.
_SHRINKAGE = 0.8
_MAX_LOG_RATIO = 80  # far beyond chance, and short of overflow in single precision
# The Sparse statistic splits the features into so many sets, each of which costs a logarithm. It is
# a prime, so that the features of one column fall in different sets.
_MAX_SETS = 23


class Statistic(Protocol):
    """A test statistic for one way in which a difference may be spread over the features.

    Its ``name`` is the key of its prior weight in ``PRIOR_WEIGHTS``.
    """

    name: str

    def evaluate(self, z: np.ndarray) -> np.ndarray:
        """Return a statistic for each column of ``z``, which is one labelling."""

    def direction(self, z: np.ndarray) -> np.ndarray:
        """Return a weight for each feature, given the observed differences."""


@dataclass
class Dense(Stored, stored_as="Dense"):
    """Many features move a little, each its own way. The statistic is a weighted sum of squares."""

    name: str
    weights: np.ndarray | float = 1.0  # each feature's weight
    # Subtracted from the weights where the squares have a fixed sum, so that a weight common to
    # all of them carries no information.
    baseline: float = 0.0

    def evaluate(self, z: np.ndarray) -> np.ndarray:
        return np.full(len(z), self.weights - self.baseline, dtype=z.dtype) @ np.square(z)

    def direction(self, z: np.ndarray) -> np.ndarray:
        return self.weights * z


@dataclass
class Sparse(Stored, stored_as="Sparse"):
    """One feature moves, or a few. The statistic is the log Bayes factor of that."""

    name: str
    weights: np.ndarray | float = 1.0  # each feature's prior odds of moving, up to a factor
    n_sets: ClassVar[int] = _MAX_SETS

    def evaluate(self, z: np.ndarray) -> np.ndarray:
        # At most one feature in each set moves, which spares a logarithm for every feature.
        features = np.arange(len(z))
        prior_odds = np.zeros((min(len(z), self.n_sets), len(z)), dtype=z.dtype)
        prior_odds[features % self.n_sets, features] = self._prior_odds(len(z))
        ratios = np.square(z)
        ratios *= _SHRINKAGE / 2
        np.minimum(ratios, _MAX_LOG_RATIO, out=ratios)
        return np.log1p(prior_odds @ np.exp(ratios, out=ratios)).sum(axis=0)

    def direction(self, z: np.ndarray) -> np.ndarray:
        return expit(np.log(self._prior_odds(len(z))) + _SHRINKAGE / 2 * z**2) * z

    def _prior_odds(self, n_features: int) -> np.ndarray:
        weights = np.full(n_features, self.weights)
        return weights / weights.sum() * np.sqrt(1 - _SHRINKAGE)


class Single(Sparse, stored_as="Single"):
    """Just one feature moves, which is far cheaper to evaluate than a few."""

    n_sets = 1


@dataclass
class Grouped(Stored, stored_as="Grouped"):
    """The features of one group move, each a little. The statistic is the log Bayes factor."""

    name: str
    groups: np.ndarray  # each feature's group, numbered from 0
    shrinkage: np.ndarray  # each feature's shrinkage factor

    def evaluate(self, z: np.ndarray) -> np.ndarray:
        return logsumexp(self._log_factors(z), axis=0)

    def direction(self, z: np.ndarray) -> np.ndarray:
        return softmax(self._log_factors(z[:, None])[:, 0])[self.groups] * self.shrinkage * z

    def _log_factors(self, z: np.ndarray) -> np.ndarray:
        entries = (self.shrinkage / 2).astype(z.dtype), (self.groups, np.arange(len(z)))
        return sparse.csr_array(entries) @ np.square(z)


@dataclass
class Common(Stored, stored_as="Common"):
    """All features move the same way, as in O'Brien's test of several outcomes."""

    name: str

    def evaluate(self, z: np.ndarray) -> np.ndarray:
        return np.square(z.sum(axis=0))

    def direction(self, z: np.ndarray) -> np.ndarray:
        return np.full_like(z, np.sign(z.sum()))
