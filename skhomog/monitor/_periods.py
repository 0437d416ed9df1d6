"""The watch whose unit is the period. Each batch spends an equal share of the budget."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skhomog._data import Rows
from skhomog.monitor._extremes import Distances, Scores
from skhomog.monitor._sketch import PeriodShares, Sketch, list_shares
from skhomog.monitor._watch import Look, Watch

# By the number of newest periods that are tested together. A long run is ranked among so many sets
# that its p-value can be tiny, so a small prior weight is plenty.
_PRIOR_WEIGHTS = {2: 0.25, 3: 0.6, 4: 0.08, 6: 0.04, 9: 0.02, 14: 0.01}
LONGEST = max(_PRIOR_WEIGHTS)
# Sampling alone must not explain an unusual period at this level. It raises no alarm, so the
# conventional level will do.
_UNUSUAL_LEVEL = 0.05
# The outcome's share of the level, if it is tested apart. It has few columns, so it gets the
# smaller part, but they matter more than most.
_OUTCOME_SHARE = 0.3

# These three bound a monitor's size and the time of an update, which grow with the periods kept.
# The reference can hold a year of days, and the held periods far outnumber the longest run.
MAX_REFERENCE_PERIODS = 400
MAX_LATER_PERIODS = 150
_MAX_HELD = 50
_STAYING_LEVEL = 0.01  # An alarm that has sounded goes on at this level, or it would flicker.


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
    """Share a batch's level among the lengths of run.

    A length is left out if it is half the periods or more, or if even its smallest possible p-value
    would exceed its share.
    """
    prior_weights = {
        length: prior_weight
        for length, prior_weight in _PRIOR_WEIGHTS.items()
        if 2 * length < n_periods
    }
    for length in list(prior_weights):
        if (
            level
            * prior_weights[length]
            / sum(prior_weights.values())
            * math.comb(n_periods, length)
            < 1
        ):
            del prior_weights[length]
    return {
        length: level * prior_weight / sum(prior_weights.values())
        for length, prior_weight in prior_weights.items()
    }


def can_alarm(n_reference: int, level: float) -> bool:
    """Tell whether a change that begins with the first batch could raise an alarm."""
    return any(length in share_budget(n_reference + length, level) for length in _PRIOR_WEIGHTS)


def split_by_outcome(
    table: PeriodShares, is_optional: list[bool], has_outcome: np.ndarray
) -> Iterator[tuple[PeriodShares, np.ndarray, float]]:
    """Yield rules, the periods that they compare, and their share of the level.

    Periods without the outcome could never stand out in it, so they are not compared there.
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
    table: PeriodShares,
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
    for length in (each for each in (1, *_PRIOR_WEIGHTS) if each <= n_fresh):
        own = np.append(places[:-n_fresh], places[-length:]) if is_held else places
        if share := _UNUSUAL_LEVEL if length == 1 else share_budget(len(own), level).get(length):
            if is_held or distances is None:
                distances = Distances(table, own, is_accepted)
            yield Run(distances.scores(length, share), share, own)


@dataclass(eq=False)
class PeriodWatch(Watch, stored_as="PeriodWatch"):
    """Sketches of the reference's periods, of later ones, and of those held out after an alarm."""

    level: float  # of each batch
    is_optional: list[bool]
    related: list[int]
    reference: list[Sketch]
    later: list[Sketch]
    held: list[Sketch]
    # These are numbers of batches.
    last: int = 0
    calm_at: int = 0
    accepted_at: int = 0
    alarmed_at: int | None = None
    first_odd: int = 0  # that an alarm would hold out

    def look(self, batch: Rows, number: int, rng: np.random.Generator) -> Look:
        sketch, self.last = Sketch.of(batch, self.is_optional, self.related), number
        if self.held:
            self.held = [*self.held, sketch][-_MAX_HELD:]
        else:
            self.later = [*self.later, sketch][-MAX_LATER_PERIODS:]
        numbers, runs = self._score()
        alone = [x for x in runs if x.scores.length == 1 and numbers[x.places[-1]] == number]
        by_column, suspects = self._stand_out(alone, numbers)

        tested = [run for run in runs if run.scores.length > 1]
        best = max(tested, key=lambda run: run.level / run.pvalue, default=None)
        evidence = self.level if best is None else best.level / best.pvalue
        if best is not None:
            level = max(best.level, _STAYING_LEVEL * (self.alarmed_at == number - 1))
            if best.pvalue <= level:
                since = self._date(best, numbers[best.places])
                return Look(evidence, by_column, True, True, since, _suspects(best.scores, level))
        self.calm_at = self.calm_at if suspects else number
        return Look(evidence, by_column, False, bool(suspects), number, suspects)

    def hold(self, look: Look) -> None:
        if self.alarmed_at != self.last - 1:
            # What an earlier alarm held is dropped, so that accepting this one does not bless it.
            self.held = [x for x in self.held or self.later if x.number >= self.first_odd]
            self.later = [x for x in self.later if x.number < self.first_odd]
        self.alarmed_at = self.last

    def accept(self, places: frozenset[int], baseline: Rows) -> None:
        if self.alarmed_at == self.last:
            joining = [replace(each, accepted=places) for each in self.held]
        else:  # The fault was mended, and is no new normal.
            joining = [each for each in self.held if each.number > (self.alarmed_at or 0)]
        self.later, self.held = [*self.later, *joining][-MAX_LATER_PERIODS:], []
        self.accepted_at, self.calm_at, self.alarmed_at = self.last, self.last, None

    def _score(self) -> tuple[np.ndarray, list[Run]]:
        """Return the periods' numbers, and the runs that end with the newest."""
        periods = [*self.reference, *self.later, *self.held]
        numbers = np.array([each.number for each in periods])
        is_fresh = numbers >= (self.held[0].number if self.held else self.accepted_at + 1)
        is_accepted = np.zeros((len(self.is_optional), len(periods)), dtype=bool)
        for line, period in zip(is_accepted.T, periods, strict=True):
            line[list(period.accepted)] = True
        has_outcome = np.min([each.sizes for each in periods], axis=1) > 0
        table = list_shares(periods, self.related)
        runs: list[Run] = []
        for rules, places, share in split_by_outcome(table, self.is_optional, has_outcome):
            fresh = int(is_fresh[places].sum()), bool(self.held)
            runs += list_runs(rules, places, share * self.level, *fresh, is_accepted)
        return numbers, runs

    def _stand_out(
        self, alone: list[Run], numbers: np.ndarray
    ) -> tuple[np.ndarray, list[tuple[int, int]]]:
        """Return each column's move in the newest period, and what is the most extreme so far."""
        by_column, suspects = np.zeros(len(self.is_optional)), []
        # Or a fault's second batch would be calm whenever its first had been a little worse.
        last_compared = max(self.calm_at, self.last - LONGEST)
        bar = max(
            x.scores.values[:, numbers[x.places] <= last_compared].max(initial=0) for x in alone
        )
        for scores in (run.scores for run in alone):
            suspects += _ranked(scores, bar)
            moves = scores.newest * np.equal(*scores.owners.T) / max(bar, 1)
            np.maximum.at(by_column, scores.owners[:, 0], moves)
        return by_column, suspects

    def _date(self, run: Run, numbers: np.ndarray) -> int:
        """Return the batch at which a run's change seems to have begun."""
        n_fresh = min(int(np.sum(numbers > self.accepted_at)), _MAX_HELD)
        n_changed = run.scores.count_changed(run.scores.length if self.held else n_fresh)
        self.first_odd = int(numbers[-max(n_changed, run.scores.length)])
        return int(numbers[-n_changed])


def _ranked(scores: Scores, bar: float) -> list[tuple[int, int]]:
    """List the owners of the rules in which the newest periods exceed a bar, the furthest first."""
    lines = np.flatnonzero((newest := scores.newest) > bar)
    owners = scores.owners[lines[np.argsort(-newest[lines], kind="stable")]]
    return list(dict.fromkeys(map(tuple, owners.tolist())))


def _suspects(scores: Scores, level: float) -> list[tuple[int, int]]:
    """List the owners whose own rules would reach the level."""
    suspects, newest = [], scores.newest
    for owners in _ranked(scores, 0):
        if scores.pvalue(newest[(scores.owners == owners).all(axis=1)].max()) > level:
            break
        suspects.append(owners)
    return suspects
