from functools import partial

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal

from skhomog import ScoreBasedMWWTest, estimate_power
from skhomog.datasets import sample_truncated_gaussians
from skhomog.metrics import RankAUCScorer
from skhomog.ranking import RankingForest, TreeRank

auc = RankAUCScorer()


def example(number, n_per_sample, seed):
    samples = sample_truncated_gaussians(n_per_sample, example=number, random_state=seed)
    return np.vstack(samples), np.repeat([0, 1], n_per_sample)


def test_output_depends_on_the_seed_and_not_on_n_jobs():
    X, y = example(2, 100, 0)
    with parallel_config("threading"):
        serial, parallel, reseeded = (
            RankingForest(60, n_jobs=n_jobs, random_state=seed).fit(X, y).decision_function(X)
            for n_jobs, seed in [(1, 0), (2, 0), (1, 1)]
        )
    assert_array_equal(serial, parallel)
    assert (serial != reseeded).any()


def test_forest_ranks_better_than_a_tree():
    train, test = example(2, 250, 0), example(2, 2000, 1)
    forest = RankingForest(25, random_state=0).fit(*train)
    assert auc(forest, *test) > auc(TreeRank().fit(*train), *test) + 0.02


@pytest.mark.simulation
def test_defaults_reach_the_papers_power_on_its_hardest_example():
    test = ScoreBasedMWWTest(RankingForest(), train_size=0.6)
    sampler = partial(sample_truncated_gaussians, 2500, example=3)
    assert estimate_power(test, sampler, n_runs=12, random_state=0).rate >= 0.73  # as printed


def test_nodes_draw_their_own_columns():
    X = np.random.default_rng(0).normal(size=(300, 4))
    every, one = (
        RankingForest(max_depth=1, leaf_depth=1, max_features=k, random_state=0)
        .fit(X, X[:, 2] > 0)
        .feature_importances_
        for k in (None, 1)
    )
    assert_array_equal(every, [0, 0, 1, 0])
    assert one.min() > 0
    assert one.argmax() == 2
    assert one.sum() == pytest.approx(1)


def test_missingness_in_discrete_data_is_found():
    X = np.repeat([0, np.nan, 0, np.nan], [70, 30, 30, 70])[:, None]
    y = np.repeat([0, 1], 100)
    assert auc(RankingForest(5, random_state=0).fit(X, y), X, y) == pytest.approx(0.7)
