"""The one call: run a test, explain it, and warn."""

import warnings
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import clone

from skhomog._seeding import RandomStateLike, as_generator, spawn_seeds
from skhomog._tables import as_frame, number_subjects, pool_samples
from skhomog.exceptions import SmallSampleWarning
from skhomog.homogeneity import AdaptiveTest, ScoreBasedMWWTest
from skhomog.homogeneity._base import BaseHomogeneityTest
from skhomog.homogeneity._blocks import rows_per_subject
from skhomog.report._columns import ColumnFinding, compare_columns
from skhomog.report._joint import JointFinding, find_interaction, find_pairs
from skhomog.report._panels import choose_panels
from skhomog.report._report import HomogeneityReport
from skhomog.report._scoring import join_scores, row_labels, score_both_halves
from skhomog.report._summary import Summary
from skhomog.report._table import Column, read_columns
from skhomog.report._warnings import ReportWarning, auc_warnings, group_warnings, table_warnings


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
        The samples. pandas and polars frames align by column name, and may hold text, categories,
        booleans, dates and missing values. The index is never a feature.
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
    exclude = _as_list(exclude)
    if getattr(test, "estimator", None) is None:  # A user's model may want a series of documents.
        a, b = _series_as_frames(a, b)
    X, y, pooled_groups = pool_samples(a, b, groups=groups, exclude=exclude)
    is_b = y == 1
    fitted, cautions = _fit(test, X, y, pooled_groups)
    if isinstance(fitted, ScoreBasedMWWTest):
        scorer, blocks = fitted, fitted._held_out
    else:
        scorer, blocks = score_both_halves(X, y, pooled_groups, scoring_rng)
    held_out = scorer._result()

    units = np.arange(len(y))[:, None]
    if pooled_groups is not None:
        subjects = number_subjects(pooled_groups, is_b)
        units = rows_per_subject(subjects, rng)
        cautions += group_warnings(subjects, is_b)
    is_named = isinstance(groups, str | int | np.integer)
    columns = _read_if_table(X, [*exclude, groups] if is_named else exclude)
    findings = compare_columns(columns, is_b, units, test.alpha, rng)
    cautions += table_warnings(columns, findings, is_b, groups is not None)
    cautions += auc_warnings(held_out)

    flagged = {name for each in cautions for name in each.columns}
    joint = []
    # Repeated subjects make every relation look changed.
    if fitted.reject_ and all(each.code != "repeated_rows" for each in cautions):
        joint = find_pairs([x for x in columns if x.name not in flagged], is_b, units[:, 0], rng)
        if not joint and not any(finding.differs for finding in findings):
            joint = find_interaction(scorer._scores, X, is_b, columns, scorer._held_out[-1][0], rng)
    findings = _rank_findings(findings, joint)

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
    )
    rows, scores = join_scores(blocks)
    frame = as_frame(a)
    return HomogeneityReport(
        summary,
        {"sample": np.where(is_b[rows], "b", "a"), "row": row_labels(a, b)[rows], "score": scores},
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


def _as_list(names: Any) -> list[Any]:
    if names is None:
        return []
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)


def _series_as_frames(a: Any, b: Any) -> tuple[Any, Any]:
    if not all(len(getattr(x, "shape", ())) == 1 for x in (a, b)):
        return a, b
    first, second = (nw.from_native(x, allow_series=True, pass_through=True) for x in (a, b))
    if not (isinstance(first, nw.Series) and isinstance(second, nw.Series)):
        return a, b
    name = "value" if first.name in (None, "") else first.name
    return first.alias(name).to_frame().to_native(), second.alias(name).to_frame().to_native()


def _fit(test: Any, X: Any, y: np.ndarray, groups: Any) -> tuple[Any, list[ReportWarning]]:
    """Fit a copy of the test, and move its warning of too few rows into the report."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SmallSampleWarning)
        fitted = test._fitted_clone(X, y, groups)
    cautions = []
    for each in caught:
        if each.category is SmallSampleWarning:
            cautions = [ReportWarning("too_few_rows", (), str(each.message))]
        else:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
    return fitted, cautions


def _read_if_table(X: Any, left_out: list[Any]) -> list[Column]:
    try:
        return read_columns(X, left_out)
    except (TypeError, ValueError):
        # Only a user's own scorer gets this far with documents, curves or a vast sparse matrix.
        return []


def _rank_findings(findings: list[ColumnFinding], joint: list[JointFinding]) -> list[ColumnFinding]:
    """Sort the columns, and give a joint lead to those that have no change of their own."""
    leads = {name: f"exploratory: {each.change}" for each in joint[::-1] for name in each.columns}
    findings = [replace(x, change=x.change or leads.get(x.column, "")) for x in findings]
    return sorted(findings, key=lambda x: (x.pvalue, not x.change.startswith("explor"), -x.auc))


def _count_sides(is_b: np.ndarray) -> tuple[int, int]:
    return int((~is_b).sum()), int(is_b.sum())
