"""Reproduce the two power tables of Clémençon, Depecker and Vayatis (2009).

    python benchmarks/paper_tables.py [--table first|second] [--n-jobs 2]

Each table goes to a CSV file in benchmarks/results/. A cell has the printed figure
beside ours. To fit in a quarter of an hour on one core, the kernel tests take 199 resamples.
"""

import argparse
import csv
import time
from functools import partial
from pathlib import Path

from scipy.stats import binomtest, norm
from sklearn.linear_model import LogisticRegression

from skhomog import (
    KFDATest,
    LDAStudentTest,
    MMDTest,
    RankingForest,
    ScoreBasedMWWTest,
    TreeRank,
    estimate_power,
)
from skhomog.datasets import sample_shifted_gaussians, sample_truncated_gaussians

N_RESAMPLES = 199
PRINTED_RUNS = 150

# Example, pooled training and test sizes: the printed power of LDA-Student, MWW and MMD, in %.
FIRST_TABLE = {
    (1, 500, 500): (6, 1, 5),
    (2, 500, 500): (99, 99, 99),
    (3, 2000, 1000): (75, 45, 30),
    (3, 3000, 2000): (98, 73, 65),
}
# Shift, columns: the printed power of bootstrap MMD, Pearson MMD, KFDA and MWW, in %.
SECOND_TABLE = {
    (0.2, 10): (86, 86, 64, 90),
    (0.2, 30): (54, 58, 36, 85),
    (0.1, 10): (20, 20, 20, 58),
    (0.1, 30): (9, 7, 15, 47),
    (0.08, 10): (19, 19, 16, 42),
    (0.08, 30): (5, 7, 9, 32),
    (0.05, 10): (11, 13, 13, 18),
    (0.05, 30): (6, 6, 8, 16),
}
# The paper does not give the size of its second experiment.
SECOND_TABLE_ROWS = 1000


def first_table(measure):
    for (example, n_train, n_test), (lda, mww, mmd) in FIRST_TABLE.items():
        n_rows = n_train + n_test
        all_rows = partial(sample_truncated_gaussians, n_rows // 2, example=example)
        test_rows = partial(sample_truncated_gaussians, n_test // 2, example=example)
        share = n_train / n_rows
        ranked = partial(ScoreBasedMWWTest, train_size=share)
        kernel = MMDTest(pvalue_method="bootstrap", n_permutations=N_RESAMPLES)
        yield {
            "Example": example,
            "Training, test rows": f"{n_train}, {n_test}",
            "LDA-Student": measure(LDAStudentTest(train_size=share), all_rows, lda),
            "MWW, TreeRank": measure(ranked(TreeRank()), all_rows, mww),
            "MWW, logistic leaves": measure(ranked(TreeRank(LogisticRegression())), all_rows, mww),
            "MWW, RankingForest": measure(ranked(RankingForest()), all_rows, mww),
            "MMD, test rows": measure(kernel, test_rows, mmd),
            "MMD, all rows": measure(kernel, all_rows, mmd),
        }


def second_table(measure):
    tests = {
        "MMD, bootstrap": MMDTest(pvalue_method="bootstrap", n_permutations=N_RESAMPLES),
        "MMD, Pearson": MMDTest(pvalue_method="pearson"),
        "KFDA": KFDATest(n_permutations=N_RESAMPLES),
        "MWW, TreeRank": ScoreBasedMWWTest(TreeRank()),
    }
    for (shift, n_features), figures in SECOND_TABLE.items():
        sampler = partial(
            sample_shifted_gaussians, SECOND_TABLE_ROWS, n_features=n_features, shift=shift
        )
        cells = {
            name: measure(test, sampler, printed)
            for (name, test), printed in zip(tests.items(), figures, strict=True)
        }
        yield {"Shift": shift, "Columns": n_features, **cells, "Ceiling": ceiling(shift)}


def ceiling(shift):
    """Return the power of a z test along the true direction on half the rows: none has more."""
    n_held_out = SECOND_TABLE_ROWS / 2
    return f"{100 * norm.sf(norm.isf(0.05) - shift * (n_held_out / 2) ** 0.5):.0f}"


def measure_cell(test, sampler, printed, **options):
    """Return 'ours (interval) / printed', in bold if the two intervals do not meet."""
    result = estimate_power(test, sampler, random_state=0, **options)
    low, high = result.interval()
    theirs = binomtest(round(printed * PRINTED_RUNS / 100), PRINTED_RUNS).proportion_ci()
    cell = f"{100 * result.rate:.0f} ({100 * low:.0f} to {100 * high:.0f}) / {printed}"
    return cell if low <= theirs.high and theirs.low <= high else f"**{cell}**"


def main():
    tables = {"first": first_table, "second": second_table}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--table", choices=tables, help="by default, both")
    parser.add_argument("--n-runs", type=int, default=PRINTED_RUNS)
    parser.add_argument("--n-jobs", type=int, default=1)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent / "results")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    measure = partial(measure_cell, n_runs=args.n_runs, n_jobs=args.n_jobs)

    for name in [args.table] if args.table else tables:
        start, rows = time.process_time(), []
        for row in tables[name](measure):
            print(row, flush=True)
            rows.append(row)
        with (args.output / f"paper_{name}_table.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0], lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
        print(f"The {name} table took {time.process_time() - start:.0f} s of this process's CPU.")


if __name__ == "__main__":
    main()
