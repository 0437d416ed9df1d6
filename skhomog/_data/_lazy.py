"""Read tables that do not fit in memory a partition at a time, to count and sample their rows."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import accumulate
from operator import add
from typing import Any, NamedTuple, TypeVar

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._data._alignment import check_same_names, digits_as_numbers
from skhomog._data._containers import as_frame, as_native, keep_columns
from skhomog._data._encoding import take_rows
from skhomog._data._pooling import NO_COLUMNS, NO_ROWS, ONE_FRAME, check_known, pool_samples

T = TypeVar("T")

_BATCH_CELLS = 4_000_000  # 32 MB of numbers: small beside memory, yet repays each batch's overhead
_FAN_IN = 4  # results that one task merges. It holds them all at once, and fewer need more tasks.

# Of the pooled rows that the feature maps come from. A thousandth of them is still over a hundred.
MAX_POOLED_ROWS = 2**17
_MAX_POOLED_CELLS = 20_000_000  # 160 MB of numbers: a wide table draws fewer rows, to fit in memory
_MIN_POOLED_ROWS = 10_000  # however wide it is, or the draw would miss the tails and rare values
_MAX_DRAWN_ROWS = 50_000  # of each sample, for models. Their AUC is then good to 0.005.
_N_FIRST_ROWS = 1000  # kept in order, since a scattered draw cannot show serial dependence
_N_CHECKED_ROWS = 200  # hashed on each pass. A shuffle moves nearly all, and hashing all is slow.

CHANGING_TABLE = (
    "A lazy table gave more or fewer rows than when it was counted. It must give the same rows "
    "each time that it is read: fix any seed in it, or write it to files first."
)
COLLECT_FIRST = "Bring the rows, or a random draw of them, into memory with compute() or collect()."


def is_lazy(table: Any) -> bool:
    """Tell whether a table is a Dask DataFrame or a polars LazyFrame."""
    return nw.dependencies.is_dask_dataframe(table) or nw.dependencies.is_polars_lazyframe(table)


def is_polars(table: Any) -> bool:
    """Tell whether a table is a polars frame, lazy or not."""
    return nw.dependencies.is_polars_lazyframe(table) or nw.dependencies.is_polars_dataframe(table)


def column_names(table: Any) -> list[Any]:
    """Return the names of a lazy or an ordinary frame's columns."""
    if nw.dependencies.is_polars_lazyframe(table):
        return list(table.collect_schema().names())
    if not is_lazy(table) and as_frame(table) is None:
        raise ValueError(ONE_FRAME)
    return list(table.columns)


class Source(ABC):
    """One sample's rows, which are the same each time that they are read."""

    n_rows: int

    @abstractmethod
    def fold(self, work: Callable[[Any, int], T], merge: Callable[[T, T], T]) -> T:
        """Work on each partition and the number of its first row, and merge in a fixed order."""


class _Batches(Source):
    def __init__(self, n_rows: int, read: Callable[[], Iterator[Any]]) -> None:
        self.n_rows, self.read = n_rows, read

    def fold(self, work: Callable[[Any, int], T], merge: Callable[[T, T], T]) -> T:
        def results() -> Iterator[T]:
            start = 0
            for batch in self.read():
                yield work(batch, start)
                start += len(batch)

        return reduce(merge, results())


class _Partitions(Source):
    def __init__(self, table: Any) -> None:
        from dask import compute, delayed

        # Optimised once, or each pass might cut the table in another way.
        self.partitions = table.to_delayed()
        self.lengths = compute(*map(delayed(len), self.partitions))
        self.n_rows = sum(self.lengths)

    def fold(self, work: Callable[[Any, int], T], merge: Callable[[T, T], T]) -> T:
        from dask import delayed

        # As a node of its own it is sent to each worker once, and again to one that replaces it.
        shared = delayed(work, traverse=False).persist()
        # While one worker unpacks it, the others would fill their memory with waiting partitions.
        delayed(callable)(shared).compute()
        layout = zip(
            self.partitions, accumulate(self.lengths, initial=0), self.lengths, strict=False
        )
        results = [delayed(_apply)(shared, x, start) for x, start, length in layout if length]
        while len(results) > 1:
            starts = range(0, len(results), _FAN_IN)
            results = [delayed(reduce)(merge, results[j : j + _FAN_IN]) for j in starts]
        return results[0].compute()


def open_source(table: Any, exclude: list[Any]) -> Source:
    """Count a table's rows. The columns to leave out are never read."""
    names = column_names(table)
    kept = [name for name in names if name not in exclude]
    if not kept:
        raise ValueError(NO_COLUMNS)
    size = max(_BATCH_CELLS // len(kept), 1)
    if nw.dependencies.is_dask_dataframe(table):
        return _Partitions(table[kept])
    if not is_lazy(table) and (frame := as_frame(table)) is not None:
        frame = keep_columns(frame, kept)
        starts = range(0, len(frame), size)
        return _Batches(len(frame), lambda: (frame[j : j + size].to_native() for j in starts))
    import polars

    # By position, since a name such as "^a$" would be read as a pattern.
    table = table.select(polars.nth([names.index(name) for name in kept]))
    n_rows = table.select(polars.len()).collect(engine="streaming").item()
    return _Batches(n_rows, lambda: iter(table.collect_batches(chunk_size=size)))


def split_by_label(X: Any, y: Any) -> tuple[np.ndarray, Any, Any]:
    """Return the two labels of a Dask DataFrame's rows, and the rows of each."""
    if not (nw.dependencies.is_dask_dataframe(X) and hasattr(y, "dask")):
        raise ValueError(
            "Beside a lazy X, y must be a Dask Series. Or pass the two samples to test(a, b)."
        )
    classes = y.drop_duplicates().compute()
    if len(classes) != 2 or classes.isna().any():
        raise ValueError(
            f"A lazy table takes two samples, and y has {len(classes):,} values, blanks included. "
            "Keep the rows of two labels."
        )
    first, second = classes = np.sort(np.asarray(classes))
    return classes, X[y == first], X[y == second]


class Draws(NamedTuple):
    """The rows drawn at random from two lazy tables. Each list has an entry for each sample."""

    sources: list[Source]
    frames: list[Any]  # the rows that were drawn, in their table's order
    positions: list[np.ndarray]  # of those rows in their table
    is_pooled: list[np.ndarray]  # Together, these are a uniform draw from all the rows.
    is_own: list[np.ndarray]  # These are a uniform draw from their own sample.
    fingerprints: list[int]  # of the order in which the rows came
    rng: np.random.Generator  # which drew them, and goes on to all that is random in later passes

    @property
    def sizes(self) -> list[int]:
        """The number of rows in each whole sample."""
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

    draws = Draws(sources, [], [], [], [], [], rng)
    for source, share in zip(sources, (from_a, n_pooled - from_a), strict=True):
        drawn = rng.choice(source.n_rows, min(max(share, n_own), source.n_rows), replace=False)
        drawn = np.append(drawn, np.setdiff1d(np.arange(min(_N_FIRST_ROWS, source.n_rows)), drawn))
        draw_order = np.argsort(drawn)
        parts = source.fold(partial(_draw_part, drawn[draw_order], source.n_rows), add)
        frames, lengths, hashes = zip(*parts, strict=True)
        draws.fingerprints.append(sum(hashes))
        if sum(lengths) != source.n_rows:
            raise ValueError(CHANGING_TABLE)
        draws.frames.append(_join(frames))
        draws.positions.append(drawn[draw_order])
        draws.is_pooled.append(draw_order < share)
        draws.is_own.append(draw_order < n_own)
    if draws.is_whole:  # Larger tables are checked when they are summed.
        draws.check_order([x.fold(partial(fingerprint, x.n_rows), add) for x in sources])
    return draws


def fingerprint(n_rows: int, partition: Any, start: int) -> int:
    """Hash a few rows with their positions. A sum over partitions does not depend on their cuts."""
    stride = -(-n_rows // _N_CHECKED_ROWS)
    places = np.arange(-start % stride, len(partition), stride)
    rows = zip((start + places).tolist(), nw.from_native(partition)[places].rows(), strict=True)
    return sum(zlib.crc32(ascii(row).encode()) for row in rows)


def _apply(work: Callable[[Any, int], T], partition: Any, start: int) -> T:
    return work(partition, start)


def _draw_part(
    positions: np.ndarray, n_rows: int, partition: Any, start: int
) -> list[tuple[Any, int, int]]:
    first, last = positions.searchsorted([start, start + len(partition)])
    drawn = nw.from_native(partition)[positions[first:last] - start].to_native()
    return [(drawn, len(partition), fingerprint(n_rows, partition, start))]


def _join(frames: tuple[Any, ...]) -> Any:
    frames = tuple(frame for frame in frames if len(frame))
    return nw.get_native_namespace(nw.from_native(frames[0])).concat(frames)
