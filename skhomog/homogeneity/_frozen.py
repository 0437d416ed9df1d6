"""Steps that were fitted before the test, perhaps on the rows that it holds out."""

from typing import Any

from sklearn.frozen import FrozenEstimator

from skhomog._cautions import ReportWarning
from skhomog._response import RESPONSE_METHODS
from skhomog._seeding import nested_parts
from skhomog.homogeneity._steps import is_supervised


def refuse_supervised_frozen(estimator: Any) -> None:
    """Refuse a frozen step that is known to have learned from labels."""
    if any(map(_is_supervised, _frozen_steps(estimator))):
        raise ValueError(
            "A FrozenEstimator may have seen these rows' labels. Pass an unfitted estimator "
            "or, if it was fitted on other rows, pass its scores to skhomog.stats.mww_test."
        )


def frozen_cautions(estimator: Any) -> list[ReportWarning]:
    """Return a caution if the scorer has frozen steps.

    Nothing clears a step: even ``PCA`` knows the labels if it was fitted on one sample.
    """
    names = dict.fromkeys(type(step.estimator).__name__ for step in _frozen_steps(estimator))
    if not names:
        return []
    message = (
        f"The scorer has a frozen {' and a frozen '.join(names)}. If a frozen step was fitted on "
        "these rows with their labels, or on one sample alone, the p-value can be far too small. "
        "Pass the step unfitted, without FrozenEstimator. If it was fitted on other rows, the "
        "test is valid; transform both samples with it beforehand to avoid this warning."
    )
    return [ReportWarning("frozen_step", (), message)]


def _frozen_steps(estimator: Any) -> list[FrozenEstimator]:
    return [part for part in nested_parts(estimator) if isinstance(part, FrozenEstimator)]


def _is_supervised(frozen: FrozenEstimator) -> bool:
    return is_supervised(frozen) or any(hasattr(frozen, method) for method in RESPONSE_METHODS)
