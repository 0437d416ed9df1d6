"""The one call: run a test, explain it, and warn."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skhomog._design import Adjusted, Arguments, Design
from skhomog._explain import (
    STANDOUT_SHARE,
    Column,
    Gaps,
    Sampling,
    add_standouts,
    auc_warnings,
    check_tolerance,
    column_warnings,
    compare_columns,
    find_near_copies,
    find_telling_rows,
    group_warnings,
    hide_private_values,
    join_scores,
    judge_gaps,
    match_tolerance,
    measure_gaps,
    row_labels,
    seemingly_empty,
    weigh_columns,
)
from skhomog._scan import is_lazy
from skhomog._seeding import RandomStateLike, as_generator, spawn_seeds
from skhomog._tables import as_names, as_native, library_of, pool_samples, settle_rows
from skhomog.homogeneity import (
    BaseHomogeneityTest,
    run_lazy,
    run_test,
    score_halves,
    score_unpaired,
)
from skhomog.report._findings import Leads, can_seek_subgroups, find_leads, rank_findings
from skhomog.report._inputs import (
    add_text_cautions,
    configure_test,
    left_out,
    read_columns,
)
from skhomog.report._panels import choose_panels
from skhomog.report._report import HomogeneityReport
from skhomog.report._summary import Summary

# The warnings of text that has a second reading.
_DOUBTS = ("dates_as_text", "numbers_as_text", "spelling_mismatch")


def homogeneity_test(
    a: Any,
    b: Any,
    *,
    test: BaseHomogeneityTest | None = None,
    groups: Any = None,
    given: Any = None,
    time: Any = None,
    weights: Any = None,
    tolerance: float | Mapping[Any, float] | None = None,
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
        Dask DataFrames and polars LazyFrames may be larger than memory; see :doc:`/large`.
    test : test, default=None
        Any test of this package, which is cloned. None is :class:`~skhomog.AdaptiveTest`. A
        :class:`~skhomog.ScoreBasedMWWTest` also supplies the AUC and the scores, and takes rows
        in any form that its estimator does.
    groups : column name or pair of array-like, default=None
        The subject of each row, if subjects have several rows. One that is in both samples is
        compared with itself. :ref:`designs` explains this and the next three.
    given : column name or list of them, default=None
        Test whether the other columns differ between rows that are alike in these.
    time : column name, pair of array-like or False, default=None
        When each row was taken, if rows close in time are alike. Without it, rows that
        resemble their neighbours are compared in blocks. False says that they are independent.
    weights : column name or pair of array-like, default=None
        Each row's sampling weight. The weighted distributions are compared.
    tolerance : float or dict, default=None
        The share of rows by which any rule may differ, or such a share for each column. The
        report's ``verdict`` says whether the samples are within it; see :doc:`/sign_off`.
    exclude : column name or list of them, default=None
        Columns to leave out, such as ids. An array's columns are named by their positions.
    alpha : float, default=None
        The level of the test, and the most chance of naming any unchanged column or subgroup, or of
        a wrong ``verdict``. None is the test's.
    n_jobs : int, default=None
        Passed to a test that takes it. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the whole report. A test that has a seed of its own keeps it.

    Returns
    -------
    HomogeneityReport
        The p-value, the size of the difference, the columns and rows where it lies, and warnings.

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
    test = configure_test(test, alpha, n_jobs, random_state)
    seed = test.get_params()["random_state"] if random_state is None else random_state
    # Streams of their own, so that nothing here is tied to the test's draws.
    scoring_rng, rng, gap_rng = map(as_generator, spawn_seeds(seed, 3))
    a, b = (x if is_lazy(x) else as_native(x) for x in (a, b))
    # A polars LazyFrame warns of any look at its columns.
    exclude, tolerance = as_names(exclude, None if is_lazy(a) else a), check_tolerance(tolerance)
    arguments, run, draws = Arguments(groups, given, time, weights), None, None
    if is_lazy(a) or is_lazy(b):
        run, draws = run_lazy(test, a, b, arguments, exclude)
        a, b = draws.samples()
    elif getattr(test, "estimator", None) is None:  # A user's model may want a series of documents.
        a, b = _series_as_frames(a, b)
    X, y, by_row = pool_samples(a, b, exclude=() if draws else exclude, **arguments.stated)
    X, table = settled = settle_rows(X, y)
    given, dropped = as_names(given, a), left_out(a, exclude, arguments)
    table, columns = read_columns(X, table, dropped, given)
    tolerance = match_tolerance(tolerance, [each.name for each in columns], [*dropped, *given])
    result, design, held_out, standouts = run or run_test(test, settled, y, Arguments(**by_row))
    if held_out is None:
        held_out, blocks = score_halves(X, design, len(columns), scoring_rng)
    else:
        blocks = held_out.blocks

    columns = hide_private_values(columns, design)
    is_b, alpha = design.is_b, float(test.alpha)
    scorings = [held_out.blocks, score_unpaired(X, design, scoring_rng) if columns else []]
    gaps = _measure_gaps(columns, design, scorings, alpha, tolerance is not None, gap_rng)
    columns = weigh_columns(columns, design)
    level = alpha * (1 - STANDOUT_SHARE if standouts else 1)
    findings = compare_columns(columns, design, level, result.pvalue, rng)
    sizes = draws.sizes if draws else np.bincount(y).tolist()
    if standouts:
        findings = add_standouts(findings, columns, standouts, sizes, alpha)
    if gaps is not None:
        findings = [replace(x, gap=y.size) for x, y in zip(findings, gaps.parts, strict=False)]
    cautions = add_text_cautions(test, table, design, result.warnings)
    misread = {name for each in cautions for name in each.columns}
    misread |= seemingly_empty(columns, standouts or [])
    cautions += group_warnings(design)
    cautions += column_warnings(columns, findings, design, misread)
    labels = draws.row_numbers if draws else row_labels(a, b)
    if copies := find_near_copies(columns, design, cautions, gap_rng):
        cautions.append(copies.warning(labels))
    cautions += auc_warnings(held_out.result, design)

    rows, scores = scored = join_scores(blocks)
    leads = Leads([], [], [])
    if result.reject:
        leads = find_leads(X, columns, findings, design, held_out, scored, cautions, alpha, rng)
    findings = rank_findings(findings, leads.joint)
    near_copies, labels = list(labels[copies.rows]) if copies else [], labels[rows]
    doubtful = [
        name for x in cautions if x.code in _DOUBTS for name in x.columns if name not in given
    ]
    telling_rows = find_telling_rows(columns, labels, is_b[rows], scores) if result.reject else None
    summary = Summary(
        test_name=type(test).__name__,
        alpha=alpha,
        statistic=result.statistic,
        pvalue=result.pvalue,
        pvalue_floor=result.pvalue_floor,
        reject=result.reject,
        is_exact=result.is_exact,
        assumes=result.assumes,
        parts=result.parts,
        effective_size=result.effective_size,
        held_out=held_out.result,
        n_rows=tuple(sizes),
        n_drawn=tuple(np.bincount(y).tolist()) if standouts else None,
        n_subjects=None if groups is None else tuple(design.count_units().tolist()),
        n_units=tuple(design.count_units().tolist()),
        unit=design.terms.unit,
        detail=design.terms.detail,
        given=tuple(given),
        is_paired=design.paired_share >= 0.5 and design.weights is None,
        columns=findings,
        gaps=gaps,
        sign_off=judge_gaps(gaps, tolerance, design, doubtful)
        if gaps and tolerance is not None
        else None,
        joint=leads.joint,
        drivers=leads.drivers,
        subgroups=leads.subgroups,
        has_sought_subgroups=result.reject and can_seek_subgroups(design),
        near_copies=near_copies,
        warnings=cautions,
        telling_rows=telling_rows,
    )
    return HomogeneityReport(
        summary,
        {"sample": np.where(is_b[rows], "b", "a"), "row": labels, "score": scores},
        choose_panels(columns, findings, leads.joint, cautions, design, rng),
        library_of(a),
    )


def _measure_gaps(
    columns: list[Column],
    design: Design,
    scorings: list[list[tuple[np.ndarray, np.ndarray]]],
    alpha: float,
    is_needed: bool,
    rng: np.random.Generator,
) -> Gaps | None:
    """Measure the gaps, where the design allows limits for them."""
    if not isinstance(design, Adjusted) and Sampling.of(design).has_both_samples:
        return measure_gaps(columns, design, scorings, alpha, rng)
    if is_needed:
        raise ValueError(
            "tolerance needs given columns with few distinct values, in which the samples overlap: "
            "a gap that rests on a regression has no valid limits. Cut them into ranges that you "
            "would call alike, or leave out given."
        )
    return None


def _series_as_frames(a: Any, b: Any) -> tuple[Any, Any]:
    if not all(len(getattr(x, "shape", ())) == 1 for x in (a, b)):
        return a, b
    first, second = (nw.from_native(x, allow_series=True, pass_through=True) for x in (a, b))
    if not (isinstance(first, nw.Series) and isinstance(second, nw.Series)):
        return a, b
    name = "value" if first.name in (None, "") else first.name
    return first.alias(name).to_frame().to_native(), second.alias(name).to_frame().to_native()
