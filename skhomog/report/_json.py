"""The report as strict JSON."""

import math
from typing import Any

import numpy as np

from skhomog._explain import ColumnFinding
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
        "n_rows": _by_sample(summary.n_rows),
        "n_subjects": summary.n_subjects and _by_sample(summary.n_subjects),
        "columns": list(map(_column_entry, summary.columns)),
        "exploratory": [with_plain_columns(each) for each in summary.joint],
        "warnings": [with_plain_columns(each) for each in summary.warnings],
        "telling_rows": rows
        and {side: list(map(plain_name, labels)) for side, labels in rows.items()},
    }


def _column_entry(finding: ColumnFinding) -> dict[str, Any]:
    keys = "pvalue", "auc", "change", "differs", "read_as", "a", "b"
    entry = {"column": plain_name(finding.column)} | {key: getattr(finding, key) for key in keys}
    return entry | {"std_diff": finite_or_none(finding.std_diff)}


def finite_or_none(value: float) -> float | None:
    """Return a number that JSON can hold."""
    return float(value) if math.isfinite(value) else None


def _by_sample(counts: tuple[float, ...]) -> dict[str, float]:
    return dict(zip("ab", counts, strict=True))


def with_plain_columns(record: Any) -> dict[str, Any]:
    """Return a warning or a joint finding as a dict."""
    return vars(record) | {"columns": list(map(plain_name, record.columns))}


def plain_name(name: Any) -> int | str:
    """Return a name or a label as a built-in type."""
    return int(name) if isinstance(name, int | np.integer) else str(name)
