"""Compare the latest rows with the baseline's, as a report would."""

from dataclasses import replace

import numpy as np

from skhomog._data import LARGEST, Column, Kind, Notation, Reader, Rows
from skhomog._explain import describe_change, examine_counts
from skhomog._rules import Aspect
from skhomog._utils import shorten
from skhomog.monitor._bins import discretise

# Any but a column's clearest change must reach this level to be described. It is strict, because
# these tests take rows as independent and the batches were chosen for standing out.
_LOG_SECONDARY_LEVEL = np.log(1e-6)
_MIN_CORRELATION_MOVE = 0.1  # A smaller change would not explain an alarm, so it is not quoted.


def describe_changes(
    named: dict[int, int | None], reader: Reader, before: Rows, now: Rows, rng: np.random.Generator
) -> list[str]:
    """Say what changed in each named column, or in its relation with its partner."""
    rows = before.then(now)
    is_new, texts = np.arange(len(rows)) >= len(before), []
    for place, partner in named.items():
        if partner is not None:
            texts.append(_describe_relation(reader, (before, now), place, partner))
            continue
        column, own = read_column(reader, rows, place, is_new)
        if reader.is_boolean[place] and column.is_flag and column.words is None:
            column = replace(column, kind=Kind.CATEGORY, categories=["False", "True"])
        change = _describe_column(column, own, rng) if own.any() and not own.all() else ""
        texts.append(change or "unlike the earlier batches, though like the baseline's rows")
    return texts


def read_column(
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
    if not reader.is_optional[place]:
        return column, is_new
    known = np.flatnonzero(~rows.is_blank(place))
    return column.take(known), is_new[known]


def _describe_column(column: Column, is_new: np.ndarray, rng: np.random.Generator) -> str:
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
