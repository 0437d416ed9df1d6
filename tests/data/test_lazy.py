"""Tables that are read a partition at a time. Long runs are in benchmarks/large.py."""

import os
import pickle

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster
from scipy import stats

from skhomog import AdaptiveTest, MMDTest, homogeneity_test
from skhomog._data import _lazy as _sources
from skhomog.homogeneity import _lazy as _totals
from skhomog.homogeneity._lazy import Shuffle

LAZY = {
    "dask": lambda frame: dd.from_pandas(frame, 5, sort=False),
    "polars": lambda frame: pl.from_pandas(frame).lazy(),
}
pytestmark = pytest.mark.usefixtures("few_rows")


@pytest.fixture
def few_rows(monkeypatch):
    """Let small tables take the way of large ones."""
    monkeypatch.setattr(_sources, "MAX_POOLED_ROWS", 1000)
    monkeypatch.setattr(_sources, "_BATCH_CELLS", 30_000)
    with dask.config.set(scheduler="synchronous"):
        yield


def sales(rng, n=20_000):
    return pd.DataFrame(
        {
            "price": rng.lognormal(size=n).round(2),
            "age": rng.integers(18, 80, n),
            "shop": rng.choice(["north", "south", "east"], n),
            "day": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(365, size=n), "D"),
        }
    )


@pytest.mark.parametrize("size", [1, 2, 17, 4096, 70_001])
def test_a_shuffle_is_a_permutation_in_any_parts(size, rng):
    shuffle = Shuffle.draw(size, rng)
    places = np.append(shuffle.places(0, size // 3), shuffle.places(size // 3, size - size // 3))
    assert (np.sort(places) == np.arange(size)).all()


def test_bundles_of_sorted_rows_vary_as_random_ones_do(rng):
    n, n_bins = 200_000, 500
    for values in np.arange(n) / n, np.arange(n) % 2, np.arange(n) // 512 % 2:
        bins = Shuffle.draw(n, rng).places(0, n) // (n // n_bins)
        spread = np.bincount(bins, values).var() / (values.var() * n / n_bins)
        assert 1e-4 < stats.chi2.cdf(spread * n_bins, n_bins - 1) < 1 - 1e-4


def sorted_null(seed):
    rng = np.random.default_rng(seed)
    a, b = (pd.DataFrame({"x": np.sort(rng.normal(size=n))}) for n in (1300, 1000))
    test = AdaptiveTest(alpha=0.2, n_permutations=49, random_state=seed)
    return test.test(dd.from_pandas(a, 3), b[::-1]).reject


def test_the_level_holds_on_sorted_files_cut_differently(assert_rate):
    assert_rate(sorted_null, 0.2)


def test_that_check_fails_if_rows_go_to_bins_in_turn(assert_rate, errs_too_often, monkeypatch):
    class InTurn(Shuffle):
        def places(self, start, count):
            order = np.arange(self.size).reshape(10, -1).T.ravel()
            return np.argsort(order)[start : start + count]

    monkeypatch.setattr(_totals, "Shuffle", InTurn)
    monkeypatch.setattr(_totals, "_N_BINS", 50)
    with errs_too_often:
        assert_rate(sorted_null, 0.2)


FAULTS = {
    "far values": ("price", -999.0, "as far as -999: 0 -> 40 of all the rows"),
    "near values": ("age", 17, "below 18, as far as 17: 0 -> 40"),
    "blanks": ("price", np.nan, "missing: 0 -> 40"),
    "a new level": ("shop", "web", "'web'"),
}


@pytest.mark.parametrize("lazy", LAZY.values(), ids=LAZY)
@pytest.mark.parametrize(("name", "value", "words"), FAULTS.values(), ids=FAULTS)
@pytest.mark.simulation
def test_a_fault_too_rare_for_the_draw_is_found_and_named(lazy, rng, name, value, words):
    a, b = sales(rng, 60_000), sales(rng, 60_000)
    b.loc[30_000:30_039, name] = value
    report = homogeneity_test(lazy(a), lazy(b[b.columns[::-1]]), random_state=0)
    found = [each for each in report.to_dict()["columns"] if each["differs"]]
    assert report.pvalue < 1e-4
    assert [each["column"] for each in found] == [name]
    assert words in found[0]["change"]


def test_a_fault_that_the_draw_holds_is_told_from_the_ordinary_end(rng):
    a, b = (pd.DataFrame({"x": x}) for x in rng.uniform(size=(2, 5000)))
    b.loc[:39, "x"] = -5  # About four of these are drawn.
    report = homogeneity_test(LAZY["dask"](a), b, random_state=0)
    assert "as far as -5: 0 -> 40 of all the rows" in report.columns.change[0]


def test_a_fault_is_named_beside_a_drift(rng):
    a, b = (pd.DataFrame({"x": rng.normal(mean, size=60_000)}) for mean in (0, 0.5))
    b.loc[:39, "x"] = -999
    change = homogeneity_test(LAZY["dask"](a), b, random_state=0).columns.change[0]
    assert change.startswith("higher: median")
    assert "as far as -999: 0 -> 40 of all the rows" in change


def test_a_threshold_is_not_rounded_past_a_natural_bound(rng):
    a, b = (pd.DataFrame({"x": x.clip(1)}) for x in rng.integers(-300, 30_000, (2, 60_000)))
    b.loc[:39, "x"] = 0
    report = homogeneity_test(LAZY["dask"](a), b, random_state=0)
    assert "below 1, as far as 0: 0 -> 40" in report.columns.change[0]
    assert "The rule that differs most" not in " ".join(str(report).split())


@pytest.mark.parametrize("lazy", LAZY.values(), ids=LAZY)
def test_words_too_rare_for_the_draw_are_named(lazy, rng):
    a, b = (pd.DataFrame({"age": x}) for x in rng.integers(18, 80, (2, 100_000)))
    b = b.astype(str)
    b.loc[:19, "age"] = "unknown"
    report = homogeneity_test(lazy(a), lazy(b), random_state=0)
    assert report.columns["change"][0].startswith("words, such as 'unknown': 0 -> 20")


def test_a_column_that_only_the_draw_finds_empty_is_not_called_so(rng):
    a = sales(rng, 100_000).assign(note=np.nan, spare=np.nan)
    b = sales(rng, 100_000).assign(note=[1] * 25 + [np.nan] * 99_975, spare=np.nan)
    report = homogeneity_test(LAZY["dask"](a), b, random_state=0)
    assert report.columns.column[report.columns.differs].tolist() == ["note"]
    assert [(x.code, x.columns) for x in report.warnings] == [("empty_column", ("spare",))]


def test_a_rare_flag_is_named_by_its_value():
    a, b = (pd.DataFrame({"is_test": np.arange(60_000) < n}) for n in (0, 30))
    report = homogeneity_test(LAZY["dask"](a), b, random_state=0)
    assert report.columns.change[0].startswith("'True': 0 -> 30")


@pytest.mark.parametrize("kind", [bool, int, "datetime64[s]", "timedelta64[s]"])
def test_categories_agree_with_their_plain_values(kind, rng):
    a, b = (pd.DataFrame({"x": x.astype(kind), 0: x}) for x in rng.integers(2, size=(2, 3000)))
    test, lazy = AdaptiveTest(random_state=0), LAZY["dask"]
    assert test.test(lazy(a.astype({"x": "category"})), b) == test.test(lazy(a), b)


def test_nan_and_null_are_both_blank_in_an_empty_polars_column(rng):
    a, b = (
        pl.LazyFrame({"x": rng.normal(size=3000), "e": pl.Series([blank] * 3000, dtype=float)})
        for blank in (None, np.nan)
    )
    assert AdaptiveTest(random_state=0).test(a, b).pvalue > 0.001


def test_mismatched_tables_are_refused_before_they_are_read(rng):
    table = LAZY["dask"](sales(rng, 50))
    unreadable = table.map_partitions(lambda x: 1 / 0, meta=table)
    with pytest.raises(ValueError, match="Did you mean 'prices'"):
        AdaptiveTest().test(unreadable, table.rename(columns={"price": "prices"}))
    with pytest.raises(ValueError, match="Only one sample is a polars frame"):
        AdaptiveTest().test(unreadable, LAZY["polars"](sales(rng, 50)))


def test_every_row_counts_in_a_faint_joint_change(rng):
    a, b = (pd.DataFrame(x, columns=["x", "y"]) for x in rng.normal(size=(2, 60_000, 2)))
    b["y"] += 0.04 * b.x
    result = AdaptiveTest(random_state=0).test(LAZY["dask"](a), LAZY["dask"](b))
    assert result.parts[0].pvalue <= 0.002


def test_the_result_does_not_depend_on_the_library_or_the_partitions(rng):
    a, b = sales(rng), sales(rng, 7000)
    test = AdaptiveTest(random_state=0)
    forms = [*LAZY.values(), lambda frame: dd.from_pandas(frame, 2)]
    results = [test.test(lazy(a), lazy(b)) for lazy in forms]
    assert np.ptp([each.pvalue for each in results]) <= 0.011
    assert np.ptp([each.statistic for each in results]) <= 0.01


@pytest.mark.parametrize("lazy", LAZY.values(), ids=LAZY)
def test_the_report_says_what_came_from_a_draw(lazy, rng):
    a, b = (sales(rng).assign(id=np.arange(20_000)) for _ in "ab")
    b["age"] += 20
    report = homogeneity_test(lazy(a), lazy(b), exclude="id", tolerance=0.1, random_state=0)
    stored = pickle.loads(pickle.dumps(report)).to_dict()
    assert (stored["n_rows"], stored["n_drawn"]) == (
        {"a": 20_000, "b": 20_000},
        {"a": 500, "b": 500},
    )
    assert "a random 500 rows of a" in " ".join(str(report).split())
    assert (report.verdict, stored["verdict_columns"]) == ("beyond", ["age"])
    top = pd.DataFrame(dict(report.scores.to_dict())).query("sample == 'b'").nlargest(5, "score")
    assert (b.age[top.row] >= 80).all()


def test_small_tables_are_tested_in_memory(rng):
    a, b = sales(rng, 300), sales(rng, 200)
    test = AdaptiveTest(random_state=0)
    assert test.test(LAZY["dask"](a), b) == test.test(a, b)


def test_fit_takes_a_dask_series_of_labels(rng):
    X = LAZY["dask"](sales(rng))
    test = AdaptiveTest(random_state=0).fit(X[["price", "age"]], X.age > 40)
    assert (test.reject_, test.classes_.tolist(), test.n_features_in_) == (True, [False, True], 2)
    with pytest.raises(ValueError, match="takes two samples"):
        test.fit(X, X.shop)


@pytest.mark.parametrize("lazy", LAZY.values(), ids=LAZY)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": "shop"}, "take no groups"),
        ({"given": "shop", "weights": "age"}, "take no given or weights"),
        ({"time": "day"}, "take no time"),
        ({"test": MMDTest()}, "MMDTest takes no lazy frame"),
        ({"exclude": "prize"}, "no column 'prize'"),
    ],
)
def test_what_cannot_run_is_refused(lazy, rng, options, message):
    with pytest.raises(ValueError, match=message):
        homogeneity_test(lazy(sales(rng, 50)), lazy(sales(rng, 50)), **options)


def test_an_empty_or_a_changing_table_is_refused(rng):
    table, lengths = LAZY["dask"](sales(rng)), iter(range(4000, 0, -1))
    with pytest.raises(ValueError, match="Sample b is empty"):
        AdaptiveTest().test(table, table[table.age < 0])
    shrinking = table.map_partitions(lambda x: x[: next(lengths)], meta=table)
    with pytest.raises(ValueError, match="same rows each time"):
        AdaptiveTest().test(table, shrinking)


@pytest.mark.simulation
# Dask leaves a dead worker's sockets open, and calls what Python and Tornado have deprecated.
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_a_worker_that_dies_leaves_the_result_unchanged(rng, tmp_path):
    for name, n_files in ("a", 6), ("b", 4):
        dd.from_pandas(sales(rng), n_files).to_parquet(tmp_path / name)
    a, b = (dd.read_parquet(tmp_path / name) for name in "ab")

    def die_in_the_last_pass(partition, partition_info):
        reads = tmp_path / "reads"
        if partition_info["number"] == 0:
            reads.write_text(count := reads.read_text() + ".")
            if len(count) == 3:
                os._exit(1)
        return partition

    (tmp_path / "reads").write_text("")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", local_directory=tmp_path, **options) as cluster,
        Client(cluster),
        dask.config.set(scheduler="distributed"),
    ):
        test = AdaptiveTest(random_state=0)
        broken = test.test(a, b.map_partitions(die_in_the_last_pass, meta=b))
        assert (tmp_path / "reads").read_text() == "...."
        assert broken == test.test(a, b.map_partitions(lambda x: x, meta=b))


def test_advice_to_get_more_rows_says_that_a_draw_would_not_grow(rng):
    a, b = (LAZY["polars"](sales(rng)) for _ in "ab")
    report = homogeneity_test(a, b, tolerance=0.02, random_state=0)
    assert "reads 500 rows of a lazy table" in " ".join(str(report).split())
