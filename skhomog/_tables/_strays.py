"""Words that stand among numbers or dates, such as ``<5`` and ``pending``. Each is a level."""

import re
from collections import Counter

import numpy as np

from skhomog._tables._text import Text, is_blank

NOT_A_WORD = -1
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def form_of(name: str) -> str:
    """Return a text with a # for each number in it."""
    return _NUMBER.sub("#", name)


def list_stray_words(text: Text, values: np.ndarray) -> list[str] | None:
    """Return the words that recur among these parsed values, or None if there is no word at all.

    Those seen once count by their form, so that ``<0.31`` and ``<0.52`` are one level, ``<#``.
    """
    places = _stray_places(text, values)
    counts: Counter[str] = Counter()
    for place in places:
        name, count = text.names[place], int(text.counts[place])
        counts[name if count > 1 else form_of(name)] += count
    return [word for word, count in counts.most_common() if count > 1] if places else None


def stray_codes(text: Text, values: np.ndarray, words: list[str]) -> np.ndarray:
    """Return each row's place in ``words``. Any other word comes just past the end."""
    known = {word: code for code, word in enumerate(words)}
    codes = np.full(len(text.names), NOT_A_WORD)
    for place in _stray_places(text, values):
        name = text.names[place]
        codes[place] = known.get(name, known.get(form_of(name), len(words)))
    return text.per_row(codes, missing=NOT_A_WORD)


def _stray_places(text: Text, values: np.ndarray) -> list[int]:
    unparsed = np.unique(text.codes[np.isnan(values) & (text.codes >= 0)])
    return [place for place in unparsed.tolist() if not is_blank(text.names[place])]
