"""Tables and values that cannot be read are named, and never give a result that varies."""

from itertools import count
from pathlib import Path

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

from skhomog import DriftMonitor, compare_samples, homogeneity_test, importance_weights

TABLE = pd.DataFrame({"x": np.random.default_rng(0).normal(size=60), "k": [0, 1] * 30})
CALLS = {
    "report": lambda x: homogeneity_test(x, x),
    "weights": lambda x: importance_weights(x, x),
    "samples": lambda x: compare_samples(x, by="k"),
    "reference": lambda x: DriftMonitor().fit(x),
    "batch": lambda x: DriftMonitor().fit(TABLE).update(x),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("table", "words"),
    [
        (lambda: duckdb.from_df(TABLE), "in memory, and got a duckdb"),
        (lambda: dd.from_pandas(TABLE, 2), "in memory, and got a dask"),
        (lambda: pl.from_pandas(TABLE).lazy(), "in memory, and got a polars LazyFrame"),
        (lambda: "batch.csv", "read the file first"),
        (lambda: Path("batch.csv"), "read the file first"),
    ],
)
def test_a_table_that_is_not_in_memory(call, table, words):
    if call == "report" and ("dask" in words or "polars" in words):
        assert not CALLS[call](table()).reject
        return
    with pytest.raises((TypeError, ValueError), match=words):
        CALLS[call](table())


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("cell", "words"),
    [(10**400, "too large"), ("\ud800", "not valid Unicode")],
    ids=["huge", "surrogate"],
)
def test_one_odd_cell_names_its_column(call, cell, words):
    table = TABLE.assign(x=pd.Series([*TABLE.x[1:], cell], dtype=object))
    if call == "batch":  # A scheduled job gets an alarm, and goes on.
        status = CALLS[call](table)
        assert (status.reason, status.columns) == ("broken", ["x"])
        assert words in status.changes[0]
    else:
        with pytest.raises(ValueError, match=f"Column 'x' holds .*{words}"):
            CALLS[call](table)


@pytest.mark.parametrize("options", [{"horizon": 10**30}, {"alpha": 10**400}])
def test_an_absurd_argument_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        DriftMonitor(**options).fit(TABLE)


@pytest.mark.parametrize("n_rows", [500, 150_000])
def test_a_lazy_table_whose_order_varies_is_refused(rng, n_rows):
    table, turns = pl.LazyFrame({"x": rng.normal(size=n_rows)}), count()
    varying = table.map_batches(lambda x: x.sample(fraction=1, shuffle=True, seed=next(turns)))
    with pytest.raises(ValueError, match=r"another order.*Sort it"):
        homogeneity_test(table, varying)
    assert not homogeneity_test(table, varying.sort("x"), random_state=0).reject
