"""Find the columns that differ, with control of the chance of naming any that does not."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skhomog._compat import Stored
from skhomog._design import Adjusted, Design
from skhomog._explain._adjusted import examine_adjusted
from skhomog._explain._aspects import Aspect
from skhomog._explain._balance import standardised_difference, summarise_sample
from skhomog._explain._changes import describe_change
from skhomog._explain._counted import examine_counts
from skhomog._explain._resampled import examine_resampled
from skhomog._explain._table import Column
from skhomog._tables import Kind
from skhomog.stats import SMALLEST_PVALUE, holm


@dataclass(frozen=True)
class ColumnFinding(Stored):
    """What is known of one column. ``pvalue`` is adjusted for the number of columns."""

    column: Any
    pvalue: float
    auc: float
    change: str
    differs: bool
    read_as: str
    a: str
    b: str
    std_diff: float
    aspect: Aspect | None = None  # of the change that is described first
    gap: float = np.nan


def weigh_columns(columns: list[Column], design: Design) -> list[Column]:
    """Give the columns the design's weights, scaled so that a sample's add up to its worth."""
    weights = design.weights
    if weights is None:
        if not design.paired_share or design.is_compared.all():
            return columns
        weights = 1.0 * design.is_compared  # Subjects who only dropped out had no part in the test.
    totals, squares = (np.bincount(design.labels, weights**k) for k in (1, 2))
    if not totals.all():  # The samples share no stratum, so nothing can be adjusted.
        return columns
    weights = weights * (totals / squares)[design.labels]
    return [replace(column, weights=weights) for column in columns]


def compare_columns(
    columns: list[Column], design: Design, alpha: float, overall: float, rng: np.random.Generator
) -> list[ColumnFinding]:
    """Test each column under the design, in which the whole table has the p-value ``overall``."""
    is_b, least = design.is_b, SMALLEST_PVALUE
    if design.is_plain:
        cases = examine_counts(columns, is_b, rng)
    elif isinstance(design, Adjusted):
        # A column's own test leans harder on the regressions, so it may only confirm the whole.
        cases, least = examine_adjusted(columns, design, alpha, rng), max(overall, least)
    else:
        cases = examine_resampled(columns, design, alpha, rng)
    # A constant column cannot be named, so it need not raise the others' p-values.
    testable = [case for case in cases if case.is_testable]
    adjusted = np.zeros(len(columns))
    adjusted[[case.is_testable for case in cases]] = holm([x.log_pvalue for x in testable])

    findings, sides = [], (~is_b, is_b)
    for column, case, log_pvalue in zip(columns, cases, adjusted, strict=True):
        pvalue = max(float(np.exp(log_pvalue)), least)
        differs, auc = bool(pvalue <= alpha), case.auc
        change, aspect = "empty in both samples" if column.kind is Kind.EMPTY else "", None
        if differs:
            limit = max(np.log(alpha / len(testable)), case.log_pvalue)
            found = [each for each in case.signs if each.log_pvalue <= limit]
            changes = describe_change(column, is_b, found)
            change, aspect = "; ".join(each.text for each in changes), changes[0].aspect
            auc = max(auc, *(each.auc for each in found))
        a, b = (summarise_sample(column, side) for side in sides)
        outcome = pvalue, min(auc, 1.0), change, differs, column.read_as
        findings.append(
            ColumnFinding(
                column.name, *outcome, a.text, b.text, standardised_difference(a, b), aspect
            )
        )
    return findings
