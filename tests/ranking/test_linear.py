import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.stats import norm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from skhomog.metrics import RankAUCScorer, best_accuracy_score, brier_loss, rank_auc_score
from skhomog.ranking import LinearAUCRanker
from skhomog.ranking._auc_ascent import best_step, smooth_auc

# On columns this large the penalty is negligible, in any version of scikit-learn.
UNPENALISED = make_pipeline(
    MinMaxScaler((0, 1e4)), LogisticRegression(solver="newton-cholesky", tol=1e-10)
)

auc = RankAUCScorer()
IRIS, SPECIES = load_iris(return_X_y=True)
VERSICOLOR = SPECIES == 1
NEGATIVE, POSITIVE = slice(0, 12), slice(12, 20)


def iris_figures(model):
    proba = model.fit(IRIS, VERSICOLOR).predict_proba(IRIS)[:, 1]
    return [f(VERSICOLOR, proba) for f in (rank_auc_score, brier_loss, best_accuracy_score)]


def class_shares(rng):
    return np.append(rng.dirichlet(np.ones(12)), rng.dirichlet(np.ones(8)))


def test_iris_logistic_regression_has_the_printed_figures():
    figures = iris_figures(UNPENALISED)
    assert_allclose(figures, [0.8258, 0.1628, 0.7667], atol=5e-5)


@pytest.mark.parametrize("seed", range(5))
def test_iris_auc_is_better_and_brier_worse_until_calibrated(seed):
    ranker = LinearAUCRanker(random_state=seed)
    raw_auc, raw_brier, _ = iris_figures(ranker)
    assert raw_auc >= 0.8312
    assert raw_brier > 0.1629
    new_auc, new_brier, _ = iris_figures(CalibratedClassifierCV(FrozenEstimator(ranker)))
    assert new_auc == raw_auc
    assert new_brier < raw_brier
    isotonic = CalibratedClassifierCV(FrozenEstimator(ranker), method="isotonic")
    assert iris_figures(isotonic)[1] < 0.1628


def test_smooth_auc_matches_the_sum_over_pairs():
    rng = np.random.default_rng(0)
    scores, shares = 3 * rng.normal(size=20), class_shares(rng)
    value, slopes = smooth_auc(scores, shares, NEGATIVE, POSITIVE)
    pairs = norm.cdf(scores[POSITIVE, None] - scores[NEGATIVE])
    assert value == pytest.approx(shares[POSITIVE] @ pairs @ shares[NEGATIVE], abs=2e-3)
    numeric = approx_fprime(scores, lambda s: smooth_auc(s, shares, NEGATIVE, POSITIVE)[0])
    assert_allclose(slopes, numeric, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_line_search_is_as_good_as_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    (scores, slopes), shares = rng.normal(size=(2, 20)), class_shares(rng)
    step = best_step(scores, slopes, shares, NEGATIVE, POSITIVE)
    moved = scores + np.append(step, np.tan(np.linspace(-1.57, 1.57, 5000)))[:, None] * slopes
    wins = moved[:, POSITIVE, None] > moved[:, None, NEGATIVE]
    aucs = wins @ shares[NEGATIVE] @ shares[POSITIVE]
    assert aucs[0] >= aucs.max() - 1e-12


@pytest.mark.parametrize("n_rows", [200, 2000])
def test_the_finish_raises_the_true_auc(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 5))
    y = X[:, 0] > rng.logistic(size=n_rows)
    smooth, finished = (LinearAUCRanker(n_directions=k, random_state=0).fit(X, y) for k in (0, 100))
    assert auc(finished, X, y) > auc(smooth, X, y)


def test_large_data_gives_the_optimal_direction_in_linear_memory():
    rng = np.random.default_rng(0)
    y = np.arange(30_000) % 2
    mixing = np.array([[1, 0.8, 0], [0, 1, 0.5], [0, 0, 1]]) * [1e-6, 1, 1e6]
    X = (rng.normal(size=(len(y), 3)) + np.outer(y, [1, 0, 0])) @ mixing
    tracemalloc.start()
    ranker = LinearAUCRanker(random_state=0).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X.nbytes
    direction = mixing @ ranker.coef_[0]
    assert direction[0] / np.linalg.norm(direction) > 0.999


def test_mislabelled_outliers_do_not_turn_the_score():
    rng = np.random.default_rng(0)
    y = np.arange(1000) % 2
    X = rng.normal(size=(1000, 2)) + np.outer(y, [1.5, 0])
    X[1:20:2] = [-100, 50]
    ranker = LinearAUCRanker(random_state=0).fit(X, y)
    assert auc(ranker, X[20:], y[20:]) > rank_auc_score(y[20:], X[20:, 0]) - 0.005
    assert auc(ranker, X, y) > auc(LogisticRegression().fit(X, y), X, y) + 0.02
