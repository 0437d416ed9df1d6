"""Add what all the rows of a lazy table showed to the findings from a draw of them."""

from dataclasses import replace

import numpy as np

from skhomog._explain._aspects import Aspect
from skhomog._explain._columns import ColumnFinding
from skhomog._explain._phrases import write_exactly, write_shares
from skhomog._explain._table import Column
from skhomog._scan import Rule, Standout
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
    adjusted = np.exp(holm([each.log_pvalue for each in standouts])).tolist()
    by_name = {each.column: (each, p) for each, p in zip(standouts, adjusted, strict=True)}
    joined = []
    for finding, column in zip(findings, columns, strict=True):
        standout, own = by_name[column.name]
        pvalue = min(finding.pvalue / (1 - STANDOUT_SHARE), own / STANDOUT_SHARE, 1.0)
        if pvalue <= alpha and not finding.differs:
            aspect = Aspect.MISSING if standout.rule is Rule.MISSING else Aspect.SHAPE
            finding = replace(finding, change=_describe(standout, column, sizes), aspect=aspect)
        joined.append(
            replace(finding, pvalue=max(pvalue, SMALLEST_PVALUE), differs=pvalue <= alpha)
        )
    return joined


def _describe(standout: Standout, column: Column, sizes: list[int]) -> str:
    rule, value, (in_a, in_b) = standout.rule, standout.value, standout.counts
    if rule is Rule.MISSING:
        what = "missing"
    elif rule is Rule.LEVEL:
        what = repr(shorten(value))
    elif rule is Rule.RARE:
        what = "rare or new levels" + ("" if value is None else f", such as {shorten(value)!r}")
    else:
        threshold, furthest = write_exactly(column, [value, standout.furthest])
        what = f"{rule.name.lower()} {threshold}, as far as {furthest}"
    shares = write_shares(in_a / sizes[0], in_b / sizes[1])
    return f"{what}: {in_a:,} -> {in_b:,} of all the rows ({shares})"
