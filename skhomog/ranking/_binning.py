"""Cut each column into bins once, so that a search for a split is a histogram."""

from dataclasses import dataclass

import numpy as np

from skhomog.ranking._rows import Rows

_ROWS_PER_CLASS = 10_000
_BLOCK = 8192


@dataclass(frozen=True)
class Bins:
    """Row ``i`` has ``X[i, j] <= edges[j, codes[j, i]]``; NaN has the code ``edges.shape[1]``."""

    codes: np.ndarray
    edges: np.ndarray
    has_missing: bool
    varying_columns: np.ndarray


def bin_columns(rows: Rows, max_bins: int) -> Bins:
    """Bin at quantiles in which both classes weigh the same, so that a rare one is resolved."""
    X = rows.X
    sampled = rows.sample(_ROWS_PER_CLASS)
    weights = sampled.balanced_weights
    cuts = [_cuts(column, weights, max_bins) for column in sampled.X.T]

    n_bins = 1 + max(map(len, cuts))
    edges = np.full((X.shape[1], n_bins), np.inf)
    for column_edges, column_cuts in zip(edges, cuts, strict=True):
        column_edges[: len(column_cuts)] = column_cuts
    codes = np.empty(X.shape[::-1], dtype=np.min_scalar_type(n_bins))
    for start in range(0, len(X), _BLOCK):
        block = slice(start, start + _BLOCK)
        for j, column in enumerate(X[block].T):
            # NaN sorts after the last edge, which is infinite.
            codes[j, block] = np.searchsorted(edges[j], column)
    lowest, highest = codes.min(axis=1), codes.max(axis=1)
    return Bins(codes, edges, bool((highest == n_bins).any()), np.flatnonzero(lowest < highest))


def midpoints(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Return thresholds with ``lower <= threshold < upper``, even between adjacent floats."""
    middle = lower / 2 + upper / 2
    return np.where(middle < upper, middle, lower)


def _cuts(column: np.ndarray, weights: np.ndarray, max_bins: int) -> np.ndarray:
    is_present = ~np.isnan(column)
    values, inverse = np.unique(column[is_present], return_inverse=True)
    cuts = midpoints(values[:-1], values[1:])
    if len(values) <= max_bins:
        return cuts
    mass = np.bincount(inverse, weights[is_present])
    quantile = (np.cumsum(mass) - mass / 2) / mass.sum()
    return cuts[np.diff(np.floor(quantile * max_bins)) > 0]
