"""Run the default scorer under a design that is already chosen."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import indexable

from skhomog._design import Adjusted, Design, Split, forward_splits
from skhomog._seeding import as_generator, seeded_clone, spawn_seeds
from skhomog._tables import Encoded, graft_columns, take_rows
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
    # Only its AUC is read, so the p-value need not be exact.
    held_out = judge_splits(design, [split], sizes, [scores[None]], 0.5, rng, None, "asymptotic")
    learning, rest = split.test, np.delete(np.arange(len(design)), split.test)
    if design.is_nested:
        sides = (learning[design.labels[learning] == sample] for sample in (0, 1))
        learning = np.concatenate([side[:_MAX_LEARNING_ROWS] for side in sides])
    return held_out._replace(score=score), (
        rest,
        learn(AdaptiveRanker(random_state=seeds[1]), learning)(take_rows(X, rest)),
    )


def hold_out_default(
    encoded: Encoded,
    given_columns: list[int],
    design: Design,
    n_splits: int,
    alpha: float,
    rng: np.random.Generator,
) -> HeldOut:
    """Run the test of learned scores, on forward splits of equal size."""
    splits, sizes = forward_splits(design, 1 / (n_splits + 1), n_splits, rng)
    scores = []
    for split in splits:
        score = learn_score(encoded[split.train], design.take(split.train), rng)
        scores.append(score_split(score, encoded, design, split, given_columns))
    return judge_splits(design, splits, sizes, scores, alpha, rng)


def with_given(
    encoded: Encoded, design: Design, rng: np.random.Generator
) -> tuple[Encoded, list[int]]:
    """Add the given columns that the table lacks, and what they leave of the others unexplained.

    Return the positions of the given columns too.
    """
    if design.covariates is None:
        return encoded, []
    copies, width = np.array(design.copies), encoded.values.shape[1]
    given = [*copies[copies >= 0].tolist(), *range(width, width + np.sum(copies < 0))]
    others = np.setdiff1d(np.flatnonzero(~encoded.categorical), given)
    wider = encoded.beside(design.covariates[:, copies < 0], np.array(design.is_level)[copies < 0])
    if isinstance(design, Adjusted) and 0 < len(others) <= _MAX_RESIDUALS:
        scaled = robust_scores(encoded.values[:, others])
        residuals = scaled - design.predict(np.nan_to_num(scaled), rng)
        wider = wider.beside(residuals, np.zeros(len(others), dtype=bool))
    return wider, given


def score_split(
    score: Callable[[Any], np.ndarray], X: Any, design: Design, split: Split, given: list[Any]
) -> np.ndarray:
    """Return a line of held-out scores and, under continuous ``given`` columns, lines of echoes.

    An echo is the score of a row's given columns beside a similar row's others. Echoes show what
    the model makes of the given columns alone, which a regression on few rows would miss.
    """
    own = take_rows(X, split.test)
    if not (isinstance(design, Adjusted) and given):
        return score(own)[None]
    donors = design.donors(split.test, split.train)
    echoes = graft_columns(
        take_rows(X, donors.T.ravel()), take_rows(X, np.tile(split.test, donors.shape[1])), given
    )
    return np.vstack([score(own), score(echoes).reshape(-1, len(split.test))])
