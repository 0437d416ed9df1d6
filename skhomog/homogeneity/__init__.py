"""Tests of homogeneity, as scikit-learn estimators.

Only the names in ``__all__`` are public. The others are for the rest of the package.
"""

from skhomog.homogeneity._adaptive import AdaptiveTest
from skhomog.homogeneity._base import BaseHomogeneityTest, Run, run_lazy, run_test
from skhomog.homogeneity._held_out import HeldOut, ScoreBasedResult
from skhomog.homogeneity._kfda import KFDATest
from skhomog.homogeneity._lda_student import LDAStudentTest
from skhomog.homogeneity._mmd import MMDTest
from skhomog.homogeneity._results import HomogeneityResult, Part
from skhomog.homogeneity._score_based import ScoreBasedMWWTest
from skhomog.homogeneity._scoring import score_halves, score_unpaired
from skhomog.homogeneity._steps import group_params

__all__ = [
    "AdaptiveTest",
    "HomogeneityResult",
    "KFDATest",
    "LDAStudentTest",
    "MMDTest",
    "ScoreBasedMWWTest",
    "ScoreBasedResult",
]
