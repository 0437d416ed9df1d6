"""Measure power under pairs, in time and for five samples, each beside a peer on the same draws.

    python benchmarks/designs/power.py pairs time samples [--runs 300]

Each study writes results/design_power_<study>.csv. That of samples needs hyppo.
"""

import argparse
import csv
import runpy
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from nulls import autoregression
from scipy.stats import wilcoxon

from skhomog import AdaptiveTest

BENCHMARKS = Path(__file__).parents[1]
PROBLEMS = runpy.run_path(str(BENCHMARKS / "panel" / "problems.py"))["PROBLEMS"]


def paired(n, shift, rng):
    """Subjects vary five times as much as the noise, and one column of five moves."""
    a, b = 5 * rng.normal(size=(n, 5)) + rng.normal(size=(2, n, 5))
    b[:, 0] += shift
    ours = AdaptiveTest(random_state=rng).test(a, b, groups=(np.arange(n),) * 2).pvalue
    return ours, 5 * wilcoxon(b - a).pvalue.min()


def in_time(process, keep, drop, shift, rng):
    """The peer is our test on blocks that were chosen with knowledge of the process."""
    a, b = np.split(process(rng), 2)
    b[:, 0] += shift
    times = np.arange(len(a))
    ours = AdaptiveTest(random_state=rng).test(a, b, time=(times, times + len(a))).pvalue
    n_blocks = len(a) // (keep + drop)
    kept = times[(times % (keep + drop) < keep) & (times < n_blocks * (keep + drop))]
    blocks = kept // (keep + drop)
    peer = AdaptiveTest(random_state=rng).test(a[kept], b[kept], groups=(blocks, blocks + n_blocks))
    return ours, peer.pvalue


def slow_under_noise(rng):
    return 0.4 * autoregression(rng, 6000, 3, 0.95) + rng.normal(size=(6000, 3))


def daily_cycle(rng):
    wave = np.sin(2 * np.pi * (np.arange(1920) / 24 + rng.random()))
    return 2 * wave[:, None] + autoregression(rng, 1920, 3, 0.3)


def five_samples(problem, n_changed, rng):
    """Some samples are drawn as the problem's b, and the others as its a, with up to 200 rows."""
    from hyppo.ksample import KSample

    samples = [PROBLEMS[problem](rng)[sample < n_changed][:200] for sample in range(5)]
    labels = np.repeat(np.arange(5), list(map(len, samples)))
    ours = AdaptiveTest(random_state=rng).fit(np.vstack(samples), labels).pvalue_
    seed = int(rng.integers(2**31))
    return ours, KSample("Dcorr").test(*samples, reps=39, auto=False, random_state=seed).pvalue


KINDS = [name for name in PROBLEMS if name != "null"]
# A series whose memory is g gets blocks of 6g and gaps of 2g; a cycle gets whole days.
STUDIES = {
    "pairs": (
        "Signed ranks with Bonferroni",
        {
            f"{n} pairs, shift {shift}": partial(paired, n, shift)
            for n, shift in ((15, 1.3), (30, 0.8), (60, 0.6), (200, 0.3))
        },
    ),
    "time": (
        "Known blocks",
        {
            "Autoregression at 0.5, shift 0.25": partial(
                in_time, partial(autoregression, n_rows=2400, n_columns=3, r=0.5), 12, 4, 0.25
            ),
            "Autoregression at 0.8, shift 0.5": partial(
                in_time, partial(autoregression, n_rows=2400, n_columns=3, r=0.8), 30, 10, 0.5
            ),
            "Slow component, shift 0.3": partial(in_time, slow_under_noise, 102, 34, 0.3),
            "Daily cycle, shift 0.25": partial(in_time, daily_cycle, 24, 0, 0.25),
        },
    ),
    "samples": ("hyppo KSample", {kind: partial(five_samples, kind, 2) for kind in KINDS}),
}


def run_once(trial, seed):
    with warnings.catch_warnings(action="ignore"):
        return trial(np.random.default_rng(seed))


def measure(study, args):
    peer, trials = STUDIES[study]
    yield "Problem", "AdaptiveTest", peer
    rates = []
    for place, (name, trial) in enumerate(trials.items()):
        jobs = (delayed(run_once)(trial, [args.seed, place, run]) for run in range(args.runs))
        rates.append(np.mean(np.array(Parallel(args.n_jobs)(jobs)) <= 0.05, axis=0))
        yield name, *(f"{rate:.2f}" for rate in rates[-1])
    yield "mean", *(f"{rate:.2f}" for rate in np.mean(rates, axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="+", choices=STUDIES)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--n-jobs", type=int, default=-1)
    args = parser.parse_args()
    for study in args.studies:
        with (BENCHMARKS / "results" / f"design_power_{study}.csv").open("w") as file:
            for row in measure(study, args):
                print(*row, sep=" | ", flush=True)
                csv.writer(file, lineterminator="\n").writerow(row)
