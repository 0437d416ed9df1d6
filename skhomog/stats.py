"""The Mann-Whitney-Wilcoxon test of any two sets of scores."""

from skhomog._stats import MWWResult, mww_test

__all__ = ["MWWResult", "mww_test"]
