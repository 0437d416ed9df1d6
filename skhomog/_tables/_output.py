"""Hand tables back in the library that the user's came in."""

from collections.abc import Iterable, Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._tables._frames import as_frame


def library_of(table: Any) -> Any:
    """Return ``"pandas"``, ``"polars"`` or None."""
    frame = as_frame(table)
    return None if frame is None else frame.implementation.value


def as_table(arrays: dict[Any, np.ndarray], library: Any) -> Any:
    """Return columns as a frame of the user's library, or as they are."""
    if library is None:
        return arrays
    columns = {k: _for_polars(x) for k, x in arrays.items()} if library == "polars" else arrays
    return nw.from_dict(columns, backend=library).to_native()


def tabulate(records: Iterable[Any], types: Mapping[str, type], library: Any) -> Any:
    """Return some attributes of some records as a table."""
    records = list(records)
    return as_table(
        {k: np.fromiter((getattr(x, k) for x in records), dtype) for k, dtype in types.items()},
        library,
    )


def _for_polars(values: np.ndarray) -> Any:
    """Convert Python objects, which polars would keep opaque."""
    if values.dtype != object:
        return values
    is_nested = len(values) and all(isinstance(each, list) for each in values)
    return values.tolist() if is_nested else values.astype(str)
