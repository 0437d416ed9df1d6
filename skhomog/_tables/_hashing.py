"""Tell equal rows from unequal ones without sorting by every column."""

from collections.abc import Sequence

import numpy as np

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def value_bits(values: np.ndarray) -> np.ndarray:
    """Return each float's bits, with one spelling for zero and one for NaN."""
    return np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)


def hash_rows(columns: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Return a number for each row of these columns, the same for equal rows."""
    keys = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        keys ^= value_bits(column)
        keys ^= keys >> np.uint64(32)
        keys *= _MULTIPLIER
    return keys
