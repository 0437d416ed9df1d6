"""The one call that tests two tables, explains the result and warns of pitfalls."""

from skhomog.report._homogeneity import homogeneity_test
from skhomog.report._report import HomogeneityReport

__all__ = ["HomogeneityReport", "homogeneity_test"]
