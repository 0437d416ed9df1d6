"""Store objects that were fitted on untidy tables, and that hold every feature map.

Run it on a release, with the folder to create as its argument. With ``--trees`` it stores
scikit-learn's models instead, which open only in the version that pickled them.
"""

import argparse
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import skhomog


def mixed_table(rng, n, shift):
    """Draw a column of each kind that a release reads."""
    days = pd.to_timedelta(rng.integers(300, size=n) + 90 * shift, unit="D")
    measured = rng.normal(shift, size=n).round(2).astype(str)
    return pd.DataFrame(
        {
            "amount": np.where(rng.random(n) < 0.1 + 0.2 * shift, np.nan, rng.lognormal(size=n)),
            "colour": rng.choice(["red", "blue", "green", None][: 3 + shift], n),
            "shop": [f"shop {j}" for j in rng.integers(25, size=n) + 10 * shift],
            "email": [f"user{j}@example.org" for j in rng.choice(10**6, n, replace=False)],
            "note": [" ".join(rng.choice(list("abcdefgh")[shift:], 6)) for _ in range(n)],
            "when": pd.Timestamp("2020-01-01") + days,
            "iso": (pd.Timestamp("2021-01-01") + days).astype(str),
            "wait": days,
            "reading": np.where(rng.random(n) < 0.05, "n/a", measured),
            "paid": rng.random(n) < 0.5 + 0.2 * shift,
            "blank": np.nan,
        }
    )


def write_rows(table):
    """Write a table as JSON that ``read_rows`` turns back into it."""
    times = {name: table[name].astype(str) for name in ("when", "wait") if name in table}
    return table.assign(**times).astype(object).replace({np.nan: None}).to_dict("list")


def read_rows(columns):
    table = pd.DataFrame(columns)
    if "when" not in table:
        return table
    return table.assign(when=pd.to_datetime(table["when"]), wait=pd.to_timedelta(table["wait"]))


def numeric_pairs(rng, n):
    """Yield a change for each family of feature maps."""
    changes = {
        "shift": lambda x: x + 0.5,
        "spread": lambda x: x * 1.5,
        "outliers": lambda x: x + 9 * (rng.random(x.shape) < 0.08),
        "correlation": lambda x: np.column_stack([x[:, :2], x[:, 0] + 0.3 * x[:, 2]]),
        "triple": lambda x: np.column_stack(
            [x[:, :2], np.abs(x[:, 2]) * np.sign(x[:, :2].prod(1))]
        ),
        "funnel": lambda x: np.column_stack([x[:, :2], x[:, 2] * np.exp(x[:, 0] - 0.5)]),
        "cluster": lambda x: np.where(rng.random((n, 1)) < 0.3, 1 + 0.05 * x, x),
        "rounding": lambda x: x.round(1),
        "faint": lambda x: x,
    }
    for name, change in changes.items():
        a, b = rng.normal(size=(2, n, 3))
        yield name, *(pd.DataFrame(x, columns=list("xyz")) for x in (a, change(b)))


def fit(estimator, a, b):
    """Return the fitted estimator, and rows to try it on, half of which it has not seen."""
    rows = pd.concat([a[:12], b[:12]], ignore_index=True)
    a, b = a[6:], b[6:]
    labels = np.repeat(["old", "young"], [len(a), len(b)])
    return estimator.fit(pd.concat([a, b], ignore_index=True), labels), rows


def build_plain(rng):
    a, b = mixed_table(rng, 90, 0), mixed_table(rng, 90, 1)
    yield "mixed_ranker", *fit(skhomog.AdaptiveRanker(random_state=0), a, b)
    yield "mixed_test", *fit(skhomog.ScoreBasedMWWTest(random_state=0), a, b)
    yield "mixed_report", skhomog.homogeneity_test(a, b, random_state=0), None
    yield "levels_ranker", *fit(skhomog.AdaptiveRanker(random_state=0), a[["shop"]], b[["shop"]])
    dates = ["when", "paid", "amount"]
    yield "dates_report", skhomog.homogeneity_test(a[dates], b[dates], random_state=0), None
    subjects = np.arange(90) // 2, 100 + np.arange(90) // 3
    yield "groups_report", skhomog.homogeneity_test(a, b, groups=subjects, random_state=0), None
    yield "tiny_report", skhomog.homogeneity_test([1, 2, 3], [7, 8, 9], random_state=0), None
    visits = (pd.DataFrame({"visits": rng.poisson(mean, 90)}) for mean in (10, 14))
    yield "counts_report", skhomog.homogeneity_test(*visits, random_state=0), None
    for name, a, b in numeric_pairs(rng, 90):
        yield f"{name}_ranker", *fit(skhomog.AdaptiveRanker(random_state=0), a, b)
        if name == "correlation":
            yield "joint_report", skhomog.homogeneity_test(a, b, random_state=0), None
        if name == "spread":
            leaf_ranker = skhomog.LinearAUCRanker()
            yield "leaf_ranker", *fit(skhomog.TreeRank(leaf_ranker, random_state=0), a, b)


def build_trees(rng):
    a, b = mixed_table(rng, 600, 0), mixed_table(rng, 600, 1)
    yield "boosted_ranker", *fit(skhomog.AdaptiveRanker(random_state=0), a, b)
    yield "boosted_test", *fit(skhomog.ScoreBasedMWWTest(random_state=0), a, b)
    _, a, b = next(numeric_pairs(rng, 90))
    yield "logistic_leaves", *fit(skhomog.TreeRank(LogisticRegression(), random_state=0), a, b)


def observe(stored, rows):
    """Return what a user can read from an object, as JSON."""
    if rows is None:
        scores = stored.scores
        return {"dict": stored.to_dict(), "scores": np.asarray(scores["score"]).tolist()}
    table = read_rows(rows)
    return {
        "scores": stored.decision_function(table).tolist(),
        "labels": stored.predict(table).tolist(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trees", action="store_true")
    args = parser.parse_args()
    args.folder.mkdir()
    build = build_trees if args.trees else build_plain
    for name, stored, table in build(np.random.default_rng(0)):
        rows = None if table is None else write_rows(table)
        (args.folder / f"{name}.pickle").write_bytes(pickle.dumps(stored, protocol=5))
        expected = {"rows": rows, "observed": observe(stored, rows)}
        (args.folder / f"{name}.json").write_text(json.dumps(expected))
