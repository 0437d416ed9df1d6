"""Gather all the cautions of a table."""

from dataclasses import replace

from skhomog._cautions import ReportWarning
from skhomog._design import Design
from skhomog._pitfalls._blanks import blank_row_cautions
from skhomog._pitfalls._spelling import spelling_cautions
from skhomog._pitfalls._unread import unread_text_cautions
from skhomog._tables import Table

_MAX_SAMPLES = 30  # that are each compared with the rest


def reading_cautions(table: Table, design: Design, reads_text: bool = True) -> list[ReportWarning]:
    """Return the cautions on how cells were read. A user's own model reads text in its own way."""
    unread = unread_text_cautions(table) if reads_text else ()
    return [*_blank_rows(table, design), *unread, *spelling_cautions(table, design)]


def _blank_rows(table: Table, design: Design) -> list[ReportWarning]:
    if design.n_samples == 2:
        return [*blank_row_cautions(table, design.is_b)]
    for sample in range(min(design.n_samples, _MAX_SAMPLES)):
        for caution in blank_row_cautions(table, design.labels == sample):
            key = f" Here b is sample {sample + 1} of {design.n_samples}, and a is the others."
            return [replace(caution, message=caution.message + key)]
    return []
