"""Count and list the records of two tables that were lost, gained or changed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._data import (
    Keys,
    Pairs,
    cell_values,
    column_of,
    compare_pairs,
    map_records,
    number_keys,
    pair_rows,
)

Topic: TypeAlias = tuple[str, Any]  # a kind of fault and any column, or a set of rows and None

_MAX_LAZY_LISTED = 100_000  # of each fault. Listing every cell could take more than the tables do.
# Rows that are searched for what the faulty ones share. A thousand show any exception that is one
# in a few hundred, and five thousand give a share of all rows to within a point or two.
_N_DRAWN_FAULTY, _N_DRAWN = 1000, 5000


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
    columns, keys = [name for name in a.columns if name not in key], number_keys(a, b, key)
    tally = _Tally.of(keys, len(a))
    codes_a, codes_b = np.split(keys.codes, [len(a)])
    is_repeated = (tally.in_a > 1) | (tally.in_b > 1)
    rows_a, rows_b = pair_rows(a, b, columns, codes_a, codes_b, is_repeated)
    compared = compare_pairs(a, b, columns, rows_a, rows_b)
    changes = {name: each for name, each in compared.items() if len(each[0])}

    changed = {name: rows_a[places] for name, (places, _) in changes.items()}
    counts = tally.add_up(codes_a, columns, changed)
    counts["paired", None], counts["blank", None] = len(rows_a), int(keys.is_blank.sum())
    counts.update(
        ("blank_word", (k, x.blank_word)) for k, (_, x) in compared.items() if x.blank_word
    )

    rows = tally.list_rows(keys.codes) | {("changed", name): x for name, x in changed.items()}
    most = _MAX_LAZY_LISTED // n_parts if n_parts > 1 else None
    listings = dict(_list_keys(a, b, key, rows, most))
    for name, (places, pairs) in changes.items():
        cells = [
            cell_values(column_of(x, name)[y[places[:most]]]) for x, y in ((a, rows_a), (b, rows_b))
        ]
        listed = pairs if most is None else pairs.take(np.arange(len(places))[:most])
        listings["changed", name] = listings["changed", name]._replace(cells=cells, pairs=listed)
    draws = _draw_rows(a, b, rows, rows_a, n_parts, np.random.default_rng(seed))
    return Diff(columns, counts, listings, draws)


class _Tally(NamedTuple):
    """Arrays with a value for each key."""

    in_a: np.ndarray  # its rows
    in_b: np.ndarray
    is_blank: np.ndarray
    is_respelled: np.ndarray

    @classmethod
    def of(cls, keys: Keys, n_a: int) -> Self:
        parts = keys.codes[:n_a], keys.codes[n_a:], *(keys.codes[mark] for mark in keys[1:])
        in_a, in_b, blank, respelled = (
            np.bincount(x, minlength=keys.codes.max(initial=0) + 1) for x in parts
        )
        return cls(in_a, in_b, blank > 0, respelled > 0)

    def add_up(
        self, codes_a: np.ndarray, columns: list[Any], changed: dict[Any, np.ndarray]
    ) -> Counter[Topic]:
        """Count the rows, the records, and the faulty ones, given a's rows that changed."""
        in_a, in_b = self.in_a, self.in_b
        # A key is one record, unless it is blank or repeats in a: then each of its rows is one.
        n_records = np.where((in_a > 1) | self.is_blank, np.maximum(in_a, in_b), in_a + in_b > 0)
        n_unpaired = np.minimum(np.abs(in_a - in_b), n_records)
        n_left, n_lost = n_records - n_unpaired, int(n_unpaired.sum())

        def count_faulty(rows: np.ndarray) -> int:
            n_changed = np.bincount(codes_a[rows], minlength=len(in_a))
            return n_lost + int(np.minimum(n_changed, n_left).sum())

        is_changed = np.zeros(len(codes_a), bool)
        for rows in changed.values():
            is_changed[rows] = True
        totals = {"a": in_a, "b": in_b, "records": n_records, "changed": is_changed}
        totals["thinned"] = (in_a > in_b) & (in_b > 0) & ~self.is_blank
        counts: Counter[Topic] = Counter({(k, None): int(x.sum()) for k, x in totals.items()})
        counts["faulty", None] = count_faulty(is_changed)
        for name in columns:
            counts["faulty", name] = count_faulty(changed[name]) if name in changed else n_lost
        return counts

    def list_rows(self, codes: np.ndarray) -> dict[Topic, np.ndarray]:
        """List the keys of each kind by their first rows, among those of a and then of b."""
        in_a, in_b, is_blank, is_respelled = self
        firsts = np.zeros(len(in_a), int)
        firsts[codes[::-1]] = np.arange(len(codes))[::-1]
        marks = {
            "dropped": (in_a > in_b) & ((in_b == 0) | is_blank),
            "added": (in_b > in_a) & ((in_a == 0) | is_blank),
            "duplicated": (in_a != in_b) & (in_b > 0) & (np.maximum(in_a, in_b) > 1) & ~is_blank,
            "repeated": (in_a > 1) & ~is_blank,
            "respelled": is_respelled,
        }
        return {(kind, None): np.sort(firsts[mark]) for kind, mark in marks.items() if mark.any()}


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
            draws[topic] = draw(b, own[own >= len(a)] - len(a), _N_DRAWN_FAULTY)
        elif topic[0] in ("dropped", "duplicated", "changed"):
            draws[topic] = draw(a, own[own < len(a)], _N_DRAWN_FAULTY)
    return draws


def _join(listings: list[Listing]) -> Listing:
    counts, keys, cells, pairs = zip(*listings, strict=True)
    joined = None
    if pairs[0] is not None:
        numbers, words = np.hstack([x.numbers for x in pairs]), np.hstack([x.words for x in pairs])
        joined = Pairs(pairs[0].kind, numbers, words)
    return Listing(
        sum(counts),
        list(map(_concatenate, zip(*keys, strict=True))),
        list(map(_concatenate, zip(*cells, strict=True))),
        joined,
    )


def _concatenate(arrays: tuple[np.ndarray, ...]) -> np.ndarray:
    """Join arrays, as objects if one type would change the others' values."""
    filled = [each for each in arrays if len(each)] or list(arrays)
    return np.concatenate(filled, dtype=object if len({x.dtype for x in filled}) > 1 else None)
