"""The object that ``homogeneity_test`` returns."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from skhomog._data import as_table, tabulate
from skhomog._diagnostics import ReportWarning
from skhomog._explain import Panel
from skhomog._render import PlottedResult, Section
from skhomog._utils import check_fraction
from skhomog.report._sections import list_sections
from skhomog.report._summary import Summary, list_entries

_COLUMN_TYPES = {
    "column": object,
    "pvalue": float,
    "auc": float,
    "change": object,
    "read_as": object,
    "differs": bool,
    "a": object,
    "b": object,
    "std_diff": float,
    "gap": float,
}
_DRIVER_TYPES = {"column": object, "explained": float, "near_copies": object}
_SUBGROUP_TYPES = {"rule": object, "share_a": float, "share_b": float, "pvalue": float}


class HomogeneityReport(PlottedResult, stored_as="HomogeneityReport"):
    """Whether two samples differ, by how much, and where.

    :func:`~skhomog.homogeneity_test` makes it. It prints as one screen of text, shows as HTML in a
    notebook, and can be pickled. Its tables are frames of the same library as ``a``, or dicts
    of arrays if ``a`` was not a frame. Its dict holds all but the scores. Its figure has the ROC
    curve, the scores and the leading columns.

    Examples
    --------
    >>> from skhomog import homogeneity_test
    >>> report = homogeneity_test([0.0] * 20, [1.0] * 20, random_state=0)
    >>> report.reject, report.auc, report.columns["change"][0]
    (True, 1.0, 'constant: 0 -> 1')
    >>> [warning.code for warning in report.warnings]
    ['separating_column']
    """

    def __init__(
        self,
        summary: Summary,
        scores: dict[str, np.ndarray],
        panels: list[Panel],
        library: Literal["pandas", "polars"] | None,
    ) -> None:
        self._summary = summary
        self._scores = scores
        self._panels = panels
        self._library = library

    @property
    def pvalue(self) -> float:
        """The test's own p-value."""
        return self._summary.pvalue

    @property
    def reject(self) -> bool:
        """Whether ``pvalue`` is at most ``alpha``."""
        return self._summary.reject

    @property
    def is_exact(self) -> bool | None:
        """Whether the p-value is valid at any size, given what it ``assumes``, or approximate.

        None in a stored report that did not record it.
        """
        return self._summary.is_exact

    @property
    def assumes(self) -> str:
        """What the p-value assumes."""
        return self._summary.assumes

    @property
    def effective_size(self) -> tuple[float, ...] | None:
        """Under ``weights``, the effective sample sizes of a and b."""
        return self._summary.effective_size

    @property
    def auc(self) -> float:
        """The chance that a learned score ranks an unseen row of ``b`` above one of ``a``.

        It counts the pairs that the design compares; see :ref:`designs`. A better model could
        reach a higher value.
        """
        return self._summary.held_out.auc

    @property
    def gap(self) -> float:
        """The largest difference between the samples in the share of rows that meet a condition.

        Chance alone makes it positive, so read it with :meth:`gap_interval`. It is NaN under
        continuous ``given`` columns, and in a stored report that did not record it.
        """
        gaps = self._summary.gaps
        return gaps.largest.size if gaps else np.nan

    @property
    def verdict(self) -> Literal["within", "beyond", "undecided"] | None:
        """Where the true gap lies against ``tolerance``, or None if there was none."""
        sign_off = self._summary.sign_off
        return sign_off.word if sign_off else None

    @property
    def records(self) -> None:
        """None. With a ``key``, the call gives a :class:`RecordReport`, which has them."""

    @property
    def columns(self) -> Any:
        """A table of every ``column``, its ``pvalue``, ``auc`` and ``change``, strongest first.

        The p-values are adjusted for the number of columns, so compare them with ``alpha``. The
        AUC, from 0.5 to 1, is how well that column alone tells the samples apart. ``read_as``
        says how the column was read, such as ``"numbers"``, or ``"levels"`` for categories.
        ``differs`` is the verdict on it, ``a`` and ``b`` summarise each sample in words,
        ``std_diff`` is their standardised difference, and ``gap`` is the column's own.
        """
        return tabulate(self._summary.columns, _COLUMN_TYPES, self._library)

    @property
    def drivers(self) -> Any:
        """A table of the few columns that account for the shift. It is empty unless ``reject``.

        ``explained`` is the share of the shift that a ``column`` and those above it account for,
        and ``near_copies`` lists the columns that could stand in for it. See :doc:`/causes`.
        """
        drivers = [replace(x, near_copies=list(x.near_copies)) for x in self._summary.drivers]
        return tabulate(drivers, _DRIVER_TYPES, self._library)

    @property
    def subgroups(self) -> Any:
        """A table of subgroups whose share of rows changed. It is empty unless ``reject``.

        Each ``rule`` has its ``share_a`` and ``share_b`` of all rows, and an adjusted ``pvalue``
        from rows that had no part in finding it. Under pairs, ``given``, ``time`` or ``weights``
        none are sought, as the report and its dict's ``subgroups_sought`` say. See :doc:`/causes`.
        """
        return tabulate(self._summary.subgroups, _SUBGROUP_TYPES, self._library)

    @property
    def scores(self) -> Any:
        """A table of each row's ``sample``, its label ``row``, and its ``score``.

        ``sample`` is ``"a"`` or ``"b"``, and ``row`` is the label in a pandas index or else the
        position. A higher score is more like ``b``, by a model that did not learn from that row.
        """
        return as_table({name: x.copy() for name, x in self._scores.items()}, self._library)

    @property
    def warnings(self) -> list[ReportWarning]:
        """Reasons for care, each with a stable ``code``, its ``columns`` and a ``message``."""
        return list(self._summary.warnings)

    def auc_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval for the true AUC of the score that was learned.

        Parameters
        ----------
        confidence_level : float, default=0.95
            How often such intervals should hold that value.

        Returns
        -------
        low, high : float
            The ends of the interval.
        """
        return self._summary.held_out.auc_interval(confidence_level)

    def gap_interval(self, confidence_level: float | None = None) -> tuple[float, float]:
        """Return a confidence interval for the true gap.

        Parameters
        ----------
        confidence_level : float, default=None
            How often, at least, such intervals should hold it. None is ``1 - alpha``, which gives
            the interval that the ``verdict`` rests on.

        Returns
        -------
        low, high : float
            The ends of the interval, which are NaN where ``gap`` is.
        """
        if confidence_level is not None:
            check_fraction("confidence_level", confidence_level)
        if (gaps := self._summary.gaps) is None:
            return np.nan, np.nan
        low, high = gaps.limits(confidence_level and 1 - confidence_level).max(axis=1).tolist()
        return low, high

    def _sections(self) -> list[Section]:
        return list_sections(self._summary, self._scores, self._panels)

    def _entries(self) -> dict[str, Any]:
        return list_entries(self._summary)
