"""
The paper's first table
=======================

Does learning a ranking and then running a rank test find a small shift as often as Clémençon,
Depecker and Vayatis (2009) report? This is a quick setting: few runs, small forests, and no MMD on
the larger samples. :doc:`/papers` has the whole table at the paper's 150 runs.
"""

# %%
# How far apart are the samples?
# ------------------------------
# The two Gaussians of an example share a covariance, so the best score is linear, and logistic
# regression on many rows comes close to it. A forest with 2,000 training rows comes less close.

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from skhomog import (
    LDAStudentTest,
    MMDTest,
    RankingForest,
    ScoreBasedMWWTest,
    estimate_power,
    rank_auc_score,
)
from skhomog.datasets import sample_truncated_gaussians


def labelled_rows(n_per_sample, example, seed):
    samples = sample_truncated_gaussians(n_per_sample, example=example, random_state=seed)
    return np.vstack(samples), np.repeat([0, 1], n_per_sample)


forest = RankingForest(20, random_state=0)
_, ax = plt.subplots(figsize=(5.5, 5.5), layout="constrained")
for example, color in {1: "red", 2: "black", 3: "blue"}.items():
    X, y = labelled_rows(10_000, example, seed=0)
    for name, model, n_per_sample, style in [
        ("linear", LogisticRegression(), 20_000, "-"),
        ("forest", forest, 1000, "--"),
    ]:
        scores = model.fit(*labelled_rows(n_per_sample, example, seed=1)).decision_function(X)
        label = f"Example {example}, {name}: AUC {rank_auc_score(y, scores):.3f}"
        ax.plot(*roc_curve(y, scores)[:2], style, color=color, linewidth=1, label=label)
ax.set(xlabel="False positive rate", ylabel="True positive rate", aspect="equal")
_ = ax.legend()

# %%
# How often does each test reject?
# --------------------------------
# The sizes count the training rows and the test rows of both samples together.

printed = {  # LDA-Student, MWW, MMD
    (1, 500, 500): (0.06, 0.01, 0.05),
    (2, 500, 500): (0.99, 0.99, 0.99),
    (3, 2000, 1000): (0.75, 0.45, 0.30),
    (3, 3000, 2000): (0.98, 0.73, 0.65),
}
for (example, n_train, n_test), figures in printed.items():
    n_rows = n_train + n_test
    sampler = partial(sample_truncated_gaussians, n_rows // 2, example=example)
    tests = {
        "LDA-Student": LDAStudentTest(train_size=n_train / n_rows),
        "MWW": ScoreBasedMWWTest(forest, train_size=n_train / n_rows),
    }
    if example < 3:
        tests["MMD"] = MMDTest(pvalue_method="bootstrap", n_permutations=99)
    n_runs = 30 if example == 1 else 8  # A rate near 5% takes more runs to see.
    print(f"Example {example}, {n_train} + {n_test} rows")
    for (name, test), figure in zip(tests.items(), figures, strict=False):
        result = estimate_power(test, sampler, n_runs=n_runs, random_state=0)
        low, high = result.interval()
        print(f"  {name:12}{result.rate:5.0%} ({low:.0%} to {high:.0%}), printed {figure:.0%}")

# %%
# Example 1 has no difference and is seldom rejected; Example 2 nearly always is. In Example 3 the
# best AUC is only 0.555, and a few thousand rows are enough to find it more often than not.
