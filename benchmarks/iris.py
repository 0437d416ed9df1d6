"""Rank versicolor against the other irises, by likelihood and by AUC.

Run ``python benchmarks/iris.py``. As in the article that the printed figures come from, each model
is first fitted and judged on all 150 flowers.
"""

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from skhomog.metrics import best_accuracy_score, brier_loss, rank_auc_score
from skhomog.ranking import LinearAUCRanker

# On columns this large the penalty is negligible, in any version of scikit-learn.
UNPENALISED = make_pipeline(
    MinMaxScaler((0, 1e4)), LogisticRegression(solver="newton-cholesky", tol=1e-10)
)

N_SEEDS = 100
X, species = load_iris(return_X_y=True)
y = species == 1
ALL_ROWS = [(np.arange(len(y)), np.arange(len(y)))]


def figures(model):
    proba = model.fit(X, y).predict_proba(X)[:, 1]
    return [metric(y, proba) for metric in (rank_auc_score, brier_loss, best_accuracy_score)]


def held_out_brier(model):
    folds = RepeatedStratifiedKFold(n_repeats=4, random_state=0)
    return -cross_val_score(model, X, y, cv=folds, scoring="neg_brier_score").mean()


def models(calibration_cv):
    ranker = LinearAUCRanker(random_state=0)
    yield "Logistic regression", UNPENALISED
    yield "LinearAUCRanker", ranker
    for method in ("sigmoid", "isotonic"):
        calibrated = CalibratedClassifierCV(ranker, method=method, cv=calibration_cv)
        yield f"LinearAUCRanker, {method} calibration", calibrated


if __name__ == "__main__":
    table = {
        "Logistic regression, printed": [0.8258, 0.1628, 0.7667],
        "AUC-trained model, printed": [0.8312, 0.2487, 0.76],
    } | {name: figures(model) for name, model in models(ALL_ROWS)}
    print(f"{'':<40}{'AUC':>8}{'Brier':>8}{'Best accuracy':>15}")
    for name, (auc, brier, accuracy) in table.items():
        print(f"{name:<40}{auc:>8.4f}{brier:>8.4f}{accuracy:>15.4f}")
    aucs = [figures(LinearAUCRanker(random_state=seed))[0] for seed in range(N_SEEDS)]
    print(f"LinearAUCRanker over {N_SEEDS} seeds: AUC {min(aucs):.4f} to {max(aucs):.4f}")
    print("Brier loss on held-out flowers, five folds repeated four times")
    for name, model in models(5):
        print(f"{name:<48}{held_out_brier(model):>8.4f}")
