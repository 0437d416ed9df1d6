"""The default test."""

import math
from dataclasses import replace
from itertools import combinations
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import Tags, check_consistent_length, indexable
from sklearn.utils.validation import validate_data

from skhomog._cautions import ReportWarning
from skhomog._design import (
    MAX_SINGLE_UNITS,
    Adjusted,
    Arguments,
    Design,
    Units,
    Weighted,
    choose_design,
    find_dependence,
    plain_design,
)
from skhomog._pitfalls import reading_cautions
from skhomog._scan import Draws, is_lazy, split_by_label, sum_partitions
from skhomog._seeding import RandomStateLike, as_generator
from skhomog._tables import (
    Encoded,
    TableEncoder,
    check_readable,
    check_sparse_size,
    encode_sparse,
    is_vast_and_sparse,
    pool_samples,
    read_table,
    settle_rows,
    take_rows,
)
from skhomog._validation import check_count, check_fraction, sample_labels
from skhomog._views import LIMITS, Pool, ViewSums, build_views, sum_views, weigh_views
from skhomog.homogeneity._base import BaseHomogeneityTest, Run, run_lazy
from skhomog.homogeneity._floors import labelling_cautions
from skhomog.homogeneity._parts import strongest_feature_pvalue, trees_pvalue
from skhomog.homogeneity._results import Part, join_parts
from skhomog.homogeneity._scoring import hold_out_default, with_given
from skhomog.stats import permutation_pvalue

_MAX_PERMUTATIONS = 199_999
_MANY_COLUMNS = 5000
# The last two get little, so that power does not drop where they come in: where they win, they win
# by far.
_LEVEL_SHARES = {"permutations": 0.96, "boosted trees": 0.035, "strongest feature": 0.005}
_LAZY_LEVEL_SHARES = {"permutations": 0.95, "boosted trees": 0.03, "rules on one column": 0.02}
_MIN_UNITS_FOR_TREES = 100
_N_FIRST_PERMUTATIONS = 99
_MIN_UNITS_TO_STOP = 500  # With fewer, a first try costs about as much as it saves.
# A first p-value over both of these stands. One near 0.05 all but never gets there by chance.
_CLEAR_PVALUE, _CLEAR_LEVELS = 0.15, 3
# Another part's p-value under this, once divided by its share, is under any floor of permutations.
_DECISIVE_PVALUE = 1e-8
# Rows of one sample for each of the other's. More would lower a mean's standard error by 0.1%.
_MAX_IMBALANCE = 500
_MIN_KEPT_ROWS = 50_000
_SMALLEST_REPORTED = 1e-250  # A rank test's own floor, with room for Bonferroni's factors.
# Why lazy tables may be tested on their drawn rows alone, by the warning's code.
_DRAWN_BECAUSE = {
    "dependent_rows": "have rows that resemble their neighbours (if independent, pass time=False)",
    "drawn_rows": "spell some levels in their own ways",
}
_ADJUSTED_SPLITS = 2  # More would leave the regressions on each block too few rows.


class _Fused(NamedTuple):
    statistic: float
    pvalue: float
    floor: float


class AdaptiveTest(BaseHomogeneityTest, stored_as="AdaptiveTest"):
    """Test two or more tables for any kind of difference, on all their rows, with nothing to tune.

    It looks at the pooled rows through many views: the location, spread, tails and shape of each
    column, whitened columns, products of columns, levels, words, and neighbourhoods of several
    sizes. It fuses their evidence and calibrates the result on permutations of the labels, so the
    p-value is valid at any size. Frames may hold labels, free text, categories, booleans, dates and
    missing values. It leaves out text that has two readings, and says so; see :ref:`reading`.

    Parameters
    ----------
    alpha : float, default=0.05
        The level of the test.
    n_permutations : int or "auto", default="auto"
        ``"auto"`` is 999 (399 past 5,000 columns), or about ``10 / alpha`` if that is more. It
        stops at 99 on 500 rows or more, if the p-value is then over 0.15, which keeps that valid,
        or if another part of the test has already gone far lower. At most 199,999.
    n_jobs : int, default=None
        The threads that sum the views of a large table. None is as many as NumPy's linear algebra
        may use, up to 8. It does not change the result.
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
    is_exact_ : bool
        Whether the p-value is valid at any size, or only approximately; see :ref:`designs`.
    classes_ : ndarray of shape (n_samples,)
        The labels of the samples.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The column names, if they are all strings.

    Notes
    -----
    Past 2,500 rows or subjects in all, it permutes bundles of random rows of one sample. That is
    still exact, and takes linear time. It uses every row, unless one sample is over 500 times the
    other. If each sample has 100 or more, 4% of the level then goes to two tests that can give
    p-values below the permutations' floor: boosted trees on a held-out half of up to 100,000 rows a
    side and 500 columns, and a rank test of the single strongest feature. The result's ``parts``
    lists all three, with a p-value of 1 for any that was skipped as needless.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from skhomog import AdaptiveTest
    >>> X, cultivar = load_wine(return_X_y=True)
    >>> AdaptiveTest(random_state=0).test(X[cultivar == 0], X[cultivar == 1]).pvalue
    0.001
    """

    __metadata_request__fit: ClassVar = dict.fromkeys(Arguments._fields, True)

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

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        given: Any = None,
        time: Any = None,
        weights: Any = None,
    ) -> Self:
        """Run the test.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_rows, n_columns)
            The rows of all the samples. A sparse matrix may have up to 100 million cells. For a
            Dask DataFrame, ``y`` is a Dask Series; see :doc:`/large`.
        y : array-like of shape (n_rows,)
            The sample that each row is from. There may be any number of samples.
        groups : array-like of shape (n_rows,), default=None
            The subject of each row. Subjects are permuted whole, and one that is in several
            samples is compared with itself.
        given : array-like or data frame of shape (n_rows,) or (n_rows, n_given), default=None
            Test whether ``X`` differs between rows that are alike in these columns.
        time : array-like of shape (n_rows,) or False, default=None
            When each row was taken, if rows close in time are alike. Without it, rows that
            resemble their neighbours are compared in blocks. False says that they are independent.
        weights : array-like of shape (n_rows,), default=None
            Each row's sampling weight. The weighted distributions are compared.

        Returns
        -------
        self
            The fitted test.
        """
        arguments = Arguments(groups, given, time, weights)
        if is_lazy(X):
            classes, a, b = split_by_label(X, y)
            run, self.classes_ = run_lazy(self, a, b, arguments)[0], classes
        else:
            run = self._run(X, y, arguments)
        return self._finish_fit(run)

    def _run(self, X: Any, y: ArrayLike, arguments: Arguments) -> Run:
        self.classes_, labels = sample_labels(y)
        X, table = settle_rows(X, labels)
        check_consistent_length(X, labels)
        rng = as_generator(self.random_state)
        if is_vast_and_sparse(X, LIMITS.detail_width) and not arguments.passed:
            check_sparse_size(X)
            design = choose_design(labels, None, arguments, rng)
            self._check(X, design)
            return self._run_views(encode_sparse(X), design, [], rng)
        check_readable(table := table or read_table(X))
        design = choose_design(labels, table, arguments, rng)
        cautions = reading_cautions(table, design)
        drawn = design.drawn
        if len(drawn) < len(design):
            # Read afresh: even the order of levels must not favour the larger subjects.
            table = read_table(take_rows(indexable(X)[0], drawn))
        encoded = TableEncoder(table, design.copies).encode(table)
        self._check(X, design)

        if isinstance(design, Weighted) and design.n_samples > 2:
            return self._run_pairs(indexable(X)[0], design, arguments, cautions)
        encoded, given = with_given(encoded, design.take(drawn), rng)
        if not isinstance(design, Adjusted):
            return self._run_views(encoded, design, cautions, rng)
        held_out = hold_out_default(encoded, given, design, _ADJUSTED_SPLITS, self.alpha, rng)
        outcome = held_out.result
        run = self._conclude(
            outcome.statistic, outcome.pvalue, 0.0, design, [*cautions, *outcome.warnings]
        )
        return run._replace(held_out=held_out)

    def _run_views(
        self,
        encoded: Encoded,
        design: Design,
        cautions: list[ReportWarning],
        rng: np.random.Generator,
    ) -> Run:
        """Fuse the views of the drawn rows, and on a large table add the other parts."""
        drawn, sizes = design.take(design.drawn), design.count_units()
        most = max(_MAX_IMBALANCE * int(sizes.min()), _MIN_KEPT_ROWS)
        if len(sizes) == 2 and len(kept := drawn.thin(most, rng)) < len(drawn):
            encoded, drawn = encoded[kept], drawn.take(kept)
        pool = Pool(encoded, rng)
        views = build_views(pool, rng, drawn.matches)
        units = drawn.units(rng)
        all_sums = sum_views(pool, views, units, self.n_jobs)
        n_columns = sum(each.shape[1] for each in (encoded.values, *encoded.words))
        is_large = sizes.sum() > MAX_SINGLE_UNITS and sizes.min() >= _MIN_UNITS_FOR_TREES
        if len(sizes) > 2 or not is_large:
            fused = self._fuse(all_sums, units, n_columns, 1.0, rng)
            return self._join(fused, [], units, design, cautions)
        feature = strongest_feature_pvalue(all_sums, units, rng)
        is_lowest = feature / _LEVEL_SHARES["strongest feature"] <= _SMALLEST_REPORTED
        trees = 1.0 if is_lowest else trees_pvalue(encoded, drawn, rng)
        fused = self._fuse(all_sums, units, n_columns, min(trees, feature), rng)
        pvalues = fused.pvalue, trees, feature
        parts = list(map(Part, _LEVEL_SHARES, pvalues, _LEVEL_SHARES.values()))
        return self._join(fused, parts, units, design, cautions)

    def _run_lazy(self, draws: Draws, arguments: Arguments, rng: np.random.Generator) -> Run:
        X, y, _ = pool_samples(*draws.samples())
        if draws.is_whole:
            return self._run(X, y, arguments)
        table, design = settle_rows(X, y).table or read_table(X), plain_design(y == 1)
        check_readable(table)
        if table.respellings:
            return self._run_drawn(X, y, arguments, "drawn_rows")
        first_rows, first_labels, _ = pool_samples(*draws.first_rows())
        if arguments.time is None and (
            find_dependence(table, y) or find_dependence(read_table(first_rows), first_labels)
        ):
            run = self._run_drawn(X, y, arguments, "dependent_rows")
            self.is_exact_ = False
            return run._replace(result=replace(run.result, is_exact=False))
        self._check(X, design)
        all_sums, units, standouts = sum_partitions(draws, self.n_jobs, rng)
        has_trees = min(draws.sizes) >= _MIN_UNITS_FOR_TREES
        trees = trees_pvalue(TableEncoder(table).encode(table), design, rng) if has_trees else 1.0
        least = math.exp(min(each.strongest.log_pvalue for each in standouts))
        rules = min(len(standouts) * least, 1.0)
        fused = self._fuse(all_sums, units, len(table.names), min(trees, rules), rng)
        pvalues = fused.pvalue, trees, rules
        parts = list(map(Part, _LAZY_LEVEL_SHARES, pvalues, _LAZY_LEVEL_SHARES.values()))
        run = self._join(fused, parts, units, design, reading_cautions(table, design))
        return run._replace(standouts=standouts)

    def _run_drawn(self, X: Any, y: np.ndarray, arguments: Arguments, code: str) -> Run:
        """Test lazy tables on their drawn rows alone, where sums over partitions would mislead."""
        run = self._run(X, y, arguments)
        message = f"The lazy tables {_DRAWN_BECAUSE[code]}, so only {len(y):,} rows were tested."
        cautions = ReportWarning(code, (), message), *run.result.warnings
        return run._replace(result=replace(run.result, warnings=cautions))

    def _check(self, X: Any, design: Design) -> None:
        check_fraction("alpha", self.alpha)
        validate_data(self, X, skip_check_array=True)
        design.check_sizes(2)

    def _fuse(
        self,
        all_sums: list[ViewSums],
        units: Units,
        n_columns: int,
        other_pvalue: float,
        rng: np.random.Generator,
    ) -> _Fused:
        """Permute a little, and go on unless the p-value is far from the level or cannot matter.

        Both p-values are valid, and the first is returned only if it is over a line. So one under
        the line is as rare as the second makes it, and one over the line as rare as the first does.
        """
        count = self._count_permutations(n_columns)
        line = max(_CLEAR_PVALUE, _CLEAR_LEVELS * self.alpha)
        if self.n_permutations == "auto" and other_pvalue < _DECISIVE_PVALUE:
            counts = [_N_FIRST_PERMUTATIONS]
        elif self.n_permutations == "auto" and line < 1 and len(units) >= _MIN_UNITS_TO_STOP:
            counts = [_N_FIRST_PERMUTATIONS, count]
        else:
            counts = [count]
        for evidence in weigh_views(all_sums, units, counts, rng):
            fused = evidence.fused()
            # On a log scale, or one huge value would make all the others look tied.
            if (pvalue := permutation_pvalue(np.log1p(fused))) > line:
                break
        return _Fused(fused[0], pvalue, 1 / (count + 1))

    def _join(
        self,
        fused: _Fused,
        parts: list[Part],
        units: Units,
        design: Design,
        cautions: list[ReportWarning],
    ) -> Run:
        statistic, pvalue, floor = fused
        if parts:
            pvalue, floor = join_parts(parts), floor / parts[0].share
            if pvalue < floor:
                floor = _SMALLEST_REPORTED
                pvalue = max(pvalue, floor)
        cautions = [*cautions, *labelling_cautions(units.smallest_pvalue, floor, self.alpha)]
        return self._conclude(statistic, pvalue, floor, design, cautions, parts)

    def _run_pairs(
        self, X: Any, design: Design, arguments: Arguments, cautions: list[ReportWarning]
    ) -> Run:
        """Share the level between the pairs of samples, where labels cannot be permuted."""
        pairs = list(combinations(range(design.n_samples), 2))
        test = clone(self).set_params(alpha=self.alpha / len(pairs))
        results, parts = [], []
        for pair in pairs:
            rows = np.flatnonzero(np.isin(design.labels, pair))
            own = take_rows(X, rows), design.labels[rows], arguments.take(rows)
            results.append(result := test._run(*own).result)
            name = " against ".join(map(str, self.classes_[list(pair)]))
            parts.append(Part(name, result.pvalue, 1 / len(pairs)))
        best = min(results, key=lambda result: result.pvalue)
        known = {each.code for each in (*cautions, *design.terms.cautions)}
        more = {x.code: x for result in results for x in result.warnings if x.code not in known}
        floor = best.pvalue_floor * len(pairs)
        return self._conclude(
            best.statistic, join_parts(parts), floor, design, [*cautions, *more.values()], parts
        )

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
        tags.classifier_tags.multi_class = True
        return tags
