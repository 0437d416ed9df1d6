"""Run the default estimator under a design that is already chosen."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from skhomog._data import Encoded, Samples, Table, TableEncoder, graft_columns, take_rows
from skhomog._design import Design, Split, forward_splits, plain_design, split_rows
from skhomog._features import SummedTable
from skhomog._stats import robust_scores
from skhomog._utils import seeded_clone, spawn_seeds
from skhomog.homogeneity._base import Run
from skhomog.homogeneity._held_out import HeldOut, average_repeats, judge_splits
from skhomog.homogeneity._learning import fit_estimator
from skhomog.ranking import AdaptiveRanker, Blend, learn_from_sums, learn_score

# Of each sample. Past the second, one split gives a precise AUC, and the other model only points to
# rows, so it need not cost as much.
_MAX_LEARNING_ROWS = (25_000, 4000)
# Twelve rounds take the AUC's spread over seeds to about a quarter. More rows need fewer.
_MAX_ROUNDS = 12
_ROUND_ROWS, _ROUND_CELLS = 3600, 500_000  # over all the rounds, which bounds their time
_MIN_SUMMED_ROWS = 20  # of each sample. From half of fewer, only a shift may be learned.
_MAX_RESIDUALS = 100  # Past so many columns, what the given ones predict is left to feature maps.


class _Half(NamedTuple):
    """A model of one half of the rows, and its scores of the rest."""

    split: Split
    rest: np.ndarray
    scores: np.ndarray
    score: Callable[[Any], np.ndarray]
    is_whole: bool  # It learned from as many rows as the first model, so its AUC counts.


def score_halves(
    samples: Samples, run: Run, rng: np.random.Generator
) -> tuple[HeldOut, list[tuple[np.ndarray, np.ndarray]]]:
    """Score each half of the rows by a default model of the other, many times if they are few.

    Return the first half, with the mean AUC of all, and the positions and scores of each. They
    depend on each other, so only the first may be used for further inference.
    """
    design, n_columns = run.design, max(len(samples.columns), 1)
    n_rounds = min(_ROUND_ROWS // len(design), _ROUND_CELLS // (len(design) * n_columns))
    if run.summed and min(samples.sizes) >= _MIN_SUMMED_ROWS:
        halves = _learn_from_sums(samples.require_table(), run.summed, design, rng)
    else:
        halves = _learn_afresh(samples.rows, design, rng)
    judged, blocks = [], []
    for half in islice(halves, 2 * int(np.clip(n_rounds, 1, _MAX_ROUNDS))):
        blocks.append((half.rest, half.scores))
        if half.is_whole:  # Only its AUC is read, so the p-value need not be exact.
            scores, sizes = np.empty(len(design)), list(map(len, half.split))
            scores[half.rest] = half.scores
            held = [scores[half.split.test][None]]
            held_out = judge_splits(design, [half.split], sizes, held, 0.5, rng, None, "asymptotic")
            judged.append(held_out._replace(score=half.score))
    return judged[0]._replace(result=average_repeats([x.result for x in judged])), blocks


def _learn_afresh(X: Any, design: Design, rng: np.random.Generator) -> Iterator[_Half]:
    """Yield models of the two halves of one random split after another."""

    def learn(split: Split, rest: np.ndarray, is_whole: bool) -> _Half:
        score = _fit_default(X, design, split.train, rng).decision_function
        return _Half(split, rest, score(take_rows(X, rest)), score, is_whole)

    while True:
        (split,), _ = forward_splits(design, 0.5, 1, rng)
        first, second = map(partial(_limit_rows, design), split, _MAX_LEARNING_ROWS)
        yield learn(Split(first, split.test), split.test, True)
        rest = np.delete(np.arange(len(design)), split.test)
        yield learn(Split(second, split.train), rest, len(second) == len(split.test))


def _learn_from_sums(
    table: Table, summed: SummedTable, design: Design, rng: np.random.Generator
) -> Iterator[_Half]:
    """Do the same from the test's own sums. Trees are tried again only while they are of use."""
    encoder, members, has_trees = TableEncoder(table), summed.units.members[0], True

    def learn(places: np.ndarray, rest: np.ndarray, most: int) -> tuple[Blend, _Half]:
        train = members[places].ravel()
        tree_rows = _limit_rows(design, train, most * has_trees)
        blend = learn_from_sums(summed, design.is_b, places, tree_rows, rng)
        is_whole = most == _MAX_LEARNING_ROWS[0] or len(tree_rows) in (0, len(train))
        scores = blend(summed.pool.table[rest])
        return blend, _Half(
            Split(train, rest), rest, scores, lambda X: blend(encoder.transform(X)), is_whole
        )

    while True:
        # The units are in random order already, and sorted places are the faster to gather.
        first, second = map(np.sort, split_rows(summed.units.positive, 0.5, 1, rng))
        learned = rng.permutation(members[first].ravel())
        rests = rng.permutation(np.delete(np.arange(len(design)), learned)), learned
        for each in zip((first, second), rests, _MAX_LEARNING_ROWS, strict=True):
            blend, half = learn(*each)
            has_trees = blend.trees is not None
            yield half


def _fit_default(X: Any, design: Design, rows: np.ndarray, rng: np.random.Generator) -> Any:
    ranker = seeded_clone(AdaptiveRanker(), spawn_seeds(rng, 1)[0])
    return fit_estimator(ranker, X, design, np.arange(2), rows, None, {}, 0)[0]


def score_unpaired(
    X: Any, design: Design, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Score half of the subjects by a model of the others that ignores their pairing, if any.

    A score that is learned within pairs can rank each pair and still say nothing of single rows.
    """
    if design.weights is not None or not design.paired_share:
        return []
    is_learned = design.random_half(rng)
    train, test = (rng.permutation(np.flatnonzero(each)) for each in (is_learned, ~is_learned))
    if min(np.bincount(design.labels[rows], minlength=2).min() for rows in (train, test)) < 2:
        return []
    plain = plain_design(design.is_b)
    train = _limit_rows(plain, train, _MAX_LEARNING_ROWS[0])
    return [(test, _fit_default(X, plain, train, rng).decision_function(take_rows(X, test)))]


def _limit_rows(design: Design, rows: np.ndarray, most: int) -> np.ndarray:
    """Keep the first of each sample's rows, unless they are matched or weighted."""
    if not design.is_unmatched:
        return rows
    is_b = design.is_b[rows]
    return rows[np.where(is_b, is_b.cumsum(), (~is_b).cumsum()) <= most]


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
    wider = encoded.beside(
        design.covariates[:, copies < 0], np.array(design.is_category)[copies < 0]
    )
    if design.uses_regression and 0 < len(others) <= _MAX_RESIDUALS:
        scaled = robust_scores(encoded.values[:, others])
        residuals = scaled - design.predict(np.nan_to_num(scaled), rng)
        wider = wider.beside(residuals, np.zeros(len(others), dtype=bool))
    return wider, given


def score_split(
    score: Callable[[Any], np.ndarray], X: Any, design: Design, split: Split, given: list[Any]
) -> np.ndarray:
    """Return a line of held-out scores and, under continuous ``given``, lines of donor scores.

    A donor score is that of a row's given columns beside a similar row's others. These show what
    the model makes of the given columns alone, which a regression on few rows would miss.
    """
    own = take_rows(X, split.test)
    if not given or not (donors := design.donors(split.test, split.train)).size:
        return score(own)[None]
    grafted = graft_columns(
        take_rows(X, donors.T.ravel()), take_rows(X, np.tile(split.test, donors.shape[1])), given
    )
    return np.vstack([score(own), score(grafted).reshape(-1, len(split.test))])
