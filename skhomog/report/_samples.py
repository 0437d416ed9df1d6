"""The call that compares several samples: all at once, in pairs, and column by column."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import clone
from sklearn.utils import indexable

from skhomog._cautions import ReportWarning
from skhomog._design import Arguments
from skhomog._explain import (
    Column,
    ColumnFinding,
    column_warnings,
    compare_columns,
    hide_private_values,
    standardised_difference,
    summarise_sample,
    weigh_columns,
)
from skhomog._seeding import RandomStateLike, as_generator, spawn_seeds
from skhomog._tables import (
    as_frame,
    as_names,
    as_native,
    column_of,
    is_column_name,
    library_of,
    number_samples,
    settle_rows,
    split_table,
    take_rows,
)
from skhomog.homogeneity import AdaptiveTest, Run, run_test
from skhomog.report._comparison import Balance, Comparison, Pair
from skhomog.report._inputs import left_out, read_columns
from skhomog.report._samples_report import SamplesReport
from skhomog.stats import shaffer

MAX_SAMPLES = 30  # Each of their 435 pairs is a test of its own.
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
        The threads that sum the views of a large table. None is as many as NumPy's linear algebra
        may use, up to 8. It does not change the result.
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
    table = as_native(table)
    exclude, named = as_names(exclude, table), Arguments(groups, given, time, weights)
    X, by_values, by_row = split_table(table, by, exclude, **named.stated)
    names, labels = number_samples(by_values, MAX_SAMPLES, _categories(table, by))
    settled = settle_rows(X, labels)
    X, arguments = indexable(settled.rows)[0], Arguments(**by_row)
    test = AdaptiveTest(alpha=alpha, n_jobs=n_jobs, random_state=random_state)
    whole = run_test(test, settled, labels, arguments)
    rng = as_generator(spawn_seeds(random_state, 1)[0])
    dropped = left_out(table, [*exclude, by] if is_column_name(by, table) else exclude, named)
    given = as_names(given, table)

    pairs = list(combinations(range(len(names)), 2))
    runs, findings, cautions = [], [], {x.code: x for x in whole.result.warnings}
    for pair in pairs:
        rows = np.flatnonzero(np.isin(labels, pair))
        own, run = take_rows(X, rows), whole
        if len(pairs) > 1:
            run = _test_pair(test, own, labels[rows], arguments.take(rows), whole, len(pairs))
        columns = hide_private_values(read_columns(own, None, dropped, given)[1], run.design)
        columns = weigh_columns(columns, run.design)
        found = compare_columns(columns, run.design, alpha / len(pairs), run.result.pvalue, rng)
        for caution in _pair_cautions(run, columns, found, [names[k] for k in pair]):
            cautions.setdefault(caution.code, caution)
        runs.append(run)
        findings.append(found)

    adjusted = shaffer(
        np.array([x.result.pvalue for x in runs]), whole.result.pvalue, len(names)
    ).tolist()
    for caution in _floor_cautions(runs, len(names), alpha, rng):
        cautions.setdefault(caution.code, caution)
    # A pair's own rows can call for an approximate design where all the rows did not.
    weakest = min([whole, *runs], key=lambda run: bool(run.result.is_exact)).result
    columns = hide_private_values(read_columns(X, settled.table, dropped, given)[1], whole.design)
    columns = columns if weights is None else weigh_columns(columns, whole.design)
    balance = [
        _balance(column, labels, names, pairs, [found[j] for found in findings])
        for j, column in enumerate(columns)
    ]
    order = {str(name): place for place, name in enumerate(getattr(table, "columns", ()))}
    comparison = Comparison(
        result=replace(
            whole.result,
            is_exact=weakest.is_exact,
            assumes=weakest.assumes,
            warnings=tuple(cautions.values()),
        ),
        alpha=float(alpha),
        names=names,
        n_rows=np.bincount(labels).tolist(),
        given=tuple(given),
        detail=whole.design.terms.detail,
        pairs=[
            Pair(names[j], names[k], p, p <= alpha)
            for (j, k), p in zip(pairs, adjusted, strict=True)
        ],
        columns=sorted(balance, key=lambda each: order.get(str(each.column), 0)),
    )
    return SamplesReport(comparison, library_of(table))


def _categories(table: Any, by: Any) -> list[Any]:
    """Return the labels in the order of their categories, if they have any."""
    frame = as_frame(table)
    if frame is None or not is_column_name(by, table):
        return []
    column = column_of(frame, by)
    return column.cat.get_categories().to_list() if column.dtype == nw.Enum else []


def _test_pair(
    test: AdaptiveTest, X: Any, labels: np.ndarray, arguments: Arguments, whole: Run, n_pairs: int
) -> Run:
    """Test a pair on its own rows, since permuting the others in would be wrong if they differ."""
    run = run_test(test, X, labels, arguments)
    needed = math.ceil(4 * n_pairs / test.alpha)
    # Only a p-value near the floor can gain from more permutations.
    if whole.result.reject and run.result.pvalue <= 5 * run.result.pvalue_floor and needed > 999:
        run = run_test(
            clone(test).set_params(n_permutations=min(needed, 199_999)), X, labels, arguments
        )
    return run


def _pair_cautions(
    run: Run, columns: list[Column], findings: list[ColumnFinding], names: list[Any]
) -> list[ReportWarning]:
    found = [*run.result.warnings, *column_warnings(columns, findings, run.design, set())]
    where = f" (Seen between {names[0]!r} and {names[1]!r}.)"
    return [replace(x, message=x.message + where) for x in found if x.code in _PAIR_CODES]


def _floor_cautions(
    runs: list[Run], n_samples: int, alpha: float, rng: np.random.Generator
) -> list[ReportWarning]:
    """Warn if no pair could be named, however far apart its samples were."""
    designs = [run.design.take(run.design.drawn) for run in runs]
    rarest = np.array([design.units(rng).smallest_pvalue for design in designs])
    if (least := shaffer(rarest, 0, n_samples).min()) <= alpha:
        return []
    message = (
        f"No pair of samples could be named at alpha={alpha:g}: the smallest possible adjusted "
        f"p-value is {least:.3g}. Collect more rows, or compare fewer samples."
    )
    return [ReportWarning("too_few_rows", (), message)]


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
