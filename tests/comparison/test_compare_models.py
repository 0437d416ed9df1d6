import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from skhomog import RankingForest, TreeRank, compare_models

X, y = make_classification(150, 5, random_state=0)
MODELS = {"logistic": LogisticRegression(), "Bayes": GaussianNB()}


def test_agrees_with_cross_validate_and_the_corrected_t_test():
    folds = StratifiedKFold(5)
    result = compare_models(MODELS, pd.DataFrame(X), y, cv=folds)
    scorers = {"auc": "roc_auc", "brier": "neg_brier_score", "accuracy": "accuracy"}
    runs = [cross_validate(model, X, y, cv=folds, scoring=scorers) for model in MODELS.values()]
    for metric, pair in zip(scorers, result.pairs.itertuples(), strict=True):
        a, b = (np.abs(run[f"test_{metric}"]) for run in runs)
        assert result.scores[metric].tolist() == pytest.approx([a.mean(), b.mean()])
        law = stats.t(4, np.mean(a - b), stats.sem(a - b) * np.sqrt(1 + 5 / 4))
        assert (pair.low, pair.high) == pytest.approx(law.interval(0.95))
        assert pair.pvalue == pytest.approx(2 * min(law.cdf(0), law.sf(0)))


class OneColumn(GaussianNB):
    def __init__(self, column):
        super().__init__()
        self.column = column

    def fit(self, X, y):
        return super().fit(X[:, [self.column]], y)

    def predict_proba(self, X):
        return super().predict_proba(X[:, [self.column]])

    def predict(self, X):
        return super().predict(X[:, [self.column]])


def test_equally_good_models_seldom_differ(assert_rate):
    def differs(seed):
        X = np.random.default_rng(seed).normal(size=(150, 2)) + 0.5 * y[:, None]
        result = compare_models([OneColumn(0), OneColumn(1)], X, y, cv=5, random_state=seed)
        return result.pairs["pvalue"][0] <= 0.2

    assert_rate(differs, 0.2)


def test_one_seed_gives_one_result_on_any_jobs_and_changes_no_model():
    models = [RankingForest(5), TreeRank(), TreeRank(max_depth=1)]
    one, two = (compare_models(models, X, y, cv=3, n_jobs=n, random_state=0) for n in (1, 2))
    assert str(one) == str(pickle.loads(pickle.dumps(two)))
    assert list(one.scores["model"]) == ["RankingForest", "TreeRank", "TreeRank 2"]
    assert all(x.random_state is None and not hasattr(x, "classes_") for x in models)


def test_models_without_probabilities_on_text_labels_in_polars():
    models = MODELS | {"$svm$": LinearSVC(), "ridge": Ridge()}
    result = compare_models(models, pl.DataFrame(X), np.array(["no", "yes"])[y], cv=3)
    assert result.scores["brier"].is_nan().to_list() == [False, False, True, True]
    assert result.scores["auc"].min() > 0.8
    assert result.pairs["metric"].to_list() == ["auc"] * 6 + ["brier"] + ["accuracy"] * 3
    figure = result.plot()
    assert figure.axes[0].get_yticklabels()[2].get_text() == r"\$svm\$"
    plt.close(figure)


def test_groups_keep_a_subject_in_one_fold(rng):
    subjects = np.arange(200) // 4
    rows, labels = rng.normal(size=(50, 3))[subjects], subjects % 2
    models = [KNeighborsClassifier(1), GaussianNB()]
    leaked, kept = (
        compare_models(models, rows, labels, cv=5, groups=x, random_state=0).scores["auc"][0]
        for x in (None, subjects)
    )
    assert kept < 0.75 < 0.95 < leaked


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (GaussianNB(), {}, "two or more"),
        ([GaussianNB, Ridge], {}, "instances"),
        (MODELS, {"cv": 100}, "Lower cv"),
        (MODELS, {"cv": KFold(150)}, "only one label"),
    ],
)
def test_bad_input(models, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare_models(models, X, y, **options)


@pytest.mark.parametrize(
    ("models", "target", "scoring", "names"),
    [
        ([GaussianNB(), KNeighborsClassifier()], y, "f1", ["f1"]),
        (
            [GaussianNB(), KNeighborsClassifier()],
            np.arange(len(y)) % 3,
            None,
            ["accuracy", "neg_log_loss"],
        ),
        (
            [Ridge(), Ridge(1e3)],
            np.sqrt(np.arange(len(y))),
            None,
            ["r2", "neg_mean_absolute_error"],
        ),
        (
            [Ridge(), Ridge(1e3)],
            np.arange(len(y)),
            ["r2", "neg_max_error"],
            ["r2", "neg_max_error"],
        ),
    ],
)
def test_scores_are_those_of_cross_validate(models, target, scoring, names):
    cv = KFold(3, shuffle=True, random_state=0)
    comparison = compare_models(models, X, target, scoring=scoring, cv=cv)
    theirs = cross_validate(models[1], X, target, scoring=names, cv=cv)
    ours = comparison.to_dict()["scores"][1]
    assert [ours[x] for x in names] == pytest.approx([theirs[f"test_{x}"].mean() for x in names])
