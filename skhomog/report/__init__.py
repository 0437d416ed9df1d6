"""The calls that test tables, explain the result and warn of pitfalls.

Only the names in ``__all__`` are public. The others are for the rest of the package.
"""

from skhomog._cautions import ReportWarning
from skhomog.report._homogeneity import homogeneity_test
from skhomog.report._json import plain_name
from skhomog.report._markup import escape_text, write_box, write_page
from skhomog.report._report import HomogeneityReport
from skhomog.report._samples import compare_samples
from skhomog.report._samples_report import SamplesReport
from skhomog.report._text import wrap

__all__ = [
    "HomogeneityReport",
    "ReportWarning",
    "SamplesReport",
    "compare_samples",
    "homogeneity_test",
]
