"""Tell whether text holds numbers, dates, free text or categories, and find the words in it.

A *special value* is a word among numbers or dates, such as "pending" or "<0.5".
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from scipy import sparse

from skhomog._compat import Stored
from skhomog._data._dates import parse_dates, parse_durations, parse_times
from skhomog._data._kinds import Kind, Series, read_categories
from skhomog._data._numerals import Parsed, count_numbers, is_formatted, parse_numbers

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
# The share of texts that must match one of those. Well over half, since the column is then not
# compared, but short of all, since special values may stand among them.
_MIN_LOOKALIKES = 0.7
_CODE = re.compile(r"0\d+|\+\d{7,}|\d{16,}")  # padded, a telephone's, or too long for a float
_MIN_CODED_SHARE = 0.03  # Fewer may be slips of typing.
_MIN_CODE_WIDTH = 5  # Years have four digits, and postal codes five.
ROWS_PER_CODE = 10  # Values that recur so often lose little by being read as categories.
# With fewer distinct numbers than this, reading each as a category loses nothing.
_MIN_NUMBERS = 12
_MAX_EXAMINED = 1000  # distinct texts, which are plenty to tell a column's kind

# Thai, kana and Han are written without spaces, so each of their characters stands for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_MARKED = "\u0900-\u0963\u0966-\u0dff"  # Indic vowels are marks, which \w leaves out.
# Punctuation is kept, and a link's site is one word: they often mark where a text came from.
_TOKEN = rf"https?://[\w.-]+|(?:[^\W{_UNSPACED}]|[{_MARKED}])+|\S"
_SPACED_WORD = re.compile(rf"[{_UNSPACED}]|(?<!\S)[\"'(]?[^\W\d_]\w*")
_MIN_SENTENCES = 12  # Fewer distinct sentences are as well read as categories.
_PHRASE_WORDS = 3  # Two words are mostly a name.
_SENTENCE_WORDS = 5  # Texts that often recur must be longer, as a category's name can be a phrase.
_MIN_PHRASE_SHARE = 1 / 3  # Titles and comments are often a single word.
_MIN_DISTINCT_SHARE = 0.1  # Short phrases that each recur more than ten times are labels.
_MIN_SHARED_WORDS = 0.2  # Language reuses its words, and codes with spaces in them do not.
_MAX_CODE_LETTERS = 2.5  # Capitals in pairs, as on number plates, recur by chance.

NOT_A_WORD = -1  # for a cell with no special value: negative, so that it is no word's code
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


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
        """Return each row's value, given one for each name."""
        return np.append(values, missing)[self.codes]


def read_text(column: Series) -> Text:
    """Read a column as text, in a way that does not depend on the order of its rows."""
    names, codes = read_categories(column)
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
    return Kind.PROSE if is_prose(examples, len(text.names) / text.counts.sum()) else Kind.CATEGORY


def find_unread(text: Text) -> str:
    """Describe text that seldom recurs and looks like numbers or dates, yet cannot be parsed.

    Return an empty string for any other text.
    """
    if len(text.names) < _MIN_NUMBERS or text.counts.sum() >= ROWS_PER_CODE * len(text.names):
        return ""
    for kind, pattern in _LOOKS.items():
        if np.mean([bool(pattern.fullmatch(name)) for name in text.examples]) >= _MIN_LOOKALIKES:
            return f"{kind}, but in several units or in a notation that is not read"
    return ""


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


def is_prose(examples: list[str], distinct_share: float) -> bool:
    """Tell from some distinct texts, and their share of the rows, whether they are language."""
    if len(examples) < (_MIN_SENTENCES if distinct_share < 1 else _PHRASE_WORDS):
        return False
    words = [_SPACED_WORD.findall(text) for text in examples]
    n_needed = _PHRASE_WORDS if distinct_share >= _MIN_DISTINCT_SHARE else _SENTENCE_WORDS
    if np.mean([len(each) >= n_needed for each in words]) < _MIN_PHRASE_SHARE:
        return False
    counts = Counter(chain.from_iterable(words))
    letters = "".join(counts)
    if letters.isupper() and letters.isascii() and len(letters) < _MAX_CODE_LETTERS * len(counts):
        return False
    return sum(n for n in counts.values() if n > 1) >= _MIN_SHARED_WORDS * counts.total()


@dataclass(frozen=True)
class Vocabulary(Stored, stored_as="Vocabulary"):
    """The commonest words of a column, most common first. Each is in two rows or more."""

    words: list[str]
    pattern: str

    @classmethod
    def learn(cls, texts: list[str], n_rows: np.ndarray, max_words: int) -> Self:
        """Choose the words from distinct texts, which fill ``n_rows`` each."""
        counts: Counter[str] = Counter()
        for text, n in zip(texts, n_rows.tolist(), strict=True):
            words = words_of(text)
            counts.update(words if n == 1 else dict.fromkeys(words, n))
        shared = sorted((-count, word) for word, count in counts.items() if count > 1)
        return cls([word for _, word in shared[:max_words]], _TOKEN)

    def mark(self, texts: list[str], codes: np.ndarray) -> sparse.csr_array:
        """Return a 1 for each word in each row, where a row holds ``texts[code]`` or none at -1."""
        places = {word: place for place, word in enumerate(self.words)}
        found = [
            sorted(places[word] for word in words_of(text, self.pattern) if word in places)
            for text in [*texts, ""]
        ]
        starts = np.cumsum([0, *map(len, found)])
        indices = np.fromiter(chain.from_iterable(found), np.int32, starts[-1])
        entries = np.ones(len(indices), dtype=np.float32), indices, starts
        return sparse.csr_array(entries, shape=(len(found), len(self.words)))[codes]


def words_of(text: str, pattern: str = _TOKEN) -> list[str]:
    """Return a text's distinct words, in order."""
    return list(dict.fromkeys(re.findall(pattern, unicodedata.normalize("NFKC", text).lower())))


def form_of(name: str) -> str:
    """Return a text with a # for each number in it."""
    return _NUMBER.sub("#", name)


def list_special_values(text: Text, values: np.ndarray) -> list[str] | None:
    """Return the special values that recur in a parsed column, or None if it has none at all.

    Those seen once count by pattern, so that ``<0.31`` and ``<0.52`` are one category, ``<#``.
    """
    places = _special_places(text, values)
    counts: Counter[str] = Counter()
    for place in places:
        name, count = text.names[place], int(text.counts[place])
        counts[name if count > 1 else form_of(name)] += count
    return [word for word, count in counts.most_common() if count > 1] if places else None


def special_codes(text: Text, values: np.ndarray, words: list[str]) -> np.ndarray:
    """Return each row's place in ``words``. Any other word gets ``len(words)``."""
    known = {word: code for code, word in enumerate(words)}
    codes = np.full(len(text.names), NOT_A_WORD)
    for place in _special_places(text, values):
        name = text.names[place]
        codes[place] = known.get(name, known.get(form_of(name), len(words)))
    return text.per_row(codes, missing=NOT_A_WORD)


def _are_numbers(text: Text, with_digits: list[str], n_examples: int) -> bool:
    n_numbers = count_numbers(with_digits)
    is_varied = n_numbers >= _MIN_NUMBERS or 2 * n_numbers > text.counts.sum()
    if 2 * n_numbers < n_examples or not (is_varied or any(map(is_formatted, with_digits))):
        return False
    return not are_codes(text)


def _special_places(text: Text, values: np.ndarray) -> list[int]:
    unparsed = np.unique(text.codes[np.isnan(values) & (text.codes >= 0)])
    return [place for place in unparsed.tolist() if not is_blank(text.names[place])]
