"""The stage after the test: say how large the difference is, where it lies, and what could mislead.

Each step has its own module. This one runs them in turn.
"""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from skhomog._data import Column, Samples
from skhomog._design import Design
from skhomog._diagnostics import (
    ReportWarning,
    columns_with,
    diagnose_columns,
    diagnose_group_sizes,
    diagnose_held_out_auc,
    diagnose_reading,
    find_near_copies,
    first_of_each_code,
)
from skhomog._explain._columns import (
    COUNTS_SHARE,
    ColumnFinding,
    add_counts,
    compare_columns,
    hide_private_values,
    seemingly_empty,
    shifted_columns,
    weigh_columns,
)
from skhomog._explain._drivers import Driver, find_drivers
from skhomog._explain._gaps import Gaps, measure_gaps
from skhomog._explain._joint import JointFinding, find_interaction, find_pairs
from skhomog._explain._panels import Panel, choose_panels
from skhomog._explain._rows import find_extreme_rows, join_scores
from skhomog._explain._subgroups import Subgroup, find_subgroups
from skhomog._explain._verdict import Tolerance, Verdict, judge_gaps
from skhomog._rules import Aspect, Sampling
from skhomog._utils import RandomStateLike, as_generator, spawn_seeds
from skhomog.homogeneity import HeldOut, Run, ScoreBasedResult, score_halves, score_unpaired

# The warnings of text that has a second reading.
_AMBIGUITIES = ("dates_as_text", "numbers_as_text", "spelling_mismatch")


class Streams(NamedTuple):
    """Random streams of their own, so that nothing here is tied to the test's draws."""

    scoring: np.random.Generator
    columns: np.random.Generator
    gaps: np.random.Generator

    @classmethod
    def spawn(cls, random_state: RandomStateLike) -> Self:
        """Derive them from one seed."""
        return cls(*map(as_generator, spawn_seeds(random_state, len(cls._fields))))


class Searches(NamedTuple):
    """Where a difference lies, beyond single columns. They are run only after a rejection."""

    joint: list[JointFinding]
    drivers: list[Driver]
    subgroups: list[Subgroup]


class Explanation(NamedTuple):
    """All that was found beyond the test's own result."""

    held_out: ScoreBasedResult
    scores: dict[str, np.ndarray]  # each row's sample, label and held-out score
    columns: list[ColumnFinding]
    gaps: Gaps | None
    verdict: Verdict | None
    searches: Searches
    telling_rows: dict[str, list[Any]] | None
    near_copies: list[Any]  # the labels of b's rows that lie too close to rows of a
    warnings: list[ReportWarning]
    panels: list[Panel]


def explain(
    samples: Samples, run: Run, alpha: float, tolerance: Tolerance | None, streams: Streams
) -> Explanation:
    """Explain the test of two samples."""
    design, reject, row_labels = run.design, run.result.reject, samples.row_labels
    held_out, blocks = _score_rows(samples, run, streams.scoring)
    rows, scores = scored = join_scores(blocks)
    is_b = design.is_b[rows]

    columns = hide_private_values(samples.columns, design)
    gaps = _measure_gaps(samples, columns, design, held_out, alpha, tolerance, streams)
    columns = weigh_columns(columns, design)
    findings = _test_columns(samples, columns, run, gaps, alpha, streams.columns)

    warnings = _diagnose(samples, columns, findings, run)
    if copies := find_near_copies(columns, design, warnings, streams.gaps):
        warnings.append(copies.warning(row_labels, *design.names))
    warnings += diagnose_held_out_auc(held_out.result.auc, held_out.result.auc_interval, design)

    searches, telling_rows, verdict = Searches([], [], []), None, None
    if reject:
        found = columns, findings, warnings
        searches = _search(samples, design, *found, held_out, scored, alpha, streams.columns)
        telling_rows = find_extreme_rows(columns, row_labels[rows], is_b, scores)
    findings = _rank_findings(add_joint_findings(findings, searches.joint))
    if gaps and tolerance is not None:
        ambiguous = [
            name for name in columns_with(warnings, _AMBIGUITIES) if name not in samples.given
        ]
        verdict = judge_gaps(gaps, tolerance, design, ambiguous)

    return Explanation(
        held_out=held_out.result,
        scores={"sample": np.where(is_b, "b", "a"), "row": row_labels[rows], "score": scores},
        columns=findings,
        gaps=gaps,
        verdict=verdict,
        searches=searches,
        telling_rows=telling_rows,
        near_copies=list(row_labels[copies.rows]) if copies else [],
        warnings=warnings,
        panels=choose_panels(columns, findings, searches.joint, warnings, design, streams.columns),
    )


def _score_rows(
    samples: Samples, run: Run, rng: np.random.Generator
) -> tuple[HeldOut, list[tuple[np.ndarray, np.ndarray]]]:
    """Return the test's own held-out scores or, if it has none, the default estimator's."""
    if run.held_out is not None:
        return run.held_out, run.held_out.blocks
    return score_halves(samples, run, rng)


def _measure_gaps(
    samples: Samples,
    columns: list[Column],
    design: Design,
    held_out: HeldOut,
    alpha: float,
    tolerance: Tolerance | None,
    streams: Streams,
) -> Gaps | None:
    """Measure the gaps, where the design allows limits for them."""
    if not design.uses_regression and Sampling.of(design).has_both_samples:
        unpaired = score_unpaired(samples.rows, design, streams.scoring) if columns else []
        return measure_gaps(columns, design, [held_out.blocks, unpaired], alpha, streams.gaps)
    if tolerance is not None:
        raise ValueError(
            "tolerance needs given columns with few distinct values, in which the samples overlap: "
            "a gap that rests on a regression has no valid limits. Cut them into ranges that you "
            "would call alike, or leave out given."
        )
    return None


def _test_columns(
    samples: Samples,
    columns: list[Column],
    run: Run,
    gaps: Gaps | None,
    alpha: float,
    rng: np.random.Generator,
) -> list[ColumnFinding]:
    """Test each column, on all the rows of a lazy table too, and give each its gap."""
    level = alpha * (1 - COUNTS_SHARE if run.column_counts else 1)
    findings = compare_columns(columns, run.design, level, run.result.pvalue, rng)
    if run.column_counts:
        findings = add_counts(findings, columns, run.column_counts, samples.sizes, alpha)
    if gaps is None:
        return findings
    return [replace(x, gap=gap.size) for x, gap in zip(findings, gaps.parts, strict=False)]


def _diagnose(
    samples: Samples, columns: list[Column], findings: list[ColumnFinding], run: Run
) -> list[ReportWarning]:
    """Add to the test's own warnings those that need the columns' findings."""
    warnings, design = list(run.result.warnings), run.design
    if columns and not run.has_read_text:
        reading = diagnose_reading(samples.require_table(), design)
        warnings = first_of_each_code([*warnings, *reading])
    misread = {name for each in warnings for name in each.columns}
    misread |= seemingly_empty(columns, run.column_counts or [])
    warnings += diagnose_group_sizes(design)
    warnings += diagnose_columns(columns, shifted_columns(findings), design, misread)
    return warnings


def _search(
    samples: Samples,
    design: Design,
    columns: list[Column],
    findings: list[ColumnFinding],
    warnings: list[ReportWarning],
    held_out: HeldOut,
    scored: tuple[np.ndarray, np.ndarray],
    alpha: float,
    rng: np.random.Generator,
) -> Searches:
    """Run every search that the design allows."""
    joint: list[JointFinding] = []
    subgroups: list[Subgroup] = []
    if design.has_independent_units:
        rows, is_b = _one_row_each(design, rng), design.is_b
        flagged = {name for each in warnings for name in each.columns}
        ordinary = [column for column in columns if column.name not in flagged]
        # Rows that are tied to each other make every relation look changed.
        if not any(each.code == "repeated_rows" for each in warnings):
            joint = find_pairs(ordinary, is_b, rows, rng)
            if not (joint or any(x.differs for x in findings) or held_out.score is None):
                unseen = held_out.blocks[-1][0]
                joint = find_interaction(held_out.score, samples.rows, is_b, columns, unseen, rng)
        subgroups = find_subgroups(ordinary, is_b, rows, alpha, rng)
    changed_parts = [x.changed_part(y.aspect) for x, y in zip(columns, findings, strict=True)]
    return Searches(
        joint, find_drivers(changed_parts, findings, joint, design, scored, rng), subgroups
    )


def add_joint_findings(
    findings: list[ColumnFinding], joint: list[JointFinding]
) -> list[ColumnFinding]:
    """Give the columns with no change of their own any joint finding as their text."""
    leads = {name: f"exploratory: {each.change}" for each in joint[::-1] for name in each.columns}
    return [
        replace(x, change=leads[x.column], aspect=Aspect.JOINT)
        if x.column in leads and not x.differs
        else x
        for x in findings
    ]


def _rank_findings(findings: list[ColumnFinding]) -> list[ColumnFinding]:
    return sorted(findings, key=lambda x: (x.pvalue, x.aspect is not Aspect.JOINT, -x.auc))


def _one_row_each(design: Design, rng: np.random.Generator) -> np.ndarray:
    """Return independent rows: one of each subject."""
    if design.unit_ids is None:
        return design.drawn
    rows = rng.permutation(design.drawn)
    return rows[np.unique(design.unit_ids[rows], return_index=True)[1]]
