"""Print the power of the library's tests and of their rivals, at levels 0.05 and 0.01.

Every test sees the same data sets, so differences between columns are paired.
"""

import argparse
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import natural
import numpy as np
import pandas as pd
import problems
import published
from joblib import Parallel, delayed
from rivals import RIVALS, as_numbers


def adaptive(a: np.ndarray, b: np.ndarray, rng: np.random.Generator) -> float:
    from skhomog import AdaptiveTest

    return AdaptiveTest(random_state=rng).test(a, b).pvalue


def score_based(a: np.ndarray, b: np.ndarray, rng: np.random.Generator, n_splits: int) -> float:
    from skhomog import ScoreBasedMWWTest

    n_splits = min(n_splits, min(len(a), len(b)) // 4 - 1)
    return ScoreBasedMWWTest(n_splits=n_splits, random_state=rng).test(a, b).pvalue


TESTS: dict[str, Callable] = {
    "adaptive": adaptive,
    "forward": partial(score_based, n_splits=9),
    "one_split": partial(score_based, n_splits=1),
    **RIVALS,
}
PANELS = {
    "main": problems.PROBLEMS,
    "open": natural.load_half("open"),
    "held_out": natural.load_half("held_out"),
    "published": published.PROBLEMS,
}
PROBLEMS = {name: draw for panel in PANELS.values() for name, draw in panel.items()}


def one_pvalue(problem: str, test: str, seed: list[int]) -> float:
    a, b = PROBLEMS[problem](np.random.default_rng(seed))
    if test in RIVALS and test != "per_column" and isinstance(a, pd.DataFrame):
        a, b = as_numbers(a, b)
    return TESTS[test](a, b, np.random.default_rng([*seed, 1]))


def pvalues(problem: str, test: str, args: argparse.Namespace) -> np.ndarray:
    """Run one cell of the table, or read it from the cache if it was run before."""
    stored = args.cache and args.cache / f"{test}-{problem}-{args.seed}-{args.runs}.npy"
    if stored and stored.exists():
        return np.load(stored)
    seeds = ([args.seed, zlib.crc32(problem.encode()), run] for run in range(args.runs))
    jobs = (delayed(one_pvalue)(problem, test, seed) for seed in seeds)
    cell = np.array(Parallel(n_jobs=args.n_jobs)(jobs))
    if stored:
        args.cache.mkdir(exist_ok=True)
        np.save(stored, cell)
    return cell


def print_table(names: list[str], tests: list[str], rates: np.ndarray) -> None:
    powers = rates[[name != "null" for name in names]]
    rows = dict(zip(names, rates, strict=True))
    if len(powers):
        rows["mean power"] = powers.mean(axis=0)
    rivals = powers[:, [test in RIVALS for test in tests]]
    if rivals.size:
        rows["worst gap to the best rival"] = (rivals.max(axis=1)[:, None] - powers).max(axis=0)
    print(",".join(["problem", *tests]))
    for name, row in rows.items():
        print(",".join([name, *(f"{rate:.2f}" for rate in row)]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panel", choices=PANELS, default="main")
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, help="in place of a panel")
    parser.add_argument("--tests", nargs="+", choices=TESTS, default=list(TESTS))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--n-jobs", type=int, default=-1)
    parser.add_argument("--cache", type=Path, help="a folder that keeps finished cells")
    args = parser.parse_args()
    names = args.problems or list(PANELS[args.panel])
    table = np.array([[pvalues(name, test, args) for test in args.tests] for name in names])
    for level in (0.05, 0.01):
        print(f"\nRejection rates at level {level}")
        print_table(names, args.tests, (table <= level).mean(axis=2))
