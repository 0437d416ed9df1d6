"""Measure how often each design rejects a true null at level 0.05.

    python benchmarks/designs/level.py exact weights time given [--runs 1000]

Each family writes results/design_level_<family>.csv.
"""

import argparse
import csv
import warnings
import zlib
from functools import partial
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from nulls import NULLS

from skhomog import AdaptiveTest, ScoreBasedMWWTest

# Fewer permutations are as valid, and take half the time.
TESTS = partial(AdaptiveTest, n_permutations=199), ScoreBasedMWWTest


def rejects(null, seed):
    """Return each test's verdict, and whether the first warned."""
    X, y, design = null(np.random.default_rng(seed))
    verdicts, is_warned = [], False
    for make in TESTS:
        test = make(random_state=np.random.default_rng([*seed, 1]))
        with warnings.catch_warnings(record=True, action="always") as caught:
            if make is ScoreBasedMWWTest and len(set(y)) > 2:
                verdicts.append(np.nan)
            else:
                verdicts.append(test.fit(X, y, **design).reject_)
        is_warned |= bool(caught) and make is TESTS[0]
    return *verdicts, is_warned


def measure(family, args):
    yield "Null", "AdaptiveTest", "ScoreBasedMWWTest", "Runs with a warning"
    for null in NULLS[family]:
        name = null.__name__
        seeds = ([args.seed, zlib.crc32(name.encode()), run] for run in range(args.runs))
        rates = np.mean(Parallel(args.n_jobs)(delayed(rejects)(null, x) for x in seeds), axis=0)
        yield name.replace("_", " "), *("" if np.isnan(x) else f"{x:.3f}" for x in rates)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("families", nargs="+", choices=NULLS)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--n-jobs", type=int, default=-1)
    args = parser.parse_args()
    for family in args.families:
        with (Path(__file__).parents[1] / "results" / f"design_level_{family}.csv").open(
            "w"
        ) as file:
            for row in measure(family, args):
                print(*row, sep=" | ", flush=True)
                csv.writer(file, lineterminator="\n").writerow(row)
