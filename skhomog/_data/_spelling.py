"""Find the categories that each sample spells in its own way.

This is the one step of reading that uses the labels. Only they distinguish "red" in one sample and
"Red" in the other from genotypes such as Aa and aa, which both samples have. Merging spellings can
only take a difference away.
"""

import ast
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from skhomog._data._text import Text, is_blank

# Of the chi-square test of spelling against sample. It is strict, so that a rare category which one
# sample lacks by chance is seldom merged with another.
_SIGNIFICANCE_LEVEL = 0.01
_MAX_CATEGORIES = 20_000  # the commonest; a test learns little from the rest
_BYTES = re.compile(r"b'(?:[^'\\]|\\x[0-9a-f]{2}|\\[\\'nrt])*'")
_DECIMAL = re.compile(r"[-+]?\d{1,15}(\.\d*)?")
# Spaces, underscores, accents and marks of no width. Signs stay, since A+ is not A-.
_IGNORED_CHARACTERS = re.compile(
    r"[\s_\u0300-\u036f\u200b-\u200f\ufeff]|(?<=[^\W\d])(-(?=[^\W\d])|\.)"
)
QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


class Respelling(NamedTuple):
    """How to spell a column one way, and its clearest mismatch."""

    sources: np.ndarray  # for each row, a row that has the spelling to use
    n_categories: int  # that were spelled in several ways
    rows: np.ndarray  # of the clearest of those
    examples: dict[int, str | None]  # of that category, by sample; None is a missing value


def find_respelling(text: Text, is_category: np.ndarray, labels: np.ndarray) -> Respelling | None:
    """Join the spellings that some sample lacks, unless chance explains that."""
    if not (groups := _group_spellings(text, is_category)):
        return None
    counts = np.array([text.counts_in(labels == sample) for sample in range(labels.max() + 1)])
    # Missing values come last, where their code of -1 finds them.
    targets = np.append(np.arange(len(text.names)), -1)
    found = []
    for codes in groups:
        own = counts[:, codes][counts[:, codes].any(axis=1)]
        if (is_shared := own.all(axis=0)).all():
            continue
        targets[codes[~is_shared]] = codes[np.lexsort([own.sum(axis=0), is_shared])[-1]]
        found.append((*_chi_square(np.c_[own[:, ~is_shared], own @ is_shared]), codes))
    if (
        not found
        or chdtrc(sum(x[1] for x in found), sum(x[0] for x in found)) > _SIGNIFICANCE_LEVEL
    ):
        return None
    codes = max(found, key=lambda each: each[0])[2]
    shares = counts[:, codes] / counts[:, codes].sum(axis=1, keepdims=True).clip(1)
    samples = np.flatnonzero(shares.any(axis=1))
    first = samples[0]
    second = max(samples, key=lambda k: np.abs(shares[k] - shares[first]).sum())
    differences = shares[second] - shares[first]
    shown = {first: codes[differences.argmin()], second: codes[differences.argmax()]}
    holders = np.zeros(len(targets), dtype=int)
    holders[text.codes] = np.arange(len(labels))
    return Respelling(
        holders[targets[text.codes]],
        len(found),
        np.flatnonzero(np.isin(text.codes, codes)),
        {int(sample): None if x < 0 else text.names[x] for sample, x in shown.items()},
    )


def _group_spellings(text: Text, is_category: np.ndarray) -> list[np.ndarray]:
    spellings = defaultdict(list, {"": [-1]} if (text.codes < 0).any() else {})
    for code in np.flatnonzero(is_category)[:_MAX_CATEGORIES].tolist():
        spellings[_plain_form(text.names[code])].append(code)
    return [np.array(codes) for codes in spellings.values() if len(codes) > 1]


def _chi_square(counts: np.ndarray) -> tuple[float, int]:
    """Return Pearson's statistic and its degrees of freedom.

    It is scaled so that its mean under permuted labels is exactly the degrees of freedom.
    """
    counts = counts[:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / (n := counts.sum())
    statistic = ((counts - expected) ** 2 / expected).sum() * (n - 1) / n
    return float(statistic), (counts.shape[0] - 1) * (counts.shape[1] - 1)


def _plain_form(name: str) -> str:
    """Return what all the spellings of a category share. It is empty for a blank."""
    # A shortcut, since most categories are plain letters and digits.
    if name.isascii() and name.isalnum() and not name.isdigit():
        return "" if is_blank(name) else name.lower()
    if name.isascii() and _BYTES.fullmatch(name):
        name = ast.literal_eval(name).decode(errors="replace")
    with suppress(UnicodeError):  # UTF-8 that was read as a Windows file
        name = name.encode("cp1252").decode()
    if is_blank(name := name.strip("'\"")):
        return ""
    form = _IGNORED_CHARACTERS.sub(
        "", unicodedata.normalize("NFKD", name).translate(QUOTES)
    ).casefold()
    return repr(float(form)) if _DECIMAL.fullmatch(form) else form or name
