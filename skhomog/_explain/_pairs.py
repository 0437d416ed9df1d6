"""Choose the few pairs among many samples whose columns are worth a close look.

Every pair keeps its share of the level, so leaving one out can only raise a column's p-value.
"""

from itertools import chain

import numpy as np
from scipy import sparse

from skhomog._data import Column, hash_rows
from skhomog._rules import list_conditions

_PAIRS_PER_COLUMN = 3  # A column's own tests may prefer another pair than its largest gap does.
_PAIRS_PER_SAMPLE = 2  # in all, so that the cost grows with the samples, and not with their pairs
_MIN_SQUARED_Z = 8  # A pair that comes no nearer cannot be named, once its p-value is adjusted.


def choose_pairs(columns: list[Column], labels: np.ndarray) -> list[tuple[int, int]]:
    """Return the pairs that differ most in each column, and those that may draw a warning."""
    n_samples = int(labels.max()) + 1
    firsts, seconds = np.triu_indices(n_samples, 1)
    squares = np.reshape([_squared_z(x, labels) for x in columns], (len(columns), len(firsts)))
    squares = squares[np.argsort(-squares.max(axis=1), kind="stable")]
    leading = np.argsort(-squares, axis=1, kind="stable")[:, :_PAIRS_PER_COLUMN]
    is_notable = np.take_along_axis(squares, leading, axis=1) >= _MIN_SQUARED_Z
    places = [*dict.fromkeys(leading.T[is_notable.T].tolist())][: _PAIRS_PER_SAMPLE * n_samples]

    keys = [x.identity for x in columns if x.is_private]
    if ordinary := [x.identity for x in columns if not x.is_private]:
        keys.append(hash_rows(ordinary))
    places += [int(_count_shared(each, labels)[firsts, seconds].argmax()) for each in keys]
    # Each sample is in one of these, which shows its own repeated rows.
    neighbours = ((j, j + 1) for j in (*range(0, n_samples - 1, 2), n_samples - 2))
    return sorted({*chain(neighbours, ((int(firsts[j]), int(seconds[j])) for j in places))})


def _squared_z(column: Column, labels: np.ndarray) -> np.ndarray:
    """Return each pair's largest squared z, over the conditions on a column and on its parts."""
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    firsts, seconds = np.triu_indices(len(sizes), 1)
    largest = np.zeros(len(firsts))
    for condition in chain(*(list_conditions(x, rows) for x in (column, *column.parts))):
        counts = np.bincount(labels, condition.holds(slice(None)))
        n_rows = sizes[firsts] + sizes[seconds]
        pooled = (counts[firsts] + counts[seconds] + 0.5) / (n_rows + 1)
        gaps = counts[firsts] / sizes[firsts] - counts[seconds] / sizes[seconds]
        variances = pooled * (1 - pooled) * n_rows / sizes[firsts] / sizes[seconds]
        largest = np.maximum(largest, gaps**2 / variances)
    return largest


def _count_shared(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Count the distinct values that each two samples have in common."""
    places = np.unique(values, return_inverse=True)[1]
    is_held = 1 * (sparse.csr_array((np.ones(len(labels)), (labels, places))) > 0)
    return (is_held @ is_held.T).toarray()
