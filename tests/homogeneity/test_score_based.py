import math
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRanker
from matplotlib.figure import Figure
from scipy import sparse, stats
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import RocCurveDisplay, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from skhomog import RankAUCScorer, ScoreBasedMWWTest
from skhomog.exceptions import SmallSampleWarning

Y = np.repeat([0, 1], 60)
X = np.random.default_rng(0).normal(size=(120, 3)) + Y[:, None]
A, B = X[:60], X[60:]
IDS = np.column_stack([X, np.arange(120)])


class Spy(BaseEstimator):
    """Score by the first column, and note the ids, in the last, of the rows it meets."""

    def fit(self, X, y, sample_weight=None):
        self.trained_, self.weights_ = X[:, -1].astype(int), sample_weight
        return self

    def predict(self, X):
        self.scored_ = X[:, -1].astype(int)
        return X[:, 0]


def seeded(estimator=None, **params):
    return ScoreBasedMWWTest(estimator, random_state=0, **params)


def test_one_split_is_scipys_test_of_the_held_out_half():
    test = seeded(Spy()).fit(IDS, Y)
    trained, scored = test.estimator_.trained_, test.estimator_.scored_
    assert sorted([*trained, *scored]) == list(range(120))
    assert np.bincount(Y[scored]).tolist() == [30, 30]
    scores, positive = X[scored, 0], Y[scored] == 1
    expected = stats.mannwhitneyu(
        scores[positive], scores[~positive], True, "greater", method="exact"
    )
    assert test.pvalue_ == pytest.approx(expected.pvalue)
    assert test.auc_ == pytest.approx(roc_auc_score(positive, scores))
    assert test.auc_interval() == test.splits_[0].auc_interval()


def test_forward_splits_learn_from_earlier_blocks_only():
    test = seeded(Spy(), n_splits=3).fit(IDS, Y)
    seen = set(test.estimators_[0].trained_)
    for spy in test.estimators_:
        assert set(spy.trained_) == seen
        assert seen.isdisjoint(spy.scored_)
        seen |= set(spy.scored_)
    assert len(seen) == 120
    weights = np.sqrt([1, 2, 3])
    assert test.auc_ == pytest.approx(np.average([x.auc for x in test.splits_], weights=weights))
    plain = stats.combine_pvalues([x.pvalue for x in test.splits_], "stouffer", weights).pvalue
    assert plain / 2 < test.pvalue_ <= plain


@pytest.mark.parametrize(("train_size", "expected"), [(0.25, 30), (80, 80)])
def test_train_size(train_size, expected):
    assert len(seeded(Spy(), train_size=train_size).fit(IDS, Y).estimator_.trained_) == expected


def test_one_row_of_each_sample_is_always_held_out():
    with pytest.warns(UserWarning, match="too_few_rows"):
        assert len(seeded(Spy(), train_size=0.999).fit(IDS, Y).estimator_.trained_) == 118


@pytest.mark.parametrize(
    ("transform", "function"),
    [
        ("van_der_waerden", stats.norm.ppf),
        ("top", lambda u: u * (u >= 0.8)),
        (np.square, np.square),
        (np.exp, np.exp),
    ],
)
def test_rank_transforms_match_every_labelling(transform, function):
    test = seeded(Spy(), rank_transform=transform, train_size=106).fit(IDS, Y)
    scored = test.estimator_.scored_
    values = function(stats.rankdata(X[scored, 0]) / 15)
    sums = np.array([sum(chosen) for chosen in combinations(values, 7)])
    observed = values[Y[scored] == 1].sum()
    assert test.pvalue_ == pytest.approx(np.mean(sums >= observed - 1e-12))
    assert test.statistic_ == pytest.approx((observed - sums.mean()) / sums.std())


@pytest.mark.parametrize("n_held_out", [13, 30])
def test_van_der_waerden_at_perfect_separation(n_held_out):
    test = seeded(Spy(), rank_transform="van_der_waerden", train_size=120 - 2 * n_held_out)
    expected = 1 / math.comb(2 * n_held_out, n_held_out)
    assert test.fit(IDS[:, [3]], Y).pvalue_ == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "scorer",
    [
        SVC(),
        GaussianNB(),
        Ridge(),
        LGBMRanker(n_estimators=5, min_child_samples=5, verbose=-1, n_jobs=1),
        make_pipeline(
            StandardScaler(), LGBMRanker(n_estimators=5, min_child_samples=5, verbose=-1, n_jobs=1)
        ),
    ],
    ids=lambda scorer: type(scorer).__name__,
)
def test_any_scorer_with_any_labels(scorer, routing):
    names = np.array(["new", "old"])[Y]
    with config_context(enable_metadata_routing=routing, transform_output="pandas"):
        table = pd.DataFrame(X, columns=list("xyz"))
        test = seeded(scorer).fit(table, names)
        assert test.reject_
        assert np.mean(test.predict(table) == names) > 0.7
        assert test.score(table, names) == pytest.approx(
            roc_auc_score(Y, test.decision_function(table))
        )


@pytest.mark.parametrize(
    "container", [pd.DataFrame, pl.DataFrame, sparse.csr_matrix, sparse.csr_array]
)
def test_containers_reach_the_scorer_untouched(container):
    def same_type(rows):
        assert type(rows) is container
        return rows

    scorer = make_pipeline(FunctionTransformer(same_type), LogisticRegression())
    assert seeded(scorer).test(container(A), container(B)).reject


def test_text_and_curves(rng):
    a, b = (
        [" ".join(rng.choice(words, 4)) for _ in range(30)]
        for words in (["aa", "bb"], ["bb", "cc"])
    )
    assert seeded(make_pipeline(TfidfVectorizer(), LogisticRegression())).test(a, b).reject
    curves = rng.normal(size=(2, 30, 2, 50))
    scorer = make_pipeline(FunctionTransformer(lambda x: x.std(axis=2)), LogisticRegression())
    assert seeded(scorer).test(curves[0], 1.3 * curves[1]).reject


@pytest.mark.parametrize("routing", [False, True])
def test_fit_parameters_follow_their_rows(routing):
    with config_context(enable_metadata_routing=routing):
        spy = Spy().set_fit_request(sample_weight=True) if routing else Spy()
        spy = seeded(spy).fit(IDS, Y, sample_weight=np.arange(120)).estimator_
    assert (spy.weights_ == spy.trained_).all()


def test_groups_are_split_and_ranked_whole():
    groups = np.arange(120) // 3
    test = seeded(Spy()).fit(IDS, Y, groups)
    assert set(groups[test.estimator_.trained_]).isdisjoint(groups[test.estimator_.scored_])
    assert test.splits_[0].u == pytest.approx(test.auc_ * 10 * 10)
    a, b = (pd.DataFrame(X[rows]).assign(who=groups[rows]) for rows in (Y == 0, Y == 1))
    test = seeded(Ridge())
    assert test.test(a, b, groups="who") == test.test(A, B, groups=(a.who, b.who))


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("cv", [GroupKFold(2), 2])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_groups_reach_an_inner_search(cv, routing, in_pipeline):
    scorer = GridSearchCV(LogisticRegression(), {"tol": [1e-3]}, cv=cv, scoring=RankAUCScorer())
    scorer = make_pipeline(StandardScaler(), scorer) if in_pipeline else scorer
    with config_context(enable_metadata_routing=routing):
        assert seeded(scorer).fit(X, Y, groups=np.arange(120) // 3).reject_


def test_works_with_scikit_learns_tools():
    test = seeded(LogisticRegression())
    assert cross_validate(make_pipeline(StandardScaler(), test), X, Y)["test_score"].mean() > 0.7
    search = GridSearchCV(test, {"estimator": [SVC(), Ridge()]}, cv=2).fit(X, Y)
    assert search.best_score_ > 0.7
    display = RocCurveDisplay.from_estimator(test.fit(X, Y), X, Y, ax=Figure().subplots())
    assert display.roc_auc == pytest.approx(test.score(X, Y))
    assert (pickle.loads(pickle.dumps(test)).predict_proba(X) == test.predict_proba(X)).all()
    assert not hasattr(seeded(SVC()), "predict_proba")


def test_one_seed_fixes_everything():
    grid = {"model": [RandomForestClassifier(2), RandomForestClassifier(3)]}
    cv = StratifiedKFold(2, shuffle=True)
    test = seeded(GridSearchCV(Pipeline([("model", SVC())]), grid, cv=cv), n_splits=2)
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    first = test.test(A, B)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002
    assert clone(test).set_params(n_jobs=2).test(A, B) == first
    assert grid["model"][0].random_state is cv.random_state is None
    assert not hasattr(test, "pvalue_")


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_generators_as_seeds(make):
    first, again, other = (
        ScoreBasedMWWTest(Ridge(), random_state=make(s)).test(A, B) for s in (1, 1, 2)
    )
    assert first == again != other


def test_a_second_fit_is_a_fresh_fit():
    forest, data = RandomForestClassifier(3, warm_start=True), X.copy()
    test = seeded(forest).fit(-data, Y).fit(data, Y)
    assert test.pvalue_ == seeded(forest).fit(X, Y).pvalue_
    assert not hasattr(forest, "estimators_")
    assert (data == X).all()


def test_a_frozen_transformer_is_allowed_and_left_alone():
    scaler = StandardScaler().fit(A)
    with pytest.warns(UserWarning, match="frozen StandardScaler"):
        assert seeded(make_pipeline(FrozenEstimator(scaler), Ridge())).test(A, B).reject
    assert scaler.n_samples_seen_ == 60


def test_too_few_rows_to_reject():
    with pytest.warns(SmallSampleWarning, match=r"smallest possible p-value is 0\.167"):
        assert not seeded().test(A[:4], B[:4] + 10).reject


def test_default_scorer_on_small_and_unbalanced_samples(rng):
    assert seeded().test(A[:18], B[:18] + 10).reject
    low, high = (
        seeded().test(rng.normal(size=(1000, 3)), rng.normal(size=(50, 3))).auc_interval(0.99)
    )
    assert 0.25 < low < 0.5 < high < 0.75


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda: seeded().test(A[:1], B), "only 1 row"),
        (lambda: seeded().test(A[:0], B), "Sample a is empty"),
        (lambda: seeded().fit(X, np.arange(120) % 3), "3 labels"),
        (lambda: seeded(n_splits=60).test(A, B), "lower n_splits"),
        (lambda: seeded(n_splits=0).test(A, B), "n_splits must be"),
        (lambda: seeded(alpha=5).test(A, B), "alpha must be"),
        (lambda: seeded(train_size=500).test(A, B), "train_size"),
        (lambda: seeded(rank_transform="median").test(A, B), "rank_transform must be"),
        (lambda: seeded(Ridge(), rank_transform=np.mean).test(A, B), "as many finite numbers"),
        (lambda: seeded(SVC(), response_method="predict_proba").test(A, B), "no predict_proba"),
        (lambda: seeded(SVC(kernel="precomputed")).fit(X @ X.T, Y), "precomputed"),
        (lambda: seeded().fit(X, Y, Y), "only 1 subject"),
        (lambda: seeded(FrozenEstimator(Ridge().fit(X, Y))).fit(X, Y), "mww_test"),
        (
            lambda: seeded(make_pipeline(FrozenEstimator(SelectKBest(k=1).fit(X, Y)), SVC())).fit(
                X, Y
            ),
            "may have seen",
        ),
        (lambda: seeded(Spy()).fit(IDS * [np.nan, 1, 1, 1], Y), "NaN scores"),
    ],
)
def test_bad_input(run, message):
    with pytest.raises(ValueError, match=message):
        run()
