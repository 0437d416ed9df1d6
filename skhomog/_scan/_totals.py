"""Sum every row's features into random bundles, a partition at a time.

A row's bundle comes from its place in a random order of its whole sample. So bundles are equal and
exchangeable however the files were sorted or cut, as partitions themselves would not be.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skhomog._design import Permuted, count_bundles, group_lines
from skhomog._scan._census import Census, Standout, Tally
from skhomog._scan._draws import Draws, fingerprint
from skhomog._scan._shuffle import UNSTEADY_TABLE, Shuffle
from skhomog._tables import (
    TableEncoder,
    as_frame,
    keep_columns,
    read_table,
)
from skhomog._views import CoordinateMap, Pool, View, ViewSums, add_up, build_views, with_spares

# Each partition returns a line for every bundle. So more would add to the traffic.
_N_BUNDLES = 1000


class Totals(NamedTuple):
    """What is known of all the rows."""

    all_sums: list[ViewSums]
    units: Permuted
    standouts: list[Standout]


class _Sums(NamedTuple):
    n_rows: int
    by_view: list[np.ndarray]  # a line for each bundle, and a last for the spare rows
    tally: Tally
    fingerprint: int


@dataclass
class _Reading:
    """All that a worker needs. It was made without the labels."""

    names: list[Any]
    encoder: TableEncoder
    coordinates: CoordinateMap
    views: list[View]
    census: Census
    n_jobs: int | None

    def sum(self, shuffle: Shuffle, size: int, n_bundles: int, partition: Any, start: int) -> _Sums:
        frame = as_frame(partition)
        assert frame is not None
        frame = keep_columns(frame, self.names)
        encoded = self.encoder.transform(frame.to_native())
        bundles = np.minimum(shuffle.places(start, len(encoded)) // size, n_bundles)
        by_view: list[np.ndarray] = []
        pieces = add_up(
            lambda x: self.coordinates(encoded[x]),
            self.views,
            group_lines(bundles),
            n_jobs=self.n_jobs,
        )
        for lines, sums in pieces:
            by_view = by_view or [np.zeros((n_bundles + 1, x.shape[1]), np.float32) for x in sums]
            for total, own in zip(by_view, sums, strict=True):
                total[bundles[lines[:, 0]]] = own
        tally = self.census.count(frame, encoded)
        return _Sums(len(encoded), by_view, tally, fingerprint(shuffle.size, partition, start))


def _merge(one: _Sums, other: _Sums) -> _Sums:
    by_view = list(map(np.add, one.by_view, other.by_view))
    tally = one.tally.merge(other.tally)
    return _Sums(one.n_rows + other.n_rows, by_view, tally, one.fingerprint + other.fingerprint)


def sum_partitions(draws: Draws, n_jobs: int | None, rng: np.random.Generator) -> Totals:
    """Choose views from the pooled draw, and read both samples through them once."""
    table = read_table(draws.pooled())
    encoder = TableEncoder(table)
    pool = Pool(encoder.encode(table), rng)
    views, census = build_views(pool, rng), Census(table, encoder, pool.table)
    reading = _Reading(
        list(draws.frames[0].columns), encoder, pool.coordinates, views, census, n_jobs
    )

    size, counts = count_bundles(draws.sizes, _N_BUNDLES)
    sides = []
    for source, count in zip(draws.sources, counts, strict=True):
        work = partial(reading.sum, Shuffle.draw(source.n_rows, rng), size, count)
        sides.append(source.fold(work, _merge))
    if [side.n_rows for side in sides] != draws.sizes:
        raise ValueError(UNSTEADY_TABLE)
    draws.check_order([side.fingerprint for side in sides])
    # The rows are not here to be numbered, so only the shapes of these stand for anything.
    lines = [np.broadcast_to(0, (sum(counts), size))]
    spares = (np.broadcast_to(0, n - size * k) for n, k in zip(draws.sizes, counts, strict=True))
    units = Permuted(lines, np.repeat([0, 1], counts), 2, spares=tuple(spares))
    all_sums = [
        with_spares(view, np.vstack([a[:-1], b[:-1]]), (a[-1], b[-1]), units)
        for view, a, b in zip(views, *(side.by_view for side in sides), strict=True)
    ]
    return Totals(all_sums, units, census.judge([side.tally for side in sides], draws.sizes))
