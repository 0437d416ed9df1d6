"""Tell what a column of text spells: numbers, dates, sentences, or only labels."""

import datetime
import re
from dataclasses import dataclass
from functools import cached_property

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._tables._columns import Kind, as_number, read_levels
from skhomog._tables._prose import is_prose

# What people and programs write in an empty cell, in lower case.
_BLANK_WORDS = frozenset(
    ["", "-", ".", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null"]
)
_FORMS = {
    Kind.DATE: re.compile(r"\s*\d{4}-\d\d-\d\d"),
    Kind.NUMBER: re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"),
}
_CODE = re.compile(r"0\d+|\+\d{7,}|\d{16,}")  # padded, a telephone's, or too long for a float
_MIN_CODED_SHARE = 0.03  # Fewer may be slips of typing.
# With fewer distinct numbers than this, reading each as a level loses nothing.
_MIN_NUMBERS = 12
_MAX_EXAMINED = 1000  # distinct texts, which are plenty to tell a column's kind


@dataclass(frozen=True)
class Text:
    """A column of text. Its distinct values are in order of frequency, then of the alphabet."""

    names: list[str]
    counts: np.ndarray
    codes: np.ndarray  # each row's place in ``names``, or -1 if it is missing

    @cached_property
    def examples(self) -> list[str]:
        """An even sample of the distinct values."""
        return self.names[:: -(-len(self.names) // _MAX_EXAMINED) or 1]

    def counts_in(self, rows: np.ndarray) -> np.ndarray:
        """Count each name in some rows and then, last, the missing values."""
        return np.roll(np.bincount(self.codes[rows] + 1, minlength=len(self.names) + 1), -1)

    def per_row(self, values: np.ndarray, missing: float = np.nan) -> np.ndarray:
        """Spread a value for each name over the rows."""
        return np.append(values, missing)[self.codes]


def read_text(column: nw.Series) -> Text:
    """Read a column as text, in a way that does not depend on the order of its rows."""
    names, codes = read_levels(column)
    counts = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
    order = np.array(sorted(range(len(names)), key=names.__getitem__), dtype=int)
    order = order[np.argsort(-counts[order], kind="stable")]
    places = np.append(np.argsort(order), -1)
    return Text([names[j] for j in order.tolist()], counts[order], places[codes])


def text_kind(text: Text) -> Kind:
    """Tell what a column holds. Numbers and dates may have words among them, if fewer."""
    examples = [name for name in text.examples if not is_blank(name)]
    dates = [name for name in examples if _FORMS[Kind.DATE].match(name)]
    if dates and 2 * np.isfinite(parse_text(dates, Kind.DATE)).sum() >= len(examples):
        return Kind.DATE
    n_numbers = sum(bool(_FORMS[Kind.NUMBER].match(name)) for name in examples)
    is_varied = n_numbers >= _MIN_NUMBERS or 2 * n_numbers > text.counts.sum()
    if is_varied and 2 * n_numbers >= len(examples) and not _are_codes(text):
        return Kind.NUMBER
    return Kind.PROSE if is_prose(examples, len(text.names) / text.counts.sum()) else Kind.LEVEL


def _are_codes(text: Text) -> bool:
    """Tell whether digits were kept as text on purpose, as postal codes and accounts are."""
    n_coded = sum(bool(_CODE.fullmatch(name)) for name in text.examples)
    return n_coded >= _MIN_CODED_SHARE * len(text.examples) or all(map(str.isdigit, text.names))


def parse_text(names: list[str], kind: Kind) -> np.ndarray:
    """Return each text as a number, or as a date in seconds, and NaN where it is none."""
    numbers = np.full(len(names), np.nan)
    for position, name in enumerate(names):
        try:
            value = name if kind is Kind.NUMBER else datetime.datetime.fromisoformat(name.strip())
            numbers[position] = as_number(value)
        except ValueError:
            continue
    return numbers


def is_blank(name: str) -> bool:
    """Tell whether a text only says that there is no value."""
    return name.strip().lower() in _BLANK_WORDS
