"""The watch whose unit is the period. Each batch spends an equal share of the budget."""

import math
from dataclasses import dataclass, replace

import numpy as np

from skhomog.monitor._extremes import Distances, Scores
from skhomog.monitor._rows import Rows
from skhomog.monitor._shares import list_shares
from skhomog.monitor._sketch import Sketch
from skhomog.monitor._watch import Look, Watch

MAX_REFERENCE_PERIODS = 400
MAX_LATER_PERIODS = 150
# By the number of newest periods that are tested together. Long runs have so many rivals that a
# small stake is plenty.
_STAKES = {2: 0.25, 3: 0.6, 4: 0.08, 6: 0.04, 9: 0.02, 14: 0.01}
_MAX_HELD = 50
_STAYING_LEVEL = 0.01  # An alarm that has sounded goes on at this level, or it would flicker.
_UNUSUAL_LEVEL = 0.05  # at which sampling alone must not explain an unusual period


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


@dataclass(eq=False)
class PeriodWatch(Watch):
    """Sketches of the reference's periods, of later ones, and of those held out after an alarm."""

    level: float  # of each batch
    is_optional: list[bool]
    related: list[int]
    reference: list[Sketch]
    later: list[Sketch]
    held: list[Sketch]
    n_fresh: int = 0  # batches since the fit, or since a change was accepted
    alarmed_at: int | None = None  # the last batch in alarm
    last_number: int = 0
    n_unusual: int = 0  # the last periods that were
    n_odd: int = 0  # the last periods that an alarm would hold out

    def look(self, batch: Rows, number: int, rng: np.random.Generator) -> Look:
        sketch = Sketch.of(batch, self.is_optional, self.related)
        self.n_fresh, self.last_number = self.n_fresh + 1, number
        if self.held:
            self.held = [*self.held, sketch][-_MAX_HELD:]
        else:
            self.later = [*self.later, sketch][-MAX_LATER_PERIODS:]
        alone, *runs = self._score()
        by_column, best = np.zeros(len(self.is_optional)), (self.level, alone[0], 0.0)
        for scores, level in runs:
            evidence = level / scores.pvalue(scores.newest.max(initial=0))
            best = max(best, (evidence, scores, level), key=lambda each: each[0])
        evidence, scores, level = best
        if level and self.alarmed_at == number - 1:
            level = max(level, _STAYING_LEVEL)
        is_over = bool(level) and scores.pvalue(scores.newest.max(initial=0)) <= level
        # Or a fault's second batch would be calm whenever its first had been a little worse.
        n_left_out = 1 if self.held else 1 + self.n_unusual
        rival = alone[0].values[:, :-n_left_out].max(initial=0)
        suspects = _suspects(scores, level) if is_over else _ranked(alone[0], rival)
        np.maximum.at(
            by_column, alone[0].owners[:, 0], alone[0].newest * np.equal(*alone[0].owners.T)
        )
        self.n_unusual = min(self.n_unusual + 1, max(_STAKES)) * bool(suspects)
        since = number
        if is_over:
            most = scores.length if self.held else min(self.n_fresh, len(self.later), _MAX_HELD)
            since -= scores.count_changed(most) - 1
            self.n_odd = max(number - since + 1, scores.length)
        return Look(evidence, by_column / max(rival, 1), is_over, bool(suspects), since, suspects)

    def hold(self, look: Look) -> None:
        self.alarmed_at = self.last_number
        if not self.held:
            self.later, self.held = self.later[: -self.n_odd], self.later[-self.n_odd :]

    def accept(self, places: frozenset[int], baseline: Rows) -> None:
        accepted = [replace(each, accepted=places) for each in self.held]
        self.later, self.held = [*self.later, *accepted][-MAX_LATER_PERIODS:], []
        self.n_fresh, self.n_unusual, self.alarmed_at = 0, 0, None

    def _score(self) -> list[tuple[Scores, float]]:
        """Score the newest period alone, and then each run that it ends, with the run's level."""
        baseline, held = [*self.reference, *self.later], self.held[-max(_STAKES) :]
        periods = [*baseline, *held]
        table = list_shares(periods, self.related)
        is_accepted = np.zeros((len(self.is_optional), len(periods)), dtype=bool)
        for line, period in zip(is_accepted.T, periods, strict=True):
            line[list(period.accepted)] = True

        scored, distances = [], None
        for length in 1, *_STAKES:
            places = np.arange(len(periods))
            places = np.append(places[: len(baseline)], places[-length:]) if held else places
            level = (
                _UNUSUAL_LEVEL if length == 1 else share_budget(len(places), self.level).get(length)
            )
            if level and length <= (len(held) or self.n_fresh):
                if held or distances is None:
                    distances = Distances(table, places, is_accepted)
                scored.append((distances.scores(length, level), level))
        return scored


def _ranked(scores: Scores, bar: float) -> list[tuple[int, int]]:
    """List the owners of the rules in which the newest periods pass a bar, the furthest first."""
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
