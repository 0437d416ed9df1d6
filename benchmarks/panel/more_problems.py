"""A second panel: real tables, counts, binary columns, interactions and wide tables.

Where several means move, their signs are random, so that no test gains from their agreeing.
"""

from functools import cache

import numpy as np
from problems import Rng, Samples
from sklearn import datasets


@cache
def _table(name: str) -> np.ndarray:
    return getattr(datasets, f"load_{name}")().data


def _halves(name: str, rng: Rng, n: int) -> Samples:
    rows = rng.permutation(_table(name))
    return rows[:n], rows[n : 2 * n]


def _signs(rng: Rng, size: int) -> np.ndarray:
    return rng.choice([-1, 1], size)


def _tilted(rng: Rng, n: int, d: int, tilt) -> Samples:
    """Draw normal rows, and keep a row for the second sample with chance (1 + tilt) / 2."""
    rows = rng.normal(size=(4 * n, d))
    return rng.normal(size=(n, d)), rows[2 * rng.random(4 * n) < 1 + tilt(rows)][:n]


def cancer_selection(rng: Rng) -> Samples:
    """Tumours with a rough texture are more often in the second sample."""
    rows = rng.permutation(_table("breast_cancer"))[:300]
    order = np.argsort(rows[:, 1] / rows[:, 1].std() + 4 * rng.normal(size=300))
    return rows[order[:150]], rows[order[150:]]


def cancer_noise(rng: Rng) -> Samples:
    """Every measurement gains a little noise."""
    a, b = _halves("breast_cancer", rng, 100)
    return a, b + 0.025 * b.std(axis=0) * rng.normal(size=b.shape)


def diabetes_shuffled(rng: Rng) -> Samples:
    """One column is shuffled in a sixth of the rows, as a faulty join would do."""
    a, b = _halves("diabetes", rng, 200)
    b[:33, 7] = rng.permutation(b[:33, 7])
    return a, b


def digits_prior(rng: Rng) -> Samples:
    """One digit becomes twice as common."""
    X, digit = _table("digits"), _digit_labels()
    order = rng.permutation(len(X))
    rest = order[250:]
    kept = (digit[rest] == 3) | (rng.random(len(rest)) < 0.4)
    return X[order[:250]], X[rest[kept][:250]]


@cache
def _digit_labels() -> np.ndarray:
    return datasets.load_digits().target


def counts(rng: Rng) -> Samples:
    """Five of twenty Poisson rates move."""
    rates = np.geomspace(0.2, 20, 20)
    moved = rates + 0.18 * np.sqrt(rates) * _signs(rng, 20) * (np.arange(20) % 4 == 0)
    return rng.poisson(rates, (250, 20)) * 1.0, rng.poisson(moved, (250, 20)) * 1.0


def overdispersion(rng: Rng) -> Samples:
    """Three of ten counts spread more around the same mean."""
    rates = np.full((250, 10), 3.0)
    rates[:, :3] = rng.gamma(8, 3 / 8, (250, 3))
    return rng.poisson(3, (250, 10)) * 1.0, rng.poisson(rates) * 1.0


def binary_flags(rng: Rng) -> Samples:
    """Two of forty flags become more common."""
    rates = np.linspace(0.05, 0.5, 40)
    moved = rates + 0.1 * np.isin(np.arange(40), [3, 12])
    return (rng.random((300, 40)) < rates) * 1.0, (rng.random((300, 40)) < moved) * 1.0


def parity(rng: Rng) -> Samples:
    """Three of twelve flags agree in parity more often; every pair is unchanged."""
    a, b = _tilted(rng, 300, 12, lambda x: 0.35 * np.sign(x[:, :3].prod(axis=1)))
    return (a > 0) * 1.0, (b > 0) * 1.0


def xor(rng: Rng) -> Samples:
    """Two of thirty columns agree in sign more often."""
    return _tilted(rng, 300, 30, lambda x: 0.45 * np.sign(x[:, 0] * x[:, 1]))


def funnel(rng: Rng) -> Samples:
    """The spread of one column comes to depend on another."""
    a, b = rng.normal(size=(2, 300, 8))
    b[:, 1] *= np.exp(0.25 * b[:, 0] - 0.0625)
    return a, b


def mixed_signs(rng: Rng) -> Samples:
    """Every mean moves a little, some up and some down."""
    a, b = rng.normal(size=(2, 200, 15))
    return a, b + 0.11 * _signs(rng, 15)


def outliers(rng: Rng) -> Samples:
    """Three per cent of the rows are far out."""
    a, b = rng.normal(size=(2, 300, 8))
    b[:9] *= 3
    return a, b


def wide_sparse(rng: Rng) -> Samples:
    """Five of 2,000 means move, at 40 rows a side."""
    a, b = rng.normal(size=(2, 40, 2000))
    b[:, :5] += 0.85 * _signs(rng, 5)
    return a, b


def wide_dense(rng: Rng) -> Samples:
    """All of 1,000 means move under five shared factors, at 50 rows a side."""
    a, b = rng.normal(size=(2, 50, 1000)) + rng.normal(size=(2, 50, 5)) @ (
        0.3 * rng.normal(size=(5, 1000))
    )
    return a, b + 0.075 * _signs(rng, 1000)


def wide_factor(rng: Rng) -> Samples:
    """Forty of 500 columns come to share a factor, at 60 rows a side."""
    a, b = rng.normal(size=(2, 60, 500))
    b[:, :40] = 0.9 * b[:, :40] + 0.19**0.5 * rng.normal(size=(60, 1)) * _signs(rng, 40)
    return a, b


PROBLEMS = {
    problem.__name__: problem
    for problem in (
        cancer_selection, cancer_noise, diabetes_shuffled, digits_prior, counts, overdispersion,
        binary_flags, parity, xor, funnel, mixed_signs, outliers, wide_sparse, wide_dense,
        wide_factor,
    )
}  # fmt: skip
