"""Time one simulation on one worker and on two.

    python benchmarks/simulation_speed.py [--seconds 30]

It needs two idle cores. The first two-worker timing includes starting the workers.
"""

import argparse
import math
import time
from functools import partial

import numpy as np

from skhomog import ScoreBasedMWWTest, TreeRank, estimate_power
from skhomog.datasets import sample_truncated_gaussians

N_TRIAL_RUNS = 64


def timed(n_runs, n_jobs):
    test, sampler = ScoreBasedMWWTest(TreeRank()), partial(sample_truncated_gaussians, 2500)
    start = time.perf_counter()
    result = estimate_power(test, sampler, n_runs=n_runs, n_jobs=n_jobs, random_state=0)
    return time.perf_counter() - start, result.pvalues


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=30, help="the time for one worker")
    seconds = parser.parse_args().seconds

    timed(1, n_jobs=1)  # Late imports must not count towards the cost of a run.
    trial, _ = timed(N_TRIAL_RUNS, n_jobs=1)
    n_runs = math.ceil(seconds / trial * N_TRIAL_RUNS)
    alone, expected = timed(n_runs, n_jobs=1)
    print(f"{n_runs} runs, one worker: {alone:.1f} s")
    for workers in ("two new workers", "two running workers"):
        shared, pvalues = timed(n_runs, n_jobs=2)
        np.testing.assert_array_equal(pvalues, expected)
        print(f"{workers}: {shared:.1f} s, {alone / shared:.2f} times as fast, same p-values")


if __name__ == "__main__":
    main()
