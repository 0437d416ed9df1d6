"""Find the columns that differ, with control of the chance of naming any that does not."""

from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from skhomog._compat import Stored
from skhomog._data import Column, Kind, Words, write_exactly
from skhomog._design import Design
from skhomog._diagnostics import holds_ids
from skhomog._explain._balance import standardised_difference, summarise_sample
from skhomog._explain._changes import describe_change
from skhomog._explain._counted import ColumnTest, examine_counts
from skhomog._explain._resampled import examine_adjusted, examine_resampled
from skhomog._rules import Aspect, AspectTest, ColumnCounts, Counted, RuleCount
from skhomog._stats import SMALLEST_PVALUE, effective_size, holm
from skhomog._utils import shorten, write_shares

_UNCOMPARED = {
    Kind.EMPTY: "empty in both samples",
    Kind.AMBIGUOUS: "not compared: it has two readings",
}
# A shift of dates moves their hours and weekdays too, so those are described only if their AUC is
# higher by this much.
_MIN_PART_GAIN = 0.03
# Of a date's significance level, for its hour and again for its weekday. The date itself is the
# likeliest to change, and keeps most.
_PART_SHARE = 0.2

# Of the columns' significance level, for the counts of all of a lazy table's rows. They and the
# tests of the drawn rows find different changes, so neither is favoured.
COUNTS_SHARE = 0.5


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
    """Give the columns the design's weights, scaled to add up to each sample's effective size."""
    weights = design.weights
    if weights is None:
        if not design.paired_share or design.is_compared.all():
            return columns
        weights = 1.0 * design.is_compared  # Subjects who only dropped out had no part in the test.
    totals = np.bincount(design.labels, weights)
    if not totals.all():  # The samples share no stratum, so nothing can be adjusted.
        return columns
    sizes = [effective_size(weights[design.labels == k]) for k in range(design.n_samples)]
    weights = weights * (sizes / totals)[design.labels]
    return [replace(column, weights=weights) for column in columns]


def compare_columns(
    columns: list[Column],
    design: Design,
    alpha: float,
    overall: float,
    rng: np.random.Generator,
    is_quick: bool = False,
) -> list[ColumnFinding]:
    """Test each column under the design, in which the whole table has the p-value ``overall``.

    If ``is_quick``, a p-value that is far from ``alpha`` may be an upper bound.
    """
    is_b, least = design.is_b, SMALLEST_PVALUE
    variants = [[column, *column.parts] for column in columns]
    flat = list(chain(*variants))
    if design.is_plain:
        found = examine_counts(flat, is_b, rng, alpha if is_quick else None)
    elif design.uses_regression:
        # A column's own test depends more on the regressions, so it may only confirm the whole.
        found, least = examine_adjusted(flat, design, alpha, rng), max(overall, least)
    else:
        found = examine_resampled(flat, design, alpha, rng)
    remaining = iter(found)
    column_tests = [_join_parts(own, list(islice(remaining, len(own))), is_b) for own in variants]
    # A constant column cannot be named, so it need not raise the others' p-values.
    testable = [column_test for column_test in column_tests if column_test.is_testable]
    adjusted = np.zeros(len(columns))
    adjusted[[column_test.is_testable for column_test in column_tests]] = holm(
        [x.log_pvalue for x in testable]
    )

    findings, sides = [], (~is_b, is_b)
    for column, column_test, log_pvalue in zip(columns, column_tests, adjusted, strict=True):
        pvalue = max(float(np.exp(log_pvalue)), least)
        differs, auc = bool(pvalue <= alpha), column_test.auc
        change, aspect = _UNCOMPARED.get(column.kind, ""), None
        if differs:
            limit = max(np.log(alpha / len(testable)), column_test.log_pvalue)
            aspect_tests = [each for each in column_test.aspect_tests if each.log_pvalue <= limit]
            changes = describe_change(
                column, is_b, _without_side_effects(aspect_tests, column_test.auc)
            )
            change, aspect = "; ".join(each.text for each in changes), changes[0].aspect
            auc = max(auc, *(each.auc for each in aspect_tests))
        a, b = (summarise_sample(column, side) for side in sides)
        outcome = pvalue, min(auc, 1.0), change, differs, column.read_as
        findings.append(
            ColumnFinding(
                column.name, *outcome, a.text, b.text, standardised_difference(a, b), aspect
            )
        )
    return findings


def add_counts(
    findings: list[ColumnFinding],
    columns: list[Column],
    column_counts: list[ColumnCounts],
    sizes: list[int],
    alpha: float,
) -> list[ColumnFinding]:
    """Join the two tests of each column by Bonferroni's rule. The draw's text comes first."""
    adjusted = np.exp(holm([each.strongest.log_pvalue for each in column_counts])).tolist()
    by_name = {each.column: (each, p) for each, p in zip(column_counts, adjusted, strict=True)}
    log_fault_level = np.log(alpha * COUNTS_SHARE / len(column_counts))
    joined = []
    for finding, column in zip(findings, columns, strict=True):
        (_, strongest, fault, _), own = by_name[column.name]
        pvalue = min(finding.pvalue / (1 - COUNTS_SHARE), own / COUNTS_SHARE, 1.0)
        is_counted_alone = pvalue <= alpha and not finding.differs
        if is_counted_alone:
            aspect = Aspect.MISSING if strongest.rule is Counted.MISSING else Aspect.SHAPE
            finding = replace(finding, change=_describe(strongest, column, sizes), aspect=aspect)
        # A drift of the whole column must not hide a few impossible values.
        is_described = is_counted_alone and fault is strongest
        if fault and fault.log_pvalue <= log_fault_level and not is_described:
            change = f"{finding.change}; {_describe(fault, column, sizes)}"
            finding = replace(finding, change=change)
        joined.append(
            replace(finding, pvalue=max(pvalue, SMALLEST_PVALUE), differs=pvalue <= alpha)
        )
    return joined


def seemingly_empty(columns: list[Column], column_counts: list[ColumnCounts]) -> set[Any]:
    """Name the columns whose only values lie outside the draw."""
    empty = {column.name for column in columns if column.kind is Kind.EMPTY}
    return {each.column for each in column_counts if each.column in empty and not each.is_empty}


def hide_private_values(columns: list[Column], design: Design) -> list[Column]:
    """Withhold all the values of ids, and any category or word that may be one subject's alone."""
    hidden = []
    for column in columns:
        column = replace(column, is_private=holds_ids(column, design.labels > 0))
        if column.categories is not None and column.text is not None:
            rows = np.flatnonzero(column.text.codes >= 0)
            is_shared = design.are_shared(rows, column.text.codes[rows], len(column.categories))
            column.is_named = is_shared & (not column.is_private)
        if column.words is not None:
            names, marks = column.words
            rows, places = marks.nonzero()
            is_shared = design.are_shared(rows, places, len(names))
            column.words = Words(
                [x if y else None for x, y in zip(names, is_shared, strict=True)], marks
            )
        hidden.append(column)
    return hidden


def shifted_columns(findings: list[ColumnFinding]) -> dict[Any, float]:
    """Return the AUC of each column that differs in more than its hours or weekdays."""
    parts = Aspect.HOUR, Aspect.WEEKDAY
    return {x.column: x.auc for x in findings if x.differs and x.aspect not in parts}


def _join_parts(
    variants: list[Column], column_tests: list[ColumnTest], is_b: np.ndarray
) -> ColumnTest:
    """Share a date's significance level between itself and its parts, which give a test each."""
    (column, *parts), (whole, *others) = variants, column_tests
    if not parts:
        return whole
    own_share = 1 - _PART_SHARE * len(parts)
    aspect_tests = [
        x._replace(log_pvalue=x.log_pvalue - np.log(own_share)) for x in whole.aspect_tests
    ]
    for name, part, column_test in zip(column.calendar, parts, others, strict=True):
        # A part is missing where its date is, which the date says.
        if own := [
            x
            for x in column_test.aspect_tests
            if x.aspect is not Aspect.MISSING and x.log_pvalue < 0
        ]:
            best = min(own, key=lambda each: each.log_pvalue)
            clear = [each for each in own if each.log_pvalue <= best.log_pvalue / 2]
            text = describe_change(part, is_b, clear)[0].text.removeprefix("categories: ")
            log_pvalue = best.log_pvalue - np.log(_PART_SHARE)
            auc = max(column_test.auc, best.auc)
            aspect_tests.append(
                AspectTest(Aspect(name), log_pvalue, auc, text=f"{name}{column.zone_note}: {text}")
            )
    return ColumnTest(whole.auc, whole.is_testable, aspect_tests)


def _without_side_effects(aspect_tests: list[AspectTest], auc: float) -> list[AspectTest]:
    """Leave out a date's hour or weekday, unless it tells the samples apart better."""
    own = [each for each in aspect_tests if each.aspect not in (Aspect.HOUR, Aspect.WEEKDAY)]
    least = max([auc, *(each.auc for each in own)]) + _MIN_PART_GAIN if own else 0
    return [each for each in aspect_tests if each in own or each.auc > least]


def _describe(counted: RuleCount, column: Column, sizes: list[int]) -> str:
    rule, value, (in_a, in_b) = counted.rule, counted.value, counted.counts
    if rule is Counted.MISSING:
        what = "missing"
    elif rule is Counted.CATEGORY:
        what = repr(shorten(value))
    elif rule in (Counted.RARE, Counted.WORD):
        what = "words" if rule is Counted.WORD else "rare or new categories"
        what += "" if value is None else f", such as {shorten(value)!r}"
    elif column.categories == ["False", "True"]:  # They are counted as 0 and 1.
        what = repr(str(bool(counted.furthest)))
    else:
        threshold, furthest = write_exactly(
            replace(column, categories=None), [value, counted.furthest]
        )
        what = f"{rule.name.lower()} {threshold}, as far as {furthest}"
    shares = write_shares(in_a / sizes[0], in_b / sizes[1])
    return f"{what}: {in_a:,} -> {in_b:,} of all the rows ({shares})"
