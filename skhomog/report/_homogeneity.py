"""The one call: run a test, explain it, and warn."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import clone

from skhomog._cautions import ReportWarning
from skhomog._explain import (
    Aspect,
    Column,
    ColumnFinding,
    JointFinding,
    auc_warnings,
    column_warnings,
    compare_columns,
    find_interaction,
    find_pairs,
    find_telling_rows,
    group_warnings,
    join_scores,
    list_columns,
    row_labels,
    score_both_halves,
)
from skhomog._pitfalls import table_cautions
from skhomog._seeding import RandomStateLike, as_generator, spawn_seeds
from skhomog._tables import (
    Table,
    as_frame,
    check_comparable,
    is_column_name,
    number_subjects,
    pool_samples,
    read_table,
    settle_rows,
)
from skhomog.homogeneity import AdaptiveTest, ScoreBasedMWWTest
from skhomog.homogeneity._base import BaseHomogeneityTest
from skhomog.homogeneity._blocks import rows_per_subject
from skhomog.report._panels import choose_panels
from skhomog.report._report import HomogeneityReport
from skhomog.report._summary import Summary


def homogeneity_test(
    a: Any,
    b: Any,
    *,
    test: BaseHomogeneityTest | None = None,
    groups: Any = None,
    exclude: Iterable[Hashable] | None = None,
    alpha: float | None = None,
    n_jobs: int | None = None,
    random_state: RandomStateLike = None,
) -> HomogeneityReport:
    """Test whether two samples come from one distribution, and report how they differ.

    Parameters
    ----------
    a, b : data frame, array-like or sparse matrix
        The samples. pandas and polars frames align by column name, and may hold labels, free
        text, categories, booleans, dates and missing values. The index is never a feature.
    test : test, default=None
        Any test of this package, which is cloned. None is :class:`~skhomog.AdaptiveTest`. A
        :class:`~skhomog.ScoreBasedMWWTest` also supplies the AUC and the scores, and takes rows
        in any form that its estimator does.
    groups : column name or pair of array-like, default=None
        The subject of each row, if subjects have several rows. No subject may be in both samples.
    exclude : column name or list of them, default=None
        Columns to leave out, such as ids. An array's columns are named by their positions.
    alpha : float, default=None
        The level of the test, and the chance of naming any unchanged column. None is the test's.
    n_jobs : int, default=None
        Passed to a test that takes it. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the whole report. A test that has a seed of its own keeps it.

    Returns
    -------
    HomogeneityReport
        The p-value, the held-out AUC, the columns that differ, the rows' scores and any warnings.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from skhomog import homogeneity_test
    >>> X, cultivar = load_wine(return_X_y=True, as_frame=True)
    >>> report = homogeneity_test(X[cultivar == 0], X[cultivar == 1], random_state=0)
    >>> report.pvalue, report.auc > 0.9
    (0.001, True)
    >>> print(report.columns.loc[:1, ["column", "change"]])
        column                      change
    0  proline   lower: median 1095 -> 495
    1  alcohol  lower: median 13.8 -> 12.3
    """
    test = _configure(test, alpha, n_jobs, random_state)
    seed = test.get_params()["random_state"] if random_state is None else random_state
    # Streams of their own, so that nothing here is tied to the test's draws.
    scoring_rng, rng = map(as_generator, spawn_seeds(seed, 2))
    exclude = _as_list(exclude, a)
    if getattr(test, "estimator", None) is None:  # A user's model may want a series of documents.
        a, b = _series_as_frames(a, b)
    X, y, pooled_groups = pool_samples(a, b, groups=groups, exclude=exclude)
    is_b = y == 1
    X, table = settled = settle_rows(X)
    fitted, cautions = test._run_clone(settled, y, pooled_groups)
    if isinstance(fitted, ScoreBasedMWWTest):
        scorer, blocks = fitted, fitted._held_out
    else:
        scorer, blocks = score_both_halves(X, y, pooled_groups, scoring_rng)
    held_out = scorer._result()

    units = np.arange(len(y))[:, None]
    if pooled_groups is not None:
        subjects = number_subjects(pooled_groups, is_b)
        units = rows_per_subject(subjects, rng)
    columns, misreadings = _read(
        X, table, is_b, [*exclude, groups] if is_column_name(groups, a) else exclude
    )
    findings = compare_columns(columns, is_b, units, test.alpha, rng)
    # The table was checked on all its rows here, and perhaps on fewer by the test.
    cautions = list({each.code: each for each in (*cautions, *misreadings)}.values())
    misread = {name for each in cautions for name in each.columns}
    if pooled_groups is not None:
        cautions += group_warnings(subjects, is_b)
    cautions += column_warnings(columns, findings, is_b, groups is not None, misread)
    cautions += auc_warnings(held_out)

    flagged = {name for each in cautions for name in each.columns}
    joint = []
    # Repeated subjects make every relation look changed.
    if fitted.reject_ and all(each.code != "repeated_rows" for each in cautions):
        joint = find_pairs([x for x in columns if x.name not in flagged], is_b, units[:, 0], rng)
        if not joint and not any(finding.differs for finding in findings):
            joint = find_interaction(scorer._scores, X, is_b, columns, scorer._held_out[-1][0], rng)
    findings = _rank_findings(findings, joint)
    rows, scores = join_scores(blocks)
    labels = row_labels(a, b)[rows]

    summary = Summary(
        test_name=type(test).__name__,
        alpha=float(test.alpha),
        statistic=fitted.statistic_,
        pvalue=fitted.pvalue_,
        pvalue_floor=fitted._min_pvalue,
        reject=fitted.reject_,
        held_out=held_out,
        n_rows=_count_sides(is_b),
        n_subjects=None if groups is None else _count_sides(is_b[units[:, 0]]),
        rows_per_subject=units.shape[1],
        columns=findings,
        joint=joint,
        warnings=cautions,
        telling_rows=find_telling_rows(columns, labels, is_b[rows], scores)
        if fitted.reject_
        else None,
    )
    frame = as_frame(a)
    return HomogeneityReport(
        summary,
        {"sample": np.where(is_b[rows], "b", "a"), "row": labels, "score": scores},
        choose_panels(columns, findings, joint, cautions, is_b, rng),
        None if frame is None else frame.implementation.value,
    )


def _configure(test: Any, alpha: float | None, n_jobs: int | None, seed: RandomStateLike) -> Any:
    if not isinstance(test, BaseHomogeneityTest | None):
        raise TypeError(
            f"test must be a test instance, such as MMDTest(); got {test!r}. To use your own "
            "model, pass ScoreBasedMWWTest(model)."
        )
    test = AdaptiveTest() if test is None else clone(test)
    own = test.get_params(deep=False)
    given = {"alpha": alpha, "n_jobs": n_jobs}
    test.set_params(**{k: value for k, value in given.items() if value is not None and k in own})
    return test.set_params(random_state=seed) if own["random_state"] is None else test


def _as_list(names: Any, table: Any) -> list[Any]:
    if names is None:
        return []
    return (
        [names] if is_column_name(names, table) or not isinstance(names, Iterable) else list(names)
    )


def _series_as_frames(a: Any, b: Any) -> tuple[Any, Any]:
    if not all(len(getattr(x, "shape", ())) == 1 for x in (a, b)):
        return a, b
    first, second = (nw.from_native(x, allow_series=True, pass_through=True) for x in (a, b))
    if not (isinstance(first, nw.Series) and isinstance(second, nw.Series)):
        return a, b
    name = "value" if first.name in (None, "") else first.name
    return first.alias(name).to_frame().to_native(), second.alias(name).to_frame().to_native()


def _read(
    X: Any, table: Table | None, is_b: np.ndarray, left_out: list[Any]
) -> tuple[list[Column], list[ReportWarning]]:
    """Return the columns and their cautions. An array's keep the positions that they first had."""
    try:
        table = table or read_table(X)
        check_comparable(table)
    except (TypeError, ValueError):
        # Only a user's own scorer gets this far with documents, curves or a vast sparse matrix.
        return [], []
    names = table.names
    if as_frame(X) is None:
        names = np.delete(np.arange(len(names) + len(set(left_out))), left_out).tolist()
    return list_columns(table, names), table_cautions(table, is_b)


def _rank_findings(findings: list[ColumnFinding], joint: list[JointFinding]) -> list[ColumnFinding]:
    """Sort the columns, and give a joint lead to those that have no change of their own."""
    leads = {name: f"exploratory: {each.change}" for each in joint[::-1] for name in each.columns}
    findings = [
        replace(x, change=leads[x.column], aspect=Aspect.JOINT)
        if x.column in leads and not x.differs
        else x
        for x in findings
    ]
    return sorted(findings, key=lambda x: (x.pvalue, x.aspect is not Aspect.JOINT, -x.auc))


def _count_sides(is_b: np.ndarray) -> tuple[int, int]:
    return int((~is_b).sum()), int(is_b.sum())
