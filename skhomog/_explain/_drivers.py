"""Find the few columns that account for a shift: given them, the others tell little more."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from skhomog._compat import Stored
from skhomog._data import Column, Kind
from skhomog._design import Design
from skhomog._explain._columns import ColumnFinding
from skhomog._explain._joint import JointFinding
from skhomog._explain._selection import MAX_FEATURES, Entry, Selection, column_term, pair_term
from skhomog._explain._subgroups import strongest_cut
from skhomog._rules import Sampling, category_codes
from skhomog._stats import rank_lines, weighted_auc

# Each step of the selection tests them all, and drivers are among the leaders.
_MAX_CANDIDATES = 60
_MAX_CELLS = 6_000_000  # of features: 24 MB in single precision, which every step reads
_MAX_ROWS = 20_000  # of each sample. More would slow every fit, and barely sharpen an AUC.

# Columns that did not change themselves are tried only if those that did explain too little. Else
# one spoiled column would bring in every other that it used to go with.
_MAX_PVALUE = 0.1  # Lenient, since it is already adjusted for the number of columns.
_MIN_EXPLAINED = 0.5  # Below it, most of the shift lies elsewhere.
_MIN_WIDER_GAIN = 0.2  # The wider search has more to choose from, so it must win clearly.

_NO_GAIN = 0.005  # Half a percent of the shift is no reason to list another column.
_MIN_Z = 4  # A share of an AUC that is nearer to one half would be mostly noise.
_MIN_ASSOCIATION = 0.95  # Columns so closely related stand in for each other: either may lead.
_MAX_ASSOCIATION_ROWS = 2000  # Enough to estimate so strong an association, and cheap to rank.


@dataclass(frozen=True)
class Driver(Stored, stored_as="Driver"):
    """A column, the share of the shift that it and those before it explain, and its stand-ins."""

    column: Any
    explained: float
    near_copies: Sequence[Any]


def find_drivers(
    columns: list[Column],
    findings: list[ColumnFinding],
    joint: list[JointFinding],
    design: Design,
    scored: tuple[np.ndarray, np.ndarray],
    rng: np.random.Generator,
) -> list[Driver]:
    """Choose the drivers, and compare their AUC with that of the held-out scores in ``scored``."""
    place_of = {column.name: place for place, column in enumerate(columns)}
    ranked = sorted(findings, key=lambda each: (each.pvalue, -each.auc))[:_MAX_CANDIDATES]
    changed = [place_of[x.column] for x in ranked if x.differs or x.pvalue <= _MAX_PVALUE]
    pairs = [[place_of[name] for name in each.columns] for each in joint]
    everything = [*dict.fromkeys([*(place_of[x.column] for x in ranked), *chain(*pairs)])]
    scores = np.full(len(design), np.nan)
    scores[scored[0]] = scored[1]

    explained = _select_drivers(columns, changed, [], True, design, scores, rng)
    share = np.nan_to_num([0, *explained.values()]).max()
    if share < _MIN_EXPLAINED and (pairs or len(changed) < len(everything)):
        wider = _select_drivers(columns, everything, pairs, False, design, scores, rng)
        if not explained or np.nan_to_num([0, *wider.values()]).max() > share + _MIN_WIDER_GAIN:
            explained = wider
    few = rng.permutation(len(design))[:_MAX_ASSOCIATION_ROWS]
    compared = {*explained, *changed, *chain(*pairs)} if changed else everything
    return _with_near_copies(
        explained, {j: columns[j].take(few) for j in everything if j in compared}
    )


def select_terms(
    columns: list[Column],
    is_b: np.ndarray,
    weights: np.ndarray,
    is_first: np.ndarray,
    rng: np.random.Generator,
) -> tuple[list[Any], list[np.ndarray]]:
    """Return the names of a few columns that account for a shift, and their features."""
    order = np.argsort([-strongest_cut(column, is_b) for column in columns], kind="stable")
    places = order[:_MAX_CANDIDATES].tolist()
    rows = _draw_rows(is_b, len(places), rng)
    terms = [column_term(j, columns[j].take(rows), is_b[rows], is_first[rows]) for j in places]
    chosen = Selection(is_b[rows], weights[rows]).choose(terms, takes_first=False)
    used = list(dict.fromkeys(place for entry in chosen for place in entry.term.places))
    whole = {j: column_term(j, columns[j], is_b, is_first) for j in used}
    selection = Selection(is_b, weights)
    refitted: list[Entry] = []
    for entry in chosen:
        parts = [whole[j] for j in entry.term.places]
        refitted += selection.enter(pair_term(*parts) if parts[1:] else parts[0], refitted)
    features = [np.hstack([entry.features for entry in refitted])] if refitted else []
    return [columns[j].name for j in used], features


def _select_drivers(
    columns: list[Column],
    places: list[int],
    pairs: list[list[int]],
    are_changed: bool,
    design: Design,
    scores: np.ndarray,
    rng: np.random.Generator,
) -> dict[int, float]:
    """Choose among some columns and pairs, and return the cumulative share that each explains."""
    if not places:
        return {}
    rows, clusters = _draw_rows(design.is_b, len(places), rng), design.clusters
    is_first = rng.permutation(len(design)) % 2 == 0
    is_first, is_b = is_first[rows if clusters is None else clusters[rows]], design.is_b[rows]
    terms = {j: column_term(j, columns[j].take(rows), is_b, is_first) for j in places}
    crossed = [pair_term(terms[x[0]], terms[x[-1]]) for x in pairs if len(x) > 1]
    selection = Selection(is_b, _effective_weights(Sampling.of(design), rows))
    # A column whose own test rejected needs no second proof, which few subjects could not give.
    chosen = selection.choose([*terms.values(), *crossed], takes_first=are_changed)

    explained: dict[int, float] = {}
    shares = []
    for entry, share in zip(
        chosen, _explained(selection, chosen, is_first, scores[rows]), strict=True
    ):
        # What an interaction of earlier columns adds goes to the latest.
        new = [place for place in entry.term.places if place not in explained]
        explained |= dict.fromkeys(new or [*explained][-1:], share)
        shares.append(share)
    # Columns that add nothing on unseen rows are no help to a reader.
    kept = next(
        (j for j, share in enumerate(shares) if share >= shares[-1] - _NO_GAIN), len(shares)
    )
    used = {place for entry in chosen[: kept + 1] for place in entry.term.places}
    return {place: share for place, share in explained.items() if place in used}


def _draw_rows(is_b: np.ndarray, n_columns: int, rng: np.random.Generator) -> np.ndarray:
    n_rows = min(_MAX_ROWS, _MAX_CELLS // (2 * MAX_FEATURES * n_columns))
    return np.concatenate([rng.permutation(np.flatnonzero(x))[:n_rows] for x in (~is_b, is_b)])


def _effective_weights(sampling: Sampling, rows: np.ndarray) -> np.ndarray:
    """Scale some rows' weights so that each sample's add up to at most its effective size."""
    if sampling.weights is None:
        return np.ones(len(rows))
    weights, labels = sampling.weights[rows], sampling.is_b[rows].astype(int)
    sizes = np.minimum(sampling.sizes, np.bincount(labels))
    return weights * (sizes / np.bincount(labels, weights).clip(1e-300))[labels]


def _explained(
    selection: Selection, chosen: list[Entry], is_first: np.ndarray, scores: np.ndarray
) -> list[float]:
    """Return the growing models' AUCs above one half, as shares of the best known."""
    is_b = selection.is_b

    def excess(values: np.ndarray) -> float:
        halves = [half & ~np.isnan(scores) for half in (is_first, ~is_first)]
        return (
            float(np.mean([_auc(values[x], is_b[x], selection.weights[x]) for x in halves])) - 0.5
        )

    excesses = []
    for stop in range(1, len(chosen) + 1):
        folds = (selection.log_odds(chosen[:stop], half) for half in (~is_first, is_first))
        excesses.append(excess(np.where(is_first, *folds)))
    best = max([excess(scores), *excesses])
    sizes = np.bincount(is_b, selection.weights * ~np.isnan(scores), minlength=2).clip(1)
    # Under the null, an AUC has a variance of about (1 / n + 1 / m) / 12.
    is_measured = best > _MIN_Z * np.sqrt((1 / sizes).sum() / 12)
    return (np.maximum.accumulate(excesses).clip(0) / (best if is_measured else np.nan)).tolist()


def _auc(scores: np.ndarray, is_b: np.ndarray, weights: np.ndarray) -> float:
    totals = np.bincount(is_b, weights, minlength=2)
    return weighted_auc(scores, is_b, weights / totals[1 * is_b], None)[0] if totals.all() else 0.5


def _with_near_copies(explained: dict[int, float], columns: dict[int, Column]) -> list[Driver]:
    """List the drivers. One that is a near copy of an earlier one is folded into it."""
    drivers: dict[int, Driver] = {}
    for place, share in explained.items():
        own = columns[place]
        copies = [j for j, other in columns.items() if j != place and _are_alike(own, other)]
        if (earlier := next((j for j in drivers if j in copies), None)) is None:
            drivers[place] = Driver(own.name, share, tuple(columns[j].name for j in copies))
        elif earlier == [*drivers][-1]:
            drivers[earlier] = Driver(columns[earlier].name, share, drivers[earlier].near_copies)
    return list(drivers.values())


def _are_alike(first: Column, second: Column) -> bool:
    """Tell whether two columns have nearly the same ranks, or nearly determine each other."""
    if Kind.CATEGORY not in (first.kind, second.kind):
        present = ~np.isnan(first.values), ~np.isnan(second.values)
        both = present[0] & present[1]
        if both.sum() < max(_MIN_ASSOCIATION * (present[0] | present[1]).sum(), 3):
            return False
        x, y = (rank_lines(each.values[both]) - (both.sum() + 1) / 2 for each in (first, second))
        return bool(abs(x @ y) > _MIN_ASSOCIATION * np.sqrt((x @ x) * (y @ y)))
    x, y = (
        np.unique(category_codes(each) if each.categories else each.values, return_inverse=True)[1]
        for each in (first, second)
    )
    return min(_goodman_kruskal_lambda(x, y), _goodman_kruskal_lambda(y, x)) > _MIN_ASSOCIATION


def _goodman_kruskal_lambda(known: np.ndarray, unknown: np.ndarray) -> float:
    """Return the share of wrong guesses of one code that knowing the other code prevents."""
    cells, counts = np.unique(known * (unknown.max() + 1) + unknown, return_counts=True)
    best = np.zeros(known.max() + 1)
    np.maximum.at(best, cells // (unknown.max() + 1), counts)
    commonest = np.bincount(unknown).max()
    return float((best.sum() - commonest) / max(len(known) - commonest, 1))
