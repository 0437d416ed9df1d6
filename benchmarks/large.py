"""Test true nulls from Parquet files on a local Dask cluster, and with polars.

    python benchmarks/large.py FOLDER [MILLIONS WORKERS]

It writes 3.2 GB of files to the folder, and results/large.csv. Each worker has one thread. The peak
is that of the largest process, the caller included. With a size, it runs that case on those files.
Last, it plants a few impossible values in the smaller case, and prints what the report names.
"""

import csv
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

FILE_ROWS, N_COLUMNS = 500_000, 10
# Millions of rows a side, and workers. With none, polars reads the files.
CASES = (2, 2), (20, 2), (20, 1), (2, 0)
N_FAULTS = 60


def paths(folder, side, millions):
    return [str(folder / f"{side}{j:03}.parquet") for j in range(millions * 10**6 // FILE_ROWS)]


def write(folder):
    folder.mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    for path in (x for side in "ab" for x in paths(folder, side, max(CASES)[0])):
        rows = rng.normal(size=(FILE_ROWS, N_COLUMNS))
        pd.DataFrame(rows).add_prefix("x").to_parquet(path, compression=None, use_dictionary=False)


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts KiB.


def timed(read, folder, millions):
    from skhomog import AdaptiveTest

    start = time.perf_counter()
    result = AdaptiveTest(random_state=0).test(*(read(paths(folder, x, millions)) for x in "ab"))
    return f"{time.perf_counter() - start:.0f},{result.pvalue:.2f}"


def run(folder, millions, n_workers):
    if not n_workers:
        import polars

        return f"{timed(polars.scan_parquet, folder, millions)},{peak():.2f}"
    import dask.dataframe
    from distributed import Client

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=n_workers, **options) as client:
        outcome = timed(dask.dataframe.read_parquet, folder, millions)
        return f"{outcome},{max(peak(), *client.run(peak).values()):.2f}"


def name_faults(folder, millions):
    import polars

    from skhomog import homogeneity_test

    a, b = (polars.scan_parquet(paths(folder, side, millions)) for side in "ab")
    spacing = millions * 10**6 // N_FAULTS
    is_faulty = polars.col("index") % spacing == spacing - 1
    b = b.with_row_index().with_columns(x3=polars.when(is_faulty).then(-999).otherwise("x3"))
    report = homogeneity_test(a, b.drop("index"), random_state=0)
    named = [(x["column"], x["change"]) for x in report.to_dict()["columns"] if x["differs"]]
    return f"{N_FAULTS} faults in {millions} million rows: p = {report.pvalue:.2g}, {named}"


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if sys.argv[2:]:
        print(run(folder, *map(int, sys.argv[2:])))
        sys.exit()
    write(folder)
    rows = [("Rows a side", "Read by", "Seconds", "P-value", "Peak (GB)")]
    for millions, n_workers in CASES:  # A process each, so that the peak is that case's own.
        command = [sys.executable, __file__, str(folder), str(millions), str(n_workers)]
        figures = subprocess.check_output(command, text=True).strip().split(",")
        reader = f"Dask, {n_workers} worker{'s' * (n_workers > 1)}" if n_workers else "polars"
        rows.append((f"{millions} million", reader, *figures))
        print(*rows[-1], sep=" | ", flush=True)
    with (Path(__file__).parent / "results" / "large.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    print(name_faults(folder, min(CASES)[0]))
