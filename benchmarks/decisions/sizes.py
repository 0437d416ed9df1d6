"""Check sample_size where the true size is known, and on the package's own tests.

    python benchmarks/decisions/sizes.py [sample_size_known] [sample_size_tests]

Each part writes a file in results/. The first searches on power curves that are given by formulas,
so that a run is a coin's toss. The second measures the power at the size that was found.
"""

import math
from functools import partial

import numpy as np
from running import main, repeat
from scipy.optimize import brentq
from scipy.stats import chi2, ncx2, norm

from skhomog import AdaptiveTest, LDAStudentTest, MMDTest, estimate_power, sample_size
from skhomog.datasets import sample_shifted_gaussians, sample_truncated_gaussians
from skhomog.simulation._crossing import find_crossing, search_crossing

CURVES = {
    "a z-test": (lambda n: norm.sf(norm.isf(0.05) - 0.2 * n**0.5), 0.8),
    "the same, at 50%": (lambda n: norm.sf(norm.isf(0.05) - 0.2 * n**0.5), 0.5),
    "the same, at 95%": (lambda n: norm.sf(norm.isf(0.05) - 0.2 * n**0.5), 0.95),
    "a chi-square test of 20 means": (lambda n: ncx2.sf(chi2.isf(0.05, 20), 20, n / 100), 0.8),
    "one rare row shows it": (lambda n: 1 - 0.95 * math.exp(-n / 300), 0.8),
    "a rise within 20 rows": (lambda n: norm.cdf((n - 100) / 4), 0.8),
    "power that levels off at 90%": (lambda n: 0.9 - 0.85 * math.exp(-n / 200), 0.8),
}
TESTS = {
    "AdaptiveTest": (AdaptiveTest(n_permutations=99), partial(sample_shifted_gaussians, shift=0.5)),
    "MMDTest": (MMDTest(n_permutations=99), partial(sample_shifted_gaussians, shift=0.5)),
    "LDAStudentTest": (LDAStudentTest(), partial(sample_truncated_gaussians, example=3)),
}


def search(rng, name):
    curve, power = CURVES[name]
    trials = search_crossing(lambda n, count: rng.binomial(count, curve(n)), power, 20, 10**5, 600)
    return np.ceil(find_crossing(trials, power))


def known(options):
    yield "Power curve", "True size", "Median error", "Interval holds it", "Its median ends"
    for name, (curve, power) in CURVES.items():
        truth = math.ceil(brentq(lambda n, f, p: f(n) - p, 1, 10**5, (curve, power)))
        sizes, lows, highs = repeat(search, options, name).T
        yield (
            name,
            f"{truth:,}",
            f"{np.median(abs(sizes / truth - 1)):.1%}",
            f"{np.mean((lows <= truth) & (truth <= highs)):.2f}",
            f"{np.median(lows):,.0f} to {np.median(highs):,.0f}",
        )


def tests(options):
    yield "Test", "Size for 80%", "Its interval", "Power there, on fresh runs"
    for name, (test, sampler) in TESTS.items():
        found = sample_size(test, sampler, n_jobs=options.n_jobs, random_state=options.seed)
        fresh = estimate_power(
            test,
            partial(sampler, found.size),
            n_runs=options.runs,
            n_jobs=options.n_jobs,
            random_state=options.seed + 1,
        )
        yield name, f"{found.size:,}", "{:,} to {:,}".format(*found.interval()), f"{fresh.rate:.2f}"


if __name__ == "__main__":
    main(__doc__, {"sample_size_known": (known, 400), "sample_size_tests": (tests, 1000)})
