"""What each job does, and how its outcome is printed and written."""

import json
import sys
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from skhomog._cli._files import (
    JSON_LINES,
    PARQUET,
    Layout,
    find_format,
    match_header,
    match_name,
    read_file,
    tidy_text,
)
from skhomog._cli._progress import step
from skhomog._cli._state import changing_monitor, create_monitor, load_monitor
from skhomog._diagnostics import list_unread
from skhomog._utils import count_of, list_names
from skhomog.changepoint import find_changes
from skhomog.exceptions import SkhomogWarning
from skhomog.monitor import DriftMonitor
from skhomog.report import homogeneity_test

_INPUTS = ("old", "new", "state", "batch", "table")
_N_LISTED = 20  # columns in an error: enough to find the one that was meant


class _Outcome(NamedTuple):
    text: str
    is_alert: bool = False
    result: Any = None  # for --json
    page: Any = None  # for --html


def run(options: Namespace) -> int:
    """Do the job that the options name, print its outcome, and return the exit code."""
    _check_outputs(options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SkhomogWarning)
        outcome = _JOBS[options.job](options)
    ours = (str(each.message) for each in caught if issubclass(each.category, SkhomogWarning))
    # A terminal that cannot show a letter must not turn a result into an error.
    text, encoding = "\n".join([outcome.text, *ours]), sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)
    if path := getattr(options, "json", None):
        with step("Writing", path):
            path.write_text(json.dumps(outcome.result.to_dict(), indent=2) + "\n")
    if path := getattr(options, "html", None):
        with step("Writing", path):
            path.write_text(outcome.page.to_html())
    return int(outcome.is_alert)


def _compare(options: Namespace) -> _Outcome:
    paths = options.old, options.new
    # Parquet holds text just as it was, so between two such files a space is a change.
    is_exact = all(find_format(path) in PARQUET for path in paths)
    old, new = (_read(path, options, place, is_exact) for place, path in enumerate(paths))
    for path, table in zip(paths, (old, new), strict=True):
        if not table.width:
            raise ValueError(f"{path}: It is empty, and has not even a header.")
    new = match_header(new, old.columns)
    columns = list(dict.fromkeys([*old.columns, *new.columns]))
    first, second = (str(x) if paths[0].name == paths[1].name else x.name for x in paths)
    with step("Comparing", f"{paths[0]} (a) and {paths[1]} (b)"):
        arguments = ("key", "exclude", "groups", "given", "time", "weights")
        report = homogeneity_test(
            old,
            new,
            tolerance=_gather_tolerance(options.tolerance, columns),
            names=(first, second + " again" * (first == second)),
            alpha=options.alpha,
            random_state=options.seed,
            **{name: _match(getattr(options, name), columns) for name in arguments},
        )
    differs = report.reject or bool(list_unread(report.warnings))
    is_alert = report.verdict != "within" if report.verdict else differs
    return _Outcome(str(report), is_alert, report, report)


def _start(options: Namespace) -> _Outcome:
    first, *others = (_read(path, options) for path in options.references)
    tables = [first, *(match_header(table, first.columns) for table in others)]
    with step("Learning", options.references[0] if not others else f"{len(tables)} files"):
        reference = pl.concat(tables, how="diagonal_relaxed")
        periods = _match(options.periods, reference.columns)
        if periods is None and others:
            periods = np.repeat(np.arange(len(tables)) + 1, list(map(len, tables)))
        monitor = DriftMonitor(
            alpha=options.alpha,
            horizon=options.horizon,
            tolerance=_gather_tolerance(options.tolerance, reference.columns),
            exclude=_match(options.exclude, reference.columns),
            random_state=options.seed,
        ).fit(reference, periods)
    create_monitor(monitor, options.state)
    n_rows = count_of(len(reference), "row")
    return _Outcome(f"Watching {list_names(monitor.columns_)}, from {n_rows}.")


def _update(options: Namespace) -> _Outcome:
    batch = _read(options.batch, options)
    with changing_monitor(options.state) as monitor, step("Judging", options.batch):
        known = sorted(monitor._stream.intake.known or (), key=str)
        batch = match_header(batch, known)
        if find_format(options.batch) in JSON_LINES and len(batch):  # It may leave out its blanks.
            absent = (name for name in known if name not in batch.columns)
            batch = batch.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
        status = monitor.update(batch, period=options.period)
    text = str(status).replace("Call accept()", f"Run 'skhomog monitor accept {options.state}'")
    return _Outcome(text, status.alarm, status, monitor)


def _accept(options: Namespace) -> _Outcome:
    with changing_monitor(options.state) as monitor:
        has_alarm = any(monitor.history_["alarm"][-1:])
        monitor.accept()
    return _Outcome("Accepted as the new normal." if has_alarm else "The last batch had no alarm.")


def _page(options: Namespace) -> _Outcome:
    return _Outcome(f"Writing {options.html}.", page=load_monitor(options.state))


def _changes(options: Namespace) -> _Outcome:
    table = _read(options.table, options)
    with step("Searching", options.table):
        found = find_changes(
            table,
            time=_match(options.time, table.columns),
            alpha=options.alpha,
            exclude=_match(options.exclude, table.columns),
            random_state=options.seed,
        )
    is_alert = bool(found.reject or len(found.trends) or list_unread(found.warnings))
    return _Outcome(str(found), is_alert, found, found)


_JOBS = {
    "compare": _compare,
    "start": _start,
    "update": _update,
    "accept": _accept,
    "page": _page,
    "changes": _changes,
}


def _read(path: Path, options: Namespace, place: int = 0, is_exact: bool = False) -> pl.DataFrame:
    """Read a job's first file or its second. An option that is given once holds for both."""
    encodings, skips = options.encoding or ["utf-8-sig"], options.skip or [None]
    layout = Layout(encodings[: place + 1][-1], skips[: place + 1][-1], not options.no_quotes)
    with step("Reading", path):
        table = read_file(path, layout)
        return table if is_exact else tidy_text(table)


def _match(value: Any, columns: list[str]) -> Any:
    """Spell an option's columns as the table does. Several may be joined by commas."""
    if isinstance(value, list):
        parts = ([x] if match_name(x, columns) in columns else x.split(",") for x in value)
        return [_match(name, columns) for each in parts for name in each]
    if isinstance(value, str) and (value := match_name(value, columns)) not in columns:
        raise ValueError(
            f"There is no column {value!r} among {list_names(columns or [''], _N_LISTED)}."
        )
    return value


def _gather_tolerance(given: list[tuple[str, float]] | None, columns: list[str]) -> Any:
    shares = {name and _match(name, columns): share for name, share in given or []}
    if (rest := shares.pop("", None)) is None and shares:
        raise ValueError("The other columns have no tolerance. Add one, as in --tolerance 5%.")
    return dict.fromkeys(columns, rest) | shares if shares else rest


def _check_outputs(options: Namespace) -> None:
    """Refuse an output that would replace an input, or that has no folder, before any work."""
    taken = [path.resolve() for x in _INPUTS if (path := getattr(options, x, None))]
    taken += map(Path.resolve, getattr(options, "references", ()))
    for path in filter(None, (getattr(options, x, None) for x in ("json", "html"))):
        if path.resolve() in taken:
            raise ValueError(f"{path}: This job uses that file already. Write to another.")
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"{path}: No file can be written there. Check its folder.")
        taken.append(path.resolve())
