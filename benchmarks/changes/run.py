"""Date changes beside changeforest, and count the changes found where there are none.

    python benchmarks/changes/run.py [usual] [unseen] [level] [intervals] [trends] [speed]

Each part writes results/changes_PART.csv, unless --runs sets their number. The first two and
the last need changeforest, which takes numbers only, and so gets one-hot labels and filled blanks.
"""

import argparse
import csv
import os
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from problems import EXCHANGEABLE, ORDERED, SINGLE, TRENDS, UNSEEN, USUAL, one_change
from sklearn.metrics import adjusted_rand_score

from skhomog import find_changes

RESULTS = Path(__file__).parents[1] / "results"
TIMED_NULLS = ("tumours, shuffled", "credit, shuffled", "memory 0.3", "memory 0.8")


def search(table, seed):
    return find_changes(table, time="time" if "time" in table else None, random_state=seed)


def ours(table, seed):
    return search(table, seed).positions


def forest(table, seed):
    """Londschien, Bühlmann and Kovács's package, with its defaults: a nominal level of 0.02."""
    from changeforest import Control, changeforest

    table = pd.get_dummies(table, dtype=float)
    table = table.fillna(table.median())
    numbers = np.ascontiguousarray((table - table.mean()) / table.std().replace(0, 1), dtype=float)
    return changeforest(numbers, "random_forest", "bs", Control(seed=seed)).split_points()


def means(measure, problems, options):
    """Yield each problem's name, and the means over the runs of what is measured on a draw."""

    def run(draw, seed):
        return measure(*draw(np.random.default_rng([options.seed, seed])), seed)

    for name, draw in problems.items():
        runs = Parallel(options.n_jobs)(delayed(run)(draw, seed) for seed in range(options.runs))
        yield name, np.nanmean(np.array(runs, dtype=float), axis=0)


def agreement(problems, options):
    def measure(table, truth, seed):
        found = (np.sort(method(table, seed)) for method in (ours, forest))
        rows = np.arange(len(table))
        return [adjusted_rand_score(truth, x.searchsorted(rows, side="right")) for x in found]

    yield "Problem", "skhomog", "changeforest"
    figures = dict(means(measure, problems, options))
    for name, values in (figures | {"mean": np.mean([*figures.values()], axis=0)}).items():
        yield name, *(f"{x:.2f}" for x in values)


def level(options):
    def measure(table, _, seed):
        found = search(table, seed)
        return found.reject, len(found.trends) > 0, found.is_exact

    yield "Null", "Any change", "Any trend", "Called exact"
    for name, values in means(measure, EXCHANGEABLE | ORDERED, options):
        yield name, *(f"{x:.3f}" for x in values)


def intervals(options):
    def measure(table, truth, seed):
        if not len(changes := search(table, seed).changes):
            return False, np.nan, np.nan
        times = table["time"] if "time" in table else table.index.to_series()
        when = times[truth.argmax()]
        # Of several changes, only the strongest may count, and among equals the first.
        _, earliest, latest = changes.iloc[changes.pvalue.argmin(), :3]
        return True, earliest <= when <= latest, times.between(earliest, latest).mean()

    yield "One change", "Found", "Interval holds it", "Share of rows in the interval"
    for name, values in means(measure, SINGLE, options):
        yield name, *(f"{x:.2f}" for x in values)


def trends(options):
    def measure(table, _, seed):
        found = search(table, seed)
        return "x0" in set(found.trends["column"]), found.reject, len(found.positions)

    yield "Trend, in standard deviations", "Called a trend", "Any change", "Changes"
    for name, values in means(measure, TRENDS, options):
        yield name, *(f"{x:.2f}" for x in values)


def speed(options):
    def seconds(method, tables):
        start = time.perf_counter()
        for seed, table in enumerate(tables):
            method(table, seed)
        return (time.perf_counter() - start) / len(tables)

    def draws(draw, n_runs):
        return [draw(np.random.default_rng([options.seed, seed]))[0] for seed in range(n_runs)]

    problems = [*USUAL.values(), *((EXCHANGEABLE | ORDERED)[name] for name in TIMED_NULLS)]
    cases = {
        "the nine problems and four nulls": [x for f in problems for x in draws(f, options.runs)]
    }
    for n_rows in (10_000, 100_000, 1_000_000):
        draw = partial(one_change, shift=0.5, n_rows=n_rows, n_columns=20)
        cases[f"{n_rows:,} x 20, one change"] = draws(draw, 1 + 2 * (n_rows < 1_000_000))
    yield f"Tables, on {os.cpu_count()} cores", "skhomog (s)", "changeforest (s)", "Ratio"
    for name, tables in cases.items():
        own = seconds(ours, tables)
        theirs = seconds(forest, tables) if len(tables[0]) < 1_000_000 else None
        yield (
            name,
            f"{own:.2f}",
            *([f"{theirs:.2f}", f"{own / theirs:.2f}"] if theirs else ["", ""]),
        )


PARTS = {
    "usual": (partial(agreement, USUAL), 100),
    "unseen": (partial(agreement, UNSEEN), 30),
    "level": (level, 500),
    "intervals": (intervals, 200),
    "trends": (trends, 100),
    "speed": (speed, 5),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--runs", type=int)
    parser.add_argument("--seed", type=int, default=5)
    parser.add_argument("--n-jobs", type=int, default=2)
    args = parser.parse_args()
    for name in args.parts:
        (part, n_runs), lines = PARTS[name], []
        for line in part(argparse.Namespace(**vars(args) | {"runs": args.runs or n_runs})):
            lines.append(line)
            print(*line, sep=" | ", flush=True)
        if args.runs is None:
            with (RESULTS / f"changes_{name}.csv").open("w") as file:
                csv.writer(file, lineterminator="\n").writerows(lines)
