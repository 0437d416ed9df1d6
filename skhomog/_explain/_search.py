"""Beam search for the conjunctions of conditions whose share of rows differs most."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from skhomog._explain._table import Column, tally

MIN_ROWS = 10  # of each sample
_MAX_ROUNDS = 3
_BEAM_WIDTH = 60
_N_RIVALS = (1, 4, 1)  # rules of one, two and three conditions that go on to be tested
# A further condition must earn its place: by some of what a search finds by chance, and by a share
# of the evidence, since with many rows the slightest trimming would.
_COSTS = (0, 0.5, 2)  # in logs of the number of conditions
_MIN_GAIN = 0.15
_LATER_BAR = 3  # in the same unit: a later rule that is weaker would only use up the level


class Found(NamedTuple):
    """The positions of a rule's conditions, its merit, and whether it grew from a to b."""

    places: tuple[int, ...]
    merit: float
    grew: bool


def search_in_rounds(marks: list[np.ndarray], names: list[Any]) -> Iterator[list[Found]]:
    """Yield the best rule and its rivals, then the best among the rows that are left.

    Each sample's ``marks`` have a line for each condition, and ``names`` gives its column.
    """
    seen: list[set[Any]] = []
    for _ in range(_MAX_ROUNDS):
        rivals = _search(marks, names)
        best = rivals[0]
        own = {names[place] for place in best.places}
        if not seen:
            yield rivals
        elif best.merit < _LATER_BAR * np.log(len(names)):
            return
        # What is left of a shift in one column shows in that column again, and in its proxies.
        elif len(own) > 1 and own not in seen:
            yield [best]
        seen.append(own)
        marks = [x[:, ~x[list(best.places)].all(axis=0)] for x in marks]
        if min(x.shape[1] for x in marks) < MIN_ROWS:
            return


def rule_merit(counts: Any, sizes: np.ndarray, length: int, n_conditions: int) -> Any:
    """Return the evidence in each sample's counts, less what the rule's length costs."""
    cost = _COSTS[length - 1] * np.log(n_conditions)
    return _chi_squared(counts, sizes) * (1 - _MIN_GAIN) ** (length - 1) - cost


def strongest_cut(column: Column, is_b: np.ndarray) -> float:
    """Return the evidence of a column's best threshold, level, word or blanks."""
    ranking = tally(np.nan_to_num(column.values, nan=-np.inf), is_b)[1]
    counts = np.array([ranking.negatives, ranking.positives])
    counts = counts if column.levels else counts.cumsum(axis=1)
    if column.words is not None:
        counts = np.hstack([counts, np.array([~is_b, is_b], dtype=float) @ column.words.marks])
    return float(_chi_squared(counts, np.bincount(is_b)).max())


def _search(marks: list[np.ndarray], names: list[Any]) -> list[Found]:
    """Return the best rules, of which no two of one length test the same columns."""
    sizes = np.array([x.shape[1] for x in marks])
    beam: list[tuple[int, ...]] = [()]
    rivals: list[Found] = []
    for length, n_rivals in enumerate(_N_RIVALS, 1):
        in_a, in_b = (np.array([x[list(rule)].prod(axis=0) for rule in beam]) @ x.T for x in marks)
        merits = rule_merit((in_a, in_b), sizes, length, len(names))
        # A rule and its opposite tell the same, so prefer the one with fewer rows.
        merits -= 1e-3 * np.abs(merits) * (2 * (in_a + in_b) > sizes.sum())
        leading = np.argsort(-merits.ravel(), kind="stable")[:_BEAM_WIDTH].tolist()
        beam = [(*beam[j // len(names)], j % len(names)) for j in leading]
        best: dict[frozenset[Any], Found] = {}
        for rule, j in zip(beam, leading, strict=True):
            found = Found(rule, merits.flat[j], in_b.flat[j] / sizes[1] > in_a.flat[j] / sizes[0])
            best.setdefault(frozenset(names[place] for place in rule), found)
        rivals += [*best.values()][:n_rivals]
    return sorted(rivals, key=lambda each: -each.merit)


def _chi_squared(counts: Any, sizes: np.ndarray) -> Any:
    n, met = sizes.sum(), np.add(*counts, dtype=float)
    variance = met * (n - met) * (sizes[0] / n) * (sizes[1] / n) / n
    # Where one sample is much the smaller, a row or two of it would otherwise look like proof.
    return np.maximum(np.abs(counts[1] - met * sizes[1] / n) - 0.5, 0) ** 2 / (variance + 1)
