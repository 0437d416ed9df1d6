"""What each job does. One returns the text to print, and whether that calls for attention."""

import json
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event
from typing import Any

import polars as pl
from tqdm import tqdm

from skhomog._cli._files import match_header, match_name, read_file
from skhomog._cli._state import load_monitor, lock_state, store_monitor
from skhomog._data import as_names
from skhomog._diagnostics import list_unread
from skhomog._utils import count_of, list_names
from skhomog.exceptions import SkhomogWarning
from skhomog.monitor import DriftMonitor
from skhomog.report import homogeneity_test

_TICK = 0.5  # seconds between redraws of the progress line, and before its first
_INPUTS = ("old", "new", "state", "reference", "batch")


def run(options: Namespace) -> int:
    """Do the job that the options name, print its result, and return the exit code."""
    _check_outputs(options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SkhomogWarning)
        text, is_alert = _JOBS[options.job](options)
    texts = [text, *(str(x.message) for x in caught if issubclass(x.category, SkhomogWarning))]
    # A terminal that cannot show a letter must not turn a result into an error.
    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(texts).encode(encoding, "replace").decode(encoding))
    return int(is_alert)


def _compare(options: Namespace) -> tuple[str, bool]:
    paths = options.old, options.new
    old, new = (_read(path, options) for path in paths)
    for path, table in zip(paths, (old, new), strict=True):
        if not table.width:
            raise ValueError(f"{path}: It is empty, and has not even a header.")
    new = match_header(new, old.columns)
    columns = list(dict.fromkeys([*old.columns, *new.columns]))
    arguments = ("key", "exclude", "groups", "given", "time", "weights")
    named = {x: _match(getattr(options, x), columns) for x in arguments}
    names = [x.name for x in paths] if paths[0].name != paths[1].name else list(map(str, paths))
    with _step("Comparing", f"{paths[0]} (a) and {paths[1]} (b)"):
        report = homogeneity_test(
            old,
            new,
            tolerance=_gather_tolerance(options.tolerance, columns),
            names=(names[0], names[1] + " again" * (names[0] == names[1])),
            alpha=options.alpha,
            random_state=options.seed,
            **named,
        )
    _write_outputs(options, report, report)
    if report.verdict:
        return str(report), report.verdict != "within"
    return str(report), report.reject or bool(list_unread(report.warnings))


def _start(options: Namespace) -> tuple[str, bool]:
    reference = _read(options.reference, options)
    periods, exclude = (_match(x, reference.columns) for x in (options.periods, options.exclude))
    monitor = DriftMonitor(
        alpha=options.alpha,
        horizon=options.horizon,
        tolerance=_gather_tolerance(options.tolerance, reference.columns),
        exclude=[*(exclude or []), *filter(None, [periods])],
        random_state=options.seed,
    )
    with _step("Learning", options.reference):
        if periods and periods not in reference.columns:
            raise ValueError(f"It has no column {periods!r}. Check the name.")
        monitor.fit(reference, periods)
    with _step("Storing", options.state), lock_state(options.state):
        if options.state.exists():
            raise ValueError("It exists already. Delete it, with its history, or choose another.")
        store_monitor(monitor, options.state)
    return (
        f"Watching {list_names(monitor.columns_)}, from {count_of(len(reference), 'row')}.",
        False,
    )


def _update(options: Namespace) -> tuple[str, bool]:
    batch = _read(options.batch, options)
    with _changing(options.state) as monitor, _step("Judging", options.batch):
        batch = match_header(batch, [*monitor.columns_, *as_names(monitor.exclude, None)])
        status = monitor.update(batch, period=options.period)
    _write_outputs(options, status, monitor)
    return str(status), status.alarm


def _accept(options: Namespace) -> tuple[str, bool]:
    with _changing(options.state) as monitor:
        has_alarm = any(monitor.history_["alarm"][-1:])
        monitor.accept()
    return "Accepted as the new normal." if has_alarm else "The last batch had no alarm.", False


def _page(options: Namespace) -> tuple[str, bool]:
    with _step("Opening", options.state):
        monitor = load_monitor(options.state)
    _write_outputs(options, None, monitor)
    return f"Wrote {options.html}.", False


_JOBS = {"compare": _compare, "start": _start, "update": _update, "accept": _accept, "page": _page}


@contextmanager
def _step(action: str, files: Any) -> Iterator[None]:
    """Name the files in any error, and show on a terminal how long the step has taken."""
    is_done, line = Event(), f"{action} {files}"
    progress = tqdm(
        desc=line, bar_format="{desc} [{elapsed}]", leave=False, disable=None, delay=_TICK
    )

    def tick() -> None:
        while not is_done.wait(_TICK):
            progress.update()

    with progress, ThreadPoolExecutor(1) as clock:
        clock.submit(tick)
        try:
            yield
        except Exception as error:
            error.add_note(str(files))
            raise
        finally:
            is_done.set()


@contextmanager
def _changing(path: Path) -> Iterator[DriftMonitor]:
    """Lend out the stored monitor, and store it again unless that fails. Other jobs wait."""
    path.stat()  # A mistyped name must leave no lock file behind.
    with ExitStack() as stack:
        with _step("Opening", path):
            stack.enter_context(lock_state(path))
            monitor = load_monitor(path)
        yield monitor
        with _step("Storing", path):
            store_monitor(monitor, path)


def _read(path: Path, options: Namespace) -> pl.DataFrame:
    with _step("Reading", path):
        return read_file(path, options.encoding, options.skip)


def _match(value: Any, columns: list[str]) -> Any:
    """Spell an option's columns as the table does. Several may be joined by commas."""
    if not isinstance(value, list):
        return match_name(value, columns) if isinstance(value, str) else value
    parts = ([x] if match_name(x, columns) in columns else x.split(",") for x in value)
    return [match_name(name, columns) for each in parts for name in each]


def _gather_tolerance(given: list[tuple[str, float]] | None, columns: list[str]) -> Any:
    shares = {name and match_name(name, columns): share for name, share in given or []}
    rest = shares.pop("", None)
    return (dict.fromkeys(columns * (rest is not None), rest) | shares) if shares else rest


def _check_outputs(options: Namespace) -> None:
    """Refuse an output that would replace an input, or that has no folder, before any work."""
    taken = [path.resolve() for x in _INPUTS if (path := getattr(options, x, None))]
    for path in filter(None, (getattr(options, x, None) for x in ("json", "html"))):
        if path.resolve() in taken:
            raise ValueError(f"{path}: This job uses that file already. Write to another.")
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"{path}: No file can be written there. Check its folder.")
        taken.append(path.resolve())


def _write_outputs(options: Namespace, result: Any, page: Any) -> None:
    if getattr(options, "json", None):
        options.json.write_text(json.dumps(result.to_dict(), indent=2) + "\n")
    if options.html:
        options.html.write_text(page.to_html())
