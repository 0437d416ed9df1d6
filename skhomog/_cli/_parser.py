"""The jobs and their options. It imports nothing heavy, so that help comes at once."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from skhomog import __version__

BAD_INPUT = 2  # as for diff, whose 1 is a difference

_EXITS = (
    "The exit code is 0 for no difference, within the tolerance or calm; 1 for a difference, a "
    "change, a trend, an alarm or undecided; and 2 for bad input."
)
_FILES = "Files may be CSV, TSV, Parquet or JSON Lines, as their extensions say."
_PICKLE = (
    "The state file is a pickle, and opening one can run any code: trust it as you would a program."
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message}. See {self.prog} --help.\n")


def build_parser() -> argparse.ArgumentParser:
    """Return the parser. Each job's name is that of a function in ``_jobs``."""
    parser = _Parser(
        prog="skhomog",
        description=f"Compare two tables, monitor a stream of them, or date a change. {_FILES}",
        epilog=f"{_EXITS} {_PICKLE}",
    )
    parser.add_argument("--version", action="version", version=f"skhomog {__version__}")
    jobs = parser.add_subparsers(required=True, metavar="JOB")
    _add_compare(jobs)
    _add_monitor(jobs)
    _add_changes(jobs)
    return parser


def _add_compare(jobs: Any) -> None:
    job = _add_job(jobs, "compare", "Tell whether two tables differ, by how much, and where.")
    job.add_argument("old", type=Path, metavar="OLD")
    job.add_argument("new", type=Path, metavar="NEW")
    _add_columns(job, "--key", "what identifies a record: each is then compared with its own copy")
    _add_watched(job)
    design = job.add_argument_group("how the rows were collected, if there is no key")
    design.add_argument("--groups", metavar="COLUMN", help="the subject of each row")
    _add_columns(design, "--given", "compare only rows that are alike in these")
    order = design.add_mutually_exclusive_group()
    order.add_argument("--time", metavar="COLUMN", help="when each row of a series was taken")
    order.add_argument(
        "--independent",
        dest="time",
        action="store_const",
        const=False,
        help="the rows are no series, though neighbours may be alike",
    )
    design.add_argument("--weights", metavar="COLUMN", help="each row's sampling weight")
    _add_reading(job)
    _add_outputs(job)


def _add_monitor(jobs: Any) -> None:
    about = "Watch a stream of batches for one that is broken, and for drift."
    monitor = jobs.add_parser("monitor", help=about, description=about, epilog=_PICKLE)
    steps = monitor.add_subparsers(required=True, metavar="STEP")

    def add_step(name: str, about: str) -> Any:
        step = _add_job(steps, name, about, _PICKLE)
        step.add_argument("state", type=Path, metavar="STATE", help="the monitor's file")
        return step

    start = add_step("start", "Learn what is normal from a reference, into a new state file.")
    start.add_argument("references", type=Path, nargs="+", metavar="FILE", help="past rows")
    start.add_argument(
        "--periods",
        metavar="COLUMN",
        help="each row's day, week or load; without it, several files are a period each",
    )
    start.add_argument(
        "--horizon", type=int, default=100, help="batches in which alpha limits false drift (100)"
    )
    _add_watched(start)
    _add_reading(start)

    update = add_step("update", "Take a batch. Once its status is printed, it is stored.")
    update.add_argument("batch", type=Path, metavar="BATCH")
    update.add_argument(
        "--period",
        type=lambda text: int(text) if text.isdecimal() else text,
        metavar="LABEL",
        help="the batch's name, best of all its date; the same one again replaces that batch",
    )
    _add_reading(update)
    _add_outputs(update, page="the monitor's page")

    add_step("accept", "Take the present alarm's change as the new normal.")
    page = add_step("page", "Write the page: the state, each moved column, and the history.")
    page.add_argument("--html", type=Path, metavar="FILE", required=True, help="where to write it")


def _add_changes(jobs: Any) -> None:
    job = _add_job(jobs, "changes", "Find when a table's rows changed, and in which columns.")
    job.add_argument("table", type=Path, metavar="FILE")
    job.add_argument("--time", metavar="COLUMN", help="when each row was taken (the file's order)")
    _add_testing(job)
    _add_reading(job)
    _add_outputs(job)


def _add_job(jobs: Any, name: str, about: str, warning: str = "") -> Any:
    job = jobs.add_parser(
        name, help=about, description=about, epilog=f"{_FILES} {_EXITS} {warning}"
    )
    job.set_defaults(job=name)
    return job


def _add_columns(job: Any, option: str, about: str) -> None:
    job.add_argument(option, nargs="+", action="extend", metavar="COLUMN", help=about)


def _add_watched(job: Any) -> None:
    job.add_argument(
        "--tolerance",
        type=_read_tolerance,
        action="append",
        metavar="[COLUMN=]SHARE",
        help="the share of rows that may differ, as 0.05 or 5%%; repeat it for single columns",
    )
    _add_testing(job)


def _add_testing(job: Any) -> None:
    _add_columns(job, "--exclude", "columns to leave out")
    job.add_argument("--alpha", type=float, default=0.05, help="the chance of a false alarm (0.05)")
    job.add_argument("--seed", type=int, default=0, help="fixes all that is random (0)")


def _add_reading(job: Any) -> None:
    about = "An option holds for each file, or a second one for the second file."
    files = job.add_argument_group("reading text files", about)
    files.add_argument("--encoding", action="append", metavar="NAME", help="if it is not UTF-8")
    files.add_argument(
        "--skip", type=int, action="append", metavar="N", help="lines above the header"
    )
    files.add_argument("--no-quotes", action="store_true", help="quotes are plain text")


def _add_outputs(job: Any, page: str = "it") -> None:
    job.add_argument("--json", type=Path, metavar="FILE", help="also write the result as JSON")
    job.add_argument("--html", type=Path, metavar="FILE", help=f"also write {page} as HTML")


def _read_tolerance(text: str) -> tuple[str, float]:
    column, _, share = text.rpartition("=")
    try:
        return column, float(share.removesuffix("%")) / (100 if share.endswith("%") else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is no share, such as 0.05 or 5%") from None
