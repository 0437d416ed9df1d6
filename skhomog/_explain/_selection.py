"""Choose a few columns that tell the samples apart, by score tests in a logistic model."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, log_ndtr, ndtri

from skhomog._data import Column, Kind, as_numbers
from skhomog._rules import SEARCH_SHARES, category_codes, search_cuts
from skhomog._stats import fit_logistic, rank_lines

_KNOTS = (0.15, 0.5, 0.85)  # Quantiles at which a curve may bend: in the middle and in each tail.
# Each takes a degree of freedom, so the rest share one feature of learned odds.
_MAX_CATEGORIES = 30
_N_CROSSED = 3  # leading features of each column of a pair. Their products cost the square of this.
# Of a numeric column, to budget memory: its normal score and that squared, its value, a flag for
# blanks, the knots and the steps.
MAX_FEATURES = 4 + len(_KNOTS) + len(SEARCH_SHARES)

MAX_COLUMNS = 5  # A longer list explains little to a reader, and each step refits the model.
# over all the terms. Strict, since a false driver sends the reader astray.
_FALSE_ENTRY_RATE = 0.01
# Of the evidence so far. With many rows, a model's slightest misfit would let in every proxy.
_MIN_GAIN = 0.03
_MIN_STEP_CHI2 = 12  # About Bonferroni's threshold at 0.01 for the best of a column's 23 steps.
_MAX_STEPS = 2  # Two mark off a range. The smooth features can do the rest.
_RIDGE = 1.0  # Weak on standardised features, but it keeps a fit finite if the samples separate.


class ColumnTerm(NamedTuple):
    """Features that enter together, and steps that enter only if they are significant."""

    places: tuple[int, ...]  # of its columns
    features: np.ndarray  # the smooth ones, and then the steps
    n_smooth: int

    @property
    def smooth(self) -> np.ndarray:
        """The features that enter together."""
        return self.features[:, : self.n_smooth]


def column_term(place: int, column: Column, is_b: np.ndarray, is_first: np.ndarray) -> ColumnTerm:
    """Build a column's features. One that needs the labels takes them from the other half."""
    smooth, steps = [], np.empty((0, len(is_b)))
    if column.kind is Kind.CATEGORY:
        _, codes, counts = np.unique(
            category_codes(column), return_inverse=True, return_counts=True
        )
        smooth += [
            codes == code for code in np.argsort(-counts)[: min(len(counts) - 1, _MAX_CATEGORIES)]
        ]
        if len(counts) > _MAX_CATEGORIES:
            smooth[:0] = _if_predictive(_category_odds(codes, is_b, is_first), is_b)
    elif (present := ~np.isnan(column.values)).any():
        ranks = np.full(len(is_b), 0.5)
        ranks[present] = rank_lines(column.values[present]) / (present.sum() + 1)
        normal, raw = ndtri(ranks), as_numbers(column.values, False, 0)[:, 0]
        smooth += [normal, normal**2, raw, ~present, *(np.abs(ranks - knot) for knot in _KNOTS)]
        cuts = search_cuts(ranks[present])
        steps = (ranks > cuts[:, None]) & present
    if column.words is not None:
        smooth[:0] = _if_predictive(_word_odds(column, is_b, is_first), is_b)
    features = _standardised(np.array(smooth, np.float32).reshape(-1, len(is_b)))
    return ColumnTerm((place,), np.vstack([features, _standardised(steps)]).T, len(features))


def pair_term(first: ColumnTerm, second: ColumnTerm) -> ColumnTerm:
    """Build the products of two columns' leading features."""
    products = first.smooth.T[:_N_CROSSED, None] * second.smooth.T[:_N_CROSSED]
    features = _standardised(products.reshape(-1, products.shape[2]))
    return ColumnTerm(first.places + second.places, features.T, len(features))


def _standardised(lines: np.ndarray) -> np.ndarray:
    """Drop the features that are constant, and standardise the others. Each is a line."""
    lines = lines[lines.min(axis=1) < lines.max(axis=1)].astype(np.float32, copy=False)
    lines -= lines.mean(axis=1, keepdims=True)
    lines /= np.sqrt(np.vecdot(lines, lines) / lines.shape[1])[:, None]
    return lines


def _if_predictive(odds: np.ndarray, is_b: np.ndarray) -> list[np.ndarray]:
    """Drop odds that point the wrong way, as when each id is once in either sample."""
    return [odds] if odds[is_b].mean() > odds[~is_b].mean() else []


def _category_odds(codes: np.ndarray, is_b: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    odds = np.empty(len(codes))
    for half in is_first, ~is_first:
        counts = [np.bincount(codes, side & ~half) for side in (~is_b, is_b)]
        odds[half] = _log_ratios(*counts)[codes[half]]
    return odds


def _word_odds(column: Column, is_b: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    assert column.words is not None
    odds, indicators = np.empty(len(is_b)), column.words.indicators
    for half in is_first, ~is_first:
        counts = [(1.0 * (side & ~half)) @ indicators for side in (~is_b, is_b)]
        odds[half] = (indicators @ _log_ratios(*counts))[half]
    return odds


def _log_ratios(in_a: np.ndarray, in_b: np.ndarray) -> np.ndarray:
    """Return the log of each count's share of b over its share of a, shrunk towards 0."""
    totals = np.array([in_a.sum(), in_b.sum()]) + 1
    prior = 2 / totals.min()
    return np.log((in_b / totals[1] + prior) / (in_a / totals[0] + prior))


class Entry(NamedTuple):
    """A term with the features that it brings, and minus the log of its p-value."""

    term: ColumnTerm
    kept: list[int]  # among the smooth features and then the steps
    neg_log_p: float

    @property
    def features(self) -> np.ndarray:
        """The features, with a line for each row."""
        return self.term.features[:, self.kept]


@dataclass(frozen=True)
class Selection:
    """The rows' labels, and weights that add up to each sample's effective size."""

    is_b: np.ndarray
    weights: np.ndarray

    def choose(self, terms: list[ColumnTerm], takes_first: bool) -> list[Entry]:
        """Select terms forwards, and then try to replace or drop each given the others.

        With ``takes_first``, the first term enters without a test.
        """
        chosen: list[Entry] = []
        least = np.log(len(terms) / _FALSE_ENTRY_RATE)
        while len({j for each in chosen for j in each.term.places}) < MAX_COLUMNS:
            entry = self._best(terms, chosen)
            total = sum(each.neg_log_p for each in chosen)
            bar = max(least, _MIN_GAIN * total) if chosen or not takes_first else -np.inf
            if entry is None or entry.neg_log_p < bar:
                break
            chosen.append(entry)
        least = max(least, _MIN_GAIN * sum(each.neg_log_p for each in chosen))
        for place in reversed(range(len(chosen) - 1)):
            others = chosen[:place] + chosen[place + 1 :]
            entry = self._best(terms, others)
            is_kept = entry is not None and entry.neg_log_p >= least
            chosen[place : place + 1] = [entry] if entry and is_kept else []
        return chosen

    def enter(self, term: ColumnTerm, chosen: list[Entry]) -> list[Entry]:
        """Return a given term with the steps that matter, if it has any features."""
        entry = self._strongest([term], chosen)
        return [entry] if entry else []

    def log_odds(self, entries: list[Entry], rows: np.ndarray | None = None) -> np.ndarray:
        """Fit a model, on the rows in a mask or on all, and score every row."""
        basis = self._basis(entries)
        ridge = np.append(1e-3, np.full(basis.shape[1] - 1, _RIDGE))
        own = slice(None) if rows is None else rows
        slopes = fit_logistic(basis.T[:, own].T, self.is_b[own], ridge, self.weights[own])
        return (basis @ slopes.astype(np.float32)).astype(float)

    def _basis(self, entries: list[Entry]) -> np.ndarray:
        ones = np.ones(len(self.is_b), np.float32)
        return np.vstack([ones, *(each.features.T for each in entries)]).T

    def _best(self, terms: list[ColumnTerm], chosen: list[Entry]) -> Entry | None:
        """Return the strongest term given those chosen. Two chosen columns may also interact."""
        taken = {frozenset(each.term.places) for each in chosen}
        singles = [each.term for each in chosen if len(each.term.places) == 1]
        terms = terms + [pair_term(*pair) for pair in combinations(singles, 2)]
        return self._strongest([x for x in terms if frozenset(x.places) not in taken], chosen)

    def _strongest(self, terms: list[ColumnTerm], chosen: list[Entry]) -> Entry | None:
        if not (terms := [term for term in terms if term.smooth.size]):
            return None
        chances = expit(self.log_odds(chosen))
        root = np.sqrt(self.weights * chances * (1 - chances))
        basis = self._basis(chosen) * root[:, None]
        spread, axes = np.linalg.eigh(basis.T @ basis)
        axes = basis @ (axes[:, spread > 1e-6] / np.sqrt(spread[spread > 1e-6]))
        residuals = self.weights * (self.is_b - chances) / np.maximum(root, 1e-6)
        residuals -= axes @ (axes.T @ residuals)
        parts = [x.astype(np.float32) for x in (root[:, None], axes, residuals)]
        return max((_test(term, *parts) for term in terms), key=lambda entry: entry.neg_log_p)


def _test(term: ColumnTerm, root: np.ndarray, axes: np.ndarray, residuals: np.ndarray) -> Entry:
    """Test a term's first feature, its best single one and all its smooth ones, by Rao's test."""
    scaled, n_smooth = term.features * root, term.n_smooth
    known = axes.T @ scaled
    sums = (residuals @ scaled).astype(float)
    gram = (scaled.T @ scaled).astype(float)
    # The ridge keeps round-off, in a feature that the model already holds, from counting.
    gram += np.diag(_RIDGE + 1e-4 * gram.diagonal()) - known.T @ known

    def joint(places: list[int]) -> float:
        return float(sums[places] @ np.linalg.solve(gram[np.ix_(places, places)], sums[places]))

    singly, kept = sums**2 / gram.diagonal(), list(range(n_smooth))
    neg_log_p = max(
        _neg_log_p(singly[0], 1),
        _neg_log_p(singly.max(), 1) - np.log(len(sums)),
        _neg_log_p(joint(kept), n_smooth),
    )
    for _ in range(_MAX_STEPS if len(sums) > n_smooth else 0):
        slopes = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept])
        left = np.maximum(gram.diagonal() - (gram[kept] * slopes).sum(axis=0), _RIDGE)
        gains = (sums - sums[kept] @ slopes) ** 2 / left
        if gains.max() <= _MIN_STEP_CHI2:
            break
        kept.append(int(gains.argmax()))
    if n_steps := len(kept) - n_smooth:
        neg_log_p = max(neg_log_p, _neg_log_p(joint(kept), len(kept)) - n_steps * np.log(len(sums)))
    return Entry(term, kept, neg_log_p)


def _neg_log_p(chi2: float, freedom: int) -> float:
    """Return minus the log of a chi-squared tail, by its leading term where that underflows."""
    if (tail := chdtrc(freedom, chi2)) > 1e-300:
        return float(-np.log(tail))
    return float(-log_ndtr(-np.sqrt(chi2)) - (freedom - 1) / 2 * (1 + np.log(chi2 / freedom)))
