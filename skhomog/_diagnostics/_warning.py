"""A diagnostic as data, its codes, and how it becomes a Python warning.

Python's warning filters belong to the whole process, so catching a warning in one thread can lose
another's. Diagnostics are therefore returned, and only a public call issues them.
"""

import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from skhomog._compat import Stored
from skhomog.exceptions import (
    DataWarning,
    DesignWarning,
    ModelWarning,
    SkhomogWarning,
    SmallSampleWarning,
)

# Every code, by the class that it is issued under. doc/warnings.rst explains each to users.
CODES: dict[type[SkhomogWarning], list[str]] = {
    DataWarning: [
        "blank_keys",
        "blank_rows",
        "broken_period",
        "changed_reference",
        "date_column",
        "dates_as_text",
        "drawn_rows",
        "empty_column",
        "id_column",
        "near_copies",
        "numbers_as_text",
        "repeated_keys",
        "separating_column",
        "spelling_mismatch",
    ],
    DesignWarning: [
        "dependent_rows",
        "few_blocks",
        "overlapping_samples",
        "poor_overlap",
        "repeated_rows",
        "shared_subjects",
        "small_effective_size",
        "unequal_group_sizes",
    ],
    ModelWarning: ["auc_below_half", "frozen_step", "model_failed"],
    SmallSampleWarning: ["too_few_rows"],
}


@dataclass(frozen=True)
class ReportWarning(Stored, stored_as="ReportWarning"):
    """A reason for care. It is an entry of ``warnings``, and not a Python warning.

    Attributes
    ----------
    code : str
        Its kind, which stays the same in later releases; see :ref:`warning-codes`.
    columns : tuple
        The columns concerned, if any.
    message : str
        The cause and the remedy.

    Examples
    --------
    >>> from skhomog import homogeneity_test
    >>> (warning,) = homogeneity_test([0.0] * 20, [1.0] * 20, random_state=0).warnings
    >>> warning.code, warning.columns
    ('separating_column', (0,))
    """

    code: str
    columns: tuple[Any, ...]
    message: str


def issue_warnings(diagnostics: Iterable[ReportWarning], stacklevel: int = 3) -> None:
    """Issue each as a Python warning, which by default points at the caller's caller."""
    classes = {code: cls for cls, codes in CODES.items() for code in codes}
    for each in diagnostics:
        warning = classes[each.code](f"[{each.code}] {each.message}")
        warning.code, warning.columns = each.code, each.columns
        warnings.warn(warning, stacklevel=stacklevel)


def first_of_each_code(diagnostics: Iterable[ReportWarning]) -> list[ReportWarning]:
    """Drop those whose code an earlier one has."""
    firsts: dict[str, ReportWarning] = {}
    for each in diagnostics:
        firsts.setdefault(each.code, each)
    return list(firsts.values())


def list_unread(diagnostics: Iterable[ReportWarning]) -> list[Any]:
    """Name the columns that were left out, since their text has two readings."""
    return columns_with(diagnostics, ("dates_as_text", "numbers_as_text"))


def columns_with(diagnostics: Iterable[ReportWarning], codes: Collection[str]) -> list[Any]:
    """Name the columns that the diagnostics of some codes concern."""
    return [name for each in diagnostics if each.code in codes for name in each.columns]
