"""Tell whether two samples come from the same distribution, how far apart they are, and where."""

from skhomog._compat import restore_moved_names as _restore_moved_names
from skhomog.homogeneity import AdaptiveTest, KFDATest, LDAStudentTest, MMDTest, ScoreBasedMWWTest
from skhomog.metrics import RankAUCScorer, best_accuracy_score, brier_loss, rank_auc_score
from skhomog.ranking import AdaptiveRanker, LinearAUCRanker, RankingForest, TreeRank
from skhomog.report import compare_samples, homogeneity_test
from skhomog.simulation import estimate_level, estimate_power, power_curve

__version__ = "0.1.0"

__all__ = [
    "AdaptiveRanker",
    "AdaptiveTest",
    "KFDATest",
    "LDAStudentTest",
    "LinearAUCRanker",
    "MMDTest",
    "RankAUCScorer",
    "RankingForest",
    "ScoreBasedMWWTest",
    "TreeRank",
    "best_accuracy_score",
    "brier_loss",
    "compare_samples",
    "estimate_level",
    "estimate_power",
    "homogeneity_test",
    "power_curve",
    "rank_auc_score",
]

_restore_moved_names()
