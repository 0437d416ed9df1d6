"""Make ties of dates and durations that differ only by the unit that they were stored in."""

from dataclasses import dataclass

import numpy as np

from skhomog._compat import Stored
from skhomog._tables._round_off import is_beyond_chance

# Of a second. A date that lost its minutes or its hours was changed, and not only stored.
_TICKS_PER_SECOND = (1, 1000, 1_000_000)
_FINEST = 1_000_000_000
_MIN_TICKS = 100  # across the values. A coarser unit would hide real differences.


@dataclass(frozen=True)
class Resolution(Stored, stored_as="Resolution"):
    """How to settle one column of seconds: cut or round it to whole ticks."""

    ticks_per_second: int
    is_rounded: bool

    def __call__(self, seconds: np.ndarray) -> np.ndarray:
        """Return the settled values."""
        ticks, slack = _count_ticks(seconds, self.ticks_per_second)
        return np.floor(ticks + slack + 0.5 * self.is_rounded) / self.ticks_per_second


def find_resolution(seconds: np.ndarray) -> Resolution | None:
    """Return the coarsest unit that far more values are whole in than chance explains, if any."""
    distinct = np.unique(seconds[np.isfinite(seconds) & (seconds != 0)])
    if len(distinct) < 2 or _are_whole(distinct, 1).all():
        return None
    finest = next((x for x in _TICKS_PER_SECOND if _are_whole(distinct, x).all()), _FINEST)
    for rate in (x for x in _TICKS_PER_SECOND if x < finest):
        is_whole = _are_whole(distinct, rate)
        # Readings ten times a second are whole as often as they are halfway.
        n_halfway = np.count_nonzero(_are_whole(distinct, 2 * rate) & ~is_whole)
        expected = len(distinct) * rate / finest + n_halfway
        # Whole seconds beside the same a moment later are a delay.
        is_delay = rate == 1 and len(np.unique((distinct[~is_whole] % 1).round(5))) == 1
        is_fine = np.ptp(distinct) * rate >= _MIN_TICKS and not is_delay
        if is_fine and is_beyond_chance(is_whole.sum(), expected):
            ways = Resolution(rate, is_rounded=False), Resolution(rate, is_rounded=True)
            return min(ways, key=lambda settle: len(np.unique(settle(distinct))))
    return None


def _count_ticks(seconds: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the ticks, and how far a float's own error may have moved them."""
    return seconds * rate, 2 * np.spacing(np.abs(seconds)) * rate


def _are_whole(seconds: np.ndarray, rate: int) -> np.ndarray:
    ticks, slack = _count_ticks(seconds, rate)
    return np.abs(ticks - np.rint(ticks)) <= slack
