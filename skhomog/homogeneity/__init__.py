"""Tests of homogeneity, as scikit-learn estimators.

Only the names in ``__all__`` are public. The others are for the rest of the package.
"""

from skhomog.homogeneity._adaptive import MAX_PERMUTATIONS, USUAL_PERMUTATIONS, AdaptiveTest
from skhomog.homogeneity._base import BaseHomogeneityTest, Run, configure_test, run_test
from skhomog.homogeneity._held_out import HeldOut
from skhomog.homogeneity._kfda import KFDATest
from skhomog.homogeneity._lda_student import LDAStudentTest
from skhomog.homogeneity._mmd import MMDTest
from skhomog.homogeneity._pairs import pair_pvalues, smallest_pair_pvalue
from skhomog.homogeneity._results import (
    HomogeneityResult,
    Part,
    ScoreBasedResult,
    write_caveat,
    write_verdict,
)
from skhomog.homogeneity._score_based import ScoreBasedMWWTest
from skhomog.homogeneity._scoring import score_halves, score_unpaired

__all__ = [
    "AdaptiveTest",
    "HomogeneityResult",
    "KFDATest",
    "LDAStudentTest",
    "MMDTest",
    "ScoreBasedMWWTest",
    "ScoreBasedResult",
]
