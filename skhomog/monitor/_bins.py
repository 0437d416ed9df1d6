"""Ranks and coarse bins of some rows, by those rows alone, for watching how columns go together."""

from typing import NamedTuple

import numpy as np

from skhomog.monitor._rows import Rows

N_BINS = 6  # The last is for blanks and for rarer levels.


class Binned(NamedTuple):
    """For each row and column, a rank from -1/2 to 1/2, and a flag for each bin."""

    ranks: np.ndarray  # 0 for a cell that is no number
    flags: np.ndarray


def twice_ranks(values: np.ndarray) -> np.ndarray:
    """Return twice each value's mid-rank less one, which is a whole number."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (2 * counts.cumsum() - counts)[codes]


def bin_columns(rows: Rows, places: list[int]) -> Binned:
    """Cut numbers at their fifths, and give the commonest levels a bin each."""
    ranks = np.zeros((len(rows), len(places)), dtype=np.float32)
    bins = np.full(ranks.shape, N_BINS - 1)
    for line, place in enumerate(places):
        if (present := ~np.isnan(rows.values[:, place])).any():
            own = twice_ranks(rows.values[present, place]) / (2 * present.sum())
            ranks[present, line], bins[present, line] = own - 0.5, own * (N_BINS - 1)
        elif place in rows.labels:
            _, codes, counts = np.unique(
                rows.labels[place][:, 0], return_inverse=True, return_counts=True
            )
            bins[:, line] = np.argsort(np.argsort(-counts, kind="stable")).clip(max=N_BINS - 1)[
                codes
            ]
    return Binned(ranks, np.eye(N_BINS, dtype=np.float32).take(bins, axis=0).reshape(len(rows), -1))
