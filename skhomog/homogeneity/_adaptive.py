"""The default test."""

import math
from dataclasses import replace
from itertools import combinations
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from skhomog._data import (
    Arguments,
    Draws,
    Encoded,
    Samples,
    Table,
    TableEncoder,
    check_readable,
    check_sparse_size,
    encode_sparse,
    is_lazy,
    is_vast_and_sparse,
    read_labelled,
    read_table,
    split_by_label,
    take_rows,
)
from skhomog._design import (
    MAX_SINGLE_UNITS,
    Design,
    Permuted,
    Units,
    choose_design,
    choose_lazy_design,
)
from skhomog._diagnostics import (
    ReportWarning,
    diagnose_design,
    diagnose_permutations,
    diagnose_reading,
)
from skhomog._features import (
    LIMITS,
    FeatureSums,
    Pool,
    SummedTable,
    build_feature_maps,
    permute_statistics,
    sum_features,
)
from skhomog._stats import permutation_pvalue
from skhomog._utils import RandomStateLike, check_count, check_fraction, sample_labels
from skhomog.homogeneity._base import BaseHomogeneityTest, Run, run_test
from skhomog.homogeneity._lazy import sum_partitions
from skhomog.homogeneity._parts import strongest_feature_pvalue, trees_pvalue
from skhomog.homogeneity._results import Part, join_parts
from skhomog.homogeneity._scoring import hold_out_default, with_given

# The count of permutations.
USUAL_PERMUTATIONS = 999  # A p-value near 0.05 then has a standard error of 0.007.
_WIDE_PERMUTATIONS, _MANY_COLUMNS = 399, 5000  # On so many columns, they take most of the time.
MAX_PERMUTATIONS = 199_999  # Every statistic of each is kept, so more would fill the memory.

# Stopping early.
_N_FIRST_PERMUTATIONS = 99  # A tenth of the cost, and enough to see that a p-value is far above.
_MIN_SIZE_TO_STOP = 500  # units or columns. With fewer, a first try costs as much as it saves.
# A first p-value over both of these stands. One near 0.05 all but never gets there by chance.
_CLEAR_PVALUE, _CLEAR_LEVELS = 0.15, 3
# Another part's p-value under this, once divided by its share, is under any floor of permutations.
_DECISIVE_PVALUE = 1e-8

# The parts that share the level on a large table, and on a lazy one. The last two get little, so
# that power does not drop where they come in: where they win, they win by far.
_LEVEL_SHARES = {"permutations": 0.96, "boosted trees": 0.035, "strongest feature": 0.005}
_LAZY_LEVEL_SHARES = {"permutations": 0.95, "boosted trees": 0.03, "rules on one column": 0.02}
_MIN_UNITS_FOR_TREES = 100  # of each sample. Half of fewer would fill hardly any leaves.
_SMALLEST_REPORTED = 1e-250  # A rank test's own floor, with room for Bonferroni's factors.

# Rows of one sample for each of the other's. More would lower a mean's standard error by 0.1%.
_MAX_IMBALANCE = 500
_MIN_KEPT_ROWS = 50_000  # So many cost little, so thinning them would gain nothing.
_ADJUSTED_SPLITS = 2  # More would leave the regressions on each block too few rows.


class _Combined(NamedTuple):
    statistic: float
    pvalue: float
    floor: float


class AdaptiveTest(BaseHomogeneityTest, stored_as="AdaptiveTest"):
    """Test two or more tables for any kind of difference, on all their rows, with nothing to tune.

    It looks at the pooled rows through many feature maps: the location, spread, tails and shape of
    each column, whitened columns, products of columns, categories, words, and neighbourhoods of
    several sizes. It combines their evidence and calibrates the result on permutations of the
    labels, so the p-value is valid at any size. Frames may hold labels, free text, categories,
    booleans, dates and missing values. It leaves out text that has two readings, and says so; see
    :ref:`reading`.

    Parameters
    ----------
    alpha : float, default=0.05
        The level of the test.
    n_permutations : int or "auto", default="auto"
        ``"auto"`` is 999 (399 past 5,000 columns), or about ``10 / alpha`` if that is more. It
        stops at 99 on 500 rows or columns or more, if the p-value is then over 0.15, which keeps
        that valid, or if another part of the test has already gone far lower. At most 199,999.
    n_jobs : int, default=None
        The threads that sum the feature maps of a large table. None is as many as NumPy's linear
        algebra may use, up to 8. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the landmarks and the permutations.

    Attributes
    ----------
    statistic_ : float
        The combined evidence, on a log scale. Around 1 is typical of no difference.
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
    Past 2,500 rows or subjects in all, or fewer of eight samples or more, it permutes bins of
    random rows of one sample. That is still exact, and takes linear time. It uses every row, unless
    one sample is over 500 times the other. If each of two samples has 100 or more, 4% of the level
    then goes to two tests that can give p-values below the permutations' floor: boosted trees on a
    held-out half of up to 100,000 rows a side and 500 columns, and a rank test of the single
    strongest feature. The result's ``parts`` lists all three, with a p-value of 1 for any that was
    skipped as needless.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from skhomog import AdaptiveTest
    >>> X, cultivar = load_wine(return_X_y=True)
    >>> AdaptiveTest(random_state=0).test(X[cultivar == 0], X[cultivar == 1]).pvalue
    0.001
    """

    __metadata_request__fit: ClassVar = dict.fromkeys(Arguments._fields, True)
    _takes_lazy_tables: ClassVar[bool] = True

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
            return self._fit(replace(self._read(a, b, arguments), classes=classes))
        return self._fit(read_labelled(X, *sample_labels(y), arguments))

    def _choose_design(self, samples: Samples, rng: np.random.Generator) -> Design:
        check_fraction("alpha", self.alpha)
        if _stays_sparse(samples):
            check_sparse_size(samples.rows)
            return choose_design(samples.labels, None, samples.arguments, rng)
        check_readable(table := samples.require_table())
        if samples.is_partial:
            return choose_lazy_design(samples, rng)
        return choose_design(samples.labels, table, samples.arguments, rng)

    def _run(self, samples: Samples, design: Design, rng: np.random.Generator) -> Run:
        validate_data(self, samples.rows, skip_check_array=True)
        design.check_sizes(2)
        if _stays_sparse(samples):
            run = self._run_permutations(encode_sparse(samples.rows), design, [], rng)
            return run._replace(summed=None)  # No table was read, to encode other rows by.
        table, drawn = samples.require_table(), design.drawn
        diagnostics = diagnose_reading(table, design)
        if samples.draws and samples.is_partial and not design.lazy_obstacle:
            return self._run_partitions(samples.draws, table, design, diagnostics)
        if design.n_samples > 2 and not design.is_permutable:
            return self._run_pairs(samples, design, diagnostics)
        if len(drawn) < len(design):
            # Read afresh: even the order of categories must not favour the larger subjects.
            table = read_table(take_rows(samples.rows, drawn))
        encoded = TableEncoder(table, design.copies).encode(table)
        encoded, given = with_given(encoded, design.take(drawn), rng)
        if not design.uses_regression:
            return self._run_permutations(encoded, design, diagnostics, rng)
        # Residuals cannot be permuted, so scores are learned on some rows and tested on the others.
        held_out = hold_out_default(encoded, given, design, _ADJUSTED_SPLITS, self.alpha, rng)
        outcome = held_out.result
        diagnostics += outcome.warnings
        run = self._conclude(outcome.statistic, outcome.pvalue, 0.0, design, diagnostics)
        return run._replace(held_out=held_out)

    def _run_permutations(
        self,
        encoded: Encoded,
        design: Design,
        diagnostics: list[ReportWarning],
        rng: np.random.Generator,
    ) -> Run:
        """Combine the feature maps of the drawn rows, and on a large table add the other parts."""
        drawn, sizes = design.take(design.drawn), design.count_units()
        most = max(_MAX_IMBALANCE * int(sizes.min()), _MIN_KEPT_ROWS)
        if len(sizes) == 2 and len(kept := drawn.thin(most, rng)) < len(drawn):
            encoded, drawn = encoded[kept], drawn.take(kept)
        pool = Pool(encoded, rng)
        feature_maps = build_feature_maps(pool, rng, drawn.matches)
        units = drawn.units(rng)
        all_sums = sum_features(pool, feature_maps, units, self.n_jobs)
        n_columns = sum(each.shape[1] for each in (encoded.values, *encoded.words))
        is_large = sizes.sum() > MAX_SINGLE_UNITS and sizes.min() >= _MIN_UNITS_FOR_TREES
        if len(sizes) > 2 or not is_large:
            combined, parts = self._permute(all_sums, units, n_columns, 1.0, rng), []
        else:
            feature = strongest_feature_pvalue(all_sums, units, rng)
            is_settled = feature < _DECISIVE_PVALUE * self.alpha
            trees = 1.0 if is_settled else trees_pvalue(encoded, drawn, rng)
            combined = self._permute(all_sums, units, n_columns, min(trees, feature), rng)
            pvalues = combined.pvalue, trees, feature
            parts = list(map(Part, _LEVEL_SHARES, pvalues, _LEVEL_SHARES.values()))
        run = self._join(combined, parts, units, design, diagnostics)
        if design.is_plain and len(drawn) == len(design):
            assert isinstance(units, Permuted)
            return run._replace(summed=SummedTable(pool, units, all_sums))
        return run

    def _run_partitions(
        self, draws: Draws, table: Table, design: Design, diagnostics: list[ReportWarning]
    ) -> Run:
        """Test every row of lazy tables. The ``table`` and the ``design`` are of their draws."""
        (all_sums, units, column_counts), rng = sum_partitions(draws, self.n_jobs), draws.rng
        has_trees = min(draws.sizes) >= _MIN_UNITS_FOR_TREES
        trees = trees_pvalue(TableEncoder(table).encode(table), design, rng) if has_trees else 1.0
        least = math.exp(min(each.strongest.log_pvalue for each in column_counts))
        rules = min(len(column_counts) * least, 1.0)
        combined = self._permute(all_sums, units, len(table.names), min(trees, rules), rng)
        pvalues = combined.pvalue, trees, rules
        parts = list(map(Part, _LAZY_LEVEL_SHARES, pvalues, _LAZY_LEVEL_SHARES.values()))
        run = self._join(combined, parts, units, design, diagnostics)
        return run._replace(column_counts=column_counts)

    def _permute(
        self,
        all_sums: list[FeatureSums],
        units: Units,
        n_columns: int,
        other_pvalue: float,
        rng: np.random.Generator,
    ) -> _Combined:
        """Permute a little, and go on unless the p-value is far from the level or cannot matter.

        Both p-values are valid, and the first is returned only if it is over a line. So one under
        the line is as rare as the second makes it, and one over the line as rare as the first does.
        """
        count = self._count_permutations(n_columns)
        line = max(_CLEAR_PVALUE, _CLEAR_LEVELS * self.alpha)
        may_stop = line < 1 and max(len(units), n_columns) >= _MIN_SIZE_TO_STOP
        if self.n_permutations == "auto" and other_pvalue < _DECISIVE_PVALUE:
            counts = [_N_FIRST_PERMUTATIONS]
        elif self.n_permutations == "auto" and may_stop:
            counts = [_N_FIRST_PERMUTATIONS, count]
        else:
            counts = [count]
        for evidence in permute_statistics(all_sums, units, counts, rng):
            combined = evidence.combined()
            # On a log scale, or one huge value would make all the others look tied.
            if (pvalue := permutation_pvalue(np.log1p(combined))) > line:
                break
        return _Combined(combined[0], pvalue, 1 / (count + 1))

    def _join(
        self,
        combined: _Combined,
        parts: list[Part],
        units: Units,
        design: Design,
        diagnostics: list[ReportWarning],
    ) -> Run:
        statistic, pvalue, floor = combined
        if parts:
            pvalue, floor = join_parts(parts), floor / parts[0].share
            if pvalue < floor:
                floor = _SMALLEST_REPORTED
                pvalue = max(pvalue, floor)
        diagnostics = [*diagnostics, *diagnose_permutations(units, floor, self.alpha)]
        return self._conclude(statistic, pvalue, floor, design, diagnostics, parts)

    def _run_pairs(self, samples: Samples, design: Design, diagnostics: list[ReportWarning]) -> Run:
        """Share the level between the pairs of samples, where labels cannot be permuted."""
        pairs = [samples.pair(*each) for each in combinations(range(design.n_samples), 2)]
        test = clone(self).set_params(alpha=self.alpha / len(pairs))
        results = [run_test(test, pair).result for pair in pairs]
        parts = [
            Part(" against ".join(map(str, pair.classes)), result.pvalue, 1 / len(pairs))
            for pair, result in zip(pairs, results, strict=True)
        ]
        best = min(results, key=lambda result: result.pvalue)
        known = {each.code for each in (*diagnostics, *diagnose_design(design))}
        more = {x.code: x for result in results for x in result.warnings if x.code not in known}
        pvalue, floor = join_parts(parts), best.pvalue_floor * len(pairs)
        diagnostics = [*diagnostics, *more.values()]
        return self._conclude(best.statistic, pvalue, floor, design, diagnostics, parts)

    def _count_permutations(self, n_columns: int) -> int:
        if self.n_permutations == "auto":
            usual = USUAL_PERMUTATIONS if n_columns <= _MANY_COLUMNS else _WIDE_PERMUTATIONS
            return min(max(math.ceil(10 / self.alpha) - 1, usual), MAX_PERMUTATIONS)
        check_count('n_permutations, unless it is "auto",', self.n_permutations)
        if int(self.n_permutations) > MAX_PERMUTATIONS:
            raise ValueError(
                f"n_permutations is limited to {MAX_PERMUTATIONS:,}. For smaller p-values, use "
                "ScoreBasedMWWTest."
            )
        return int(self.n_permutations)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.classifier_tags.multi_class = True
        return tags


def _stays_sparse(samples: Samples) -> bool:
    return not samples.arguments.passed and is_vast_and_sparse(samples.rows, LIMITS.detail_width)
