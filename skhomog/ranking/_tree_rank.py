"""TreeRank as an estimator.

References
----------
S. Clémençon and N. Vayatis (2009), "Tree-based ranking methods", IEEE Transactions on Information
    Theory 55.
"""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from skhomog._utils import RandomStateLike, as_generator, check_count, spawn_seeds
from skhomog.ranking._base import CalibratedRanker, Link
from skhomog.ranking._classifier_leaf_rank import ClassifierLeafRank
from skhomog.ranking._leaf_rank import BinnedLeafRank, bin_columns
from skhomog.ranking._rows import (
    TrainingRows,
    calibrate_on_rows,
    check_rows,
    check_training_data,
    distinct_rows,
)
from skhomog.ranking._tree import RankingTree, grow_tree


class TreeRank(CalibratedRanker, stored_as="TreeRank"):
    """A tree that orders its leaves so as to maximise the AUC.

    Each cell is split in two by a classifier that sees the cell's classes rebalanced, and the
    part richer in positives ranks wholly above the other. A row's score comes from the position
    of its leaf, not from the leaf's class frequency.

    Parameters
    ----------
    leaf_ranker : classifier, default=None
        Splits each cell: its score is cut where the AUC gains most. If its ``fit`` takes no
        ``sample_weight``, rows are repeated instead. Below the root it splits only cells with
        five rows of each class. By default, a small tree on binned columns, which accepts NaN.
    max_depth : int, default=4
        The ranking has at most ``2 ** max_depth`` distinct scores.
    leaf_depth : int, default=4
        The depth of the default leaf ranker. With 1, each split is a single threshold.
    min_samples_leaf : int or "sqrt", default="sqrt"
        The fewest rows, counted by weight, in a leaf of this tree or of the default leaf ranker.
        ``"sqrt"`` is the square root of half the number of rows.
    max_bins : int, default=64
        The most bins that the default leaf ranker cuts a column into, besides one for NaN.
    ccp_alpha : float or "cv", default=0.0
        Prune branches that add no more than this to the training AUC for each leaf they add.
        ``"cv"`` takes the value with the best cross-validated AUC.
    cv : int, splitter or iterable of splits, default=5
        The folds for ``ccp_alpha="cv"``. An integer gives shuffled, stratified folds.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the folds, those that calibrate ``predict_proba`` too, and an unseeded
        ``leaf_ranker``. Nothing else is random.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. The second is ranked higher.
    ccp_alpha_ : float
        The pruning penalty that was used.
    n_leaves_ : int
        The number of leaves after pruning.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_columns,)
        The column names, if ``X`` had them.

    See Also
    --------
    RankingForest : An average of such trees, which usually ranks better.

    Examples
    --------
    >>> from skhomog import TreeRank
    >>> X, y = [[1], [2], [3], [4], [5], [6]], [0, 0, 1, 1, 0, 0]
    >>> print(TreeRank().fit(X, y).export_text(["dose"]))
    if dose > 2.5 and dose <= 4.5:
        score +0.167 (2 positive, 0 negative)
    else:
        score -0.333 (0 positive, 4 negative)
    """

    def __init__(
        self,
        leaf_ranker: Any = None,
        *,
        max_depth: int = 4,
        leaf_depth: int = 4,
        min_samples_leaf: int | str = "sqrt",
        max_bins: int = 64,
        ccp_alpha: float | str = 0.0,
        cv: Any = 5,
        random_state: RandomStateLike = None,
    ) -> None:
        self.leaf_ranker = leaf_ranker
        self.max_depth = max_depth
        self.leaf_depth = leaf_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_bins = max_bins
        self.ccp_alpha = ccp_alpha
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the tree, then prune it.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            Numbers, with NaN where the leaf ranker accepts it.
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
        self._check_parameters()
        X, is_positive, weights = check_training_data(self, X, y, sample_weight)
        rows, rng = distinct_rows(X, is_positive, weights), as_generator(self.random_state)
        tree = self._grow(rows, rng)
        if self.ccp_alpha == "cv":
            self.ccp_alpha_ = self._cross_validate(tree, X, is_positive, weights, rng)
        else:
            self.ccp_alpha_ = float(self.ccp_alpha)
        self._tree = self._pruned(tree)
        self._has_missing = np.isnan(rows.X).any(axis=0)
        self.n_leaves_ = len(self._tree.split_cells) + 1
        score = partial(_score, self._tree)

        def learn(half: TrainingRows) -> Callable[[np.ndarray], np.ndarray]:
            try:
                return partial(_score, self._pruned(self._grow(half, rng)))
            except ValueError:  # A leaf_ranker may need more rows than a half has.
                return score

        return partial(calibrate_on_rows, score, learn, rows, rng)

    def _pruned(self, tree: RankingTree) -> RankingTree:
        return tree.pruned(self.ccp_alpha_) if self.ccp_alpha_ else tree

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Score rows by the rank of their leaf.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            The rows to score.

        Returns
        -------
        ndarray of shape (n_rows,)
            The leaf's mid-rank among the training rows, from 0 to 1, less the share of negatives.
        """
        X = check_rows(self, X)
        return _score(self._tree, X)

    @property
    def feature_importances_(self) -> np.ndarray:
        """The squared AUC gains of each column's splits, scaled to sum to 1 if there are any.

        A ``leaf_ranker`` must have ``feature_importances_`` of its own.
        """
        check_is_fitted(self)
        importances = self._tree.importances(self.n_features_in_)
        return importances / (importances.sum() or 1)

    def export_text(self, feature_names: Sequence[str] | None = None) -> str:
        """Write the tree as nested rules, from the best leaf to the worst.

        Parameters
        ----------
        feature_names : sequence of str, default=None
            By default, the column names seen in ``fit``, or else ``x0``, ``x1`` and so on.

        Returns
        -------
        str
            The rules, with each leaf's score and training counts.
        """
        check_is_fitted(self)
        if feature_names is None:
            numbered = [f"x{j}" for j in range(self.n_features_in_)]
            feature_names = getattr(self, "feature_names_in_", numbered)
        if len(feature_names) != self.n_features_in_:
            raise ValueError(
                f"There are {len(feature_names)} feature_names for {self.n_features_in_} columns. "
                "Pass one for each."
            )
        return "\n".join(self._tree.rules(list(feature_names), self._has_missing))

    def _check_parameters(self) -> None:
        check_count("max_depth", self.max_depth)
        check_count("leaf_depth", self.leaf_depth)
        check_count("max_bins", self.max_bins, minimum=2)
        alpha = self.ccp_alpha
        if not (float(alpha) >= 0 if isinstance(alpha, Real) else alpha == "cv"):
            raise ValueError(f"ccp_alpha must be a number of at least 0, or 'cv'; got {alpha!r}.")

    def _grow(self, rows: TrainingRows, rng: np.random.Generator) -> RankingTree:
        min_leaf = rows.min_leaf(self.min_samples_leaf)
        leaf_rank: BinnedLeafRank | ClassifierLeafRank
        if self.leaf_ranker is None:
            bins = bin_columns(rows, self.max_bins)
            leaf_rank = BinnedLeafRank(bins, self.leaf_depth, min_leaf, rows.X.shape[1], rng)
        else:
            leaf_rank = ClassifierLeafRank(self.leaf_ranker, rows.X, min_leaf, rng)
        return grow_tree(leaf_rank, rows.is_positive, rows.weights[None], self.max_depth)

    def _cross_validate(
        self,
        tree: RankingTree,
        X: np.ndarray,
        is_positive: np.ndarray,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> float:
        """Return the penalty with the best held-out AUC, and the largest among equals."""
        # One candidate inside each interval of penalties that prune the tree alike.
        path = np.unique(np.append(tree.pruning_alphas(), 0))
        candidates = np.append(np.sqrt(path[:-1] * path[1:]), path[-1])
        total_gain = np.zeros(len(candidates))
        for train, test in self._folds(X, is_positive, weights, rng):
            fold_tree = self._grow(distinct_rows(X[train], is_positive[train], weights[train]), rng)
            mass = fold_tree.mass_of(X[test], is_positive[test], weights[test])
            if not mass[:, 0].all():
                raise ValueError("A fold of cv holds out only one class. Use stratified folds.")
            total_gain += (fold_tree.pruning_alphas() > candidates[:, None]) @ fold_tree.gains(mass)
        return float(candidates[total_gain >= total_gain.max() - 1e-12][-1])

    def _folds(
        self, X: np.ndarray, is_positive: np.ndarray, weights: np.ndarray, rng: np.random.Generator
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        if not isinstance(self.cv, Integral):
            return list(check_cv(self.cv).split(X, is_positive))
        check_count("cv", self.cv, minimum=2)
        used = np.flatnonzero(weights)
        smaller = np.bincount(is_positive[used]).min()
        if smaller < self.cv:
            raise ValueError(
                f"cv={self.cv} needs that many rows of each class, but one class has {smaller}. "
                "Lower cv, or give ccp_alpha a number."
            )
        splitter = StratifiedKFold(self.cv, shuffle=True, random_state=spawn_seeds(rng, 1)[0])
        return [(used[a], used[b]) for a, b in splitter.split(used, is_positive[used])]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # A Pipeline's tags do not tell whether it imputes, so NaN is left to it to refuse.
        tags.input_tags.allow_nan = (
            self.leaf_ranker is None
            or isinstance(self.leaf_ranker, Pipeline)
            or get_tags(self.leaf_ranker).input_tags.allow_nan
        )
        return tags


def _score(tree: RankingTree, X: np.ndarray) -> np.ndarray:
    return tree.scores()[tree.apply(X)[0]]
