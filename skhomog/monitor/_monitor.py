"""The monitor as an estimator."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from skhomog._compat import Stored
from skhomog._data import (
    Kind,
    Reader,
    as_names,
    as_native,
    is_column_name,
    library_of,
    split_columns,
)
from skhomog._diagnostics import issue_warnings
from skhomog._explain import check_tolerance, match_tolerance
from skhomog._render import write_html, write_page
from skhomog._utils import RandomStateLike, check_count, check_fraction, list_names, spawn_seeds
from skhomog.monitor._calendar import CalendarPart
from skhomog.monitor._intake import Intake
from skhomog.monitor._labels import read_label
from skhomog.monitor._outlook import draw_scored
from skhomog.monitor._page import list_sections
from skhomog.monitor._released import upgrade
from skhomog.monitor._setup import (
    diagnose_reference,
    draw_baseline,
    list_outcomes,
    read_periods,
    watch_reference,
    wrap_model,
)
from skhomog.monitor._status import DriftStatus
from skhomog.monitor._stream import Stream
from skhomog.performance import LOSS, SCORE


class DriftMonitor(Stored, BaseEstimator, stored_as="DriftMonitor"):
    """Watch a stream of batches for one that is broken, and for drift.

    Each batch is judged against what was expected of it, so seasons, weekdays and slow trends raise
    no alarm. It watches each column, how the columns go together, the batch as a whole, and your
    model. It can be pickled between batches, and its size has a bound. :doc:`/monitoring` says what
    is proved of it and what is measured.

    Parameters
    ----------
    alpha : float, default=0.05
        The budget for any false ``"drift"`` alarm in ``horizon`` batches. The margin of a
        ``"broken"`` batch narrows a little as it grows, and has no such budget.
    horizon : int, default=100
        The number of batches that share the budget. After them it is spent at the same rate.
    tolerance : float or dict, default=None
        A share of rows, or one for each column. A column is then in alarm if its gap from the
        reference is shown to be beyond that, however slowly it grew, and not otherwise.
    estimator : fitted estimator, default=None
        Its score is watched, as ``"model score"``. It gets the columns that it was fitted on, if it
        knows their names, and else the watched ones. It is copied, and never fitted.
    outcome : column name, default=None
        The column that ``estimator`` predicts. It and ``"model loss"`` are watched where a batch
        has it, or once :meth:`add_outcomes` brings it. The reference must have it.
    exclude : column name or list of them, default=None
        Columns not to watch, such as ids.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the draws of the rows that changes are described from.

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
    >>> weeks[35:, :, 2] += 1.5
    >>> [monitor.update(week).alarm for week in weeks[30:]]
    [False, False, False, False, False, True, True, True, True, True]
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

        A broken period or a lasting change within the reference is named in a warning. The first is
        not learned from, and the second is taken as the new normal.

        Parameters
        ----------
        reference : data frame or array-like
            Rows from a time when all was well, as for :func:`homogeneity_test`.
        periods : column name or array-like of shape (n_rows,), default=None
            Each row's day, week or load: the kind of batch that ``update`` will get. Numbers and
            dates give their order, and the last 120 are used. Without it, only a plainly broken
            batch alarms at first, and the rest is learned from the batches as they come.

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
        labels, places = read_periods(periods, reference, given)
        columns = {name: column for name, column in given.items() if name not in left_out}
        model = wrap_model(self.estimator, self.outcome, [*columns], [*given])
        calendar = CalendarPart.find(columns)
        added = {part.name: part.read(columns[part.column]) for part in calendar}
        added |= model.columns(model.predict(reference, given), given) if model else {}
        reader = Reader.learn(columns := columns | added, [*optional, *added])
        if optional and reader.kinds[reader.names.index(self.outcome)] is Kind.EMPTY:
            raise ValueError(f"The outcome {self.outcome!r} is blank in the reference. Fill it in.")
        tolerances = self._list_tolerances(reader, calendar, left_out)

        rows = replace(reader.read(columns, 0)[0], batches=places - places.max())
        outcomes, level = list_outcomes(reader, self.outcome), self.alpha / self.horizon
        watches = watch_reference(reader, rows, labels, outcomes, level, tolerances)
        issue_warnings(diagnose_reference(reader, rows, watches))
        seed = spawn_seeds(self.random_state, 1)[0]
        baseline = draw_baseline(rows, watches, rng := np.random.default_rng([seed, 0]))
        intake = Intake(reader, calendar, model, outcomes, frozenset(given))
        scored = draw_scored(rows, intake, rng)
        self._stream = Stream(intake, watches, baseline, baseline.take(slice(0)), seed, scored)
        self._library, self.columns_ = library_of(reference), list(reader.names)
        return self

    def update(self, batch: Any, *, period: Hashable | None = None) -> DriftStatus:
        """Take the next batch. If that raises an error or is interrupted, nothing has changed.

        If only the ``estimator`` fails, the columns are still watched, and its error is issued as
        a warning and repeated in the status's ``note``.

        Parameters
        ----------
        batch : data frame or array-like
            The period's rows. If it has none, or a column is lost, new or of another type, that is
            an alarm.
        period : label, default=None
            The batch's name, best of all its date: that also tells the weekday, the day of the
            month, and missing days. A label that was used before replaces that batch, so a retry
            is harmless. By default it is the batch's number, or the next that is not in use.

        Returns
        -------
        DriftStatus
            Whether there is an ``alarm``, for what ``reason``, ``since`` when, and in which
            ``columns``.
        """
        check_is_fitted(self)
        label = None if period is None else read_label(period)
        stream, status = self._stream.take_batch(as_native(batch), label)
        issue_warnings(status.warnings)
        self._stream = stream
        return status

    def add_outcomes(self, period: Hashable, y: Any) -> DriftStatus:
        """Give an earlier batch the outcomes that have arrived since.

        Parameters
        ----------
        period : label
            The batch's ``period``, or its number if it had none.
        y : array-like of shape (n_rows,)
            The outcome of each of its rows, in their order, and blank where it is still unknown.
            It replaces any that the batch had.

        Returns
        -------
        DriftStatus
            That batch's status, now with its ``loss``. Its line of the history is replaced too.
        """
        check_is_fitted(self)
        self._stream, status = self._stream.take_outcomes(read_label(period), y)
        return status

    def accept(self) -> Self:
        """Take the present alarm's change as the new normal, and learn from its batches.

        Returns
        -------
        self
            The monitor. Without an alarm to accept, it is unchanged.
        """
        check_is_fitted(self)
        self._stream = self._stream.accept()
        return self

    @property
    def history_(self) -> Any:
        """A table with a row for each of the last 10,000 batches, in the reference's library.

        It has the statuses' ``batch``, ``period``, ``n_rows``, ``state``, ``alarm``, ``unusual``,
        ``reason``, ``evidence``, ``columns``, ``loss``, ``expected_loss`` and ``since``. For a
        calm batch that is 0 where periods are numbered, and else empty.
        """
        check_is_fitted(self)
        return self._stream.history.table(self._library)

    def plot(self) -> Any:
        """Draw the evidence over time, and which columns moved when. This needs matplotlib.

        Returns
        -------
        matplotlib Figure
            A new figure.
        """
        check_is_fitted(self)
        return self._stream.history.draw(self.columns_)

    def to_html(self) -> str:
        """Return one page to send: the state, each moved column against its band, and the history.

        Returns
        -------
        str
            An HTML document, in ASCII, which loads nothing from elsewhere.
        """
        check_is_fitted(self)
        return write_page(write_html(list_sections(self._stream)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        upgrade(self.__dict__)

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
