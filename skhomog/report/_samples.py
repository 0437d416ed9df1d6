"""The call that compares several samples: all at once, in pairs, and column by column."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from skhomog._data import Arguments, Column, Samples, library_of, read_samples_by
from skhomog._design import Design, plain_design
from skhomog._diagnostics import (
    ReportWarning,
    diagnose_columns,
    diagnose_pair_floor,
    first_of_each_code,
)
from skhomog._explain import (
    ColumnFinding,
    choose_pairs,
    compare_columns,
    hide_private_values,
    shifted_columns,
    standardised_difference,
    summarise_sample,
    weigh_columns,
)
from skhomog._stats import shaffer
from skhomog._utils import RandomStateLike, as_generator, spawn_seeds
from skhomog.homogeneity import (
    MAX_PERMUTATIONS,
    USUAL_PERMUTATIONS,
    AdaptiveTest,
    HomogeneityResult,
    Run,
    pair_pvalues,
    run_test,
    smallest_pair_pvalue,
)
from skhomog.report._samples_report import Balance, Pair, SamplesReport, SamplesSummary

MAX_SAMPLES = 30  # which have 435 pairs
_MAX_TESTED_APART = 5  # samples. From one more, the others tell enough of where a pair may differ.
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
    columns = hide_private_values(samples.columns, whole.design)
    if len(names) > _MAX_TESTED_APART and whole.summed:
        compared = _compare_together(samples, whole, columns, pairs, alpha, rng)
    else:
        compared = _compare_apart(test, samples, whole, pairs, rng)
    pvalues = shaffer(compared.pvalues, whole.result.pvalue, len(names))

    columns = columns if weights is None else weigh_columns(columns, whole.design)
    balance = [
        _balance(column, samples.labels, names, {x.pair: x.findings[j] for x in compared.examined})
        for j, column in enumerate(columns)
    ]
    order = {str(name): j for j, name in enumerate(getattr(samples.rows, "columns", ()))}

    warnings = [*whole.result.warnings, *(x for each in compared.examined for x in each.warnings)]
    warnings += diagnose_pair_floor(shaffer(compared.smallest, 0, len(names)).min(), alpha)

    summary = SamplesSummary(
        result=replace(
            whole.result,
            is_exact=compared.weakest.is_exact,
            assumes=compared.weakest.assumes,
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


class _ExaminedPair(NamedTuple):
    pair: tuple[int, int]
    findings: list[ColumnFinding]
    warnings: list[ReportWarning]


class _ComparedPairs(NamedTuple):
    pvalues: np.ndarray  # not yet adjusted
    smallest: np.ndarray  # that each pair's rows could give
    examined: list[_ExaminedPair]
    weakest: HomogeneityResult  # whose assumptions the whole report needs


def _compare_apart(
    test: AdaptiveTest,
    samples: Samples,
    whole: Run,
    pairs: list[tuple[int, int]],
    rng: np.random.Generator,
) -> _ComparedPairs:
    """Test each pair on its own rows: permuting the others in would be wrong if they differ."""
    results, smallest, examined = [], [], []
    for pair in pairs:
        own, run = samples, whole
        if len(pairs) > 1:
            own = samples.pair(*pair)
            run = _test_pair(test, own, whole.result.reject, len(pairs))
        level, result, design = test.alpha / len(pairs), run.result, run.design
        results.append(result)
        smallest.append(design.take(design.drawn).units(rng).smallest_pvalue)
        examined.append(_examine(pair, own, design, level, result.pvalue, result.warnings, rng))
    # A pair's own rows can call for an approximate design where all the rows did not.
    weakest = min([whole.result, *results], key=lambda result: bool(result.is_exact))
    pvalues = np.array([result.pvalue for result in results])
    return _ComparedPairs(pvalues, np.array(smallest), examined, weakest)


def _compare_together(
    samples: Samples,
    whole: Run,
    columns: list[Column],
    pairs: list[tuple[int, int]],
    alpha: float,
    rng: np.random.Generator,
) -> _ComparedPairs:
    """Test the pairs of many samples of independent rows, and examine the columns of a few."""
    assert whole.summed is not None
    pvalues = np.ones(len(pairs))
    if whole.result.reject and whole.summed.all_sums:
        pvalues = pair_pvalues(whole.summed, samples.labels, pairs, rng)
    smallest = [smallest_pair_pvalue(*(samples.sizes[k] for k in pair)) for pair in pairs]
    examined = []
    for pair in choose_pairs(columns, samples.labels):
        own = samples.pair(*pair)
        design = plain_design(own.labels == 1)
        examined.append(
            _examine(pair, own, design, alpha / len(pairs), 0.0, (), rng, is_quick=True)
        )
    return _ComparedPairs(pvalues, np.array(smallest), examined, whole.result)


def _examine(
    pair: tuple[int, int],
    samples: Samples,
    design: Design,
    level: float,
    pvalue: float,
    known: Iterable[ReportWarning],
    rng: np.random.Generator,
    is_quick: bool = False,
) -> _ExaminedPair:
    """Test a pair's columns, and add to its test's warnings those that need their findings."""
    columns = weigh_columns(hide_private_values(samples.columns, design), design)
    findings = compare_columns(columns, design, level, pvalue, rng, is_quick)
    found = *known, *diagnose_columns(columns, shifted_columns(findings), design)
    where = " (Seen between {!r} and {!r}.)".format(*samples.classes)
    warnings = [replace(x, message=x.message + where) for x in found if x.code in _PAIR_CODES]
    return _ExaminedPair(pair, findings, warnings)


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
    findings: dict[tuple[int, int], ColumnFinding],
) -> Balance:
    summaries = [summarise_sample(column, labels == sample) for sample in range(len(names))]
    pairs = list(combinations(range(len(names)), 2))
    diffs = [standardised_difference(summaries[j], summaries[k]) for j, k in pairs]
    gaps, unweighted_diff = list(map(abs, diffs)), math.nan
    widest = int(np.nan_to_num(gaps, nan=-1).argmax())
    if column.weights is not None:
        raw = (summarise_sample(replace(column, weights=None), labels == k) for k in pairs[widest])
        unweighted_diff = standardised_difference(*raw)
    best = min(findings, key=lambda pair: findings[pair].pvalue)
    finding, (first, second) = findings[best], (names[k] for k in best)
    return Balance(
        column.name,
        [summary.text for summary in summaries],
        gaps,
        min(finding.pvalue * len(gaps), 1.0),
        finding.differs,
        f"from {first!r} to {second!r}, {finding.change}" if finding.differs else "",
        column.read_as,
        diffs[widest],
        unweighted_diff,
        is_signed=all(each.shares is None for each in summaries),
    )
