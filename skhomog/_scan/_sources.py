"""Tables that come a partition at a time: from Dask, from polars, or from a frame in memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import accumulate
from typing import Any, TypeVar

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._tables import NO_COLUMNS, ONE_FRAME, as_frame, keep_columns

T = TypeVar("T")

_BATCH_CELLS = 4_000_000  # 32 MB of numbers
_FAN_IN = 4  # results that one task merges, and so holds at once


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


def _apply(work: Callable[[Any, int], T], partition: Any, start: int) -> T:
    return work(partition, start)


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
