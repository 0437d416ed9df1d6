"""Measure the level of the comparisons of models, their speed, and the rankers' probabilities.

    python benchmarks/decisions/models.py [part ...]

Each part writes the file of its name in results.
"""

import timeit
from functools import partial

import numpy as np
from running import main, repeat
from scipy import special
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skhomog import AdaptiveRanker, RankingForest, TreeRank, brier_loss, compare_auc, compare_models


def pvalues(rng, shift):
    """Compare two models that each see five of ten columns, and so are equally good."""
    y = np.arange(200) % 2
    X = rng.normal(size=(200, 10)) + shift * y[:, None]
    halves = (
        FunctionTransformer(partial(np.take, indices=x, axis=1)) for x in np.split(np.arange(10), 2)
    )
    models = [make_pipeline(half, LogisticRegression()) for half in halves]
    fixed = compare_auc(y, X[:, :5].sum(axis=1), X[:, 5:].sum(axis=1)).pvalue
    return fixed, *compare_models(models, X, y, random_state=rng).pairs["pvalue"]


def level(options):
    yield "Signal", "``compare_auc``", "``compare_models``: AUC", "Brier loss", "Accuracy"
    for name, shift in ("None", 0), ("Weak", 0.2), ("Strong", 0.7):
        yield name, *(f"{x:.1%}" for x in (repeat(pvalues, options, shift) <= 0.05).mean(axis=0))


def speed(options):
    rng = np.random.default_rng(options.seed)
    y, (a, b) = rng.random(1_000_000) < 0.3, rng.normal(size=(2, 1_000_000))
    calls = lambda: compare_auc(y, a, b), lambda: (roc_auc_score(y, a), roc_auc_score(y, b))
    ours, theirs = (min(timeit.repeat(call, number=1, repeat=options.runs)) for call in calls)
    yield "Rows", "``compare_auc`` (s)", "``roc_auc_score`` twice (s)", "Ratio"
    yield "1,000,000", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}"


def losses(rng, slope, intercept):
    X = rng.normal(size=(10_500, 5))
    chances = special.expit(intercept + slope * (X[:, 0] + X[:, 1] ** 2 / 2))
    y, found = rng.random(len(X)) < chances, []
    for kind in AdaptiveRanker, TreeRank, RankingForest:
        for model in (
            kind(random_state=0),
            CalibratedClassifierCV(kind(random_state=0), ensemble=False),
        ):
            found.append(model.fit(X[:500], y[:500]).predict_proba(X[500:])[:, 1])
    return [brier_loss(y[500:], x) for x in (*found, np.full(10_000, y[:500].mean()))]


def probabilities(options):
    yield "500 rows", "AdaptiveRanker", "TreeRank", "RankingForest", "A constant"
    for name, law in {
        "No signal": (0, 0),
        "Signal": (1.5, -0.7),
        "A rare class": (1.5, -4),
    }.items():
        *pairs, constant = repeat(losses, options, *law).mean(axis=0)
        yield name, *(f"{x:.3f} / {y:.3f}" for x, y in np.reshape(pairs, (3, 2))), f"{constant:.3f}"


if __name__ == "__main__":
    parts = {"comparison_level": (level, 1000), "comparison_speed": (speed, 5)}
    main(__doc__, parts | {"probabilities": (probabilities, 20)})
