"""Tell whether two samples come from the same distribution, how far apart they are, and where."""

from skhomog import stats as stats
from skhomog import testing as testing
from skhomog._compat import restore_old_paths as _restore_old_paths
from skhomog.comparison import compare_auc, compare_models
from skhomog.homogeneity import AdaptiveTest, KFDATest, LDAStudentTest, MMDTest, ScoreBasedMWWTest
from skhomog.metrics import RankAUCScorer, best_accuracy_score, brier_loss, rank_auc_score
from skhomog.monitor import DriftMonitor
from skhomog.ranking import AdaptiveRanker, LinearAUCRanker, RankingForest, TreeRank
from skhomog.report import compare_samples, homogeneity_test
from skhomog.simulation import estimate_level, estimate_power, power_curve
from skhomog.weighting import importance_weights

__version__ = "0.2.0"

__all__ = [
    "AdaptiveRanker",
    "AdaptiveTest",
    "DriftMonitor",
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
    "compare_auc",
    "compare_models",
    "compare_samples",
    "estimate_level",
    "estimate_power",
    "homogeneity_test",
    "importance_weights",
    "power_curve",
    "rank_auc_score",
]

_restore_old_paths()
