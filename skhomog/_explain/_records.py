"""Pair two tables' rows by a key, and count the records that were lost, gained or changed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._data import (
    Pairs,
    cell_values,
    column_of,
    find_changes,
    hash_rows,
    map_records,
    number_keys,
    read_stacked,
)
from skhomog._utils import map_in_threads

Topic: TypeAlias = tuple[str, Any]  # a kind of fault and any column, or a set of rows and None

MAX_LAZY_LISTED = 100_000  # of each fault. Listing every cell could take more than the tables do.
# Rows that are searched for what the faulty ones share. A thousand show any exception that is one
# in a few hundred, and five thousand give a share of all rows to within a point or two.
N_DRAWN_FAULTY, _N_DRAWN = 1000, 5000


class Listing(NamedTuple):
    """The records that have one fault. Of lazy tables, only some may be listed."""

    n_records: int
    keys: list[np.ndarray]  # by the key's column
    cells: list[np.ndarray]  # of a and of b, if they changed
    pairs: Pairs | None = None  # those cells as they were read


@dataclass(frozen=True)
class Diff:
    """How two tables' records differ."""

    columns: list[Any]  # that were compared
    counts: Counter[Topic]  # of rows and of records; with a column, of those that are faulty in it
    listings: dict[Topic, Listing]
    draws: dict[Topic, list[Any]]  # frames of some rows of each fault, and of "a", "b" and "paired"

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """Add up those of several parts of the tables."""
        if len(parts) == 1:
            return parts[0]
        listings, draws = {}, {}
        for topic in dict.fromkeys(topic for part in parts for topic in part.listings):
            listings[topic] = _join([x.listings[topic] for x in parts if topic in x.listings])
        for topic in dict.fromkeys(topic for part in parts for topic in part.draws):
            draws[topic] = [frame for part in parts for frame in part.draws.get(topic, [])]
        return cls(parts[0].columns, sum((x.counts for x in parts), Counter()), listings, draws)


def compare_records(a: Any, b: Any, key: list[Any], exclude: list[Any], seed: int) -> Diff:
    """Compare every record of two tables, a part at a time if they are lazy."""
    diff = Diff.join(map_records(partial(_compare_part, key, seed), a, b, key, exclude))
    if not diff.counts["records", None]:
        raise ValueError("Both tables are empty. Pass rows to compare.")
    return diff


def _compare_part(
    key: list[Any], seed: int, a: nw.DataFrame, b: nw.DataFrame, n_parts: int
) -> Diff:
    columns = [name for name in a.columns if name not in key]
    keys = number_keys(a, b, key)
    codes_a, codes_b = np.split(keys.codes, [len(a)])
    n_codes = keys.codes.max(initial=0) + 1
    n_a, n_b = (np.bincount(codes, minlength=n_codes) for codes in (codes_a, codes_b))
    rows_a, rows_b = _pair_rows(a, b, columns, codes_a, codes_b, (n_a > 1) | (n_b > 1))
    changes = _find_changes(a, b, columns, rows_a, rows_b)

    # A key is one record, unless it is blank or repeats in a: then each of its rows is one.
    is_blank, is_respelled = (np.bincount(keys.codes[x], minlength=n_codes) > 0 for x in keys[1:])
    n_records = np.where((n_a > 1) | is_blank, np.maximum(n_a, n_b), n_a + n_b > 0)
    n_unpaired = np.minimum(np.abs(n_a - n_b), n_records)
    room, is_changed = n_records - n_unpaired, np.zeros(len(rows_a), bool)

    def count_faulty(places: np.ndarray) -> int:
        counts = np.bincount(codes_a[rows_a[places]], minlength=n_codes)
        return int(n_unpaired.sum() + np.minimum(counts, room).sum())

    counts: Counter[Topic] = Counter({("a", None): len(a), ("b", None): len(b)})
    for name in columns:
        is_changed[places := changes[name][0] if name in changes else rows_a[:0]] = True
        counts["faulty", name] = count_faulty(places)
    counts["records", None], counts["paired", None] = int(n_records.sum()), len(rows_a)
    counts["changed", None] = int(is_changed.sum())
    counts["faulty", None] = count_faulty(np.flatnonzero(is_changed))

    # Each key is listed by its first row, in a if it is there.
    firsts = np.zeros(n_codes, int)
    firsts[keys.codes[::-1]] = np.arange(len(keys.codes))[::-1]
    marks = {
        "dropped": (n_a > 0) & (n_b == 0),
        "added": (n_a == 0) & (n_b > 0),
        "duplicated": (n_a != n_b) & (n_b > 0) & (np.maximum(n_a, n_b) > 1),
        "repeated": (n_a > 1) & ~is_blank,
        "blank": is_blank,
        "respelled": is_respelled,
    }
    rows: dict[Topic, np.ndarray] = {
        (kind, None): np.sort(firsts[mark]) for kind, mark in marks.items() if mark.any()
    }
    rows |= {("changed", name): rows_a[places] for name, (places, _) in changes.items()}
    counts["blank", None] = int(keys.is_blank.sum())

    most = MAX_LAZY_LISTED // n_parts if n_parts > 1 else None
    listings = dict(_list_keys(a, b, key, rows, most))
    for name, (places, pairs) in changes.items():
        sides = (a, rows_a), (b, rows_b)
        cells = [cell_values(column_of(x, name)[y[places[:most]]]) for x, y in sides]
        listed = pairs if most is None else pairs.take(np.arange(len(places))[:most])
        listings["changed", name] = listings["changed", name]._replace(cells=cells, pairs=listed)
    draws = _draw_rows(a, b, rows, rows_a, n_parts, np.random.default_rng(seed))
    return Diff(columns, counts, listings, draws)


def _pair_rows(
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
        for changed, _ in _find_changes(a, b, columns, own_a[one], own_b[other]).values():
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
    """Within each key, pair the rows that are alike, and then the rest in order of their values."""
    lines = [read_stacked(x, column_of(a, x), column_of(b, x))[0].identities for x in columns]
    with np.errstate(over="ignore"):  # Single precision hides most round-off.
        contents = hash_rows([codes.astype(float), *np.array(lines, np.float32).astype(float)])
    order, found = np.lexsort(lines), []
    left = [order[order < len(a)], order[order >= len(a)]]
    for likeness in contents, codes:
        places = _pair_in_order(likeness[left[0]], likeness[left[1]])
        found.append([rows[own] for rows, own in zip(left, places, strict=True)])
        left = [np.delete(rows, own) for rows, own in zip(left, places, strict=True)]
    one, other = np.hstack(found)
    return one, other - len(a)


def _find_changes(
    a: nw.DataFrame, b: nw.DataFrame, columns: list[Any], rows_a: np.ndarray, rows_b: np.ndarray
) -> dict[Any, tuple[np.ndarray, Pairs]]:
    """Return each column that changed, with the places among the pairs, and their cells."""
    if not len(rows_a):
        return {}
    sides = [
        (x, None if np.array_equal(y, np.arange(len(x))) else y)
        for x, y in ((a, rows_a), (b, rows_b))
    ]

    def compare(name: Any) -> tuple[np.ndarray, Pairs]:
        one, other = (column_of(x, name) if y is None else column_of(x, name)[y] for x, y in sides)
        return find_changes(name, one, other)

    found = zip(columns, map_in_threads(compare, columns), strict=True)
    return {name: each for name, each in found if len(each[0])}


def _list_keys(
    a: nw.DataFrame,
    b: nw.DataFrame,
    key: list[Any],
    rows: dict[Topic, np.ndarray],
    most: int | None,
) -> Iterator[tuple[Topic, Listing]]:
    """Look up the keys of some rows of a and then b, once for all the faults that share them."""
    is_listed = np.zeros(len(a) + len(b), bool)
    for own in rows.values():
        is_listed[own[:most]] = True
    sides = zip((a, b), map(np.flatnonzero, np.split(is_listed, [len(a)])), strict=True)
    values = [[cell_values(column_of(x, name)[y]) for name in key] for x, y in sides]
    keys, places = list(map(_concatenate, zip(*values, strict=True))), is_listed.cumsum() - 1
    for topic, own in rows.items():
        yield topic, Listing(len(own), [each[places[own[:most]]] for each in keys], [])


def _draw_rows(
    a: nw.DataFrame,
    b: nw.DataFrame,
    rows: dict[Topic, np.ndarray],
    paired: np.ndarray,
    n_parts: int,
    rng: np.random.Generator,
) -> dict[Topic, list[Any]]:
    def draw(frame: nw.DataFrame, own: np.ndarray, most: int) -> list[Any]:
        drawn = rng.choice(own, min(len(own), -(-most // n_parts)), replace=False)
        # In a sorted table, the first and last rows show just where a fault begins and ends.
        return [frame[np.unique([*drawn, *own[:1], *own[-1:]]).astype(int)].to_native()]

    draws: dict[Topic, list[Any]] = {
        ("a", None): draw(a, np.arange(len(a)), _N_DRAWN),
        ("b", None): draw(b, np.arange(len(b)), _N_DRAWN),
        ("paired", None): draw(a, paired, _N_DRAWN),
    }
    for topic, own in rows.items():
        if topic[0] == "added":
            draws[topic] = draw(b, own - len(a), N_DRAWN_FAULTY)
        elif topic[0] in ("dropped", "duplicated", "changed"):
            draws[topic] = draw(a, own[own < len(a)], N_DRAWN_FAULTY)
    return draws


def _join(listings: list[Listing]) -> Listing:
    counts, keys, cells, pairs = zip(*listings, strict=True)
    return Listing(
        sum(counts),
        list(map(_concatenate, zip(*keys, strict=True))),
        list(map(_concatenate, zip(*cells, strict=True))),
        pairs[0] and Pairs(pairs[0].kind, *(np.hstack([x[j] for x in pairs]) for j in (1, 2))),
    )


def _concatenate(arrays: tuple[np.ndarray, ...]) -> np.ndarray:
    """Join arrays, as objects if one type would change the others' values."""
    filled = [each for each in arrays if len(each)] or list(arrays)
    return np.concatenate(filled, dtype=object if len({x.dtype for x in filled}) > 1 else None)
