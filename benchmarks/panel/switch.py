"""Print the power of AdaptiveTest on each side of 2,500 rows, where it starts to bin them.

The smaller data set is the larger less one row of each sample, so the comparison is paired.
"""

import argparse

import numpy as np
import problems
from joblib import Parallel, delayed

from skhomog import AdaptiveTest

N = 1251


def shift(rng):
    a, b = rng.normal(size=(2, N, 5))
    return a, b + 0.065 * rng.choice([-1, 1], 5)


def interaction(rng):
    a, b = rng.normal(size=(2, N, 5))
    b[:, 1] = 0.14 * b[:, 0] + 0.99 * b[:, 1]
    return a, b


def cluster(rng):
    a, b = rng.normal(size=(2, N, 5))
    b[:25] = 0.7 + 0.2 * b[:25]
    return a, b


def ripples(rng):
    return problems.ripples(rng, N, amplitude=0.42)


def rejections(problem, seed):
    a, b = problem(np.random.default_rng(seed))
    return [AdaptiveTest(random_state=seed).test(a[:n], b[:n]).reject for n in (N - 1, N)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--n-jobs", type=int, default=-1)
    args = parser.parse_args()
    print(f"problem,{2 * N - 2} rows,{2 * N} rows")
    for problem in (shift, interaction, cluster, ripples):
        jobs = (delayed(rejections)(problem, seed) for seed in range(args.runs))
        below, above = np.mean(Parallel(n_jobs=args.n_jobs)(jobs), axis=0)
        print(f"{problem.__name__},{below:.2f},{above:.2f}", flush=True)
