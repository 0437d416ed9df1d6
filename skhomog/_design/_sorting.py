"""Find the columns that some rows of a table are sorted by."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skhomog._data import DATE_KINDS, TEXT_KINDS, Table

_MAX_KEYS = 4  # Tables are seldom sorted by more, and each key costs a pass over every column.
_MIN_COUNTER_VALUES = 20  # Fewer values in equal numbers are the arms of an experiment.


class SortKey(NamedTuple):
    """A column, and numbers for all the table's rows that sort as it does."""

    position: int
    values: np.ndarray
    is_text: bool = False
    is_date: bool = False

    def is_clock(self, rows: np.ndarray) -> bool:
        """Tell whether it can stand for the rows' time."""
        return bool(np.isfinite(self.values).all()) and (self.is_date or self.is_regular(rows))

    def is_regular(self, rows: np.ndarray) -> bool:
        """Tell whether it only counts or names these rows, one or a few at a time."""
        distinct, counts = np.unique(self.values[rows], return_counts=True)
        if (
            len(distinct) < _MIN_COUNTER_VALUES
            or np.ptp(counts[1:-1])
            or not np.isfinite(distinct).all()
        ):
            return False
        return self.is_text or np.allclose(np.diff(distinct), distinct[1] - distinct[0])


def find_sort_keys(table: Table, rows: np.ndarray) -> tuple[list[SortKey], np.ndarray]:
    """Return the keys of some rows, and number the runs that tie in them all."""
    candidates = list(_list_candidates(table))
    keys: list[SortKey] = []
    is_tied = np.ones(len(rows) - 1, dtype=bool)
    while len(keys) < _MAX_KEYS and is_tied.any():
        found = [(key, _sorted_steps(key, rows, is_tied)) for key in candidates]
        # The finest, since those that it implies are sorted too.
        key, is_step = max(found, key=lambda each: (each[1].sum(), each[0].is_date))
        if not is_step.any():
            break
        keys.append(key)
        is_tied = is_tied & ~is_step
    return keys, np.append(0, np.cumsum(~is_tied))


def _list_candidates(table: Table) -> Iterator[SortKey]:
    for position, kind in enumerate(table.kinds):
        if kind not in TEXT_KINDS:
            yield SortKey(position, table.values[:, position], is_date=kind in DATE_KINDS)
        # Text is sorted by the alphabet, even if it spells numbers or dates.
        if (text := table.texts.get(position)) is not None:
            places = np.argsort(np.argsort(np.array(text.names, dtype=object)))
            yield SortKey(position, text.per_row(places), is_text=True)


def _sorted_steps(key: SortKey, rows: np.ndarray, is_tied: np.ndarray) -> np.ndarray:
    """Mark where a key changes within the runs so far. Mark nothing unless it is sorted in each."""
    values, nowhere = key.values[rows], np.zeros_like(is_tied)
    earlier, later = values[:-1], values[1:]
    is_monotone = not ((later > earlier)[is_tied].any() and (later < earlier)[is_tied].any())
    is_step = is_tied & (earlier != later) & ~(np.isnan(earlier) & np.isnan(later))
    if not (is_monotone or (key.is_text and 2 * is_step.sum() < is_tied.sum())):
        return nowhere
    # Categories have orders of their own, and blanks go to either end. But none comes back.
    starts, runs = np.append(True, is_step | ~is_tied), np.append(0, np.cumsum(~is_tied))
    cells = runs[starts] * len(rows) + np.unique(values[starts], return_inverse=True)[1]
    return is_step if len(np.unique(cells)) == len(cells) else nowhere
