"""Bring a monitor that release 0.2.0 stored into today's form, with its history and any alarm."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from skhomog._compat import Stored
from skhomog._data import Rows
from skhomog.monitor._intake import Intake
from skhomog.monitor._labels import Label
from skhomog.monitor._record import Entry, History
from skhomog.monitor._setup import list_outcomes, list_related, list_watches
from skhomog.monitor._sketches import DECIMALS, Load, Sketch
from skhomog.monitor._stream import Stream
from skhomog.monitor._watch import MAX_PERIODS, Alarm, Period

_STATES = "calm", "unusual", "alarm"


class _PeriodWatch(Stored, stored_as="PeriodWatch"):
    """Has lists of sketches: ``reference``, ``later``, and those ``held`` since an alarm."""


class _RowWatch(Stored, stored_as="RowWatch"):
    """Has a pool of rows, which the monitor's own baseline stands in for."""


class _Sketch(Stored, stored_as="Sketch"):
    """Has its batch's ``number`` and the columns ``accepted`` in it, and nothing on its load."""


class _Records(Stored, stored_as="History"):
    """Has a line of ``records``, ``moves`` and ``is_named`` for each batch."""


def upgrade(state: dict[str, Any]) -> None:
    """Rewrite a monitor's attributes in place, if they are those of that release."""
    if "_watch" not in state:
        return
    private = [name for name in state if name.startswith("_") and name != "_library"]
    old = SimpleNamespace(**{name[1:]: state.pop(name) for name in private})
    reader = old.reader
    entries, reference = _read_history(old.history, reader.names), _sketch_rows(old, old.baseline)
    if hasattr(old.watch, "held"):
        periods = _read_sketches([*old.watch.reference, *old.watch.later, *old.watch.held])
    else:
        # The oldest of the recent batches may have lost some of its rows, which does no harm.
        numbers = np.unique(old.recent.batches).tolist()
        parts = [old.recent.take(np.flatnonzero(old.recent.batches == x)) for x in numbers]
        periods = [
            Period(x, Label(x), _sketch_rows(old, y)) for x, y in zip(numbers, parts, strict=True)
        ]
        periods.insert(0, Period(0, Label(0), reference))
    outcomes, watches = list_outcomes(reader, state["outcome"]), []
    for watch in list_watches(reader, reference, periods, outcomes, old.level, old.tolerances):
        marked = [
            _mark(x, entries, reader.names, watch.places, old.alarm_since) for x in watch.periods
        ]
        watches.append(replace(watch, periods=marked[-MAX_PERIODS:]))
    intake = Intake(reader, [], old.model, outcomes, None)
    state["_stream"] = Stream(
        intake, watches, old.baseline, old.recent, old.seed, history=History(entries)
    )


def _read_history(history: Any, names: list[Any]) -> list[Entry]:
    entries = []
    for record, moves, is_named in zip(
        history.records.tolist(), history.moves, history.is_named, strict=True
    ):
        batch, n_rows, state, since, evidence = record
        columns = [names[place] for place in np.flatnonzero(is_named)]
        verdict = _STATES[state], "drift" if _STATES[state] == "alarm" else None, evidence
        entries.append(
            Entry(
                batch, Label(batch), n_rows, *verdict, since or None, columns, None, moves.tobytes()
            )
        )
    return entries


def _sketch_rows(old: Any, rows: Rows) -> Sketch:
    return replace(Sketch.of(rows, old.reader.is_optional, list_related(old.reader)), load=Load())


def _read_sketches(sketches: list[Any]) -> list[Period]:
    periods, accepted = [], frozenset[Any]()
    n_reference = sum(not each.number for each in sketches)
    for place, each in enumerate(sketches, 1):
        arrays = each.sizes, each.blanks, each.knots, each.n_numbers, each.common, each.unlisted
        rounded = np.full((len(each.sizes), len(DECIMALS)), np.nan)
        sketch, number = (
            Sketch(*arrays, each.relations, rounded, Load()),
            each.number or place - n_reference,
        )
        period = Period(number, Label(number), sketch, restarts=each.accepted - accepted)
        periods.append(replace(period, is_accepted=bool(each.accepted)))
        accepted = each.accepted
    return periods


def _mark(
    period: Period, entries: list[Entry], names: list[Any], places: list[int], since: int | None
) -> Period:
    """Give a period the alarms that its line of the history has, if they still stand."""
    entry = next((x for x in entries if x.batch == period.number and x.state == "alarm"), None)
    if entry is None or since is None or period.number < since:
        return period
    alarm = Alarm("drift", since, Label(since))
    return replace(
        period, alarms={j: alarm for j in map(names.index, entry.columns) if j in places}
    )
