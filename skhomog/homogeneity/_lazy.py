"""Sum every row's features into random bins, a partition at a time.

A row's bin comes from its place in a random order of its whole sample. So bins are equal and
exchangeable however the files were sorted or cut, as partitions themselves would not be.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from skhomog._data import (
    CHANGING_TABLE,
    Draws,
    TableEncoder,
    as_frame,
    fingerprint,
    keep_columns,
    read_table,
)
from skhomog._design import Permuted, count_bins, group_members
from skhomog._features import (
    CoordinateMap,
    FeatureMap,
    FeatureSums,
    Pool,
    add_up,
    build_feature_maps,
    standardise_sums,
)
from skhomog._rules import ColumnCounts, RuleCounter, Tally

# Each partition returns a line for every bin. So more would add to the traffic.
_N_BINS = 1000

_N_ROUNDS = 8  # Four suffice in theory for wide halves, and those of a million rows are narrow.
# SplitMix64's, which spread each bit of their input over all of the output.
_MULTIPLIERS = np.array([0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)


class Shuffle(NamedTuple):
    """A random order of more rows than memory holds, of which any part can be found alone.

    It is a Feistel network over the next power of four, applied again to what falls outside the
    range: J. Black and P. Rogaway (2002), "Ciphers with arbitrary finite domains".
    """

    size: int
    keys: np.ndarray

    @classmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Self:
        """Return a random one."""
        return cls(size, rng.integers(2**63, size=_N_ROUNDS).astype(np.uint64))

    def places(self, start: int, count: int) -> np.ndarray:
        """Return where some consecutive rows go."""
        if start + count > self.size:
            raise ValueError(CHANGING_TABLE)
        places = self._mix(np.arange(start, start + count, dtype=np.uint64))
        outside = np.flatnonzero(places >= self.size)
        while len(outside):
            places[outside] = self._mix(places[outside])
            outside = outside[places[outside] >= self.size]
        return places.astype(np.int64)

    def _mix(self, numbers: np.ndarray) -> np.ndarray:
        n_bits = max(-(-int(self.size).bit_length() // 2), 1)
        left, right = numbers >> n_bits, numbers & (2**n_bits - 1)
        for key in self.keys:
            noise = (right + key) * _MULTIPLIERS[0]
            noise ^= noise >> 31
            noise *= _MULTIPLIERS[1]
            left, right = right, left ^ (noise >> (64 - n_bits))
        return (left << n_bits) | right


class Totals(NamedTuple):
    """What is known of all the rows."""

    all_sums: list[FeatureSums]
    units: Permuted
    column_counts: list[ColumnCounts]


class _Sums(NamedTuple):
    n_rows: int
    by_map: list[np.ndarray]  # a line for each bin, and a last for the unbinned rows
    tally: Tally
    fingerprint: int


@dataclass
class _Reading:
    """All that a worker needs. It was made without the labels."""

    names: list[Any]
    encoder: TableEncoder
    coordinates: CoordinateMap
    feature_maps: list[FeatureMap]
    counter: RuleCounter
    n_jobs: int | None

    def sum(self, shuffle: Shuffle, size: int, n_bins: int, partition: Any, start: int) -> _Sums:
        frame = as_frame(partition)
        assert frame is not None
        frame = keep_columns(frame, self.names)
        encoded = self.encoder.transform(frame.to_native())
        bins = np.minimum(shuffle.places(start, len(encoded)) // size, n_bins)
        by_map: list[np.ndarray] = []
        pieces = add_up(
            lambda x: self.coordinates(encoded[x]),
            self.feature_maps,
            group_members(bins),
            n_jobs=self.n_jobs,
        )
        for lines, sums in pieces:
            by_map = by_map or [np.zeros((n_bins + 1, x.shape[1]), np.float32) for x in sums]
            for total, own in zip(by_map, sums, strict=True):
                total[bins[lines[:, 0]]] = own
        tally = self.counter.count(frame, encoded)
        return _Sums(len(encoded), by_map, tally, fingerprint(shuffle.size, partition, start))


def _merge(one: _Sums, other: _Sums) -> _Sums:
    by_map = list(map(np.add, one.by_map, other.by_map))
    tally = one.tally.merge(other.tally)
    return _Sums(one.n_rows + other.n_rows, by_map, tally, one.fingerprint + other.fingerprint)


def sum_partitions(draws: Draws, n_jobs: int | None) -> Totals:
    """Choose feature maps from the pooled draw, and read both samples through them once."""
    table, rng = read_table(draws.pooled()), draws.rng
    encoder = TableEncoder(table)
    pool = Pool(encoder.encode(table), rng)
    feature_maps, counter = build_feature_maps(pool, rng), RuleCounter(table, encoder, pool.table)
    reading = _Reading(
        list(draws.frames[0].columns), encoder, pool.coordinates, feature_maps, counter, n_jobs
    )

    size, counts = count_bins(draws.sizes, _N_BINS)
    sides = []
    for source, count in zip(draws.sources, counts, strict=True):
        work = partial(reading.sum, Shuffle.draw(source.n_rows, rng), size, count)
        sides.append(source.fold(work, _merge))
    if [side.n_rows for side in sides] != draws.sizes:
        raise ValueError(CHANGING_TABLE)
    draws.check_order([side.fingerprint for side in sides])
    # The rows are not here to be numbered, so only the shapes of these stand for anything.
    lines = [np.broadcast_to(0, (sum(counts), size))]
    unbinned = (np.broadcast_to(0, n - size * k) for n, k in zip(draws.sizes, counts, strict=True))
    units = Permuted(lines, np.repeat([0, 1], counts), 2, unbinned=tuple(unbinned))
    all_sums = [
        standardise_sums(feature_map, np.vstack([a[:-1], b[:-1]]), [a[-1], b[-1]], units, pool)
        for feature_map, a, b in zip(feature_maps, *(side.by_map for side in sides), strict=True)
    ]
    return Totals(all_sums, units, counter.judge([side.tally for side in sides], draws.sizes))
