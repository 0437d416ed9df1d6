"""Join units into a few thousand bins, so that permuting costs the same at any size.

Under the null, equal bins of random units of one sample are as exchangeable as the units are.
"""

import numpy as np

from skhomog._design._units import Permuted, first_rows, group_members, places_within

_MIN_BINS = 100  # Each sample keeps this many bins, so that its permutation law is not coarse.
# Shared equally by the samples. It caps the cost where one sample is much the larger.
_MAX_BINS = 12_000
# Each sample has a contrast of all the bins, so many samples share fewer. Together they still give
# a fine permutation law.
_MAX_CONTRAST_CELLS, _MIN_BINS_OF_MANY = 18_000, 20
_PIECE_UNITS = 8  # One rare unit among seven others keeps 7/8 of its information.


def count_bins(sizes: list[int], limit: int) -> tuple[int, list[int]]:
    """Return the number of units in a bin, and each sample's number of bins.

    There are about ``limit`` bins in all, or more if the samples are very unequal.
    """
    limit = min(limit, -(-_MAX_CONTRAST_CELLS // len(sizes)))
    fewest = int(np.clip(limit // len(sizes), _MIN_BINS_OF_MANY, _MIN_BINS))
    size = max(min(-(-sum(sizes) // limit), min(sizes) // fewest), 1)
    return size, [min(n // size, max(_MAX_BINS // len(sizes), _MIN_BINS)) for n in sizes]


def bin_units(
    members: np.ndarray, labels: np.ndarray, n_samples: int, limit: int, rng: np.random.Generator
) -> Permuted:
    """Bin units of one stratum, whose rows are the lines of ``members``, in random order.

    What does not fill a bin, or is over the limit in a much larger sample, is spare. It counts
    in the statistic, and keeps its label in every permutation.
    """
    size, counts = count_bins(np.bincount(labels, minlength=n_samples).tolist(), limit)
    bins, unbinned = [], []
    for sample, n_bins in enumerate(counts):
        lines = rng.permutation(np.flatnonzero(labels == sample))
        bins.append(members[lines[: n_bins * size]].reshape(-1, size * members.shape[1]))
        unbinned.append(members[lines[n_bins * size :]].ravel())
    labels = np.repeat(np.arange(n_samples), list(map(len, bins)))
    order = rng.permutation(len(labels))
    return Permuted([np.concatenate(bins)[order]], labels[order], n_samples, unbinned=(*unbinned,))


def bin_strata(units: Permuted, limit: int, rng: np.random.Generator) -> Permuted:
    """Cut strata into small pieces, and stack pieces that are alike, to be permuted in step."""
    assert units.strata is not None
    assert units.kinds is not None
    if len(units) <= limit:
        return units
    width = max(_PIECE_UNITS, 2 * units.n_samples)
    sizes = units.counts.sum(axis=1)
    n_pieces = -(-sizes // width)
    order = np.lexsort([rng.random(len(units)), units.labels, units.strata])
    places = np.argsort(order) - (sizes.cumsum() - sizes)[units.strata]
    # Units go to the pieces in turn, by label, so each piece has the stratum's mixture.
    slots, pieces = np.divmod(places, n_pieces[units.strata])
    pieces += (n_pieces.cumsum() - n_pieces)[units.strata]

    compositions = np.zeros((n_pieces.sum(), units.n_samples + 1), dtype=int)
    np.add.at(compositions, (pieces, units.labels), 1)
    is_mixed = (np.count_nonzero(compositions, axis=1) > 1)[pieces]
    compositions[pieces, -1] = units.kinds
    types = np.unique(compositions, axis=0, return_inverse=True)[1].ravel()
    batches = places_within(types, rng) // -(-is_mixed.sum() // limit)
    stacks = np.unique(types * len(types) + batches, return_inverse=True)[1][pieces]

    bins = np.where(is_mixed, stacks * width + slots, -1).repeat(units.sizes)
    lines = group_members(bins)
    owners = np.repeat(np.arange(len(units)), units.sizes)[first_rows(lines)]
    strata = np.unique(stacks[owners], return_inverse=True)[1]
    lines = [units.rows[each] for each in lines]
    return Permuted(lines, units.labels[owners], units.n_samples, strata, units.kinds[owners])
