"""The report as strict JSON."""

import math
from typing import Any

import numpy as np

from skhomog._explain import ColumnFinding, Driver, Gaps, Verdict
from skhomog.report._summary import Summary
from skhomog.stats import SMALLEST_PVALUE

FORMAT_VERSION = 1


def write_dict(summary: Summary) -> dict[str, Any]:
    """Write the report in built-in types, with no NaN or infinity."""
    rows = summary.telling_rows
    return {
        "format_version": FORMAT_VERSION,
        "test": summary.test_name,
        "alpha": summary.alpha,
        "reject": summary.reject,
        "pvalue": summary.pvalue,
        "pvalue_is_bound": summary.pvalue <= max(summary.pvalue_floor, SMALLEST_PVALUE),
        "statistic": finite_or_none(summary.statistic),
        "is_exact": summary.is_exact,
        "assumes": summary.assumes,
        "parts": [part._asdict() for part in summary.parts],
        "given": list(map(plain_name, summary.given)),
        "effective_size": summary.effective_size and _by_sample(summary.effective_size),
        "auc": summary.held_out.auc,
        "auc_interval": list(summary.held_out.auc_interval()),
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
        "warnings": [with_plain_columns(each) for each in summary.warnings],
        "telling_rows": rows
        and {side: list(map(plain_name, labels)) for side, labels in rows.items()},
    }


def _column_entry(finding: ColumnFinding) -> dict[str, Any]:
    keys = "pvalue", "auc", "change", "differs", "read_as", "a", "b"
    entry = {"column": plain_name(finding.column)} | {key: getattr(finding, key) for key in keys}
    return entry | {key: finite_or_none(getattr(finding, key)) for key in ("std_diff", "gap")}


def _gap_entries(gaps: Gaps | None) -> dict[str, Any]:
    return {
        "gap": gaps and gaps.largest.size,
        "gap_interval": gaps and gaps.limits().max(axis=1).tolist(),
        "gap_rule": gaps and gaps.largest.rule.text,
    }


def _verdict_entries(verdict: Verdict | None, n_units: tuple[int, ...] | None) -> dict[str, Any]:
    if verdict is None or n_units is None:
        return dict.fromkeys(["verdict", "tolerance", "verdict_columns", "n_needed"])
    tolerance: Any = verdict.tolerance
    if isinstance(tolerance, dict):
        tolerance = [{"column": plain_name(k), "tolerance": x} for k, x in tolerance.items()]
    return {
        "verdict": verdict.word,
        "tolerance": tolerance,
        "verdict_columns": [plain_name(x.column) for x in verdict.culprits if x.column is not None],
        "n_needed": verdict.growth and _by_sample(verdict.needed(n_units)),
    }


def _driver_entry(driver: Driver) -> dict[str, Any]:
    return {
        "column": plain_name(driver.column),
        "explained": finite_or_none(driver.explained),
        "near_copies": list(map(plain_name, driver.near_copies)),
    }


def finite_or_none(value: float) -> float | None:
    """Return a number that JSON can hold."""
    return float(value) if math.isfinite(value) else None


def _by_sample(counts: tuple[float, ...]) -> dict[str, float]:
    return dict(zip("ab", counts, strict=True))


def with_plain_columns(record: Any) -> dict[str, Any]:
    """Return a warning, a subgroup or a joint finding as a dict."""
    return vars(record) | {"columns": list(map(plain_name, record.columns))}


def plain_name(name: Any) -> int | str:
    """Return a name or a label as a built-in type."""
    return int(name) if isinstance(name, int | np.integer) else str(name)
