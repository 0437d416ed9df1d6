"""Say what the records of each fault have in common, and warn of keys that are not plain."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._compat import Stored
from skhomog._data import Column, Kind, are_ids, column_of, list_columns, present_values, read_table
from skhomog._diagnostics import ReportWarning
from skhomog._explain._confinement import MIN_FAULTY, Confinement, find_confinement
from skhomog._explain._patterns import find_pattern, write_cell
from skhomog._explain._records import Diff, Listing, Topic
from skhomog._utils import count_of, list_names

_KINDS = ("dropped", "added", "duplicated", "changed")
# The rows that could have had each fault. Those that were added are among b's.
_CANDIDATES = {"dropped": "a", "added": "b", "duplicated": "paired", "changed": "paired"}
_MAX_SEARCHED = 12  # faults, since each adds rows to read. A screen has room for fewer.
_MAX_SHARE = 0.8  # A fault in more of the rows is confined to nothing worth saying.
_N_EXAMPLES = 3  # keys in a sentence


@dataclass(frozen=True, eq=False)
class Fault(Stored, stored_as="Fault"):
    """The records that were dropped, added or duplicated, or that changed in one column."""

    kind: str
    column: Any
    n_records: int
    keys: list[np.ndarray]  # by the key's column; of lazy tables, only some
    cells: list[np.ndarray]  # of a and of b, if they changed
    pattern: str  # what was done to those cells
    confinement: Confinement | None
    is_private: bool  # The cells are ids, which only ``records`` shows.


def list_faults(diff: Diff, key: list[Any]) -> list[Fault]:
    """Return the faults: those of whole records first, and then the largest."""
    topics = [topic for topic in diff.listings if topic[0] in _KINDS]
    topics.sort(key=lambda x: (_KINDS.index(x[0]), -diff.listings[x].n_records))
    rules = dict(_search(diff, topics, key))
    faults = []
    for topic in topics:
        n_records, keys, cells, pairs = diff.listings[topic]
        is_private = pairs is not None and _holds_ids(diff, topic[1])
        pattern = "" if pairs is None else find_pattern(pairs, cells[0], cells[1], is_private)
        if topic[0] == "duplicated" and (n_thinned := diff.counts["thinned", None]):
            pattern = f"{n_thinned:,} had more copies before"
        faults.append(Fault(*topic, n_records, keys, cells, pattern, rules.get(topic), is_private))
    return faults


def list_keys(keys: list[np.ndarray], most: int | None = None) -> list[Any]:
    """Return keys as Python's objects, and as tuples if they have several columns."""
    columns = [[x if x == x else None for x in each[:most].tolist()] for each in keys]
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))


def write_keys(keys: list[np.ndarray], most: int = _N_EXAMPLES) -> str:
    """Write the first few keys."""
    return ", ".join(
        f"({', '.join(map(write_cell, each))})" if len(keys) > 1 else write_cell(each)
        for each in list_keys(keys, most)
    )


def diagnose_keys(diff: Diff, key: list[Any], names: tuple[str, str]) -> Iterator[ReportWarning]:
    """Count and name the keys that do not tell records apart, or that match only loosely."""

    def such_as(listing: Listing) -> str:
        return f"{count_of(listing.n_records, 'key')}, such as {write_keys(listing.keys)}"

    pairing = "Such rows are paired one to one, by their other cells."
    if repeated := diff.listings.get(("repeated", None)):
        cause = f"In {names[0]}, several rows share {such_as(repeated)}."
        remedy = "Add a column to the key if one tells them apart."
        yield ReportWarning("repeated_keys", tuple(key), f"{cause} {pairing} {remedy}")
    if n_blank := diff.counts["blank", None]:
        cause = f"The key is blank in {count_of(n_blank, 'row')} of the two tables."
        yield ReportWarning("blank_keys", tuple(key), f"{cause} {pairing} Fill it in if you can.")
    if respelled := diff.listings.get(("respelled", None)):
        message = (
            f"In {names[1]}, there is another spelling of {such_as(respelled)}: in case, or "
            "in how a number or a date is written. Each was taken as the same key."
        )
        yield ReportWarning("spelling_mismatch", tuple(key), message)
    if words := dict(each for kind, each in diff.counts if kind == "blank_word"):
        message = (
            f"In {list_names([*words])}, one table has blanks where the other has a word such as "
            f"{next(iter(words.values()))!r}. They were taken as the same. If the word is a value, "
            "it was lost."
        )
        yield ReportWarning("spelling_mismatch", tuple(words), message)


def _search(diff: Diff, topics: list[Topic], key: list[Any]) -> Iterator[tuple[Topic, Any]]:
    """Yield the rule that each fault is confined to. Each table's drawn rows are read once."""
    searched: dict[Topic, Topic] = {}
    for topic in topics:
        n_faulty, candidates = diff.listings[topic].n_records, (_CANDIDATES[topic[0]], None)
        is_partial = MIN_FAULTY <= n_faulty <= _MAX_SHARE * diff.counts[candidates]
        if is_partial and len(searched) < _MAX_SEARCHED:
            searched[topic] = candidates
    for is_of_b in False, True:
        own = {topic: x for topic, x in searched.items() if (topic[0] == "added") == is_of_b}
        if not own:
            continue
        frames = {x: nw.concat(map(nw.from_native, diff.draws[x])) for x in (*own, *own.values())}
        ends = np.cumsum([len(frame) for frame in frames.values()])
        rows = dict(zip(frames, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
        columns = _read_columns(nw.concat(frames.values()), key)
        for topic, candidates in own.items():
            yield topic, find_confinement(columns, rows[topic], rows[candidates])


def _read_columns(frame: nw.DataFrame, key: list[Any]) -> list[Column]:
    """Read the columns that a rule may name: the key's, and any that hold no ids."""
    table = read_table(frame.to_native())
    return [
        replace(column, words=None)
        for column in list_columns(table, table.names)
        if column.kind is not Kind.NESTED
        if column.name in key
        or not are_ids(column.name, len(np.unique(column.values)), column.categories)
    ]


def _holds_ids(diff: Diff, name: Any) -> bool:
    columns = (column_of(nw.from_native(frame), name) for frame in diff.draws["paired", None])
    distinct = list({str(cell) for column in columns for cell in present_values(column)})
    return are_ids(name, len(distinct), sorted(distinct))
