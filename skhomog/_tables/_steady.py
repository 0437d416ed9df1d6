"""A few well-behaved features of each row, in which to look for dependence between rows."""

import numpy as np

from skhomog._tables._columns import TEXT_KINDS
from skhomog._tables._reading import Table

MAX_STEADY_COLUMNS = 40  # Dependence that shows in none of so many is rare, and each costs a sort.
_N_LEVELS = 2  # the commonest of each column
_SCRAMBLE = 2.4  # the golden angle, whose multiples stay evenly spread
_MIN_SHARE = 0.02  # of the rows with a level or a blank


def steady_features(table: Table, order: np.ndarray, columns: list[int] | None) -> np.ndarray:
    """Return standardised ranks, their squares, and indicators of common levels and blanks.

    A column that only counts the rows or repeats their ``order``, such as a date, is left out.
    """
    features = steady_columns(table, np.arange(len(order)), order, columns)[1]
    return np.column_stack([np.zeros((len(order), 0)), *features])


def steady_columns(
    table: Table,
    rows: np.ndarray,
    order: np.ndarray | None = None,
    columns: list[int] | None = None,
) -> tuple[list[int], list[np.ndarray]]:
    """Return the same features one by one, and the position of each one's column."""
    n_columns = len(table.kinds)
    chosen = np.unique(
        np.linspace(0, n_columns - 1, min(n_columns, MAX_STEADY_COLUMNS)).astype(int)
    )
    chosen = chosen if columns is None else np.array(columns, dtype=int)
    in_order = slice(None) if order is None else np.argsort(order, kind="stable")
    sources, features = [], []
    for position, values in zip(chosen.tolist(), table.values[np.ix_(rows, chosen)].T, strict=True):
        is_missing = np.isnan(values)
        marks = [is_missing]
        if table.kinds[position] in TEXT_KINDS:
            marks += [values == code for code in range(_N_LEVELS)]
            # Among many levels none is common, but any number for each shows a level that stays.
            waves = np.sin(np.nan_to_num(values) * _SCRAMBLE)
            found = [waves - waves.mean()] if (values > _N_LEVELS).any() else []
        else:
            found = _rank_features(values, is_missing, values[in_order])
        found += [x - share for x in marks if _MIN_SHARE < (share := x.mean()) < 1 - _MIN_SHARE]
        found = [x / spread for x in found if (spread := np.sqrt(x @ x / len(x))) > 1e-6]
        sources += [position] * len(found)
        features += found
    return sources, features


def _rank_features(values: np.ndarray, is_missing: np.ndarray, ordered: np.ndarray) -> list:
    later, earlier = ordered[1:], ordered[:-1]
    if not ((later > earlier).any() and (later < earlier).any()):
        return []
    _, places, counts = np.unique(values[~is_missing], return_inverse=True, return_counts=True)
    ranks = ((counts.cumsum() - counts / 2) / len(places) - 0.5)[places]
    features = np.zeros((2, len(values)))
    features[:, ~is_missing] = ranks, ranks**2 - ranks @ ranks / len(ranks)
    return [*features] if len(counts) > 2 else [features[0]]
