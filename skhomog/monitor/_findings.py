"""What each watch found in a batch, in words, and the status that those findings make."""

from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from skhomog._compat import store_as
from skhomog._data import Reader, Rows
from skhomog._diagnostics import ReportWarning
from skhomog.monitor._describe import describe_column, describe_miss
from skhomog.monitor._intake import Intake
from skhomog.monitor._misses import Misses
from skhomog.monitor._series import WHOLE, Measure
from skhomog.monitor._status import DriftStatus
from skhomog.monitor._watch import Alarm, Look, Period

_MAX_DESCRIBED = 20  # Describing a column takes tests of its own, and few readers go further.


@store_as("MonitorFindings")
class Findings(NamedTuple):
    """The columns that are in alarm or, if none is, those that are unusual."""

    named: dict[Hashable, Alarm]
    texts: dict[Hashable, str]
    is_alarm: bool
    moves: np.ndarray  # by column, in multiples of the limit of a broken batch
    evidence: float = 0.0
    is_tolerated: bool = False
    loss_change: Literal["worse", "same", "better"] | None = None
    loss: float | None = None
    drifted: Sequence[int] = ()
    note: str = ""
    failure: str = ""  # of the estimator
    expected_loss: float | None = None


def gather_findings(
    look: Look,
    period: Period,
    reader: Reader,
    baseline: Rows,
    recent: Rows,
    faults: dict[Hashable, str],
    rng: np.random.Generator,
) -> Findings:
    """Describe what a watch saw, from the rows if they show it, and else from the forecast."""
    named = look.alarms or {
        place: Alarm("drift", period.number, period.label, partner)
        for place, partner in look.unusual.items()
    }
    texts = dict.fromkeys(named, "") | faults
    for place, alarm in [*named.items()][:_MAX_DESCRIBED]:
        if isinstance(place, int) and place not in faults:
            if place != WHOLE:
                before = baseline.take(np.flatnonzero(baseline.batches < alarm.number))
                is_now = (recent.batches >= alarm.number) & (recent.batches <= period.number)
                now = recent.take(np.flatnonzero(is_now))
                texts[place] = describe_column(place, alarm.partner, reader, before, now, rng)
            texts[place] = texts[place] or describe_miss(look.misses, place, baseline.names)
    moves, (one, other) = np.zeros(len(reader.names) + 1), look.misses.series.owners.T
    np.maximum.at(moves, one, look.misses.ratios * (one == other))
    verdict = look.evidence, look.is_tolerated, _compare_loss(look.misses, look.alarms)
    return Findings(named, texts, bool(look.alarms), moves[:WHOLE], *verdict)


def write_status(period: Period, n_rows: int, found: list[Findings], intake: Intake) -> DriftStatus:
    """Return the status of a batch, from the findings of its inputs and then of any outcomes."""
    is_alarm = any(each.is_alarm for each in found)
    # The outcomes come first, since they matter most.
    shown = [each for each in reversed(found) if each.is_alarm == is_alarm]
    named = {key: alarm for each in shown for key, alarm in each.named.items()}
    texts = {key: text for each in shown for key, text in each.texts.items()}
    keys, failure = [key for key in named if key != WHOLE], found[0].failure
    ids = intake.reader.private  # They move on by nature.
    if is_alarm:
        advice = "Call accept() if this is the new normal." * bool(n_rows)
    elif any(each.is_tolerated for each in found):
        advice = "The stream has moved, but is not shown to be beyond the tolerance."
    else:
        advice = "One batch can stand out by chance. An alarm needs more evidence." * bool(named)
    return DriftStatus(
        batch=period.number,
        n_rows=n_rows,
        alarm=is_alarm,
        unusual=bool(named),
        columns=list(map(intake.name, keys)),
        changes=[texts[key] for key in keys],
        since=min(named.values(), key=lambda alarm: alarm.number).label.value if named else None,
        evidence=max(1.0 * is_alarm, *(each.evidence for each in found)),
        note=" ".join(filter(None, [failure, found[0].note, advice])),
        warnings=(ReportWarning("model_failed", (), failure),) * bool(failure),
        period=period.label.value,
        reason=min(each.reason for each in named.values()) if is_alarm else None,
        column_since={intake.name(key): named[key].label.value for key in keys},
        batch_change=texts.get(WHOLE, ""),
        drifted=[intake.name(j) for each in found for j in each.drifted if j not in ids],
        loss=found[-1].loss,
        loss_change=found[-1].loss_change,
        expected_loss=found[0].expected_loss,
    )


def _compare_loss(
    misses: Misses, alarms: dict[Hashable, Alarm]
) -> Literal["worse", "same", "better"] | None:
    errors = misses.errors[:, -1]
    for line in np.flatnonzero(misses.series.is_any(Measure.LOSS) & ~np.isnan(errors)):
        if misses.series.owners[line, 0] in alarms:
            return "worse"
        return "better" if errors[line] < -misses.limit[line] else "same"
    return None
