"""Find short rules whose share of rows changed on some of the rows, and confirm them on the rest.

Given the first rows the rules are fixed, and so are their shares of the level. Fisher's test on the
others is then exact.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from skhomog._compat import Stored
from skhomog._explain._conditions import Condition, list_conditions
from skhomog._explain._search import MIN_ROWS, Found, rule_merit, search_in_rounds, strongest_cut
from skhomog._explain._table import Column
from skhomog.stats import SMALLEST_PVALUE, fisher_log_pvalues

_SEARCH_SHARE = 0.6  # Finding a rule takes more rows than confirming it.
_MAX_ROWS = 10_000  # searched, of each sample
_MAX_CELLS = 100_000  # likewise
_MAX_COLUMNS = 40
_MERIT_SCALE = 6  # A rival with so much less merit gets about a third of the stake.
_EVEN_SHARE = 0.2  # of a round's stake goes to its rivals alike


@dataclass(frozen=True)
class Subgroup(Stored, stored_as="Subgroup"):
    """A rule, its share of all the rows of each sample, and its adjusted p-value."""

    rule: str
    columns: tuple[Any, ...]
    share_a: float
    share_b: float
    pvalue: float


def find_subgroups(
    columns: list[Column],
    is_b: np.ndarray,
    rows: np.ndarray,
    alpha: float,
    rng: np.random.Generator,
) -> list[Subgroup]:
    """Return the rules that hold up among ``rows``, which must be independent."""
    sides = [rng.permutation(rows[is_b[rows] == side]) for side in (False, True)]
    if min(map(len, sides)) < MIN_ROWS or not columns:
        return []
    most = min(_MAX_ROWS, _MAX_CELLS // min(len(columns), _MAX_COLUMNS))
    searched = [side[: min(int(len(side) * _SEARCH_SHARE), most)] for side in sides]
    seen = np.concatenate(searched)
    if len(columns) > _MAX_COLUMNS:  # The columns' own tests saw all rows, so they may not choose.
        columns = sorted(columns, key=lambda x: -strongest_cut(x.take(seen), is_b[seen]))
    conditions = [x for column in columns[:_MAX_COLUMNS] for x in list_conditions(column, seen)]
    if not conditions:
        return []
    marks = [np.array([each.marks(side) for each in conditions], np.float32) for side in searched]
    rounds = list(search_in_rounds(marks, [each.column.name for each in conditions]))

    unseen, covered = np.setdiff1d(rows, seen), np.zeros(len(is_b), dtype=bool)
    subgroups = []
    for rivals in rounds:
        confirmed = []
        for found, stake in zip(rivals, _stakes(rivals) / len(rounds), strict=True):
            rule = [conditions[place] for place in found.places]
            met = np.array([each.marks(np.arange(len(is_b))) for each in rule])
            pvalue = _confirm(met[:, unseen], covered[unseen], is_b[unseen], found.grew) / stake
            if pvalue <= alpha:
                marked, left = np.logical_and.reduce(met), rows[~covered[rows]]
                counts = np.bincount(is_b[left], marked[left])
                merit = rule_merit(counts, np.bincount(is_b[left]), len(rule), len(conditions))
                confirmed.append((merit, marked, _describe(rule, marked, is_b, pvalue)))
        if confirmed:  # Each is true, so all the rows may say which tells most.
            _, marked, subgroup = max(confirmed, key=lambda each: each[0])
            subgroups.append(subgroup)
            covered |= marked
    return subgroups


def _stakes(rivals: list[Found]) -> np.ndarray:
    by_merit = softmax([each.merit / _MERIT_SCALE for each in rivals])
    return (1 - _EVEN_SHARE) * by_merit + _EVEN_SHARE / len(rivals)


def _confirm(met: np.ndarray, covered: np.ndarray, is_b: np.ndarray, grew: bool) -> float:
    """Return a p-value that is small only if every condition matters, beyond the earlier rules."""
    settings = [np.ones(len(is_b), dtype=bool), ~covered]
    settings += [np.logical_and.reduce(np.delete(met, j, axis=0)) for j in range(len(met))]
    marked = met.all(axis=0)
    cells = [[x & marked & is_b, x & marked, x & is_b, x] for x in settings]
    marked_b, n_marked, n_b, n = np.count_nonzero(cells, axis=2).T
    if not (np.sign(marked_b * n - n_marked * n_b) == (1 if grew else -1)).all():
        return 1.0
    # The direction was fixed beforehand, so one tail suffices.
    return float(np.exp(fisher_log_pvalues(marked_b, n_marked, n_b, n).max()) / 2)


def _describe(
    rule: list[Condition], marked: np.ndarray, is_b: np.ndarray, pvalue: float
) -> Subgroup:
    return Subgroup(
        " and ".join(map(str, rule)),
        tuple(dict.fromkeys(each.column.name for each in rule)),
        float(marked[~is_b].mean()),
        float(marked[is_b].mean()),
        max(float(pvalue), SMALLEST_PVALUE),
    )
