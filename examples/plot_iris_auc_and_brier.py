"""
Does a better AUC mean better probabilities?
============================================

Two linear models tell versicolor from the other irises. Logistic regression maximises a
likelihood, and :class:`~skhomog.ranking.LinearAUCRanker` maximises the AUC. Both are fitted and
judged on all 150 flowers, so the figures show what each objective achieves, not how well it
generalises.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from skhomog import LinearAUCRanker, best_accuracy_score, brier_loss, rank_auc_score
from skhomog.plot import ScoreDistributionDisplay

# On columns this large the penalty is negligible, in any version of scikit-learn.
UNPENALISED = make_pipeline(
    MinMaxScaler((0, 1e4)), LogisticRegression(solver="newton-cholesky", tol=1e-10)
)

X, species = load_iris(return_X_y=True)
y = np.where(species == 1, "versicolor", "other")

ranker = LinearAUCRanker(random_state=0).fit(X, y)
models = {
    "Logistic regression": UNPENALISED.fit(X, y),
    "LinearAUCRanker": ranker,
    "LinearAUCRanker, calibrated": CalibratedClassifierCV(FrozenEstimator(ranker)).fit(X, y),
}

_, axes = plt.subplots(3, figsize=(7, 7), sharex=True, sharey=True, layout="constrained")
for ax, (name, model) in zip(axes, models.items(), strict=True):
    proba = model.predict_proba(X)[:, 1]
    figures = (
        f"AUC {rank_auc_score(y, proba):.4f}, Brier {brier_loss(y, proba):.4f}, "
        f"best accuracy {best_accuracy_score(y, proba):.4f}"
    )
    print(f"{name}: {figures}")
    ScoreDistributionDisplay.from_predictions(y, proba, n_bins=20, ax=ax)
    ax.set(title=f"{name}\n{figures}", xlabel="Predicted probability of versicolor", xlim=(0, 1))
    ax.label_outer()
plt.show()

# %%
# No. The ranker has the higher AUC and the worse Brier loss. The AUC sees only the order of the
# scores, so nothing in training sets their scale or their centre. Calibration fits those two
# numbers afterwards: the order and the AUC stay as they were, and most of the gap in Brier loss
# closes.
