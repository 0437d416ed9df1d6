"""Text that looks like numbers or dates, in a spelling that only the user can settle.

Is 1,234 a thousand or about one? Is 01/02 in January? Nothing here guesses.
"""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from skhomog._cautions import ReportWarning
from skhomog._pitfalls._messages import join_details, quote
from skhomog._tables import Kind, Table, Text, form_of, is_blank, parse_text
from skhomog.stats import fisher_log_pvalues, rank_shift, rank_together

_MONEY = r"(?:[A-Z]{0,2}[$€£¥₹]|(?:USD|EUR|GBP|CHF|JPY)\s)"
_DIGITS = r"(?:\d{1,3}(?:[,.'\u2019\s]\d{2,3})*[,.'\u2019\s]\d{3}|\d+)(?:[.,]\d+)?"
_SIGN = r"[-+\u2212(]?\s?"
_UNIT = r"(?:\s?[%$€£¥₹°kKM]|\s?(?:[mkc]?[gml]|lbs?|m?s|°[CF])|\s[a-z/]{1,7}|\s[A-Z]{3})"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?(?i:[ap]m))?"
_SPAN = rf"(?:-?\d+ days?,? \+?)?{_CLOCK}"
_DAY = (
    r"\d\d?([/.-])\d\d?\1(?:\d{4}|\d\d)|\d{4}([/.-])\d\d?\2\d\d?"
    rf"|(?:\d\d?[\s-]?)?{_MONTH}[\s-]?(?:\d\d?(?:st|nd|rd|th)?,?\s)?(?:\d{{4}}|\d\d)"
)
_LOOKS = {
    Kind.DATE: re.compile(rf"(?:[A-Z][a-z]+,?\s)?(?:{_DAY})(?:,?[\sT]{_CLOCK}.{{0,10}})?|{_SPAN}"),
    Kind.NUMBER: re.compile(rf"{_SIGN}{_MONEY}?\s?{_SIGN}{_DIGITS}{_UNIT}?[-)]?"),
}
# A word before a whole number makes a code, such as "room 12", and not an amount.
_AMOUNT = re.compile(r"-?\d[\d.,]*\s?[^\d\s.,:/-]\S{0,9}|\D{1,5}\d[\d,]*\.\d+\D{0,3}")
_CODES = {Kind.DATE: "dates_as_text", Kind.NUMBER: "numbers_as_text"}
_REMEDIES = {
    Kind.DATE: "Such text is not read as dates, so its order is lost and each spelling is a level "
    "of its own. Convert it in both samples, as with pandas.to_datetime(column, format=...).",
    Kind.NUMBER: "Such text is not read as numbers, so its size is lost and each spelling is a "
    "level of its own. Convert it in both samples, as with pandas.to_numeric once signs and "
    "separators are gone, or with read_csv's thousands and decimal.",
}
_MIN_SHARE = 0.7  # of the distinct values, that are numbers or dates in some spelling
_MAX_SCREENED = 100  # distinct values, which are plenty to estimate that share
_FEW_LEVELS = 12  # So few values lose little as levels, if both samples spell them alike.
_LOG_UNLIKELY = np.log(0.01)


def unread_text_cautions(table: Table, is_b: np.ndarray) -> Iterator[ReportWarning]:
    """Warn of the columns whose dates or numbers were not read as such."""
    details: dict[Kind, dict] = {kind: {} for kind in _LOOKS}
    for position, text in table.texts.items():
        for kind in _LOOKS if table.kinds[position] is not Kind.PROSE else ():
            if examples := _find_examples(text, kind, table.kinds[position], is_b):
                details[kind][table.names[position]] = f"looks like {kind}, such as {examples}"
                break
    for kind, found in details.items():
        yield from join_details(_CODES[kind], found, _REMEDIES[kind])


def _find_examples(text: Text, kind: Kind, read_as: Kind, is_b: np.ndarray) -> str | None:
    """Quote a value of each sample, if the column looks like this kind and was not read so."""
    stride = -(-len(text.examples) // _MAX_SCREENED)
    names = [name for name in text.examples[::stride] if not is_blank(name)]
    if not names or np.mean(np.logical_or(*_spellings(names, kind))) < _MIN_SHARE:
        return None
    is_plain, is_odd = _spellings(text.names, kind)
    sides = text.counts_in(~is_b)[:-1], text.counts_in(is_b)[:-1]
    if is_odd.any():
        is_many = is_odd.sum() > _FEW_LEVELS or 2 * is_odd.sum() > text.counts.sum()
        matters = is_many or _is_one_sided(*sides, is_odd, is_plain)
    else:
        matters = kind is Kind.NUMBER and read_as is Kind.LEVEL and _hides_shift(text, is_b)
    if not matters:
        return None
    # The sample with fewer odd values shows a plain one, if that is how it mostly writes.
    most_odd = np.argmax([counts @ is_odd / max(counts.sum(), 1) for counts in sides])
    examples = []
    for side, counts in enumerate(sides):
        is_shown = is_odd if side == most_odd and is_odd.any() else is_odd | is_plain
        if counts @ is_shown:
            examples.append(f"{quote(text.names[np.argmax(counts * is_shown)])} in {'ab'[side]}")
    return " and ".join(examples)


def _spellings(names: list[str], kind: Kind) -> tuple[np.ndarray, np.ndarray]:
    """Tell which texts are read as this kind, and which others only look like it."""
    # Python reads 20200131 as a date, and a person as a number.
    is_plain = ~np.isnan(parse_text(names, kind)) & [kind is Kind.NUMBER or "-" in x for x in names]
    looks = _LOOKS[kind].fullmatch
    is_odd = [
        not plain and bool(looks(name.strip()))
        for name, plain in zip(names, is_plain.tolist(), strict=True)
    ]
    if kind is Kind.NUMBER:
        return is_plain, np.array(is_odd) | (~is_plain & _share_a_unit(names))
    return is_plain, np.array(is_odd)


def _share_a_unit(names: list[str]) -> np.ndarray:
    """Mark the texts that are one amount beside a word that most of the others have too."""
    is_amount = np.array([bool(_AMOUNT.fullmatch(name)) for name in names])
    if is_amount.mean() < _MIN_SHARE / 2:  # The other sample may have none.
        return np.zeros(len(names), dtype=bool)
    forms = [form_of(name).lstrip("-") for name in names]
    common, count = Counter(np.array(forms)[is_amount].tolist()).most_common(1)[0]
    return is_amount & (np.array(forms) == common) & (count >= _MIN_SHARE * is_amount.sum())


def _is_one_sided(
    in_a: np.ndarray, in_b: np.ndarray, is_odd: np.ndarray, is_plain: np.ndarray
) -> bool:
    """Tell whether the samples differ in how often they use the odd spelling."""
    counts = [[in_b @ x, (in_a + in_b) @ x] for x in (is_odd, is_odd | is_plain)]
    return bool(fisher_log_pvalues(*np.reshape(counts, (4, 1)))[0] < _LOG_UNLIKELY)


def _hides_shift(text: Text, is_b: np.ndarray) -> bool:
    """Tell whether plain digits, which are read as codes, would differ as amounts."""
    is_padded = any(len(name) > 1 and name.startswith("0") for name in text.examples)
    values = text.per_row(parse_text(text.names, Kind.NUMBER))
    present = np.isfinite(values)
    # Serial numbers fill their range and never repeat.
    is_serial = text.counts[0] == 1 and np.ptp(values[present]) < 2 * present.sum()
    if len(text.names) <= _FEW_LEVELS or is_padded or is_serial:
        return False
    ranking = rank_together(values[present], values[present & is_b])[1]
    return bool(rank_shift(ranking)[1] < _LOG_UNLIKELY)
