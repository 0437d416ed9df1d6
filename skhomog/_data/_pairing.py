"""Pair the rows of two tables that share a key, one to one."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._data._containers import column_of
from skhomog._data._encoding import hash_rows
from skhomog._data._kinds import Kind
from skhomog._data._matching import Pairs, find_changes, read_stacked
from skhomog._data._storage import blur_fractions
from skhomog._utils import map_in_threads


def pair_rows(
    a: nw.DataFrame,
    b: nw.DataFrame,
    columns: list[Any],
    codes_a: np.ndarray,
    codes_b: np.ndarray,
    is_repeated: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of a that have a partner, and those partners. No row has two."""
    places = np.full(len(is_repeated), -1)
    places[codes_b] = np.arange(len(codes_b))
    partners = places[codes_a]
    if is_repeated.any():
        own_a, own_b = np.flatnonzero(is_repeated[codes_a]), np.flatnonzero(is_repeated[codes_b])
        one, other = _pair_in_order(codes_a[own_a], codes_b[own_b])
        partners[own_a], partners[own_a[one]] = -1, own_b[other]
        # Where their order pairs unequal rows, their contents may pair them better.
        is_doubtful = np.zeros(len(is_repeated), bool)
        for changed, _ in compare_pairs(a, b, columns, own_a[one], own_b[other]).values():
            is_doubtful[codes_a[own_a[one[changed]]]] = True
        own_a, own_b = np.flatnonzero(is_doubtful[codes_a]), np.flatnonzero(is_doubtful[codes_b])
        if len(own_a):
            codes = np.append(codes_a[own_a], codes_b[own_b])
            one, other = _pair_by_content(a[own_a], b[own_b], columns, codes)
            partners[own_a], partners[own_a[one]] = -1, own_b[other]
    rows = np.flatnonzero(partners >= 0)
    return rows, partners[rows]


def _pair_in_order(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair the first places of each code, then the second, and so on."""
    order_a, order_b = np.argsort(a, kind="stable"), np.argsort(b, kind="stable")
    a, b = a[order_a], b[order_b]
    places = b.searchsorted(a) + np.arange(len(a)) - a.searchsorted(a)
    has_partner = places < b.searchsorted(a, "right")
    return order_a[has_partner], order_b[places[has_partner]]


def _pair_by_content(
    a: nw.DataFrame, b: nw.DataFrame, columns: list[Any], codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Within each key, pair the rows that are alike, in ever fewer of the best kept columns."""
    lines = []  # for each column, its cells as they are and without their round-off
    for name in columns:
        cells = read_stacked(name, column_of(a, name), column_of(b, name))[0]
        exact = cells.identities
        lines.append((exact, blur_fractions(exact) if cells.kind is Kind.NUMBER else exact))

    def count_pairs(line: tuple[np.ndarray, np.ndarray]) -> int:
        likeness = hash_rows([1.0 * codes, line[1]])
        return len(_pair_in_order(likeness[: len(a)], likeness[len(a) :])[0])

    lines.sort(key=count_pairs, reverse=True)
    likenesses = [1.0 * codes]
    for _, blurred in lines:
        likenesses.append(hash_rows([likenesses[-1], blurred]).astype(float))
    order, found = np.lexsort([exact for exact, _ in reversed(lines)]), []
    left = [order[order < len(a)], order[order >= len(a)]]
    for likeness in reversed(likenesses):
        places = _pair_in_order(likeness[left[0]], likeness[left[1]])
        found.append([rows[own] for rows, own in zip(left, places, strict=True)])
        left = [np.delete(rows, own) for rows, own in zip(left, places, strict=True)]
    one, other = np.hstack(found)
    return one, other - len(a)


def compare_pairs(
    a: nw.DataFrame, b: nw.DataFrame, columns: list[Any], rows_a: np.ndarray, rows_b: np.ndarray
) -> dict[Any, tuple[np.ndarray, Pairs]]:
    """Return, by column, the places of the pairs that changed, and their cells."""
    if not len(rows_a):
        return {}
    sides = [
        (x, None if np.array_equal(y, np.arange(len(x))) else y)
        for x, y in ((a, rows_a), (b, rows_b))
    ]

    def compare(name: Any) -> tuple[np.ndarray, Pairs]:
        one, other = (column_of(x, name) if y is None else column_of(x, name)[y] for x, y in sides)
        return find_changes(name, one, other)

    return dict(zip(columns, map_in_threads(compare, columns), strict=True))
