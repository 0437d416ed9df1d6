"""Tell what a column of text spells: numbers, dates, sentences, or only labels."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skhomog._tables._columns import Kind, Series, read_levels
from skhomog._tables._dates import parse_dates, parse_durations, parse_times
from skhomog._tables._numerals import Parsed, count_numbers, is_formatted, parse_numbers
from skhomog._tables._prose import is_prose

# What people and programs write in an empty cell, in lower case.
_BLANK_WORDS = frozenset(
    ["", "-", "--", "\\n", ".", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null"]
)
# A time of day could be a duration too, and comes first.
_PARSERS = {
    Kind.DATE: parse_dates,
    Kind.ZONED_DATE: parse_dates,
    Kind.TIME: parse_times,
    Kind.DURATION: parse_durations,
    Kind.NUMBER: parse_numbers,
}
_LOOKS = {
    Kind.DATE: re.compile(
        r"(?=.{8,40}$)(?:(?=.*\b(?:19|20)\d\d\b).*\d:\d\d.{0,14}|\d\d?\.? \D{3,14} (?:19|20)\d\d)"
    ),
    Kind.NUMBER: re.compile(r"(?:\D{0,7}[^\w.-])?-?\d[\d,]*[.,]\d+\D{0,14}|\d+ [^\W\d]{1,3}"),
}
_MIN_LOOKALIKES = 0.7
_CODE = re.compile(r"0\d+|\+\d{7,}|\d{16,}")  # padded, a telephone's, or too long for a float
_MIN_CODED_SHARE = 0.03  # Fewer may be slips of typing.
_MIN_CODE_WIDTH = 5  # Years have four digits, and postal codes five.
ROWS_PER_CODE = 10  # Values that recur so often lose little by being read as levels.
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


def read_text(column: Series) -> Text:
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
    with_digits = [name for name in examples if re.search(r"\d", name)]
    if with_digits and 2 * len(with_digits) >= len(examples):
        counts = {
            kind: np.isfinite(parse_text(with_digits, kind).values).sum()
            for kind in (Kind.DATE, Kind.TIME, Kind.DURATION)
        }
        if 2 * counts[kind := max(counts, key=counts.__getitem__)] >= len(examples):
            return kind
        if _are_numbers(text, with_digits, len(examples)):
            return Kind.NUMBER
    return Kind.PROSE if is_prose(examples, len(text.names) / text.counts.sum()) else Kind.LEVEL


def find_unread(text: Text) -> str:
    """Say if levels that seldom recur look like numbers or dates that no one notation reads."""
    if len(text.names) < _MIN_NUMBERS or text.counts.sum() >= ROWS_PER_CODE * len(text.names):
        return ""
    for kind, pattern in _LOOKS.items():
        if np.mean([bool(pattern.fullmatch(name)) for name in text.examples]) >= _MIN_LOOKALIKES:
            return f"{kind}, but in several units or in a notation that is not read"
    return ""


def _are_numbers(text: Text, with_digits: list[str], n_examples: int) -> bool:
    n_numbers = count_numbers(with_digits)
    is_varied = n_numbers >= _MIN_NUMBERS or 2 * n_numbers > text.counts.sum()
    if 2 * n_numbers < n_examples or not (is_varied or any(map(is_formatted, with_digits))):
        return False
    return not are_codes(text)


def are_codes(text: Text) -> bool:
    """Tell whether digits were kept as text on purpose, as postal codes and accounts are."""
    n_coded = sum(bool(_CODE.fullmatch(name)) for name in text.examples)
    if n_coded >= _MIN_CODED_SHARE * len(text.examples):
        return True
    if not all(map(str.isdecimal, text.names)):
        return False
    widths = set(map(len, text.names))
    recurs = text.counts.sum() >= ROWS_PER_CODE * len(text.names)
    # Serial numbers fill their range and never repeat.
    is_serial = text.counts[0] == 1 and np.ptp(np.array(text.names, float)) < 2 * len(text.names)
    return bool(is_serial or (recurs and len(widths) == 1 and widths.pop() >= _MIN_CODE_WIDTH))


def parse_text(names: list[str], kind: Kind, known: Mapping[str, str] | None = None) -> Parsed:
    """Read texts as numbers or as seconds, by any choices of notation that are already made."""
    return _PARSERS[kind](names, known or {})


def is_blank(name: str) -> bool:
    """Tell whether a text only says that there is no value."""
    return name.strip().lower() in _BLANK_WORDS
