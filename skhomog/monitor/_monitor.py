"""The monitor as an estimator."""

from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from skhomog._compat import Stored
from skhomog._data import (
    MAX_ROWS,
    Kind,
    Reader,
    Rows,
    as_names,
    as_native,
    is_column_name,
    library_of,
    split_columns,
)
from skhomog._diagnostics import ReportWarning, issue_warnings
from skhomog._explain import check_tolerance, match_tolerance
from skhomog._utils import (
    RandomStateLike,
    check_count,
    check_fraction,
    list_names,
    shorten,
    spawn_seeds,
)
from skhomog.monitor._calendar import CalendarPart
from skhomog.monitor._describe import describe_changes
from skhomog.monitor._gate import Gate
from skhomog.monitor._history import History
from skhomog.monitor._model import LOSS, SCORE
from skhomog.monitor._periods import PeriodWatch
from skhomog.monitor._setup import (
    diagnose_reference,
    read_periods,
    watch_periods,
    watch_rows,
    wrap_model,
)
from skhomog.monitor._status import DriftStatus
from skhomog.monitor._watch import Look, Watch, blame

_MAX_DESCRIBED = 20  # Describing a column takes tests of its own, and few readers go further.
_MAX_ERROR = 400  # characters of the estimator's error, which may quote a whole table


class DriftMonitor(Stored, BaseEstimator, stored_as="DriftMonitor"):
    """Watch a stream of batches for a change, on a budget of false alarms.

    It watches each column, how the columns go together, and your model. It can be pickled between
    batches, and its size has a bound. :doc:`/monitoring` says what it assumes.

    Parameters
    ----------
    alpha : float, default=0.05
        The most chance of any false alarm in ``horizon`` batches.
    horizon : int, default=100
        The number of batches that share the budget. After them it is spent at the same rate.
    tolerance : float or dict, default=None
        Hold back any alarm whose gap from the baseline is not beyond this share of rows, or such a
        share for each column.
    estimator : fitted estimator, default=None
        Its score is watched, as ``"model score"``. It gets the columns that it was fitted on, if it
        knows their names, and else the watched ones. It is copied, and never fitted.
    outcome : column name, default=None
        The column that ``estimator`` predicts. It and ``"model loss"`` are watched where a batch
        has it; the reference must.
    exclude : column name or list of them, default=None
        Columns not to watch, such as ids.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the draws of rows, and how ties are broken.

    Attributes
    ----------
    columns_ : list
        The watched columns.

    Examples
    --------
    >>> import numpy as np
    >>> from skhomog import DriftMonitor
    >>> rng = np.random.default_rng(0)
    >>> weeks = rng.normal(size=(40, 200, 3)) + rng.normal(0, 0.1, (40, 1, 3))
    >>> monitor = DriftMonitor(random_state=0).fit(np.vstack(weeks[:30]), np.arange(6000) // 200)
    >>> weeks[35:, :, 2] += 1
    >>> [monitor.update(week).alarm for week in weeks[30:]]
    [False, False, False, False, False, False, False, True, True, True]
    >>> monitor.history_["columns"][-1], int(monitor.history_["since"][-1])
    ([2], 6)
    """

    def __init__(
        self,
        *,
        alpha: float = 0.05,
        horizon: int = 100,
        tolerance: float | Mapping[Any, float] | None = None,
        estimator: Any = None,
        outcome: Hashable | None = None,
        exclude: Iterable[Hashable] | None = None,
        random_state: RandomStateLike = None,
    ) -> None:
        self.alpha = alpha
        self.horizon = horizon
        self.tolerance = tolerance
        self.estimator = estimator
        self.outcome = outcome
        self.exclude = exclude
        self.random_state = random_state

    def fit(self, reference: Any, periods: Any = None) -> Self:
        """Learn what is normal, and forget any earlier batches.

        Parameters
        ----------
        reference : data frame or array-like
            Rows from a time when all was well, as for :func:`homogeneity_test`.
        periods : column name or array-like of shape (n_rows,), default=None
            Each row's day, week or load: the kind of batch that ``update`` will get. How these
            differ is then taken as normal. Without it, any difference between batches is a change.

        Returns
        -------
        self
            The fitted monitor.
        """
        check_fraction("alpha", self.alpha)
        check_count("horizon", self.horizon)
        if not (given := split_columns(reference := as_native(reference))):
            raise ValueError("The reference is empty. Pass rows from a time when all was well.")
        left_out = as_names(self.exclude, reference) + [periods] * is_column_name(
            periods, reference
        )
        optional = [] if self.outcome is None else [self.outcome]
        if unknown := [name for name in (*left_out, *optional) if name not in given]:
            raise ValueError(f"The reference has no column {list_names(unknown)}. Check the name.")
        labels = None if periods is None else read_periods(periods, reference, given)
        columns = {name: column for name, column in given.items() if name not in left_out}
        model = wrap_model(self.estimator, self.outcome, [*columns], [*given])
        calendar = CalendarPart.find(columns)
        added = {part.name: part.read(columns[part.column]) for part in calendar}
        added |= model.columns(model.predict(reference, given), given) if model else {}
        reader = Reader.learn(columns := columns | added, [*optional, *added])
        if optional and reader.kinds[reader.names.index(self.outcome)] is Kind.EMPTY:
            raise ValueError(f"The outcome {self.outcome!r} is blank in the reference. Fill it in.")
        tolerances = self._list_tolerances(reader, calendar, left_out)

        seed, rows = spawn_seeds(self.random_state, 1)[0], reader.read(columns, 0)
        rng, level = np.random.default_rng([seed, 0]), self.alpha / self.horizon
        baseline = rows.thin(rng)
        watch: Watch = watch_rows(reader, baseline, self.alpha, self.horizon)
        if labels is not None:
            watch = watch_periods(reader, rows, labels, level, rng)
        issue_warnings(diagnose_reference(reader, rows, labels, level))

        self._reader, self._model, self._watch, self._seed = reader, model, watch, seed
        self._calendar = calendar
        self._tolerances, self._level, self._library = tolerances, level, library_of(reference)
        self._baseline, self._n_baseline, self._recent = (
            baseline,
            len(baseline),
            rows.take(slice(0)),
        )
        self._history, self._n_batches = History.empty(len(reader.names)), 0
        self._alarm_since: int | None = None
        self._blamed: frozenset[int] = frozenset()  # by the last alarm, until it is accepted
        self.columns_ = list(reader.names)
        return self

    def update(self, batch: Any) -> DriftStatus:
        """Take the next batch. If that raises an error or is interrupted, nothing has changed.

        If only the ``estimator`` fails, the columns are still watched, and its error is issued as
        a warning and repeated in the status's ``note``.

        Parameters
        ----------
        batch : data frame or array-like
            Any number of rows, with the watched columns. Other columns are ignored.

        Returns
        -------
        DriftStatus
            Whether there is an ``alarm``, ``since`` when, and in which ``columns``.
        """
        check_is_fitted(self)
        number = self._n_batches + 1
        columns, rng = (
            split_columns(batch := as_native(batch)),
            np.random.default_rng([self._seed, number]),
        )
        rows, failure = self._read(batch, columns, number)
        self._reader.restore_digits(rows, columns, self._baseline, rng)
        watch = copy(self._watch)
        look = watch.look(rows, number, rng)
        # In random order, since the oldest batch loses its first rows.
        drawn = rows.take(rng.permutation(len(rows))[:MAX_ROWS])
        recent = self._recent.then(drawn).take(slice(-MAX_ROWS, None))
        named, alarm = blame(look.suspects), look.is_over
        if alarm and self._tolerances is not None:
            gate = Gate(self._tolerances, self._level, self._reader, self._baseline)
            named, start = gate.admit(look, recent, rng)
            look, alarm = look._replace(since=start), bool(named)
        since = min(look.since, self._alarm_since or number) if alarm else number
        if alarm:
            watch.hold(look)
        status = self._report(look, alarm, named, recent, since, len(rows), rng)

        if failure:
            note, warning = f"{failure} {status.note}", ReportWarning("model_failed", (), failure)
            status = replace(status, note=note.strip(), warnings=(warning,))
            issue_warnings(status.warnings)

        baseline, blamed = self._baseline, self._blamed
        if not status.unusual and len(baseline) < self._n_baseline:
            baseline = baseline.then(drawn).take(slice(self._n_baseline))
        if alarm:
            blamed = frozenset(named) | (blamed if self._alarm_since else frozenset())
        # In one step, which an interrupt cannot split.
        self.__dict__.update(
            _baseline=baseline,
            _blamed=blamed,
            _watch=watch,
            _recent=recent,
            _n_batches=number,
            _history=self._history.add(status, look.by_column, [*named]),
            _alarm_since=since if alarm else None,
        )
        return status

    def accept(self) -> Self:
        """Take the present state as normal, and let later batches join the baseline again.

        If the alarm has ended, its own batches are forgotten, so the same fault would alarm again.

        Returns
        -------
        self
            The monitor. Without an alarm to accept, it is unchanged.
        """
        check_is_fitted(self)
        if self._blamed:
            since, watch = self._alarm_since, copy(self._watch)
            baseline = self._baseline if since is None else self._recent.since(since)
            watch.accept(self._blamed, baseline)
            self.__dict__.update(
                _baseline=baseline, _watch=watch, _alarm_since=None, _blamed=frozenset()
            )
        return self

    @property
    def history_(self) -> Any:
        """A table with a row for each of the last 10,000 batches, in the reference's library.

        It has the statuses' ``batch``, ``n_rows``, ``state``, ``alarm``, ``unusual``, ``evidence``,
        ``columns`` and ``since``, which is 0 for a calm batch.
        """
        check_is_fitted(self)
        return self._history.table(self._reader.names, self._library)

    def plot(self) -> Any:
        """Draw the evidence over time, and which columns moved when. This needs matplotlib.

        Returns
        -------
        matplotlib Figure
            A new figure.
        """
        check_is_fitted(self)
        return self._history.draw(self._reader.names)

    def __sklearn_clone__(self) -> Self:
        """Keep the estimator fitted, since the monitor never fits it."""
        params = self.get_params(deep=False)
        estimator = params.pop("estimator")
        return type(self)(estimator=estimator, **clone(params, safe=False))

    def _list_tolerances(
        self, reader: Reader, calendar: list[CalendarPart], left_out: list[Any]
    ) -> np.ndarray | None:
        tolerance = check_tolerance(self.tolerance)
        if not isinstance(tolerance, dict):
            return None if tolerance is None else np.full(len(reader.names), tolerance)
        added = {x: max(tolerance.values(), default=0) for x in (SCORE, LOSS) if x in reader.names}
        added |= {x.name: tolerance[x.column] for x in calendar if x.column in tolerance}
        return np.array([*match_tolerance(added | tolerance, reader.names, left_out).values()])

    def _read(self, batch: Any, columns: dict[Any, Any], number: int) -> tuple[Rows, str]:
        """Return a batch's rows, and what went wrong if the estimator could not score them."""
        if not columns:
            raise ValueError("The batch is empty. Pass at least one row, or skip the update.")
        added = {x.name: x.read(columns[x.column]) for x in self._calendar if x.column in columns}
        if self._model is None:
            return self._reader.read(columns | added, number), ""
        self._model.check_inputs(columns)
        try:
            prediction = self._model.predict(batch, columns)
        except Exception as error:  # A batch that breaks the model is the one most worth a look.
            notes = " ".join(getattr(error, "__notes__", []))
            failure = f"{notes} {type(error).__name__}: {shorten(error, _MAX_ERROR)}"
            return self._reader.read(columns | added | {SCORE: None}, number), failure
        return self._reader.read(
            columns | added | self._model.columns(prediction, columns), number
        ), ""

    def _report(
        self,
        look: Look,
        alarm: bool,
        named: dict[int, int | None],
        recent: Rows,
        since: int,
        n_rows: int,
        rng: np.random.Generator,
    ) -> DriftStatus:
        number, changes = int(recent.batches[-1]), [""] * len(named)
        if named:
            first = dict([*named.items()][:_MAX_DESCRIBED])
            now = recent.since(look.since)
            changes[: len(first)] = describe_changes(first, self._reader, self._baseline, now, rng)
        if alarm:
            note = "Call accept() if this is the new normal."
        elif look.is_over:
            note = "The stream has moved, but is not shown to be beyond the tolerance."
        elif self._blamed and isinstance(self._watch, PeriodWatch):
            note = "Since the last alarm, batches stay out of the baseline until accept()."
        else:
            note = "One batch can stand out by chance. An alarm needs more evidence." * bool(named)
        names = [self._reader.names[place] for place in named]
        outcome = alarm, bool(named), names, changes, since if named else None
        return DriftStatus(number, n_rows, *outcome, float(look.evidence), note)
