"""The gap: the largest difference between the samples in the share of rows that meet a rule.

The lower limit is corrected for the search by Bonferroni's rule. The upper one need not be: the
rule with the largest true gap is one fixed rule, and its own upper limit is among those whose
maximum is taken.

A column may have too many categories for every set of them to be tried. Their largest gap is half
the sum of the categories' own gaps. By the Cauchy-Schwarz inequality, that is at most a multiple of
the root of a chi-squared statistic's noncentrality, which has an upper confidence limit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from skhomog._compat import Stored
from skhomog._data import Column, Kind, hash_rows, map_columns
from skhomog._design import Design
from skhomog._rules import (
    MAX_SET_CATEGORIES,
    RuleFamily,
    Sampling,
    Shares,
    blind_spots,
    column_families,
    score_family,
)
from skhomog._stats import difference_margin, effective_size, exact_margin, rank_lines
from skhomog._utils import write_shares

# To stay small, a gap keeps only the rules that set its upper limit at these multiples of the
# margin of error. That is exact at its own level, and good to two or three digits at the others.
_MARGINS = (0, 0.5, 1, 1.4, 2)
_SEARCH_MARGINS = (-1, -2, -3)  # The same for the lower limit, whose margin the search widens.
_MULTIPLES = np.array(_MARGINS + _SEARCH_MARGINS, np.float32)[:, None]
_SMALLEST_TAIL = 1e-100  # Smaller tails near underflow. To skip their rules only lowers the limit.
# Of many thresholds, only the largest gap of each sign in each of so many runs is looked at. The
# margin of error hardly changes along a run, except at the ends, which are kept whole.
_N_RUNS, _N_END_THRESHOLDS = 1000, 250

# A category beyond a z of 4 counts by its own gap, for which the chi-squared bound is loose.
_MAX_SQUARE = 16


@dataclass(frozen=True)
class RuleShares(Stored, stored_as="RuleShares"):
    """A rule in words, and the share of each sample that meets it."""

    text: str
    in_a: float
    in_b: float

    def __str__(self) -> str:
        return f"{self.text}, {write_shares(self.in_a, self.in_b)}"


@dataclass(frozen=True)
class ChiSquareBound(Stored, stored_as="ChiSquareBound"):
    """How far the shares of many categories moved, beyond what chance explains."""

    n_categories: int
    excess: float  # of the chi-squared statistic over its mean
    scale: float  # from the root of the noncentrality to a gap
    outlying: float  # what the categories that plainly moved, or were seen once, add to it

    def upper(self, tail: float) -> float:
        """Return a limit that is below the largest gap with a chance of about ``tail`` at most."""
        z = -ndtri(tail)
        # The statistic's variance is twice the categories plus four times the noncentrality.
        spread = np.sqrt(2 * self.n_categories + 4 * self.excess + 4 * z**2)
        return float(self.scale * np.sqrt(self.excess + 2 * z**2 + z * spread) + self.outlying)


@dataclass(frozen=True, eq=False)
class Gap(Stored, stored_as="Gap"):
    """The gap of one column, or of the learned score, and the rule that attains it.

    The arrays have a column for each rule that may set a limit, the larger share first.
    """

    column: Any  # None for the score
    size: float
    rule: RuleShares
    clearest: RuleShares  # whose gap is the furthest beyond chance
    shares: np.ndarray
    sizes: np.ndarray
    log_counts: np.ndarray  # infinite for a rule that serves the upper limit alone
    changed: tuple[float, float] | None  # the share of changed subjects, and its effective size
    is_narrowed: bool = False  # It has too many categories for every set to be tried.
    is_unread: bool = False  # Most of its text was seen once, and no rule can tell that apart.
    chi_square: ChiSquareBound | None = None  # bounds the sets of categories that were not tried

    def lower(self, tail: float) -> float:
        """Return a limit that is above the true gap with a chance of at most ``tail``."""
        tails = tail * np.exp(-self.log_counts)
        usable = tails > _SMALLEST_TAIL
        shares, sizes = self.shares[:, usable], self.sizes[:, usable]
        margin = difference_margin(shares[::-1], sizes[::-1], tails[usable], is_exact=True)
        return float(np.max(shares[0] - shares[1] - margin, initial=0))

    def upper(self, tail: float) -> float:
        """Return a limit that is below the true gap with a chance of at most ``tail``."""
        ceiling = 1.0
        if self.changed is not None:
            tail /= 2
            ceiling = self.changed[0] + exact_margin(*self.changed, tail)
            if self.is_unread:
                return float(ceiling)
        limits = self.shares[0] - self.shares[1] + difference_margin(self.shares, self.sizes, tail)
        untried = self.chi_square.upper(tail) if self.chi_square else 0.0
        return float(min(max(limits.max(), self.size, untried), ceiling))


@dataclass(frozen=True)
class Gaps(Stored, stored_as="Gaps"):
    """The gap of each column, and last that of the learned score if there is one."""

    parts: list[Gap]
    alpha: float

    @property
    def largest(self) -> Gap:
        """The part that sets the table's gap."""
        return max(self.parts, key=lambda part: part.size)

    def limits(self, alpha: float | None = None) -> np.ndarray:
        """Return each part's lower limit, all of which hold together, and then each upper one."""
        tail = (alpha or self.alpha) / 2
        return np.array([[x.lower(tail / len(self.parts)), x.upper(tail)] for x in self.parts]).T


class _Rules(NamedTuple):
    """Some of a family's rules. The share that is meant to be the larger comes first."""

    shares: np.ndarray
    sizes: np.ndarray
    log_counts: np.ndarray


def measure_gaps(
    columns: list[Column],
    design: Design,
    scorings: list[list[tuple[np.ndarray, np.ndarray]]],
    alpha: float,
    rng: np.random.Generator,
) -> Gaps:
    """Measure each column's gap, and that of some models' scores on blocks of unseen rows."""
    sampling = Sampling.of(design)
    is_first = design.random_half(rng)
    can_count = design.has_paired_subjects and design.weights is None and bool(columns)

    def measure(name: Any, families: list[RuleFamily], cells: list[Column]) -> Gap:
        changed = _changed_share(cells, design, sampling) if can_count else None
        return _measure(name, families, alpha / 2 / (1 + can_count), changed)

    def measure_column(column: Column) -> Gap:
        gap = measure(column.name, [*column_families(column, sampling, is_first)], [column])
        is_narrowed, is_unread = blind_spots(column)
        chi_square = bound_by_chi_square(column, sampling)
        return replace(gap, is_narrowed=is_narrowed, is_unread=is_unread, chi_square=chi_square)

    parts = map_columns(measure_column, columns)
    families = []
    for blocks in filter(None, scorings):
        rows = np.concatenate([rows for rows, _ in blocks])
        ranks = np.concatenate([rank_lines(scores) / (len(scores) + 1) for _, scores in blocks])
        text = f"the values together are typical of {design.names[1]}"
        families.append(score_family(ranks, sampling.take(rows), text))
    if families:
        parts.append(measure(None, families, columns))
    return Gaps(parts, alpha)


def bound_by_chi_square(column: Column, sampling: Sampling) -> ChiSquareBound | None:
    """Bound the gap of a column with too many categories to try every set, unless they are ids."""
    if column.kind is not Kind.CATEGORY or column.has_unread_text or column.is_id_text:
        return None
    codes = np.nan_to_num(column.values, nan=-1)
    if len(counts := np.unique(codes, return_counts=True)[1]) <= MAX_SET_CATEGORIES:
        return None
    shares = sampling.rate(sampling.tally(codes)[1]).shares
    # A category that was seen once shows nothing, and may be one that the other sample never has.
    unseen, shares, counts = shares[:, counts == 1].sum(), shares[:, counts > 1], counts[counts > 1]
    pooled = np.average(shares, axis=0, weights=sampling.sizes)
    variance = (1 / sampling.sizes).sum()
    gaps = np.abs(shares[1] - shares[0])
    squares = gaps**2 / (pooled * (1 - pooled) * variance).clip(1e-300)
    is_usual = squares <= _MAX_SQUARE
    scale = np.sqrt(variance * (pooled * counts / (counts - 1))[is_usual].sum()) / 2
    excess = max(float((squares[is_usual] - 1).sum()), 0.0)
    return ChiSquareBound(
        int(is_usual.sum()), excess, float(scale), float(gaps[~is_usual].sum() + unseen) / 2
    )


def _measure(
    name: Any, families: list[RuleFamily], tail: float, changed: tuple[float, float] | None
) -> Gap:
    kept: list[_Rules] = []
    largest: list[tuple] = []
    clearest: list[tuple] = []
    for family in families:
        places = _local_extremes(family)
        rated = family.sampling.rate(family.sums[:, places])
        gaps = rated.shares[1] - rated.shares[0]
        gaps = gaps if family.is_directed else np.abs(gaps)
        log_count = family.log_count + np.log(len(families) * (2 - family.is_directed))
        errors = np.sqrt(
            ((rated.shares * (1 - rated.shares) + 1 / rated.sizes) / rated.sizes).sum(0)
        )
        lower_limits = gaps - np.sqrt(2 * (log_count - np.log(tail))) * errors
        for leaders, values in (largest, gaps), (clearest, lower_limits):
            j = int(values.argmax())
            leaders.append((round(values[j], 12), family, int(places[j]), rated.shares[:, j]))
        kept += _shortlist(rated, family.is_directed, tail, log_count)
        if family.envelope is not None:
            kept += _shortlist(family.sampling.rate(family.envelope), False, tail, np.inf)
    # Among equals, the earlier families are the plainer.
    best = [max(leaders, key=lambda each: each[0]) for leaders in (largest, clearest)]
    rule, clear = (RuleShares(family.write(j), *shares.tolist()) for _, family, j, shares in best)
    shares, sizes, log_counts = map(np.hstack, zip(*kept, strict=True))
    return Gap(name, max(float(best[0][0]), 0.0), rule, clear, shares, sizes, log_counts, changed)


def _local_extremes(family: RuleFamily) -> np.ndarray:
    """Return the places of a family's rules or, of very many, those that lead their neighbours."""
    n_rules = family.sums.shape[1]
    if not family.is_ordered or n_rules <= 4 * (_N_RUNS + _N_END_THRESHOLDS):
        return np.arange(n_rules)
    totals, width = family.sampling.totals, n_rules // _N_RUNS
    gaps = family.sums[1] / totals[1] - family.sums[0] / totals[0]
    runs = gaps[: n_rules // width * width].reshape(-1, width)
    starts = np.arange(0, runs.size, width)
    ends = np.r_[:_N_END_THRESHOLDS, runs.size - _N_END_THRESHOLDS : n_rules]
    return np.union1d(ends, starts + np.array([runs.argmax(axis=1), runs.argmin(axis=1)]))


def _shortlist(rated: Shares, is_directed: bool, tail: float, log_count: float) -> Iterator[_Rules]:
    """Yield, for each direction, the few rules that can set a limit."""
    for step in (-1,) if is_directed else (-1, 1):
        shares, sizes = rated.shares[::step], rated.sizes[::step]
        best = [0]
        if shares.shape[1] > 1:
            # Single precision is enough to choose by, and twice as fast.
            rough = shares.astype(np.float32), sizes.astype(np.float32), np.float32(tail)
            gaps, margin = rough[0][0] - rough[0][1], difference_margin(*rough)
            best = sorted(set((gaps + _MULTIPLES * margin).argmax(axis=1).tolist()))
        yield _Rules(shares[:, best], sizes[:, best], np.full(len(best), log_count))


def _changed_share(
    columns: list[Column], design: Design, sampling: Sampling
) -> tuple[float, float]:
    """Return the share of rows whose subject differs between samples, and its effective size.

    The share is taken in the sample where it is the larger, so that no rule's gap can exceed it.
    """
    subjects = design.cluster_ids
    cells = [x.values if x.text is None else 1.0 * x.text.codes for x in columns]
    # Sums of hashes, which wrap round, do not depend on the order of a subject's rows.
    sums = np.zeros((2, subjects.max() + 1), dtype=np.uint64)
    np.add.at(sums, (design.labels, subjects), hash_rows(cells) | np.uint64(1))
    shares = sampling.rate(sampling.add_up((sums[0] != sums[1])[subjects])).shares
    counts = (np.bincount(subjects[side]) for side in (~design.is_b, design.is_b))
    return float(shares.max()), min(map(effective_size, counts))
