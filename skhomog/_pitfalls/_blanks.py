"""Rows with no value at all, as a spreadsheet leaves them."""

from collections.abc import Iterator

import numpy as np

from skhomog._cautions import ReportWarning
from skhomog._tables import Kind, Table, is_blank
from skhomog._wording import count_of
from skhomog.stats import fisher_log_pvalues

_LOG_UNLIKELY = np.log(0.01)
_MIN_EXCESS = 3  # times as many blank rows as cells that go missing one by one would make


def blank_row_cautions(table: Table, is_b: np.ndarray) -> Iterator[ReportWarning]:
    """Warn if blank rows are in one sample only, or far more common in it."""
    columns = [
        position
        for position, kind in enumerate(table.kinds)
        if kind not in (Kind.EMPTY, Kind.AMBIGUOUS)
    ]
    if len(columns) < 2:  # In one column, a blank row is only a missing value.
        return
    is_blank_row = np.ones(len(is_b), dtype=bool)
    for position in columns:
        is_blank_row &= _is_empty(table, position)
        if not is_blank_row.any():
            return
    sizes, counts = np.bincount(is_b), np.bincount(is_b[is_blank_row], minlength=2)
    log_pvalue = fisher_log_pvalues(*np.array([[counts[1], counts.sum(), sizes[1], len(is_b)]]).T)
    if counts.all() and log_pvalue[0] > _LOG_UNLIKELY:
        return
    side = np.argmax(counts / sizes)
    others = (is_b == side) & ~is_blank_row
    if others.any():
        rates = [_is_empty(table, position)[others].mean() for position in columns]
        if counts[side] < _MIN_EXCESS * sizes[side] * np.prod(rates):
            return
    yield ReportWarning(
        "blank_rows",
        (),
        f"Sample {'ab'[side]} has {count_of(counts[side], 'wholly blank row')}, and "
        f"{'ba'[side]} has {counts[1 - side]:,}. They count as missing values in every column. "
        "If they are not records, drop them.",
    )


def _is_empty(table: Table, position: int) -> np.ndarray:
    is_missing = np.isnan(table.values[:, position])
    if (text := table.texts.get(position)) is None:
        return is_missing
    # A blank row's text is among the commonest, or there are too few of them to matter.
    blanks = [code for code, name in enumerate(text.names[:100]) if is_blank(name)]
    return np.isin(text.codes, [-1, *blanks])
