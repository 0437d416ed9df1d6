"""Find one plain operation that turns a column's old cells into its new ones."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from unicodedata import normalize

import numpy as np

from skhomog._data import DAY, QUOTES, Column, Kind, Pairs, last_decimal_place, write_exactly
from skhomog._utils import count_of, shorten

_MIN_CELLS = 3  # Any two cells fit some factor or offset too easily.
_MIN_SHARE = 0.9  # of the changed cells, so that a few other faults do not hide the main one
_N_EXAMINED = 5000  # cells: enough to show an exception that is one in a thousand
_PRECISION = 3e-7  # relative: the error of a product in single precision
_MAX_DIGITS = 10  # of a factor or an offset. More are never typed.
_TIME_UNITS = {60: "minute", 3600: "hour", DAY: "day"}
_SERIAL, _SERIAL_ORIGIN = (
    re.compile(r"\d{5}(\.\d+)?"),
    -25569,
)  # Its days count from 30 December 1899.
_RESPELLINGS: dict[str, Callable[[str], Any]] = {
    "other spacing": str.split,
    "another case": str.casefold,
    "other quotes, dashes or widths": lambda text: normalize("NFKC", text).translate(QUOTES),
    "other leading zeros": lambda text: text.removesuffix(".0").lstrip("0"),
}

Candidate = tuple[str, np.ndarray]  # an operation in words, and the cells that it accounts for


def find_pattern(pairs: Pairs, a: np.ndarray, b: np.ndarray, is_private: bool) -> str:
    """Describe the changed cells, given as they were read and as they came, or return nothing."""
    drawn = np.random.default_rng(0).choice(len(a), min(len(a), _N_EXAMINED), replace=False)
    few, best = pairs.take(drawn), ("", 0.0)
    with np.errstate(all="ignore"):  # A cell that is no finite number fits nothing.
        for text, fits in _list_candidates(few, a[drawn], b[drawn], is_private):
            # The earlier ones are the plainer, so a later one must do better.
            best = max(best, (text, fits.mean()), key=lambda each: each[1])
            if best[1] == 1:
                return text
    if best[1] >= _MIN_SHARE:
        return f"{best[0]}, in {np.floor(100 * best[1]):.0f}% of them"
    return "the same values, in other records" * _are_shuffled(pairs)


def _list_candidates(
    pairs: Pairs, a: np.ndarray, b: np.ndarray, is_private: bool
) -> Iterator[Candidate]:
    (x, y), is_finite = pairs.numbers, np.isfinite(pairs.numbers).all(axis=0)
    old, new = list(map(str, a)), list(map(str, b))
    yield "now blank", pairs.is_blank[1]
    yield "other last digits", x == y  # which a float cannot hold
    if is_text := is_finite.mean() < _MIN_SHARE:
        yield from _list_respellings(old, new)
    if len(a) >= _MIN_CELLS and not is_private:
        is_same = np.array(new, object) == Counter(new).most_common(1)[0][0]
        yield f"now {write_cell(b[is_same.argmax()])}", is_same
    yield "blank before", pairs.is_blank[0]
    if len(a) < _MIN_CELLS:
        return
    if is_text:
        yield _find_cut(old, new)
        days = np.array([float(each) if _SERIAL.fullmatch(each) else np.nan for each in new])
        yield "now a spreadsheet's number of the day", np.abs(x / DAY - days - _SERIAL_ORIGIN) < 1
    elif pairs.kind is Kind.NUMBER:
        yield from _list_roundings(x, y, unit := _find_unit(y[is_finite]))
        yield from _list_arithmetic(x, y, unit)
    else:
        yield from _list_time_changes(x, y)


def write_cell(value: object) -> str:
    """Write a key or a cell on one line."""
    value = value.item() if isinstance(value, np.datetime64) else value
    if value is None or value != value:
        return "blank"
    if isinstance(value, str):
        return repr(shorten(value, 24))
    return shorten(value, 32).removesuffix(".0").removesuffix(" 00:00:00")


def _find_unit(values: np.ndarray) -> float:
    """Return the last decimal place that some numbers use, up to 1."""
    return float(last_decimal_place(values[values != 0]).min(initial=1))


def _list_roundings(x: np.ndarray, y: np.ndarray, unit: float) -> Iterator[Candidate]:
    n_decimals = round(-np.log10(unit))
    goal = count_of(n_decimals, "decimal") if n_decimals else "whole numbers"
    slack = _PRECISION * np.abs(x)
    if np.nanmedian(slack) < unit / 10:
        yield f"truncated to {goal}", (np.abs(y) < np.abs(x)) & (np.abs(x - y) < unit * (1 - 1e-6))
        yield f"rounded to {goal}", np.abs(x - y) <= unit / 2 + slack


def _list_arithmetic(x: np.ndarray, y: np.ndarray, unit: float) -> Iterator[Candidate]:
    # First exactly, and then with the results rounded, if the changes are larger than that.
    is_large = np.nanmedian(np.abs(y - x)) > 2 * unit
    # The largest numbers lose least to rounding.
    ratio = np.nanmedian((y / x)[np.abs(x) >= np.nanquantile(np.abs(x), 0.9, method="lower")])
    for slack in [0.0, unit][: 1 + is_large]:
        for offset in _shortenings(np.nanmedian(y - x)):
            limit = slack + np.minimum(_PRECISION * np.abs(y), abs(offset) / 10)
            yield f"an offset of {offset:+.10g}", np.abs(x + offset - y) <= limit
        for factor in _shortenings(ratio):
            limit = slack + np.abs(y) * min(_PRECISION, abs(factor - 1) / 10)
            yield f"a factor of {factor:.10g}", np.abs(factor * x - y) <= limit


def _shortenings(value: float) -> list[float]:
    """Round a number to more and more digits."""
    roundings = (float(f"{value:.{digits}g}") for digits in range(1, _MAX_DIGITS + 1))
    return list(dict.fromkeys(roundings)) if np.isfinite(value) else []


def _list_time_changes(x: np.ndarray, y: np.ndarray) -> Iterator[Candidate]:
    offset = round(float(np.nanmedian(y - x)), 6)
    (span,) = write_exactly(Column("", Kind.DURATION, x), [abs(offset)])
    text = f"an offset of {'-' if offset < 0 else '+'}{span.removesuffix(', 0:00:00')}"
    yield text, np.abs(x + offset - y) < min(1e-3, abs(offset) / 10)
    for unit, name in _TIME_UNITS.items():
        yield f"truncated to the {name}", y == x // unit * unit


def _list_respellings(a: list[str], b: list[str]) -> Iterator[Candidate]:
    for text, plain in _RESPELLINGS.items():
        yield text, np.array([plain(x) == plain(y) for x, y in zip(a, b, strict=True)])


def _find_cut(a: list[str], b: list[str]) -> Candidate:
    ((width, _),) = Counter(map(len, b)).most_common(1)
    is_cut = [x[:width].rstrip() == y.rstrip() for x, y in zip(a, b, strict=True)]
    return f"truncated to {count_of(width, 'character')}", np.array(is_cut)


def _are_shuffled(pairs: Pairs) -> bool:
    sides = np.sort(pairs.identities)
    return np.array_equal(sides[0], sides[1])
