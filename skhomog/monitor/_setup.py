"""Check a monitor's reference, and build its reader and its watch."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from skhomog._data import (
    BLANKS_ONLY,
    DATE_KINDS,
    MAX_ROWS,
    Kind,
    Reader,
    Rows,
    is_column_name,
    number_periods,
    write_ambiguity,
)
from skhomog._diagnostics import ReportWarning
from skhomog._utils import list_names
from skhomog.monitor._labels import Label, read_label, write_label
from skhomog.monitor._reference import screen_reference
from skhomog.monitor._series import WHOLE
from skhomog.monitor._sketches import Load, Sketch
from skhomog.monitor._watch import MAX_PERIODS, Period, Watch
from skhomog.performance import LOSS, SCORE, Model, check_estimator, find_inputs

# The outcome's share of the budget. It has few columns, but they matter more than most.
_OUTCOME_SHARE = 0.3
_N_BASELINE_PERIODS = 14  # two weeks of days: every weekday, and little of a season
_MAX_RELATED = 30  # columns whose pairs are watched, since time and size grow with its square
# A counter rises from row to row nearly always, which so many rows never do by chance.
_RISING_SHARE, _MIN_RISES = 0.9, 30


def read_periods(
    periods: Any, reference: Any, columns: dict[Any, Any]
) -> tuple[list[Label], np.ndarray]:
    """Return the periods' labels in order, and each row's place among them."""
    n_rows = len(next(iter(columns.values())))
    if periods is None:
        return [Label(0)], np.zeros(n_rows, dtype=int)
    names, places = number_periods(
        columns[periods] if is_column_name(periods, reference) else periods, n_rows
    )
    return list(map(read_label, names)), places


def wrap_model(estimator: Any, outcome: Any, watched: list[Any], given: list[Any]) -> Model | None:
    """Copy a fitted estimator, so that refitting the original leaves the monitor as it is."""
    if estimator is None:
        return None
    check_estimator(estimator)
    if taken := [name for name in (SCORE, LOSS) if name in given]:
        raise ValueError(f"The monitor needs the name {taken[0]!r}. Rename that column.")
    inputs = find_inputs(estimator, given) or [name for name in watched if name != outcome]
    return Model(deepcopy(estimator), inputs, outcome)


def list_outcomes(reader: Reader, outcome: Any) -> list[int]:
    """Return the places of the outcome and of its loss, which are watched apart."""
    names = [] if outcome is None else [outcome, LOSS]
    return [reader.names.index(name) for name in names if name in reader.names]


def watch_reference(
    reader: Reader,
    rows: Rows,
    labels: list[Label],
    outcomes: list[int],
    level: float,
    tolerances: np.ndarray | None,
) -> list[Watch]:
    """Return the watch of the inputs, and one of any outcomes. Each row has its period's number."""
    related, periods = list_related(reader), []
    numbers = range(1 - len(labels), 1)[-MAX_PERIODS:]
    for number, label in zip(numbers, labels[-MAX_PERIODS:], strict=True):
        own = rows.take(np.flatnonzero(rows.batches == number))
        periods.append(Period(number, label, Sketch.of(own, reader.is_optional, related)))
    if len(periods) == 1:  # The whole reference says nothing of a batch's size.
        periods = [replace(periods[0], sketch=replace(periods[0].sketch, load=Load()))]

    @cache
    def pool(numbers: frozenset[int]) -> Sketch:
        own = rows.take(np.flatnonzero(np.isin(rows.batches, list(numbers))))
        return Sketch.of(own, reader.is_optional, [])

    watches = []
    for watch in list_watches(
        reader, pool(frozenset(numbers)), periods, outcomes, level, tolerances
    ):
        screened = screen_reference(watch)
        anchors = {j: [pool(_list_normal(screened, j))] for j in watch.anchors}
        watches.append(replace(watch, periods=screened, reference=anchors, anchors=anchors))
    return watches


def list_watches(
    reader: Reader,
    reference: Sketch,
    periods: list[Period],
    outcomes: list[int],
    level: float,
    tolerances: np.ndarray | None,
) -> Iterator[Watch]:
    """Share the columns and the budget between the inputs and any outcomes."""
    share = _OUTCOME_SHARE * bool(outcomes)
    inputs = [place for place in range(len(reader.names)) if place not in outcomes]
    prose = [place for place, kind in enumerate(reader.kinds) if kind is Kind.PROSE]
    anchors = {place: [reference] for place in inputs}
    watch = Watch(
        level=(1 - share) * level,
        places=[*inputs, WHOLE],
        prose=prose,
        related=list_related(reader),
        loss=None,
        tolerances=tolerances,
        reference=anchors,
        anchors=anchors,
        periods=periods,
    )
    yield watch
    if outcomes:
        anchors = {place: [reference] for place in outcomes}
        yield replace(
            watch,
            level=share * level,
            places=outcomes,
            loss=outcomes[1] if len(outcomes) > 1 else None,
            reference=anchors,
            anchors=anchors,
            periods=[each for each in periods if each.sketch.sizes[outcomes[0]]],
        )


def draw_baseline(rows: Rows, watches: list[Watch], rng: np.random.Generator) -> Rows:
    """Return some of the reference's last sound rows, to describe changes against."""
    periods = watches[0].periods
    start = max((each.number for each in periods if each.restarts), default=periods[0].number)
    sound = [each.number for each in periods if each.number >= start and not each.alarms]
    kept = np.flatnonzero(np.isin(rows.batches, sound[-_N_BASELINE_PERIODS:] or [0]))
    return rows.take(rng.permutation(kept)[:MAX_ROWS])


def diagnose_reference(reader: Reader, rows: Rows, watches: list[Watch]) -> Iterator[ReportWarning]:
    """Warn of what the monitor cannot watch, and of what will surely set it off."""
    pairs = list(zip(reader.names, reader.kinds, strict=True))
    if dates := [name for name, kind in pairs if kind in DATE_KINDS]:
        yield ReportWarning(
            "date_column",
            tuple(dates),
            f"Dates move on by nature, so only the blanks of {list_names(dates)} are watched, and "
            "the hours and weekdays in batches that span several days or weeks. Add a column such "
            "as an age or an hour if that matters, or list them in exclude.",
        )
    for place, ambiguity in reader.ambiguities.items():
        name, code = (
            reader.names[place],
            "numbers" if ambiguity.startswith(Kind.NUMBER) else "dates",
        )
        message = f"{write_ambiguity(name, ambiguity)} Until then only its blanks are watched."
        yield ReportWarning(f"{code}_as_text", (name,), message)
    if counters := [
        x for x, own in zip(reader.names, rows.values.T, strict=True) if _counts_up(own)
    ]:
        yield ReportWarning(
            "id_column",
            tuple(counters),
            f"The reference rises steadily in {list_names(counters)}. An id or a clock may raise "
            "an alarm: list it in exclude. If the table was only sorted, all is well.",
        )
    for period in (each for watch in watches for each in watch.periods):
        for code, places, text in (
            (
                "broken_period",
                period.alarms,
                "is broken in {}, so that part of it was not learned from",
            ),
            ("changed_reference", period.restarts, "begins a change in {}, now taken as normal"),
        ):
            if names := tuple(reader.names[j] for j in range(len(reader.names)) if j in places):
                found = list_names(names)
            elif places:
                found = "its size or its repeated rows"
            else:
                continue
            start = (
                f"The reference's period {write_label(period.label.value).removeprefix('batch ')}"
            )
            yield ReportWarning(
                code, names, f"{start} {text.format(found)}. Check that it should be so."
            )


def _list_normal(periods: list[Period], place: int) -> frozenset[int]:
    """Return the numbers of the periods since a column's last change, but for broken ones."""
    start = max((j for j, each in enumerate(periods) if place in each.restarts), default=0)
    return frozenset(each.number for each in periods[start:] if place not in each.alarms)


def list_related(reader: Reader) -> list[int]:
    """Return the places of the columns whose pairs are watched."""
    pairs = enumerate(zip(reader.names, reader.kinds, strict=True))
    places = [
        j for j, (name, kind) in pairs if kind not in BLANKS_ONLY and name not in (SCORE, LOSS)
    ]
    return places[:_MAX_RELATED]


def _counts_up(values: np.ndarray) -> bool:
    rises = np.diff(values[~np.isnan(values)]) > 0
    return len(rises) >= _MIN_RISES and bool(rises.mean() > _RISING_SHARE)
