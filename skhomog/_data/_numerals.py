"""Read numbers that were written for people: with separators, a currency or a unit.

Most texts have one reading. ``1,234`` has two, and the column's other texts must decide.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

_CURRENCY = (
    r"[A-Z]{0,2}[$€£¥₹₩₽₺₪]|Rs\.?|kr\.?|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK"
    r"|HUF|BRL|MXN|ZAR|SGD|HKD|KRW|TRY|AED"
)
_SYMBOLS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£"}
# A capital against a number, as in seat 12A, is no unit unless it is a multiple.
_UNIT = r"(?!(?<=\d)[AC-JLN-Z]$)[°/]?[^\W\d_]{1,7}(?:[ /][^\W\d_]{1,5})?"
_NUMERAL = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<prefix>{_CURRENCY})? ?(?P<inner_sign>[-(]?)"
    r"(?P<digits>\d(?:[\d.,' ]*\d)?\.?|\.\d+)(?P<exponent>[eE][-+]?\d+)?"
    rf" ?(?P<suffix>{_CURRENCY}|%|{_UNIT})?(?P<end>[-)]?)"
)
_TYPOGRAPHY = str.maketrans("\u2212\u2019\u00a0\u202f\u2009", "-'   ")
# By decimal mark. Indian groups of two digits stand before the last three.
_LAYOUTS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d\d)*(?:[,' ]\d{3})+)(?:\.\d*)?"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}
_OTHER_MARK = {".": ",", ",": "."}
_MULTIPLES = ("%", "k", "K", "m", "M", "B", "bn")  # Is 12% the same as 12, or as 0.12?
_MIN_EVIDENCE = 3  # distinct texts, to decide a notation. Fewer may be typos, or codes such as 999.
_NINES, _PLAIN_SHAPE = str.maketrans("012345678", "9" * 9), re.compile(r"-?9+(\.9+)?([eE][-+]?9+)?")
_N_OF_EACH_SHAPE = 2 * _MIN_EVIDENCE  # Enough are left though some are zeros, which show nothing.
_MAX_OTHER_UNITS = 0.1  # of the texts: more, and no one unit is the column's
_MAX_MALFORMED = 0.1  # of the texts: more, and they are addresses, versions or lists


class Parsed(NamedTuple):
    """Texts as floats, with NaN for those of another kind."""

    values: np.ndarray
    choices: dict[str, str]  # the notation inferred from these texts, by which to read later ones
    ambiguity: str = ""  # describes the two readings, if the texts are ambiguous


class _Numeral(NamedTuple):
    digits: str
    unit: str
    readings: dict[str, float]  # by decimal mark


def count_numbers(names: list[str]) -> int:
    """Count the texts that are numbers, if nearly all are in one unit."""
    numerals = [each for each in map(_split, names) if each]
    if sum(not each.readings for each in numerals) > _MAX_MALFORMED * len(names):
        return 0
    units = Counter(each.unit for each in numerals if each.readings)
    n_bare, n_leading = units.pop("", 0), max(units.values(), default=0)
    return 0 if units.total() - n_leading > _MAX_OTHER_UNITS * len(names) else n_bare + n_leading


def is_formatted(name: str) -> bool:
    """Tell whether a number has a currency or a comma, which a code or a version would not."""
    numeral = _split(name)
    return bool(numeral and ("," in numeral.digits or re.fullmatch(_CURRENCY, numeral.unit)))


def parse_numbers(names: list[str], known: Mapping[str, str]) -> Parsed:
    """Read texts by one notation. Those in any unit but the commonest are not read.

    Plain numbers of one shape are read alike, so a few of each stand for the many that a file has.
    """
    shapes = defaultdict(list)
    for place, name in enumerate(names):
        shapes[name.translate(_NINES), name.startswith(("0", "-0"))].append(place)
    values, examined = np.full(len(names), np.nan), []
    for (shape, _), places in shapes.items():
        if is_plain := _PLAIN_SHAPE.fullmatch(shape):
            values[places] = [float(names[place]) for place in places]
        examined += places[:_N_OF_EACH_SHAPE] if is_plain else places
    parsed = _parse_each([names[place] for place in examined], known)
    if ((values[examined] != parsed.values) & ~np.isnan(values[examined])).any():
        return _parse_each(names, known)  # The point marks thousands.
    values[examined] = parsed.values
    return parsed._replace(values=values)


def _parse_each(names: list[str], known: Mapping[str, str]) -> Parsed:
    numerals = {j: x for j, x in enumerate(map(_split, names)) if x and x.readings}
    unit, ambiguity = (known["unit"], "") if "unit" in known else _choose_unit([*numerals.values()])
    if "scale" in known and "unit" not in known and unit in _MULTIPLES:
        ambiguity = f"they end in {unit} and the fitted ones did not"
    numerals = {j: x for j, x in numerals.items() if x.unit in (unit, "")}
    choices = {**_choose_marks([*numerals.values()], unit), **known}
    values = np.full(len(names), np.nan)
    for place, (digits, _, readings) in numerals.items():
        mark = next(iter(readings))
        if len(set(readings.values())) > 1:
            written = "," if "," in digits else "."
            mark = choices.get(written, mark)
            if written not in choices:
                ambiguity = f"one like 1{written}234 could be over a thousand or under two"
        values[place] = readings[mark]
    return Parsed(values, choices | ({"unit": unit} if unit else {}), ambiguity)


def _split(name: str) -> _Numeral | None:
    name = name.translate(_TYPOGRAPHY).strip()
    if name.lower().lstrip("+-") in ("inf", "infinity") and name[1:2] not in "+-":
        return _Numeral("", "", {".": float(name)})
    if not (match := _NUMERAL.fullmatch(name)):
        return None
    sign, prefix, inner_sign, digits, exponent, suffix, end = match.groups("")
    signs = (sign + inner_sign + end).lstrip("+")
    if signs not in ("", "-", "()"):
        return None
    unit = _SYMBOLS.get(prefix + suffix, prefix + suffix)
    readings = {
        mark: float("-" * bool(signs) + _bare(digits, mark) + exponent)
        for mark, layout in _LAYOUTS.items()
        if layout.fullmatch(digits)
    }
    return _Numeral(digits, unit.lower() if len(unit) > 1 else unit, readings)


def _bare(digits: str, mark: str) -> str:
    for separator in (_OTHER_MARK[mark], "'", " "):
        digits = digits.replace(separator, "")
    return digits.replace(mark, ".")


def _choose_unit(numerals: list[_Numeral]) -> tuple[str, str]:
    """Return the commonest unit, and any ambiguity about the numbers that have none."""
    counts = Counter(each.unit for each in numerals if any(each.readings.values()))
    n_bare = counts.pop("", 0)
    unit = max(sorted(counts), key=counts.__getitem__, default="")
    if unit not in _MULTIPLES or n_bare < _MIN_EVIDENCE:
        return unit, ""
    if counts[unit] < _MIN_EVIDENCE:
        return "", ""
    return unit, f"some end in {unit} and others do not, so they may or may not be on one scale"


def _choose_marks(numerals: list[_Numeral], unit: str) -> dict[str, str]:
    """Return the decimal mark by which to read ``1,234``, and ``1.234``, if the texts show it."""
    sure = [(x.digits, *x.readings) for x in numerals if len(x.readings) == 1]
    lengths = Counter(len(x.digits) for x in numerals if x.digits.isdigit())
    choices: dict[str, str] = {}
    for written, other in _OTHER_MARK.items():
        marks = {mark for digits, mark in sure if written in digits}
        if marks:
            choices |= {written: marks.pop()} if len(marks) == 1 else {}
        # Beside whole numbers such as 850, "1,234" is over a thousand and has no decimals.
        elif lengths[3] >= _MIN_EVIDENCE or (written == "," and unit in ("$", "£", "¥", "₹")):
            choices[written] = other
        elif written == "." and not any("," in digits for digits, _ in sure):
            n_thousands = sum(count for length, count in lengths.items() if length > 3)
            choices |= {".": "."} if n_thousands < _MIN_EVIDENCE and unit != "€" else {}
    return choices
