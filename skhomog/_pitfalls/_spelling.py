"""Levels that match but for their spelling, with each sample leaning to its own."""

import ast
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.special import chdtrc

from skhomog._cautions import ReportWarning
from skhomog._pitfalls._messages import join_details, quote
from skhomog._tables import Kind, Table, Text, is_blank

_MAX_LEVELS = 5000  # the commonest; the test learns little from the rest
_UNLIKELY = 0.01
_BYTES = re.compile(r"b'(?:[^'\\]|\\x[0-9a-f]{2}|\\[\\'nrt])*'")
_DECIMAL = re.compile(r"[-+]?\d{1,15}(\.\d*)?")
# Spaces, underscores, accents and marks of no width. Signs stay, since A+ is not A-.
_ORNAMENTS = re.compile(r"[\s_\u0300-\u036f\u200b-\u200f\ufeff]|(?<=[^\W\d])(-(?=[^\W\d])|\.)")
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def spelling_cautions(table: Table, is_b: np.ndarray) -> Iterator[ReportWarning]:
    """Warn of the columns in which a row's sample can be told from its spelling."""
    details = {
        table.names[position]: detail
        for position, text in table.texts.items()
        if (detail := _describe_mismatch(text, table.kinds[position], is_b))
    }
    yield from join_details(
        "spelling_mismatch",
        details,
        "Different spellings count as different levels. If they mean the same, spell them one way "
        "in both samples.",
    )


def _describe_mismatch(text: Text, kind: Kind, is_b: np.ndarray) -> str | None:
    # Missing values come last, where their code of -1 finds them.
    in_a, in_b = text.counts_in(~is_b), text.counts_in(is_b)
    spellings: dict[str, list[int]] = defaultdict(list)
    for code, name in enumerate(text.names[:_MAX_LEVELS]):
        spellings[_plain_form(name)].append(code)
    if in_a[-1] + in_b[-1]:
        spellings[""].append(-1)
    if kind in (Kind.NUMBER, Kind.DATE):  # Only its words are read as levels.
        spellings = {
            form: x for form, x in spellings.items() if form[:1].isalpha() or form[:1] in ("<", ">")
        }
    levels = [np.array(codes) for codes in spellings.values() if len(codes) > 1]
    levels = [codes for codes in levels if in_a[codes].any() and in_b[codes].any()]
    if not levels:
        return None
    chi_squares = [_chi_square(in_a[codes], in_b[codes]) for codes in levels]
    if chdtrc(sum(len(codes) - 1 for codes in levels), sum(chi_squares)) > _UNLIKELY:
        return None
    codes = levels[np.argmax(chi_squares)]
    leaning = in_b[codes] / in_b[codes].sum() - in_a[codes] / in_a[codes].sum()
    names = [None if x < 0 else text.names[x] for x in codes[[leaning.argmin(), leaning.argmax()]]]
    first, second = _tell_apart(names)
    return f"has levels that match but for their spelling, such as {first} in a and {second} in b"


def _plain_form(name: str) -> str:
    if name.isascii() and name.isalnum() and not name.isdigit():  # Most levels have no ornament.
        return "" if is_blank(name) else name.lower()
    if name.isascii() and _BYTES.fullmatch(name):
        name = ast.literal_eval(name).decode(errors="replace")
    with suppress(UnicodeError):  # UTF-8 that was read as a Windows file
        name = name.encode("cp1252").decode()
    if is_blank(name := name.strip("'\"")):
        return ""
    form = _ORNAMENTS.sub("", unicodedata.normalize("NFKD", name).translate(_QUOTES)).casefold()
    return repr(float(form)) if _DECIMAL.fullmatch(form) else form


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
