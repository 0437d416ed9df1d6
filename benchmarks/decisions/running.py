"""What these benchmarks share: seeded runs in parallel, and a command line that writes tables."""

import argparse
import csv
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

RESULTS = Path(__file__).parents[1] / "results"


def _quietly(run, seed, *arguments):
    with warnings.catch_warnings(action="ignore"):
        return run(np.random.default_rng(seed), *arguments)


def repeat(run, options, *arguments):
    """Return what a function of a generator gives in each run, as an array."""
    seeds = ([options.seed, place] for place in range(options.runs))
    jobs = (delayed(_quietly)(run, seed, *arguments) for seed in seeds)
    return np.array(Parallel(options.n_jobs)(jobs))


def main(description, parts):
    """Run some parts, each a generator of rows with its usual number of runs."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--runs", type=int, help="with this, nothing is written")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--n-jobs", type=int, default=2)
    given = parser.parse_args()
    for name in given.parts or parts:
        part, n_runs = parts[name]
        rows = []
        for row in part(argparse.Namespace(**vars(given) | {"runs": given.runs or n_runs})):
            rows.append(row)
            print(*row, sep=" | ", flush=True)
        if given.runs is None:
            with (RESULTS / f"{name}.csv").open("w") as file:
                csv.writer(file, lineterminator="\n").writerows(rows)
