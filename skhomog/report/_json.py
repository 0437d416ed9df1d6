"""The report as strict JSON."""

import math
from typing import Any

import numpy as np

from skhomog.report._summary import Summary
from skhomog.stats._tail import SMALLEST_PVALUE

FORMAT_VERSION = 1


def write_dict(summary: Summary) -> dict[str, Any]:
    """Write the report in built-in types, with no NaN or infinity."""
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
        "columns": [vars(each) | {"column": _name(each.column)} for each in summary.columns],
        "exploratory": [_with_plain_columns(each) for each in summary.joint],
        "warnings": [_with_plain_columns(each) for each in summary.warnings],
    }


def _by_sample(counts: tuple[int, int]) -> dict[str, int]:
    return dict(zip("ab", counts, strict=True))


def _with_plain_columns(record: Any) -> dict[str, Any]:
    return vars(record) | {"columns": list(map(_name, record.columns))}


def _name(name: Any) -> int | str:
    return int(name) if isinstance(name, int | np.integer) else str(name)
