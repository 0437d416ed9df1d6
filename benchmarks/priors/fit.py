"""Choose the prior weights that give the most power on the evidence that record.py stored.

    python benchmarks/priors/fit.py FOLDER

It starts from equal weights. It fits on two thirds of the problems, and prints the power of the
present and the fitted weights on the others, by kind of change. Then it fits on all, and prints
the lines of the table in skhomog/_features/_choices.py.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
from scipy.special import expit

from skhomog._features._choices import PRIOR_WEIGHTS, PriorWeight
from skhomog._features._evidence import temper

NAMES = list(PRIOR_WEIGHTS)
# Power is a step function of the weights. A logistic curve of this width, in the log of the
# combined evidence, gives it a gradient.
SOFTNESS = 0.1
# The weight of a log barrier on each statistic's share, so that none falls to 0 only because no
# problem here needs it.
BARRIER_WEIGHT = 4e-5
LASSO_PENALTY = 4e-5  # on the log factor of each table property, so that most factors stay at 1
LOG_MAX_FACTOR = np.log(40)  # bounds a factor, which may rest on few problems
# A step moves a log weight by up to about the rate, so together they can cross the whole range of
# the weights.
N_STEPS, RATE = 100, 0.12


def load(folder):
    """Return each draw's problem, kind and table properties, then its shares and evidence.

    The last two are by statistic. The evidence is the share times a tempered 1 / p, under each
    labelling.
    """
    records = [pickle.loads(path.read_bytes()) for path in sorted(folder.glob("*.pickle"))]
    draws = [(j, kind, x) for j, (kind, own) in enumerate(records) for x in own]
    shares = np.zeros((len(draws), len(NAMES)), dtype=np.float32)
    evidence = np.zeros((*shares.shape, draws[0][2][2].shape[1]), dtype=np.float32)
    for line, (_, _, (_, statistics, neg_log_p, _)) in enumerate(draws):
        for (name, share), own in zip(statistics, neg_log_p.astype(np.float32), strict=True):
            if name in PRIOR_WEIGHTS:
                shares[line, NAMES.index(name)] += share
                evidence[line, NAMES.index(name)] += share * np.exp(temper(own))
    problems, kinds, properties = zip(*((j, kind, (1, *x[0])) for j, kind, x in draws), strict=True)
    return np.array(problems), np.array(kinds), np.array(properties, np.float32), shares, evidence


def combine(logs, properties, evidence):
    prior_weights = np.exp(properties @ logs.T)
    return prior_weights, (prior_weights[:, None] @ evidence)[:, 0]


def rejects(logs, properties, evidence):
    combined = combine(logs, properties, evidence)[1]
    return (combined >= combined[:, :1]).mean(axis=1) <= 0.05


def slope(logs, properties, shares, evidence):
    """Return the gradient of a smooth power: the observed evidence against the 5% line."""
    prior_weights, combined = combine(logs, properties, evidence)
    n, lines = combined.shape[1], np.arange(len(combined))[:, None]
    near = 1 + np.argsort(-combined[:, 1:], axis=1)[:, int(0.03 * n) : int(0.07 * n)]
    contrast = np.zeros_like(combined)
    contrast[:, 0], contrast[lines, near] = 1, -1 / near.shape[1]
    chances = expit((contrast * np.log(combined)).sum(axis=1) / SOFTNESS)
    moves = prior_weights * (evidence @ (contrast / combined)[..., None])[..., 0]
    moves *= (chances * (1 - chances) / SOFTNESS)[:, None]
    is_used, own = shares > 0, shares * prior_weights
    moves += BARRIER_WEIGHT * (is_used - own * (is_used.sum(axis=1) / own.sum(axis=1))[:, None])
    return moves.T @ properties / len(properties)


def fit(logs, *records):
    """Ascend by Adam's rule, shrinking the table properties' factors towards 1 at each step."""
    mean, square = np.zeros((2, *logs.shape), np.float32)
    for step in range(1, N_STEPS + 1):
        gradient = slope(logs, *records)
        mean, square = 0.8 * mean + 0.2 * gradient, 0.95 * square + 0.05 * gradient**2
        size = RATE / (np.sqrt(square / (1 - 0.95**step)) + 2 * LASSO_PENALTY)
        logs = logs + size * mean
        shrunk = np.maximum(np.abs(logs) - size * LASSO_PENALTY, 0) * np.sign(logs)
        logs[:, 1:] = shrunk[:, 1:].clip(-LOG_MAX_FACTOR, LOG_MAX_FACTOR)
    return logs


if __name__ == "__main__":
    problems, kinds, properties, shares, evidence = load(Path(sys.argv[1]))
    before = np.log([PRIOR_WEIGHTS[name] for name in NAMES], dtype=np.float32)
    start, is_seen = np.zeros_like(before), problems % 3 > 0
    after = fit(start, properties[is_seen], shares[is_seen], evidence[is_seen])
    outcomes = np.array(
        [rejects(x, properties[~is_seen], evidence[~is_seen]) for x in (before, after)]
    )
    for kind in np.unique(kinds):
        own = outcomes[:, kinds[~is_seen] == kind]
        print(f"{kind:<16}{own.shape[1]:>6} draws", own.mean(axis=1).round(2))
    print(f"{'all':<16}{outcomes.shape[1]:>6} draws", outcomes.mean(axis=1).round(3))
    for name, (usual, *factors) in zip(
        NAMES, np.exp(fit(start, properties, shares, evidence)), strict=True
    ):
        pairs = zip(PriorWeight._fields[1:], factors, strict=True)
        shown = "".join(f", {x}={float(f'{y:.2g}'):g}" for x, y in pairs if abs(np.log(y)) > 0.25)
        print(f'    "{name}": PriorWeight({float(f"{usual:.2g}"):g}{shown}),')
