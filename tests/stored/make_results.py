"""Store results of designs and decisions, which came after 0.1.0, in the folder that is named."""

import json
import pickle
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import skhomog
from skhomog.datasets import sample_shifted_gaussians

FIELDS = "pvalue difference weights effective_size uncovered is_exact assumes verdict"


def table(rng, n, shift):
    shop = rng.choice(["north", "south", "web"], n, p=[0.4 - shift / 4, 0.3, 0.3 + shift / 4])
    note = [f"the parcel came {x} again" for x in rng.choice(["late", "early", "wet"], n)]
    note = [f"{x} on round {j % 40} of van {j % 7}" for j, x in enumerate(note)]
    return pd.DataFrame({"price": rng.normal(shift, size=n), "shop": shop, "note": note})


def build(rng):
    a, b, c = (table(rng, 150, shift) for shift in (0, 1, 0))
    numbers = a[["price", "shop"]], b[["price", "shop"]]
    places = np.arange(150)
    designs = {
        "tolerance": {"tolerance": 0.1},
        "pairs": {"groups": (places, places)},
        "given": {"given": "shop"},
        "time": {"time": (places, 150 + places)},
        "weights": {"weights": tuple(rng.uniform(1, 2, (2, 150)))},
    }
    for name, design in designs.items():
        yield f"{name}_report", skhomog.homogeneity_test(a, b, random_state=0, **design)
    arms = pd.concat([a, b, c]).assign(arm=np.repeat(list("abc"), 150))
    yield "samples_report", skhomog.compare_samples(arms, by="arm", random_state=0)
    yield "weights", skhomog.importance_weights(*numbers, random_state=0)
    y = np.repeat([0, 1], 150)
    X = np.column_stack([[*a.price, *b.price], rng.normal(size=300)])
    yield "auc_comparison", skhomog.compare_auc(y, *X.T)
    models = {"tree": skhomog.TreeRank(), "linear": skhomog.LinearAUCRanker()}
    yield "model_comparison", skhomog.compare_models(models, X, y, cv=3, random_state=0)
    old = a.assign(id=places)
    new = old.assign(price=old.price.mask(old.shop == "web", 100 * old.price))[5:]
    names = "old", "new"
    yield "record_report", skhomog.homogeneity_test(old, new, key="id", tolerance=0, names=names)
    yield "change_report", skhomog.find_changes(pd.concat(numbers), random_state=0)
    checked, now = (table(rng, 600, shift)[["price", "shop"]] for shift in (0, 0.5))
    checked["paid"] = checked.price + rng.normal(size=600) * np.exp(checked.price / 2)
    now["paid"] = now.price + rng.normal(size=600) * np.exp(now.price / 2) + 3 * (now.shop == "web")
    yield (
        "performance",
        skhomog.compare_performance("price", checked, now, outcome="paid", random_state=0),
    )
    sampler, student = partial(sample_shifted_gaussians, shift=1), skhomog.LDAStudentTest()
    yield "sample_size", skhomog.sample_size(student, sampler, n_runs=200, random_state=0)


def observe(stored):
    """Return what a user can read from an object, as JSON."""
    values = {
        x: np.ravel(getattr(stored, x)).tolist() for x in FIELDS.split() if hasattr(stored, x)
    }
    if hasattr(stored, "to_dict"):
        values["dict"] = stored.to_dict()
    if type(stored).__name__ == "ModelComparison":
        values["pairs"] = {
            x: np.asarray(stored.pairs[x]).tolist() for x in ("difference", "pvalue")
        }
    if type(stored).__name__ == "ChangeReport":
        values["segments"] = stored.segments.tolist()
        values["n_rows_compared"] = stored.report(0).to_dict()["n_rows"]
    return values


if __name__ == "__main__":
    folder = Path(__file__).parent / sys.argv[1]
    folder.mkdir()
    for name, stored in build(np.random.default_rng(0)):
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(stored, protocol=5))
        (folder / f"{name}.json").write_text(json.dumps(observe(stored)))
