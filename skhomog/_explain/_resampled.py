"""Test each column on the design's own labellings, where counts have no simple law."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skhomog._design import Design, Units, standardised_sums, sum_tails
from skhomog._explain._aspects import Aspect, Case, Sign
from skhomog._explain._contrasts import (
    LOCATION_WEIGHT,
    MISSING_WEIGHT,
    WORDS_WEIGHT,
    value_contrasts,
)
from skhomog._explain._table import Column, tally
from skhomog._tables import Kind
from skhomog.stats import SMALLEST_PVALUE, robust_scores, weighted_ranks

MAX_UNITS = 500  # Every column meets thousands of labellings, which must stay cheap.
_MAX_SETS = 40  # levels or words of one column, the most common
_LABELLINGS = (1999, 9999)  # Below their floor, Hoeffding's bound takes over.


class Marks(NamedTuple):
    """Features of every row that speak to one aspect of a column, and share its weight."""

    aspect: Aspect
    weight: float
    features: np.ndarray
    bounds: np.ndarray | None = None


def examine_resampled(
    columns: list[Column], design: Design, alpha: float, rng: np.random.Generator
) -> list[Case]:
    """Return each column's case. Its p-value is that of its strongest feature, among all of its."""
    drawn = design.drawn
    units, is_b = design.take(drawn).units(rng, MAX_UNITS), design.is_b[drawn]
    cases = [Case(marginal_auc(column, design.is_b), is_testable=False) for column in columns]
    if not len(units):
        return cases
    sums: list[list[np.ndarray]] = [[] for _ in columns]
    weights: list[list[float]] = [[] for _ in columns]
    signs: list[list[Sign]] = [[] for _ in columns]
    for place, column in enumerate(each.take(drawn) for each in columns):
        for marks in _column_marks(column, is_b):
            own = standardised_sums(units, marks.features)
            kept = np.flatnonzero(own.any(axis=0))
            sums[place].append(own[:, kept])
            weights[place] += [marks.weight / max(len(kept), 1)] * len(kept)
            signs[place] += _blank_signs(marks, kept, column, is_b)
    return judge_cases(cases, list(map(np.hstack, sums)), weights, signs, units, alpha, rng)


def judge_cases(
    cases: list[Case],
    sums: list[np.ndarray],
    weights: list[list[float]],
    signs: list[list[Sign]],
    units: Units,
    alpha: float,
    rng: np.random.Generator,
) -> list[Case]:
    """Fill in the cases, given a weight and a blank sign for each feature of each column."""
    tested = [place for place, own in enumerate(weights) if own]
    if not tested:
        return cases
    handicaps = [np.log(sum(weights[place]) / np.array(weights[place])) for place in tested]
    n_labellings = int(np.clip(10 * len(tested) / alpha, *_LABELLINGS))
    tails = sum_tails(units, [sums[place] for place in tested], handicaps, n_labellings, rng)
    for place, z, pvalue, handicap in zip(tested, tails.z, tails.at_least, handicaps, strict=True):
        strength = z**2 / 2 - handicap
        # The strongest feature has the column's p-value, and the others one as much weaker.
        logs = np.log(max(pvalue, SMALLEST_PVALUE)) + (strength.max() - strength)
        best = {signs[place][j].aspect: j for j in np.argsort(strength, kind="stable")}
        cases[place].is_testable = True
        cases[place].signs = [
            signs[place][j]._replace(log_pvalue=float(logs[j]), direction=int(np.sign(z[j])))
            for j in best.values()
        ]
    return cases


def _column_marks(column: Column, is_b: np.ndarray) -> Iterator[Marks]:
    values = column.values
    present = ~np.isnan(values)
    yield Marks(Aspect.MISSING, MISSING_WEIGHT, column.is_missing[:, None])
    if column.words is not None:
        yield Marks(Aspect.WORDS, WORDS_WEIGHT, column.words.marks[:, :_MAX_SETS].toarray())
    distinct, ranking = tally(values, is_b)
    if len(distinct) < 2:
        return

    def among_present(features: np.ndarray) -> np.ndarray:
        """Centre features, so that a change in the missing rate alone does not move them."""
        return np.where(present[:, None], features - features[present].mean(axis=0), 0)

    if column.levels is None and (len(distinct) > 2 or column.kind is Kind.PROSE):
        ranks = weighted_ranks(np.where(present, values, distinct[0]), 1.0 * present)
        # Values keep the small gaps within pairs, and ranks withstand wild values.
        places = np.column_stack([ranks, robust_scores(values[:, None])])
        yield Marks(Aspect.LOCATION, LOCATION_WEIGHT, among_present(places))
    if column.kind is Kind.PROSE:
        return
    for contrast in value_contrasts(column, distinct, ranking):
        if contrast.bounds is None:
            counts = np.append(ranking.positives + ranking.negatives, 0)
            inside = counts[distinct.searchsorted(values), None] > 1
        else:
            low, high = contrast.bounds[:, :_MAX_SETS]
            inside = (low <= values[:, None]) & (values[:, None] <= high)
        features = among_present(inside.astype(np.float32))
        yield Marks(contrast.aspect, contrast.weight, features, contrast.bounds)


def _blank_signs(marks: Marks, kept: np.ndarray, column: Column, is_b: np.ndarray) -> list[Sign]:
    aucs = np.full(marks.features.shape[1], 0.5)
    if marks.aspect is not Aspect.LOCATION:
        in_a, in_b = column.shares(marks.features, is_b)
        aucs += np.abs(in_b - in_a) / 2
    signs = [Sign(marks.aspect, 0.0, float(aucs[j])) for j in kept]
    if marks.bounds is None:
        return signs
    pairs = zip(signs, marks.bounds.T[kept].tolist(), strict=True)
    return [sign._replace(bounds=tuple(bounds)) for sign, bounds in pairs]


def marginal_auc(column: Column, is_b: np.ndarray) -> float:
    """Return how well a column's order, or the shares of its common levels, tell the samples."""
    distinct, ranking = column.tally(is_b)
    in_a, in_b = (
        x / column.totals(is_b)[k] for k, x in enumerate((ranking.negatives, ranking.positives))
    )
    if column.levels is not None:
        return 0.5 + float(np.abs(in_b - in_a)[distinct < _MAX_SETS].max(initial=0)) / 2
    shift = in_b @ (in_a.cumsum() - in_a / 2) - in_a.sum() * in_b.sum() / 2
    return 0.5 + abs(float(shift)) + abs(float(in_a.sum() - in_b.sum())) / 2
