"""Run the searches that follow a rejection: for relations, drivers and subgroups."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skhomog._cautions import ReportWarning
from skhomog._design import Design
from skhomog._explain import (
    Aspect,
    Column,
    ColumnFinding,
    Driver,
    JointFinding,
    Subgroup,
    find_drivers,
    find_interaction,
    find_pairs,
    find_subgroups,
)
from skhomog.homogeneity import HeldOut


class Leads(NamedTuple):
    """Where a difference lies, beyond single columns."""

    joint: list[JointFinding]
    drivers: list[Driver]
    subgroups: list[Subgroup]


def can_seek_subgroups(design: Design) -> bool:
    """Tell whether units are independent and unweighted, as subgroups and relations need."""
    return design.is_nested and design.terms.unit != "block"


def find_leads(
    X: Any,
    columns: list[Column],
    findings: list[ColumnFinding],
    design: Design,
    held_out: HeldOut,
    scored: tuple[np.ndarray, np.ndarray],
    cautions: list[ReportWarning],
    alpha: float,
    rng: np.random.Generator,
) -> Leads:
    """Run every search that the design allows."""
    joint: list[JointFinding] = []
    subgroups: list[Subgroup] = []
    if can_seek_subgroups(design):
        rows, is_b = _one_row_each(design, rng), design.is_b
        flagged = {name for each in cautions for name in each.columns}
        ordinary = [column for column in columns if column.name not in flagged]
        # Rows that are tied to each other make every relation look changed.
        if not any(each.code == "repeated_rows" for each in cautions):
            joint = find_pairs(ordinary, is_b, rows, rng)
            if not (joint or any(x.differs for x in findings) or held_out.score is None):
                unseen = held_out.blocks[-1][0]
                joint = find_interaction(held_out.score, X, is_b, columns, unseen, rng)
        subgroups = find_subgroups(ordinary, is_b, rows, alpha, rng)
    telling = [x.telling_part(y.aspect) for x, y in zip(columns, findings, strict=True)]
    return Leads(joint, find_drivers(telling, findings, joint, design, scored, rng), subgroups)


def rank_findings(findings: list[ColumnFinding], joint: list[JointFinding]) -> list[ColumnFinding]:
    """Sort the columns, and give a joint lead to those that have no change of their own."""
    leads = {name: f"exploratory: {each.change}" for each in joint[::-1] for name in each.columns}
    findings = [
        replace(x, change=leads[x.column], aspect=Aspect.JOINT)
        if x.column in leads and not x.differs
        else x
        for x in findings
    ]
    return sorted(findings, key=lambda x: (x.pvalue, x.aspect is not Aspect.JOINT, -x.auc))


def _one_row_each(design: Design, rng: np.random.Generator) -> np.ndarray:
    """Return independent rows: one of each subject."""
    if design.unit is None:
        return design.drawn
    rows = rng.permutation(design.drawn)
    return rows[np.unique(design.unit[rows], return_index=True)[1]]
