"""The one call, as its five stages: read, design, test, explain, result."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias, overload

from skhomog._data import Arguments, library_of
from skhomog._explain import Streams, check_tolerance, explain, match_tolerance
from skhomog._utils import RandomStateLike, as_generator, check_names
from skhomog.homogeneity import AdaptiveTest, BaseHomogeneityTest, configure_test
from skhomog.report._records import RecordReport, report_records
from skhomog.report._report import HomogeneityReport
from skhomog.report._summary import Summary

Key: TypeAlias = str | int | Iterable[Hashable]


@overload
def homogeneity_test(
    a: Any,
    b: Any,
    *,
    key: None = ...,
    test: BaseHomogeneityTest | None = ...,
    groups: Any = ...,
    given: Any = ...,
    time: Any = ...,
    weights: Any = ...,
    tolerance: float | Mapping[Any, float] | None = ...,
    exclude: Iterable[Hashable] | None = ...,
    names: tuple[str, str] = ...,
    alpha: float | None = ...,
    n_jobs: int | None = ...,
    random_state: RandomStateLike = ...,
) -> HomogeneityReport: ...
@overload
def homogeneity_test(
    a: Any,
    b: Any,
    *,
    key: Key,
    tolerance: float | Mapping[Any, float] | None = ...,
    exclude: Iterable[Hashable] | None = ...,
    names: tuple[str, str] = ...,
    random_state: RandomStateLike = ...,
) -> RecordReport: ...
def homogeneity_test(
    a: Any,
    b: Any,
    *,
    key: Key | None = None,
    test: BaseHomogeneityTest | None = None,
    groups: Any = None,
    given: Any = None,
    time: Any = None,
    weights: Any = None,
    tolerance: float | Mapping[Any, float] | None = None,
    exclude: Iterable[Hashable] | None = None,
    names: tuple[str, str] = ("a", "b"),
    alpha: float | None = None,
    n_jobs: int | None = None,
    random_state: RandomStateLike = None,
) -> HomogeneityReport | RecordReport:
    """Test whether two samples come from one distribution, and report how they differ.

    Parameters
    ----------
    a, b : data frame, array-like or sparse matrix
        The samples. pandas and polars frames align by column name, and may hold labels, free
        text, categories, booleans, dates and missing values. The index is never a feature.
        Dask DataFrames and polars LazyFrames may be larger than memory; see :doc:`/large`.
    key : column name or list of them, default=None
        What identifies a record in both tables. Each record is then compared with its own copy,
        and nothing is tested; see :doc:`/records`.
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
        The largest gap to allow, as a share of rows, or such a share for each column. The
        report's ``verdict`` says whether the samples are within it; see :doc:`/sign_off`. With a
        ``key`` it is a share of the records, and may be 0.
    exclude : column name or list of them, default=None
        Columns to leave out, such as ids. An array's columns are named by their positions.
    names : pair of str, default=("a", "b")
        What the report calls the samples.
    alpha : float, default=None
        The level of the test, and the most chance of naming any unchanged column or subgroup, or of
        a wrong ``verdict``. None is the test's.
    n_jobs : int, default=None
        Passed to a test that takes it. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the whole report. A test that has a seed of its own keeps it.

    Returns
    -------
    HomogeneityReport or RecordReport
        The p-value, the size of the difference, the columns and rows where it lies, and warnings.
        With a ``key``, the ``records`` that differ and what they have in common.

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
    names, arguments = check_names(names), Arguments(groups, given, time, weights)
    if key is not None:
        if others := ["test"] * (test is not None) + [*arguments.passed]:
            raise ValueError(
                f"With a key every record is compared, so {others[0]} has no part. Leave out one "
                "of the two."
            )
        return report_records(a, b, key, tolerance, exclude, names, random_state)

    test = configure_test(AdaptiveTest() if test is None else test, alpha, n_jobs, random_state)
    streams = Streams.spawn(test.random_state if random_state is None else random_state)
    allowed = check_tolerance(tolerance)

    # Read: pool the rows, and tell what each column holds.
    samples = test._read(a, b, arguments, exclude)
    columns = [column.name for column in samples.columns]
    allowed = match_tolerance(allowed, columns, [*samples.left_out, *samples.given])

    # Design: say which units are exchangeable if the samples are alike.
    rng = as_generator(test.random_state)
    design = replace(test._choose_design(samples, rng), names=names)

    # Test: find the p-value.
    run = test._run(samples, design, rng)

    # Explain: find how large the difference is, where it lies, and what could mislead.
    found = explain(samples, run, float(test.alpha), allowed, streams)

    # Result: keep what a report states, and none of the rows.
    summary = Summary.of(test, samples, run, found)
    return HomogeneityReport(summary, found.scores, found.panels, library_of(samples.rows))
