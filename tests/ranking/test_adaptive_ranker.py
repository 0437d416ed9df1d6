import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier

from skhomog import AdaptiveRanker, RankAUCScorer


def held_out_auc(model, X, y, **params):
    return RankAUCScorer()(model.fit(X[::2], y[::2], **params), X[1::2], y[1::2])


@pytest.mark.parametrize("n_rows", [600, 12_000])
def test_nears_the_best_auc_of_a_shift(n_rows, rng):
    y = np.arange(n_rows) >= n_rows / 2
    X = rng.normal(size=(n_rows, 6)) + np.outer(y, [1, 0, 0, 0, 0, 0])
    assert (
        held_out_auc(AdaptiveRanker(random_state=0), X, y) > norm.cdf(0.5**0.5) - 1.5 / n_rows**0.5
    )


def test_keeps_up_with_boosting_on_interactions():
    X, y = make_classification(3000, 10, n_informative=5, random_state=0)
    boosted = held_out_auc(HistGradientBoostingClassifier(max_iter=50), X, y)
    assert held_out_auc(AdaptiveRanker(random_state=0), X, y) > boosted - 0.01


def test_scores_unseen_categories_and_missing_values():
    table = pd.DataFrame({"shop": ["north", "south"] * 20, "empty": np.nan})
    ranker = AdaptiveRanker(random_state=0).fit(table, table.shop == "south")
    new = pd.DataFrame({"shop": ["north", "west", None, "south"], "empty": 1.0})
    north, unseen, missing, south = ranker.decision_function(new)
    assert north < 0 < south
    assert north <= unseen == missing <= south


def test_identical_rows_tie(rng):
    X = rng.normal(size=(100, 7))
    ranker = AdaptiveRanker(random_state=0).fit(X, X[:, 0] > 0)
    assert np.ptp(ranker.decision_function(np.tile(X[0], (37, 1)))) == 0


def test_weights_decide_which_rows_teach(rng):
    X = rng.normal(size=(400, 2))
    is_trusted = np.arange(400) < 100
    y = (X[:, 0] > 0) == is_trusted
    ranker = AdaptiveRanker(random_state=0).fit(X, y, np.where(is_trusted, 0.9, 0.01))
    assert RankAUCScorer()(ranker, X, X[:, 0] > 0) > 0.9
