"""Exact tests of a batch against all the rows before it, one for each *channel*.

A channel's feature is built from the pooled rows without regard to their batches, and its ties are
broken at random. If the rows are exchangeable, its z then has a law that does not depend on the
data, is independent from batch to batch, and satisfies E exp(t z) <= exp(t ** 2 / 2).
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from scipy.stats import hypergeom

from skhomog._data import NO_LABEL, Rows
from skhomog.monitor._bins import N_BINS, discretise, twice_ranks

# Labels fall into buckets by their hashes, twice over, so that two seldom share both. Channels for
# the reference's own categories would have been chosen by a part of the pool.
_BUCKETS = (61, 67)
_TAIL = 0.01  # The share in each tail's channel: few enough rows that rank tests would miss them.
# So many columns have a channel for each pair. The 105 pairs already split their prior weight
# thinly, and each costs a sort.
_MAX_CROSSED = 15
# A column's prior weight, by channel. These are judgements: location is taken to change most often.
_NUMBER_WEIGHTS = {
    "location": 0.4,
    "spread": 0.15,
    "blank": 0.1,
    "low": 0.05,
    "high": 0.05,
    "mode": 0.05,
}
# With its blanks, a categorical column then weighs about as much as a numeric one. The buckets get
# most, because there are many to share it.
_FREQUENCY_WEIGHT, _BUCKETS_WEIGHT = 0.15, 0.45
# For a column's fit with the others, and as much again for its pairs. It is small, since most
# faults show in the column itself.
_RELATION_WEIGHT = 0.1


class Channels(NamedTuple):
    """Each channel's columns and share of the budget."""

    owners: np.ndarray
    prior_weights: np.ndarray


def list_channels(has_numbers: list[bool], has_labels: list[bool], related: list[int]) -> Channels:
    """List the channels in the order of ``measure_channels``. A column's fit has -1 as partner."""
    channels = []
    for place, (is_number, is_label) in enumerate(zip(has_numbers, has_labels, strict=True)):
        prior_weights = [*_NUMBER_WEIGHTS.values()] if is_number else [_NUMBER_WEIGHTS["blank"]]
        if is_label:
            prior_weights += [_FREQUENCY_WEIGHT, *[_BUCKETS_WEIGHT / sum(_BUCKETS)] * sum(_BUCKETS)]
        channels += [(place, place, prior_weight) for prior_weight in prior_weights]
    if len(related) > 1:
        channels += [(place, -1, _RELATION_WEIGHT) for place in related]
        crossed = [place for place in related if has_numbers[place]][:_MAX_CROSSED]
        prior_weight = _RELATION_WEIGHT * 2 / max(len(crossed) - 1, 1)
        channels += [(x, y, prior_weight) for j, x in enumerate(crossed) for y in crossed[j + 1 :]]
    table = np.array(channels)
    return Channels(table[:, :2].astype(int), table[:, 2] / table[:, 2].sum())


def measure_channels(
    pool: Rows,
    is_new: np.ndarray,
    has_numbers: list[bool],
    has_labels: list[bool],
    is_optional: list[bool],
    related: list[int],
    rng: np.random.Generator,
) -> np.ndarray:
    """Return each channel's z upwards and downwards, or NaN where it has nothing to test."""
    tests = _Tests(rng)
    for place, optional in enumerate(is_optional):
        # Where numbers or dates belong, a word counts as a blank.
        is_blank = pool.is_blank(place) if has_labels[place] else np.isnan(pool.values[:, place])
        if has_numbers[place]:
            present = ~np.isnan(pool.values[:, place])
            values, own = pool.values[present, place], is_new[present]
            places = twice_ranks(values)
            tests.rank(places, own)
            tests.rank(np.abs(places - len(values)), own)
        tests.count(is_blank[:, None] & (not optional), is_new)
        if has_numbers[place]:
            edge = 2 * max(_TAIL * len(values), 1)
            is_mode = places == np.bincount(places, minlength=1).argmax()
            tests.count(
                np.column_stack([places < edge, places > 2 * len(values) - edge, is_mode]), own
            )
        if has_labels[place]:
            keys = pool.labels.get(place, np.zeros((len(pool), 1), np.uint32))[~is_blank]
            _test_labels(tests, keys, is_new[~is_blank])
    if len(related) > 1:
        ranks, flags = discretise(pool, related)
        for fit in _fits(flags).T:
            tests.rank(twice_ranks(fit), is_new)
        crossed = ranks.T[[has_numbers[place] for place in related]][:_MAX_CROSSED]
        for one, other in zip(*np.triu_indices(len(crossed), 1), strict=True):
            tests.rank(np.rint(crossed[one] * crossed[other] * 1e6), is_new)
    return tests.finish()


class _Tests:
    """Tests in the making. Counts wait, so that their tails are found in one call."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.z: list[tuple[float, float]] = []
        self.waiting: list[np.ndarray] = []

    def rank(self, places: np.ndarray, is_new: np.ndarray) -> None:
        """Add Wilcoxon's test of some whole numbers."""
        n, m = int(is_new.sum()), int((~is_new).sum())
        if not (n and m):
            self.z.append((np.nan, np.nan))
            return
        keys = places + self.rng.random(len(places))
        wins = np.sort(keys[~is_new]).searchsorted(keys[is_new]).sum()
        z = (wins - n * m / 2) / np.sqrt(n * m * (n + m + 1) / 12)
        # Lowering a z is safe. Here it keeps the random draws alone from ever raising an alarm.
        self.z.append((z, -z) if np.ptp(places) else (min(z, 0), min(-z, 0)))

    def count(self, indicators: np.ndarray | sparse.csr_array, is_new: np.ndarray) -> None:
        """Add Fisher's test of each column of indicators."""
        new, marked = np.array([is_new, np.ones(len(is_new))]) @ indicators
        lines = len(self.z) + np.arange(len(new))
        self.waiting.append(
            np.array(np.broadcast_arrays(lines, new, len(is_new), marked, is_new.sum()))
        )
        self.z += [(np.nan, np.nan)] * len(new)

    def finish(self) -> np.ndarray:
        """Return the z of every test."""
        z, table = np.array(self.z), np.hstack(self.waiting).astype(int)
        lines, new, total, marked, drawn = table[:, (table[4] > 0) & (table[4] < table[2])]
        # An indicator that no row has must still lose its bet, or the first row to have it would
        # win at no risk.
        at, above, below = np.ones(len(new)), np.zeros(len(new)), np.zeros(len(new))
        varies = (marked > 0) & (marked < total)
        new, *law = (x[varies] for x in (new, total, marked, drawn))
        at[varies], above[varies] = hypergeom.pmf(new, *law), hypergeom.sf(new, *law)
        below[varies], draws = hypergeom.cdf(new - 1, *law), self.rng.random(len(at))
        for side, beyond, share in (0, above, draws), (1, below, 1 - draws):
            z[lines, side] = -ndtri((beyond + share.clip(0.5) * at).clip(1e-300, 1 - 1e-16))
        return z


def _test_labels(tests: _Tests, keys: np.ndarray, is_new: np.ndarray) -> None:
    rows, slots = np.nonzero(keys != NO_LABEL)
    found = keys[rows, slots]
    _, codes, counts = np.unique(found, return_inverse=True, return_counts=True)
    # How common a row's labels are shows new ones, however many they are.
    usual = np.bincount(rows, np.log1p(counts)[codes], len(keys)) / np.bincount(
        rows, None, len(keys)
    ).clip(1)
    tests.rank(twice_ranks(usual), is_new)
    for size in _BUCKETS:
        entries = np.ones(len(rows)), (rows, found % size)
        tests.count(sparse.csr_array(entries, shape=(len(keys), size)).sign(), is_new)


def _fits(flags: np.ndarray) -> np.ndarray:
    """Return how well each cell's bin goes with the rest of its row, by mutual information."""
    counts = (flags.T @ flags).astype(float)
    expected = np.outer(counts.diagonal(), counts.diagonal()) / len(flags)
    columns = np.arange(len(counts)) // N_BINS
    # In whole thousandths, so that sums are exact whatever the order of the rows.
    fits = np.rint(1000 * np.log((counts + 5) / (expected + 5))) * (columns[:, None] != columns)
    return (flags * (flags @ fits.astype(np.float32))).reshape(len(flags), -1, N_BINS).sum(axis=2)
