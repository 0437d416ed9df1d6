import numpy as np
import pytest
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, brier_score_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

from skhomog import RankAUCScorer, best_accuracy_score, brier_loss, rank_auc_score

X, Y = make_classification(120, 5, flip_y=0.3, random_state=0)
WEIGHTS = np.random.default_rng(0).exponential(size=120)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("decimals", [1, 9])
def test_metrics_match_scikit_learn(weights, decimals):
    scores = (1 / (1 + np.exp(-X[:, 0]))).round(decimals)
    options = {"sample_weight": weights}
    assert rank_auc_score(Y, scores, **options) == pytest.approx(
        roc_auc_score(Y, scores, **options)
    )
    assert brier_loss(Y, scores, **options) == pytest.approx(brier_score_loss(Y, scores, **options))
    best = max(accuracy_score(Y, scores >= cut, **options) for cut in {*scores, 2})
    assert best_accuracy_score(Y, scores, **options) == pytest.approx(best)


def test_any_two_labels():
    names = np.array(["new", "old"])[Y]
    auc = rank_auc_score(Y, X[:, 0])
    assert rank_auc_score(names, X[:, 0]) == auc
    assert rank_auc_score(names, X[:, 0], pos_label="new") == pytest.approx(1 - auc)


@pytest.mark.parametrize(
    "scores", [[0, 0, 1e-12, 1e-12], np.float32([1, 2, 3, 4]), [-np.inf, 0, np.inf, np.inf]]
)
def test_only_the_order_matters(scores):
    assert rank_auc_score([0, 0, 1, 1], scores) == best_accuracy_score([0, 0, 1, 1], scores) == 1


def test_equal_scores():
    assert rank_auc_score(np.repeat([0, 1], 100_000), np.ones(200_000)) == 0.5
    assert best_accuracy_score([0, 0, 0, 1], np.ones(4)) == 0.75


@pytest.mark.parametrize(("label", "pos_label"), [(1, None), (True, None), ("yes", "yes")])
def test_brier_loss_of_one_class(label, pos_label):
    assert brier_loss([label, label], [1, 1], pos_label=pos_label) == 0
    assert brier_loss([label], [0.3], pos_label=pos_label) == pytest.approx(0.49)


@pytest.mark.parametrize(
    ("metric", "y", "scores", "options", "message"),
    [
        (rank_auc_score, [1, 1], [0, 1], {}, "only one class"),
        (best_accuracy_score, [0, 1], [0, 1], {"sample_weight": [0, 1]}, "only one class"),
        (rank_auc_score, [0, 1], [0, np.nan], {}, "NaN"),
        (rank_auc_score, [0, 1, 2], [0, 1, 2], {}, "3 labels"),
        (rank_auc_score, [0, 1], [0, 1, 2], {}, "2 labels for 3 scores"),
        (rank_auc_score, ["a", None], [0, 1], {}, "missing labels"),
        (rank_auc_score, [0, 1], [0, 1], {"pos_label": 2}, "not in y_true"),
        (rank_auc_score, [0, 1], [0, 1], {"sample_weight": [-1, 1]}, "negative"),
        (brier_loss, ["yes"], [1], {}, "set pos_label"),
        (brier_loss, [0, 1], [0, 2], {}, "outside"),
    ],
)
def test_bad_input(metric, y, scores, options, message):
    with pytest.raises(ValueError, match=message):
        metric(y, scores, **options)


@pytest.mark.parametrize("pos_label", [None, 0, 1])
@pytest.mark.parametrize(
    ("model", "method"),
    [
        (LogisticRegression(), "decision_function"),
        (GaussianNB(), "predict_proba"),
        (Ridge(), "predict"),
    ],
)
def test_scorer_takes_any_model(model, method, pos_label):
    scores = getattr(model.fit(X, Y), method)(X).reshape(len(X), -1)[:, -1]
    assert RankAUCScorer(pos_label=pos_label)(model, X, Y) == pytest.approx(
        roc_auc_score(Y, scores)
    )


@pytest.mark.parametrize("in_dict", [False, True])
@pytest.mark.parametrize("routing", [False, True])
def test_scorer_gets_weights_in_a_search(routing, in_dict):
    def searched(scorer, routing):
        with config_context(enable_metadata_routing=routing):
            model = LogisticRegression()
            if routing:
                model.set_fit_request(sample_weight=True)
            scoring = {"score": scorer} if in_dict else scorer
            search = GridSearchCV(model, {}, scoring=scoring, cv=[(train, test)], refit=False)
            return search.fit(X, Y, sample_weight=WEIGHTS).cv_results_["mean_test_score"][0]

    train, test = np.split(np.arange(120), 2)
    scores = LogisticRegression().fit(X[train], Y[train], WEIGHTS[train]).decision_function(X[test])
    expected = roc_auc_score(Y[test], scores, sample_weight=WEIGHTS[test])
    assert searched(RankAUCScorer(), routing) == pytest.approx(expected)
