"""Store what this release writes, in a new folder named after its version."""

import json
import pickle
from functools import partial
from pathlib import Path

import numpy as np

import skhomog
from skhomog.datasets import sample_shifted_gaussians
from skhomog.stats import mww_test


def observe(stored, X):
    """Return what a user can read from an object, as JSON."""
    names = ("pvalue", "pvalue_", "statistic", "statistic_", "auc", "auc_", "rate", "pvalues")
    values = {name: getattr(stored, name) for name in names if hasattr(stored, name)}
    calls = {
        "auc_interval": (),
        "interval": (),
        "critical_value": (0.05,),
        "decision_function": (X,),
    }
    values |= {
        name: getattr(stored, name)(*args) for name, args in calls.items() if hasattr(stored, name)
    }
    return {name: np.ravel(value).tolist() for name, value in values.items()}


def build(X, y):
    a, b = X[y == 0], X[y == 1]
    names = "AdaptiveRanker TreeRank LinearAUCRanker AdaptiveTest LDAStudentTest MMDTest KFDATest"
    objects = {name: getattr(skhomog, name)(random_state=0).fit(X, y) for name in names.split()}
    forward = skhomog.ScoreBasedMWWTest(n_splits=2, random_state=0)
    student, sampler = skhomog.LDAStudentTest(), partial(sample_shifted_gaussians, 30)
    return objects | {
        "RankingForest": skhomog.RankingForest(5, random_state=0).fit(X, y),
        "ScoreBasedResult": forward.test(a, b),
        "ScoreBasedMWWTest": forward.fit(X, y),
        "HomogeneityResult": objects["AdaptiveTest"].test(a, b),
        "MWWResult": mww_test(positive=b[:, 0], negative=a[:, 0]),
        "SimulationResult": skhomog.estimate_power(student, sampler, n_runs=5, random_state=0),
        "PowerCurveResult": skhomog.power_curve(
            student, sampler, param_name="shift", param_range=[0, 2], n_runs=5, random_state=0
        ),
        "HomogeneityReport": skhomog.homogeneity_test(a, b, random_state=0),
    }


if __name__ == "__main__":
    folder = Path(__file__).parent / skhomog.__version__
    folder.mkdir()
    y = np.repeat([0, 1], 45)
    X = np.random.default_rng(0).normal(size=(90, 3)) * (1 + np.outer(y, [0, 1, 0]))
    X[:, 0] += y
    objects = build(X, y)
    for name, stored in objects.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(stored, protocol=5))
    rows = X[::9]
    expected = {name: observe(stored, rows) for name, stored in objects.items()}
    (folder / "expected.json").write_text(json.dumps({"rows": rows.tolist(), **expected}))
    (folder / "report.json").write_text(
        json.dumps(objects["HomogeneityReport"].to_dict(), indent=1)
    )
