"""Assertions for your own test suite."""

from collections.abc import Mapping
from typing import Any, overload

from skhomog.report import HomogeneityReport, Key, RecordReport, homogeneity_test

__all__ = ["assert_within_tolerance"]


@overload
def assert_within_tolerance(
    a: Any, b: Any, tolerance: float | Mapping[Any, float], *, key: None = None, **options: Any
) -> HomogeneityReport: ...
@overload
def assert_within_tolerance(
    a: Any, b: Any, tolerance: float | Mapping[Any, float], *, key: Key, **options: Any
) -> RecordReport: ...
def assert_within_tolerance(
    a: Any,
    b: Any,
    tolerance: float | Mapping[Any, float],
    *,
    key: Key | None = None,
    **options: Any,
) -> HomogeneityReport | RecordReport:
    """Fail unless two samples are shown to be within a tolerance of each other.

    Too few rows fail too, since they show nothing. See :doc:`/sign_off`. For a migration, pass
    a ``key``, so that each record is compared with its own copy; see :doc:`/records`.

    Parameters
    ----------
    a, b : data frame, array-like or sparse matrix
        The samples.
    tolerance : float or dict
        The largest gap to allow, as a share of rows, or such a share for each column. With a
        ``key`` it may be 0.
    key : column name or list of them, default=None
        What identifies a record in both tables.
    **options : dict
        For :func:`~skhomog.homogeneity_test`. Here ``random_state`` is 0 by default, so that the
        same tables always pass or always fail.

    Returns
    -------
    HomogeneityReport or RecordReport
        The report, whose warnings you may want to check too.

    Raises
    ------
    AssertionError
        If the verdict is ``"beyond"`` or ``"undecided"``. Its message is the report.

    Examples
    --------
    >>> import numpy as np
    >>> from skhomog.testing import assert_within_tolerance
    >>> a, b = np.random.default_rng(0).normal(size=(2, 2000))
    >>> assert_within_tolerance(a, b, 0.1).verdict
    'within'
    >>> assert_within_tolerance(a, b + 1, 0.1)
    Traceback (most recent call last):
    AssertionError: Beyond the tolerance of 10%, in column 0.
    ...
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    if tolerance is None:
        raise ValueError("tolerance is None. Pass a share of rows, such as 0.05.")
    options.setdefault("random_state", 0)
    report = homogeneity_test(a, b, key=key, tolerance=tolerance, **options)
    if report.verdict != "within":
        raise AssertionError(str(report))
    return report
