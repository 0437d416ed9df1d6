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
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from rules import RULES, Monitor
from streams import FAULTS, MORE_STREAMS, STREAMS, Stream

N_REFERENCE, N_CLEAN, N_FAULTY = 26, 26, 3
RESULTS = Path(__file__).parents[1] / "results"


class Library:
    """The library's monitor, with its defaults."""

    def __init__(self, periods: list[pd.DataFrame]) -> None:
        from skhomog import DriftMonitor

        labels = np.repeat(np.arange(len(periods)), [len(each) for each in periods])
        reference = pd.concat(periods, ignore_index=True)
        self.monitor = DriftMonitor(random_state=0).fit(reference, periods=labels)

    def __call__(self, batch: pd.DataFrame) -> list[str]:
        """Return the columns in alarm."""
        status = self.monitor.update(batch)
        return list(status.columns) if status.alarm else []


def one_run(stream: Stream, make: Callable[..., Monitor], rng: np.random.Generator) -> list[float]:
    """Return whether any clean period alarmed, whether each fault did, and the innocents named."""
    periods = [stream.periods[k] for k in rng.permutation(len(stream.periods))]
    reference, rest = periods[:N_REFERENCE], periods[N_REFERENCE:]
    monitor = make(reference)
    alarms = [bool(monitor(batch)) for batch in rest[:N_CLEAN]]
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
    return [any(alarms), *caught, np.mean(innocents or [np.nan])]


def table(streams: Mapping, monitors: Mapping, runs: int, seed: int) -> Iterator[tuple]:
    """Yield a line for each monitor and stream."""
    faults = (x.replace("_", " ").capitalize() for x in FAULTS)
    yield "Monitor", "Stream", "Any false alarm", *faults, "Caught", "Innocent columns"
    for label, make in monitors.items():
        rows = []
        for name, load in streams.items():
            rngs = (np.random.default_rng([seed, run]) for run in range(runs))
            *row, innocents = np.nanmean([one_run(load(), make, rng) for rng in rngs], axis=0)
            rows.append([*row, np.mean(row[1:]), innocents])
            if make is Library:
                yield label, name.replace("_", " "), *(f"{x:.2f}" for x in rows[-1])
        yield label, "mean", *(f"{x:.2f}" for x in np.mean(rows, axis=0))


if __name__ == "__main__":
    known = {"DriftMonitor": Library, **RULES}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--more", action="store_true", help="run the four further streams")
    parser.add_argument("--monitors", nargs="+", choices=known, default=list(known))
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    monitors, lines = {name: known[name] for name in args.monitors}, []
    for line in table(MORE_STREAMS if args.more else STREAMS, monitors, args.runs, args.seed):
        lines.append(line)
        print(*line, sep=" | ", flush=True)
    if not args.seed:
        with (RESULTS / f"monitor_{'more_' * args.more}streams.csv").open("w") as file:
            csv.writer(file, lineterminator="\n").writerows(lines)
