"""Find short rules whose share of rows changed on half of the rows, and confirm them on the rest.

Given the first half the rules are fixed, so Fisher's test on the second is exact.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skhomog._compat import Stored
from skhomog._explain._conditions import Condition, list_conditions
from skhomog._explain._table import Column, tally
from skhomog.stats import SMALLEST_PVALUE, fisher_log_pvalues, holm

_MAX_RULES = 3
_MAX_CONDITIONS = 3
_MAX_COLUMNS = 40
_MAX_CELLS = 100_000  # searched, of each sample
_MAX_ROWS = 10_000  # searched, of each sample
_BEAM_WIDTH = 60
_MIN_ROWS = 10  # of each sample
# A further condition must earn its place: by more than a search finds by chance, and by a share of
# the evidence, since with many rows the slightest trimming would.
_MIN_GAIN = 0.15
_CHANCE_PER_LOG_RULE = 2


@dataclass(frozen=True)
class Subgroup(Stored):
    """A rule, its share of all the rows of each sample, and its adjusted p-value."""

    rule: str
    columns: tuple[Any, ...]
    share_a: float
    share_b: float
    pvalue: float


class _Found(NamedTuple):
    """The positions of a rule's conditions, its chi-squared, and whether it grew from a to b."""

    places: tuple[int, ...]
    evidence: float
    grew: bool


def find_subgroups(
    columns: list[Column],
    is_b: np.ndarray,
    rows: np.ndarray,
    alpha: float,
    rng: np.random.Generator,
) -> list[Subgroup]:
    """Return the rules that hold up among ``rows``, which must be independent."""
    sides = [rng.permutation(rows[is_b[rows] == side]) for side in (False, True)]
    if min(map(len, sides)) < _MIN_ROWS:
        return []
    n_rows = min(_MAX_ROWS, _MAX_CELLS // max(min(len(columns), _MAX_COLUMNS), 1))
    sizes = [min(len(side) // 2, n_rows) for side in sides]
    searched = [side[:size] for side, size in zip(sides, sizes, strict=True)]
    first = np.concatenate(searched)
    if len(columns) > _MAX_COLUMNS:  # The columns' own tests saw all rows, so they may not choose.
        columns = sorted(columns, key=lambda x: -strongest_cut(x.take(first), is_b[first]))[
            :_MAX_COLUMNS
        ]
    conditions = [each for column in columns for each in list_conditions(column, first)]
    if not conditions:
        return []
    unseen = np.concatenate([side[size:] for side, size in zip(sides, sizes, strict=True)])
    marks = [np.array([each.marks(side) for each in conditions], np.float32) for side in searched]

    lines = list(_search_in_turn(marks, conditions))
    log_pvalues, covered = [], np.zeros(len(unseen), dtype=bool)
    for line in lines:
        for found in line:
            met = np.array([conditions[place].marks(unseen) for place in found.places])
            log_pvalues.append(_confirm(met, covered, is_b[unseen], found.grew))
        covered |= np.all([conditions[place].marks(unseen) for place in line[0].places], axis=0)
    adjusted = iter(np.exp(holm(log_pvalues)).clip(SMALLEST_PVALUE).tolist())
    subgroups = []
    for line in lines:
        tested = [(found, next(adjusted)) for found in line]
        for found, pvalue in [each for each in tested if each[1] <= alpha][:1]:
            subgroups.append(_describe([conditions[j] for j in found.places], is_b, pvalue))
    return subgroups


def strongest_cut(column: Column, is_b: np.ndarray) -> float:
    """Return the evidence of a column's best threshold, level or blanks."""
    ranking = tally(np.nan_to_num(column.values, nan=-np.inf), is_b)[1]
    counts = np.array([ranking.negatives, ranking.positives])
    counts = counts if column.levels else counts.cumsum(axis=1)
    return float(_evidence(counts[0], counts[1], np.bincount(is_b))[0].max())


def _search_in_turn(marks: list[np.ndarray], conditions: list[Condition]) -> Iterator[list[_Found]]:
    """Yield the best rule and its shorter forms, then the best among the rows that are left."""
    chance = _CHANCE_PER_LOG_RULE * np.log(len(conditions))
    seen: list[set[Any]] = []
    for _ in range(_MAX_RULES):
        line = _search(marks, chance)
        names = {conditions[place].column.name for place in line[0].places}
        if seen and line[0].evidence < chance * len(line[0].places):
            return
        # What is left of a shift in one column shows in that column again, and in its proxies.
        if not seen or (len(names) > 1 and names not in seen):
            yield [found for found in line if not seen or len(found.places) > 1]
        seen.append(names)
        marks = [x[:, ~x[list(line[0].places)].all(axis=0)] for x in marks]
        if min(x.shape[1] for x in marks) < _MIN_ROWS:
            return


def _search(marks: list[np.ndarray], chance: float) -> list[_Found]:
    """Return the best rule of each length that earns its conditions, the longest first."""
    sizes = np.array([x.shape[1] for x in marks])
    beam: list[tuple[int, ...]] = [()]
    line: list[_Found] = []
    for _ in range(_MAX_CONDITIONS):
        counts = [np.array([x[list(rule)].prod(axis=0) for rule in beam]) @ x.T for x in marks]
        evidence, grew = _evidence(counts[0], counts[1], sizes)
        if not line:  # A rule and its opposite tell the same, so prefer the one with fewer rows.
            evidence *= 1 - 1e-3 * (2 * (counts[0] + counts[1]) > sizes.sum())
        leading = np.argpartition(-evidence.ravel(), min(_BEAM_WIDTH, evidence.size - 1))
        leading = leading[:_BEAM_WIDTH][np.argsort(-evidence.flat[leading[:_BEAM_WIDTH]])]
        beam = [(*beam[j // evidence.shape[1]], j % evidence.shape[1]) for j in leading.tolist()]
        best = _Found(beam[0], float(evidence.flat[leading[0]]), bool(grew.flat[leading[0]]))
        if line:
            needed = chance / 2 if len(beam[0]) == 2 else chance
            if best.evidence - line[0].evidence < max(needed, _MIN_GAIN * line[0].evidence):
                break
        line.insert(0, best)
    return line


def _evidence(in_a: np.ndarray, in_b: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the chi-squared of each pair of counts, corrected for continuity, and its sign."""
    n, met = sizes.sum(), (in_a + in_b).astype(float)
    excess = in_b - met * sizes[1] / n
    variance = met * (n - met) * (sizes[0] / n) * (sizes[1] / n) / n
    # Where one sample is much the smaller, a row or two of it would otherwise look like proof.
    return np.maximum(np.abs(excess) - 0.5, 0) ** 2 / (variance + 1), excess > 0


def _confirm(met: np.ndarray, covered: np.ndarray, is_b: np.ndarray, grew: bool) -> float:
    """Return a log p-value that is small only if every condition matters, beyond earlier rules."""
    settings = [np.ones(len(is_b), dtype=bool), ~covered]
    settings += [np.logical_and.reduce(np.delete(met, j, axis=0)) for j in range(len(met))]
    marked = met.all(axis=0)
    cells = [[x & marked & is_b, x & marked, x & is_b, x] for x in settings]
    marked_b, n_marked, n_b, n = np.count_nonzero(cells, axis=2).T
    if not (np.sign(marked_b * n - n_marked * n_b) == (1 if grew else -1)).all():
        return 0.0
    # The direction was fixed beforehand, so one tail suffices.
    return float(fisher_log_pvalues(marked_b, n_marked, n_b, n).max() - np.log(2))


def _describe(conditions: list[Condition], is_b: np.ndarray, pvalue: float) -> Subgroup:
    marked = np.all([each.marks(np.arange(len(is_b))) for each in conditions], axis=0)
    names = tuple(dict.fromkeys(each.column.name for each in conditions))
    shares = (float(marked[side].mean()) for side in (~is_b, is_b))
    return Subgroup(" and ".join(map(str, conditions)), names, next(shares), next(shares), pvalue)
