"""The units of a test, and the labellings that are as likely as the observed one under its null.

A statistic sums features over each unit, centres the sums, and multiplies them by *contrasts*: a
column for each labelling, and a matrix of those for each sample (one for two samples).
A row of a matrix is called a *line*, to keep it apart from a row of the table.

References
----------
R. Liu (1988), "Bootstrap procedures under some non-i.i.d. models", Annals of Statistics 16, for
    random signs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from skhomog._stats import permuted_labels, shuffled_within

# Returns the features of some random rows, and those rows. Only weighted units call it.
Reference: TypeAlias = Callable[[], tuple[np.ndarray, np.ndarray]]

# More units are binned. A permutation's cost grows with their number, and this many bins still give
# a fine permutation law.
MAX_SINGLE_UNITS = 2500
# No single unit can take a z beyond this, or chance on rare features would drown the others.
MAX_Z_OF_ONE = 2.5
# A kind's variance is shrunk to the pooled one with the weight of this many units, or a kind with
# few units could get a huge weight by chance.
_PRIOR_UNITS = 4
# So many heavily weighted units should have a rare feature, for its weighted sum to be near normal.
_MIN_HEAVY_UNITS = 8
_LIGHT_KURTOSIS = 4  # Up to here a feature is kept whatever the weights, or none might be.


class Scaling(NamedTuple):
    """How some sums were standardised. The first two have a line for each contrast."""

    scales: np.ndarray  # the null standard deviation of each feature
    unbinned: np.ndarray  # what the unbinned rows add to its z
    centre: np.ndarray | None  # the features of the mean row, if units are of one size


@dataclass(frozen=True)
class Units(ABC):
    """Row numbers, in a matrix for each size of unit, with a line for each unit."""

    members: list[np.ndarray]
    # What each row's features are multiplied by before they are summed, if not by 1.
    coefficients: np.ndarray | None = field(default=None, kw_only=True)
    # Each sample's rows that fill no bin. They count, and keep their label in every permutation.
    unbinned: tuple[np.ndarray, ...] = field(default=(), kw_only=True)

    def __len__(self) -> int:
        return sum(map(len, self.members))

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of rows in each unit."""
        return np.repeat([x.shape[1] for x in self.members], [len(x) for x in self.members]).astype(
            int
        )

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows of all the units, in order."""
        return np.concatenate([np.empty(0, int), *(x.ravel() for x in self.members)])

    def add_up(self, values: np.ndarray) -> np.ndarray:
        """Sum values that are given for ``rows`` over each unit."""
        starts = np.append(0, self.sizes.cumsum())
        ones = np.ones(starts[-1], dtype=np.float32)
        return sparse.csr_array((ones, np.arange(starts[-1]), starts)) @ values

    @property
    def are_exchangeable(self) -> bool:
        """Whether any unit could have had any other's label, as a plain rank test needs."""
        return False

    @property
    def contrast_weights(self) -> np.ndarray:
        """The weight of each contrast in a sum over the samples, as in analysis of variance."""
        return np.ones(1)

    @abstractmethod
    def standardise(
        self, sums: np.ndarray, reference: Reference, unbinned_totals: Sequence[Any] = ()
    ) -> Scaling:
        """Centre and scale the units' sums in place, so that a contrast turns them into z."""

    @abstractmethod
    def standardised_sums(self, features: np.ndarray, keeps_all: bool = False) -> np.ndarray:
        """Sum every row's features over each unit, and standardise the sums.

        Features too rare for a design's weights become 0, unless it ``keeps_all``.
        """

    @abstractmethod
    def symmetric_terms(
        self, sums: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return independent terms that are as likely to have either sign, and their sizes."""

    @abstractmethod
    def contrasts(
        self, count: int, is_observed: bool, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield contrasts with ``1 + count`` columns, of which the first may be the observed."""

    @property
    @abstractmethod
    def smallest_pvalue(self) -> float:
        """The chance of the rarest outcome of a statistic that treats the samples alike."""


@dataclass(frozen=True)
class Permuted(Units):
    """Units whose labels are exchangeable within strata, which are numbered from 0."""

    labels: np.ndarray
    n_samples: int
    strata: np.ndarray | None = None
    kinds: np.ndarray | None = None  # Units of one kind, such as pairs, have similar variances.

    @property
    def positive(self) -> np.ndarray:
        """A mask of the units of the second sample."""
        return self.labels == 1

    @property
    def are_exchangeable(self) -> bool:
        return self.strata is None

    @property
    def contrast_weights(self) -> np.ndarray:
        return 1 - self.counts.sum(axis=0)[self.contrasted] / len(self)

    @property
    def contrasted(self) -> range:
        """The samples that have a contrast."""
        return range(self.n_samples == 2, self.n_samples)

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of units of each sample, with a line for each stratum."""
        cells = self.labels if self.strata is None else self.strata * self.n_samples + self.labels
        n_strata = 1 if self.strata is None else self.strata.max(initial=-1) + 1
        return np.bincount(cells, minlength=n_strata * self.n_samples).reshape(-1, self.n_samples)

    def contrasts(
        self, count: int, is_observed: bool, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        if self.strata is None and self.n_samples == 2:
            first = self.positive if is_observed else rng.permutation(self.positive)
            labels = permuted_labels(first, count, rng)
            labels -= np.float32(first.mean())  # Swapping equal samples then flips z exactly.
            yield labels
            return
        strata = np.zeros(len(self), dtype=int) if self.strata is None else self.strata
        labellings = shuffled_within(self.labels, strata, 1 + count, rng)
        if is_observed:
            labellings[:, 0] = self.labels
        shares = (self.counts / self.counts.sum(axis=1, keepdims=True)).astype(np.float32)
        for sample in self.contrasted:
            yield (labellings == sample) - shares[strata, sample, None]

    def standardise(
        self, sums: np.ndarray, reference: Reference, unbinned_totals: Sequence[Any] = ()
    ) -> Scaling:
        if not self.unbinned:
            return _divide(sums, self._align(sums))
        n_units, size = self.members[0].shape
        mean = sums.mean(axis=0, dtype=float)
        centre = (n_units * mean + sum(unbinned_totals)) / (
            n_units * size + sum(map(len, self.unbinned))
        )
        unbinned = np.array(
            [
                self.counts[0, k] * (mean - size * centre)
                + (unbinned_totals[k] - len(self.unbinned[k]) * centre)
                for k in self.contrasted
            ]
        )
        scales = np.hypot(self._align(sums, mean), unbinned / MAX_Z_OF_ONE)
        return _divide(sums, scales, unbinned, centre)

    def standardised_sums(self, features: np.ndarray, keeps_all: bool = False) -> np.ndarray:
        sums = self.add_up(features.astype(np.float32, copy=False)[self.rows])
        return sums / self._align(sums).astype(np.float32)

    def symmetric_terms(
        self, sums: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pair units of the two samples at random within their strata, and take differences."""
        strata = np.zeros(len(self), dtype=int) if self.strata is None else self.strata
        places = places_within(2 * strata + self.labels, rng)
        paired = np.flatnonzero(places < self.counts.min(axis=1)[strata])
        paired = paired[np.lexsort([self.labels[paired], places[paired], strata[paired]])]
        terms = sums[paired[1::2]].astype(float) - sums[paired[::2]]
        return terms, terms

    def _align(self, sums: np.ndarray, mean: np.ndarray | None = None) -> np.ndarray:
        """Centre sums in place, and return the null standard deviation under each contrast.

        Nothing here changes under a permutation. A feature that cannot vary gets infinity.
        """
        sizes = self.counts.sum(axis=1, keepdims=True)
        spreads = (self.counts * (sizes - self.counts) / sizes**2)[:, self.contrasted]
        if self.strata is None:
            means = (sums.mean(axis=0, dtype=float) if mean is None else mean)[None]
            sums -= means.astype(np.float32)
            variances = spreads.T * np.einsum("ij,ij->j", sums, sums)
        else:
            means = _by_group(self.strata, np.ones(len(self))) @ sums / sizes
            sums -= means.astype(np.float32)[self.strata]
        peak = np.maximum(sums.max(axis=0), -sums.min(axis=0))
        is_constant = peak <= 1e-5 * (np.abs(means).max(axis=0) + 0.1)  # but for round-off
        if self.strata is not None:
            self._weigh_kinds(sums, 1 - 1 / sizes[self.strata, 0])
            peak = np.maximum(sums.max(axis=0), -sums.min(axis=0))
            spreads = (spreads * sizes / (sizes - 1)).astype(np.float32)
            variances = spreads[self.strata].T @ np.square(sums)
        return np.where(is_constant, np.inf, np.sqrt(variances + peak**2 / MAX_Z_OF_ONE**2))

    def _weigh_kinds(self, centred: np.ndarray, freedom: np.ndarray) -> None:
        """Weigh each kind by its precision, or subjects would drown the differences in pairs."""
        if self.kinds is None or not np.ptp(self.kinds):
            return
        kinds = np.unique(self.kinds, return_inverse=True)[1]
        squares = _by_group(kinds, np.ones(len(self))) @ np.square(centred)
        n_rows, n_units = (np.bincount(kinds, x)[:, None] for x in (freedom * self.sizes, freedom))
        overall = squares.sum(axis=0) / n_rows.sum() + 1e-30
        own = (n_units * squares / n_rows / overall + _PRIOR_UNITS) / (n_units + _PRIOR_UNITS)
        centred /= own.astype(np.float32)[kinds]

    @property
    def smallest_pvalue(self) -> float:
        log_count = gammaln(self.counts.sum(axis=1) + 1).sum() - gammaln(self.counts + 1).sum()
        # Samples that have the same size in every stratum can swap names.
        n_alike = np.unique(self.counts, axis=1, return_counts=True)[1] if len(self) else 0
        return min(float(np.exp(np.sum(gammaln(n_alike + 1)) - log_count)), 1.0)


@dataclass(frozen=True)
class Signed(Units):
    """Independent units whose terms have mean 0, and are given random signs. This is approximate.

    A unit's term is the sum of its rows' centred features times their coefficients, which are
    positive in the second sample.
    """

    coefficients: np.ndarray = field(kw_only=True)
    inflation: np.ndarray  # what makes up for the variance that estimating took from each unit
    is_clustered: bool
    n_heavy: float  # how many units there would be if each weighed as much as the heavy ones

    def contrasts(
        self, count: int, is_observed: bool, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        is_flipped = rng.integers(2, size=(1 + count, len(self)), dtype=bool)
        inflation = self.inflation.astype(np.float32)
        signs = np.where(is_flipped, -inflation, inflation)
        if is_observed:
            signs[0] = 1
        yield signs.T

    def standardise(
        self, sums: np.ndarray, reference: Reference, unbinned_totals: Sequence[Any] = ()
    ) -> Scaling:
        return _divide(sums, self._align(sums, *reference()))

    def standardised_sums(self, features: np.ndarray, keeps_all: bool = False) -> np.ndarray:
        features = features.astype(np.float32, copy=False)
        units = replace(self, n_heavy=np.inf) if keeps_all else self
        coefficients = self.coefficients[self.rows, None].astype(np.float32)
        sums = self.add_up(coefficients * features[self.rows])
        return sums / units._align(sums, features, np.arange(len(features))).astype(np.float32)

    def symmetric_terms(
        self, sums: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        return sums.astype(float), sums * self.inflation[:, None]

    def _align(self, sums: np.ndarray, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Do what ``Permuted._align`` does, given the ``features`` of some random ``rows``.

        Features too rare for the weights get infinity: their terms are too skewed for signs.
        """
        shares = np.abs(self.coefficients[rows])
        shares = (shares / max(shares.sum(), 1e-300)).astype(np.float32)
        mean = shares @ features
        squares = np.square(features - mean)
        variance = shares @ squares + 1e-15
        kurtosis = shares @ np.square(squares / variance)
        sums -= np.outer(self.add_up(self.coefficients[self.rows]).astype(np.float32), mean)
        # The terms' own squares would bias a skewed feature's z, but only they know of clusters.
        spread = variance * np.square(self.coefficients).sum()
        spread = np.einsum("ij,ij->j", sums, sums) + 1e-9 * spread if self.is_clustered else spread
        is_light_tailed = kurtosis <= max(self.n_heavy / _MIN_HEAVY_UNITS, _LIGHT_KURTOSIS)
        is_varied = np.sqrt(variance) > 1e-5 * (np.abs(mean) + 0.1)
        return np.where(is_light_tailed & is_varied, np.sqrt(spread), np.inf)[None]

    @property
    def smallest_pvalue(self) -> float:
        return min(2.0 ** (1 - len(self)), 1.0)


def group_members(units: np.ndarray) -> list[np.ndarray]:
    """Group rows by their unit, in a matrix for each size of unit. A row at -1 is in none."""
    order = np.argsort(units, kind="stable")[np.count_nonzero(units < 0) :]
    sizes = np.bincount(units[order])
    starts = sizes.cumsum() - sizes
    return [order[starts[sizes == n, None] + np.arange(n)] for n in np.unique(sizes[sizes > 0])]


def first_rows(lines: list[np.ndarray]) -> np.ndarray:
    """Return one row of each unit."""
    return np.concatenate([np.empty(0, int), *(x[:, 0] for x in lines)])


def places_within(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return each member's place in its group, from 0 and in random order."""
    shuffled = rng.permutation(len(groups))
    order = shuffled[np.argsort(groups[shuffled], kind="stable")]
    sizes = np.bincount(groups)
    places = np.empty(len(groups), dtype=int)
    places[order] = np.arange(len(groups)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return places


def _by_group(groups: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((weights, (groups, np.arange(len(groups)))))


def _divide(
    sums: np.ndarray, scales: np.ndarray, unbinned: Any = 0.0, centre: np.ndarray | None = None
) -> Scaling:
    sums /= scales[0].astype(np.float32)
    return Scaling(scales, (unbinned / scales).astype(np.float32), centre)
