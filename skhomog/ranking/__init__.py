"""Learn a score that ranks one sample above the other."""

from skhomog.ranking._adaptive import AdaptiveRanker, fit_under_design, learn_from_sums, learn_score
from skhomog.ranking._base import calibrate, fit_score_only, lacks_probabilities
from skhomog.ranking._blend import Blend, Term
from skhomog.ranking._boosting import MAX_TREE_COLUMNS, BoostedTrees
from skhomog.ranking._forest import RankingForest
from skhomog.ranking._linear import LinearAUCRanker
from skhomog.ranking._tree_rank import TreeRank

__all__ = ["AdaptiveRanker", "LinearAUCRanker", "RankingForest", "TreeRank"]
