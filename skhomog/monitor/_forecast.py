"""Forecast each period of each series from the calm periods before it.

A forecast is an exponentially weighted mean, with or without an offset for the phase of a cycle.
Each series takes the one that has missed least, so a wandering column is followed closely and a
steady one is averaged.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

_RATES = np.array([0.03, 0.12, 0.4, 0.9])  # the newest period's weight, from a mean to a copy
_RESTART = 1e3  # An accepted period so outweighs the earlier ones, which are as good as forgotten.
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
    decays = _decays(len(steps))
    growing = weights * np.where(restarts, _RESTART, 1).cumprod(axis=1)
    totals = growing @ decays
    levels = (growing * np.nan_to_num(values)) @ decays / np.where(totals > 0, totals, np.nan)

    counts = weights * ~(np.isnan(levels[0]) | restarts)
    errors = np.nan_to_num(values - levels) * (counts > 0)
    same_phase = _match_phases(errors[1] * np.sqrt(counts), floors, steps)
    # A period has no part in its own offset, so its miss is as honest as the newest one's.
    offsets = (errors * counts) @ same_phase / (counts @ same_phase).clip(1e-9)

    heard = counts * (np.arange(len(steps)) < len(steps) - min(_N_UNHEARD, len(steps) // 4))
    squares = np.concatenate([errors, errors - offsets]) ** 2
    costs = np.log((squares * heard).sum(axis=2) / heard.sum(axis=1).clip(1e-9) + floors**2).T
    members = groups == np.unique(groups)[:, None]
    costs = (costs + members.T @ (members @ costs / members.sum(axis=1, keepdims=True))) / 2
    costs += (np.array([[0], [_CYCLE_COST]]) + _RATE_COST * np.arange(len(_RATES))).ravel()
    has_choice = np.count_nonzero(heard, axis=1) >= _MIN_CHOICE
    has_cycle, rates = np.divmod(
        np.where(has_choice, costs.argmin(axis=1), len(_RATES) // 2), len(_RATES)
    )
    chosen = rates, np.arange(len(values))
    return Forecast(levels[chosen] + has_cycle[:, None] * offsets[chosen], levels[chosen])


def _match_phases(errors: np.ndarray, floors: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Mark the pairs of periods that share a phase, in the cycle that the errors show most."""
    scaled = errors / np.hypot(np.sqrt(np.mean(errors**2, axis=1)), floors)[:, None]
    lengths = np.array([each for each in _CYCLES if _MIN_CYCLES * each <= len(steps)])
    if not len(lengths):
        return np.zeros((len(steps), len(steps)))
    phases = steps[:, None] % lengths
    members = np.hstack(
        [x[:, None] == np.arange(n) for x, n in zip(phases.T, lengths, strict=True)]
    )
    starts, scaled = lengths.cumsum() - lengths, scaled.astype(np.float32)
    # The errors' products within phases, over their spread: a cycle's multiple has fewer pairs.
    products = np.add.reduceat((scaled @ members) ** 2, starts, axis=1)
    products -= (scaled**2 @ ~np.isnan(steps))[:, None]
    n_pairs = np.add.reduceat(members.sum(axis=0) * (members.sum(axis=0) - 1), starts)
    best = phases[:, np.argmax(np.sum(products.clip(0) ** 2, axis=0) / n_pairs.clip(1))]
    return (best[:, None] == best) * (1 - np.eye(len(steps)))


@lru_cache(maxsize=4)
def _decays(n_periods: int) -> np.ndarray:
    """Return, for each rate, the weight of each period in the forecast of each later one."""
    lags = np.arange(n_periods) - np.arange(n_periods)[:, None]
    return np.where(lags > 0, (1 - _RATES[:, None, None]) ** lags.clip(0), 0)
