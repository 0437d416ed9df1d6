"""Join the levels that differ only in how they are spelled."""

import ast
import re
import unicodedata
from collections import Counter
from contextlib import suppress

import numpy as np

from skhomog._tables._text import Text, is_blank, sort_text

MAX_SPELLINGS = 20_000  # the commonest; a test learns little from the rest
_BYTES = re.compile(r"b'(?:[^'\\]|\\x[0-9a-f]{2}|\\[\\'nrt])*'")
_DECIMAL = re.compile(r"[-+]?\d{1,15}(\.\d*)?")
# Spaces, underscores, accents and marks of no width. Signs stay, since A+ is not A-.
_ORNAMENTS = re.compile(r"[\s_\u0300-\u036f\u200b-\u200f\ufeff]|(?<=[^\W\d])(-(?=[^\W\d])|\.)")
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def plain_form(name: str) -> str:
    """Return what all the spellings of a level share. It is empty for a blank."""
    if name.isascii() and name.isalnum() and not name.isdigit():  # Most levels have no ornament.
        return "" if is_blank(name) else name.lower()
    if name.isascii() and _BYTES.fullmatch(name):
        name = ast.literal_eval(name).decode(errors="replace")
    with suppress(UnicodeError):  # UTF-8 that was read as a Windows file
        name = name.encode("cp1252").decode()
    if is_blank(name := name.strip("'\"")):
        return ""
    form = _ORNAMENTS.sub("", unicodedata.normalize("NFKD", name).translate(_QUOTES)).casefold()
    return repr(float(form)) if _DECIMAL.fullmatch(form) else form or name


def join_spellings(text: Text, is_level: np.ndarray) -> Text:
    """Give some of the names their level's commonest spelling. Blanks join any missing values."""
    if text.counts[0] == 1:  # Ids are many, and no spelling of theirs is read.
        return text
    places = np.flatnonzero(is_level)[:MAX_SPELLINGS].tolist()
    forms = [plain_form(text.names[place]) for place in places]
    first = {"": -1} if (text.codes < 0).any() else {}
    if max(Counter([*first, *forms]).values(), default=1) == 1:
        return text
    targets = np.arange(len(text.names))
    targets[places] = [first.setdefault(form, j) for form, j in zip(forms, places, strict=True)]
    return sort_text(text.names, text.per_row(targets, -1))
