"""The nulls that the approximate designs were tuned on. Their rates flatter the designs.

Each function takes a generator and returns two samples and the arguments of the design.
"""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit


def autoregression(rng, n_rows, n_columns, r):
    """A stationary series of variance 1."""
    noise = rng.normal(size=(n_rows + 500, n_columns))
    return lfilter([np.sqrt(1 - r**2)], [1, -r], noise, axis=0)[500:]


def halves(series):
    return *np.split(series, 2), {"time": tuple(np.split(np.arange(len(series)), 2))}


def lognormal_weights(rng):
    return *rng.normal(size=(2, 300, 4)), {"weights": tuple(rng.lognormal(size=(2, 300)))}


def tilted(rng):
    def draw(n, mean):
        x = rng.normal(mean, 1, n)
        others = rng.exponential(size=n) * np.exp(x / 2), rng.poisson(np.exp(x - 2))
        return np.column_stack([x, *others, rng.normal(size=n)])

    a, b = draw(1000, 0), draw(300, 0.7)
    return a, b, {"weights": (np.ones(1000), np.exp(-0.7 * b[:, 0]))}


def confounded(rng, log_odds, outcome, n=800):
    z = rng.normal(size=(n, 5))
    table = np.column_stack([z, outcome(z, rng.normal(size=n))])
    is_b = rng.random(n) < expit(log_odds(z))
    return table[~is_b], table[is_b], {"given": list(range(5))}


def smooth(rng):
    def curve(z):
        return z[:, 0] + np.sin(2 * z[:, 1]) + z[:, 2] * z[:, 3] / 2

    return confounded(rng, curve, lambda z, noise: curve(z) + noise)


def pocket(rng):
    def inside(z):
        return (z[:, :3] > 0).all(axis=1)

    return confounded(rng, lambda z: 2 * inside(z) - 0.3, lambda z, noise: 2 * inside(z) + noise)


def uneven_noise(rng):
    return confounded(
        rng, lambda z: z[:, 0], lambda z, noise: z[:, 1] + np.exp(z[:, 0] / 2) * noise
    )


def slow(rng):
    return halves(0.3 * autoregression(rng, 2400, 2, 0.98) + rng.normal(size=(2400, 2)))


def cycle(rng):
    wave = np.sin(2 * np.pi * (np.arange(1500) / 24 + rng.random()))
    return halves(2 * wave[:, None] + autoregression(rng, 1500, 2, 0.3))


NULLS = {
    "weights: lognormal": lognormal_weights,
    "weights: tilted": tilted,
    "given: smooth": smooth,
    "given: pocket": pocket,
    "given: uneven noise": uneven_noise,
    "time: autoregression": lambda rng: halves(autoregression(rng, 2400, 3, 0.8)),
    "time: faint memory": lambda rng: halves(autoregression(rng, 600, 5, 0.12)),
    "time: slow": slow,
    "time: cycle": cycle,
}
