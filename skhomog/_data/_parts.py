"""Cut two tables into parts that fit in memory, so that each key's rows share a part."""

import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, TypeVar

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._data._alignment import check_same_names
from skhomog._data._containers import as_frame, as_native, column_of, keep_columns
from skhomog._data._encoding import hash_rows
from skhomog._data._keys import as_key_text
from skhomog._data._kinds import find_missing, read_numbers
from skhomog._data._lazy import column_names, is_lazy, is_polars, open_source
from skhomog._data._pooling import check_known
from skhomog._data._storage import blur_fractions

T = TypeVar("T")

_PART_CELLS = 6_000_000  # of each table: 50 MB of numbers, of which comparing makes a few copies
_ONE_WRITER = Lock()  # Dask reads partitions in several threads.
_HASH = "__skhomog_hash__"
_IGNORED = "[^1-9a-z\u0370-\uffff]"  # zeros, points and accents, and more that does no harm


def map_records(
    work: Callable[[nw.DataFrame, nw.DataFrame, int], T],
    a: Any,
    b: Any,
    key: list[Any],
    exclude: list[Any],
) -> list[T]:
    """Work on each pair of parts, and tell the work how many there are. Frames are one part."""
    a, b = (table if is_lazy(table) else as_native(table) for table in (a, b))
    if not all(is_lazy(table) or as_frame(table) is not None for table in (a, b)):
        raise ValueError("key needs two data frames. Wrap an array in pandas.DataFrame.")
    names_a, names_b = column_names(a), column_names(b)
    check_known(exclude, [*names_a, *names_b])
    check_known(key, names_a, None if is_lazy(a) else a)
    if set(key) & set(exclude) or not key:
        raise ValueError("key must name a column or several, and exclude must not name them.")
    kept = [name for name in names_a if name not in exclude]
    check_same_names(kept, [name for name in names_b if name not in exclude])
    if is_polars(a) != is_polars(b):
        raise ValueError("Only one table is a polars frame. Read both with one library.")
    work_on_frames = partial(_apply, work, kept)
    if not (is_lazy(a) or is_lazy(b)):
        return [work_on_frames(a, b, 1)]

    sources = [open_source(table, exclude) for table in (a, b)]
    n_parts = max(each.n_rows for each in sources) * len(kept) // _PART_CELLS + 1
    hash_keys = partial(_hash_keys, {name: _is_numbered(name, a, b) for name in key})
    if not is_polars(a) and _has_cluster():
        from dask import compute, delayed

        parts = zip(*(_shuffle(table, kept, hash_keys, n_parts) for table in (a, b)), strict=True)
        return list(compute(*(delayed(work_on_frames)(*pair, n_parts) for pair in parts)))
    with TemporaryDirectory(prefix="skhomog-") as folder:
        paths = [[Path(folder, f"{side}{j}") for j in range(n_parts)] for side in "ab"]
        for source, own in zip(sources, paths, strict=True):
            if source.n_rows:
                source.fold(partial(_spill, hash_keys, own), lambda *_: None)
        return [
            work_on_frames(_gather(x, a), _gather(y, b), n_parts)
            for x, y in zip(*paths, strict=True)
        ]


def _apply(work: Callable[..., T], names: list[Any], a: Any, b: Any, n_parts: int) -> T:
    return work(*(keep_columns(nw.from_native(each), names) for each in (a, b)), n_parts)


def _has_cluster() -> bool:
    """Without one, Dask's shuffle would hold up to 2 GB of each table before it used the disk."""
    import dask

    return dask.config.get("scheduler", None) == "dask.distributed"


def _no_rows(table: Any) -> Any:
    if is_polars(table):
        return table.lazy().head(0).collect()
    from dask.dataframe.utils import make_meta

    return make_meta(table)


def _is_numbered(name: Any, a: Any, b: Any) -> bool:
    """Tell whether a key is hashed as a number. If not, it is as text."""
    types = [nw.from_native(_no_rows(table)).schema[name] for table in (a, b)]
    if len({each.is_temporal() for each in types}) > 1:
        raise ValueError(
            f"The key {name!r} is {types[0]} in a and {types[1]} in b. Lazy tables need dates on "
            "both sides or on neither: convert one."
        )
    return all(each.is_numeric() or each.is_temporal() for each in types)


def _hash_keys(is_numbered: dict[Any, bool], rows: Any) -> np.ndarray:
    """Hash each row's key, alike in all the forms that would match it."""
    frame, columns = nw.from_native(rows, eager_only=True), []
    for name, is_number in is_numbered.items():
        column = column_of(frame, name)
        if is_number:
            numbers = read_numbers(column)
            columns.append(blur_fractions(numbers) if column.dtype.is_numeric() else numbers)
        else:
            hashes, filled = np.zeros(len(column)), np.flatnonzero(~find_missing(column))
            hashes[filled] = _hash_text(as_key_text(column[filled])) if len(filled) else 0
            columns.append(hashes)
    return hash_rows(columns) >> np.uint64(32)  # The high bits are the well mixed ones.


def _hash_text(column: nw.Series) -> np.ndarray:
    text = nw.from_native(column.to_native().str.normalize("NFKD"), series_only=True)
    native = text.str.to_lowercase().str.replace_all(_IGNORED, "").to_native()
    if column.implementation.is_polars():
        hashes = native.hash().to_numpy()
    else:
        hashes = nw.get_native_namespace(column).util.hash_array(native.to_numpy(object))
    return hashes * (column != "").to_numpy().astype(bool)  # An empty text is a blank.


def _shuffle(
    table: Any, names: list[Any], hash_keys: Callable[[Any], np.ndarray], n_parts: int
) -> list[Any]:
    import dask.dataframe

    table = table if is_lazy(table) else dask.dataframe.from_pandas(table, npartitions=n_parts)
    hashed = table[names].map_partitions(lambda rows: rows.assign(**{_HASH: hash_keys(rows)}))
    # A shuffle leaves the rows in no set order.
    parts = hashed.shuffle(on=_HASH, npartitions=n_parts).map_partitions(
        lambda rows: rows.sort_values(_HASH, kind="stable").drop(columns=_HASH)
    )
    return parts.to_delayed()


def _spill(
    hash_keys: Callable[[Any], np.ndarray], paths: list[Path], rows: Any, start: int
) -> None:
    parts, frame = hash_keys(rows) % len(paths), nw.from_native(rows, eager_only=True)
    order = np.argsort(parts, kind="stable")
    pieces = np.split(order, parts[order].searchsorted(np.arange(1, len(paths))))
    for path, piece in zip(paths, pieces, strict=True):
        with _ONE_WRITER, path.open("ab") as file:
            file.write(pickle.dumps((start, frame[piece].to_native())))


def _gather(path: Path, table: Any) -> Any:
    if not path.exists():
        return _no_rows(table)
    pieces = {}
    with path.open("rb") as file:
        while file.peek(1):
            start, pieces[start] = pickle.load(file)
    return nw.concat(nw.from_native(pieces[start]) for start in sorted(pieces)).to_native()
