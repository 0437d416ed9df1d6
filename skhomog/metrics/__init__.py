"""Judge a score by its ranking, its calibration or its best threshold."""

from skhomog.metrics._scorer import RankAUCScorer
from skhomog.metrics._scores import best_accuracy_score, brier_loss, rank_auc_score

__all__ = ["RankAUCScorer", "best_accuracy_score", "brier_loss", "rank_auc_score"]
