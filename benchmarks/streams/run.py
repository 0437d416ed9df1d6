"""Print how often monitors cry wolf on real streams, and how many faults they catch.

A run puts a table's periods in random order, so that all are alike but for real period-to-period
variation. The first 26 are the reference and the next 26 the clean stream. Each fault then hits the
three periods after those. It is caught if its column is flagged in one of them, by a monitor that
does not flag that column in their clean form. Any other column flagged in them is innocent.

With seed 0 it writes results/monitor_streams.csv.
"""

import argparse
import copy
import csv
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from rules import RULES, Monitor
from streams import FAULTS, STREAMS, Stream

from skhomog import DriftMonitor
from skhomog.exceptions import DataWarning

N_REFERENCE, N_CLEAN, N_FAULTY = 26, 26, 3
RESULTS = Path(__file__).parents[1] / "results"


class Library:
    """The library's monitor, with its defaults."""

    has_periods = True

    def __init__(self, periods: list[pd.DataFrame]) -> None:
        labels = np.repeat(np.arange(len(periods)), [len(each) for each in periods])
        reference = pd.concat(periods, ignore_index=True)
        self.monitor, self.reason = DriftMonitor(random_state=0), None
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            self.monitor.fit(reference, periods=labels if self.has_periods else None)

    def __call__(self, batch: pd.DataFrame) -> list[str]:
        """Return the columns in alarm, or a stand-in if the whole batch is."""
        status = self.monitor.update(batch)
        self.reason = status.reason
        return (list(status.columns) or ["(the batch)"]) if status.alarm else []

    def __deepcopy__(self, memo: dict) -> "Library":
        # A monitor replaces its state and never edits it, so a shallow copy goes its own way.
        twin = copy.copy(self)
        twin.monitor = copy.copy(self.monitor)
        return twin

    def accept(self) -> None:
        """Take the present alarm's batches as normal."""
        self.monitor.accept()


def one_run(stream: Stream, make: Callable[..., Monitor], rng: np.random.Generator) -> list[float]:
    """Return the clean periods' alarms, whether each fault alarmed, and the innocents named."""
    periods = [stream.periods[k] for k in rng.permutation(len(stream.periods))]
    reference, rest = periods[:N_REFERENCE], periods[N_REFERENCE:]
    monitor = make(reference)
    # All of a rival's alarms count as drift.
    reasons = [monitor(x) and getattr(monitor, "reason", "drift") for x in rest[:N_CLEAN]]
    last = rest[N_CLEAN : N_CLEAN + N_FAULTY]

    def flagged(batches: list[pd.DataFrame]) -> set[str]:
        branch = copy.deepcopy(monitor)
        return {name for batch in batches for name in branch(batch)}

    anyway, caught, innocents = flagged(last), [], []
    for field, damage in FAULTS.values():
        name = getattr(stream, field)
        faulty = [batch.assign(**{name: damage(batch[name], rng)}) for batch in last]
        found = flagged(faulty)
        caught.append(name in found - anyway)
        innocents += [len(found - {name})] * bool(found)
    return [
        "drift" in reasons,
        np.mean(list(map(bool, reasons))),
        *caught,
        np.mean(innocents or [np.nan]),
    ]


def table(streams: Mapping, monitors: Mapping, runs: int, seed: int) -> Iterator[tuple]:
    """Yield a line for each monitor and stream."""
    faults = (x.replace("_", " ").capitalize() for x in FAULTS)
    yield (
        "Monitor",
        "Stream",
        "Any false drift",
        "Clean periods in alarm",
        *faults,
        "Caught",
        "Innocent columns",
    )
    for label, make in monitors.items():
        rows = []
        for name, load in streams.items():
            rngs = (np.random.default_rng([seed, run]) for run in range(runs))
            *row, innocents = np.nanmean([one_run(load(), make, rng) for rng in rngs], axis=0)
            rows.append([*row, np.mean(row[2:]), innocents])
            if make is Library:
                yield label, name.replace("_", " "), *(f"{x:.3f}" for x in rows[-1])
        yield label, "mean", *(f"{x:.3f}" for x in np.mean(rows, axis=0))


if __name__ == "__main__":
    known = {"DriftMonitor": Library, **RULES}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--monitors", nargs="+", choices=known, default=list(known))
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    monitors, lines = {name: known[name] for name in args.monitors}, []
    for line in table(STREAMS, monitors, args.runs, args.seed):
        lines.append(line)
        print(*line, sep=" | ", flush=True)
    if not args.seed:
        with (RESULTS / "monitor_streams.csv").open("w") as file:
            csv.writer(file, lineterminator="\n").writerows(lines)
