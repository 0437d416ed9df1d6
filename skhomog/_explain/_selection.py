"""Choose a few terms that tell the samples apart, by score tests in a logistic model."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, log_ndtr

from skhomog._explain._terms import Term, pair_term
from skhomog.stats import fit_logistic

MAX_COLUMNS = 5
_FALSE_ENTRY_RATE = 0.01
# Of the evidence so far. With many rows, a model's slightest misfit would let in every proxy.
_MIN_GAIN = 0.03
_MIN_STEP_CHI2 = 12
_MAX_STEPS = 2
_RIDGE = 1.0


class Entry(NamedTuple):
    """A term with the features that it brings, and minus the log of its p-value."""

    term: Term
    kept: list[int]  # among the smooth features and then the steps
    surprise: float

    @property
    def features(self) -> np.ndarray:
        """The features, with a line for each row."""
        return np.hstack([self.term.smooth, self.term.steps])[:, self.kept]


@dataclass(frozen=True)
class Selection:
    """The rows' labels, and weights that add up to what each sample is worth."""

    is_b: np.ndarray
    weights: np.ndarray

    def choose(self, terms: list[Term], takes_first: bool) -> list[Entry]:
        """Add terms one by one, the first perhaps on trust. Then let each be ousted or dropped."""
        chosen: list[Entry] = []
        least = np.log(len(terms) / _FALSE_ENTRY_RATE)
        while len({j for each in chosen for j in each.term.places}) < MAX_COLUMNS:
            entry = self._best(terms, chosen)
            total = sum(each.surprise for each in chosen)
            bar = max(least, _MIN_GAIN * total) if chosen or not takes_first else -np.inf
            if entry is None or entry.surprise < bar:
                break
            chosen.append(entry)
        least = max(least, _MIN_GAIN * sum(each.surprise for each in chosen))
        for place in reversed(range(len(chosen) - 1)):
            others = chosen[:place] + chosen[place + 1 :]
            entry = self._best(terms, others)
            is_kept = entry is not None and entry.surprise >= least
            chosen[place : place + 1] = [entry] if entry and is_kept else []
        return chosen

    def enter(self, term: Term, chosen: list[Entry]) -> list[Entry]:
        """Return a given term with the steps that matter, if it has any features."""
        entry = self._strongest([term], chosen)
        return [entry] if entry else []

    def log_odds(self, entries: list[Entry], rows: np.ndarray | None = None) -> np.ndarray:
        """Fit a model, on the rows in a mask or on all, and score every row."""
        basis = self._basis(entries)
        weights = self.weights if rows is None else self.weights * rows
        ridge = np.append(1e-3, np.full(basis.shape[1] - 1, _RIDGE))
        return basis @ fit_logistic(basis, self.is_b, ridge, weights)

    def _basis(self, entries: list[Entry]) -> np.ndarray:
        return np.hstack([np.ones((len(self.is_b), 1)), *(each.features for each in entries)])

    def _best(self, terms: list[Term], chosen: list[Entry]) -> Entry | None:
        """Return the strongest term given those chosen. Two chosen columns may also interact."""
        taken = {frozenset(each.term.places) for each in chosen}
        singles = [each.term for each in chosen if len(each.term.places) == 1]
        terms = terms + [pair_term(*pair) for pair in combinations(singles, 2)]
        return self._strongest([x for x in terms if frozenset(x.places) not in taken], chosen)

    def _strongest(self, terms: list[Term], chosen: list[Entry]) -> Entry | None:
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
        return max((_test(term, *parts) for term in terms), key=lambda entry: entry.surprise)


def _test(term: Term, root: np.ndarray, axes: np.ndarray, residuals: np.ndarray) -> Entry:
    """Test a term's first feature, its best single one and all its smooth ones, by Rao's test."""
    features = np.hstack([term.smooth, term.steps])
    scaled, n_smooth = features * root, term.smooth.shape[1]
    known = axes.T @ scaled
    sums = (residuals @ scaled).astype(float)
    gram = (scaled.T @ scaled).astype(float)
    # The ridge keeps round-off, in a feature that the model already holds, from counting.
    gram += np.diag(_RIDGE + 1e-4 * gram.diagonal()) - known.T @ known

    def joint(places: list[int]) -> float:
        return float(sums[places] @ np.linalg.solve(gram[np.ix_(places, places)], sums[places]))

    singly, kept = sums**2 / gram.diagonal(), list(range(n_smooth))
    surprise = max(
        _surprise(singly[0], 1),
        _surprise(singly.max(), 1) - np.log(len(sums)),
        _surprise(joint(kept), n_smooth),
    )
    for _ in range(_MAX_STEPS if term.steps.size else 0):
        slopes = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept])
        left = np.maximum(gram.diagonal() - (gram[kept] * slopes).sum(axis=0), _RIDGE)
        gains = (sums - sums[kept] @ slopes) ** 2 / left
        if gains.max() > _MIN_STEP_CHI2:
            kept.append(int(gains.argmax()))
    n_steps = len(kept) - n_smooth
    whole = _surprise(joint(kept), len(kept)) - n_steps * np.log(len(sums))
    return Entry(term, kept, max(surprise, whole))


def _surprise(chi2: float, freedom: int) -> float:
    """Return minus the log of a chi-squared tail, by its leading term where that underflows."""
    if (tail := chdtrc(freedom, chi2)) > 1e-300:
        return float(-np.log(tail))
    return float(-log_ndtr(-np.sqrt(chi2)) - (freedom - 1) / 2 * (1 + np.log(chi2 / freedom)))
