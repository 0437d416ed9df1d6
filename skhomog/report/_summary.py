"""Everything that a report on two samples states, as it is stored and as a dict."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skhomog._compat import Stored
from skhomog._data import Samples
from skhomog._diagnostics import ReportWarning
from skhomog._explain import (
    ColumnFinding,
    Driver,
    Explanation,
    Gaps,
    JointFinding,
    Subgroup,
    Verdict,
)
from skhomog._render import plain_name, with_plain_columns
from skhomog._stats import SMALLEST_PVALUE
from skhomog.homogeneity import BaseHomogeneityTest, Part, Run, ScoreBasedResult, write_verdict

_MIN_AUC_UNITS = 10  # a side. Each half then has five.


@dataclass(frozen=True)
class Summary(Stored, stored_as="Summary"):
    """Everything that a report states."""

    names: tuple[str, str]  # of the samples
    test_name: str
    alpha: float
    statistic: float
    pvalue: float
    pvalue_floor: float
    reject: bool
    is_exact: bool | None
    assumes: str
    parts: tuple[Part, ...]
    effective_size: tuple[float, ...] | None
    held_out: ScoreBasedResult
    n_rows: tuple[int, ...]
    n_drawn: tuple[int, ...] | None  # of a lazy table's rows, for all but the tests
    n_subjects: tuple[int, ...] | None
    n_units: tuple[int, ...] | None  # that are independent: rows, subjects or blocks
    unit: str
    detail: str  # how the design used the rows
    given: tuple[Any, ...]
    is_paired: bool  # for most subjects
    columns: list[ColumnFinding]
    gaps: Gaps | None
    takes_tolerance: bool  # whether the call that made the report does
    sign_off: Verdict | None
    joint: list[JointFinding]
    drivers: list[Driver]
    subgroups: list[Subgroup]
    has_sought_subgroups: bool | None
    near_copies: list[Any] | None  # the labels of b's rows that lie too close to rows of a
    warnings: list[ReportWarning]
    telling_rows: dict[str, list[Any]] | None

    @classmethod
    def of(
        cls,
        test: BaseHomogeneityTest,
        samples: Samples,
        run: Run,
        found: Explanation,
    ) -> Self:
        """Gather what the stages gave."""
        result, design = run.result, run.design
        n_units = tuple(design.count_units().tolist())
        return cls(
            names=design.names,
            test_name=type(test).__name__,
            alpha=float(test.alpha),
            statistic=result.statistic,
            pvalue=result.pvalue,
            pvalue_floor=result.pvalue_floor,
            reject=result.reject,
            is_exact=result.is_exact,
            assumes=result.assumes,
            parts=result.parts,
            effective_size=result.effective_size,
            held_out=found.held_out,
            n_rows=tuple(samples.sizes),
            n_drawn=tuple(np.bincount(samples.labels).tolist()) if run.column_counts else None,
            n_subjects=None if samples.arguments.groups is None else n_units,
            n_units=n_units,
            unit=design.unit_name,
            detail=design.detail,
            given=tuple(samples.given),
            is_paired=design.is_paired,
            columns=found.columns,
            gaps=found.gaps,
            takes_tolerance=True,
            sign_off=found.verdict,
            joint=found.searches.joint,
            drivers=found.searches.drivers,
            subgroups=found.searches.subgroups,
            has_sought_subgroups=result.reject and design.has_independent_units,
            near_copies=found.near_copies,
            warnings=found.warnings,
            telling_rows=found.telling_rows,
        )

    @property
    def differing(self) -> list[ColumnFinding]:
        """The columns that differ at level ``alpha``."""
        return [finding for finding in self.columns if finding.differs]

    @property
    def has_auc(self) -> bool:
        """Whether the AUC rests on enough units to be printed."""
        return self.n_units is None or min(self.n_units) >= _MIN_AUC_UNITS

    def verdict(self) -> str:
        """State the outcome."""
        return write_verdict(self.reject, self.pvalue, self.pvalue_floor, self.warnings)


def list_entries(summary: Summary) -> dict[str, Any]:
    """Return what the report's dict holds. Keys may be added, and never dropped or changed."""
    rows = summary.telling_rows
    return {
        "names": _by_sample(summary.names),
        "test": summary.test_name,
        "alpha": summary.alpha,
        "reject": summary.reject,
        "pvalue": summary.pvalue,
        "pvalue_is_bound": summary.pvalue <= max(summary.pvalue_floor, SMALLEST_PVALUE),
        "statistic": summary.statistic,
        "is_exact": summary.is_exact,
        "assumes": summary.assumes,
        "parts": summary.parts,
        "given": list(map(plain_name, summary.given)),
        "effective_size": summary.effective_size and _by_sample(summary.effective_size),
        "auc": summary.held_out.auc,
        "auc_interval": summary.held_out.auc_interval(),
        **_gap_entries(summary.gaps),
        **_verdict_entries(summary.sign_off, summary.n_units),
        "n_rows": _by_sample(summary.n_rows),
        "n_drawn": summary.n_drawn and _by_sample(summary.n_drawn),
        "n_subjects": summary.n_subjects and _by_sample(summary.n_subjects),
        "columns": list(map(_column_entry, summary.columns)),
        "drivers": list(map(_driver_entry, summary.drivers)),
        "subgroups": list(map(with_plain_columns, summary.subgroups)),
        "subgroups_sought": summary.has_sought_subgroups,
        "near_copies": summary.near_copies and list(map(plain_name, summary.near_copies)),
        "exploratory": [with_plain_columns(each) for each in summary.joint],
        "telling_rows": rows
        and {side: list(map(plain_name, labels)) for side, labels in rows.items()},
    }


def tolerance_entry(tolerance: Any) -> Any:
    """Return a tolerance as a dict holds it, where a column's name may be a number."""
    if not isinstance(tolerance, dict):
        return tolerance
    return [{"column": plain_name(name), "tolerance": x} for name, x in tolerance.items()]


def _column_entry(finding: ColumnFinding) -> dict[str, Any]:
    keys = "pvalue", "auc", "change", "differs", "read_as", "a", "b", "std_diff", "gap"
    return {"column": plain_name(finding.column)} | {key: getattr(finding, key) for key in keys}


def _gap_entries(gaps: Gaps | None) -> dict[str, Any]:
    return {
        "gap": gaps and gaps.largest.size,
        "gap_interval": gaps and gaps.limits().max(axis=1).tolist(),
        "gap_rule": gaps and gaps.largest.rule.text,
    }


def _verdict_entries(verdict: Verdict | None, n_units: tuple[int, ...] | None) -> dict[str, Any]:
    if verdict is None or n_units is None:
        return dict.fromkeys(["verdict", "tolerance", "verdict_columns", "n_needed"])
    return {
        "verdict": verdict.word,
        "tolerance": tolerance_entry(verdict.tolerance),
        "verdict_columns": [
            plain_name(x.column) for x in verdict.exceeding if x.column is not None
        ],
        "n_needed": verdict.growth and _by_sample(verdict.needed(n_units)),
    }


def _driver_entry(driver: Driver) -> dict[str, Any]:
    return {
        "column": plain_name(driver.column),
        "explained": driver.explained,
        "near_copies": list(map(plain_name, driver.near_copies)),
    }


def _by_sample(pair: tuple[Any, ...]) -> dict[str, Any]:
    return dict(zip("ab", pair, strict=True))
