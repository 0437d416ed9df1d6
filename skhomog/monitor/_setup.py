"""Check a monitor's reference, and build its reader and its watch."""

import itertools
import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skhomog._data import (
    BLANKS_ONLY,
    DATE_KINDS,
    Kind,
    Reader,
    Rows,
    is_column_name,
    number_periods,
    write_ambiguity,
)
from skhomog._diagnostics import ReportWarning
from skhomog._utils import count_of, list_names
from skhomog.monitor._model import LOSS, SCORE, Model
from skhomog.monitor._periods import MAX_REFERENCE_PERIODS, PeriodWatch, can_alarm
from skhomog.monitor._sequential import RowWatch
from skhomog.monitor._sketch import Sketch

_MADE_UP_NAME = re.compile(r"(Column_)?\d+")  # as LightGBM and CatBoost name an array's columns
_MAX_RELATED = 30  # columns whose pairs are watched, since time and size grow with its square
_N_STRETCHES = 10  # A column that rises through so many in turn does so by chance once in millions.


def read_periods(periods: Any, reference: Any, columns: dict[Any, Any]) -> np.ndarray:
    """Return each row's period, as a number from 0."""
    if is_column_name(periods, reference):
        periods = columns[periods]
    return number_periods(periods, len(next(iter(columns.values()))))


def wrap_model(estimator: Any, outcome: Any, watched: list[Any], given: list[Any]) -> Model | None:
    """Copy a fitted estimator, so that refitting the original leaves the monitor as it is."""
    if estimator is None:
        return None
    if not any(hasattr(estimator, x) for x in ("predict", "predict_proba", "decision_function")):
        raise TypeError(f"estimator must be a fitted model that predicts; got {estimator!r}.")
    if hasattr(estimator, "__sklearn_tags__"):
        check_is_fitted(estimator, msg="The monitor's %(name)s is not fitted. Fit it beforehand.")
    if taken := [name for name in (SCORE, LOSS) if name in given]:
        raise ValueError(f"The monitor needs the name {taken[0]!r}. Rename that column.")
    inputs = _find_inputs(estimator, given) or [name for name in watched if name != outcome]
    return Model(deepcopy(estimator), inputs, outcome)


def _find_inputs(estimator: Any, given: list[Any]) -> list[Any] | None:
    """Return the columns that an estimator was fitted on, if it knows their names."""
    fitted = getattr(estimator, "feature_names_in_", getattr(estimator, "feature_names_", None))
    if fitted is None or not any(isinstance(name, str) for name in given):
        return None
    # LightGBM writes a space as an underscore.
    by_name = {re.sub(r"\s", "_", str(x)): x for x in given} | {str(x): x for x in given}
    if not (missing := [name for name in map(str, fitted) if name not in by_name]):
        return [by_name[name] for name in map(str, fitted)]
    if all(map(_MADE_UP_NAME.fullmatch, missing)):
        return None
    raise ValueError(f"The reference lacks {list_names(missing)}, which the estimator needs.")


def watch_rows(reader: Reader, rows: Rows, alpha: float, horizon: int) -> RowWatch:
    """Return the watch of a stream whose rows are exchangeable."""
    has_numbers = [kind not in (Kind.CATEGORY, *BLANKS_ONLY) for kind in reader.kinds]
    has_labels = [kind in (Kind.CATEGORY, Kind.PROSE) for kind in reader.kinds]
    related = [place for place in _related(reader) if not reader.is_optional[place]]
    return RowWatch(alpha, horizon, has_numbers, has_labels, reader.is_optional, related, rows)


def watch_periods(
    reader: Reader, rows: Rows, periods: np.ndarray, level: float, rng: np.random.Generator
) -> PeriodWatch:
    """Return the watch of a stream whose periods are exchangeable."""
    members = np.split(np.argsort(periods, kind="stable"), np.bincount(periods).cumsum()[:-1])
    kept, related = np.sort(rng.permutation(len(members))[:MAX_REFERENCE_PERIODS]), _related(reader)
    sketches = [Sketch.of(rows.take(members[j]), reader.is_optional, related) for j in kept]
    return PeriodWatch(level, reader.is_optional, related, sketches, [], [])


def diagnose_reference(
    reader: Reader, rows: Rows, periods: np.ndarray | None, level: float
) -> Iterator[ReportWarning]:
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
            f"The reference rises steadily in {list_names(counters)}. An id or a clock will raise "
            "an alarm: list it in exclude. If the table was only sorted, all is well.",
        )
    if periods is not None and not can_alarm(n := int(periods.max()) + 1, level):
        needed = next(more for more in itertools.count(n) if can_alarm(more, level))
        yield ReportWarning(
            "too_few_rows",
            (),
            f"With {count_of(n, 'reference period')}, a change that begins now can never raise an "
            f"alarm: that needs {needed}. Cut the reference into more periods, collect more, or "
            "shorten the horizon.",
        )


def _related(reader: Reader) -> list[int]:
    pairs = enumerate(zip(reader.names, reader.kinds, strict=True))
    places = [
        j for j, (name, kind) in pairs if kind not in BLANKS_ONLY and name not in (SCORE, LOSS)
    ]
    return places[:_MAX_RELATED]


def _counts_up(values: np.ndarray) -> bool:
    values = values[~np.isnan(values)]
    if len(values) < _N_STRETCHES:
        return False
    return bool((np.diff([np.median(x) for x in np.array_split(values, _N_STRETCHES)]) > 0).all())
