"""Read the dates and numbers that a CSV reader has left as text."""

import datetime
import re

import numpy as np

from skhomog._tables._columns import Kind, as_number

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER_START = re.compile(r"\s*[-+]?\.?\d")
# One "?" or "n/a" is enough to turn a column of measurements into text.
MAX_STRAY_WORDS = 3
_MIN_NUMBERS = 12


def text_kind(levels: list[str]) -> Kind:
    """Tell what a column with these distinct texts holds. Plain digits are codes, so stay text."""
    if all(map(_ISO_DATE.match, levels)) and not np.isnan(parse_text(levels, Kind.DATE)).any():
        return Kind.DATE
    if sum(not _NUMBER_START.match(text) for text in levels) > MAX_STRAY_WORDS:
        return Kind.LEVEL
    n_numbers = np.count_nonzero(~np.isnan(parse_text(levels, Kind.NUMBER)))
    is_numeric = n_numbers >= max(_MIN_NUMBERS, len(levels) - MAX_STRAY_WORDS)
    return Kind.NUMBER if is_numeric and not all(map(str.isdigit, levels)) else Kind.LEVEL


def parse_text(levels: list[str], kind: Kind) -> np.ndarray:
    """Return each text as a number, or as a date in seconds, and NaN where it is none."""
    numbers = np.full(len(levels), np.nan)
    for position, text in enumerate(levels):
        try:
            value = text if kind is Kind.NUMBER else datetime.datetime.fromisoformat(text)
            numbers[position] = as_number(value)
        except ValueError:
            continue
    return numbers
