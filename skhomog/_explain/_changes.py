"""Say how a column changed from a to b, from all its rows."""

import numpy as np

from skhomog._explain._aspects import Aspect, Change, Sign
from skhomog._explain._levels import describe_levels, describe_words
from skhomog._explain._numbers import describe_numbers
from skhomog._explain._phrases import write_exactly, write_shares
from skhomog._explain._table import Column
from skhomog._tables import Kind

_TOLD_APART = (Aspect.MISSING, Aspect.WORDS, Aspect.HOUR, Aspect.WEEKDAY)


def describe_change(column: Column, is_b: np.ndarray, signs: list[Sign]) -> list[Change]:
    """Describe what changed in the values, the words and the missing rate, clearest first."""
    parts: dict[Aspect | None, list[Sign]] = {}
    for sign in sorted(signs, key=lambda each: each.log_pvalue):
        part = sign.aspect if sign.aspect in _TOLD_APART else None
        parts.setdefault(part, []).append(sign)
    changes = []
    for aspect, found in parts.items():
        if aspect is Aspect.MISSING:
            rates = column.shares(column.is_missing, is_b)
            changes.append(Change(aspect, f"missing rate: {write_shares(*rates)}"))
        elif aspect is Aspect.WORDS:
            changes.append(describe_words(column, is_b))
        else:
            changes += _describe_values(column, is_b, found)
    return changes


def _describe_values(column: Column, is_b: np.ndarray, signs: list[Sign]) -> list[Change]:
    if signs[0].text:
        return [Change(signs[0].aspect, signs[0].text)]
    distinct, counts = column.tally(is_b)
    sides = distinct[counts.negatives > 0], distinct[counts.positives > 0]
    if not all(map(len, sides)):
        return [Change(Aspect.MISSING, "values in one sample only")]
    if len(sides[0]) == len(sides[1]) == 1:
        constants = write_exactly(column, [float(side[0]) for side in sides])
        unit = " characters" * (column.kind is Kind.PROSE)
        return [Change(Aspect.CONSTANT, f"constant: {' -> '.join(constants)}{unit}")]
    if column.kind is Kind.LEVEL:
        return [describe_levels(column, is_b, signs[0].aspect)]
    return describe_numbers(column, is_b, distinct, counts, [x for x in signs if not x.text])
