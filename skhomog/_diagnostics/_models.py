"""Notice what is wrong with a model, with its scores, or with the weights that it gave."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from skhomog._design import Design
from skhomog._diagnostics._design import MIN_EFFECTIVE_ROWS
from skhomog._diagnostics._warning import ReportWarning
from skhomog._utils import frozen_steps, list_names, shorten

_MIN_AUC_UNITS = 10  # of each class, for a difference between AUCs to be near normal
_REVERSAL_Z = 3  # standard errors under 0.5, where a useless score falls once in 700
_REVERSAL_CONFIDENCE = 0.999  # about as strict, for an AUC that has an interval
NEGLIGIBLE_UNCOVERED = 0.05  # of b. Less can move a mean loss between 0 and 1 by no more.


def diagnose_frozen(estimator: Any) -> list[ReportWarning]:
    """Warn of steps that were fitted before the test, perhaps on the rows that it holds out.

    Nothing clears a step: even ``PCA`` knows the labels if it was fitted on one sample.
    """
    names = dict.fromkeys(type(step.estimator).__name__ for step in frozen_steps(estimator))
    if not names:
        return []
    message = (
        f"The model has a frozen {' and a frozen '.join(names)}. If a frozen step was fitted on "
        "these rows with their labels, or on one sample alone, the p-value can be far too small. "
        "Pass the step unfitted, without FrozenEstimator. If it was fitted on other rows, the "
        "test is valid; transform both samples with it beforehand to avoid this warning."
    )
    return [ReportWarning("frozen_step", (), message)]


def diagnose_held_out_auc(
    auc: float, interval: Callable[[float], tuple[float, float]], design: Design
) -> Iterator[ReportWarning]:
    """Warn if a learned score ranks held-out rows the wrong way round, beyond doubt."""
    if interval(_REVERSAL_CONFIDENCE)[1] < 0.5:
        remedy = "pass the pairs' ids as groups"
        if design.subjects is not None:
            remedy = "check that groups gives partners the same id"
        yield ReportWarning(
            "auc_below_half",
            (),
            f"The AUC of {auc:.2f} is well below 0.5, which happens when rows of one sample have "
            "copies or close partners in the other. The test assumes independent samples, and can "
            f"miss a difference between paired ones: {remedy}.",
        )


def diagnose_auc_error(
    n_units: int, unit_name: str, is_degenerate: bool
) -> Iterator[ReportWarning]:
    """Warn if the standard error of a difference between two AUCs cannot be trusted."""
    if n_units < _MIN_AUC_UNITS:
        cause = f"One label has only {n_units} {unit_name}s"
    elif is_degenerate:
        cause = "Every row gains the same from one score to the other, as with a perfect one"
    else:
        return
    message = f"{cause}, so the p-value can be too small and the interval too short. Collect more."
    yield ReportWarning("small_effective_size", (), message)


def diagnose_reversal(auc: float, positive: np.ndarray, y_true: Any) -> Iterator[ReportWarning]:
    """Warn if even the better of two scores ranks backwards, as the worse then seems to win."""
    n, m = positive.sum(), (~positive).sum()
    if auc < 0.5 - _REVERSAL_Z * np.sqrt((n + m + 1) / (12 * n * m)):
        label = shorten(np.ravel(y_true)[positive.argmax()])
        yield ReportWarning(
            "auc_below_half",
            (),
            f"Both AUCs are well below 0.5, with {label!r} as the positive label. If higher scores "
            "mean the other label, pass that as pos_label: the difference then changes its sign.",
        )


def diagnose_importance_weights(
    size: float, n_rows: int, uncovered: float, drivers: list[Any], names: tuple[str, str]
) -> Iterator[ReportWarning]:
    """Warn if weights on a's rows cannot speak for b, or leave a small effective sample size."""
    a, b = names
    if uncovered > NEGLIGIBLE_UNCOVERED:
        where = f", chiefly in {list_names(drivers[:1])}" if drivers else ""
        yield ReportWarning(
            "poor_overlap",
            tuple(drivers[:1]),
            f"{uncovered:.0%} of {b} is unlike any rows of {a}{where}, so {a} has nothing to "
            "compare that part with. List in exclude any column that only records how the samples "
            "were chosen.",
        )
    if size < min(MIN_EFFECTIVE_ROWS, n_rows / 2):
        yield ReportWarning(
            "small_effective_size",
            (),
            f"The weights leave an effective sample size of only {size:.0f} of {a}'s {n_rows:,} "
            f"rows, so a weighted mean is noisy. Collect more rows like {b}'s, or exclude columns "
            "that do not matter.",
        )
