"""Measure how often the report names the right columns, warns in vain, and covers the true AUC.

    python benchmarks/report_quality.py

It takes about five minutes, and writes results/report_findings.csv and results/report_coverage.csv.
The columns and all but one warning do not depend on the test, so most runs use a cheap one.
"""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.base import BaseEstimator

from skhomog import ScoreBasedMWWTest, homogeneity_test
from skhomog.stats import mww_test

RESULTS = Path(__file__).parent / "results"
N_RUNS = 400
N_DEFAULT_RUNS = 100
N_INTERVALS = 1500
AUCS = (0.5, 0.8, 0.97, 0.998)
SIZES = ((20, 20), (60, 60), (200, 200), (2000, 2000), (400, 20))


class FirstColumn(BaseEstimator):
    """An estimator with nothing to learn."""

    def fit(self, X, y):
        """Do nothing."""
        return self

    def decision_function(self, X):
        """Return the first column."""
        return np.asarray(X)[:, 0].astype(float)


CHEAP_TEST = ScoreBasedMWWTest(FirstColumn(), pvalue_method="asymptotic")


def three_shifted(rng):
    a, b = rng.normal(size=(2, 300, 30))
    b[:, :3] += 0.5
    return a, b


def mixed_table(n, rng):
    return pd.DataFrame(
        {
            "normal": rng.normal(size=n),
            "count": rng.poisson(2, n),
            "age": rng.integers(18, 90, n),
            "mostly zero": rng.exponential(size=n) * (rng.random(n) < 0.05),
            "gaps": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n).round(1)),
            "flag": rng.random(n) < 0.02,
            "label": rng.zipf(1.5, n).astype(str),
        }
    )


NULLS = {
    "normal, 100 a side": lambda rng: rng.normal(size=(2, 100, 5)),
    "mixed types, 200 a side": lambda rng: (mixed_table(200, rng), mixed_table(200, rng)),
    "mixed types, 10 against 990": lambda rng: (mixed_table(10, rng), mixed_table(990, rng)),
    "coarse counts, 200 a side": lambda rng: rng.poisson(2, size=(2, 200, 3)),
}


def reports(sampler, n_runs, test):
    rng = np.random.default_rng(0)
    return [homogeneity_test(*sampler(rng), test=test, random_state=rng) for _ in range(n_runs)]


def named(report):
    return {each["column"] for each in report.to_dict()["columns"] if each["differs"]}


def rate(data, event, happened):
    share = np.mean(happened)
    error = np.sqrt(share * (1 - share) / len(happened))
    return data, event, len(happened), f"{share:.1%}", f"{error:.1%}"


def findings():
    yield "Data", "Event", "Runs", "Rate", "Standard error"
    names = [named(report) for report in reports(three_shifted, N_RUNS, CHEAP_TEST)]
    data, shifted = "3 of 30 columns shifted by 0.5, 300 a side", {0, 1, 2}
    yield rate(data, "all three named", [x >= shifted for x in names])
    yield rate(data, "another named", [bool(x - shifted) for x in names])
    for data, sampler in NULLS.items():
        runs = reports(sampler, N_RUNS, CHEAP_TEST)
        yield rate(f"Null: {data}", "a column named", [bool(named(x)) for x in runs])
        yield rate(f"Null: {data}", "a warning", [bool(x.warnings) for x in runs])
    data = "normal, 100 a side"
    warned = [bool(x.warnings) for x in reports(NULLS[data], N_DEFAULT_RUNS, None)]
    yield rate(f"Null: {data}, default test", "a warning", warned)


# The scores of b that have a given AUC against standard normal ones.
SHAPES = {
    "shifted": lambda auc, n, rng: rng.normal(2**0.5 * ndtri(auc), 1, n),
    "four times as wide": lambda auc, n, rng: rng.normal(17**0.5 * ndtri(auc), 4, n),
    "a share moved far up": lambda auc, n, rng: rng.normal(50.0 * (rng.random(n) < 2 * auc - 1)),
    "far up or far down": lambda auc, n, rng: np.where(rng.random(n) < auc, 50.0, -50.0),
}


def covers(shape, auc, sizes, rng):
    """Tell whether the interval of a held-out half, which is the report's, holds the true AUC."""
    a, b = rng.normal(size=sizes[0] // 2), shape(auc, sizes[1] // 2, rng)
    low, high = mww_test(positive=b, negative=a, pvalue_method="asymptotic").auc_interval()
    return low <= auc <= high


def coverage():
    yield "Scores of b", "Rows", *(f"AUC {auc}" for auc in AUCS)
    rng = np.random.default_rng(0)
    for name, shape in SHAPES.items():
        for sizes in SIZES:
            hits = [[covers(shape, auc, sizes, rng) for _ in range(N_INTERVALS)] for auc in AUCS]
            yield name, "{:,} and {:,}".format(*sizes), *(f"{np.mean(x):.1%}" for x in hits)


def main():
    RESULTS.mkdir(exist_ok=True)
    for name, rows in ("report_findings", findings()), ("report_coverage", coverage()):
        with (RESULTS / f"{name}.csv").open("w", newline="") as file:
            for row in rows:
                print(*row, sep=" | ", flush=True)
                csv.writer(file, lineterminator="\n").writerow(row)


if __name__ == "__main__":
    main()
