"""The first stage of every comparison: read the samples, once, into pooled rows and labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.utils import indexable

from skhomog._data._arguments import Arguments
from skhomog._data._column import Column, list_columns
from skhomog._data._containers import as_frame, as_native, column_of
from skhomog._data._encoding import check_comparable, count_rows, take_rows
from skhomog._data._ids import number_samples
from skhomog._data._lazy import COLLECT_FIRST, Draws, draw_rows
from skhomog._data._pooling import as_names, is_column_name, pool_samples, split_table
from skhomog._data._table import Table, read_table, settle_rows


@dataclass(frozen=True)
class Samples:
    """The pooled rows of two or more samples, and the arguments that describe them."""

    rows: Any  # in the user's own form, with their round-off and spelling settled
    classes: np.ndarray  # the samples' names
    labels: np.ndarray  # each row's place among those
    table: Table | None  # the rows as read, if they are a frame or a matrix of numbers
    arguments: Arguments  # with a value for each row
    given: Sequence[Any] = ()  # the names of the given columns, which are among the rows'
    left_out: Sequence[Any] = ()  # the names of the columns that were dropped from the rows
    originals: Sequence[Any] = ()  # the two samples as they came, for the labels of their rows
    draws: Draws | None = None  # if the rows were drawn from lazy tables

    @property
    def is_partial(self) -> bool:
        """Whether the rows are only some of those in lazy tables."""
        return self.draws is not None and not self.draws.is_whole

    @property
    def sizes(self) -> list[int]:
        """The number of rows in each whole sample."""
        return self.draws.sizes if self.draws else np.bincount(self.labels).tolist()

    @property
    def row_labels(self) -> np.ndarray:
        """Each row's label in a pandas index, or else its position in its sample."""
        if self.draws:
            return self.draws.row_numbers
        labels = list(map(index_of, self.originals))
        is_one_type = labels[0].dtype == labels[1].dtype
        return np.concatenate([np.asarray(x if is_one_type else x.astype(object)) for x in labels])

    @cached_property
    def columns(self) -> list[Column]:
        """The columns to compare. An array's are named by the positions that they came in."""
        try:
            check_comparable(table := self.require_table())
        except (TypeError, ValueError):
            return []  # Only a user's own model can read documents, curves or a vast sparse matrix.
        names = table.names
        if as_frame(self.rows) is None:
            n_columns = len(names) + len(set(self.left_out))
            names = np.delete(np.arange(n_columns), list(self.left_out)).tolist()
        given = set(map(str, self.given))
        return [each for each in list_columns(table, names) if str(each.name) not in given]

    def require_table(self) -> Table:
        """Return the rows as a ``Table``, or raise the error that says why they cannot be one."""
        return self.table or self._dense_table

    @cached_property
    def _dense_table(self) -> Table:
        return read_table(self.rows)

    def pair(self, first: int, second: int) -> "Samples":
        """Return two of the samples, read as if there were no others."""
        rows = np.flatnonzero(np.isin(self.labels, [first, second]))
        own = read_labelled(
            take_rows(self.rows, rows),
            self.classes[[first, second]],
            1 * (self.labels[rows] == second),
            self.arguments.take(rows),
        )
        return replace(own, given=self.given, left_out=self.left_out)


def read_labelled(X: Any, classes: np.ndarray, labels: np.ndarray, arguments: Arguments) -> Samples:
    """Read rows that are pooled already, as ``fit`` gets them."""
    rows, table = settle_rows(X, labels)
    return Samples(indexable(rows, labels)[0], classes, labels, table, arguments)


def read_samples(
    a: Any, b: Any, arguments: Arguments, exclude: Any = None, keeps_series: bool = False
) -> Samples:
    """Read two samples in memory. Two series become frames, unless ``keeps_series`` is set."""
    a, b = as_native(a), as_native(b)
    exclude = as_names(exclude, a)
    if not keeps_series:
        a, b = series_as_frames(a, b)
    X, labels, by_row = pool_samples(a, b, exclude=exclude, **arguments.stated)
    return replace(
        read_labelled(X, np.arange(2), labels, Arguments(**by_row)),
        given=as_names(arguments.given, a),
        left_out=_left_out(a, exclude, arguments),
        originals=(a, b),
    )


def read_lazy_samples(
    a: Any, b: Any, arguments: Arguments, exclude: Any, rng: np.random.Generator
) -> Samples:
    """Count two samples of which either is lazy, and read a draw of their rows."""
    if arguments.passed:
        raise ValueError(
            "Lazy frames must hold independent rows, and take no "
            f"{' or '.join(arguments.passed)}. {COLLECT_FIRST}"
        )
    exclude = as_names(exclude, None)  # A polars LazyFrame warns of any look at its columns.
    draws = draw_rows(a, b, exclude, rng)
    drawn_a, drawn_b = draws.samples()
    return replace(read_samples(drawn_a, drawn_b, arguments), left_out=exclude, draws=draws)


def read_samples_by(table: Any, by: Any, arguments: Arguments, exclude: Any, most: int) -> Samples:
    """Read one table whose rows are of up to ``most`` samples, which ``by`` tells apart."""
    exclude = as_names(exclude, table := as_native(table))
    X, by_values, by_row = split_table(table, by, exclude, **arguments.stated)
    names, labels = number_samples(by_values, most, _categories_of(table, by))
    return replace(
        read_labelled(X, np.fromiter(names, object), labels, Arguments(**by_row)),
        given=as_names(arguments.given, table),
        left_out=_left_out(
            table, [*exclude, by] if is_column_name(by, table) else exclude, arguments
        ),
    )


def _left_out(table: Any, exclude: list[Any], arguments: Arguments) -> list[Any]:
    named = arguments._replace(given=None)
    return [*exclude, *(each for each in named if is_column_name(each, table))]


def series_as_frames(a: Any, b: Any) -> tuple[Any, Any]:
    """Turn two series into frames with one name, and leave anything else as it is."""
    if not all(len(getattr(x, "shape", ())) == 1 for x in (a, b)):
        return a, b
    first, second = (nw.from_native(x, allow_series=True, pass_through=True) for x in (a, b))
    if not (isinstance(first, nw.Series) and isinstance(second, nw.Series)):
        return a, b
    name = "value" if first.name in (None, "") else first.name
    return first.to_native().to_frame(name), second.to_native().to_frame(name)


def _categories_of(table: Any, by: Any) -> list[Any]:
    """Return the samples' names in the order of their categories, if they have any."""
    frame = as_frame(table)
    if frame is None or not is_column_name(by, table):
        return []
    column = column_of(frame, by)
    return column.cat.get_categories().to_list() if column.dtype == nw.Enum else []


def index_of(sample: Any) -> Any:
    """Return the rows' labels in a pandas index, or else their positions."""
    wrapped = nw.from_native(sample, allow_series=True, pass_through=True)
    is_wrapped = isinstance(wrapped, nw.DataFrame | nw.Series)
    index = nw.maybe_get_index(wrapped) if is_wrapped else None
    return np.arange(count_rows(sample)) if index is None else index
