"""Compare the latest rows with the baseline's, as a report would."""

import numpy as np

from skhomog._design import plain_design
from skhomog._explain import Column, compare_columns
from skhomog._wording import shorten
from skhomog.monitor._bins import bin_columns
from skhomog.monitor._reader import Reader
from skhomog.monitor._rows import Rows

_LEVEL = 0.2  # The monitor has decided already. This only chooses the words.
_MIN_CORRELATION_MOVE = 0.1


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
        change = ""
        if own.any() and not own.all():
            change = compare_columns([column], plain_design(own), _LEVEL, 0, rng)[0].change
        texts.append(change or "unlike the earlier batches, though like the baseline's rows")
    return texts


def read_column(
    reader: Reader, rows: Rows, place: int, is_new: np.ndarray
) -> tuple[Column, np.ndarray]:
    """Return a column and which of its rows are new. An optional one loses its blanks."""
    column = rows.column(place, reader.names[place], reader.kinds[place])
    if not reader.is_optional[place]:
        return column, is_new
    known = np.flatnonzero(~rows.is_blank(place))
    return column.take(known), is_new[known]


def _describe_relation(reader: Reader, sides: tuple[Rows, Rows], place: int, partner: int) -> str:
    products = [x.T @ x for x in (bin_columns(side, [place, partner]).ranks for side in sides)]
    before, now = (x[0, 1] / max(np.sqrt(x[0, 0] * x[1, 1]), 1e-9) for x in products)
    other = shorten(reader.names[partner])
    if abs(now - before) < _MIN_CORRELATION_MOVE:
        return f"goes with {other} in another way"
    return f"rank correlation with {other}: {before:.2f} -> {now:.2f}"
