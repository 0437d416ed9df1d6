"""Stage two: rank tests on plain arrays of scores."""

from skhomog.stats._mww import MWWResult, mww_test

__all__ = ["MWWResult", "mww_test"]
