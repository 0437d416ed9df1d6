"""The default test."""

import math
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, check_consistent_length, indexable
from sklearn.utils.validation import validate_data

from skhomog._cautions import ReportWarning, warn_of
from skhomog._pitfalls import table_cautions
from skhomog._seeding import RandomStateLike, as_generator
from skhomog._tables import (
    Settled,
    TableEncoder,
    number_subjects,
    read_table,
    settle_rows,
    take_rows,
)
from skhomog._validation import binary_target, check_count, check_fraction
from skhomog._views import (
    MAX_SINGLE_UNITS,
    Pool,
    Summary,
    Units,
    build_views,
    bundle_rows,
    summarise,
    weigh_views,
)
from skhomog.homogeneity._base import BaseHomogeneityTest
from skhomog.homogeneity._blocks import check_sample_sizes, rows_per_subject
from skhomog.homogeneity._permutations import labelling_cautions
from skhomog.homogeneity._score_based import ScoreBasedMWWTest
from skhomog.ranking._boosting import MAX_TREE_COLUMNS, BoostedTrees
from skhomog.stats import mww_test
from skhomog.stats._permutations import permutation_pvalue

_MAX_PERMUTATIONS = 199_999
_MANY_COLUMNS = 5000
# For the permutations, the trees and the strongest feature. The last two get little, so that power
# does not drop where they come in: where they win, they win by far.
_LEVEL_SHARES = np.array([0.96, 0.035, 0.005])
_MIN_UNITS_FOR_TREES = 100
_SMALLEST_REPORTED = 1e-250  # A rank test's own floor, with room for Bonferroni's factors.


class AdaptiveTest(BaseHomogeneityTest):
    """Test two tables for any kind of difference, on all their rows, with nothing to tune.

    It looks at the pooled rows through many views: the location, spread, tails and shape of each
    column, whitened columns, products of columns, levels, words, and neighbourhoods of several
    sizes. It fuses their evidence and calibrates the result on permutations of the labels, so the
    p-value is valid at any size. Frames may hold labels, free text, categories, booleans, dates and
    missing values. It warns of text that it may have misread; see :ref:`reading`.

    Parameters
    ----------
    alpha : float, default=0.05
        The level of the test.
    n_permutations : int or "auto", default="auto"
        ``"auto"`` is 999 (399 past 5,000 columns), or about ``10 / alpha`` if that is more.
        At most 199,999.
    n_jobs : int, default=None
        The number of threads that read large tables. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the landmarks and the permutations.

    Attributes
    ----------
    statistic_ : float
        The fused evidence, on a log scale. Around 1 is typical of no difference.
    pvalue_ : float
        The p-value. Permutations cannot go below ``1 / (n_permutations + 1)``.
    reject_ : bool
        Whether ``pvalue_ <= alpha``.
    classes_ : ndarray of shape (2,)
        The labels of the two samples.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The column names, if they are all strings.

    Notes
    -----
    Past 2,500 rows or subjects in all, it permutes bundles of random rows of one sample. That is
    still exact, uses every row, and takes linear time. If each sample has 100 or more, 4% of the
    level then goes to two tests that can give p-values below the permutations' floor: boosted trees
    on a held-out half, for up to 500 columns, and a rank test of the single strongest feature.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from skhomog import AdaptiveTest
    >>> X, cultivar = load_wine(return_X_y=True)
    >>> AdaptiveTest(random_state=0).test(X[cultivar == 0], X[cultivar == 1]).pvalue
    0.001
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        *,
        alpha: float = 0.05,
        n_permutations: int | str = "auto",
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
    ) -> None:
        self.alpha = alpha
        self.n_permutations = n_permutations
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Run the test.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_columns)
            The rows of both samples. A sparse matrix may have up to 100 million cells.
        y : array-like of shape (n_rows,)
            The sample that each row is from.
        groups : array-like of shape (n_rows,), default=None
            The subject of each row. Subjects are permuted whole, and each is seen through as many
            random rows as the smallest has.

        Returns
        -------
        self
            The fitted test.
        """
        warn_of(self._run(X, y, groups))
        return self

    def _run(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> list[ReportWarning]:
        check_fraction("alpha", self.alpha)
        self.classes_, positive = binary_target(y)
        X, table = settle_rows(X)
        check_consistent_length(X, positive)
        rng = as_generator(self.random_state)
        members = np.arange(len(positive))[:, None]
        if groups is not None:
            # Before encoding: even the order of levels must not favour the larger subjects.
            chosen = rows_per_subject(number_subjects(groups, positive), rng)
            X, positive = take_rows(indexable(X)[0], chosen.ravel()), positive[chosen[:, 0]]
            members = np.arange(chosen.size).reshape(chosen.shape)
        if table is None or groups is not None:
            table = read_table(X)
        cautions = table_cautions(table, positive.repeat(members.shape[1]))
        encoded = TableEncoder(table).encode(table)
        validate_data(self, X, skip_check_array=True)
        check_sample_sizes(positive, 2, "row" if groups is None else "subject")

        n_permutations = self._count_permutations(len(table.names))
        pool = Pool(encoded, rng)
        views = build_views(pool, rng)
        units = bundle_rows(members, positive, rng)
        summaries = summarise(pool, views, units, self.n_jobs)
        fused = weigh_views(summaries, units.positive, n_permutations, rng).fused()
        # On a log scale, or one huge value would make all the others look tied.
        pvalue, floor = permutation_pvalue(np.log1p(fused)), 1 / (n_permutations + 1)

        smaller = np.bincount(positive).min()
        if len(positive) > MAX_SINGLE_UNITS and smaller >= _MIN_UNITS_FOR_TREES:
            parts = (
                pvalue,
                _test_trees(pool, positive, members.shape[1], rng),
                _test_strongest_feature(summaries, units) if pvalue == floor else 1,
            )
            pvalue, floor = min(1, *(parts / _LEVEL_SHARES)), floor / _LEVEL_SHARES[0]
            if pvalue < floor:
                floor = _SMALLEST_REPORTED
                pvalue = max(pvalue, floor)
        self._conclude(fused[0], pvalue, floor)
        return cautions + labelling_cautions(positive, floor, self.alpha)

    def _count_permutations(self, n_columns: int) -> int:
        if self.n_permutations == "auto":
            usual = 999 if n_columns <= _MANY_COLUMNS else 399
            return min(max(math.ceil(10 / self.alpha) - 1, usual), _MAX_PERMUTATIONS)
        check_count('n_permutations, unless it is "auto",', self.n_permutations)
        if int(self.n_permutations) > _MAX_PERMUTATIONS:
            raise ValueError(
                f"n_permutations is limited to {_MAX_PERMUTATIONS:,}. For smaller p-values, use "
                "ScoreBasedMWWTest."
            )
        return int(self.n_permutations)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _test_trees(pool: Pool, positive: np.ndarray, n_each: int, rng: np.random.Generator) -> float:
    """Test boosted trees on a held-out half, when each subject has ``n_each`` rows in a run."""
    if pool.table.values.shape[1] > MAX_TREE_COLUMNS:
        return 1.0
    subjects = np.arange(len(pool.table.values)) // n_each if n_each > 1 else None
    test = ScoreBasedMWWTest(BoostedTrees(pool.table.categorical), random_state=rng)
    test._run(Settled(pool.table.values, None), np.repeat(positive, n_each), subjects)
    return test.pvalue_


def _test_strongest_feature(summaries: list[Summary], units: Units) -> float:
    """Rank-test the units on one feature, with Bonferroni's bound for having picked it."""
    strengths = [np.abs(units.positive @ summary.standardised) for summary in summaries]
    view = np.argmax([strength.max() for strength in strengths])
    sums = summaries[view].standardised[:, strengths[view].argmax()]
    positive, negative = sums[units.positive], sums[~units.positive]
    result = mww_test(positive=positive, negative=negative, alternative="two-sided")
    return result.pvalue * sum(map(len, strengths))
