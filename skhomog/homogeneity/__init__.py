"""Two-sample tests, as scikit-learn estimators."""

from skhomog.homogeneity._adaptive import AdaptiveTest
from skhomog.homogeneity._base import HomogeneityResult
from skhomog.homogeneity._held_out import ScoreBasedResult
from skhomog.homogeneity._kfda import KFDATest
from skhomog.homogeneity._lda_student import LDAStudentTest
from skhomog.homogeneity._mmd import MMDTest
from skhomog.homogeneity._score_based import ScoreBasedMWWTest

__all__ = [
    "AdaptiveTest",
    "HomogeneityResult",
    "KFDATest",
    "LDAStudentTest",
    "MMDTest",
    "ScoreBasedMWWTest",
    "ScoreBasedResult",
]
