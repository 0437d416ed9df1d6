"""The pooled rows, column by column, as the explanations read them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._tables import Kind, TableEncoder, as_frame


@dataclass
class Column:
    """One column of both samples, as floats with NaN where missing."""

    name: Any
    kind: Kind
    values: np.ndarray
    levels: list[str] | None = None  # the names of the values 0, 1, ...

    @property
    def is_date(self) -> bool:
        """Whether the values are seconds since 1970."""
        return self.kind in (Kind.DATE, Kind.ZONED_DATE)

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers and nothing is missing."""
        return self.kind is Kind.NUMBER and bool((np.rint(self.values) == self.values).all())


def read_columns(X: Any, left_out: list[Any]) -> list[Column]:
    """Encode the columns. An array's keep the positions they had before any were left out."""
    encoder = TableEncoder()
    matrix = encoder.fit_transform(X)
    frame = as_frame(X)
    names = encoder.names
    if frame is None:
        names = np.delete(np.arange(len(names) + len(set(left_out))), left_out).tolist()
    schema = {} if frame is None else frame.schema
    columns = []
    for position, (name, kind) in enumerate(zip(names, encoder.kinds, strict=True)):
        values = np.array(matrix[:, position], dtype=float)
        column = Column(name, kind, values, encoder.levels.get(position))
        if kind is Kind.NUMBER and schema.get(name) == nw.Boolean:
            column = Column(name, Kind.LEVEL, values, ["False", "True"])
        columns.append(column)
    return columns
