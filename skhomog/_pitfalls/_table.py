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
    if design.n_samples == 2:
        text = [*unread_text_cautions(table), *spelling_cautions(table, design)]
        return [*blank_row_cautions(table, design.is_b), *(text if reads_text else ())]
    found = {caution.code: caution for caution in unread_text_cautions(table)}
    for sample in range(min(design.n_samples, _MAX_SAMPLES)):
        pair = replace(design, labels=1 * (design.labels == sample), n_samples=2)
        for caution in reading_cautions(table, pair, reads_text):
            key = f" Here b is sample {sample + 1} of {design.n_samples}, and a is the others."
            found.setdefault(caution.code, replace(caution, message=caution.message + key))
    return list(found.values())
