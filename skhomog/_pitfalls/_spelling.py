"""Levels that match but for their spelling, with each sample leaning to its own."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from skhomog._cautions import ReportWarning
from skhomog._design import Design
from skhomog._pitfalls._messages import join_details, quote
from skhomog._tables import Table, Text

_UNLIKELY = 0.01
_MAX_QUOTED_LEVELS = 30  # More may be ids.


def spelling_cautions(table: Table, design: Design) -> Iterator[ReportWarning]:
    """Warn of the columns in which a row's sample can be told from its spelling."""
    details = {
        table.names[position]: detail
        for position, written in table.spellings.items()
        if (detail := _describe_mismatch(written, table.texts[position], design))
    }
    yield from join_details(
        "spelling_mismatch",
        details,
        "They were compared as one level. If they mean the same, spell them one way in both "
        "samples; if not, rename one.",
    )


def _describe_mismatch(written: Text, joined: Text, design: Design) -> str | None:
    # Missing values come last, where their code of -1 finds them.
    in_a, in_b = written.counts_in(~design.is_b), written.counts_in(design.is_b)
    spellings: dict[int, list[int]] = defaultdict(list)
    codes, rows = np.unique(written.codes, return_index=True)
    for code, level in zip(codes.tolist(), joined.codes[rows].tolist(), strict=True):
        spellings[level].append(code)
    levels = [np.array(codes) for codes in spellings.values() if len(codes) > 1]
    levels = [codes for codes in levels if in_a[codes].any() and in_b[codes].any()]
    if not levels:
        return None
    chi_squares = [_chi_square(in_a[codes], in_b[codes]) for codes in levels]
    if chdtrc(sum(len(codes) - 1 for codes in levels), sum(chi_squares)) > _UNLIKELY:
        return None
    codes = levels[np.argmax(chi_squares)]
    detail = "has levels that match but for their spelling"
    rows = np.flatnonzero(np.isin(written.codes, codes))
    if len(levels) > _MAX_QUOTED_LEVELS or not design.are_shared(rows, 0 * rows, 1)[0]:
        return detail
    leaning = in_b[codes] / in_b[codes].sum() - in_a[codes] / in_a[codes].sum()
    shown = codes[[leaning.argmin(), leaning.argmax()]]
    first, second = _tell_apart([None if x < 0 else written.names[x] for x in shown])
    return f"{detail}, such as {first} in a and {second} in b"


def _chi_square(in_a: np.ndarray, in_b: np.ndarray) -> float:
    """Return Pearson's statistic, scaled to have its exact mean when labels are dealt at random."""
    counts, n = in_a + in_b, in_a.sum() + in_b.sum()
    share = in_b.sum() / n
    return float(
        ((in_b - share * counts) ** 2 / counts).sum() / (share * (1 - share)) * (n - 1) / n
    )


def _tell_apart(names: list[str | None]) -> list[str]:
    """Quote two spellings, with escapes if they would print alike."""
    looks = {unicodedata.normalize("NFKC", name or "") for name in names}
    write = ascii if len(looks) == 1 else quote
    return ["a missing value" if name is None else write(name) for name in names]
