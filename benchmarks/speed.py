"""Print the speed of the metrics and the tests, as a ratio to a peer in the same run."""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from skhomog import AdaptiveTest, ScoreBasedMWWTest, rank_auc_score
from skhomog.stats import mww_test

sys.path.insert(0, str(Path(__file__).parent / "panel"))
from rivals import boosted_c2st, mmd_fuse

rng = np.random.default_rng(0)


def seconds(*tasks: Callable, repeats: int) -> np.ndarray:
    """Return each task's median time, taking turns so that a slow spell hits them alike."""
    times = np.empty((repeats, len(tasks)))
    for repeat, task in np.ndindex(times.shape):
        start = time.perf_counter()
        tasks[task]()
        times[repeat, task] = time.perf_counter() - start
    return np.median(times, axis=0)


def compare(name: str, ours: Callable, peer: Callable, repeats: int = 3) -> None:
    own, other = seconds(ours, peer, repeats=repeats)
    print(f'"{name}",{own:.3g} s,{other:.3g} s,{own / other:.3g}', flush=True)


def samples(n: int, d: int) -> np.ndarray:
    """Draw a true null, on which the boosted rival stops earliest."""
    return rng.normal(size=(2, n, d))


def adaptive(a: np.ndarray, b: np.ndarray) -> Callable:
    return lambda: AdaptiveTest(random_state=0).test(a, b)


def by_hand(X: np.ndarray, y: np.ndarray) -> float:
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, stratify=y)
    scores = LogisticRegression().fit(X_train, y_train).decision_function(X_test)
    return mannwhitneyu(scores[y_test == 1], scores[y_test == 0], alternative="greater").pvalue


def core() -> None:
    y, scores = rng.integers(0, 2, 10**6), rng.normal(size=10**6)
    name = "rank_auc_score to roc_auc_score, 1,000,000 scores"
    compare(name, lambda: rank_auc_score(y, scores), lambda: roc_auc_score(y, scores), 9)
    a, b = rng.normal(size=(2, 400))
    compare(
        "mww_test to SciPy's exact method, 400 a side",
        lambda: mww_test(positive=a, negative=b),
        lambda: mannwhitneyu(a, b, alternative="greater", method="exact"),
        repeats=1,  # SciPy caches its table for the last sizes it saw.
    )
    X, y_short = rng.normal(size=(100_000, 20)), y[:100_000]
    test = ScoreBasedMWWTest(LogisticRegression())
    name = "ScoreBasedMWWTest to the same by hand, 100,000 rows"
    compare(name, lambda: test.fit(X, y_short), lambda: by_hand(X, y_short), repeats=31)


def small() -> None:
    a, b = samples(1000, 10)
    name = "AdaptiveTest to mmd_fuse, 1,000 x 10"
    compare(name, adaptive(a, b), lambda: mmd_fuse(a, b, rng))
    a, b = samples(100, 10_000)
    name = "AdaptiveTest to mmd_fuse, 100 x 10,000"
    compare(name, adaptive(a, b), lambda: mmd_fuse(a, b, rng), repeats=5)


def hyppo() -> None:
    from hyppo.ksample import MMD

    a, b = samples(1000, 10)
    MMD().test(a, b)  # Compiles.
    compare("AdaptiveTest to hyppo's MMD, 1,000 x 10", adaptive(a, b), lambda: MMD().test(a, b))


def compressed() -> None:
    from goodpoints.ctt import ctt

    a, b = samples(131_072, 20)
    name = "AdaptiveTest to goodpoints' ctt with g=2, 131,072 x 20"
    bandwidth = np.sqrt(2 * a.shape[1])  # The typical distance between rows.
    compare(name, adaptive(a, b), lambda: ctt(a, b, g=2, lam=bandwidth), repeats=5)


def threads() -> None:
    a, b = samples(500_000, 20)
    two, one = (partial(AdaptiveTest(n_jobs=n, random_state=0).test, a, b) for n in (2, 1))
    compare("AdaptiveTest with n_jobs=2 to n_jobs=1, 500,000 x 20", two, one)


def large() -> None:
    a, b = samples(100_000, 20)
    name = "AdaptiveTest to boosted_c2st, 100,000 x 20"
    compare(name, adaptive(a, b), lambda: boosted_c2st(a, b, rng))
    name = "AdaptiveTest at 1,000,000 x 20 to 100,000 x 20"
    compare(name, adaptive(*samples(10**6, 20)), adaptive(a, b), repeats=1)


def memory() -> None:
    a, b = samples(10**6, 20)
    adaptive(a, b)()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6  # Linux counts KiB.
    allowed = 4 * (a.nbytes + b.nbytes) / 1e6 + 500
    name = "Peak memory of the process at 1,000,000 x 20 to 4 inputs plus 500 MB"
    print(f'"{name}",{peak:.0f} MB,{allowed:.0f} MB,{peak / allowed:.2g}')


PARTS = {part.__name__: part for part in (core, small, hyppo, compressed, threads, large, memory)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="all of them by default")
    if part := parser.parse_args().part:
        PARTS[part]()
    else:
        print("Comparison,Ours,Peer,Ratio", flush=True)
        for part in PARTS:  # A process each, so that peak memory is that part's own.
            subprocess.run([sys.executable, __file__, part], check=True)
