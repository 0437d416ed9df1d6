"""Read a table in the order of time, without the columns that only tell the time."""

from typing import Any, NamedTuple

import numpy as np

from skhomog._data import (
    TEXT_KINDS,
    Column,
    Kind,
    Series,
    Table,
    as_frame,
    as_names,
    as_native,
    check_comparable,
    check_known,
    check_readable,
    column_kind,
    count_rows,
    index_of,
    is_column_name,
    is_id_name,
    keep_columns,
    list_columns,
    one_per_row,
    read_columns,
    read_times,
    series_as_frames,
    split_columns,
    take_rows,
)
from skhomog._stats import fractional_ranks
from skhomog._utils import count_of
from skhomog.changepoint._segmenting import MAX_CHANGES
from skhomog.changepoint._timeline import MIN_MOMENTS, Timeline

# A column that never turns back through so many values is a counter. With fewer, as with versions,
# each new value is a change worth telling.
_MIN_COUNTER_VALUES = 10
_MIN_CORRELATION = 0.9  # with time, of the ranks of dates or ids that keep it only roughly
_MIN_KEY_SHARE = 0.9  # of the rows, in distinct ids. With fewer, an id names a shop or a user.
_MIN_PERIOD_STARTS = 3  # A real change may fall on the first of a month, but hardly on so many.


class History(NamedTuple):
    """A table whose rows are in the order of time."""

    rows: Any  # in the user's own form, as a copy
    order: np.ndarray  # where each of those stood
    labels: Series  # each row's time as it was given, or its index
    is_numbered: bool  # The labels are rows' positions or names, and no times.
    timeline: Timeline
    table: Table
    columns: list[Column]  # as in ``table``
    clocks: list[Any]  # the names of those that are left out, as ids or as only telling the time
    unread: list[Any]  # an array's columns that ``rows`` hold as 0, so the rest keep their places


def read_history(table: Any, time: Any, exclude: Any) -> History:
    """Read a frame, an array or a series. ``time`` is a column's name, an array or None."""
    table = series_as_frames(*[as_native(table)] * 2)[0]
    if not (cells := split_columns(table)):
        raise ValueError("The table is empty. Pass rows and columns to search.")
    unread, n_rows, index = as_names(exclude, table), count_rows(table), index_of(table)
    if is_column_name(time, table) and time not in cells and time in getattr(index, "names", ()):
        time = index.get_level_values(time).to_series()
    elif time is None and index.dtype.kind == "M":
        time = index.to_series()
    is_named = is_column_name(time, table)
    check_known(unread := unread + [time] * is_named, list(cells))
    if not getattr(index, "is_unique", True):  # After pandas.concat, a label names no one row.
        index = np.arange(n_rows)
    labels: Series = np.asarray(index, dtype=object)
    times, is_date = np.arange(n_rows, dtype=float), False
    if time is not None:
        labels = one_per_row("time", cells[time] if is_named else time, n_rows)
        times, is_date = read_times(labels, n_rows)
        if column_kind(labels) in TEXT_KINDS and not is_date and (times % 1 == 0).all():
            labels = np.array([int(each) for each in times])  # as years from a text file
    order = np.argsort(times, kind="stable")
    timeline = Timeline.of(times[order], is_date)
    _check_length(timeline, time is not None)

    if not (cells := {name: x[order] for name, x in cells.items() if name not in unread}):
        raise ValueError("The table has no columns to search. Keep at least one.")
    check_comparable(read := read_columns(cells, key=str))
    columns = list_columns(read, read.names)
    # A counter that stands alone is what the user asks about.
    columns = [x for x in columns if not _tells_time(x, timeline, is_date)] or columns
    names = [column.name for column in columns]
    if clocks := [name for name in cells if name not in names]:
        read = read_columns({name: cells[name] for name in names}, key=str)
    check_readable(read)

    if (frame := as_frame(table)) is not None:
        table = keep_columns(frame, [name for name in cells if name in names]).to_native()
        unread = []
    elif unread := unread + clocks:
        whole = split_columns(table).items()
        table = np.column_stack([np.zeros_like(x) if name in unread else x for name, x in whole])
    rows = take_rows(table, order)
    return History(
        rows, order, labels[order], time is None, timeline, read, columns, clocks, unread
    )


def _check_length(timeline: Timeline, has_time: bool) -> None:
    if len(timeline) >= MIN_MOMENTS:
        return
    if has_time:
        raise ValueError(
            f"time has {count_of(len(timeline), 'distinct value')}, and dating a change takes at "
            f"least {MIN_MOMENTS}. Pass finer times, or compare the periods with compare_samples."
        )
    raise ValueError(
        f"The table has {count_of(len(timeline), 'row')}, and dating a change takes at least "
        f"{MIN_MOMENTS}. Collect more."
    )


def _tells_time(column: Column, timeline: Timeline, is_date: bool) -> bool:
    """Tell whether a column is an id, a counter, a batch's name, or a date or part of one."""
    values, is_text = column.values, column.kind is Kind.CATEGORY
    if column.kind is Kind.PROSE or not (is_known := np.isfinite(values)).any():
        return False
    if column.is_id_text and not column.is_missing.any():  # Its blanks could still change.
        return True
    if is_text and all(map(str.isdecimal, column.categories or ())):  # Few numbers read as codes.
        numbers = np.array([*map(float, column.categories or ()), np.nan])
        values, is_text = numbers[np.nan_to_num(values, nan=-1).astype(int)], False
    lows, highs = (x.reduceat(values, timeline.rows[:-1]) for x in (np.minimum, np.maximum))
    if is_date and np.array_equal(lows, highs) and _follows_calendar(lows, timeline.times):
        return True
    if is_text:
        n_runs = np.count_nonzero(np.diff(values)) + 1
        return bool(_MIN_COUNTER_VALUES <= n_runs == len(column.categories or ()) < len(values))
    is_monotone = (lows[1:] >= highs[:-1]).all() or (highs[1:] <= lows[:-1]).all()
    is_id = is_id_name(column.name) and (np.rint(values) == values).all()
    if not (is_monotone or is_id or column.is_date):
        return False
    if len(distinct := np.unique(values[is_known])) < _MIN_COUNTER_VALUES:
        return False
    if is_id or column.is_date:
        ranks, rows = fractional_ranks(values[is_known]), np.flatnonzero(is_known)
        is_key = is_id and len(distinct) >= _MIN_KEY_SHARE * len(values)
        return bool(is_key or abs(np.corrcoef(ranks, rows)[0, 1]) > _MIN_CORRELATION)
    # A price that rose a dozen times is no counter, unless it always rose by 1.
    return bool(
        len(distinct) > min(MAX_CHANGES, len(timeline) / 2) or (np.diff(distinct) == 1).all()
    )


def _follows_calendar(values: np.ndarray, seconds: np.ndarray) -> bool:
    """Tell whether the moments' values are a part of their dates, or change just when one does."""
    days = np.floor(seconds).astype("datetime64[s]").astype("datetime64[D]")
    months = days.astype("datetime64[M]").astype(int)
    days_in = (days - days.astype("datetime64[M]")).astype(int)
    parts = 1970 + months // 12, months % 12 // 3 + 1, months % 12 + 1, days_in + 1
    # 1970 began on a Thursday, and weeks start on Monday or on Sunday.
    periods = months // 3, months, (days.astype(int) + 3) // 7, (days.astype(int) + 4) // 7
    is_new = values[1:] != values[:-1]
    return any(np.array_equal(values, part) for part in parts) or (
        is_new.sum() >= _MIN_PERIOD_STARTS
        and any(np.array_equal(is_new, np.diff(x) > 0) and not is_new.all() for x in periods)
    )
