"""Time the rankers against a decision tree, and against themselves on ten times the rows.

Run ``python benchmarks/ranker_speed.py``. Times are processor seconds on one thread, the best of
three fits.
"""

import time

import numpy as np
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from skhomog import AdaptiveRanker, LinearAUCRanker, RankingForest, TreeRank
from skhomog.metrics import RankAUCScorer

N_ROWS, N_HELD_OUT, N_COLUMNS = 100_000, 50_000, 20


def make_problems():
    n_rows, rng = N_ROWS + N_HELD_OUT, np.random.default_rng(0)
    X, y = rng.normal(size=(n_rows, N_COLUMNS)), rng.integers(2, size=n_rows)
    log_odds = X[:, 0] + X[:, 1] * X[:, 2] + X[:, 3] ** 2 - 1
    return {
        "shift": (X + 0.5 * np.outer(y, np.arange(N_COLUMNS) < 4), y),
        "interaction": (X, log_odds > rng.logistic(size=n_rows)),
        "clusters": make_classification(n_rows, N_COLUMNS, n_informative=10, random_state=0),
    }


def fit_seconds(model, X, y, n_rows):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        model.fit(X[:n_rows], y[:n_rows])
        seconds.append(time.process_time() - start)
    return min(seconds)


def compare_with_decision_tree(problems):
    print(f"TreeRank against DecisionTreeClassifier, max_depth=6, {N_ROWS:,} x {N_COLUMNS}")
    for name, (X, y) in problems.items():
        models = TreeRank(max_depth=6), DecisionTreeClassifier(max_depth=6, random_state=0)
        ours, theirs = (fit_seconds(model, X, y, N_ROWS) for model in models)
        print(f"  {name}: {ours:.2f} s over {theirs:.2f} s is {ours / theirs:.2f}")
        ours, theirs = (RankAUCScorer()(model, X[N_ROWS:], y[N_ROWS:]) for model in models)
        print(f"  {name}: held-out AUC {ours:.3f} less {theirs:.3f} is {ours - theirs:+.3f}")


def compare_sizes(X, y):
    print(f"{N_ROWS:,} rows against {N_ROWS // 10:,}, default settings")
    for ranker in (TreeRank, RankingForest, LinearAUCRanker, AdaptiveRanker):
        small, large = (
            fit_seconds(ranker(random_state=0), X, y, n) for n in (N_ROWS // 10, N_ROWS)
        )
        print(f"  {ranker.__name__}: {large:.2f} s over {small:.3f} s is {large / small:.1f}")


if __name__ == "__main__":
    problems = make_problems()
    with threadpool_limits(1):
        compare_with_decision_tree(problems)
        compare_sizes(*problems["interaction"])
