import pickle

import numpy as np
import pytest
from catboost import CatBoostClassifier, CatBoostRanker
from lightgbm import LGBMRanker
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.covariance import EllipticEnvelope
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingRegressor, IsolationForest, VotingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import OneClassSVM
from xgboost import XGBClassifier, XGBRanker

from skhomog import RankAUCScorer, ScoreBasedMWWTest

Y = np.repeat([0, 1], 100)
NAMES = np.array(["new", "old"])[Y]
NOISE = np.random.default_rng(0).normal(size=(200, 3))
SHIFTED, SPREAD = NOISE + Y[:, None], NOISE * (1 + Y[:, None])
WEIGHTS = 1 + np.arange(200) % 3

XGB = XGBClassifier(n_estimators=5, n_jobs=1)
XGB_RANKER = XGBRanker(n_estimators=5, n_jobs=1)
LGBM_RANKER = LGBMRanker(n_estimators=5, min_child_samples=5, verbose=-1, n_jobs=1)
QUIET = {"iterations": 10, "verbose": 0, "thread_count": 1, "allow_writing_files": False}


def seeded(estimator=None, **params):
    return ScoreBasedMWWTest(estimator, random_state=0, **params)


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def name(model):
    return type(model).__name__


@pytest.mark.parametrize(
    "scorer",
    [
        make_pipeline(TargetEncoder(), LogisticRegression()),
        make_pipeline(make_column_transformer((TargetEncoder(cv=3), [0, 1])), Ridge()),
        make_pipeline(TargetEncoder(target_type="continuous"), Ridge()),
        TransformedTargetRegressor(
            make_pipeline(TargetEncoder(), Ridge()), func=np.exp, inverse_func=np.log
        ),
    ],
)
def test_one_seed_fixes_a_target_encoder(scorer):
    levels, before = (3 * SHIFTED).round(), repr(scorer)
    first, again = (seeded(scorer).fit(levels, Y).decision_function(levels) for _ in range(2))
    assert_array_equal(first, again)
    assert repr(scorer) == before


@pytest.mark.filterwarnings("ignore:.*TargetEncoder.shuffle:FutureWarning")
@pytest.mark.parametrize("params", [{"shuffle": False}, {"random_state": 3}])
def test_a_target_encoder_that_needs_no_seed_keeps_its_folds(params):
    test = seeded(make_pipeline(TargetEncoder(**params), Ridge())).fit(SHIFTED.round(), Y)
    assert test.estimator_[0].cv == 5


@pytest.mark.parametrize("step", [PCA(2).fit(NOISE[:100])], ids=name)
def test_a_frozen_step_draws_one_warning(step):
    scorer = GridSearchCV(make_pipeline(FrozenEstimator(step), Ridge()), {}, cv=2)
    with pytest.warns(UserWarning, match=f"frozen {name(step)}.*too small.*unfitted") as caught:
        seeded(scorer, n_splits=2).fit(NOISE, Y)
    assert [str(each.message).split()[0] for each in caught] == ["[frozen_step]"]


@pytest.mark.parametrize(
    "detector",
    [
        IsolationForest(n_estimators=20),
        OneClassSVM(nu=0.2),
        LocalOutlierFactor(),
        EllipticEnvelope(),
        scaled(scaled(LocalOutlierFactor())),
        make_pipeline(SelectKBest(k=3), OneClassSVM(nu=0.2)),
        GridSearchCV(OneClassSVM(), {"nu": [0.1, 0.2]}, scoring="roc_auc", cv=2),
    ],
    ids=name,
)
def test_a_detector_finds_the_wider_sample_odd(detector):
    before = repr(detector)
    test = seeded(detector).fit(SPREAD, NAMES)
    scores = test.decision_function(SPREAD)
    assert test.pvalue_ < 1e-4
    assert test.score(SPREAD, NAMES) == pytest.approx(roc_auc_score(Y, scores))
    assert test.score(SPREAD, NAMES) > 0.75
    assert_array_equal(test.predict(SPREAD) == "old", scores > 0)
    assert_array_equal(test.predict(SPREAD) == "old", test.estimator_.predict(SPREAD) == -1)
    assert repr(detector) == before


def test_a_mixture_scores_by_its_density():
    assert seeded(scaled(GaussianMixture(2))).fit(SPREAD, Y).auc_ > 0.75


def test_a_detector_can_score_by_its_predictions():
    test = seeded(OneClassSVM(nu=0.2), response_method="predict").fit(SPREAD, Y)
    assert test.reject_
    assert_array_equal(test.decision_function(SPREAD), -test.estimator_.predict(SPREAD))


def test_a_detector_learns_the_first_sample_alone():
    apart = NOISE + 100 * Y[:, None]
    test = seeded(scaled(OneClassSVM())).fit(apart, Y, oneclasssvm__sample_weight=WEIGHTS)
    assert test.estimator_[0].n_samples_seen_ == 50
    assert test.estimator_[0].mean_.max() < 1
    supervised = make_pipeline(SelectKBest(k=1), OneClassSVM())
    search = GridSearchCV(supervised, {}, scoring=RankAUCScorer(), cv=2)
    assert seeded(search).fit(apart, Y).estimator_.best_estimator_[-1].support_vectors_.max() < 5


def test_a_supervised_step_before_a_detector_gets_both_samples():
    class Untagged(BaseEstimator):
        def fit(self, X, y):
            self.labels_ = set(y)
            return self

        def transform(self, X):
            return X

    test = seeded(make_pipeline(Untagged(), OneClassSVM())).fit(SPREAD, Y)
    assert test.estimator_[0].labels_ == {-1, 1}


def test_a_detector_holds_the_level(assert_level):
    test = ScoreBasedMWWTest(LocalOutlierFactor(5), n_splits=2)
    assert_level(test, [lambda rng: (*rng.normal(size=(2, 45, 3)), None)])


def test_a_detector_stored_by_the_first_release_keeps_its_scores():
    detector = OneClassSVM().fit(SPREAD)
    state = {**vars(seeded(OneClassSVM()).fit(SPREAD, Y)), "estimator_": detector}
    del state["_scores_oddness"], state["_predicts_codes"]
    old = ScoreBasedMWWTest.__new__(ScoreBasedMWWTest)
    old.__setstate__(state)
    for test in (old, pickle.loads(pickle.dumps(old))):
        assert_array_equal(test.decision_function(SPREAD), detector.decision_function(SPREAD))


@pytest.mark.parametrize("labels", [("new", "old"), (-1, 1), (1, 2)])
@pytest.mark.parametrize(
    "scorer",
    [
        XGB,
        scaled(XGB),
        GridSearchCV(XGB, {"max_depth": [2]}, cv=2),
        CalibratedClassifierCV(XGB, cv=2),
    ],
    ids=name,
)
def test_xgboost_takes_any_labels(scorer, labels):
    labels = np.array(labels)
    test, coded = seeded(scorer).fit(SHIFTED, labels[Y]), seeded(scorer).fit(SHIFTED, Y)
    assert test.pvalue_ == coded.pvalue_ < 1e-4
    assert_array_equal(test.predict(SHIFTED), labels[coded.predict(SHIFTED)])


@pytest.mark.parametrize(
    "scorer",
    [
        LogisticRegression(class_weight={"old": 1, "new": 2}),
        VotingClassifier([("xgb", XGB)], voting="soft"),
        CatBoostClassifier(**QUIET),
    ],
    ids=name,
)
def test_other_classifiers_learn_the_users_labels(scorer):
    test = seeded(scorer).fit(SHIFTED, NAMES)
    assert list(test.estimator_.classes_) == ["new", "old"]
    assert np.mean(test.predict(SHIFTED) == NAMES) > 0.7


def test_an_error_that_other_labels_do_not_cure_is_shown():
    with pytest.raises(ValueError, match=r"(?s)Invalid classes.*fails too.*max_depth"):
        seeded(XGBClassifier(max_depth=-3)).fit(SHIFTED, NAMES)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("ranker", [CatBoostRanker(**QUIET), XGB_RANKER], ids=name)
def test_query_rankers_run(ranker, in_pipeline, routing):
    X, names = np.tile(SHIFTED, (3, 1)), np.tile(NAMES, 3)  # Enough rows for two queries.
    with config_context(enable_metadata_routing=routing):
        test = seeded(scaled(ranker) if in_pipeline else ranker).fit(X, names)
        assert test.auc_ > 0.75
        assert np.mean(test.predict(X) == names) > 0.65


@pytest.mark.parametrize(
    "scorer",
    [
        GridSearchCV(LGBM_RANKER, {"num_leaves": [3]}),
        scaled(GridSearchCV(scaled(LGBM_RANKER), {}, scoring=RankAUCScorer(), cv=2)),
        GridSearchCV(CatBoostRanker(**QUIET), {}, scoring=RankAUCScorer(), cv=2),
        BaggingRegressor(LGBM_RANKER),
    ],
    ids=name,
)
def test_a_ranker_that_queries_cannot_reach_is_named(scorer):
    with pytest.raises(ValueError, match=r"Ranker in the model needs query groups.*ranker alone"):
        seeded(scorer).fit(SHIFTED, Y)


def test_row_weights_for_query_rankers():
    message = "XGBRanker weighs whole queries.*Leave out"
    with pytest.raises(ValueError, match=message):
        seeded(XGB_RANKER).fit(SHIFTED, Y, sample_weight=WEIGHTS)
    with pytest.raises(ValueError, match=message):
        seeded(scaled(XGB_RANKER)).fit(SHIFTED, Y, xgbranker__sample_weight=WEIGHTS)
    assert seeded(LGBM_RANKER).fit(SHIFTED, Y, sample_weight=WEIGHTS).reject_
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        test = seeded(make_pipeline(scaler, XGBRanker().set_fit_request(sample_weight=True)))
        with pytest.raises(ValueError, match=message):
            test.fit(SHIFTED, Y, sample_weight=WEIGHTS)
        test = seeded(make_pipeline(scaler, CatBoostRanker(**QUIET)))
        with pytest.raises(ValueError, match="Turn routing off"):
            test.fit(SHIFTED, Y, sample_weight=WEIGHTS)


@pytest.mark.parametrize("groups", [None, np.arange(200) // 2])
def test_the_default_scorer_takes_weights_under_routing(groups):
    def scores(**params):
        return seeded().fit(SHIFTED, Y, groups, **params).decision_function(SHIFTED)

    with config_context(enable_metadata_routing=True):
        routed = scores(sample_weight=WEIGHTS)
    assert_allclose(routed, scores(sample_weight=WEIGHTS))
    assert not np.allclose(routed, scores())


def test_an_auc_cannot_tune_a_threshold():
    tuner = TunedThresholdClassifierCV(LogisticRegression(), scoring=RankAUCScorer())
    with pytest.raises(AttributeError, match=r"cannot tune a threshold.*balanced_accuracy"):
        tuner.fit(SHIFTED, Y)
