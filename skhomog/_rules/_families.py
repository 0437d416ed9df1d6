"""The rules over which a gap is sought, in families that are searched together."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from skhomog._data import Column, Kind, name_of, write_exactly
from skhomog._rules._conditions import (
    MISSING,
    SEEN_ONCE,
    Condition,
    HasWord,
    IsCategory,
    Threshold,
    category_codes,
    standalone_conditions,
)
from skhomog._rules._shares import Sampling

# Past this, sets are learned on half of the rows: chance alone gives the sets of 60 categories a
# gap of 3% at 20,000 rows a side.
MAX_SET_CATEGORIES = 60
_MAX_LISTED_CATEGORIES = 10  # Up to here every set is tried: 511, and twice that for each more.
_MAX_NAMED_CATEGORIES = 4  # A longer list would not fit on a line of the report.
_N_HULL_POINTS = 65  # Steps of 1/64 of the pooled rows: cheap, and a limit moves little in one.
# Neighbouring thresholds are so alike that n of them count as fewer than this times log(n) rules:
# R. Miller and D. Siegmund (1982), "Maximally selected chi square statistics", Biometrics 38.
_RULES_PER_LOG_THRESHOLD = 20


class RuleFamily(NamedTuple):
    """Some rules, by the sums of a sampling's lines over the rows that meet each."""

    sums: np.ndarray
    sampling: Sampling
    log_count: float  # the log of the number of rules in the Bonferroni correction
    write: Callable[[int], str]
    is_directed: bool = False  # Only a rule that is more common in b counts.
    envelope: np.ndarray | None = None  # sums of mixtures of rules, which bound those not listed
    is_ordered: bool = False  # The rules are thresholds, so neighbours hold nearly the same rows.


def column_families(
    column: Column, sampling: Sampling, is_first: np.ndarray
) -> Iterator[RuleFamily]:
    """Yield a column's rules. Those that need the labels are learned on ``is_first`` alone."""
    for condition in standalone_conditions(column):
        yield _one_rule(condition, sampling)
    if column.kind is Kind.CATEGORY:
        yield from _category_families(column, sampling, is_first)
        return
    if not np.isnan(column.values).all():
        yield _thresholds(column, sampling)
    if column.words is not None and (words := column.words.names):
        sums = sampling.add_up(column.words.indicators)
        yield RuleFamily(sums, sampling, np.log(len(words)), lambda j: str(HasWord(column, j)))
    for part in column.parts:
        is_hour = part.categories is None
        yield from (
            [_thresholds(part, sampling)]
            if is_hour
            else _category_families(part, sampling, is_first)
        )


def blind_spots(column: Column) -> tuple[bool, bool]:
    """Tell whether a column has too many categories to try every set, and if most are unique."""
    if column.kind is not Kind.CATEGORY:
        return False, False
    counts = np.bincount((category_codes(column) - MISSING).astype(int), minlength=2)
    is_narrowed = np.count_nonzero(counts) > MAX_SET_CATEGORIES
    is_unread = 2 * counts[1] > counts[1:].sum()
    return bool(is_narrowed), bool(is_unread)


def score_family(scores: np.ndarray, sampling: Sampling, text: str) -> RuleFamily:
    """Return the rules that a score is above a threshold, in the direction that it was learned."""
    sums = sampling.tally(scores)[1]
    sums = sums[:, ::-1].cumsum(axis=1)
    log_count = _log_thresholds(sums.shape[1])
    return RuleFamily(sums, sampling, log_count, lambda _: text, is_directed=True, is_ordered=True)


def _write_set(column: Column, codes: np.ndarray) -> str:
    """Write the rule that a column has one of some categories, the most changed first."""
    name, named = name_of(column), write_exactly(column, codes[codes >= 0].tolist())
    parts = ["is missing"] * (MISSING in codes) + ["is a value seen once"] * (SEEN_ONCE in codes)
    if len(named) == 1:
        return " or ".join([str(IsCategory(column, codes.max())), *parts])
    if len(named) > _MAX_NAMED_CATEGORIES:
        parts.insert(0, f"is one of {len(named):,} categories, such as {named[0]}")
    elif named:
        parts.insert(0, f"in [{', '.join(named)}]")
    return f"{name} {' or '.join(parts)}"


def _one_rule(condition: Condition, sampling: Sampling) -> RuleFamily:
    sums = sampling.add_up(condition.holds(slice(None)))
    return RuleFamily(sums, sampling, 0.0, lambda _: str(condition))


def _thresholds(column: Column, sampling: Sampling) -> RuleFamily:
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
        return str(Threshold(column, float(distinct[place]), bool(is_above)))

    rules = np.hstack([below, above]) if has_blanks else np.where(is_upper, above, below)
    log_count = _log_thresholds(n) + np.log(1 + has_blanks)
    return RuleFamily(rules, sampling, log_count, write, is_ordered=True)


def _log_thresholds(n: int) -> float:
    return float(np.log(min(n, _RULES_PER_LOG_THRESHOLD * np.log(n + 1))))


def _category_families(
    column: Column, sampling: Sampling, is_first: np.ndarray
) -> Iterator[RuleFamily]:
    codes = category_codes(column)
    categories, sums = sampling.tally(codes)
    yield RuleFamily(
        sums, sampling, np.log(len(categories)), lambda j: _write_set(column, categories[[j]])
    )
    # Of three categories, a set is one category or all but one.
    if 3 < len(categories) <= MAX_SET_CATEGORIES:
        yield _sets(column, categories, sums, sampling)
    elif len(categories) > MAX_SET_CATEGORIES and 0 < sampling.is_b[~is_first].mean() < 1:
        yield _learned_sets(column, categories.searchsorted(codes), sampling, is_first)


def _hull(sums: np.ndarray, sampling: Sampling) -> tuple[np.ndarray, np.ndarray]:
    """Order the categories by likelihood ratio, and return points on the resulting ROC curve.

    By the Neyman-Pearson lemma, no other set lies beyond that curve.
    """
    order = np.argsort(np.arctan2(*sampling.rate(sums).shares))
    corners = np.hstack([0 * sums[:, :1], sums[:, order].cumsum(axis=1)])
    path = sampling.rate(corners).shares.sum(axis=0)
    steps = np.linspace(0, 2, _N_HULL_POINTS)
    return order, np.hstack([corners, [np.interp(steps, path, line) for line in corners]])


def _sets(
    column: Column, categories: np.ndarray, sums: np.ndarray, sampling: Sampling
) -> RuleFamily:
    n, shares, envelope = len(categories), sampling.rate(sums).shares, None
    if n <= _MAX_LISTED_CATEGORIES:
        members = (np.arange(1, 2 ** (n - 1)) >> np.arange(n)[:, None]) % 2 == 1
    else:
        ranked, envelope = _hull(sums, sampling)
        members = np.argsort(ranked)[:, None] <= np.arange(n)
    members ^= 2 * members.sum(axis=0) > n
    order = np.argsort(-np.abs(shares[1] - shares[0]), kind="stable")

    def write(place: int) -> str:
        return _write_set(column, categories[order][members[order, place]])

    return RuleFamily(sums @ members, sampling, (n - 1) * np.log(2), write, envelope=envelope)


def _learned_sets(
    column: Column, places: np.ndarray, sampling: Sampling, is_first: np.ndarray
) -> RuleFamily:
    """Order many categories by how they grew among some rows, and cut that order on the others."""
    counts = np.array([np.bincount(places, line * is_first) for line in sampling.lines[:2]])
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1e-300)
    growth = (shares[1] - shares[0]) / (shares.sum(axis=0) + shares.mean())
    text = f"{name_of(column)} is among many categories that grew (on unseen rows)"
    return score_family(growth[places][~is_first], sampling.take(np.flatnonzero(~is_first)), text)
