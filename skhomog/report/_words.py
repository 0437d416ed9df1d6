"""Write names, values and shares briefly."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np

from skhomog._tables import Kind
from skhomog.report._table import Column

_DAY = 86_400


def shorten(name: Any, width: int = 28) -> str:
    """Put a name on one line. The middle of a long one goes, as names often differ at the end."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if len(text) <= width:
        return text
    return f"{text[: width - 3 - width // 3]}...{text[-(width // 3) :]}"


def list_names(names: Sequence[Any], most: int = 3) -> str:
    """Quote the first few names and count the rest."""
    parts = [repr(shorten(name) if isinstance(name, str) else name) for name in names[:most]]
    if len(names) > most:
        parts.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def count_of(number: int, noun: str) -> str:
    """Write a count with its noun."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def write_shares(in_a: float, in_b: float) -> str:
    """Write a change of share, with digits enough to show it and to tell it from none or all."""
    for digits in range(5):
        shares = [0.0, 1.0, in_a, in_b]
        texts = [f"{share:.{digits}%}" for share in shares]
        if len(set(texts)) == len(set(shares)) and abs(in_a - in_b) * 10**digits >= 0.03:
            break
    return f"{texts[2]} -> {texts[3]}"


def write_values(column: Column, values: list[float]) -> list[str]:
    """Write a column's values in its own terms, with digits enough to tell them apart."""
    if column.levels is not None:
        return [repr(shorten(column.levels[int(value)], 24)) for value in values]
    if column.kind is Kind.DURATION:
        return [str(datetime.timedelta(seconds=float(f"{value:.6g}"))) for value in values]
    if column.is_date:
        moments = as_moments(np.array(values))
        gaps = np.diff(np.unique(values))
        in_days = gaps.min() >= 2 * _DAY if len(gaps) else not values[0] % _DAY
        return np.datetime_as_string(moments, "D" if in_days else "s").tolist()
    for digits in range(3, 18):
        texts = [_write_number(value, digits) for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return texts


def as_moments(seconds: np.ndarray) -> np.ndarray:
    """Turn seconds since 1970 back into dates."""
    return (seconds * 1000).astype(np.int64).astype("datetime64[ms]")


def _write_number(value: float, digits: int) -> str:
    is_plain = 10 ** (digits - 1) <= abs(value) < 1e12
    return f"{value:.0f}" if is_plain else f"{value + 0.0:.{digits}g}"
