"""Run the default scorer under a design that is already chosen."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import indexable

from skhomog._design import Adjusted, Design, forward_splits
from skhomog._seeding import as_generator, seeded_clone, spawn_seeds
from skhomog._tables import Encoded, Table, take_rows
from skhomog.homogeneity._held_out import HeldOut, judge_splits
from skhomog.homogeneity._learning import fit_scorer
from skhomog.ranking import AdaptiveRanker, learn_score
from skhomog.stats import robust_scores

# Of each sample. The second model only points to rows, so it need not cost as much as the first.
_MAX_LEARNING_ROWS = 4000
_MAX_RESIDUALS = 100  # Past this many columns, what the given ones predict is left to the views.


def score_both_halves(
    X: Any, design: Design, rng: np.random.Generator
) -> tuple[HeldOut, tuple[np.ndarray, np.ndarray]]:
    """Return a one-split test of the default scorer, and the other rows' positions and scores.

    The two halves' AUCs are dependent, so only the test's own half may be used for inference.
    """
    seeds = spawn_seeds(rng, 2)
    X, rng = indexable(X)[0], as_generator(seeds[0])
    (split,), sizes = forward_splits(design, 0.5, 1, rng)

    def learn(ranker: AdaptiveRanker, rows: np.ndarray) -> Callable[[Any], np.ndarray]:
        return fit_scorer(ranker, X, design, np.arange(2), rows, None, {}, 0)[0].decision_function

    score = learn(seeded_clone(AdaptiveRanker(), spawn_seeds(rng, 1)[0]), split.train)
    scores = score(take_rows(X, split.test))
    held_out = judge_splits(design, [split], sizes, [scores], 0.5, rng)._replace(score=score)
    learning, rest = split.test, np.delete(np.arange(len(design)), split.test)
    if design.is_nested:
        sides = (learning[design.labels[learning] == sample] for sample in (0, 1))
        learning = np.concatenate([side[:_MAX_LEARNING_ROWS] for side in sides])
    return held_out, (
        rest,
        learn(AdaptiveRanker(random_state=seeds[1]), learning)(take_rows(X, rest)),
    )


def hold_out_default(
    encoded: Encoded, design: Design, n_splits: int, alpha: float, rng: np.random.Generator
) -> HeldOut:
    """Run the test of learned scores, on forward splits of equal size."""
    splits, sizes = forward_splits(design, 1 / (n_splits + 1), n_splits, rng)
    scores = [
        learn_score(encoded[rows], design.take(rows), rng)(encoded[test]) for rows, test in splits
    ]
    return judge_splits(design, splits, sizes, scores, alpha, rng)


def with_given(
    encoded: Encoded, design: Design, copies: dict[int, int], rng: np.random.Generator
) -> Encoded:
    """Add the given columns that the table lacks, and what they leave of the others unexplained.

    ``copies`` maps the given columns that the table has to their positions in it.
    """
    if design.covariates is None:
        return encoded
    absent = np.delete(np.arange(len(design.is_level)), list(copies))
    others = np.setdiff1d(np.flatnonzero(~encoded.categorical), list(copies.values()))
    wider = encoded.beside(design.covariates[:, absent], np.array(design.is_level)[absent])
    if not (isinstance(design, Adjusted) and 0 < len(others) <= _MAX_RESIDUALS):
        return wider
    scaled = robust_scores(encoded.values[:, others])
    residuals = scaled - design.predict(np.nan_to_num(scaled), rng)
    return wider.beside(residuals, np.zeros(len(others), dtype=bool))


def find_copies(table: Table, design: Design) -> dict[int, int]:
    """Map each given column that is in the table too to its position there."""
    if design.covariates is None:
        return {}
    start = table.values[:20]
    return {
        own: int(position)
        for own, given in enumerate(design.covariates.T)
        for position in np.flatnonzero(np.isclose(start.T, given[:20], equal_nan=True).all(axis=1))
        if np.array_equal(table.values[:, position], given, equal_nan=True)
    }
