import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.model_selection import cross_validate
from sklearn.neighbors import KNeighborsClassifier

from skhomog import AdaptiveRanker, RankingForest, ScoreBasedMWWTest, TreeRank, brier_loss

rankers = pytest.mark.parametrize(
    "ranker",
    [AdaptiveRanker(random_state=0), TreeRank(random_state=0), RankingForest(30, random_state=0)],
    ids=lambda x: type(x).__name__,
)


def draw(rng, n, slope, intercept):
    X = rng.normal(size=(n, 5))
    return X, rng.random(n) < expit(intercept + slope * X[:, 0])


@rankers
@pytest.mark.parametrize(("slope", "intercept"), [(0, 0), (0, -2), (2, 0), (2, -3)])
def test_probabilities_are_calibrated(ranker, slope, intercept, rng):
    model = clone(ranker).fit(*draw(rng, 1000, slope, intercept))
    X, y = draw(rng, 20_000, slope, intercept)
    chances = model.predict_proba(X)[:, 1]
    assert (np.diff(chances[np.argsort(model.decision_function(X))]) >= 0).all()
    for part in np.array_split(np.argsort(chances, kind="stable"), 4):
        assert chances[part].mean() == pytest.approx(y[part].mean(), abs=0.08)
    assert brier_loss(y, chances) < y.var() * (0.9 if slope else 1.02)


@rankers
def test_a_scoring_dict_with_the_brier_loss_runs(ranker, rng):
    scores = cross_validate(ranker, *draw(rng, 200, 3, 0), scoring=["roc_auc", "neg_brier_score"])
    assert scores["test_neg_brier_score"].mean() > -0.22


@rankers
def test_a_test_gives_its_rankers_probabilities(ranker, rng):
    X, y = draw(rng, 400, 2, -1)
    tests = [
        ScoreBasedMWWTest(ranker, response_method=method, random_state=0).fit(X, y)
        for method in ("auto", "predict_proba")
    ]
    assert tests[0].pvalue_ == tests[1].pvalue_
    X, y = draw(rng, 2000, 2, -1)
    assert brier_loss(y, tests[0].predict_proba(X)[:, 1]) < 0.9 * y.var()


def test_a_leaf_ranker_that_needs_all_the_rows_still_fits(rng):
    X, y = draw(rng, 60, 3, 0)
    assert TreeRank(KNeighborsClassifier(45), max_depth=1).fit(X, y).predict_proba(X).shape == (
        60,
        2,
    )


@rankers
def test_weights_neither_leak_nor_lose_the_classes_shares(ranker, rng):
    (X, y), (new, truth) = draw(rng, 600, 0, 0), draw(rng, 5000, 0, 0)
    repeated = clone(ranker).fit(X, y, sample_weight=np.full(600, 3))
    assert brier_loss(truth, repeated.predict_proba(new)[:, 1]) < 0.26
    uneven = clone(ranker).fit(X, y, sample_weight=np.where(y, 0.1, 0.9))
    assert uneven.predict_proba(new)[:, 1].mean() == pytest.approx(0.1, abs=0.03)


@rankers
def test_rows_that_recur_by_nature_are_calibrated(ranker, rng):
    X = rng.integers(2, size=(2000, 1))
    model = clone(ranker).fit(X, rng.random(2000) < 0.2 + 0.6 * X[:, 0])
    assert model.predict_proba([[0], [1]])[:, 1] == pytest.approx([0.2, 0.8], abs=0.05)
