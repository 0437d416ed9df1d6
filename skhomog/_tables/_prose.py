"""Recognise free text, and list the words in it."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from scipy import sparse

from skhomog._compat import Stored

# Thai, kana and Han are written without spaces, so each of their characters stands for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_MARKED = "\u0900-\u0963\u0966-\u0dff"  # Indic vowels are marks, which \w leaves out.
# Punctuation is kept, and a link's site is one word: they often mark where a text came from.
_TOKEN = rf"https?://[\w.-]+|(?:[^\W{_UNSPACED}]|[{_MARKED}])+|\S"
_SPACED_WORD = re.compile(rf"[{_UNSPACED}]|(?<!\S)[\"'(]?[^\W\d_]\w*")
_MIN_TEXTS = 12  # Fewer distinct sentences are as well read as levels.
_PHRASE_WORDS = 3  # Two words are mostly a name.
_SENTENCE_WORDS = 5
_MIN_PHRASE_SHARE = 1 / 3  # Titles and comments are often a single word.
_MIN_DISTINCT_SHARE = 0.1  # Short phrases that each recur more than ten times are labels.
_MIN_SHARED_WORDS = 0.2  # Language reuses its words, and codes with spaces in them do not.
_MAX_CODE_LETTERS = 2.5  # Capitals in pairs, as on number plates, recur by chance.


def is_prose(examples: list[str], distinct_share: float) -> bool:
    """Tell from some distinct texts, and their share of the rows, whether they are language."""
    if len(examples) < (_MIN_TEXTS if distinct_share < 1 else _PHRASE_WORDS):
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
