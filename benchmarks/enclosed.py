"""Count false alarms of a test inside a pipeline or a search, on 120 rows of noise.

    python benchmarks/enclosed.py [--runs 1000] [--seed 0]

It writes results/enclosed.csv.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from skhomog import ScoreBasedMWWTest

LABELS = np.repeat([0, 1], 60)
MODELS = [
    LogisticRegression(),
    GaussianNB(),
    KNeighborsClassifier(),
    DecisionTreeClassifier(max_depth=2),
    LinearDiscriminantAnalysis(),
]
# Each has its number of columns, and wraps a test.
SETTINGS = {
    "``SelectKBest`` before the test": (500, lambda test: make_pipeline(SelectKBest(), test)),
    "``SelectKBest`` inside the test": (
        500,
        lambda test: test.set_params(estimator=make_pipeline(SelectKBest(), MODELS[0])),
    ),
    "``StandardScaler`` before the test": (500, lambda test: make_pipeline(StandardScaler(), test)),
    "``GridSearchCV`` of five models around the test": (
        5,
        lambda test: GridSearchCV(test, {"estimator": MODELS}),
    ),
}


def one_pvalue(setting, seed):
    (n_columns, wrap), rng = SETTINGS[setting], np.random.default_rng(seed)
    test = ScoreBasedMWWTest(MODELS[0], random_state=int(rng.integers(2**31)))
    fitted = clone(wrap(test)).fit(rng.normal(size=(len(LABELS), n_columns)), LABELS)
    fitted = fitted[-1] if hasattr(fitted, "steps") else getattr(fitted, "best_estimator_", fitted)
    return getattr(fitted, "pvalue_", np.nan)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rows = [("Setting", "Given a p-value", "Rejected at 0.05")]
    for place, setting in enumerate(SETTINGS):
        seeds = ([args.seed, place, run] for run in range(args.runs))
        pvalues = np.array(Parallel(-1)(delayed(one_pvalue)(setting, seed) for seed in seeds))
        rows.append((setting, f"{np.mean(pvalues >= 0):.0%}", f"{np.mean(pvalues <= 0.05):.1%}"))
        print(*rows[-1], sep=" | ")
    with (Path(__file__).parent / "results" / "enclosed.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
