"""Add what all the rows of a lazy table showed to the findings from a draw of them."""

from dataclasses import replace
from typing import Any

import numpy as np

from skhomog._explain._aspects import Aspect
from skhomog._explain._columns import ColumnFinding
from skhomog._explain._phrases import write_exactly, write_shares
from skhomog._explain._table import Column
from skhomog._scan import Counted, Rule, Standout
from skhomog._tables import Kind
from skhomog._wording import shorten
from skhomog.stats import SMALLEST_PVALUE, holm

STANDOUT_SHARE = 0.5  # of the columns' level


def add_standouts(
    findings: list[ColumnFinding],
    columns: list[Column],
    standouts: list[Standout],
    sizes: list[int],
    alpha: float,
) -> list[ColumnFinding]:
    """Join the two tests of each column by Bonferroni's rule. The draw's words come first."""
    adjusted = np.exp(holm([each.strongest.log_pvalue for each in standouts])).tolist()
    by_name = {each.column: (each, p) for each, p in zip(standouts, adjusted, strict=True)}
    fault_line = np.log(alpha * STANDOUT_SHARE / len(standouts))
    joined = []
    for finding, column in zip(findings, columns, strict=True):
        (_, strongest, fault, _), own = by_name[column.name]
        pvalue = min(finding.pvalue / (1 - STANDOUT_SHARE), own / STANDOUT_SHARE, 1.0)
        is_census_alone = pvalue <= alpha and not finding.differs
        if is_census_alone:
            aspect = Aspect.MISSING if strongest.rule is Rule.MISSING else Aspect.SHAPE
            finding = replace(finding, change=_describe(strongest, column, sizes), aspect=aspect)
        # A drift of the whole column must not hide a few impossible values.
        is_told = is_census_alone and fault is strongest
        if fault and fault.log_pvalue <= fault_line and not is_told:
            change = f"{finding.change}; {_describe(fault, column, sizes)}"
            finding = replace(finding, change=change)
        joined.append(
            replace(finding, pvalue=max(pvalue, SMALLEST_PVALUE), differs=pvalue <= alpha)
        )
    return joined


def seemingly_empty(columns: list[Column], standouts: list[Standout]) -> set[Any]:
    """Name the columns whose only values lie outside the draw."""
    empty = {column.name for column in columns if column.kind is Kind.EMPTY}
    return {each.column for each in standouts if each.column in empty and not each.is_empty}


def _describe(counted: Counted, column: Column, sizes: list[int]) -> str:
    rule, value, (in_a, in_b) = counted.rule, counted.value, counted.counts
    if rule is Rule.MISSING:
        what = "missing"
    elif rule is Rule.LEVEL:
        what = repr(shorten(value))
    elif rule in (Rule.RARE, Rule.WORD):
        what = "words" if rule is Rule.WORD else "rare or new levels"
        what += "" if value is None else f", such as {shorten(value)!r}"
    elif column.levels == ["False", "True"]:  # The census counts them as 0 and 1.
        what = repr(str(bool(counted.furthest)))
    else:
        threshold, furthest = write_exactly(replace(column, levels=None), [value, counted.furthest])
        what = f"{rule.name.lower()} {threshold}, as far as {furthest}"
    shares = write_shares(in_a / sizes[0], in_b / sizes[1])
    return f"{what}: {in_a:,} -> {in_b:,} of all the rows ({shares})"
