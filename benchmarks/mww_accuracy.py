"""Compare mww_test with a slow exact count, on random tied and untied samples."""

import argparse
import time

import numpy as np
from scipy.special import comb

from skhomog.stats import mww_test


def exact_tail(positives: np.ndarray, negatives: np.ndarray) -> float:
    """Build the whole law of twice U, one tie at a time."""
    if positives.sum() > negatives.sum():
        positives, negatives = negatives[::-1], positives[::-1]
    n, m = positives.sum(), negatives.sum()
    laws, seen = {0: np.ones(1)}, 0
    for size in positives + negatives:
        grown: dict[int, np.ndarray] = {}
        for before, law in laws.items():
            for added in range(max(0, seen + size - m - before), min(size, n - before) + 1):
                now = before + added
                if now not in grown:
                    grown[now] = np.zeros(2 * now * (seen + size - now) + 1)
                gain = added * (2 * (seen - before) + size - added)
                grown[now][gain : gain + len(law)] += comb(size, added) * law
        laws, seen = grown, seen + size
    observed = positives @ (2 * np.cumsum(negatives) - negatives)
    return laws[n][observed:].sum() / laws[n].sum()


def draw_case(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    sizes = [(2, 3000), (5, 2500), (12, 900), (30, 500), (70, 70), (110, 120), (200, 40)]
    n, m = sizes[rng.integers(len(sizes))]
    n_categories = rng.choice([2, 3, 4, 6, 10, 30, 100, 100_000])
    shares = rng.dirichlet(np.full(n_categories, rng.choice([0.3, 3, 300])))
    if rng.random() < 0.3:
        shares[rng.choice([0, n_categories // 2, -1])] += rng.choice([1, 10, 50])
    shares /= shares.sum()
    tilted = shares * np.exp(rng.choice([0, 0.5, 1, 3, 10, 40]) * np.cumsum(shares))
    counts = np.array([rng.multinomial(n, tilted / tilted.sum()), rng.multinomial(m, shares)])
    return tuple(counts[:, counts.any(axis=0)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    errors, seconds = [], []
    for _ in range(args.cases):
        case = draw_case(rng)
        positive, negative = (np.repeat(np.arange(len(counts)), counts) for counts in case)
        start = time.process_time()
        pvalue = mww_test(positive=positive, negative=negative).pvalue
        seconds.append(time.process_time() - start)
        errors.append(pvalue / exact_tail(*case) - 1)
    print(f"Relative error over {args.cases} cases: {min(errors):.1e} to {max(errors):.1e}")
    print(f"Slowest case: {max(seconds):.2f} s")
