"""Time an update with periods against NannyML's univariate calculator, on 1,000 x 20.

    python benchmarks/decisions/monitor_speed.py

It needs an environment with nannyml, and writes results/monitor_speed.csv. NannyML has its default
methods. It is timed on ten chunks at once, which spreads its overhead, and on one.
"""

import os
import pickle
import time
import warnings

import numpy as np
import pandas as pd
from running import main

from skhomog import DriftMonitor

N_ROWS, N_COLUMNS, N_REFERENCE, N_CHUNKS = 1000, 20, 26, 10


def period(rng, n_labels):
    table = pd.DataFrame(rng.normal(rng.normal(0, 0.1, N_COLUMNS), 1, (N_ROWS, N_COLUMNS)))
    table = table.add_prefix("x")
    return table.assign(**{x: rng.choice([*"abcdefgh"], N_ROWS) for x in table.columns[:n_labels]})


def seconds(call, table):
    start = time.perf_counter()
    call(table)
    return time.perf_counter() - start


def speed(options):
    os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"
    import nannyml

    warnings.filterwarnings("ignore", "The resulting number of chunks")

    yield (
        "Columns of labels",
        "NannyML, one chunk (ms)",
        "Each of ten (ms)",
        "100th update (ms)",
        "1,000th (ms)",
        "State (MB)",
    )
    rng = np.random.default_rng(options.seed)
    for n_labels in 0, 5:
        reference = pd.concat(
            [period(rng, n_labels) for _ in range(N_REFERENCE)], ignore_index=True
        )
        peer = nannyml.UnivariateDriftCalculator(list(reference), chunk_size=N_ROWS).fit(reference)
        monitor = DriftMonitor(horizon=1000, random_state=0)
        monitor.fit(reference, np.arange(len(reference)) // N_ROWS)
        stored = []
        for number in range(1, 1000):
            if monitor.update(period(rng, n_labels)).alarm:
                monitor.accept()
            stored += [pickle.dumps(monitor)] * (number in (99, 999))
        times = []
        for _ in range(options.runs):
            chunks = pd.concat([period(rng, n_labels) for _ in range(N_CHUNKS)], ignore_index=True)
            theirs = [seconds(peer.calculate, chunks[: n * N_ROWS]) / n for n in (1, N_CHUNKS)]
            times.append(
                [*theirs, *(seconds(pickle.loads(x).update, chunks[:N_ROWS]) for x in stored)]
            )
        figures = (f"{1000 * x:.0f}" for x in np.median(times, axis=0))
        yield n_labels, *figures, f"{len(stored[-1]) / 1e6:.1f}"


if __name__ == "__main__":
    main(__doc__, {"monitor_speed": (speed, 15)})
