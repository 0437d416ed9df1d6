"""Forecast each period of each series from the calm periods before it.

A forecast is an exponentially weighted mean, with or without an offset for the phase of a cycle.
Each series takes the one that has missed least, so a wandering column is followed closely and a
steady one is averaged.
"""

from typing import NamedTuple

import numpy as np

_RATES = np.array([0.03, 0.12, 0.4, 0.9])  # the newest period's weight, from a mean to a copy
_RESTART = 1e3  # An accepted period so outweighs the earlier ones, which are as good as forgotten.
_LEAST_WEIGHT = 1e-20  # keeps a total above 0, however long nothing has taught
_CYCLES = (*range(2, 32), 52)  # every length up to a month of days, and a year of weeks
_MIN_CYCLES = 2  # before a phase has another period to learn from
# In the log of the squared misses, a cycle must gain this much, and each faster rate the other.
# Otherwise chance would choose them, and they follow a small fault more readily.
_CYCLE_COST, _RATE_COST = 0.15, 0.03
_N_UNHEARD = 3  # The newest periods have no say in the choice, or a change would choose its excuse.
_MIN_CHOICE = 3  # With fewer misses to choose by, the middle rate is taken.


class Forecast(NamedTuple):
    """Arrays with a line for each series, and a value for each period."""

    expected: np.ndarray
    level: np.ndarray  # without the cycle


def forecast(
    values: np.ndarray,
    weights: np.ndarray,
    restarts: np.ndarray,
    steps: np.ndarray,
    groups: np.ndarray,
    floors: np.ndarray,
) -> Forecast:
    """Return what was expected of each period.

    Parameters
    ----------
    values, weights : ndarray of shape (n_series, n_periods)
        A period with a weight of 0 teaches nothing.
    restarts : ndarray of shape (n_series, n_periods)
        Marks each period from which a change was accepted.
    steps : ndarray of shape (n_periods,)
        The periods' places in time.
    groups : ndarray of shape (n_series,)
        A number that the series of one column share, so that they help each other to choose.
    floors : ndarray of shape (n_series,)
        A miss that is too small to tell forecasts apart.
    """
    # From here on the periods come first, then the rates, and then the series.
    values, weights = (x.T.astype(np.float32, order="C") for x in (values, weights))
    values[weights == 0] = 0
    levels = _smooth(values, weights, restarts.T)
    has_level = np.zeros(values.shape, dtype=bool)
    has_level[1:] = np.logical_or.accumulate(weights[:-1] > 0)
    counts, errors = weights * (has_level & ~restarts.T), values[:, None] - levels
    members = _find_phases(errors[:, 1] * np.sqrt(counts), floors, steps)
    offsets = _sum_others(errors * counts[:, None], members)
    offsets /= _sum_others(counts, members).clip(1e-9)[:, None]

    heard = counts[: len(steps) - min(_N_UNHEARD, len(steps) // 4)]
    missed = np.concatenate([errors, errors - offsets], axis=1)[: len(heard)]
    squares = np.einsum("tfs,tfs,ts->fs", missed, missed, heard) / heard.sum(axis=0).clip(1e-9)
    has_choice = np.count_nonzero(heard, axis=0) >= _MIN_CHOICE
    has_cycle, rates = _choose(np.log(squares + floors**2).T, groups, has_choice)
    chosen = slice(None), rates, np.arange(len(rates))
    level = np.where(has_level, levels[chosen], np.nan)
    return Forecast((level + has_cycle * offsets[chosen]).T, level.T)


def _smooth(values: np.ndarray, weights: np.ndarray, restarts: np.ndarray) -> np.ndarray:
    """Return, at each rate, the weighted mean of the values before each period."""
    levels = np.zeros((len(values), len(_RATES), values.shape[1]), dtype=np.float32)
    totals, decays = np.zeros_like(levels[0]), np.full_like(levels[0], 1 - _RATES[:, None])
    restarted = set(np.flatnonzero(restarts.any(axis=1)))
    for t in range(len(values) - 1):
        if t in restarted:
            totals[:, restarts[t]] /= _RESTART
        totals *= decays
        totals += weights[t] + _LEAST_WEIGHT
        levels[t + 1] = levels[t] + (values[t] - levels[t]) * (weights[t] / totals)
    return levels


def _find_phases(errors: np.ndarray, floors: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Mark each period's phase, in the cycle that the errors show most."""
    lengths = np.array([each for each in _CYCLES if _MIN_CYCLES * each <= len(steps)])
    if not len(lengths):
        return np.zeros((0, len(steps)), dtype=np.float32)
    cycles = np.repeat(np.arange(len(lengths)), lengths)
    phases = np.arange(len(cycles)) - (lengths.cumsum() - lengths)[cycles]
    members = ((steps % lengths[:, None])[cycles] == phases[:, None]).astype(np.float32)
    scaled = errors / np.hypot(np.sqrt(np.mean(errors**2, axis=0)), floors, dtype=np.float32)
    # The errors' products within phases, over their spread: a cycle's multiple has fewer pairs.
    is_in_cycle = (cycles == np.arange(len(lengths))[:, None]).astype(np.float32)
    sums = members @ scaled
    products = is_in_cycle @ np.square(sums, out=sums) - ~np.isnan(steps) @ scaled**2
    n_pairs = is_in_cycle @ (members.sum(axis=1) * (members.sum(axis=1) - 1))
    return members[cycles == np.argmax(np.sum(products.clip(0) ** 2, axis=1) / n_pairs.clip(1))]


def _sum_others(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Sum the other periods of each one's phase, so that its miss is as honest as the newest's."""
    flat = values.reshape(len(values), -1)
    sums = members.T @ (members @ flat)
    np.subtract(sums, flat, out=sums, where=members.T.any(axis=1, keepdims=True))
    return sums.reshape(values.shape)


def _choose(
    costs: np.ndarray, groups: np.ndarray, has_choice: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each series has a cycle, and its rate. Its group has half the say."""
    members = groups == np.unique(groups)[:, None]
    costs = (costs + members.T @ (members @ costs / members.sum(axis=1, keepdims=True))) / 2
    costs += (np.array([[0], [_CYCLE_COST]]) + _RATE_COST * np.arange(len(_RATES))).ravel()
    best = np.where(has_choice, costs.argmin(axis=1), len(_RATES) // 2)
    return best >= len(_RATES), best % len(_RATES)
