import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from skhomog import (
    AdaptiveRanker,
    AdaptiveTest,
    KFDATest,
    LDAStudentTest,
    LinearAUCRanker,
    MMDTest,
    RankingForest,
    ScoreBasedMWWTest,
    TreeRank,
)


@pytest.mark.filterwarnings("ignore::skhomog.exceptions.SmallSampleWarning")
@parametrize_with_checks(
    [
        AdaptiveRanker(),
        AdaptiveTest(n_permutations=39),
        KFDATest(n_permutations=39),
        LDAStudentTest(),
        LinearAUCRanker(),
        MMDTest(n_permutations=39),
        RankingForest(n_estimators=10),
        ScoreBasedMWWTest(),
        ScoreBasedMWWTest(LogisticRegression()),
        ScoreBasedMWWTest(DecisionTreeClassifier(), n_splits=2),
        TreeRank(),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)
