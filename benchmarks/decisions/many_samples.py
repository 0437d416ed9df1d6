"""Measure compare_samples on many samples: its time, its false pairs and its power.

    python benchmarks/decisions/many_samples.py [samples_speed] [samples_pairs]

Each sample has 200 rows of 10 normal columns, unless a line says otherwise.
"""

import time

import numpy as np
import pandas as pd
from running import main, repeat

from skhomog import compare_samples

# Each gives a sample's rows, and its kind. Samples of one kind are alike.
CHANGES = {
    "None differs": lambda x, k, n: (x, 0),
    "One moved in a column": lambda x, k, n: (x + 0.5 * (k == 1) * np.eye(10)[0], k == 1),
    "One moved in all": lambda x, k, n: (x + 0.18 * (k == 1) * np.resize([1, -1], 10), k == 1),
    "One is wider in a column": lambda x, k, n: (x * (1 + 0.45 * (k == 1) * np.eye(10)[0]), k == 1),
    "One has a correlation": lambda x, k, n: (
        np.c_[np.where(k == 1, 0.5 * x[:, 1] + 0.75**0.5 * x[:, 0], x[:, 0]), x[:, 1:]],
        k == 1,
    ),
    "Two moved opposite ways": lambda x, k, n: (
        x + 0.3 * {0: -1, 1: 1}.get(k, 0) * np.eye(10)[0],
        min(k, 2),
    ),
    "Two clusters": lambda x, k, n: (x + 0.3 * (k % 2) * (np.arange(10) < 3), k % 2),
    "A trend": lambda x, k, n: (x + k / n * np.eye(10)[0], k),
}


def draw(rng, change, n_samples, n_rows=200):
    parts = [CHANGES[change](rng.normal(size=(n_rows, 10)), k, n_samples) for k in range(n_samples)]
    table = pd.DataFrame(np.vstack([rows for rows, _ in parts])).add_prefix("x")
    return table.assign(sample=np.repeat(range(n_samples), n_rows)), np.array([k for _, k in parts])


def speed(options):
    yield "Samples", "Rows each", "3 samples (s)", "30 samples (s)", "Ratio"
    rng = np.random.default_rng(options.seed)
    for n_rows in 200, 2000:
        for change in "None differs", "One moved in a column", "A trend":
            seconds = np.empty((options.runs, 2))
            for run, which in np.ndindex(seconds.shape):
                table = draw(rng, change, (3, 30)[which], n_rows)[0]
                start = time.perf_counter()
                compare_samples(table, by="sample", random_state=rng)
                seconds[run, which] = time.perf_counter() - start
            few, many = np.median(seconds, axis=0)
            yield change, f"{n_rows:,}", f"{few:.2f}", f"{many:.2f}", f"{many / few:.1f}"


def name_pairs(rng, change, n_samples):
    table, kinds = draw(rng, change, n_samples)
    report = compare_samples(table, by="sample", random_state=rng)
    is_named, is_alike = report.pairs.differs, kinds[report.pairs.a] == kinds[report.pairs.b]
    return report.reject, is_named[is_alike].any(), is_named[~is_alike].mean()


def pairs(options):
    yield "Samples", "Number", "Rejects", "Names a pair that is alike", "Share of the others named"
    for n_samples in 6, 30:
        for change in CHANGES:
            rates = repeat(name_pairs, options, change, n_samples).mean(axis=0)
            yield change, n_samples, *("" if np.isnan(x) else f"{x:.2f}" for x in rates)


if __name__ == "__main__":
    main(__doc__, {"samples_speed": (speed, 3), "samples_pairs": (pairs, 20)})
