"""Find the rows that a fault is confined to: a short rule that nearly all of its rows meet.

A rule is kept if as many random rows would hardly meet it, allowing for the number of rules tried.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import rel_entr

from skhomog._compat import Stored
from skhomog._data import Column, Kind
from skhomog._rules import Condition, IsAmong, IsCategory, IsMissing, Threshold, category_codes

MIN_FAULTY = 3  # Fewer rows have something in common by chance, however strict the test.
_LOG_LEVEL = np.log(1e-3)  # of each rule. A report may have many faults, and each is searched.
_MIN_COVERED = 0.9  # of the faulty rows, so that a few other faults do not hide the main one
_MAX_SHARE = 0.8  # of the rows left. A condition that keeps more narrows the search too little.
_MAX_CONDITIONS = 3  # More are hard to read.
_MAX_CATEGORIES = 3  # in one condition, for the same reason
_TRIMMED = (0, 0.02, 0.08)  # shares of the faulty rows that a threshold may leave out


@dataclass(frozen=True)
class Confinement(Stored, stored_as="Confinement"):
    """A rule, and the shares of the faulty rows and of all rows that meet it."""

    rule: str
    columns: tuple[Any, ...]
    n_examined: int  # of the faulty rows
    covered: float
    share: float


class _Scored(NamedTuple):
    log_pvalue: float
    condition: Condition


def find_confinement(
    columns: list[Column], faulty: np.ndarray, everyone: np.ndarray
) -> Confinement | None:
    """Search some rows with a fault, against a draw of all the rows that could have had it."""
    rule: list[Condition] = []
    inside, others = faulty, everyone
    while len(rule) < _MAX_CONDITIONS and len(faulty) >= MIN_FAULTY:
        scored = [
            _Scored(_log_chance(each, inside, others, len(faulty)) + np.log(n_tried), each)
            for column in columns
            for each, n_tried in _list_conditions(column, inside, others)
            if _bound_of(each) not in map(_bound_of, rule)
        ]
        best = min(scored, key=lambda each: each.log_pvalue, default=None)
        if best is None or best.log_pvalue + np.log(len(columns)) > _LOG_LEVEL:
            break
        rule.append(best.condition)
        inside, others = (rows[best.condition.holds(rows)] for rows in (inside, others))
    if not rule:
        return None
    names = tuple(dict.fromkeys(each.column.name for each in rule))
    shares = len(inside) / len(faulty), len(others) / len(everyone)
    return Confinement(" and ".join(map(str, rule)), names, len(faulty), *shares)


def _bound_of(condition: Condition) -> tuple[Any, bool | None]:
    """Return what two conditions share if one would only tighten the other."""
    return condition.column.name, condition.is_above if isinstance(condition, Threshold) else None


def _log_chance(
    condition: Condition, inside: np.ndarray, others: np.ndarray, n_faulty: int
) -> float:
    """Bound the chance that so many random rows meet a condition, by Chernoff's inequality."""
    n_covered = int(condition.holds(inside).sum())
    # With one more row, since a draw may lack a rare kind altogether.
    share = (condition.holds(others).sum() + 1) / (len(others) + 1)
    if n_covered < _MIN_COVERED * n_faulty or share > _MAX_SHARE:
        return 0.0
    covered = n_covered / len(inside)
    size = 1 / (1 / len(inside) + 1 / (len(others) + 1))  # Both shares are estimates.
    return -size * (rel_entr(covered, share) + rel_entr(1 - covered, 1 - share))


def _list_conditions(
    column: Column, inside: np.ndarray, others: np.ndarray
) -> Iterator[tuple[Condition, float]]:
    """Yield the narrowest conditions that hold most faulty rows, and how many are like each."""
    yield IsMissing(column), 1
    if column.kind is Kind.CATEGORY:
        codes, counts = np.unique(category_codes(column)[inside], return_counts=True)
        common = codes[codes >= 0][np.argsort(-counts[codes >= 0], kind="stable")].tolist()
        seen, sizes = np.unique(column.values[others], return_counts=True)
        for size in range(1, min(len(common), _MAX_CATEGORIES) + 1):
            own = IsAmong(column, (*common[:size],)) if size > 1 else IsCategory(column, common[0])
            yield own, float(max(len(seen), 1)) ** size
        is_spared = ~np.isin(seen, column.values[inside]) & ~np.isnan(seen)
        if is_spared.any():
            spared = seen[is_spared][sizes[is_spared].argmax()]
            yield IsCategory(column, float(spared), is_negated=True), len(seen)
    elif len(values := np.sort(column.values[inside][~np.isnan(column.values[inside])])):
        for place in {int(share * len(values)) for share in _TRIMMED}:
            if len(lower := column.values[column.values < values[place]]):
                yield Threshold(column, float(lower.max()), is_above=True), 2 * len(_TRIMMED)
            if (column.values > values[-1 - place]).any():
                yield Threshold(column, float(values[-1 - place]), False), 2 * len(_TRIMMED)
