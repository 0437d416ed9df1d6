"""Compare the latest rows with the baseline's, as a report would."""

from dataclasses import replace

import numpy as np

from skhomog._data import LARGEST, Column, Kind, Notation, Reader, Rows
from skhomog._explain import confine_change, describe_change, examine_counts
from skhomog._rules import Aspect
from skhomog._utils import shorten
from skhomog.monitor._bins import discretise
from skhomog.monitor._misses import Misses
from skhomog.monitor._series import Measure

# Any but a column's clearest change must reach this level to be described. It is strict, because
# these tests take rows as independent and the batches were chosen for standing out.
_LOG_SECONDARY_LEVEL = np.log(1e-6)
_MIN_CORRELATION_MOVE = 0.1  # A smaller change would not explain an alarm, so it is not quoted.
_MAX_SEARCHED = 30  # columns that may confine a change, since each takes a sort


def describe_column(
    place: int,
    partner: int | None,
    reader: Reader,
    before: Rows,
    now: Rows,
    rng: np.random.Generator,
) -> str:
    """Say what changed in a column, or in its relation with a partner, if the rows show it."""
    if not (len(before) and len(now)):
        return ""
    if partner is not None:
        return _describe_relation(reader, (before, now), place, partner)
    rows = before.then(now)
    is_new = np.arange(len(rows)) >= len(before)
    column, own = _read_column(reader, rows, place, is_new)
    if own.all() or not own.any() or not (text := _describe_values(column, own, rng)):
        return ""
    return text + _describe_confinement(reader, rows, place, is_new)


def describe_miss(misses: Misses, place: int, names: dict[int, str]) -> str:
    """Say how a column, or the batch as a whole, missed its forecast."""
    series, line = misses.series, misses.lead(place)
    if series.measures[line] is Measure.STALE:
        return "the same rows as the batch before"
    values = np.array([series.values[line, -1], misses.expected[line, -1]])
    found, expected = series.write(line, series.in_own_units(line, values))
    return f"{series.title(line, names)}: {found}, where {expected} was expected"


def _read_column(
    reader: Reader, rows: Rows, place: int, is_new: np.ndarray
) -> tuple[Column, np.ndarray]:
    """Return a column and which of its rows are new. An optional one loses its blanks."""
    column = rows.column(place, reader.names[place], reader.kinds[place])
    # Single precision holds 0.3 as 0.30000001, and prints it as it was given.
    distinct, codes = np.unique(column.values.astype(np.float32), return_inverse=True)
    distinct[np.abs(distinct) >= LARGEST] *= np.inf
    column.values = distinct.astype(str).astype(float)[codes] + reader.centres.get(place, 0)
    column.is_private = place in reader.private
    column.origin = reader.notations.get(place, Notation()).origin
    if reader.is_boolean[place] and column.is_flag and column.words is None:
        column = replace(column, kind=Kind.CATEGORY, categories=["False", "True"])
    if not reader.is_optional[place]:
        return column, is_new
    known = np.flatnonzero(~rows.is_blank(place))
    return column.take(known), is_new[known]


def _describe_values(column: Column, is_new: np.ndarray, rng: np.random.Generator) -> str:
    (column_test,) = examine_counts([column], is_new, rng)
    aspect_tests = sorted(column_test.aspect_tests, key=lambda each: each.log_pvalue)
    # Many periods repeat each other's values, so their rows repeat more than one period's do.
    aspect_tests[1:] = [
        x
        for x in aspect_tests[1:]
        if x.log_pvalue < _LOG_SECONDARY_LEVEL and x.aspect is not Aspect.REPEATS
    ]
    return "; ".join(change.text for change in describe_change(column, is_new, aspect_tests))


def _describe_relation(reader: Reader, sides: tuple[Rows, Rows], place: int, partner: int) -> str:
    products = [x.T @ x for x in (discretise(side, [place, partner]).ranks for side in sides)]
    before, now = (x[0, 1] / max(np.sqrt(x[0, 0] * x[1, 1]), 1e-9) for x in products)
    other = shorten(reader.names[partner])
    if abs(now - before) < _MIN_CORRELATION_MOVE:
        return f"goes with {other} in another way"
    return f"rank correlation with {other}: {before:.2f} -> {now:.2f}"


def _describe_confinement(reader: Reader, rows: Rows, place: int, is_new: np.ndarray) -> str:
    """Name any one value of another column outside which a change does not show."""
    others = (
        (other, _cells(rows, other))
        for other in range(len(reader.names))[:_MAX_SEARCHED]
        if not (other == place or reader.is_optional[other] or other in reader.private)
    )
    if not (found := confine_change(_cells(rows, place), rows.values[:, place], is_new, others)):
        return ""
    return f"; confined to {shorten(reader.names[found[0]])} = {_write_cell(reader, rows, *found)}"


def _cells(rows: Rows, place: int) -> np.ndarray:
    """Return a column's numbers or, if it has none, its first labels."""
    values = rows.values[:, place].astype(float)
    if place in rows.labels and np.isnan(values).all():
        return np.where(rows.is_blank(place), np.nan, rows.labels[place][:, 0])
    return values


def _write_cell(reader: Reader, rows: Rows, place: int, cell: float) -> str:
    if reader.kinds[place] is Kind.CATEGORY:
        return repr(shorten(rows.names.get(int(cell), "a rare value")))
    return str(bool(cell)) if reader.is_boolean[place] else f"{cell + reader.offset(place):g}"
