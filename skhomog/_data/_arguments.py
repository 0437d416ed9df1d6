"""The arguments that describe a design, and the reading of its times, weights and covariates."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike

from skhomog._data._cells import learn_cells, write_ambiguity
from skhomog._data._containers import as_frame
from skhomog._data._dates import WEEKDAY, calendar_part
from skhomog._data._encoding import check_comparable, take_rows
from skhomog._data._ids import one_per_row
from skhomog._data._kinds import DATE_KINDS, TEXT_KINDS, Kind, Series, find_missing, present_values
from skhomog._data._table import read_columns, read_table, settle_rows
from skhomog._data._text import parse_text


def read_times(time: Any, n_rows: int) -> tuple[np.ndarray, bool]:
    """Return each row's time as a float, and whether those are the seconds of dates."""
    column = one_per_row("time", time, n_rows)
    if find_missing(column).any():
        raise ValueError("time has missing values. Give every row a time, or drop those rows.")
    kind, times, text, _, ambiguity = learn_cells("time", _starts_of_periods(column))
    if ambiguity:
        raise ValueError(write_ambiguity("time", ambiguity))
    if text is not None and kind in TEXT_KINDS:  # Codes and categories have no order, but times do.
        is_digits = all(map(str.isdecimal, text.names))
        kind = Kind.NUMBER if is_digits else Kind.DATE
        times = text.per_row(parse_text(text.names, kind).values)
    if not np.isfinite(times).all():
        raise ValueError(
            f"time holds {column[int(np.isfinite(times).argmin())]!r}, which is no number and no "
            "date. Convert it, as with pandas.to_datetime(column, format=...)."
        )
    return times, kind in DATE_KINDS


def read_weights(weights: ArrayLike, labels: np.ndarray) -> np.ndarray:
    """Return each row's weight, relative to the largest of its sample."""
    kind, values, text, _, _ = learn_cells("weights", one_per_row("weights", weights, len(labels)))
    # Text with only a few distinct numbers is read as categories, so parse it here.
    if text is not None and kind is Kind.CATEGORY:
        values = text.per_row(parse_text(text.names, Kind.NUMBER).values)
    if kind not in (Kind.NUMBER, Kind.EMPTY, Kind.CATEGORY) or (text and np.isnan(values).all()):
        raise ValueError(f"weights must be one number for each row, and holds {kind}.")
    if not np.isfinite(values).all() or (values < 0).any():
        raise ValueError("weights has negative, infinite or missing values. Drop or mend them.")
    largest = np.zeros(labels.max() + 1)
    np.maximum.at(largest, labels, values)
    if not largest.all():
        raise ValueError("weights is zero for a whole sample. Give weight to rows of each.")
    return values / largest[labels]


def read_covariates(given: Any, labels: np.ndarray) -> tuple[np.ndarray, tuple[bool, ...]]:
    """Return the given columns as floats, and which of them hold category codes.

    The hours and weekdays of any dates follow them, since those are held fixed too.
    """
    n_rows = len(labels)
    wrapped = nw.from_native(given, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.Series):
        given = wrapped.alias("given").to_frame().to_native()
    if as_frame(given) is None:
        given = np.asarray(given, dtype=object if isinstance(given, list | tuple) else None)
        given = given[:, None] if given.ndim == 1 else given
    if len(given.shape) != 2 or given.shape[0] != n_rows or not given.shape[1]:
        raise ValueError(
            f"given has shape {given.shape}. Pass one or more columns of {n_rows} rows, or call "
            "test(a, b) with their names."
        )
    is_untyped = isinstance(given, np.ndarray) and given.dtype.kind not in "biuf"
    table = (
        read_columns(dict(enumerate(given.T)))
        if is_untyped
        else settle_rows(given, labels)[1] or read_table(given)
    )
    for position, ambiguity in table.ambiguities.items():
        raise ValueError(write_ambiguity(table.names[position], ambiguity))
    check_comparable(table)
    parts = [calendar_part(table.values[:, j], part, table.zone(j)) for j, part in table.calendar]
    is_category = [kind in TEXT_KINDS for kind in table.kinds]
    is_category += [part == WEEKDAY for _, part in table.calendar]
    return np.column_stack([table.values, *parts]).astype(float), tuple(is_category)


class Arguments(NamedTuple):
    """What a user says of the design, with a value for each row, or None.

    A ``time`` of False says that the order of the rows means nothing.
    """

    groups: Any = None
    given: Any = None
    time: Any = None
    weights: Any = None

    @property
    def stated(self) -> dict[str, Any]:
        """The arguments that are not None."""
        return {name: value for name, value in self._asdict().items() if value is not None}

    @property
    def passed(self) -> dict[str, Any]:
        """The arguments that have a value for each row."""
        return {name: value for name, value in self.stated.items() if value is not False}

    def take(self, rows: np.ndarray) -> "Arguments":
        """Return the arguments of some rows."""
        return self._replace(**{name: take_rows(x, rows) for name, x in self.passed.items()})

    def check(self) -> None:
        """Refuse a combination that has no valid test."""
        names = list(self.passed)
        if len(names) > 1 + ("groups" in names and "time" not in names):
            advice = (
                "Pass periods that outlast the dependence, or subjects, as groups alone."
                if "time" in names
                else "Choose one; to adjust for the columns behind the weights, add them to given."
            )
            raise ValueError(f"skhomog has no valid test for {' with '.join(names)}. {advice}")


def _starts_of_periods(column: Series) -> Series:
    """Replace pandas' periods by the moments at which they start."""
    if not hasattr(column[0], "start_time"):
        return column
    return np.array([each.start_time for each in present_values(column)], dtype=object)
