"""Find the columns that differ, with control of the chance of naming any that does not."""

from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from skhomog._compat import Stored
from skhomog._design import Adjusted, Design
from skhomog._explain._adjusted import examine_adjusted
from skhomog._explain._aspects import Aspect, Case, Sign
from skhomog._explain._balance import standardised_difference, summarise_sample
from skhomog._explain._changes import describe_change
from skhomog._explain._counted import examine_counts
from skhomog._explain._resampled import examine_resampled
from skhomog._explain._table import Column
from skhomog._tables import Kind
from skhomog.stats import SMALLEST_PVALUE, holm

_UNCOMPARED = {
    Kind.EMPTY: "empty in both samples",
    Kind.AMBIGUOUS: "not compared: it has two readings",
}
_MIN_PART_GAIN = 0.03  # in AUC
_PART_SHARE = 0.2  # of a date's level, for its hour and for its weekday


@dataclass(frozen=True)
class ColumnFinding(Stored, stored_as="ColumnFinding"):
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
    facets = [[column, *column.parts] for column in columns]
    flat = list(chain(*facets))
    if design.is_plain:
        found = examine_counts(flat, is_b, rng)
    elif isinstance(design, Adjusted):
        # A column's own test leans harder on the regressions, so it may only confirm the whole.
        found, least = examine_adjusted(flat, design, alpha, rng), max(overall, least)
    else:
        found = examine_resampled(flat, design, alpha, rng)
    remaining = iter(found)
    cases = [_join_parts(own, list(islice(remaining, len(own))), is_b) for own in facets]
    # A constant column cannot be named, so it need not raise the others' p-values.
    testable = [case for case in cases if case.is_testable]
    adjusted = np.zeros(len(columns))
    adjusted[[case.is_testable for case in cases]] = holm([x.log_pvalue for x in testable])

    findings, sides = [], (~is_b, is_b)
    for column, case, log_pvalue in zip(columns, cases, adjusted, strict=True):
        pvalue = max(float(np.exp(log_pvalue)), least)
        differs, auc = bool(pvalue <= alpha), case.auc
        change, aspect = _UNCOMPARED.get(column.kind, ""), None
        if differs:
            limit = max(np.log(alpha / len(testable)), case.log_pvalue)
            signs = [each for each in case.signs if each.log_pvalue <= limit]
            changes = describe_change(column, is_b, _without_side_effects(signs, case.auc))
            change, aspect = "; ".join(each.text for each in changes), changes[0].aspect
            auc = max(auc, *(each.auc for each in signs))
        a, b = (summarise_sample(column, side) for side in sides)
        outcome = pvalue, min(auc, 1.0), change, differs, column.read_as
        findings.append(
            ColumnFinding(
                column.name, *outcome, a.text, b.text, standardised_difference(a, b), aspect
            )
        )
    return findings


def _join_parts(facets: list[Column], cases: list[Case], is_b: np.ndarray) -> Case:
    """Share a date's level between its order and its parts, each of which gives one sign."""
    (column, *parts), (whole, *others) = facets, cases
    if not parts:
        return whole
    own_share = 1 - _PART_SHARE * len(parts)
    signs = [x._replace(log_pvalue=x.log_pvalue - np.log(own_share)) for x in whole.signs]
    for name, part, case in zip(column.calendar, parts, others, strict=True):
        # A part is missing where its date is, which the date says.
        if own := [x for x in case.signs if x.aspect is not Aspect.MISSING and x.log_pvalue < 0]:
            best = min(own, key=lambda each: each.log_pvalue)
            clear = [each for each in own if each.log_pvalue <= best.log_pvalue / 2]
            text = describe_change(part, is_b, clear)[0].text.removeprefix("levels: ")
            log_pvalue = best.log_pvalue - np.log(_PART_SHARE)
            auc = max(case.auc, best.auc)
            signs.append(
                Sign(Aspect(name), log_pvalue, auc, text=f"{name}{column.zone_note}: {text}")
            )
    return Case(whole.auc, whole.is_testable, signs)


def _without_side_effects(signs: list[Sign], auc: float) -> list[Sign]:
    """Leave out a date's hour or weekday, unless it tells the samples apart better."""
    own = [each for each in signs if each.aspect not in (Aspect.HOUR, Aspect.WEEKDAY)]
    least = max([auc, *(each.auc for each in own)]) + _MIN_PART_GAIN if own else 0
    return [each for each in signs if each in own or each.auc > least]
