"""A design: what each row's place in a study is, and what follows for its null.

References
----------
R. Shah and J. Peters (2020), "The hardness of conditional independence testing and the generalised
    covariance measure", Annals of Statistics 48, for the product of residuals.
"""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from skhomog._cautions import ReportWarning
from skhomog._design._bundles import bundle_strata, bundle_units
from skhomog._design._units import (
    MAX_SINGLE_UNITS,
    Permuted,
    Signed,
    Units,
    first_rows,
    group_lines,
)
from skhomog._wording import count_of
from skhomog.stats import estimate_propensity, predict_out_of_sample, residualise, robust_scores

_MAX_LEVERAGE = 0.5
_N_DONORS = 8


@dataclass(frozen=True)
class Terms:
    """What a result says of its design."""

    is_exact: bool = True
    assumes: str = "independent rows"
    unit: str = "row"
    detail: str = ""  # how the rows were used, as a clause
    effective_size: tuple[float, ...] | None = None
    cautions: tuple[ReportWarning, ...] = ()
    is_inferred: bool = False  # from the order of the rows, and not from an argument


@dataclass(frozen=True)
class Design:
    """Units whose labels are exchangeable within strata. Each array has an entry for each row.

    With labels alone, every row is a unit and all are in one stratum.
    """

    labels: np.ndarray  # the samples, numbered from 0
    n_samples: int
    terms: Terms = Terms()
    clusters: np.ndarray | None = None  # independent subjects or blocks; -1 is left out
    unit: np.ndarray | None = None  # -1 for a row that was not drawn
    strata: np.ndarray | None = None
    kinds: np.ndarray | None = None
    matches: np.ndarray | None = None  # rows that are compared with each other, or -1
    weights: np.ndarray | None = None  # under which the samples are alike, if the null holds
    covariates: np.ndarray | None = None  # the given columns, as they were read
    is_level: tuple[bool, ...] = ()  # for each of those
    copies: tuple[int, ...] = ()  # likewise, its position in the table, or -1

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_b(self) -> np.ndarray:
        """A mask of the rows of the second sample."""
        return self.labels == 1

    @property
    def is_plain(self) -> bool:
        """Whether the rows are simply independent."""
        return self.clusters is None and self.strata is None and self.weights is None

    @property
    def is_nested(self) -> bool:
        """Whether a model can learn from the rows as they are: none is matched or weighted."""
        return self.matches is None and self.weights is None

    @property
    def is_compared(self) -> np.ndarray:
        """A mask of the rows whose stratum, or whose cluster's, holds another sample too."""
        if self.strata is None:
            return np.ones(len(self), dtype=bool)
        cells = np.unique((self.strata * self.n_samples + self.labels)[self.drawn])
        found, n_labels = np.unique(cells // self.n_samples, return_counts=True)
        return np.isin(self.strata, found[n_labels > 1])

    @property
    def paired_share(self) -> float:
        """The share of the compared clusters that have rows in two samples."""
        if self.clusters is None:
            return 0.0
        rows = self.drawn[self.is_compared[self.drawn]]
        cells = np.unique((self.clusters * self.n_samples + self.labels)[rows])
        n_labels = np.unique(cells // self.n_samples, return_counts=True)[1]
        return float(np.mean(n_labels > 1)) if len(rows) else 0.0

    @property
    def drawn(self) -> np.ndarray:
        """The rows that the test sees."""
        used = self.clusters if self.unit is None else self.unit
        return np.arange(len(self)) if used is None else np.flatnonzero(used >= 0)

    def count_units(self) -> np.ndarray:
        """Count the rows, subjects or blocks that each sample has."""
        if self.clusters is None:
            return np.bincount(self.labels[self.drawn], minlength=self.n_samples)
        cells = np.unique((self.clusters * self.n_samples + self.labels)[self.drawn])
        return np.bincount(cells % self.n_samples, minlength=self.n_samples)

    def are_shared(self, rows: np.ndarray, values: np.ndarray, n_values: int) -> np.ndarray:
        """Tell for each value whether several subjects have it, given the rows that have each.

        Unless subjects are known, one row in each sample may be the same subject.
        """
        if self.clusters is None or self.terms.unit != "subject":
            cells = values.astype(int) * self.n_samples + self.labels[rows]
            counts = np.bincount(cells, minlength=n_values * self.n_samples)
            return counts.reshape(n_values, self.n_samples).max(axis=1, initial=0) > 1
        n_subjects = self.clusters.max() + 1
        cells = np.unique(values.astype(int) * n_subjects + self.clusters[rows])
        return np.bincount(cells // n_subjects, minlength=n_values) > 1

    def check_sizes(self, minimum: int) -> None:
        """Refuse a sample with too few of them."""
        check_smallest(int(self.count_units().min()), minimum, self.terms.unit)

    def take(self, rows: np.ndarray) -> Self:
        """Return the design of some rows, which must hold whole clusters or all their drawn."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(self, **{k: x[rows] for k, x in values.items() if isinstance(x, np.ndarray)})

    def thin(self, most: int, rng: np.random.Generator) -> np.ndarray:
        """Return the rows in order. If they are independent, keep at most so many of a sample."""
        if not self.is_plain:
            return np.arange(len(self))
        samples = (np.flatnonzero(self.labels == sample) for sample in range(self.n_samples))
        kept = [x if len(x) <= most else rng.choice(x, most, replace=False) for x in samples]
        return np.sort(np.concatenate(kept))

    def held_out(self, rows: np.ndarray, rng: np.random.Generator) -> Self:
        """Return the design under which to test some rows that a model did not learn from."""
        return self.take(rows)

    def units(self, rng: np.random.Generator, limit: int | None = MAX_SINGLE_UNITS) -> Units:
        """Return the units that can tell the samples apart, bundled if they pass a limit."""
        lines = [np.arange(len(self))[:, None]] if self.unit is None else group_lines(self.unit)
        if self.strata is None:
            labels = self.labels[lines[0][:, 0]]
            if limit is None:
                return Permuted(lines, labels, self.n_samples)
            return bundle_units(lines[0], labels, self.n_samples, limit, rng)
        is_compared = self.is_compared
        lines = [x[is_compared[x[:, 0]]] for x in lines]
        firsts = first_rows(lines := [x for x in lines if len(x)])
        kinds = np.zeros(len(firsts), dtype=int) if self.kinds is None else self.kinds[firsts]
        strata = np.unique(self.strata[firsts], return_inverse=True)[1]
        units = Permuted(lines, self.labels[firsts], self.n_samples, strata, kinds)
        return units if limit is None else bundle_strata(units, limit, rng)


@dataclass(frozen=True)
class Weighted(Design):
    """Two samples whose weighted laws are equal under the null."""

    @property
    def shares(self) -> np.ndarray:
        """Each row's share of its sample's weight."""
        assert self.weights is not None
        totals = np.bincount(self.labels, self.weights, minlength=2)
        return self.weights / np.maximum(totals, 1e-300)[self.labels]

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
        ids = np.arange(len(self)) if self.clusters is None else self.clusters
        ids = np.unique(ids, return_inverse=True)[1]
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
        lines = group_lines(units)
        leverages = np.bincount(units, leverages)[units[first_rows(lines)]]
        inflation = 1 / (1 - np.minimum(leverages, _MAX_LEVERAGE))  # as in the jackknife
        coefficients = coefficients / max(np.abs(coefficients).mean(), 1e-300)
        return Signed(lines, coefficients, inflation, self.clusters is not None, n_heavy)


@dataclass(frozen=True)
class Adjusted(Weighted):
    """Two samples that are alike given some continuous columns. The weights balance those."""

    inputs: np.ndarray | None = None  # the given columns, as numbers for a regression
    fitted: np.ndarray | None = None  # what they predict of the other columns, in a few numbers
    propensity: np.ndarray | None = None  # the chance of b given them

    def predict(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Predict features from the given columns, each row by models of other clusters."""
        assert self.inputs is not None
        return predict_out_of_sample(self.inputs, features, self.clusters, rng)

    def adjust(
        self,
        features: np.ndarray,
        rng: np.random.Generator,
        limit: int,
        echoes: np.ndarray | None = None,
    ) -> tuple[Signed, np.ndarray]:
        """Take from the labels and the features all that the given columns explain.

        The product of the two residuals is then biased only by the product of two errors.
        ``echoes`` are the features as they would be, were each row's other columns a donor's.
        """
        assert self.inputs is not None
        assert self.fitted is not None
        assert self.propensity is not None
        hints = self.fitted if echoes is None else np.hstack([echoes, self.fitted])
        inputs = np.hstack([robust_scores(hints), self.inputs])
        predicted = predict_out_of_sample(inputs, features, self.clusters, rng)
        n_clusters = len(self) if self.clusters is None else len(np.unique(self.clusters))
        labels, features, leverages = residualise(
            self.is_b, self.propensity, features, predicted, hints, self.inputs, n_clusters
        )
        return self._signed(labels, leverages, rng, limit), features

    def held_out(self, rows: np.ndarray, rng: np.random.Generator) -> Self:
        """Estimate the rows' propensity afresh, from the other rows alone.

        If both residuals of a row leaned on its neighbours', their products would be correlated.
        """
        assert self.inputs is not None
        assert self.fitted is not None
        clusters = np.arange(len(self)) if self.clusters is None else self.clusters.copy()
        clusters[rows] = -1
        propensity = estimate_propensity(self.inputs, self.fitted, self.is_b, clusters, rng)
        return replace(self, propensity=propensity).take(rows)

    def donors(self, rows: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Return a line for each of some rows, of the others that are predicted most like it."""
        assert self.fitted is not None
        assert self.propensity is not None
        # The propensity breaks ties, and keeps to donors that could be of the row's sample.
        places = np.column_stack([self.fitted, self.propensity])
        ranks = list(range(1, min(_N_DONORS, len(among)) + 1))
        return among[KDTree(places[among]).query(places[rows], ranks)[1]]


def plain_design(positive: np.ndarray, approximate: str = "") -> Design:
    """Return the design of two samples of independent rows, and of any further assumption."""
    terms = Terms(False, f"independent rows, and that {approximate}") if approximate else Terms()
    return Design(positive.astype(int), 2, terms)


def check_smallest(smallest: int, minimum: int, unit: str) -> None:
    """Refuse a sample that has fewer than ``minimum`` units."""
    if smallest < minimum:
        raise ValueError(
            f"One sample has only {count_of(smallest, unit)}, and this test needs at least "
            f"{minimum} in each. Collect more{', or lower n_splits' * bool(minimum > 2)}."
            + " If the rows are independent, pass time=False."
            * (unit == "block")
        )


def _count_heavy(weights: np.ndarray) -> float:
    """Divide the total weight by the typical weight of the units that make up its variance."""
    return float(weights.sum() * (weights**2).sum() / max((weights**3).sum(), 1e-300))
