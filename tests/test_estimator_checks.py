import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import estimator_checks_generator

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

ESTIMATORS = [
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
CHECKS = [
    pytest.param(*pair, id=f"{estimator!r}-{getattr(pair[1], 'func', pair[1]).__name__}")
    for estimator in ESTIMATORS
    for pair in estimator_checks_generator(estimator)
]


# Some of scikit-learn's own tables have a handful of rows, on which no test could reject.
@pytest.mark.filterwarnings("ignore:.too_few_rows")
@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_estimator_checks(estimator, check):
    check(estimator)
