"""The periods that a monitor remembers, and its judgement of the next one."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from skhomog._compat import Stored, store_as
from skhomog.monitor._blame import blame
from skhomog.monitor._drift import Drift, find_drifts
from skhomog.monitor._gaps import find_excess, measure_gaps, relation_gap
from skhomog.monitor._labels import Label, write_label
from skhomog.monitor._measuring import (
    measure_columns,
    measure_loads,
    measure_loss,
    measure_relations,
)
from skhomog.monitor._misses import Misses
from skhomog.monitor._series import WHOLE, Measure, Series
from skhomog.monitor._sketches import Sketch, Stack

Reason: TypeAlias = Literal["broken", "drift"]

MAX_PERIODS = 120  # Two years of weeks. An update's time and a monitor's size grow with it.
_N_KEPT_BEFORE = 40  # periods before an alarm that lasts, which it goes on being judged against
# The limit of a broken batch is set at this share of the level. It is outside the budget, and must
# add little to the false alarms that the budget allows.
_BROKEN_SHARE = 0.5
_UNUSUAL = 2 / 3  # of the limit of a broken batch
# An alarm ends once the log likelihood ratio of no change against its change exceeds this, about
# 20 to 1. Less would make it flicker, and more would delay its end.
_RECOVERY = 3.0
# An unusual batch teaches nothing until so many more have come, and if they are unusual too, that
# is drift. Otherwise a fault just short of broken would be learned before it could be ranked.
_N_PENDING = 2
_N_PRESENT = 7  # periods that stand for the present state: a week of days
_FAR = 0.1  # A gap of a tenth of the rows is plain to see in a histogram.
# With a model, these are left to its loss: an outcome that is easier to predict is no fault.
_NOISE_MEASURES = (Measure.SPREAD, Measure.SKEWNESS, Measure.TAILS)


@store_as("Alarm")
class Alarm(NamedTuple):
    """Why a column is in alarm, and the period since which it is."""

    reason: Reason
    number: int
    label: Label
    partner: int | None = None  # the other column, if only their relation has changed


@dataclass(frozen=True, eq=False)
class Period(Stored, stored_as="Period"):
    """A batch, or a period of the reference. Those are numbered up to 0."""

    number: int
    label: Label
    sketch: Sketch
    alarms: dict[Hashable, Alarm] = field(default_factory=dict)  # by a column's place, or WHOLE
    restarts: frozenset[Hashable] = frozenset()  # the columns whose accepted change began here
    unusual: frozenset[int] = frozenset()  # the columns that came near an alarm
    is_accepted: bool = False  # accept() was called after it


class Look(NamedTuple):
    """What a period showed."""

    alarms: dict[Hashable, Alarm]  # the clearest first
    unusual: dict[int, int | None]  # columns that stand out short of an alarm, with any partner
    is_tolerated: bool  # Only a tolerance kept something from being an alarm.
    evidence: float
    misses: Misses


@dataclass(frozen=True, eq=False)
class Watch(Stored, stored_as="Watch"):
    """Some columns over time. Outcomes have their own, since they may come late or never."""

    level: float  # of each batch
    places: list[int]
    prose: list[int]  # the columns of free text, which have both lengths and words
    related: list[int]  # the columns whose pairs the sketches hold
    loss: int | None  # the place of a model's loss, if that is among the columns
    tolerances: np.ndarray | None
    reference: dict[int, list[Sketch]]  # by column
    anchors: dict[int, list[Sketch]]  # the same, or what was accepted since
    periods: list[Period]

    def look(self, periods: list[Period]) -> Look:
        """Judge the last of some periods by the others. Any alarms that it comes with are kept."""
        period, misses = periods[-1], self.find_misses(periods)
        # What moved along with an accepted change was accepted with it.
        start = max((j for j, each in enumerate(periods) if each.is_accepted), default=0)
        drifts = sorted(find_drifts(misses, self.level, len(periods) - 1 - start))
        is_unusual = (misses.ratios > _UNUSUAL) & (np.abs(misses.newest) > misses.largest)
        found = _find_alarming(periods, misses, drifts, is_unusual)

        accepted = list(period.restarts)  # in this very batch, which has come again
        alarms: dict[Hashable, Alarm] = {
            place: _date_alarm(periods, place, partner, *found[line])
            for place, (line, partner) in blame(
                misses, [*found], [*accepted, *period.alarms]
            ).items()
        }
        if self.tolerances is not None:
            alarms = self._tolerate(self.tolerances, alarms, periods, misses)
        is_tolerated, alarms = bool(found) and not (alarms or accepted), period.alarms | alarms
        for key in alarms.keys() & periods[-2].alarms.keys():
            _, number, label, _ = periods[-2].alarms[key]
            alarms[key] = alarms[key]._replace(number=number, label=label)

        named = blame(misses, [*found, *np.flatnonzero(is_unusual).tolist()], accepted)
        unusual = {place: partner for place, (_, partner) in named.items()}
        evidence = max([misses.ratios.max(), *(each.evidence for each in drifts)])
        return Look(alarms, unusual, is_tolerated, float(evidence), misses)

    def before(self, period: Period) -> list[Period]:
        """Return the periods that one is judged by."""
        earlier = [
            x for x in self._others(period) if x.number < period.number and not _follows(x, period)
        ]
        if not earlier:
            raise ValueError(
                f"The monitor keeps {MAX_PERIODS} periods, and none from before "
                f"{write_label(period.label.value)} to judge it by. Leave that batch out."
            )
        return earlier

    def is_backfill(self, period: Period) -> bool:
        """Tell whether a batch came after one with a later date."""
        return any(x.number < period.number and _follows(x, period) for x in self.periods)

    def add(self, period: Period) -> Self:
        """Return the watch with a judged period, in place of any that has its number."""
        if self.is_backfill(period):  # It says nothing of the present.
            return self
        periods = sorted([*self._others(period), period], key=lambda each: each.number)
        numbers = np.array([each.number for each in periods])
        is_kept = np.arange(len(periods)) >= len(periods) - MAX_PERIODS
        for alarm in periods[-1].alarms.values():
            is_kept[: numbers.searchsorted(alarm.number)][-_N_KEPT_BEFORE:] = True
        return replace(self, periods=[periods[place] for place in np.flatnonzero(is_kept)])

    def accept(self) -> Self:
        """Return the watch that takes the batches of its present alarms as normal."""
        periods, anchors = list(self.periods), dict(self.anchors)
        for key, alarm in self.periods[-1].alarms.items():
            run = [j for j, each in enumerate(periods) if each.number >= alarm.number]
            for j in run:
                others = {k: x for k, x in periods[j].alarms.items() if k != key}
                periods[j] = replace(periods[j], alarms=others, unusual=frozenset())
            periods[run[0]] = replace(periods[run[0]], restarts=periods[run[0]].restarts | {key})
            if key in anchors and periods[-1].sketch.sizes[key]:
                anchors[key] = [periods[j].sketch for j in run[-_N_PRESENT:]]
        periods[-1] = replace(periods[-1], is_accepted=True)
        return replace(self, periods=periods, anchors=anchors)

    def find_drifted(self, number: int) -> list[int]:
        """List the columns that, by some batch, lay far from the reference."""
        present = [x.sketch for x in self.periods if 0 < x.number <= number][-_N_PRESENT:]
        drifted = []
        for reference in dict.fromkeys(map(tuple, self.reference.values())):  # Most share one.
            places = [j for j, x in self.reference.items() if tuple(x) == reference]
            gaps = measure_gaps([*reference], present, places, self.level)
            if far := {j: gap for j, gap in zip(places, gaps, strict=True) if gap.lower > _FAR}:
                latest = measure_gaps([*reference], present[-1:], [*far], self.level)
                drifted += [j for j, x in zip(far, latest, strict=True) if far[j].lasts(x)]
        return sorted({*drifted} - {self.loss})

    def find_misses(self, periods: list[Period]) -> Misses:
        """Forecast each of some periods from the calm ones before it."""
        is_calm, restarts = _mark(periods)
        is_sound = is_calm.copy()
        is_sound[:, -1] = False
        for j, period in list(enumerate(periods))[-_N_PENDING - 1 :]:
            is_sound[list(period.unusual), j] = False
        series, labels = self.measure(periods, is_sound), [each.label for each in periods]
        return Misses.of(series, labels, is_calm, is_sound, restarts, _BROKEN_SHARE * self.level)

    def measure(self, periods: list[Period], is_calm: np.ndarray) -> Series:
        """Return the series of this watch's columns."""
        sketches = [each.sketch for each in periods]
        stack = Stack.of(sketches)
        columns = np.array([x for x in self.places if x not in (WHOLE, self.loss)])
        parts = list(measure_columns(stack, columns, self.prose, is_calm))
        if self.loss is not None:
            series = Series.join([measure_loss(stack, self.loss, self.anchors[self.loss]), *parts])
            return series.take(~series.is_any(*_NOISE_MEASURES))
        parts += measure_loads(sketches) if WHOLE in self.places else []
        series = Series.join(
            [*parts, *measure_relations(sketches, stack.n_known, self.related, is_calm)]
        )
        # The outcome's relations belong to the watch that has it, which is the one without WHOLE.
        one, other = np.isin(series.owners.T, self.places)
        return series.take(one & other if WHOLE in self.places else one | other)

    def _others(self, period: Period) -> list[Period]:
        """Leave out what a period replaces: itself, or a period of the reference with its date."""
        date = period.label.moment and period.label.key
        return [
            x
            for x in self.periods
            if x.number != period.number and not (date and x.label.key == date)
        ]

    def _tolerate(
        self,
        tolerances: np.ndarray,
        alarms: dict[Hashable, Alarm],
        periods: list[Period],
        misses: Misses,
    ) -> dict[Hashable, Alarm]:
        """Return the alarms under a tolerance: a column has one just if it is beyond that."""
        kept = {key: alarms[key] for key in alarms.keys() & {WHOLE}}
        for place, anchor in self.anchors.items():
            alarm, run = alarms.get(place), _list_run(periods, place)
            sketches, level = [each.sketch for each in run], self.level / len(self.anchors)
            start = find_excess(anchor, sketches, place, tolerances[place], level)
            if start is not None and (alarm or place != self.loss):
                kept[place] = Alarm(
                    alarm.reason if alarm else "drift", run[start].number, run[start].label
                )
            elif alarm and relation_gap(misses, place, alarm.partner) > tolerances[place]:
                kept[place] = alarm
        return {key: kept[key] for key in [*alarms, *kept] if key in kept}


def _follows(batch: Period, other: Period) -> bool:
    return batch.number > 0 and other.label.precedes(batch.label)


def _list_run(periods: list[Period], place: int) -> list[Period]:
    """Return the batches since a column's last accepted change or ended alarm, the newest first."""
    run = [periods[-1]]
    for period in reversed(periods[:-1]):
        has_ended = place in period.alarms and place not in run[-1].alarms and len(run) > 1
        if period.number <= 0 or has_ended or place in run[-1].restarts:
            break
        run.append(period)
    return run


def _mark(periods: list[Period]) -> tuple[np.ndarray, np.ndarray]:
    """Mark, by column and then for WHOLE, the periods that are calm and those that restart."""
    numbers = np.array([each.number for each in periods])
    shape = len(periods[0].sketch.sizes) + 1, len(periods)
    is_calm, restarts = np.ones(shape, dtype=bool), np.zeros(shape, dtype=bool)
    for stop, period in enumerate(periods, 1):
        for key in period.restarts:
            if isinstance(key, int):
                restarts[key, stop - 1] = True
        for key, alarm in period.alarms.items():
            if isinstance(key, int):  # A column that is not watched has a name, and no series.
                is_calm[key, :stop] &= numbers[:stop] < alarm.number
    # Rows that were loaded twice, or in part, are no fair sample of any column.
    return is_calm & is_calm[WHOLE], restarts


def _find_alarming(
    periods: list[Period], misses: Misses, drifts: list[Drift], is_unusual: np.ndarray
) -> dict[int, tuple[Reason, int]]:
    """Return, for each series in alarm, the reason and the place of the period where it began."""
    last = len(periods) - 1
    found: dict[int, tuple[Reason, int]] = {}
    found |= {each.line: ("drift", each.start) for each in drifts if each.evidence >= 1}
    found |= {line: (reason, last) for line, reason in _find_lasting(periods, misses)}
    pending = frozenset.intersection(*(each.unusual for each in periods[-_N_PENDING - 1 : -1]))
    for line in np.flatnonzero(is_unusual & misses.series.is_about(*pending)).tolist():
        found.setdefault(line, ("drift", last))
    for line in np.flatnonzero(misses.ratios > 1).tolist():
        found[line] = "broken", found.get(line, ("", last))[1]
    return found


def _date_alarm(
    periods: list[Period], place: int, partner: int | None, reason: Reason, start: int
) -> Alarm:
    """Return a column's alarm, dated from the first of any unusual periods that led up to it."""
    while start > 1 and place in periods[start - 1].unusual and not periods[start - 1].is_accepted:
        start -= 1
    return Alarm(reason, periods[start].number, periods[start].label, partner)


def _find_lasting(periods: list[Period], misses: Misses) -> Iterator[tuple[int, Reason]]:
    """Yield the leading series of each alarm, unless the last periods show that it has ended."""
    numbers, series = np.array([each.number for each in periods]), misses.series
    units = np.hypot(misses.spread, misses.noise / 2)
    for key, alarm in periods[-2].alarms.items():
        if not isinstance(key, int):
            continue
        is_own = series.is_about(key) & (series.is_relation == (alarm.partner is not None))
        lines = np.flatnonzero(is_own & ~np.isnan(misses.errors[:, -1]))
        run = np.nan_to_num(misses.errors[lines][:, numbers >= alarm.number]) / units[lines, None]
        if not run[:, :-1].any():
            continue
        # The last few say what the change is now, and a median is not moved by one wild batch.
        sizes = np.median(run[:, :-1][:, -_N_PRESENT:], axis=1)
        best = np.abs(sizes).argmax()
        ratios = sizes[best] * (sizes[best] / 2 - run[best, ::-1][:_N_PRESENT])
        if abs(sizes[best]) > 1 and ratios.cumsum().max() <= _RECOVERY:
            yield int(lines[best]), alarm.reason
