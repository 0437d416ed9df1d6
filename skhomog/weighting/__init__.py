"""Weigh one sample's rows so that it stands for the other."""

from skhomog.weighting._ratios import (
    N_FOLDS,
    assign_folds,
    balance,
    list_features,
    log_density_ratios,
)
from skhomog.weighting._weights import ImportanceWeights, find_uncovered, importance_weights

__all__ = ["ImportanceWeights", "importance_weights"]
