"""A test inside other people's estimators, and their steps inside a test."""

import pickle

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSSVD
from sklearn.decomposition import PCA
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import SelectFromModel, SelectKBest, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skhomog import AdaptiveTest, MMDTest, ScoreBasedMWWTest

Y = np.repeat([0, 1], 60)
X = np.random.default_rng(0).normal(0.3 * Y[:, None], size=(120, 12))
GRID = {"estimator__alpha": [0.01, 1, 100, 10_000]}


class Centre(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.centre_ = X.mean(axis=0)
        return self

    def transform(self, X):
        return X - self.centre_


class CentreOnB(Centre):
    def fit(self, X, y=None):
        return super().fit(X[y == 1])


class NeedsLabels(Centre):
    def fit(self, X, y):
        self.centre_ = np.average(X, axis=0, weights=y)
        return self


class Plain(TransformerMixin):
    def fit(self, X, *args):
        self.inner = SelectKBest().fit(X, *args)
        return self

    def transform(self, X):
        return self.inner.transform(X)


class HandsOn(StandardScaler):
    def fit(self, X, y=None):
        return super().fit(X, y)

    def fit_transform(self, X, y=None):
        return self.fit(X, y).transform(X)


def scored(seed=0):
    return ScoreBasedMWWTest(RidgeClassifier(), random_state=seed)


@pytest.mark.parametrize(
    "step",
    [
        SelectKBest(),
        NeedsLabels(),
        Plain(),
        CentreOnB(),
        SelectFromModel(Ridge()),
        FrozenEstimator(SelectKBest().fit(X, Y)),
        make_column_transformer((make_pipeline(StandardScaler(), SelectKBest(k=2)), [0, 1, 2])),
    ],
    ids=lambda step: type(step).__name__,
)
@pytest.mark.parametrize("test", [scored(), AdaptiveTest(), MMDTest()], ids=["split", "all", "mmd"])
def test_no_pvalue_after_a_supervised_step(step, test):
    fitted = make_pipeline(step, make_pipeline(StandardScaler(), clone(test))).fit(X, Y)[-1][-1]
    for each in fitted, pickle.loads(pickle.dumps(fitted)):
        assert not each.is_exact_
        for name in "pvalue_", "reject_", "statistic_":
            with pytest.raises(AttributeError, match=r"no valid p-value.*inside the test"):
                getattr(each, name)
    assert fitted.fit(X, Y).pvalue_ > 0


def test_such_a_pipeline_still_predicts():
    pipeline = make_pipeline(SelectKBest(), scored()).fit(X, Y)
    alone = scored().fit(selected := pipeline[0].transform(X), Y)
    np.testing.assert_array_equal(pipeline.predict(X), alone.predict(selected))
    assert pipeline.score(X, Y) == alone.score(selected, Y)
    assert cross_val_score(pipeline, X, Y).mean() > 0.55
    search = GridSearchCV(scored(), GRID)
    assert not hasattr(
        make_pipeline(SelectKBest(), search).fit(X, Y)[-1].best_estimator_, "pvalue_"
    )


@pytest.mark.parametrize(
    "step",
    [StandardScaler(), PCA(3), VarianceThreshold(), FunctionTransformer(), Centre(), HandsOn()],
)
def test_an_unsupervised_step_costs_nothing(step):
    pipeline = make_pipeline(step, scored()).fit(X, Y)
    assert pipeline[-1].pvalue_ == scored().fit(step.fit_transform(X), Y).pvalue_
    assert pipeline[-1].is_exact_


@pytest.mark.parametrize(
    ("search", "n_tried"),
    [
        (GridSearchCV(scored(), GRID), 4),
        (RandomizedSearchCV(scored(), GRID, n_iter=3), 3),
        (HalvingGridSearchCV(scored(), GRID, cv=2, min_resources=60), 4),
        (GridSearchCV(GridSearchCV(scored(), GRID, cv=2), {"estimator__n_splits": [1, 2]}), 8),
    ],
)
def test_a_search_pays_for_its_candidates(search, n_tried):
    best = search.fit(X, Y).best_estimator_
    best = getattr(best, "best_estimator_", best)
    assert best.pvalue_ == pytest.approx(n_tried * clone(best).fit(X, Y).pvalue_)


def test_the_level_holds_under_a_search(assert_rate):
    def rejects(seed):
        search = GridSearchCV(scored().set_params(alpha=0.2), {"random_state": range(4)}, cv=2)
        search.set_params(scoring=lambda test, X, y: -test.test(noise[:60], noise[60:]).pvalue)
        noise = np.random.default_rng(seed).normal(size=(120, 5))
        return search.fit(noise, Y).best_estimator_.reject_

    assert_rate(rejects, 0.2)


def test_a_frozen_step_that_needs_labels_is_refused():
    with pytest.raises(ValueError, match="may have seen these rows' labels"):
        ScoreBasedMWWTest(make_pipeline(FrozenEstimator(PLSSVD(1).fit(X, Y)), Ridge())).fit(X, Y)


class TakesWeights(Ridge):
    def fit(self, X, y, weights=None):
        return super().fit(X, y)


def test_weights_describe_the_design_whatever_the_scorer_takes(rng):
    X, y, weights = rng.normal(size=(600, 2)), np.repeat([0, 1], 300), rng.uniform(1, 2, 600)
    assert not ScoreBasedMWWTest(TakesWeights()).fit(X, y, weights=weights).is_exact_
