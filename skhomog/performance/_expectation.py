"""Estimate a score on b from a's outcomes, if the outcome depends on the inputs as it did.

A model of the outcomes, learned on a, is averaged over b. Its residuals on a, weighted to stand for
b, then correct it, so that either the model or the weights may be wrong. That is the doubly robust
estimate, with cross-fitting: V. Chernozhukov and others (2018), "Double/debiased machine learning
for treatment and structural parameters", Econometrics Journal 21.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri, xlogy

from skhomog._data import Column, Encoded, Kind
from skhomog._diagnostics import NEGLIGIBLE_UNCOVERED
from skhomog._stats import effective_size, fit_logistic, fractional_ranks
from skhomog.performance._metrics import R2, MeanLoss, Metric, Outputs
from skhomog.ranking import BoostedTrees
from skhomog.weighting import (
    N_FOLDS,
    assign_folds,
    balance,
    find_uncovered,
    list_features,
    log_density_ratios,
)

MIN_ROWS = 30  # of each sample. On fewer, an approximate interval would mislead.
MAX_UNCOVERED = 0.5  # of b. Past it, an estimate would be mostly extrapolation.
_MAX_LEARNING_ROWS = 50_000  # of a, which bounds the time of each fit. All rows correct it.
_MAX_FEATURES = 60  # the most shifted ones, since only those can bias the estimate
_MAX_PRODUCTS = 4  # of those with the output: the weights' own, and the most shifted
_KNOTS = (-1.0, 0.0, 1.0)  # in standard deviations: where a curve may bend
_BEND_RIDGE = 30.0  # a prior precision, in rows
# Those of the columns' own effects and of their products, among which cross-validation chooses.
# The first choice is to trust the model's output alone.
_RIDGES = ((1e6, 1e6), (300.0, 1e6), (30.0, 1e6), (30.0, 30.0))
_PRODUCTS_COST = 3.0  # in log likelihood. They add much noise, so chance must not choose them.
_FREE = 1e-2  # the ridge of a term that is as good as unpenalised
_MAX_LOGIT = 8.0  # A chance of 0 or 1 is taken as about this far from even.
_RARE = 0.02  # Losses are scaled to this mean, where a logistic curve is nearly exponential.


class Expectation(NamedTuple):
    """The estimate, and arrays with a line for each row of a and then of b."""

    score: float
    influences: np.ndarray  # whose sum is the estimate's error, to first order
    row_variances: tuple[float, float]  # of a row of b's expected and actual part, as a shows
    uncovered: float
    effective_size: float
    forecasts: np.ndarray  # of the masses, by a model that did not learn from the row
    slopes: np.ndarray
    log_ratios: np.ndarray  # of b's density to a's


def contribute(slopes: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """Return each row's part in a score. A last slope with no mass is what the row adds anyway."""
    n_masses = masses.shape[1]
    return np.sum(slopes[:, :n_masses] * masses, axis=1) + slopes[:, n_masses:].sum(axis=1)


def expect(
    metric: Metric,
    outputs: Outputs,
    masses: np.ndarray,
    columns: list[Column],
    subjects: np.ndarray,
    rng: np.random.Generator,
    has_trees: bool = True,
) -> Expectation:
    """Estimate the score of the rows after a's, which are those that have ``masses``."""
    n_a, is_b = len(masses), np.arange(len(subjects)) >= len(masses)
    keys, folds = _list_keys(outputs), assign_folds(is_b, subjects, rng)
    encoded = _encode(columns, keys)
    features = list_features(encoded, is_b)[:, :_MAX_FEATURES]
    learn = partial(_learn_trees, rng) if has_trees else None
    log_ratios = log_density_ratios(encoded, features, [], is_b, folds, rng, learn)
    uncovered, is_covered = find_uncovered(log_ratios, is_b)
    # One wild ratio must not outweigh the sample, as in importance_weights.
    log_weights = log_ratios[:n_a].clip(max=np.log(n_a) / 2)

    shifted = np.column_stack([_standardise(log_ratios[:, None]), features])
    forecasts = _forecast(keys, shifted, masses, isinstance(metric, MeanLoss | R2), folds, rng)
    # A thin tail is extrapolated to. A larger part that a does not cover is left out.
    is_counted = is_b & is_covered if NEGLIGIBLE_UNCOVERED < uncovered <= MAX_UNCOVERED else is_b
    on_b = outputs.take(is_counted), forecasts[is_counted]
    slopes = metric.slopes(*on_b, outputs)
    parts = contribute(slopes, forecasts)
    residuals = contribute(slopes[:n_a], masses) - parts[:n_a]

    balanced = np.column_stack([_standardise(parts[:, None]), shifted])
    target = balanced[is_b & is_covered if is_covered[is_b].any() else ~is_b].mean(axis=0)
    weights = balance(log_weights, balanced[:n_a], target, len(np.unique(subjects[:n_a])) / n_a)
    in_a = weights * (residuals - weights @ residuals)
    in_b = ((parts - parts[is_counted].mean()) * is_counted / is_counted.sum())[is_b]
    # What the weights add to the plain mean is their noisy part. If chance explains it, it goes.
    added = (weights - 1 / n_a) * (residuals - residuals.mean())
    square, noise = added.sum() ** 2, np.sum(np.bincount(subjects[:n_a], added) ** 2)
    correction = residuals.mean() + added.sum() * square / (square + noise or 1)
    score = float(np.clip(metric.value(*on_b) + correction, *metric.bounds))
    influences = np.append(in_a, in_b)
    of_inputs = float(weights @ (parts[:n_a] - weights @ parts[:n_a]) ** 2)
    row_variances = of_inputs, of_inputs + float(weights @ residuals**2)
    return Expectation(
        score,
        influences,
        row_variances,
        uncovered,
        effective_size(weights),
        forecasts,
        slopes,
        log_ratios,
    )


def expect_loss(
    losses: np.ndarray, scores: np.ndarray, columns: list[Column], rng: np.random.Generator
) -> float | None:
    """Quickly estimate the mean loss of the rows after a's, unless a covers too few of them."""
    if min(len(losses), len(scores) - len(losses)) < MIN_ROWS:
        return None
    metric, outputs = MeanLoss(np.subtract), Outputs(scores, scores[:, None])
    found = expect(metric, outputs, losses[:, None], columns, np.arange(len(scores)), rng, False)
    return -found.score if found.uncovered <= MAX_UNCOVERED else None


def _list_keys(outputs: Outputs) -> np.ndarray:
    """Return the model's outputs on a scale where outcomes are nearly linear in them."""
    scores = outputs.scores[:, 1:] if outputs.scores.shape[1] == 2 else outputs.scores
    if outputs.has_chances:
        return _standardise(logit(scores).clip(-_MAX_LOGIT, _MAX_LOGIT))
    return _standardise(ndtri(np.transpose([fractional_ranks(each) for each in scores.T])))


def _standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0).clip(1e-9)


def _encode(columns: list[Column], keys: np.ndarray) -> Encoded:
    values = np.column_stack([keys, *(each.values for each in columns)])
    is_category = [False] * keys.shape[1] + [each.kind is Kind.CATEGORY for each in columns]
    return Encoded(values, np.array(is_category))


def _learn_trees(
    rng: np.random.Generator, rows: Encoded, is_b: np.ndarray
) -> Callable[[Encoded], np.ndarray]:
    trees = BoostedTrees(rows.categorical, int(rng.integers(2**31))).fit(rows.values, is_b)
    return lambda held: trees.decision_function(held.values)


def _forecast(
    keys: np.ndarray,
    features: np.ndarray,
    masses: np.ndarray,
    are_losses: bool,
    folds: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return each row's expected masses: the model's output, calibrated and adjusted by columns."""
    rows = rng.permutation(len(masses))[:_MAX_LEARNING_ROWS]
    if not np.ptp(masses, axis=0).any():
        return np.tile(masses[0], (len(keys), 1))
    if are_losses:  # Any further mass is the error itself, whose mean the weights will find.
        scale = max(masses[:, 0].mean() / _RARE, np.finfo(float).tiny)
        losses = scale * _regress(
            keys, 0, features, (masses[:, 0] / scale).clip(max=1), rows, folds
        )
        return np.column_stack([losses, np.tile(masses[:, 1:].mean(axis=0), (len(losses), 1))])
    if masses.shape[1] == 2:
        chances = _regress(keys, 0, features, masses[:, 1], rows, folds)
        return np.column_stack([1 - chances, chances])
    each = [_regress(keys, k, features, own, rows, folds) for k, own in enumerate(masses.T)]
    return np.transpose(each / np.sum(each, axis=0))


def _regress(
    keys: np.ndarray,
    place: int,
    features: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    folds: np.ndarray,
) -> np.ndarray:
    """Cross-fit a logistic curve to outcomes from 0 to 1, with the ridge that predicts best."""
    key, others = keys[:, place], np.delete(keys, place, axis=1)
    bends = (key[:, None] - _KNOTS).clip(0)
    # A column may also change how far the output can be trusted.
    products = key[:, None] * features[:, :_MAX_PRODUCTS]
    basis = np.column_stack([np.ones(len(key)), key, bends, others, features, products])
    # A share varies less than a flag does, and a ridge counts in units of that variance.
    dispersion = max(y.var(), 1e-12) / max(y.mean() * (1 - y.mean()), 1e-12)
    fits = []
    widths = 2, len(_KNOTS), others.shape[1] + features.shape[1], products.shape[1]
    for own in _RIDGES:
        ridges = dispersion * np.repeat([_FREE, _BEND_RIDGE, *own], widths)
        learned = (rows[folds[rows] != fold] for fold in range(N_FOLDS))
        slopes = np.array([fit_logistic(basis[x], y[x], ridges) for x in learned])
        chances = expit(np.sum(basis[rows] * slopes[folds[rows]], axis=1)).clip(1e-12, 1 - 1e-12)
        fit = np.sum(xlogy(y[rows], chances) + xlogy(1 - y[rows], 1 - chances)) / dispersion
        fits.append((fit - _PRODUCTS_COST * (own == _RIDGES[-1]), slopes))
    slopes = max(fits, key=lambda each: each[0])[1]
    return expit(np.take_along_axis(basis @ slopes.T, folds[:, None], axis=1)[:, 0]).clip(1e-12)
