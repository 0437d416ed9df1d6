"""Look for broken periods and lasting changes within the reference itself.

Each shows as a jump between neighbours that dwarfs the series' other jumps. What happens twice in a
reference, as a weekend does, is taken as normal.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from skhomog.monitor._misses import find_limits, weigh_periods
from skhomog.monitor._series import NOVELTIES
from skhomog.monitor._watch import Alarm, Period, Watch

_MIN_PERIODS = 10  # With fewer, nothing shows which jumps are usual.
_N_ODD_JUMPS = 2  # in one series: to a broken period, and back
_LEVEL = 1e-4  # of each jump, so that 1 clean reference in 100 at most is doubted by chance
_MARGIN = 2.5  # times the next jump. It exceeds a batch's, since what is found is never learned.
_STEP_SHARE = (
    0.75  # of the limit, by which the periods on both sides of a lasting change all differ
)
_MAX_BROKEN = 2  # periods in a row. More are a level of their own.


def screen_reference(watch: Watch) -> list[Period]:
    """Return the periods, with an alarm on each broken one and a restart at each change."""
    periods = list(watch.periods)
    if len(periods) < _MIN_PERIODS:
        return periods
    is_calm = np.ones((len(periods[0].sketch.sizes) + 1, len(periods)), dtype=bool)
    series = watch.measure(periods, is_calm)
    series = series.take(~series.is_relation)
    values, noise, trust = weigh_periods(series, is_calm[0])
    jumps = np.nan_to_num(np.diff(values) * np.minimum(trust[:, 1:], trust[:, :-1]))
    usual = np.sort(np.abs(jumps))[:, :-_N_ODD_JUMPS]
    spread, counts = np.sqrt(np.mean(usual**2, axis=1)), np.full(len(usual), usual.shape[1])
    limits = find_limits(series, np.sqrt(2) * noise, spread, _MARGIN * usual[:, -1], counts, _LEVEL)
    # A share that is nearly always the same has no usual jump, so it must also be large outright.
    limits = np.maximum(limits, _MARGIN * series.negligible)
    is_jump, is_novelty = np.abs(jumps) > limits[:, None], series.is_any(*NOVELTIES)
    for place in np.unique(series.owners[is_jump.any(axis=1), 0]).tolist():
        is_own = series.is_about(place)
        lines = is_own & ~is_novelty & is_jump.any(axis=1)
        cuts = [0, *(1 + np.flatnonzero(is_jump[lines].any(axis=0))), len(periods)]
        spells = [range(*pair) for pair in pairwise(cuts)]
        lasting = [each for each in spells if len(each) > _MAX_BROKEN]
        changes = [
            y[0] for x, y in pairwise(lasting) if _is_step(values[lines], limits[lines], x, y)
        ]
        novel = 1 + np.flatnonzero((is_jump & (jumps > 0))[is_own & is_novelty].any(axis=0))
        # Many odd periods in a row are a restless time, which may well come again.
        edges = [0, *(j for each in lasting for j in (each.start, each.stop)), len(periods)]
        odd = [range(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]
        broken = {j for each in odd if len(each) <= _MAX_BROKEN for j in each} | set(novel)
        for j in broken.difference(changes):
            alarm = Alarm("broken", periods[j].number, periods[j].label)
            periods[j] = replace(periods[j], alarms=periods[j].alarms | {place: alarm})
        for j in changes:
            periods[j] = replace(periods[j], restarts=periods[j].restarts | {place})
    return periods


def _is_step(values: np.ndarray, limits: np.ndarray, earlier: range, later: range) -> bool:
    """Tell whether two spells still differ a few periods away from where they meet."""
    before, after = values[:, earlier[-_MAX_BROKEN - 1 :]], values[:, later[: _MAX_BROKEN + 1]]
    apart = np.maximum(
        after.min(axis=1) - before.max(axis=1), before.min(axis=1) - after.max(axis=1)
    )
    return bool((apart > _STEP_SHARE * limits).any())
