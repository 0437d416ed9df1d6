"""The rules over which a gap is sought, in families that are searched together."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from skhomog._explain._phrases import write_bound, write_exactly
from skhomog._explain._sampling import Sampling
from skhomog._explain._table import Column
from skhomog._tables import Kind
from skhomog._wording import count_of, shorten

# Chance alone gives the sets of 60 levels a gap of 3% at 20,000 rows a side.
MAX_SET_LEVELS = 60
_MAX_LISTED_LEVELS = 10  # Up to here every set is tried.
_MAX_NAMED_LEVELS = 4
_N_HULL_POINTS = 65
# Neighbouring thresholds are so alike that n of them count as fewer than this times log(n) rules:
# R. Miller and D. Siegmund (1982), "Maximally selected chi square statistics", Biometrics 38.
_RULES_PER_LOG_THRESHOLD = 20
_ONCE, _MISSING = -1.0, -2.0  # the codes of levels that have no name


class Family(NamedTuple):
    """Some rules, by the sums of a sampling's lines over the rows that meet each."""

    sums: np.ndarray
    sampling: Sampling
    log_count: float  # of the rules that the search must pay for
    write: Callable[[int], str]
    is_directed: bool = False  # Only a rule that is more common in b counts.
    envelope: np.ndarray | None = None  # the sums of blends that outdo every rule not listed


def column_families(column: Column, sampling: Sampling, is_first: np.ndarray) -> Iterator[Family]:
    """Yield a column's rules. Any that must be learned are, from the rows in ``is_first``."""
    name = name_of(column)
    if column.kind is Kind.LEVEL:
        yield from _level_families(column, sampling, is_first)
        return
    yield Family(sampling.add_up(column.is_missing), sampling, 0.0, lambda _: f"{name} is missing")
    if not np.isnan(column.values).all():
        yield _thresholds(column, sampling)
    if column.words is not None and (words := column.words.names):
        sums = sampling.add_up(column.words.marks)
        yield Family(sums, sampling, np.log(len(words)), lambda j: write_word(column, j))
    for part in column.parts:
        is_hour = part.levels is None
        yield from (
            [_thresholds(part, sampling)] if is_hour else _level_families(part, sampling, is_first)
        )


def blind_spots(column: Column) -> tuple[bool, bool]:
    """Tell whether a column's sets of levels are narrowed, and whether most were seen once."""
    if column.kind is not Kind.LEVEL:
        return False, False
    counts = np.bincount((level_codes(column) - _MISSING).astype(int), minlength=2)
    return bool(np.count_nonzero(counts) > MAX_SET_LEVELS), bool(2 * counts[1] > counts[1:].sum())


def name_of(column: Column) -> str:
    """Write a column's name so that a position is not taken for a value."""
    return shorten(column.name) if isinstance(column.name, str) else f"column {column.name}"


def score_family(scores: np.ndarray, sampling: Sampling, text: str) -> Family:
    """Return the rules that a score is above a threshold, in the direction that it was learned."""
    sums = sampling.tally(scores)[1]
    sums = sums[:, ::-1].cumsum(axis=1)
    return Family(sums, sampling, _log_thresholds(sums.shape[1]), lambda _: text, True)


def write_word(column: Column, place: int) -> str:
    """Write the rule that a column holds one of its words."""
    assert column.words is not None
    word = column.words.names[place]
    held = "a rare word" if word is None else repr(shorten(word, 24))
    return f"{name_of(column)} has {held}"


def write_threshold(column: Column, low: float, high: float, is_above: bool) -> str:
    """Write the rule that parts a value from the next, ``high``."""
    name = f"{'length of ' * (column.kind is Kind.PROSE)}{name_of(column)}"
    return f"{name} {'>' if is_above else '<='} {write_bound(column, low, high)}"


def write_level(column: Column, code: float) -> str:
    """Write a level as it would be typed."""
    text = write_exactly(column, [code])[0]
    return text.strip("'") if column.levels == ["False", "True"] else text


def write_levels(column: Column, codes: np.ndarray) -> str:
    """Write the rule that a column has one of some levels, the most telling first."""
    name, named = name_of(column), write_exactly(column, codes[codes >= 0].tolist())
    parts = ["is missing"] * (_MISSING in codes) + ["is a value seen once"] * (_ONCE in codes)
    if len(named) > _MAX_NAMED_LEVELS:
        parts.insert(0, f"is one of {count_of(len(named), 'level')}, such as {named[0]}")
    elif named:
        parts.insert(
            0,
            f"== {write_level(column, codes.max())}"
            if len(named) == 1
            else f"in [{', '.join(named)}]",
        )
    return f"{name} {' or '.join(parts)}"


def level_codes(column: Column) -> np.ndarray:
    """Return each row's level, with one for all blanks and one for all values seen once."""
    codes = np.nan_to_num(column.values, nan=_MISSING)
    places = (codes - _MISSING).astype(int)
    return np.where((np.bincount(places)[places] == 1) & (codes >= 0), _ONCE, codes)


def _thresholds(column: Column, sampling: Sampling) -> Family:
    distinct, sums = sampling.tally(column.values)
    below, n = sums.cumsum(axis=1), len(distinct)
    has_blanks = bool(np.isnan(column.values).any())
    # Without blanks, the rows above a threshold tell no more than those below, so keep the fewer.
    is_upper = below[0] + below[1] > (below[0, -1] + below[1, -1]) / 2
    above = below[:, -1:] - below

    def write(place: int) -> str:
        is_above, place = place >= n or (is_upper[place] and not has_blanks), place % n
        if place == n - 1:
            return f"{name_of(column)} has {'no' if is_above else 'a'} value"
        low, high = distinct[place : place + 2].tolist()
        return write_threshold(column, low, high, is_above)

    rules = np.hstack([below, above]) if has_blanks else np.where(is_upper, above, below)
    return Family(rules, sampling, _log_thresholds(n) + np.log(1 + has_blanks), write)


def _log_thresholds(n: int) -> float:
    return float(np.log(min(n, _RULES_PER_LOG_THRESHOLD * np.log(n + 1))))


def _level_families(column: Column, sampling: Sampling, is_first: np.ndarray) -> Iterator[Family]:
    codes = level_codes(column)
    levels, sums = sampling.tally(codes)
    yield Family(sums, sampling, np.log(len(levels)), lambda j: write_levels(column, levels[[j]]))
    if 3 < len(levels) <= MAX_SET_LEVELS:  # Of three levels, a set is one level or all but one.
        yield _sets(column, levels, sums, sampling)
    elif len(levels) > MAX_SET_LEVELS and 0 < sampling.is_b[~is_first].mean() < 1:
        yield _learned_sets(column, levels.searchsorted(codes), sampling, is_first)


def _hull(sums: np.ndarray, sampling: Sampling) -> tuple[np.ndarray, np.ndarray]:
    """Return an order of the levels, and points on the line through the sets that it begins with.

    By Neyman and Pearson, no other set beats that line.
    """
    order = np.argsort(np.arctan2(*sampling.rate(sums).shares))
    corners = np.hstack([0 * sums[:, :1], sums[:, order].cumsum(axis=1)])
    path = sampling.rate(corners).shares.sum(axis=0)
    steps = np.linspace(0, 2, _N_HULL_POINTS)
    return order, np.hstack([corners, [np.interp(steps, path, line) for line in corners]])


def _sets(column: Column, levels: np.ndarray, sums: np.ndarray, sampling: Sampling) -> Family:
    n, shares, envelope = len(levels), sampling.rate(sums).shares, None
    if n <= _MAX_LISTED_LEVELS:
        members = (np.arange(1, 2 ** (n - 1)) >> np.arange(n)[:, None]) % 2 == 1
    else:
        ranked, envelope = _hull(sums, sampling)
        members = np.argsort(ranked)[:, None] <= np.arange(n)
    members ^= 2 * members.sum(axis=0) > n
    order = np.argsort(-np.abs(shares[1] - shares[0]), kind="stable")

    def write(place: int) -> str:
        return write_levels(column, levels[order][members[order, place]])

    return Family(sums @ members, sampling, (n - 1) * np.log(2), write, envelope=envelope)


def _learned_sets(
    column: Column, places: np.ndarray, sampling: Sampling, is_first: np.ndarray
) -> Family:
    """Order many levels by how they grew among some rows, and cut that order on the others."""
    counts = np.array([np.bincount(places, line * is_first) for line in sampling.lines[:2]])
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1e-300)
    growth = (shares[1] - shares[0]) / (shares.sum(axis=0) + shares.mean())
    text = f"{name_of(column)} is among many levels that grew (on unseen rows)"
    return score_family(growth[places][~is_first], sampling.take(np.flatnonzero(~is_first)), text)
