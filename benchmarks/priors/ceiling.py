"""Print the power that each problem's best single statistic has, beside that of all combined.

    python benchmarks/priors/ceiling.py [--runs 100]

It runs on the open half of the natural splits. The best statistic is chosen on the odd runs and
scored on the even ones, and the other way round, so that the choice does not flatter it.
"""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from record import record

LEVEL = 0.05


def pvalues(split, seed):
    """Return the combined p-value of one draw, and that of each statistic."""
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings(action="ignore"):
        _, statistics, neg_log_p, combined = record(*split(rng), rng)
    own = pd.Series(np.mean(neg_log_p >= neg_log_p[:, :1], axis=1), [x for x, _ in statistics])
    by_name = own.groupby(level=0)  # Several columns of categories share a statistic's name.
    return {"combined": combined, **(by_name.min() * by_name.size())}


def ceiling(split, n_runs):
    runs = pd.DataFrame([pvalues(split, seed) for seed in range(n_runs)]).fillna(1)
    combined, halves = runs.pop("combined"), (runs[::2], runs[1::2])
    chosen = [np.log(half).mean().idxmin() for half in halves]
    scored = pd.concat([half[name] for half, name in zip(halves[::-1], chosen, strict=True)])
    return np.mean(combined <= LEVEL), np.mean(scored <= LEVEL), np.log(runs).mean().idxmin()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--n-jobs", type=int, default=2)
    args = parser.parse_args()
    sys.path.append(str(Path(__file__).parents[1] / "panel"))
    from natural import load_half

    splits = load_half("open")
    lines = Parallel(args.n_jobs)(delayed(ceiling)(x, args.runs) for x in splits.values())
    table = pd.DataFrame(lines, list(splits), ["combined", "best single", "which is"])
    table.loc["mean power"] = table.mean(numeric_only=True)
    table.to_csv(sys.stdout, float_format="%.2f", index_label="problem")
