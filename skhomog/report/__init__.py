"""The calls that test tables, explain the result and warn of what could mislead."""

from skhomog._diagnostics import ReportWarning
from skhomog.report._homogeneity import Key, homogeneity_test
from skhomog.report._records import RecordReport, Records
from skhomog.report._report import HomogeneityReport
from skhomog.report._samples import compare_samples
from skhomog.report._samples_report import SamplesReport
from skhomog.report._summary import Summary

__all__ = [
    "HomogeneityReport",
    "RecordReport",
    "Records",
    "ReportWarning",
    "SamplesReport",
    "compare_samples",
    "homogeneity_test",
]
