"""Count how often a test warns that rows depend on their neighbours.

    python benchmarks/designs/dependence.py

It writes results/design_dependence.csv.
"""

import csv
import warnings
from pathlib import Path

import numpy as np
from sklearn.dummy import DummyClassifier
from tuning_nulls import autoregression

from skhomog import ScoreBasedMWWTest

N_RUNS, N_ROWS = 1000, 500
SAMPLES = {
    "Autoregression at 0.5, one column": lambda rng: autoregression(rng, N_ROWS, 1, 0.5),
    "The same among nine independent columns": lambda rng: np.hstack(
        [autoregression(rng, N_ROWS, 1, 0.5), rng.normal(size=(N_ROWS, 9))]
    ),
    "Independent, ten normal columns": lambda rng: rng.normal(size=(N_ROWS, 10)),
    "Independent counts, from rare to common": lambda rng: rng.poisson(
        np.geomspace(0.004, 4, 10), (N_ROWS, 10)
    ).astype(float),
}


def warns(draw, rng):
    # The warning does not depend on the test, so this one costs nothing.
    with warnings.catch_warnings(action="ignore"):
        result = ScoreBasedMWWTest(DummyClassifier()).test(draw(rng), draw(rng) + 1)
    return any(each.code == "dependent_rows" for each in result.warnings)


if __name__ == "__main__":
    rng, rows = np.random.default_rng(0), [("Rows", "Warned")]
    for name, draw in SAMPLES.items():
        rows.append((name, f"{np.mean([warns(draw, rng) for _ in range(N_RUNS)]):.1%}"))
        print(*rows[-1], sep=" | ")
    with (Path(__file__).parents[1] / "results" / "design_dependence.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
