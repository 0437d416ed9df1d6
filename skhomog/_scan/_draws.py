"""Count two lazy samples, and draw some of their rows into memory."""

import zlib
from functools import partial
from operator import add
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._scan._shuffle import UNSTEADY_TABLE
from skhomog._scan._sources import Source, column_names, is_lazy, is_polars, open_source
from skhomog._tables import (
    NO_ROWS,
    as_native,
    check_known,
    check_same_names,
    digits_as_numbers,
    pool_samples,
    take_rows,
)

# Of the pooled rows that the views come from. A thousandth of them is still over a hundred.
MAX_POOLED_ROWS = 2**17
_MIN_POOLED_ROWS = 10_000
_MAX_POOLED_CELLS = 20_000_000
_MAX_DRAWN_ROWS = 50_000  # of each sample, for models. Their AUC is then good to 0.005.
_N_FIRST_ROWS = 1000
_N_CHECKED_ROWS = 200  # spread over a sample, which must be the same on each pass


class Draws(NamedTuple):
    """Each list has an entry for each sample."""

    sources: list[Source]
    frames: list[Any]  # the rows that were drawn, in their table's order
    positions: list[np.ndarray]  # of those rows in their table
    is_pooled: list[np.ndarray]  # Together, these are a uniform draw from all the rows.
    is_own: list[np.ndarray]  # These are a uniform draw from their own sample.
    fingerprints: list[int]  # of the order in which the rows came

    @property
    def sizes(self) -> list[int]:
        """The rows of each whole sample."""
        return [source.n_rows for source in self.sources]

    @property
    def is_whole(self) -> bool:
        """Whether the tables were small enough to draw every row."""
        return self.sizes == [int(own.sum()) for own in self.is_own]

    @property
    def row_numbers(self) -> np.ndarray:
        """The position in its table of each row of the samples' own draws."""
        return np.concatenate(self.positions)[np.concatenate(self.is_own)]

    def check_order(self, fingerprints: list[int]) -> None:
        """Refuse tables whose rows came in another order on a later pass."""
        if fingerprints != self.fingerprints:
            raise ValueError(
                "A lazy table gave other rows, or another order, when it was read again, as after "
                "unique, group_by or a shuffle. Sort it, pass maintain_order=True, or write it to "
                "files first."
            )

    def samples(self) -> list[Any]:
        """Return each sample's own draw."""
        if self.is_whole:
            return self.frames
        return digits_as_numbers(*map(take_rows, self.frames, map(np.flatnonzero, self.is_own)))

    def first_rows(self) -> list[Any]:
        """Return each sample's first rows, in which neighbours can be compared."""
        rows = (np.flatnonzero(positions < _N_FIRST_ROWS) for positions in self.positions)
        return digits_as_numbers(*map(take_rows, self.frames, rows))

    def pooled(self) -> Any:
        """Return the draw from all the rows."""
        X = pool_samples(*digits_as_numbers(*self.frames))[0]
        return take_rows(X, np.flatnonzero(np.concatenate(self.is_pooled)))


def draw_rows(a: Any, b: Any, exclude: list[Any], rng: np.random.Generator) -> Draws:
    """Read two frames twice: to count their rows, and to draw some."""
    a, b = (table if is_lazy(table) else as_native(table) for table in (a, b))
    names, names_b = column_names(a), column_names(b)
    check_known(exclude, [*names, *names_b])
    # Before any row is read, since a pass may take hours.
    check_same_names(*([x for x in own if x not in exclude] for own in (names, names_b)))
    if is_polars(a) != is_polars(b):
        raise ValueError("Only one sample is a polars frame. Read both with one library.")
    sources = [open_source(table, exclude) for table in (a, b)]
    for side, source in zip("ab", sources, strict=True):
        if not source.n_rows:
            raise ValueError(NO_ROWS.format(side))
    n_a, n_b = (source.n_rows for source in sources)
    n_pooled = min(max(_MAX_POOLED_CELLS // len(names), _MIN_POOLED_ROWS), MAX_POOLED_ROWS)
    n_own = min(n_pooled // 2, _MAX_DRAWN_ROWS)
    if n_a + n_b <= 2 * n_pooled:
        n_pooled = n_own = n_a + n_b
    from_a = int(np.sum(rng.choice(n_a + n_b, n_pooled, replace=False) < n_a))

    draws = Draws(sources, [], [], [], [], [])
    for source, share in zip(sources, (from_a, n_pooled - from_a), strict=True):
        drawn = rng.choice(source.n_rows, min(max(share, n_own), source.n_rows), replace=False)
        drawn = np.append(drawn, np.setdiff1d(np.arange(min(_N_FIRST_ROWS, source.n_rows)), drawn))
        turns = np.argsort(drawn)
        parts = source.fold(partial(_draw_part, drawn[turns], source.n_rows), add)
        frames, lengths, marks = zip(*parts, strict=True)
        draws.fingerprints.append(sum(marks))
        if sum(lengths) != source.n_rows:
            raise ValueError(UNSTEADY_TABLE)
        draws.frames.append(_join(frames))
        draws.positions.append(drawn[turns])
        draws.is_pooled.append(turns < share)
        draws.is_own.append(turns < n_own)
    if draws.is_whole:  # Larger tables are checked when they are summed.
        draws.check_order([x.fold(partial(fingerprint, x.n_rows), add) for x in sources])
    return draws


def fingerprint(n_rows: int, partition: Any, start: int) -> int:
    """Hash a few rows with their positions. A sum over partitions does not depend on their cuts."""
    stride = -(-n_rows // _N_CHECKED_ROWS)
    places = np.arange(-start % stride, len(partition), stride)
    rows = zip((start + places).tolist(), nw.from_native(partition)[places].rows(), strict=True)
    return sum(zlib.crc32(ascii(row).encode()) for row in rows)


def _draw_part(
    positions: np.ndarray, n_rows: int, partition: Any, start: int
) -> list[tuple[Any, int, int]]:
    first, last = positions.searchsorted([start, start + len(partition)])
    drawn = nw.from_native(partition)[positions[first:last] - start].to_native()
    return [(drawn, len(partition), fingerprint(n_rows, partition, start))]


def _join(frames: tuple[Any, ...]) -> Any:
    frames = tuple(frame for frame in frames if len(frame))
    return nw.get_native_namespace(nw.from_native(frames[0])).concat(frames)
