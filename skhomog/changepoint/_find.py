"""The one call, as its stages: read, search, describe, result."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from skhomog._data import Column, TableEncoder, library_of, present_values
from skhomog._design import plain_design
from skhomog._diagnostics import diagnose_unread
from skhomog._explain import hide_private_values
from skhomog._rules import Aspect
from skhomog._utils import RandomStateLike, as_generator, check_fraction
from skhomog.changepoint._binned import Binned
from skhomog.changepoint._describing import (
    Sides,
    add_confinements,
    add_relations,
    compare_sides,
    describe,
    overrule,
)
from skhomog.changepoint._doubting import search_anew
from skhomog.changepoint._reading import History, read_history
from skhomog.changepoint._result import Change, ChangeReport, Course, Trend, Verdict
from skhomog.changepoint._segmenting import Cut, Segmenter
from skhomog.changepoint._series import Series
from skhomog.changepoint._sides import Source
from skhomog.changepoint._stepwise import Stepwise
from skhomog.changepoint._tracks import Track

_MIN_ALPHA = 0.001  # It takes 10,000 permutations of every scan.
_N_TRACKS = 3  # columns in a picture. The table lists the others.
_MAX_POINTS = 200  # in a chart, which stay apart on a page
_N_TICKS = 3  # dates under a chart, which fit a narrow page


class _Search(NamedTuple):
    verdict: Verdict
    cuts: list[Cut]
    stepwise: Stepwise
    has_plain_rows: bool  # which are independent, each at its own time


def find_changes(
    table: Any,
    *,
    time: Any = None,
    alpha: float = 0.05,
    exclude: Iterable[Hashable] | None = None,
    random_state: RandomStateLike = None,
) -> ChangeReport:
    """Find when a table's rows changed, and in which columns.

    It needs no penalty and no number of changes. Memory in a series, day effects and cycles are
    not changes, and a clear, steady trend is reported as one. See :doc:`/changes`.

    Parameters
    ----------
    table : data frame, series or array-like
        The rows, which may hold all that :func:`~skhomog.homogeneity_test` reads. Columns that
        only tell the time, such as a counter or the month, are left out.
    time : column name or array-like, default=None
        When each row was taken, as dates or numbers. Rows may share a time, and come in any
        order. None takes a pandas index of dates, or else the rows in their order.
    alpha : float, default=0.05
        The most chance of finding any change in a table that has none. At least 0.001.
    exclude : column name or list of them, default=None
        Columns to leave out. An array's columns are named by their positions.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the whole result.

    Returns
    -------
    ChangeReport
        Each change, with an interval for its time, a p-value, and the columns that moved.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skhomog import find_changes
    >>> flowers = load_iris(as_frame=True).data  # fifty of each species in turn
    >>> found = find_changes(flowers, random_state=0)
    >>> found.positions.tolist()
    [50, 100]
    >>> found.changes["columns"][0][0]
    'petal length (cm)'
    """
    check_fraction("alpha", alpha)
    if alpha < _MIN_ALPHA:
        raise ValueError(f"alpha must be {_MIN_ALPHA} or more: less takes too many permutations.")
    history, rng = read_history(table, time, exclude), as_generator(random_state)
    search = _search(history, alpha, rng)

    timeline, n_rows = history.timeline, len(history.order)
    columns = hide_private_values(history.columns, plain_design(np.arange(n_rows) >= n_rows / 2))
    changes = [_describe(history, columns, search, k, rng) for k in range(len(search.cuts))]
    edges = timeline.rows[[0, *(each.location.cut for each in search.cuts), len(timeline)]]
    trends, drifting = _list_trends(columns, search, edges, rng)
    slow = [*(each.column for each in trends), *drifting]

    segments = np.empty(n_rows, dtype=int)
    segments[history.order] = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    times = None if search.has_plain_rows else np.repeat(timeline.times, np.diff(timeline.rows))
    source = Source(history.rows, history.unread, times, int(rng.integers(2**32)))
    return ChangeReport(
        segments=segments,
        warnings=list(diagnose_unread(history.table)),
        _verdict=search.verdict,
        _changes=changes,
        _trends=trends,
        _has_cycle=search.stepwise.binned.series.has_cycle,
        _drifting=drifting,
        _n_columns=len(columns),
        _clocks=history.clocks,
        _is_numbered=history.is_numbered,
        _course=_follow(history, columns, search, changes, slow, edges),
        _source=source if changes else None,
        _library=library_of(history.rows),
    )


def _search(history: History, alpha: float, rng: np.random.Generator) -> _Search:
    """Permute the units if nothing speaks against that, and otherwise model their order."""
    timeline = history.timeline
    binned = Binned(Series.of(history.columns, timeline))
    stepwise = Stepwise(binned, alpha)
    if binned.series.is_plainly_ordered(binned.edges):
        pvalue, cuts = stepwise.find_cuts()
    else:
        table = TableEncoder(history.table).encode(history.table)
        segmenter = Segmenter(table, timeline, alpha, rng)
        if (ordered := search_anew(stepwise, cuts := segmenter.find_cuts())) is None:
            units = "rows" if timeline.is_rows else "periods" if timeline.days is None else "days"
            pvalue = segmenter.pvalue(0, len(timeline))
            verdict = Verdict(alpha, pvalue, segmenter.floor, True, f"independent {units}")
            return _Search(verdict, cuts, stepwise, timeline.is_rows)
        pvalue, cuts = ordered
    assumes = "that noise, memory, cycles and trends keep their form between changes"
    return _Search(Verdict(alpha, pvalue, 0.0, False, assumes), cuts, stepwise, False)


def _describe(
    history: History, columns: list[Column], search: _Search, place: int, rng: np.random.Generator
) -> Change:
    timeline, alpha, (location, pvalue) = history.timeline, search.verdict.alpha, search.cuts[place]
    edges = [0, *(each.location.cut for each in search.cuts), len(timeline)]
    sides = Sides.around(timeline, edges[place], location, edges[place + 2])
    rows, is_after = sides.draw(rng)
    columns = [column.take(rows) for column in columns]
    findings = compare_sides(columns, is_after, alpha, rng)
    if search.has_plain_rows:
        pvalues = dict(enumerate(each.pvalue for each in findings))
    else:
        pvalues = search.stepwise.weigh_columns(search.cuts, place)
    # The search is the better test of a column that alone can have moved. A scan of whole days is
    # stronger than their series, too.
    suspects = [j for j, x in enumerate(findings) if x.differs and search.verdict.is_exact]
    # One broken day makes a suspect too, but its series shows no sign of a step.
    suspects = [j for j in suspects if pvalues.get(j, 1.0) < 1] or suspects
    if len(suspects := suspects if len(columns) > 1 else [0]) == 1:
        pvalues[suspects[0]] = min(pvalues.get(suspects[0], 1.0), pvalue)
    findings = [
        overrule(each, pvalues.get(j, 1.0), columns[j], is_after, alpha, rng)
        for j, each in enumerate(findings)
    ]
    if search.has_plain_rows:
        findings = add_relations(findings, columns, is_after, rng)
    findings = add_confinements(findings, columns, is_after)
    findings.sort(key=lambda each: (not each.differs, not each.change, each.pvalue, -each.auc))
    firsts = timeline.rows[list(location)]
    when, earliest, latest = present_values(history.labels[firsts])
    return Change(when, earliest, latest, pvalue, int(history.order[firsts[0]]), findings, sides)


def _list_trends(
    columns: list[Column], search: _Search, edges: np.ndarray, rng: np.random.Generator
) -> tuple[list[Trend], list[Any]]:
    """Describe each trend within the longest segment, and name the other columns that drift."""
    if search.verdict.is_exact:
        return [], []
    pvalues, drifting = search.stepwise.find_trends(search.cuts)
    longest = np.diff(edges).argmax()
    rows, is_after = Sides.at_ends(*edges[longest : longest + 2].tolist()).draw(rng)
    findings = [describe(columns[place].take(rows), is_after, rng) for place in pvalues]
    trends = [Trend(x.column, p, x.change) for x, p in zip(findings, pvalues.values(), strict=True)]
    return trends, [columns[place].name for place in drifting]


def _follow(
    history: History,
    columns: list[Column],
    search: _Search,
    changes: list[Change],
    slow: list[Any],
    edges: np.ndarray,
) -> Course:
    """Follow each change's leading column, then the others that moved, then any."""
    ranked = sorted(changes, key=lambda each: each.pvalue)
    moved = [(x, each) for count in (1, None) for each in ranked for x in each.moved[:count]]
    whole = Sides(range(edges[-1] // 2), range(edges[-1] // 2, edges[-1]))
    leading: dict[Any, tuple[Aspect | None, Sides]] = {}
    for finding, change in moved:
        leading.setdefault(finding.column, (finding.aspect, change.sides))
    by_name = {column.name: column for column in columns}
    for name in slow if moved or slow else by_name:
        leading.setdefault(name, (None, whole))
    timeline = history.timeline
    moments = timeline.bin(0, len(timeline), _MAX_POINTS)
    bins = timeline.rows[moments]
    tracks = [Track.of(by_name[x], *leading[x], bins) for x in [*leading][:_N_TRACKS]]
    places = np.linspace(0, 1, len(moments))
    marks = np.interp([each.location for each in search.cuts], moments, places).reshape(-1, 3)
    ticks = np.interp(np.linspace(0, 1, _N_TICKS), places, moments).clip(max=len(timeline) - 1)
    return Course(tracks, marks, present_values(history.labels[timeline.rows[ticks.astype(int)]]))
