import tracemalloc
from functools import partial

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from skhomog import (
    AdaptiveRanker,
    AdaptiveTest,
    LDAStudentTest,
    LinearAUCRanker,
    RankAUCScorer,
    RankingForest,
    ScoreBasedMWWTest,
    estimate_level,
    estimate_power,
    homogeneity_test,
    power_curve,
)
from skhomog.datasets import sample_shifted_gaussians
from skhomog.ranking._boosting import BoostedTrees
from skhomog.ranking._linear import _axes_from_columns, _axes_from_rows

Y = np.repeat([0, 1], 40)
X = np.random.default_rng(0).normal(size=(80, 3)) + 0.5 * Y[:, None]
A, B = X[:40], X[40:]
SAMPLER = partial(sample_shifted_gaussians, 30)
auc = RankAUCScorer()


@pytest.mark.parametrize(("n_values", "seed"), [(1, 1), (2, 0)])
def test_trees_take_columns_that_their_binning_draw_could_miss(rng, n_values, seed):
    y = np.arange(210_000) % 2
    table = np.full((len(y), 12), np.nan)
    table[:, 0] = rng.normal(size=len(y)) + y
    for column in table.T[1:]:
        column[rng.choice(len(y), n_values)] = rng.normal(size=n_values)
    trees = BoostedTrees(np.zeros(12, dtype=bool), seed).fit(table, y)
    assert auc(trees, table[:5000], y[:5000]) > 0.7


def test_trees_still_learn_from_a_column_that_is_mostly_missing(rng):
    y = np.arange(210_000) % 2
    table = np.full((len(y), 1), np.nan)
    table[:2000, 0] = rng.normal(size=2000) + 3 * y[:2000]
    assert auc(BoostedTrees(np.array([False]), 0).fit(table, y), table[:2000], y[:2000]) > 0.9


@pytest.mark.parametrize("shape", [(20, 50_000), (2100, 2100)])
def test_linear_ranker_needs_little_more_memory_than_its_table(rng, shape):
    y = np.arange(shape[0] + 100) % 2
    table = (rng.normal(size=(len(y), shape[1])) + 0.2 * y[:, None]) * rng.lognormal(size=shape[1])
    table[:, 0] = 1
    tracemalloc.start()
    ranker = LinearAUCRanker(random_state=0).fit(table[100:], y[100:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * table[100:].nbytes
    assert auc(ranker, table[:100], y[:100]) > 0.95


def test_the_span_of_the_rows_has_the_axes_of_the_columns(rng):
    shares, table = rng.dirichlet(np.ones(12)), rng.normal(size=(12, 30))
    table -= shares @ table
    table[:, 0] = 0
    by_rows, by_columns = (
        find(table, shares, np.arange(30) > 0) for find in (_axes_from_rows, _axes_from_columns)
    )
    for ours, expected in zip(by_rows, by_columns, strict=True):
        assert_allclose(np.abs(ours), np.abs(expected), atol=1e-9)


@pytest.mark.parametrize(("scorer", "n_splits"), [(None, 1), (AdaptiveRanker(), 3)])
def test_the_sparse_limit_counts_both_samples_whole(scorer, n_splits):
    side = sparse.eye_array(1000, 100_000, format="csr")
    with pytest.raises(ValueError, match=r"\(2000, 100000\).*100,000,000 cells.*keeps it sparse"):
        ScoreBasedMWWTest(scorer, n_splits=n_splits).test(side, side)
    assert not ScoreBasedMWWTest(LogisticRegression(), random_state=0).test(side, side).reject


@pytest.mark.parametrize(
    "run",
    [
        lambda: AdaptiveTest(n_jobs=2, random_state=0).test(A, B).statistic,
        lambda: AdaptiveRanker(random_state=0).fit(X, Y).decision_function(X),
        lambda: RankingForest(n_estimators=4, random_state=0).fit(X, Y).decision_function(X),
        lambda: ScoreBasedMWWTest(n_splits=2, random_state=0).test(A, B).pvalue,
        lambda: ScoreBasedMWWTest(RandomForestClassifier(3), random_state=0).test(A, B).pvalue,
        lambda: homogeneity_test(A, B, random_state=0).pvalue,
        lambda: estimate_power(AdaptiveTest(), SAMPLER, n_runs=2, random_state=0).pvalues,
    ],
)
def test_a_preference_for_processes_changes_nothing(run):
    with parallel_config(prefer="processes"):
        result = run()
    assert_array_equal(result, run())


# Python 3.12 and later warn of any fork in a process that has threads, as pytest's workers do.
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "simulate",
    [
        partial(estimate_power, sampler=SAMPLER),
        partial(estimate_level, sampler=SAMPLER, n_jobs=1),
        partial(power_curve, sampler=SAMPLER, param_name="shift", param_range=[0, 1]),
    ],
)
def test_a_progress_bar_on_the_multiprocessing_backend(simulate, capsys):
    simulate = partial(simulate, LDAStudentTest(), n_runs=5, random_state=0)
    with parallel_config(backend="multiprocessing", n_jobs=2):
        result = simulate(progress=True)
    assert "5/5" in capsys.readouterr().err
    assert_array_equal(result.pvalues, simulate().pvalues)
