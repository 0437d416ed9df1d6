"""Gather all the cautions of a table."""

from dataclasses import replace

import numpy as np

from skhomog._cautions import ReportWarning
from skhomog._design import Design
from skhomog._pitfalls._blanks import blank_row_cautions
from skhomog._pitfalls._order import order_cautions
from skhomog._pitfalls._spelling import spelling_cautions
from skhomog._pitfalls._unread import unread_text_cautions
from skhomog._tables import Table

_MAX_SAMPLES = 30  # that are each compared with the rest


def table_cautions(table: Table, design: Design, reads_text: bool = True) -> list[ReportWarning]:
    """Return a table's cautions. A user's own model may read what this package would not."""
    cautions = [*order_cautions(table, design.labels)] if design.terms.unit == "row" else []
    if design.n_samples == 2:
        return [*reading_cautions(table, design.is_b, reads_text), *cautions]
    found: dict[str, ReportWarning] = {}
    for sample in range(min(design.n_samples, _MAX_SAMPLES)):
        for caution in reading_cautions(table, design.labels == sample, reads_text):
            key = f" Here b is sample {sample + 1} of {design.n_samples}, and a is the others."
            found.setdefault(caution.code, replace(caution, message=caution.message + key))
    return [*found.values(), *cautions]


def reading_cautions(
    table: Table, is_b: np.ndarray, reads_text: bool = True
) -> list[ReportWarning]:
    """Return the cautions on how two samples' cells were read."""
    return [
        *blank_row_cautions(table, is_b),
        *(unread_text_cautions(table, is_b) if reads_text else ()),
        *spelling_cautions(table, is_b),
    ]
