"""The default estimator, a blend of the feature maps' scores and boosted trees."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import comb
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from skhomog._data import Encoded, Kind, TableEncoder, as_native, check_readable, read_table
from skhomog._design import MAX_SINGLE_UNITS, Design, Permuted, Units, plain_design
from skhomog._features import (
    Evidence,
    Pool,
    SummedTable,
    build_feature_maps,
    permute_statistics,
    sum_features,
)
from skhomog._utils import RandomStateLike, as_generator, binary_target, check_weights
from skhomog.ranking._base import CalibratedRanker, Link, Score, cross_calibrate
from skhomog.ranking._blend import (
    MIN_TREE_ROWS,
    Blend,
    learn_blend,
    learn_designed_blend,
    learn_shift,
)

# The permutations only weigh the candidate scores, and a fitted tail extends their p-values below 1
# / 100, so a few are enough.
_N_PERMUTATIONS = 99
# With fewer ways to label the rows, every feature map separates them by chance. Only a shift is
# learned.
_MIN_LABELLINGS = 100
# Whole-number weights repeat rows up to this mean. Beyond it the table would grow too much, so each
# class is resampled to its own size.
_MAX_MEAN_REPEATS = 5


class AdaptiveRanker(CalibratedRanker, stored_as="AdaptiveRanker"):
    """Blend many simple scores, each by the evidence for it in the training rows.

    The candidates look for shifts in a few columns or in many, changes of spread, shape and
    correlation, interactions, and local clusters. Boosted trees join them from 1,000 rows, or from
    200 if the classes plainly differ. There is nothing to scale, encode or tune: frames may hold
    strings, free text, categories, booleans, dates and missing values.

    Its scores for a given seed may improve from one release to the next.

    Parameters
    ----------
    random_state : int, RandomState, Generator or None, default=None
        Fixes the landmarks, the permutations and the trees.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. Rows of the second score higher.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The column names, if they are all strings.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from sklearn.model_selection import cross_val_score
    >>> from skhomog import AdaptiveRanker
    >>> X, y = make_circles(100, noise=0.05, random_state=0)
    >>> print(cross_val_score(AdaptiveRanker(random_state=0), X, y, scoring="roc_auc").mean() > 0.9)
    True
    """

    def __init__(self, *, random_state: RandomStateLike = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the score.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_columns)
            The training rows.
        y : array-like of shape (n_rows,)
            Two labels.
        sample_weight : array-like of shape (n_rows,), default=None
            Small whole numbers repeat rows. Other weights resample each class in proportion.

        Returns
        -------
        self
            The fitted ranker.
        """
        self._link = self._fit_score(X, y, sample_weight)()
        if Kind.AMBIGUOUS in self._encoder.kinds:
            check_readable(read_table(X))
        return self

    def _fit_score(self, X: Any, y: ArrayLike, sample_weight: Any = None) -> Callable[[], Link]:
        encoded, positive = self._encode(X, y)
        rng = as_generator(self.random_state)
        weights = check_weights(sample_weight, len(positive))
        rows = _training_rows(encoded.values, positive, weights, rng)
        self._blend = learn_score(encoded[rows], plain_design(positive[rows]), rng)

        def scorer(blend: Blend) -> Score:
            return lambda places: blend(encoded[rows[places]])

        def learn(places: np.ndarray, _: np.ndarray) -> Score:
            own = rows[places]
            return scorer(learn_score(encoded[own], plain_design(positive[own]), rng))

        def calibrate() -> Link:
            labels = positive[rows]
            # Resampling kept each class's count of rows, and not its weight.
            each = (np.bincount(positive, weights) / np.bincount(labels))[1 * labels]
            values = encoded.values[rows]
            return cross_calibrate(
                scorer(self._blend), learn, values, labels, each / each.mean(), rng
            )

        return calibrate

    def _encode(self, X: Any, y: ArrayLike) -> tuple[Encoded, np.ndarray]:
        table = read_table(X := as_native(X))
        self._encoder = TableEncoder(table)
        encoded = self._encoder.encode(table)
        validate_data(self, X, skip_check_array=True)
        self.classes_, positive = binary_target(y)
        check_consistent_length(encoded.values, positive)
        return encoded, positive

    def decision_function(self, X: Any) -> np.ndarray:
        """Score each row, higher for ``classes_[1]``.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_columns)
            The rows to score.

        Returns
        -------
        ndarray of shape (n_rows,)
            Scores that are near 0 midway between the classes.
        """
        check_is_fitted(self)
        if getattr(X, "ndim", 2) == 1:
            raise ValueError("X has one dimension. Reshape your data into rows and columns.")
        validate_data(self, X := as_native(X), skip_check_array=True, reset=False)
        return self._blend(self._encoder.transform(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def fit_under_design(ranker: AdaptiveRanker, X: Any, y: np.ndarray, design: Design) -> None:
    """Fit a ranker in place on what tells the samples apart within matches, or under weights."""
    encoded = ranker._encode(X, y)[0]
    ranker._blend = learn_score(encoded, design, as_generator(ranker.random_state))
    ranker._link = None


def learn_score(encoded: Encoded, design: Design, rng: np.random.Generator) -> Blend:
    """Learn a score that is higher for the second sample."""
    pool, positive = Pool(encoded, rng), design.is_b
    is_tiny = comb(len(positive), positive.sum()) < _MIN_LABELLINGS
    if is_tiny and design.is_plain and not encoded.words:
        return Blend(pool.coordinates, [learn_shift(pool, positive)])
    feature_maps = build_feature_maps(pool, rng, design.matches)

    def weigh(units: Units) -> Evidence:
        all_sums = sum_features(pool, feature_maps, units, n_jobs=None)
        return next(permute_statistics(all_sums, units, [_N_PERMUTATIONS], rng))

    if design.is_plain:
        permuted = design.permuted_units(rng, MAX_SINGLE_UNITS)
        rows = np.arange(len(positive))
        return learn_blend(pool, positive, permuted, weigh(permuted), rows, MIN_TREE_ROWS, rng)
    units = design.units(rng)
    return learn_designed_blend(pool, units, weigh(units), rng)


def learn_from_sums(
    summed: SummedTable,
    positive: np.ndarray,
    places: np.ndarray,
    tree_rows: np.ndarray,
    rng: np.random.Generator,
) -> Blend:
    """Learn a score from the labels of some units alone, through feature maps of all the rows.

    Trees may learn from ``tree_rows``. They stand in for the test's own, which a small table lacks,
    so there they are tried only if the classes plainly differ.
    """
    pool, whole, all_sums = summed
    units = Permuted([whole.members[0][places]], whole.labels[places], 2)
    all_sums = [each.take(places) for each in all_sums]
    evidence = next(permute_statistics(all_sums, units, [_N_PERMUTATIONS], rng))
    return learn_blend(pool, positive, units, evidence, tree_rows, MAX_SINGLE_UNITS // 2, rng)


def _training_rows(
    X: np.ndarray, positive: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """List each row as often as its weight asks, sorted so that weights and repeats agree."""
    order = np.lexsort(X[:, :3].T)
    is_counts = (weights % 1 == 0).all() and weights.sum() <= _MAX_MEAN_REPEATS * len(weights)
    rows = []
    for members in (order[~positive[order]], order[positive[order]]):
        own = weights[members]
        if not own.any():
            raise ValueError("sample_weight is zero for all of one class. Give weight to both.")
        expected = own if is_counts else own * (np.count_nonzero(own) / own.sum())
        counts = np.diff(np.floor(np.cumsum(expected) + rng.random()), prepend=0)
        rows.append(np.repeat(members, counts.astype(int)))
    return np.concatenate(rows)
