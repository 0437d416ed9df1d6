"""Compare models with each other: by their scores of the same rows, or over shared folds."""

from skhomog.comparison._auc import AUCComparison, compare_auc
from skhomog.comparison._models import compare_models
from skhomog.comparison._results import ModelComparison

__all__ = ["AUCComparison", "ModelComparison", "compare_auc", "compare_models"]
