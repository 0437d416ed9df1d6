"""Notice what in two samples' tables would make a test's answer misleading.

Unlike reading, this may look at the labels: a caution never changes a result.
"""

import numpy as np

from skhomog._cautions import ReportWarning
from skhomog._pitfalls._blanks import blank_row_cautions
from skhomog._pitfalls._spelling import spelling_cautions
from skhomog._pitfalls._unread import unread_text_cautions
from skhomog._tables import Table

__all__ = ["table_cautions"]


def table_cautions(table: Table, is_b: np.ndarray, reads_text: bool = True) -> list[ReportWarning]:
    """Return a table's cautions. A user's own model may read what this package would not."""
    return [
        *blank_row_cautions(table, is_b),
        *(unread_text_cautions(table, is_b) if reads_text else ()),
        *spelling_cautions(table, is_b),
    ]
