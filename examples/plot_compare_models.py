"""
Which model is best, and by which measure?
==========================================

We predict which diabetes patients progress more than the median, and cross-validate four models by
AUC, Brier loss and best accuracy. Do the three measures agree?
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhomog import LinearAUCRanker, RankAUCScorer, RankingForest, best_accuracy_score, brier_loss

X, progression = load_diabetes(return_X_y=True)
y = progression > np.median(progression)

models = {
    "Logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
    "Naive Bayes": GaussianNB(),
    "LinearAUCRanker": LinearAUCRanker(random_state=0),
    "RankingForest, calibrated": CalibratedClassifierCV(RankingForest(random_state=0), cv=3),
}
scoring = {
    "AUC (higher is better)": RankAUCScorer(),
    "Brier loss (lower is better)": make_scorer(brier_loss, response_method="predict_proba"),
    "Best accuracy (higher is better)": make_scorer(
        best_accuracy_score, response_method="predict_proba"
    ),
}
results = {name: cross_validate(model, X, y, scoring=scoring) for name, model in models.items()}

_, axes = plt.subplots(ncols=3, sharey=True, figsize=(10, 2.8), layout="constrained")
for ax, measure in zip(axes, scoring, strict=True):
    folds = np.array([result[f"test_{measure}"] for result in results.values()])
    ax.errorbar(folds.mean(axis=1), list(models), xerr=folds.std(axis=1), fmt="o")
    ax.set_xlabel(measure)
    ax.locator_params(axis="x", nbins=4)

# %%
# The bars are one standard deviation over the folds, and they overlap on every measure.
# The AUC and the best accuracy judge only the order of the scores. The Brier loss also judges their
# size, so it marks down naive Bayes for being overconfident. A test needs only the order: choose
# its scorer by AUC.
