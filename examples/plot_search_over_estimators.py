"""
Can the test choose its own model?
==================================

Two samples lie on noisy rings of slightly different size, beside two columns of noise. We do not
know which model will tell them apart, so a grid search inside the test chooses one, anew for each
of three forward splits.
"""

import numpy as np
from sklearn.datasets import make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import RocCurveDisplay
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from skhomog import RankAUCScorer, ScoreBasedMWWTest, TreeRank


def draw(seed):
    rings, y = make_circles(600, noise=0.25, random_state=seed)
    return np.hstack([rings, np.random.default_rng(seed).normal(0, 0.5, (600, 2))]), y


search = GridSearchCV(
    Pipeline([("model", SVC())]),
    {"model": [LogisticRegression(), TreeRank(), SVC()]},
    scoring=RankAUCScorer(),
    cv=3,
)
test = ScoreBasedMWWTest(search, n_splits=3, random_state=0).fit(*draw(0))

for fitted, split in zip(test.estimators_, test.splits_, strict=True):
    print(f"{type(fitted.best_params_['model']).__name__}: held-out AUC {split.auc:.2f}")
low, high = test.auc_interval()
print(f"p = {test.pvalue_:.1g}, AUC {test.auc_:.2f} ({low:.2f} to {high:.2f})")

# %%
# Yes. Each search saw only rows that come before the block it is tested on, so the p-value needs no
# correction for the choice. The fitted test is a classifier too: here is its ROC curve on new rows.

_ = RocCurveDisplay.from_estimator(test, *draw(1), name="Last split's model")
