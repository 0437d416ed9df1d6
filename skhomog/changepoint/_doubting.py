"""Decide whether a scan's cuts stand, or were only memory or a trend that permuting ignores."""

import numpy as np
from scipy.special import logsumexp

from skhomog.changepoint._background import Fit
from skhomog.changepoint._binned import Binned
from skhomog.changepoint._segmenting import Cut
from skhomog.changepoint._series import Role
from skhomog.changepoint._stepwise import Stepwise

_AFFECTED_SHARES = (0.25, 0.9)  # of the series, that may have memory or steps, besides just one
# A cut is about the best of 20 distinct ones. Several can mimic a slow process, so against no step
# at all, each further one pays more.
_LOG_CUT_COST, _LOG_FURTHER_COST = 3, 2
# The log Bayes factors that memory needs against white noise, and against the cuts.
_LOG_EVIDENCE, _LOG_MARGIN = 2, 1.5
# Many short segments look like memory to this search, which then drops true steps too. So its own
# steps may fit only so much worse than the scan's.
_LOG_SLACK = 10


def search_anew(stepwise: Stepwise, cuts: list[Cut]) -> tuple[float, list[Cut]] | None:
    """Return the p-value and the cuts of the stepwise search, unless the scan's cuts stand."""
    if not (cuts and len((binned := stepwise.binned).own)):
        return None
    ranked = _rank(binned, binned.in_units(cuts))
    judged = [_judge(binned, ranked[:count]) for count in range(len(ranked) + 1)]
    totals, backgrounds = np.transpose(judged)
    best = totals.argmax()
    # Neighbours are alike even between the cuts.
    if binned.series.has_memory_between([each.location.cut for each in cuts]):
        return stepwise.find_cuts(ranked[:best] if best < len(ranked) else [])

    # No step is needed at all, or several show in nothing but the spread, as volatility does.
    steps = np.max(totals[1:] - _LOG_FURTHER_COST * np.arange(len(ranked)))
    is_volatility = len(ranked) > 1 and not _move_levels(binned, ranked)
    if totals[0] > _LOG_EVIDENCE and (is_volatility or totals[0] > steps + _LOG_MARGIN):
        return stepwise.find_cuts()

    # The weaker cuts are in doubt, if they are at least half of them.
    is_better = totals[best] > totals[-1] + _LOG_MARGIN and backgrounds[best] > _LOG_EVIDENCE
    if not is_better or best > len(ranked) / 2:
        return None
    pvalue, own = stepwise.find_cuts(ranked[:best])
    fits = _judge(binned, binned.in_units(own))[0] > totals[-1] - _LOG_SLACK
    return (pvalue, own) if fits else None


def _rank(binned: Binned, units: list[int]) -> list[int]:
    """Sort some cuts by how clear a step they make in any one series."""
    means, sizes = binned.means[:, binned.own], np.diff([0, *units, len(binned.means)])[:, None]
    levels = np.add.reduceat(means / means.std(axis=0).clip(1e-9), [0, *units]) / sizes
    gains = np.diff(levels, axis=0) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])
    return [units[k] for k in np.argsort(-gains.max(axis=1), kind="stable")]


def _judge(binned: Binned, units: list[int]) -> tuple[float, float]:
    """Return the log Bayes factor of some steps with any background, and the background's."""
    fit = Fit(binned.means[:, binned.own], units)
    steps, background = (
        _pool(x, binned.n_own) for x in (fit.weigh_levels(), fit.weigh_background())
    )
    return steps + background - _LOG_CUT_COST * len(units), background


def _move_levels(binned: Binned, units: list[int]) -> bool:
    """Tell whether some cuts show in centres or shares."""
    levels = binned.means[:, binned.own[binned.series.roles[binned.own] == Role.LEVEL]]
    return _pool(Fit(levels, units).weigh_levels(), binned.n_own) > _LOG_EVIDENCE


def _pool(log_factors: np.ndarray, n_series: int) -> float:
    """Return the log Bayes factor of what one series may have, or some, or nearly all."""
    shares = np.array([1 / (n_series + 1), *_AFFECTED_SHARES])[:, None]
    found = np.logaddexp(np.log1p(-shares), np.log(shares) + log_factors).sum(axis=1)
    unlisted = (n_series - len(log_factors)) * np.log1p(-shares[:, 0])
    return float(logsumexp(found + unlisted) - np.log(len(shares)))
