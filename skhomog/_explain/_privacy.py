"""Keep out of a report the values that could identify someone."""

from dataclasses import replace

import numpy as np

from skhomog._design import Design
from skhomog._explain._table import Column, Words
from skhomog._explain._warnings import holds_ids


def hide_private_values(columns: list[Column], design: Design) -> list[Column]:
    """Withhold all the values of ids, and any level or word that may be one subject's alone."""
    hidden = []
    for column in columns:
        column = replace(column, is_private=holds_ids(column, design.labels > 0))
        if column.levels is not None and column.text is not None:
            rows = np.flatnonzero(column.text.codes >= 0)
            is_shared = design.are_shared(rows, column.text.codes[rows], len(column.levels))
            column.is_named = is_shared & (not column.is_private)
        if column.words is not None:
            names, marks = column.words
            rows, places = marks.nonzero()
            is_shared = design.are_shared(rows, places, len(names))
            column.words = Words(
                [x if y else None for x, y in zip(names, is_shared, strict=True)], marks
            )
        hidden.append(column)
    return hidden
