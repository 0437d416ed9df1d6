"""Weigh one sample's rows so that it stands for the other."""

from skhomog.weighting._weights import ImportanceWeights, importance_weights

__all__ = ["ImportanceWeights", "importance_weights"]
