"""Levels that match but for their spelling, with each sample leaning to its own."""

import unicodedata
from collections.abc import Iterator

from skhomog._cautions import ReportWarning
from skhomog._design import Design
from skhomog._pitfalls._messages import join_details, quote
from skhomog._tables import Table

_MAX_QUOTED_LEVELS = 30  # More may be ids.


def spelling_cautions(table: Table, design: Design) -> Iterator[ReportWarning]:
    """Warn of the columns in which a row's sample could be told from its spelling."""
    details = {}
    for position, (_, n_levels, rows, examples) in table.respellings.items():
        detail = "has levels that match but for their spelling"
        if n_levels <= _MAX_QUOTED_LEVELS and design.are_shared(rows, 0 * rows, 1)[0]:
            texts = _tell_apart([*examples.values()])
            places = ["ab"[k] if design.n_samples == 2 else f"sample {k + 1}" for k in examples]
            detail += f", such as {texts[0]} in {places[0]} and {texts[1]} in {places[1]}"
        details[table.names[position]] = detail
    yield from join_details(
        "spelling_mismatch",
        details,
        "They were compared as one level. If they mean the same, spell them one way in both "
        "samples; if not, rename one.",
    )


def _tell_apart(names: list[str | None]) -> list[str]:
    """Quote two spellings, with escapes if they would print alike."""
    looks = {unicodedata.normalize("NFKC", name or "") for name in names}
    write = ascii if len(looks) == 1 else quote
    return ["a missing value" if name is None else write(name) for name in names]
