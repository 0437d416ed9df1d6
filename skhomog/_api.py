"""The names of the top level. Importing them also defines every class that can be stored."""

from skhomog.changepoint import find_changes
from skhomog.comparison import compare_auc, compare_models
from skhomog.homogeneity import AdaptiveTest, KFDATest, LDAStudentTest, MMDTest, ScoreBasedMWWTest
from skhomog.metrics import RankAUCScorer, best_accuracy_score, brier_loss, rank_auc_score
from skhomog.monitor import DriftMonitor
from skhomog.performance import compare_performance
from skhomog.ranking import AdaptiveRanker, LinearAUCRanker, RankingForest, TreeRank
from skhomog.report import compare_samples, homogeneity_test
from skhomog.simulation import estimate_level, estimate_power, power_curve, sample_size
from skhomog.weighting import importance_weights
