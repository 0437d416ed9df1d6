"""Test the runs that end with the newest period, sharing a level among their lengths."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skhomog.monitor._extremes import Distances, Scores
from skhomog.monitor._shares import Shares

# By the number of newest periods that are tested together. Long runs have so many rivals that a
# small stake is plenty.
_STAKES = {2: 0.25, 3: 0.6, 4: 0.08, 6: 0.04, 9: 0.02, 14: 0.01}
LONGEST = max(_STAKES)
_UNUSUAL_LEVEL = 0.05  # at which sampling alone must not explain an unusual period
_OUTCOME_SHARE = 0.3  # of the level, if the outcome is tested apart


@dataclass(frozen=True)
class Run:
    """The scores of some periods for runs of one length, and the level to test the newest at."""

    scores: Scores
    level: float
    places: np.ndarray  # of those periods

    @cached_property
    def pvalue(self) -> float:
        """That of the newest periods."""
        return self.scores.pvalue(self.scores.newest.max(initial=0))


def share_budget(n_periods: int, level: float) -> dict[int, float]:
    """Share a batch's level among the lengths that could reach theirs, and are a minority."""
    stakes = {length: stake for length, stake in _STAKES.items() if 2 * length < n_periods}
    for length in list(stakes):
        if level * stakes[length] / sum(stakes.values()) * math.comb(n_periods, length) < 1:
            del stakes[length]
    return {length: level * stake / sum(stakes.values()) for length, stake in stakes.items()}


def can_alarm(n_reference: int, level: float) -> bool:
    """Tell whether a change that begins with the first batch could raise an alarm."""
    return any(length in share_budget(n_reference + length, level) for length in _STAKES)


def split_by_outcome(
    table: Shares, is_optional: list[bool], has_outcome: np.ndarray
) -> Iterator[tuple[Shares, np.ndarray, float]]:
    """Yield rules, the periods that they compare, and their share of the level.

    Periods without the outcome could never stand out in it, so they are no rivals there.
    """
    everyone = np.arange(len(has_outcome))
    if has_outcome.all():
        yield table, everyone, 1.0
        return
    needs_outcome = np.array(is_optional)[table.owners].any(axis=1)
    yield table.take(~needs_outcome), everyone, 1 - _OUTCOME_SHARE
    if has_outcome.any():
        yield table.take(needs_outcome), everyone[has_outcome], _OUTCOME_SHARE


def list_runs(
    table: Shares,
    places: np.ndarray,
    level: float,
    n_fresh: int,
    is_held: bool,
    is_accepted: np.ndarray,
) -> Iterator[Run]:
    """Yield the newest period alone, and each run among the last ``n_fresh`` of some places.

    If those are held out of the baseline, a run is compared without the held periods before it.
    """
    distances = None
    for length in (each for each in (1, *_STAKES) if each <= n_fresh):
        own = np.append(places[:-n_fresh], places[-length:]) if is_held else places
        if share := _UNUSUAL_LEVEL if length == 1 else share_budget(len(own), level).get(length):
            if is_held or distances is None:
                distances = Distances(table, own, is_accepted)
            yield Run(distances.scores(length, share), share, own)
