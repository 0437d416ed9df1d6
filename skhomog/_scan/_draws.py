"""Count two lazy samples, and draw some of their rows into memory."""

from functools import partial
from operator import add
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._scan._shuffle import UNSTEADY_TABLE
from skhomog._scan._sources import Source, column_names, is_polars, open_source
from skhomog._tables import (
    NO_ROWS,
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


class Draws(NamedTuple):
    """Each list has an entry for each sample."""

    sources: list[Source]
    frames: list[Any]  # the rows that were drawn, in their table's order
    positions: list[np.ndarray]  # of those rows in their table
    is_pooled: list[np.ndarray]  # Together, these are a uniform draw from all the rows.
    is_own: list[np.ndarray]  # These are a uniform draw from their own sample.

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

    def samples(self) -> list[Any]:
        """Return each sample's own draw."""
        if self.is_whole:
            return self.frames
        return digits_as_numbers(*map(take_rows, self.frames, map(np.flatnonzero, self.is_own)))

    def pooled(self) -> Any:
        """Return the draw from all the rows."""
        X = pool_samples(*digits_as_numbers(*self.frames))[0]
        return take_rows(X, np.flatnonzero(np.concatenate(self.is_pooled)))


def draw_rows(a: Any, b: Any, exclude: list[Any], rng: np.random.Generator) -> Draws:
    """Read two frames twice: to count their rows, and to draw some."""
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

    draws = Draws(sources, [], [], [], [])
    for source, share in zip(sources, (from_a, n_pooled - from_a), strict=True):
        drawn = rng.choice(source.n_rows, min(max(share, n_own), source.n_rows), replace=False)
        turns = np.argsort(drawn)
        frames, lengths = zip(*source.fold(partial(_draw_part, drawn[turns]), add), strict=True)
        if sum(lengths) != source.n_rows:
            raise ValueError(UNSTEADY_TABLE)
        draws.frames.append(_join(frames))
        draws.positions.append(drawn[turns])
        draws.is_pooled.append(turns < share)
        draws.is_own.append(turns < n_own)
    return draws


def _draw_part(positions: np.ndarray, partition: Any, start: int) -> list[tuple[Any, int]]:
    first, last = positions.searchsorted([start, start + len(partition)])
    return [(nw.from_native(partition)[positions[first:last] - start].to_native(), len(partition))]


def _join(frames: tuple[Any, ...]) -> Any:
    frames = tuple(frame for frame in frames if len(frame))
    return nw.get_native_namespace(nw.from_native(frames[0])).concat(frames)
