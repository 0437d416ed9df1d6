"""Find short rules whose share of rows changed on some of the rows, and confirm them on the rest.

Given the first rows the rules are fixed, and so are their shares of the significance level.
Fisher's test on the others is then exact.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from skhomog._compat import Stored
from skhomog._data import Column, tally
from skhomog._rules import Condition, list_conditions
from skhomog._stats import SMALLEST_PVALUE, fisher_log_pvalues

_SEARCH_SHARE = 0.6  # Finding a rule takes more rows than confirming it.
# searched, of each sample. More would slow the search, and can serve to confirm.
_MAX_ROWS = 10_000
_MAX_CELLS = 100_000  # searched, of each sample. Each cell becomes dozens of indicators in memory.
_MAX_COLUMNS = 40  # With more, the limit on cells would leave too few rows.
_SCORE_SCALE = 6  # A candidate that scores so much less gets about a third of the prior weight.
# Of a round's prior weight, shared equally, so that a candidate that was unlucky in the search can
# still be confirmed.
_EVEN_SHARE = 0.2

MIN_ROWS = 10  # of each sample. Fewer leave too few to confirm any rule.
_MAX_SEARCH_ROUNDS = 3  # Each round gives one subgroup at most, and takes a share of the level.
_BEAM_WIDTH = 60  # Wide, since a condition may be weak alone. The cost grows in proportion.
# The rules of one, two and three conditions that go on to be tested. They are few because they
# share the level, and most are pairs, among which the search is unsure.
_N_CANDIDATES = (1, 4, 1)
# A further condition must earn its place: by some of what a search finds by chance, and by a share
# of the evidence, since with many rows the slightest trimming would.
_COSTS = (0, 0.5, 2)  # in logs of the number of conditions
_MIN_GAIN = 0.15  # the share, as above, that keeps slight trimmings out of a rule
# In the unit of _COSTS. A later rule that is weaker would only use up the significance level.
_MIN_LATER_SCORE = 3


@dataclass(frozen=True)
class Subgroup(Stored, stored_as="Subgroup"):
    """A rule, its share of all the rows of each sample, and its adjusted p-value."""

    rule: str
    columns: tuple[Any, ...]
    share_a: float
    share_b: float
    pvalue: float


class Candidate(NamedTuple):
    """A rule's conditions by position, its penalised chi-squared, and whether its share grew."""

    places: tuple[int, ...]
    score: float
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
    indicators = [
        np.array([each.holds(side) for each in conditions], np.float32) for side in searched
    ]
    rounds = list(search_in_rounds(indicators, [each.column.name for each in conditions]))

    unseen, covered = rows[~np.isin(rows, seen)], np.zeros(len(is_b), dtype=bool)
    subgroups = []
    for candidates in rounds:
        confirmed = []
        prior_weights = _prior_weights(candidates) / len(rounds)
        for candidate, prior_weight in zip(candidates, prior_weights, strict=True):
            rule = [conditions[place] for place in candidate.places]
            met = np.array([each.holds(slice(None)) for each in rule])
            pvalue = (
                _confirm(met.take(unseen, axis=1), covered[unseen], is_b[unseen], candidate.grew)
                / prior_weight
            )
            if pvalue <= alpha:
                marked, left = np.logical_and.reduce(met), rows[~covered[rows]]
                counts = np.bincount(is_b[left], marked[left])
                score = rule_score(counts, np.bincount(is_b[left]), len(rule), len(conditions))
                confirmed.append((score, marked, rule, pvalue))
        if confirmed:  # Each is true, so all the rows may choose the strongest.
            _, marked, rule, pvalue = max(confirmed, key=lambda each: each[0])
            subgroups.append(_describe(rule, marked, is_b, pvalue))
            covered |= marked
    return subgroups


def search_in_rounds(indicators: list[np.ndarray], names: list[Any]) -> Iterator[list[Candidate]]:
    """Yield the best rule and the runners-up, then the best among the rows that are left.

    Each sample's ``indicators`` have a line for each condition, and ``names`` gives its column.
    """
    seen: list[set[Any]] = []
    for _ in range(_MAX_SEARCH_ROUNDS):
        candidates = _search(indicators, names)
        best = candidates[0]
        own = {names[place] for place in best.places}
        if not seen:
            yield candidates
        elif best.score < _MIN_LATER_SCORE * np.log(len(names)):
            return
        # What is left of a shift in one column shows in that column again, and in its proxies.
        elif len(own) > 1 and own not in seen:
            yield [best]
        seen.append(own)
        indicators = [x[:, ~x[list(best.places)].all(axis=0)] for x in indicators]
        if min(x.shape[1] for x in indicators) < MIN_ROWS:
            return


def rule_score(counts: Any, sizes: np.ndarray, length: int, n_conditions: int) -> Any:
    """Return the chi-squared statistic of a rule's counts, less a penalty for its length."""
    cost = _COSTS[length - 1] * np.log(n_conditions)
    return _chi_squared(counts, sizes) * (1 - _MIN_GAIN) ** (length - 1) - cost


def strongest_cut(column: Column, is_b: np.ndarray) -> float:
    """Return the evidence of a column's best threshold, category, word or blanks."""
    ranking = tally(np.nan_to_num(column.values, nan=-np.inf), is_b)[1]
    counts = np.array([ranking.negatives, ranking.positives])
    counts = counts if column.categories else counts.cumsum(axis=1)
    if column.words is not None:
        counts = np.hstack([counts, np.array([~is_b, is_b], dtype=float) @ column.words.indicators])
    return float(_chi_squared(counts, np.bincount(is_b)).max())


def _prior_weights(candidates: list[Candidate]) -> np.ndarray:
    by_score = softmax([each.score / _SCORE_SCALE for each in candidates])
    return (1 - _EVEN_SHARE) * by_score + _EVEN_SHARE / len(candidates)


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


def _search(indicators: list[np.ndarray], names: list[Any]) -> list[Candidate]:
    """Return the best rules, of which no two of one length test the same columns."""
    sizes = np.array([x.shape[1] for x in indicators])
    beam: list[tuple[int, ...]] = [()]
    candidates: list[Candidate] = []
    for length, n_candidates in enumerate(_N_CANDIDATES, 1):
        in_a, in_b = (
            np.array([x[list(rule)].prod(axis=0) for rule in beam]) @ x.T for x in indicators
        )
        scores = rule_score((in_a, in_b), sizes, length, len(names))
        # A rule and its opposite are equivalent, so prefer the one with fewer rows.
        scores -= 1e-3 * np.abs(scores) * (2 * (in_a + in_b) > sizes.sum())
        leading = _highest(scores.ravel(), _BEAM_WIDTH)
        beam = [(*beam[j // len(names)], j % len(names)) for j in leading]
        best: dict[frozenset[Any], Candidate] = {}
        for rule, j in zip(beam, leading, strict=True):
            grew = in_b.flat[j] / sizes[1] > in_a.flat[j] / sizes[0]
            candidate = Candidate(rule, scores.flat[j], grew)
            best.setdefault(frozenset(names[place] for place in rule), candidate)
        candidates += [*best.values()][:n_candidates]
    return sorted(candidates, key=lambda each: -each.score)


def _highest(scores: np.ndarray, count: int) -> list[int]:
    """Return the places of the highest scores, in order, and the earliest among equals."""
    last = max(len(scores) - count, 0)
    places = np.flatnonzero(scores >= np.partition(scores, last)[last])
    return places[np.argsort(-scores[places], kind="stable")[:count]].tolist()


def _chi_squared(counts: Any, sizes: np.ndarray) -> Any:
    n, met = sizes.sum(), np.add(*counts, dtype=float)
    variance = met * (n - met) * (sizes[0] / n) * (sizes[1] / n) / n
    # Where one sample is much the smaller, a row or two of it would otherwise look like proof.
    return np.maximum(np.abs(counts[1] - met * sizes[1] / n) - 0.5, 0) ** 2 / (variance + 1)
