"""The call that compares several samples: all at once, in pairs, and column by column."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from skhomog._data import Arguments, Column, Samples, library_of, read_samples_by
from skhomog._diagnostics import (
    ReportWarning,
    diagnose_columns,
    diagnose_pair_floor,
    first_of_each_code,
)
from skhomog._explain import (
    ColumnFinding,
    compare_columns,
    hide_private_values,
    shifted_columns,
    standardised_difference,
    summarise_sample,
    weigh_columns,
)
from skhomog._stats import shaffer
from skhomog._utils import RandomStateLike, as_generator, spawn_seeds
from skhomog.homogeneity import MAX_PERMUTATIONS, USUAL_PERMUTATIONS, AdaptiveTest, Run, run_test
from skhomog.report._samples_report import Balance, Pair, SamplesReport, SamplesSummary

MAX_SAMPLES = 30  # Each of their 435 pairs is a test of its own.
_PERMUTATIONS_PER_LEVEL = 4  # The floor is then a quarter of a pair's share of the level.
_NEAR_FLOOR = 5  # times. A higher p-value cannot gain from more permutations.
# Of a pair's own warnings, those that the test of all the samples cannot give.
_PAIR_CODES = (
    "repeated_rows",
    "shared_subjects",
    "overlapping_samples",
    "id_column",
    "poor_overlap",
    "few_blocks",
)


def compare_samples(
    table: Any,
    *,
    by: Any,
    groups: Any = None,
    given: Any = None,
    time: Any = None,
    weights: Any = None,
    exclude: Iterable[Hashable] | None = None,
    alpha: float = 0.05,
    n_jobs: int | None = None,
    random_state: RandomStateLike = None,
) -> SamplesReport:
    """Test whether several samples come from one distribution, and report which pairs differ.

    Parameters
    ----------
    table : data frame, array-like or sparse matrix
        The rows of all the samples.
    by : column name or array-like
        The sample of each row, such as a trial's arm. There may be up to 30.
    groups, time, weights : column name or array-like, default=None
        Each row's subject, time or sampling weight; see :ref:`designs`.
    given : column name or list of them, default=None
        Test whether the other columns differ between rows that are alike in these.
    exclude : column name or list of them, default=None
        Columns to leave out, such as ids. An array's columns are named by their positions.
    alpha : float, default=0.05
        The level of the test, the chance of naming any pair that is alike, and that of naming any
        column that is alike in all the samples.
    n_jobs : int, default=None
        The threads that sum the feature maps of a large table. None is as many as NumPy's linear
        algebra may use, up to 8. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the whole report.

    Returns
    -------
    SamplesReport
        The p-value, the pairs, the table of balance and any warnings.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from skhomog import compare_samples
    >>> wines = load_wine(as_frame=True).frame
    >>> report = compare_samples(wines, by="target", random_state=0)
    >>> report.reject, report.pairs["differs"].tolist()
    (True, [True, True, True])
    >>> report.columns.loc[0, ["column", "0", "1", "2"]].tolist()
    ['alcohol', '13.7 (sd 0.462)', '12.3 (sd 0.538)', '13.2 (sd 0.53)']
    """
    samples = read_samples_by(
        table, by, Arguments(groups, given, time, weights), exclude, MAX_SAMPLES
    )
    test = AdaptiveTest(alpha=alpha, n_jobs=n_jobs, random_state=random_state)
    whole = run_test(clone(test), samples)

    names, rng = samples.classes.tolist(), as_generator(spawn_seeds(random_state, 1)[0])
    pairs = list(combinations(range(len(names)), 2))
    compared = [_compare_pair(test, samples, whole, pair, len(pairs), rng) for pair in pairs]
    runs = [each.run for each in compared]
    pvalues = shaffer(np.array([x.result.pvalue for x in runs]), whole.result.pvalue, len(names))

    columns = hide_private_values(samples.columns, whole.design)
    columns = columns if weights is None else weigh_columns(columns, whole.design)
    balance = [
        _balance(column, samples.labels, names, pairs, [each.findings[j] for each in compared])
        for j, column in enumerate(columns)
    ]
    order = {str(name): j for j, name in enumerate(getattr(samples.rows, "columns", ()))}

    rarest = [run.design.take(run.design.drawn).units(rng).smallest_pvalue for run in runs]
    warnings = [*whole.result.warnings, *(x for each in compared for x in each.warnings)]
    warnings += diagnose_pair_floor(shaffer(np.array(rarest), 0, len(names)).min(), alpha)
    # A pair's own rows can call for an approximate design where all the rows did not.
    weakest = min([whole, *runs], key=lambda run: bool(run.result.is_exact)).result

    summary = SamplesSummary(
        result=replace(
            whole.result,
            is_exact=weakest.is_exact,
            assumes=weakest.assumes,
            warnings=tuple(first_of_each_code(warnings)),
        ),
        alpha=float(alpha),
        names=names,
        n_rows=samples.sizes,
        given=tuple(samples.given),
        detail=whole.design.detail,
        pairs=[
            Pair(names[j], names[k], p, p <= alpha)
            for (j, k), p in zip(pairs, pvalues.tolist(), strict=True)
        ],
        columns=sorted(balance, key=lambda each: order.get(str(each.column), 0)),
    )
    return SamplesReport(summary, library_of(samples.rows))


class _ComparedPair(NamedTuple):
    run: Run
    findings: list[ColumnFinding]
    warnings: list[ReportWarning]


def _compare_pair(
    test: AdaptiveTest,
    samples: Samples,
    whole: Run,
    pair: tuple[int, int],
    n_pairs: int,
    rng: np.random.Generator,
) -> _ComparedPair:
    """Test a pair on its own rows, since permuting the others in would be wrong if they differ."""
    run = whole
    if n_pairs > 1:
        samples = samples.pair(*pair)
        run = _test_pair(test, samples, whole.result.reject, n_pairs)
    columns = weigh_columns(hide_private_values(samples.columns, run.design), run.design)
    findings = compare_columns(columns, run.design, test.alpha / n_pairs, run.result.pvalue, rng)
    found = *run.result.warnings, *diagnose_columns(columns, shifted_columns(findings), run.design)
    where = " (Seen between {!r} and {!r}.)".format(*samples.classes)
    warnings = [replace(x, message=x.message + where) for x in found if x.code in _PAIR_CODES]
    return _ComparedPair(run, findings, warnings)


def _test_pair(test: AdaptiveTest, samples: Samples, may_differ: bool, n_pairs: int) -> Run:
    """Test a pair, with enough permutations that its adjusted p-value could reject."""
    run = run_test(clone(test), samples)
    needed = min(math.ceil(_PERMUTATIONS_PER_LEVEL * n_pairs / test.alpha), MAX_PERMUTATIONS)
    is_near_floor = run.result.pvalue <= _NEAR_FLOOR * run.result.pvalue_floor
    if may_differ and is_near_floor and needed > USUAL_PERMUTATIONS:
        return run_test(clone(test).set_params(n_permutations=needed), samples)
    return run


def _balance(
    column: Column,
    labels: np.ndarray,
    names: list[Any],
    pairs: list[tuple[int, int]],
    findings: list[ColumnFinding],
) -> Balance:
    summaries = [summarise_sample(column, labels == sample) for sample in range(len(names))]
    gaps = [abs(standardised_difference(summaries[j], summaries[k])) for j, k in pairs]
    best = min(range(len(pairs)), key=lambda place: findings[place].pvalue)
    finding, (first, second) = findings[best], (names[k] for k in pairs[best])
    return Balance(
        column.name,
        [summary.text for summary in summaries],
        gaps,
        min(finding.pvalue * len(pairs), 1.0),
        finding.differs,
        f"from {first!r} to {second!r}, {finding.change}" if finding.differs else "",
        column.read_as,
    )
