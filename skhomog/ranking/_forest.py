"""Bagged TreeRank.

References
----------
S. Clémençon, M. Depecker and N. Vayatis (2013), "Ranking forests", JMLR 14.
"""

from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, gen_batches
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from skhomog._utils import RandomStateLike, as_generator, check_count, spawn_seeds
from skhomog.ranking._base import CalibratedRanker, Link
from skhomog.ranking._leaf_rank import BinnedLeafRank, bin_columns
from skhomog.ranking._rows import (
    TrainingRows,
    calibrate_on_rows,
    check_rows,
    check_training_data,
    distinct_rows,
)
from skhomog.ranking._tree import RankingTree, grow_tree

# Trees grow in batches, sized by the data alone so that n_jobs cannot change the result. A batch
# of so many rows, over all its trees, shares NumPy's cost per call and keeps the arrays small.
_ROWS_PER_BATCH = 50_000
_MAX_BATCH = 25  # trees, so that the default 100 still make four batches for workers to share
_PREDICT_BLOCK = 2048  # rows, to bound the arrays that hold a cell for every tree and row
_MAX_CALIBRATION_TREES = 25  # Their mean is stable enough to set a slope.
# However large the weights, the counts must fit an integer.
_MAX_DRAWS = 2**53


class RankingForest(CalibratedRanker, stored_as="RankingForest"):
    """The mean leaf rank of TreeRank trees grown on resampled rows and random columns.

    Each class is bootstrapped on its own, so every tree sees both, however rare one is.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_depth : int, default=3
        Each tree has at most ``2 ** max_depth`` leaves.
    leaf_depth : int, default=3
        The depth of the small tree that makes each split.
    min_samples_leaf : int or "sqrt", default="sqrt"
        The fewest resampled rows in a leaf of a tree or of the small trees inside it.
        ``"sqrt"`` is the square root of half the number of rows.
    max_features : "sqrt", int, float or None, default="sqrt"
        How many columns are drawn for each node of the small trees: the square root of their
        number, a count, a share, or all. Constant columns are never drawn.
    max_bins : int, default=32
        The most bins that a column is cut into, besides one for NaN.
    n_jobs : int, default=None
        How many batches of trees grow at once. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the draws of rows and columns.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. The second is ranked higher.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_columns,)
        The column names, if ``X`` had them.

    See Also
    --------
    TreeRank : One tree, which can be read as rules.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skhomog import RankingForest, rank_auc_score
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> forest = RankingForest(20, random_state=0).fit(X[::2], y[::2])
    >>> rank_auc_score(y[1::2], forest.decision_function(X[1::2])) > 0.97
    True
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int = 3,
        leaf_depth: int = 3,
        min_samples_leaf: int | str = "sqrt",
        max_features: int | float | str | None = "sqrt",
        max_bins: int = 32,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.leaf_depth = leaf_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_bins = max_bins
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            Numbers, or NaN.
        y : array-like of shape (n_rows,)
            Two labels.
        sample_weight : array-like of shape (n_rows,), default=None
            A weight of 2 counts as the row twice. Weights that average below 1 are scaled up.

        Returns
        -------
        self
            The fitted ranker.
        """
        self._link = self._fit_score(X, y, sample_weight)()
        return self

    def _fit_score(self, X: Any, y: ArrayLike, sample_weight: Any = None) -> Callable[[], Link]:
        for name in ("n_estimators", "max_depth", "leaf_depth"):
            check_count(name, getattr(self, name))
        check_count("max_bins", self.max_bins, minimum=2)
        rows = distinct_rows(*check_training_data(self, X, y, sample_weight))
        self._batches = self._grow(rows, self.n_estimators, self.random_state)

        def calibrate() -> Link:
            rng = as_generator(self.random_state)
            n_trees = min(self.n_estimators, _MAX_CALIBRATION_TREES)

            def learn(half: TrainingRows) -> Callable[[np.ndarray], np.ndarray]:
                return partial(_score, self._grow(half, n_trees, rng))

            return calibrate_on_rows(partial(_score, self._batches), learn, rows, rng)

        return calibrate

    def _grow(
        self, rows: TrainingRows, n_estimators: int, seed: RandomStateLike
    ) -> list[RankingTree]:
        bins, min_leaf = bin_columns(rows, self.max_bins), rows.min_leaf(self.min_samples_leaf)
        n_columns = self._columns_to_draw(len(bins.varying_columns))
        batch = int(np.clip(_ROWS_PER_BATCH // len(rows.X), 1, _MAX_BATCH))
        sizes = np.diff([*range(0, n_estimators, batch), n_estimators])
        generators = map(np.random.default_rng, spawn_seeds(seed, len(sizes)))
        return Parallel(n_jobs=self.n_jobs)(
            delayed(_grow_on_bootstraps)(
                BinnedLeafRank(bins, self.leaf_depth, min_leaf, n_columns, rng),
                rows.is_positive,
                [rows.weights[members] for members in rows.classes],
                self.max_depth,
                n_trees,
            )
            for rng, n_trees in zip(generators, sizes, strict=True)
        )

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Score rows by the mean rank of their leaves.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            The rows to score.

        Returns
        -------
        ndarray of shape (n_rows,)
            The mean over the trees of the score of :meth:`TreeRank.decision_function`.
        """
        X = check_rows(self, X)
        return _score(self._batches, X)

    @property
    def feature_importances_(self) -> np.ndarray:
        """The squared AUC gains of each column's splits, scaled to sum to 1 if there are any."""
        check_is_fitted(self)
        importances = np.sum([batch.importances(self.n_features_in_) for batch in self._batches], 0)
        return importances / (importances.sum() or 1)

    def _columns_to_draw(self, n_columns: int) -> int:
        value = self.max_features
        if value is None:
            return n_columns
        if value == "sqrt":
            return int(np.sqrt(n_columns))
        if isinstance(value, Integral) and int(value) >= 1:
            return int(value)
        if isinstance(value, Real) and 0 < float(value) <= 1:
            return max(1, int(float(value) * n_columns))
        raise ValueError(
            f"max_features must be 'sqrt', a positive integer, a share in (0, 1] or None; "
            f"got {value!r}."
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _score(batches: list[RankingTree], X: np.ndarray) -> np.ndarray:
    total, n_trees = np.zeros(len(X)), 0
    for batch in batches:
        scores = batch.scores()
        for block in gen_batches(len(X), _PREDICT_BLOCK):
            # One tree at a time: NumPy's own sum adds in an order that depends on the shape.
            total[block] += sum(scores[batch.apply(X[block])])
        n_trees += batch.n_roots
    return total / n_trees


def _grow_on_bootstraps(
    leaf_rank: BinnedLeafRank,
    is_positive: np.ndarray,
    class_weights: list[np.ndarray],
    max_depth: int,
    n_trees: int,
) -> RankingTree:
    # Multinomial counts on merged rows have the law of a bootstrap of the repeated rows.
    counts = [
        leaf_rank.rng.multinomial(round(np.clip(w.sum(), 1, _MAX_DRAWS)), w / w.sum(), n_trees)
        for w in class_weights
    ]
    return grow_tree(leaf_rank, is_positive, np.hstack(counts), max_depth)
