"""Rows that resemble their neighbours, as those of a time series do."""

from collections.abc import Iterator

import numpy as np

from skhomog._cautions import ReportWarning
from skhomog._tables import Table, steady_columns
from skhomog._wording import list_names
from skhomog.stats import serial_dependence

_UNLIKELY = 1e-3
_MIN_INFLATION = 1.2  # of a mean's variance; less hardly moves the level
_MIN_ROWS = 20
_MAX_ROWS = 1000  # of each sample, in a run; and as many again from all along it
_ROWS_PER_LAG = 10


def order_cautions(table: Table, labels: np.ndarray) -> Iterator[ReportWarning]:
    """Warn if rows look dependent in their order. Each sample is read alone, so a shift is none."""
    sources, pvalues, inflations = [], [], []
    for sample in range(labels.max() + 1):
        rows = np.flatnonzero(labels == sample)
        stride = len(rows) // _MAX_ROWS
        for read in [rows[:_MAX_ROWS], *([rows[::stride][:_MAX_ROWS]] if stride > 1 else [])]:
            positions, features = steady_columns(table, read)
            if len(read) >= _MIN_ROWS and features:
                n_lags = int(np.log2(len(read) / _ROWS_PER_LAG)) + 1
                pvalue, inflation = serial_dependence(np.column_stack(features), n_lags)
                sources += positions
                pvalues += pvalue.tolist()
                inflations += inflation.tolist()
    is_dependent = np.array(pvalues) * len(pvalues) < _UNLIKELY
    strength = np.where(is_dependent, inflations, 0)
    leading = [j for j in np.argsort(-strength) if strength[j] > _MIN_INFLATION]
    if names := list(dict.fromkeys(table.names[sources[j]] for j in leading)):
        yield ReportWarning(
            "dependent_rows",
            (),
            f"Rows resemble their neighbours in column {list_names(names)}. If they are in time "
            "order or repeat subjects, the p-value can be far too small: pass time or groups. It "
            "is harmless if the table was only sorted, or its rows were dealt at random.",
        )
