"""Record every statistic's evidence on random problems, for fit.py to fit the prior weights on.

    python benchmarks/priors/record.py FOLDER [--problems 2000]

Each problem is drawn several times. Its strength falls after a rejection and rises otherwise, so
most draws are where power is near a half, and the prior weights matter most.
"""

import argparse
import pickle
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from problems import fine_pattern, generated, list_tables, real, with_categories, with_text

from skhomog._data import Arguments, TableEncoder, pool_samples, read_table
from skhomog._design import choose_design, plain_design
from skhomog._features import Pool, build_feature_maps, permute_statistics, sum_features

# A statistic's tail is fitted to as many permutations as the test has. Fewer are stored, which
# keeps the records small and 5% an attainable level.
N_PERMUTATIONS, N_STORED = 999, 400
# The strength changes by these factors: large at first to find the range of half power, and then
# small to stay in it.
STEPS = (1.8, 1.5, 1.3, 1.2, 1.2, 1.2, 1.2, 1.2)
# Real problems count as much as all the generated ones, so neither sets the weights.
FAMILY_SHARES = {"real": 0.5, "generated": 0.38, "paired": 0.07, "text": 0.05}
# Of every ten problems, one is of each of these instead, since few of the others need their maps.
PERIOD, SPECIAL_FAMILIES = 10, {4: with_categories, 9: fine_pattern}


def record(a, b, rng, is_paired=False):
    """Return the table properties, each statistic's name and share, its -log p, and the p-value."""
    X, y, _ = pool_samples(a, b)
    table = read_table(X)
    arguments = Arguments(np.tile(np.arange(len(a)), 2) if is_paired else None, None, None, None)
    design = choose_design(y, table, arguments, rng) if is_paired else plain_design(y == 1)
    pool, units = Pool(TableEncoder(table).encode(table), rng), design.units(rng)
    feature_maps = build_feature_maps(pool, rng, design.matches)
    (evidence,) = permute_statistics(
        sum_features(pool, feature_maps, units, None), units, [N_PERMUTATIONS], rng
    )
    statistics, combined = (
        [(statistic.name, x.feature_map.share) for x, statistic in evidence.sources],
        evidence.combined(),
    )
    neg_log_p = evidence.neg_log_p[:, :N_STORED].clip(max=30).astype(np.float16)
    return (
        statistics and feature_maps[0].properties,
        statistics,
        neg_log_p,
        np.mean(combined >= combined[0]),
    )


def follow(seed, tables, folder):
    rng, strength, draws = np.random.default_rng(seed), 1.0, []
    with warnings.catch_warnings(action="ignore"):
        family = rng.choice(list(FAMILY_SHARES), p=list(FAMILY_SHARES.values()))
        is_paired = family == "paired"
        if seed % PERIOD in SPECIAL_FAMILIES:
            (kind, problem), is_paired = SPECIAL_FAMILIES[seed % PERIOD](rng), False
        elif family == "real":
            kind, problem = real(rng, tables)
        else:
            kind, problem = with_text(rng) if family == "text" else generated(rng, is_paired)
        for step in STEPS:
            draws.append(record(*problem(rng, strength), rng, is_paired))
            strength *= step if draws[-1][-1] > 0.05 else 1 / step
            # A problem that no nearby strength makes hard, or makes possible, teaches little.
            if len(draws) == 4 and len({x[-1] > 0.05 for x in draws}) == 1:
                break
    (folder / f"{seed}.pickle").write_bytes(pickle.dumps((kind, [x for x in draws if x[1]])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--problems", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--n-jobs", type=int, default=2)
    args = parser.parse_args()
    args.folder.mkdir(exist_ok=True)
    seeds, tables = range(args.first_seed, args.first_seed + args.problems), list_tables()
    Parallel(args.n_jobs)(delayed(follow)(seed, tables, args.folder) for seed in seeds)
