"""A design: each row's sample, cluster, stratum and weight, and the null law that follows."""

from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from skhomog._data import hash_rows
from skhomog._design._bins import bin_strata, bin_units
from skhomog._design._units import MAX_SINGLE_UNITS, Permuted, Units, first_rows, group_members
from skhomog._stats import fractional_ranks, random_half, shuffled_within
from skhomog._utils import count_of


@dataclass(frozen=True)
class Design:
    """Units whose labels are exchangeable within strata. Each array has an entry for each row.

    With labels alone, every row is a unit and all are in one stratum. Two private subclasses serve
    weights and continuous given columns; callers ask a design, and never check its type.
    """

    labels: np.ndarray  # the samples, numbered from 0
    n_samples: int
    clusters: np.ndarray | None = None  # independent subjects or blocks; -1 is left out
    unit_ids: np.ndarray | None = None  # what is permuted whole; -1 for a row that was not drawn
    strata: np.ndarray | None = None
    kinds: np.ndarray | None = None  # Units of one kind, such as pairs, have similar variances.
    matches: np.ndarray | None = None  # rows that are compared with each other, or -1
    weights: np.ndarray | None = None  # under which the samples are alike, if the null holds
    covariates: np.ndarray | None = None  # the given columns, as they were read
    is_category: tuple[bool, ...] = ()  # for each given column
    copies: tuple[int, ...] = ()  # each given column's position in the table, or -1

    # What a result says of the design.
    names: tuple[str, str] = ("a", "b")  # of two samples
    is_exact: bool = True
    assumes: str = "independent rows"
    unit_name: str = "row"
    detail: str = ""  # how the rows were used, as a clause
    effective_size: tuple[float, ...] | None = None

    # What was found while it was chosen, from which diagnostics are made.
    id_columns: tuple[Any, ...] = ()  # that were taken for the subjects, though no one said so
    dependent_columns: tuple[Any, ...] = ()  # in which rows resemble their neighbours
    fewest_blocks: int | None = None  # of any sample
    has_short_blocks: bool = False  # The series had no room for blocks as long as its memory.
    overlap: float = 1.0  # the share of the information that the given columns leave
    # Why a lazy table is tested on its drawn rows alone, if it is.
    lazy_obstacle: Literal["spelling", "order"] | None = None

    is_permutable: ClassVar[bool] = True  # If not, units get random signs, and samples are two.
    uses_regression: ClassVar[bool] = False
    bias_allowance: ClassVar[float] = 0.0  # subtracted from a z, to allow for bias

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
    def is_unmatched(self) -> bool:
        """Whether a model can learn from the rows as they are: none is matched or weighted."""
        return self.matches is None and self.weights is None

    @property
    def has_independent_units(self) -> bool:
        """Whether one row of each cluster makes a plain sample, as Fisher's test needs."""
        return self.is_unmatched and self.unit_name != "block"

    @property
    def has_paired_subjects(self) -> bool:
        """Whether any subject is in two samples."""
        return self.subjects is not None and self.paired_share > 0

    @property
    def is_paired(self) -> bool:
        """Whether most clusters are compared with themselves, and without weights."""
        return self.weights is None and self.paired_share >= 0.5

    @property
    def subjects(self) -> np.ndarray | None:
        """Each row's subject, if the clusters are subjects."""
        return self.clusters if self.unit_name == "subject" else None

    @property
    def cluster_ids(self) -> np.ndarray:
        """Each row's cluster. An independent row is one of its own."""
        return np.arange(len(self)) if self.clusters is None else self.clusters

    @property
    def shares(self) -> np.ndarray:
        """Each row's share of its sample's weight."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        return weights / np.bincount(self.labels, weights, 2).clip(1e-300)[self.labels]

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
        used = self.clusters if self.unit_ids is None else self.unit_ids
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
        if (subjects := self.subjects) is None:
            cells = values.astype(int) * self.n_samples + self.labels[rows]
            counts = np.bincount(cells, minlength=n_values * self.n_samples)
            return counts.reshape(n_values, self.n_samples).max(axis=1, initial=0) > 1
        n_subjects = subjects.max() + 1
        cells = np.unique(values.astype(int) * n_subjects + subjects[rows])
        return np.bincount(cells // n_subjects, minlength=n_values) > 1

    def check_sizes(self, minimum: int) -> None:
        """Refuse a sample with fewer than ``minimum`` rows, subjects or blocks."""
        check_smallest(int(self.count_units().min()), minimum, self.unit_name)

    def take(self, rows: np.ndarray) -> Self:
        """Return the design of some rows, which must hold all the drawn rows of their clusters."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(self, **{k: x[rows] for k, x in values.items() if isinstance(x, np.ndarray)})

    def thin(self, most: int, rng: np.random.Generator) -> np.ndarray:
        """Return the rows in order. If they are independent, keep ``most`` of a sample at most."""
        if not self.is_plain:
            return np.arange(len(self))
        samples = (np.flatnonzero(self.labels == sample) for sample in range(self.n_samples))
        kept = [x if len(x) <= most else rng.choice(x, most, replace=False) for x in samples]
        return np.sort(np.concatenate(kept))

    def random_half(self, rng: np.random.Generator) -> np.ndarray:
        """Mark the rows of a random half of the clusters."""
        return random_half(self.cluster_ids, rng)

    def permute_labels(self, rng: np.random.Generator) -> np.ndarray:
        """Return a new label for each row, under which the null holds, or -1 to leave it out.

        Clusters keep their rows together and weights stay with their rows. Under ``given``, labels
        depend on the given columns as they did.
        """
        if self.is_plain:
            return rng.permutation(self.labels)
        clusters = self.cluster_ids
        rows = np.flatnonzero(clusters >= 0)
        keys = clusters[rows] * self.n_samples + self.labels[rows]
        _, firsts, units = np.unique(keys, return_index=True, return_inverse=True)
        labels = np.full(len(self), -1)
        labels[rows] = self._permute_units(rows[firsts], rng)[units]
        return labels

    def _permute_units(self, firsts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return a label for each unit, given its first row."""
        owners, given = self.cluster_ids[firsts], np.zeros(len(firsts), dtype=int)
        if self.covariates is not None and not self.uses_regression:
            given = np.unique(hash_rows(self.covariates[firsts].T), return_inverse=True)[1]
        is_paired = np.bincount(owners)[owners] > 1
        strata = np.unique(np.where(is_paired, -1 - owners, given), return_inverse=True)[1]
        return shuffled_within(self.labels[firsts], strata, 1, rng)[:, 0]

    def ranks(self, scores: np.ndarray) -> np.ndarray:
        """Rank some scores from 0 to 1, with each sample's rows counting by their weights."""
        return fractional_ranks(scores, self.shares)

    def predict(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return what a regression on the given columns explains of some features: here none."""
        return np.zeros_like(features)

    def adjust(
        self,
        features: np.ndarray,
        rng: np.random.Generator,
        limit: int,
        donor_features: np.ndarray | None = None,
    ) -> tuple[Units, np.ndarray]:
        """Return the units, and the features less all that a regression explains: here none."""
        return self.units(rng, limit), features

    def donors(self, rows: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Return for each of some rows the others that a regression finds alike: here none."""
        return np.empty((len(rows), 0), dtype=int)

    def held_out(self, rows: np.ndarray, rng: np.random.Generator) -> Self:
        """Return the design under which to test some rows that a model did not learn from."""
        return self.take(rows)

    def units(self, rng: np.random.Generator, limit: int | None = MAX_SINGLE_UNITS) -> Units:
        """Return the units that can tell the samples apart, binned if they exceed ``limit``."""
        return self.permuted_units(rng, limit)

    def permuted_units(self, rng: np.random.Generator, limit: int | None) -> Permuted:
        """Return the units as ``units`` does, for a design that ``is_permutable``."""
        lines = (
            [np.arange(len(self))[:, None]]
            if self.unit_ids is None
            else group_members(self.unit_ids)
        )
        if self.strata is None:
            labels = self.labels[lines[0][:, 0]]
            if limit is None:
                return Permuted(lines, labels, self.n_samples)
            return bin_units(lines[0], labels, self.n_samples, limit, rng)
        is_compared = self.is_compared
        lines = [x[is_compared[x[:, 0]]] for x in lines]
        firsts = first_rows(lines := [x for x in lines if len(x)])
        kinds = np.zeros(len(firsts), dtype=int) if self.kinds is None else self.kinds[firsts]
        strata = np.unique(self.strata[firsts], return_inverse=True)[1]
        units = Permuted(lines, self.labels[firsts], self.n_samples, strata, kinds)
        return units if limit is None else bin_strata(units, limit, rng)


def plain_design(positive: np.ndarray, approximate: str = "") -> Design:
    """Return the design of two samples of independent rows, and of any further assumption."""
    design = Design(positive.astype(int), 2)
    if not approximate:
        return design
    return replace(design, is_exact=False, assumes=f"{design.assumes}, and that {approximate}")


def check_smallest(smallest: int, minimum: int, unit: str) -> None:
    """Refuse a sample that has fewer than ``minimum`` units."""
    if smallest < minimum:
        raise ValueError(
            f"One sample has only {count_of(smallest, unit)}, and this test needs at least "
            f"{minimum} in each. Collect more{', or lower n_splits' * bool(minimum > 2)}."
            + " If the rows are independent, pass time=False."
            * (unit == "block")
        )
