"""What holds for TreeRank, RankingForest and LinearAUCRanker alike."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhomog.metrics import RankAUCScorer, brier_loss
from skhomog.ranking import LinearAUCRanker, RankingForest, TreeRank

auc = RankAUCScorer()


@pytest.fixture(
    params=[TreeRank(), TreeRank(GaussianNB(), max_depth=2), RankingForest(20), LinearAUCRanker()],
    ids=["tree", "tree of classifiers", "forest", "linear"],
)
def ranker(request):
    return clone(request.param).set_params(random_state=0)


def shifted(n_negative, n_positive, shift, seed=0):
    y = np.repeat([0, 1], [n_negative, n_positive])
    X = np.random.default_rng(seed).normal(size=(len(y), 3))
    X[:, 0] += shift * y
    return X, y


def test_weights_equal_repeated_rows_in_any_order(ranker):
    rng = np.random.default_rng(0)
    X, y = shifted(60, 60, 1)
    X = X.round()  # Some rows coincide, and zero has both signs.
    weights = rng.integers(4, size=len(y))
    repeated = rng.permutation(np.repeat(np.arange(len(y)), weights))
    expected = clone(ranker).fit(X[repeated] + 0.0, y[repeated]).decision_function(X)
    assert_array_equal(ranker.fit(X, y, sample_weight=weights).decision_function(X), expected)


def test_weights_decide_the_direction_however_small_they_are(ranker):
    X, y = shifted(100, 100, 5)
    weights = np.repeat([1e-8, 1e-6], len(y))
    ranker.fit(np.vstack([X, X]), np.append(y, 1 - y), sample_weight=weights)
    assert auc(ranker, X, y) < 0.05


def test_tiny_separated_samples(ranker):
    assert auc(ranker.fit(*shifted(18, 18, 8)), *shifted(200, 200, 8, seed=1)) > 0.98


def test_one_row_of_each_class(ranker):
    if getattr(ranker, "leaf_ranker", None):
        ranker.set_params(leaf_ranker=TreeRank())
    assert_array_equal(ranker.fit([[0], [1]], ["a", "b"]).predict([[-1], [2]]), ["a", "b"])


@pytest.mark.parametrize("sizes", [(3000, 10), (10, 3000)])
def test_very_unbalanced_classes(ranker, sizes):
    assert auc(ranker.fit(*shifted(*sizes, 4)), *shifted(500, 500, 4, seed=1)) > 0.85


def test_constant_columns_change_nothing_much(ranker):
    X, y = shifted(100, 100, 4)
    X = np.hstack([np.full((200, 30), 0.1), X])
    assert auc(ranker.fit(X[::2], y[::2]), X[1::2], y[1::2]) > 0.93


@pytest.mark.parametrize("ranker", [TreeRank(), RankingForest(5), LinearAUCRanker()])
@pytest.mark.parametrize("majority", [0, 1])
def test_identical_rows_tie_and_get_the_majority_label(ranker, majority):
    X, y = np.full((30, 2), 0.1), np.repeat([majority, 1 - majority], [20, 10])
    ranker = clone(ranker).fit(X, y)
    assert np.ptp(ranker.decision_function(X)) == 0
    assert (ranker.predict(X) == majority).all()


def test_a_score_does_not_depend_on_the_other_rows(ranker):
    X, y = shifted(50, 50, 1)
    scores = ranker.fit(X, y).decision_function(X)
    assert_array_equal([ranker.decision_function(row[None])[0] for row in X[:20]], scores[:20])


def test_pipeline_pickles_and_leaves_the_data_alone(ranker):
    X, y = shifted(50, 50, 3)
    weights = np.full(100, 0.5)
    X.flags.writeable = weights.flags.writeable = False
    ranker.fit(X, y, weights)
    pipeline = make_pipeline(StandardScaler(), ranker).fit(X, y)
    restored = pickle.loads(pickle.dumps(pipeline))
    assert_allclose(restored.decision_function(X), pipeline.decision_function(X))
    assert restored.score(X, y) > 0.9


def test_calibration_gives_useful_probabilities(ranker):
    calibrated = CalibratedClassifierCV(ranker, cv=3).fit(*shifted(300, 300, 2))
    X, y = shifted(1000, 1000, 2, seed=1)
    best = brier_loss(y, 1 / (1 + np.exp(2 - 2 * X[:, 0])))
    assert brier_loss(y, calibrated.predict_proba(X)[:, 1]) < best + 0.02


def test_a_weightless_class_is_refused(ranker):
    X, y = shifted(5, 5, 1)
    with pytest.raises(ValueError, match="only one class with any weight"):
        ranker.fit(X, y, sample_weight=y)


@pytest.mark.parametrize(
    ("ranker", "message"),
    [
        (TreeRank(max_depth=None), "max_depth must be an integer"),
        (TreeRank(leaf_depth=0), "leaf_depth must be an integer"),
        (TreeRank(max_bins=1), "max_bins must be an integer of at least 2"),
        (TreeRank(min_samples_leaf="log"), "min_samples_leaf must be one of 'sqrt'"),
        (TreeRank(ccp_alpha=-1), "ccp_alpha must be"),
        (TreeRank(ccp_alpha="auto"), "ccp_alpha must be"),
        (TreeRank(ccp_alpha="cv", cv=6), "one class has 5. Lower cv"),
        (TreeRank(ccp_alpha="cv", cv=[(range(1, 10), [0])]), "holds out only one class"),
        (RankingForest(0), "n_estimators must be an integer"),
        (RankingForest(max_features=1.5), "max_features must be"),
        (LinearAUCRanker(n_directions=-1), "n_directions must be an integer"),
    ],
)
def test_bad_parameters_are_named(ranker, message):
    with pytest.raises(ValueError, match=message):
        ranker.fit(*shifted(5, 5, 1))
