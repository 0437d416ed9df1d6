"""Record every statistic's evidence on random problems, for fit.py to fit the prior weights on.

    python benchmarks/priors/record.py FOLDER [--problems 1000]

Each problem is drawn several times. Its strength falls after a rejection and rises otherwise, so
most draws are where power is near a half, and the prior weights matter most.
"""

import argparse
import pickle
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from problems import generated, list_tables, real

from skhomog._data import TableEncoder, pool_samples, read_table
from skhomog._design import plain_design
from skhomog._features import Pool, build_feature_maps, permute_statistics, sum_features

N_PERMUTATIONS = 199  # makes 5% an attainable level, and keeps the records small
# The strength changes by these factors: large at first to find the range of half power, and then
# small to stay in it.
STEPS = (1.8, 1.5, 1.3, 1.2, 1.2, 1.2, 1.2, 1.2)
REAL_SHARE = 0.45  # Real and generated problems count about equally, so neither sets the weights.


def record(a, b, rng):
    """Return the table properties, each statistic's name and share, its -log p, and the p-value."""
    X, y, _ = pool_samples(a, b)
    table = read_table(X)
    pool, units = Pool(TableEncoder(table).encode(table), rng), plain_design(y == 1).units(rng)
    feature_maps = build_feature_maps(pool, rng)
    (evidence,) = permute_statistics(
        sum_features(pool, feature_maps, units, None), units, [N_PERMUTATIONS], rng
    )
    statistics, combined = (
        [(statistic.name, x.feature_map.share) for x, statistic in evidence.sources],
        evidence.combined(),
    )
    neg_log_p = evidence.neg_log_p.clip(max=30).astype(np.float16)
    return (
        statistics and feature_maps[0].properties,
        statistics,
        neg_log_p,
        np.mean(combined >= combined[0]),
    )


def follow(seed, tables, folder):
    rng, strength, draws = np.random.default_rng(seed), 1.0, []
    with warnings.catch_warnings(action="ignore"):
        kind, problem = real(rng, tables) if rng.random() < REAL_SHARE else generated(rng)
        for step in STEPS:
            draws.append(record(*problem(rng, strength), rng))
            strength *= step if draws[-1][-1] > 0.05 else 1 / step
            # A problem that no nearby strength makes hard, or makes possible, teaches little.
            if len(draws) == 4 and len({x[-1] > 0.05 for x in draws}) == 1:
                break
    (folder / f"{seed}.pickle").write_bytes(pickle.dumps((kind, [x for x in draws if x[1]])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--problems", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--n-jobs", type=int, default=2)
    args = parser.parse_args()
    args.folder.mkdir(exist_ok=True)
    seeds, tables = range(args.first_seed, args.first_seed + args.problems), list_tables()
    Parallel(args.n_jobs)(delayed(follow)(seed, tables, args.folder) for seed in seeds)
