"""Learn a score that ranks one sample above the other."""

from skhomog.ranking._adaptive import AdaptiveRanker
from skhomog.ranking._forest import RankingForest
from skhomog.ranking._linear import LinearAUCRanker
from skhomog.ranking._tree_rank import TreeRank

__all__ = ["AdaptiveRanker", "LinearAUCRanker", "RankingForest", "TreeRank"]
