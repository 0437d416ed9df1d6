from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from skhomog.metrics import RankAUCScorer
from skhomog.ranking import TreeRank

auc = RankAUCScorer()


def gaussians(n_rows, shift, seed=0):
    y = np.arange(n_rows) % 2
    return np.random.default_rng(seed).normal(size=(n_rows, len(shift))) + np.outer(y, shift), y


def brute_force_gain(X, y, weights, cell, min_leaf):
    """The most that one threshold inside a cell can add to the AUC."""
    beta, alpha = (weights * (y == k) / weights[y == k].sum() for k in (1, 0))
    best = 0
    for column, missing_below in product(X.T, (False, True)):
        for value in np.unique(column[cell & ~np.isnan(column)]):
            below = np.where(np.isnan(column), missing_below, column <= value)
            part, rest = cell & below, cell & ~below
            if min(weights[part].sum(), weights[rest].sum()) >= min_leaf:
                gain = alpha[cell].sum() * beta[part].sum() - beta[cell].sum() * alpha[part].sum()
                best = max(best, abs(gain) / 2)
    return best


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("missing", "min_leaf"), [(0, 1), (0.2, 1), (0.2, 12)])
def test_every_split_matches_brute_force(seed, missing, min_leaf):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(60, 3)).round(1), rng.random(60) < 0.35
    X[rng.random(X.shape) < missing] = np.nan
    weights = rng.uniform(1, 3, size=60)
    scores, expected = np.zeros(60), 0.5
    for depth in (1, 2, 3):
        expected += sum(
            brute_force_gain(X, y, weights, scores == score, min_leaf) for score in set(scores)
        )
        tree = TreeRank(max_depth=depth, leaf_depth=1, min_samples_leaf=min_leaf)
        scores = tree.fit(X, y, weights).decision_function(X)
        assert roc_auc_score(y, scores, sample_weight=weights) == pytest.approx(expected)


def test_leaves_are_ranked_by_position_not_by_class_frequency():
    X, y = gaussians(400, [0.5, 0.5])
    scores = TreeRank(leaf_depth=1).fit(X, y).decision_function(X)
    assert (np.diff([y[scores == score].mean() for score in np.unique(scores)]) < 0).any()
    is_upper = TreeRank(max_depth=1, leaf_depth=1).fit(X, y).decision_function(X) > 0
    assert scores[is_upper].min() > scores[~is_upper].max()


def test_roc_curve_approaches_the_optimal_one():
    shift, grid = [0.6, 0.8], np.linspace(0.01, 0.99, 99)
    optimal = norm.cdf(norm.ppf(grid) + 1)
    X, y = gaussians(60_000, shift, seed=1)
    gaps = []
    for n_rows in (200, 3000, 50_000):
        scores = TreeRank().fit(*gaussians(n_rows, shift)).decision_function(X)
        gaps.append(np.abs(np.interp(grid, *roc_curve(y, scores)[:2]) - optimal).max())
    assert gaps[0] > gaps[1] > gaps[2]
    assert gaps[2] < 0.02


def test_one_split_joins_disjoint_regions():
    X = np.arange(40.0)[:, None]
    y = X[:, 0] // 10 % 2
    tree = TreeRank(max_depth=1).fit(X, y)
    assert (tree.n_leaves_, auc(tree, X, y)) == (2, 1)


def test_missingness_alone_is_found():
    X, y = gaussians(200, [0, 0])
    X[y == 1, 1] = np.nan
    tree = TreeRank().fit(X, y)
    assert tree.export_text().startswith("if x1 is missing:")
    assert_array_equal(tree.predict([[0, np.nan], [0, 1e9], [0, -1e9]]), [1, 0, 0])


@pytest.mark.parametrize(("cut", "label"), [(10, 1), (30, 0)])
def test_unseen_nan_follows_most_rows(cut, label):
    X = np.arange(40.0)[:, None]
    assert TreeRank().fit(X, X[:, 0] >= cut).predict([[np.nan]]) == label


def test_an_empty_column_and_adjacent_floats():
    X = np.column_stack([np.full(4, np.nan), np.repeat([np.nextafter(1, 0), 1], 2)])
    assert_array_equal(TreeRank().fit(X, [0, 0, 1, 1]).predict(X), [0, 0, 1, 1])


@pytest.mark.parametrize(
    "leaf_ranker",
    [
        LogisticRegression(),
        SVC(),
        LinearDiscriminantAnalysis(),
        KNeighborsClassifier(),
        DecisionTreeClassifier(max_depth=3),
    ],
    ids=repr,
)
def test_any_classifier_splits_cells(leaf_ranker):
    tree = TreeRank(leaf_ranker, random_state=0).fit(*gaussians(400, [1, 1]))
    assert tree.n_leaves_ > 2
    assert auc(tree, *gaussians(2000, [1, 1], seed=1)) > 0.74
    assert f"{type(leaf_ranker).__name__} score >" in tree.export_text()
    assert not hasattr(leaf_ranker, "classes_")


def test_nan_reaches_a_leaf_ranker_that_imputes():
    X, y = gaussians(100, [3, 0])
    X[::5, 1] = np.nan
    assert auc(TreeRank(make_pipeline(SimpleImputer(), SVC())).fit(X, y), X, y) > 0.95
    with pytest.raises(ValueError, match="NaN"):
        TreeRank(SVC()).fit(X, y)


@pytest.mark.parametrize("alpha", [0.0005, 0.002, 0.005, 0.02, 0.5])
def test_pruning_finds_the_best_penalised_subtree(alpha):
    X, y = gaussians(300, [0.7, 0.4])
    scores = [
        TreeRank(max_depth=depth, leaf_depth=1).fit(X, y).decision_function(X)
        for depth in range(1, 5)
    ]

    def best_value(cell, depth):
        if depth == 4 or np.ptp(scores[depth][cell]) == 0:
            return 0
        upper = cell & (scores[depth] == scores[depth][cell].max())
        lower = cell & ~upper
        pairs = y[upper].sum() * (1 - y[lower]).sum() - y[lower].sum() * (1 - y[upper]).sum()
        below = best_value(upper, depth + 1) + best_value(lower, depth + 1)
        return max(0, pairs / (2 * 150**2) - alpha + below)

    tree = TreeRank(leaf_depth=1, ccp_alpha=alpha).fit(X, y)
    value = auc(tree, X, y) - 0.5 - alpha * (tree.n_leaves_ - 1)
    assert value == pytest.approx(best_value(np.ones(300, dtype=bool), 0))
    assert tree.n_leaves_ == len(np.unique(tree.decision_function(X)))


def test_cross_validation_chooses_the_best_held_out_penalty():
    X, y = gaussians(300, [1, 0, 0])
    folds = list(StratifiedKFold(3).split(X, y))
    settings = {"max_depth": 3, "leaf_depth": 1}

    def held_out(alpha):
        tree = TreeRank(ccp_alpha=alpha, **settings)
        return np.mean([auc(tree.fit(X[a], y[a]), X[b], y[b]) for a, b in folds])

    tree = TreeRank(ccp_alpha="cv", cv=folds, **settings).fit(X, y)
    path = np.unique(np.append(TreeRank(**settings).fit(X, y)._tree.pruning_alphas(), 0))
    best = max(map(held_out, np.sqrt(path[:-1] * path[1:])))
    assert held_out(tree.ccp_alpha_) == pytest.approx(best)
    refit = TreeRank(ccp_alpha=tree.ccp_alpha_, **settings).fit(X, y)
    assert_array_equal(tree.decision_function(X), refit.decision_function(X))


def test_cross_validation_prunes_noise():
    leaves = []
    for seed in range(5):
        X, _ = gaussians(400, [0, 0, 0], seed)
        y = (X[:, 0] > 0) ^ (np.arange(400) % 8 == 0)
        trees = (TreeRank(leaf_depth=1, ccp_alpha=a, random_state=0) for a in (0, "cv"))
        leaves.append([tree.fit(X, y).n_leaves_ for tree in trees])
    full, pruned = np.transpose(leaves)
    assert pruned.min() >= 2
    assert pruned.sum() < 0.75 * full.sum()


def test_importances_are_squared_auc_gains():
    X, y = gaussians(2000, [1.5, 1, 0])
    X = X > 0.5
    first, both = (TreeRank(max_depth=depth, leaf_depth=1).fit(X, y) for depth in (1, 2))
    assert_array_equal(first.feature_importances_, [1, 0, 0])
    cells = np.ones(2000, dtype=bool), X[:, 0], ~X[:, 0]
    squares = np.square([brute_force_gain(X * 1.0, y, np.ones(2000), c, 1) for c in cells])
    assert_allclose(both.feature_importances_, [squares[0], squares[1:].sum(), 0] / squares.sum())


@pytest.mark.parametrize("leaf_ranker", [None, DecisionTreeClassifier(max_depth=2)])
def test_importances_find_the_shifted_column(leaf_ranker):
    tree = TreeRank(leaf_ranker, random_state=0).fit(*gaussians(1000, [0, 2, 0]))
    assert tree.feature_importances_[1] > 0.9


def test_importances_need_them_from_the_leaf_ranker():
    tree = TreeRank(SVC()).fit(*gaussians(40, [2]))
    with pytest.raises(AttributeError, match="SVC has no feature_importances_"):
        _ = tree.feature_importances_


@pytest.mark.parametrize("alpha", [0, 0.005])
def test_rules_run_as_python_give_the_scores(alpha):
    X, y = gaussians(400, [1, 0.5])
    X[::7, 1] = np.nan
    frame = pd.DataFrame(X.round(2), columns=["age", "dose"])
    tree = TreeRank(ccp_alpha=alpha).fit(frame, y)
    lines = [
        line.split(" (")[0] if "score" in line else line for line in tree.export_text().split("\n")
    ]
    code = "\n".join(
        line if line.endswith(":") or "score" in line else line + " \\" for line in lines
    )
    code = code.replace("score", "score =").replace("dose is present", "not missing")
    program = compile(code.replace("dose is missing", "missing"), "rules", "exec")
    for row, score in zip(frame.to_dict("records"), tree.decision_function(frame), strict=True):
        row["missing"] = np.isnan(row["dose"])
        exec(program, row)
        assert row["score"] == pytest.approx(score, abs=6e-4)
    with pytest.raises(ValueError, match="1 feature_names for 2 columns"):
        tree.export_text(["age"])
