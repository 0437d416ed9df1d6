"""The report as strict JSON."""

import math
from typing import Any

import numpy as np

from skhomog._explain import ColumnFinding
from skhomog.report._summary import Summary
from skhomog.stats._tail import SMALLEST_PVALUE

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
        "statistic": summary.statistic if math.isfinite(summary.statistic) else None,
        "auc": summary.held_out.auc,
        "auc_interval": list(summary.held_out.auc_interval()),
        "n_rows": _by_sample(summary.n_rows),
        "n_subjects": summary.n_subjects and _by_sample(summary.n_subjects),
        "columns": list(map(_column_entry, summary.columns)),
        "exploratory": [_with_plain_columns(each) for each in summary.joint],
        "warnings": [_with_plain_columns(each) for each in summary.warnings],
        "telling_rows": rows and {side: list(map(_name, labels)) for side, labels in rows.items()},
    }


def _column_entry(finding: ColumnFinding) -> dict[str, Any]:
    keys = "pvalue", "auc", "change", "differs", "read_as"
    return {"column": _name(finding.column)} | {key: getattr(finding, key) for key in keys}


def _by_sample(counts: tuple[int, int]) -> dict[str, int]:
    return dict(zip("ab", counts, strict=True))


def _with_plain_columns(record: Any) -> dict[str, Any]:
    return vars(record) | {"columns": list(map(_name, record.columns))}


def _name(name: Any) -> int | str:
    return int(name) if isinstance(name, int | np.integer) else str(name)
