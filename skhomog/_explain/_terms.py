"""Features through which a column, or a pair of columns, can enter a logistic model."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from skhomog._explain._rules import level_codes
from skhomog._explain._table import Column
from skhomog._tables import Kind
from skhomog.stats import robust_scores

_KNOTS = (0.15, 0.5, 0.85)  # quantiles
_CUTS = (0.01, 0.025, *np.linspace(0.05, 0.95, 19), 0.975, 0.99)
_MAX_LEVELS = 30  # with a feature each
_N_CROSSED = 3  # features of each column of a pair
MAX_FEATURES = 4 + len(_KNOTS) + len(_CUTS)


class Term(NamedTuple):
    """Features that enter together, and steps of which only the telling ones do."""

    places: tuple[int, ...]  # of its columns
    smooth: np.ndarray
    steps: np.ndarray


def column_term(place: int, column: Column, is_b: np.ndarray, is_first: np.ndarray) -> Term:
    """Build a column's features. One that needs the labels takes them from the other half."""
    smooth, steps = [], np.empty((len(is_b), 0))
    if column.kind is Kind.LEVEL:
        _, codes, counts = np.unique(level_codes(column), return_inverse=True, return_counts=True)
        smooth += [
            codes == code for code in np.argsort(-counts)[: min(len(counts) - 1, _MAX_LEVELS)]
        ]
        if len(counts) > _MAX_LEVELS:
            smooth[:0] = _if_telling(_level_odds(codes, is_b, is_first), is_b)
    elif (present := ~np.isnan(column.values)).any():
        ranks = np.full(len(is_b), 0.5)
        ranks[present] = rankdata(column.values[present]) / (present.sum() + 1)
        normal, raw = ndtri(ranks), np.nan_to_num(robust_scores(column.values[:, None])[:, 0])
        smooth += [normal, normal**2, raw, ~present, *(np.abs(ranks - knot) for knot in _KNOTS)]
        cuts = np.unique(np.quantile(ranks[present], _CUTS, method="lower"))
        steps = (ranks[:, None] > cuts) & present[:, None]
    if column.words is not None:
        smooth[:0] = _if_telling(_word_odds(column, is_b, is_first), is_b)
    return Term(
        (place,), _standardised(np.array(smooth).reshape(-1, len(is_b)).T), _standardised(steps)
    )


def pair_term(first: Term, second: Term) -> Term:
    """Build the products of two columns' leading features."""
    products = first.smooth[:, :_N_CROSSED, None] * second.smooth[:, None, :_N_CROSSED]
    smooth = _standardised(products.reshape(len(products), -1))
    return Term(first.places + second.places, smooth, smooth[:, :0])


def _standardised(features: np.ndarray) -> np.ndarray:
    features = features.astype(np.float32, order="F")
    features = features[:, np.ptp(features, axis=0) > 0]
    features -= features.mean(axis=0)
    return features / np.sqrt(np.einsum("ij,ij->j", features, features) / len(features))


def _if_telling(odds: np.ndarray, is_b: np.ndarray) -> list[np.ndarray]:
    """Drop odds that point the wrong way, as when each id is once in either sample."""
    return [odds] if odds[is_b].mean() > odds[~is_b].mean() else []


def _level_odds(codes: np.ndarray, is_b: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    odds = np.empty(len(codes))
    for half in is_first, ~is_first:
        counts = [np.bincount(codes, side & ~half) for side in (~is_b, is_b)]
        odds[half] = _log_ratios(*counts)[codes[half]]
    return odds


def _word_odds(column: Column, is_b: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    assert column.words is not None
    odds, marks = np.empty(len(is_b)), column.words.marks
    for half in is_first, ~is_first:
        counts = [(1.0 * (side & ~half)) @ marks for side in (~is_b, is_b)]
        odds[half] = (marks @ _log_ratios(*counts))[half]
    return odds


def _log_ratios(in_a: np.ndarray, in_b: np.ndarray) -> np.ndarray:
    """Return the log of each count's share of b over its share of a, shrunk towards 0."""
    totals = np.array([in_a.sum(), in_b.sum()]) + 1
    prior = 2 / totals.min()
    return np.log((in_b / totals[1] + prior) / (in_a / totals[0] + prior))
