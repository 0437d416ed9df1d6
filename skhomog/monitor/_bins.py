"""Ranks and coarse bins of some rows, by those rows alone, for watching how columns go together."""

from typing import NamedTuple

import numpy as np

from skhomog._data import Rows
from skhomog._stats import mid_ranks

# Five bins show the form of a dependence, and leave rows in each cell of a pair's table. The sixth
# is for blanks and for rarer categories.
N_BINS = 6


class Binned(NamedTuple):
    """For each row and column, a rank from -1/2 to 1/2, and a flag for each bin."""

    ranks: np.ndarray  # 0 for a cell that is no number
    flags: np.ndarray


def discretise(rows: Rows, places: list[int]) -> Binned:
    """Cut numbers at their fifths, and give the commonest categories a bin each."""
    values = np.ascontiguousarray(rows.values.T[places])
    ranks, bins = np.zeros_like(values), np.full(values.shape, N_BINS - 1)
    for line, (place, present) in enumerate(zip(places, ~np.isnan(values), strict=True)):
        if len(numbers := values[line][present]):
            _, codes, counts = np.unique(numbers, return_inverse=True, return_counts=True)
            own = mid_ranks(counts)[codes] / len(numbers)
            ranks[line][present], bins[line][present] = own - 0.5, own * (N_BINS - 1)
        elif place in rows.labels:
            _, codes, counts = np.unique(
                rows.labels[place][:, 0], return_inverse=True, return_counts=True
            )
            order = np.argsort(np.argsort(-counts, kind="stable"))
            bins[line] = order.clip(max=N_BINS - 1)[codes]
    flags = bins.astype(np.int8)[:, None] == np.arange(N_BINS, dtype=np.int8)[:, None]
    return Binned(ranks.T, flags.reshape(-1, len(rows)).T.astype(np.float32))
