"""Compare two tables record by record."""

import io
import json
import pickle
from decimal import Decimal
from uuid import UUID

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

from skhomog import homogeneity_test
from skhomog._data import _parts
from skhomog._explain import _records
from skhomog.testing import assert_within_tolerance


@pytest.fixture(scope="module")
def old(load):
    table = load("ggplot2/diamonds").sample(8000, random_state=0, ignore_index=True)
    return table.assign(id=np.arange(8000))


@pytest.fixture(scope="module")
def faulty(old):
    new = old.drop(range(100, 115))
    new.loc[200:219, "price"] += np.arange(1, 21)
    added = old[:5].assign(id=range(9000, 9005))
    return pd.concat([new, new.loc[300:309], added]).sample(frac=1, random_state=0)


def diff(a, b, key="id", **options):
    return homogeneity_test(a, b, key=key, **{"tolerance": 0} | options)


def diff_column(a, b, convert=lambda frame: frame):
    return diff(*(convert(pd.DataFrame({"id": range(len(x)), "c": x})) for x in (a, b)))


def faults(report):
    return {x["column"] or x["kind"]: x for x in report.to_dict()["faults"]}


def through_csv(table, **options):
    return pd.read_csv(io.StringIO(table.to_csv(index=False, **options)))


def as_single(table):
    return table.astype(dict.fromkeys(table.select_dtypes(float), np.float32))


@pytest.mark.parametrize(
    "store",
    [
        lambda x: x.sample(frac=1, random_state=0).iloc[:, ::-1],
        through_csv,
        as_single,
        lambda x: as_single(x).astype({"ratio": float, "depth": float}),
        lambda x: through_csv(as_single(x)),
        lambda x: through_csv(x, float_format="%.6f"),
        lambda x: through_csv(x, float_format="%.15g"),
        lambda x: pd.read_parquet(io.BytesIO(x.to_parquet())),
        lambda x: x.astype(str),
        lambda x: x.astype({"cut": "category", "price": float, "id": float}),
        lambda x: x.convert_dtypes(),
    ],
)
def test_storage_is_no_change(old, store, convert):
    old = old.assign(ratio=old.price / old.carat / 7, flag=old.price > 999, small=0.1 / old.depth)
    report = assert_within_tolerance(convert(old), convert(store(old)), 0, key="id")
    assert (report.gap, report.reject, report.warnings) == (0, False, [])


def test_just_the_planted_faults_are_listed(old, faulty, convert):
    report = diff(convert(old), convert(faulty), names=("old", "new"))
    records = report.records
    assert records.dropped == [*range(100, 115)]
    assert sorted(records.added) == [*range(9000, 9005)]
    assert records.duplicated == [*range(300, 310)]
    assert [[*records.changed[x]] for x in ("key", "column", "a", "b")] == [
        [*range(200, 220)],
        ["price"] * 20,
        [*old.price[200:220]],
        [*(old.price[200:220] + np.arange(1, 21))],
    ]
    assert report.gap_interval() == (50 / 8005, 50 / 8005)
    assert str(report).startswith("Beyond the tolerance of 0%: 50 of 8,005 records (0.62%) differ.")
    assert "From old to new" in str(report)
    stored = pickle.loads(pickle.dumps(report))
    assert json.loads(json.dumps(stored.to_dict(), allow_nan=False)) == report.to_dict()


@pytest.mark.parametrize(
    ("tolerance", "verdict"), [(None, None), (50 / 8005, "within"), (49 / 8005, "beyond")]
)
def test_the_verdict_rests_on_the_count(old, faulty, tolerance, verdict):
    assert diff(old, faulty, tolerance=tolerance).verdict == verdict


def test_a_columns_own_tolerance_counts_lost_records_too(old, faulty):
    tolerance = dict.fromkeys(old, 30 / 8005)
    assert diff(old, faulty, tolerance=tolerance).to_dict()["verdict_columns"] == ["price"]
    assert diff(old, faulty, tolerance=tolerance | {"price": 0.01}).verdict == "within"


@pytest.mark.parametrize(
    ("spoil", "gap"),
    [
        (lambda x: x.sample(frac=0.7, random_state=0), 0.3),
        (lambda x: pd.concat([x, x]), 1),
        (lambda x: x.assign(id=np.roll(x.id, 1)), 1),
        (lambda x: x.assign(price=1.01 * x.price), 1),
        (lambda x: x[:0], 1),
    ],
)
def test_the_gate_fails_what_keeps_the_distribution(old, spoil, gap):
    assert diff(old, spoil(old)).gap == gap
    with pytest.raises(AssertionError, match="Beyond"):
        assert_within_tolerance(old, spoil(old), 0.05, key="id")


PRICES = np.random.default_rng(0).lognormal(6, 1, 300).round(2)
TIMES = pd.Series(pd.to_datetime(PRICES * 1e5 + 1e9, unit="s").floor("s"))
NAMES = pd.Series([f"Name of part {x}" for x in PRICES])


@pytest.mark.parametrize(
    ("a", "b", "change"),
    [
        (PRICES, PRICES * 1.01, "a factor of 1.01"),
        (PRICES, (PRICES * 1.609344).round(2), "a factor of 1.609344"),
        (PRICES, -PRICES, "a factor of -1"),
        (PRICES, PRICES - 0.01, "an offset of -0.01"),
        (PRICES, PRICES.astype(int), "truncated to whole numbers"),
        (PRICES / 7, (PRICES / 7).round(2), "rounded to 2 decimals"),
        (PRICES, PRICES.clip(max=999), "now 999"),
        (PRICES, PRICES[::-1], "the same values, in other records"),
        (PRICES, np.append(PRICES[:285] * 100, PRICES[:15]), "a factor of 100, in 95% of them"),
        (PRICES, PRICES + np.sin(PRICES), ""),
        (TIMES, TIMES + pd.Timedelta(hours=1), "an offset of +1:00:00"),
        (TIMES, TIMES.dt.normalize(), "truncated to the day"),
        (
            TIMES.dt.strftime("%Y-%m-%d"),
            (TIMES - pd.Timestamp("1899-12-30")).dt.days,
            "now a spreadsheet's number of the day",
        ),
        ([2**60, 2**61, 2**62], [2**60 + 1, 2**61 + 1, 2**62 + 1], "other last digits"),
        (NAMES, NAMES.str[:15], "truncated to 15 characters"),
        (NAMES, NAMES.str.upper(), "another case"),
        (NAMES, NAMES + " ", "other spacing"),
        (NAMES, NAMES.where(PRICES < 500), "now blank"),
        ([f"{x:05}" for x in range(300)], range(300), "other leading zeros"),
    ],
)
def test_one_operation_is_named(a, b, change, convert):
    assert faults(diff_column(a, b, convert))["c"]["change"] == change


@pytest.mark.parametrize(
    ("a", "b", "n_changed"),
    [
        ([2**60, 2**60 + 2], [2**60 + 1, 2**60 + 2], 1),
        ([1234567.91, 5.25, 7.5], [1234567.90, 5.25, 7.5], 1),
        (1e-4 / PRICES[:5] + 1e-6, (1e-4 / PRICES[:5] + 1e-6).round(6), 5),
        ([1e-20, 3e-20], [2e-20, 3e-20], 1),
        ([np.inf, np.nan, 0.0], [np.inf, np.nan, -0.0], 0),
        ([np.inf, np.nan, 1.0], [-np.inf, 0.0, np.nan], 3),
        ([Decimal("1.50"), Decimal("2.25")], [1.5, 2.25], 0),
        ([True, False, True], ["true", "FALSE", "false"], 1),
        (["1", "2", "2"], ["1.0", "2.0", "3.0"], 1),
        (["x", "NA", "y"], ["x", None, "y"], 0),
        (["x", "NA", None], ["x", None, None], 1),
        (["Jos\xe9", "x"], ["Jose\u0301", "x"], 0),
        ([Decimal("1234567890123.01")], [Decimal("1234567890123.02")], 1),
        ([2**60 + 1, 5], [Decimal(2**60 + 2), Decimal(5)], 1),
        ([2**60 + 1, 2**60, 5], [2.0**60, 2.0**60, 5.0], 1),
        (PRICES + 5e6 + 0.001, (PRICES + 5e6).round(), 300),
        (PRICES / 7 + 1e5 + 1e-4, (PRICES / 7 + 1e5).round(2), 300),
        (PRICES / 7, np.append((PRICES[:-1] / 7).round(6), 1 / 3), 1),
        ([1 / 3, 1.5], [0.333333, 1.5], 0),
        (PRICES / 7, (PRICES / 7).astype(np.float32).astype(float).round(10), 0),
        (["02134", *map(str, range(10_000, 10_199))], [2134, *range(10_000, 10_199)], 1),
        (["x", None, *["NA", "y"] * 4000], ["x", None, *[None, "y"] * 4000], 4000),
        ([f"${x}" for x in PRICES], [f"\u20ac{x}" for x in PRICES], 300),
        (["-", "x"], ["?", "x"], 1),
        (TIMES, TIMES + pd.Timedelta("900ms"), 300),
        (TIMES + pd.to_timedelta(np.linspace(0, 999_999, 300), "us"), TIMES, 0),
        ([np.arange(2000.0)], [np.arange(2000.0) * (np.arange(2000) != 1000)], 1),
        ([{"x": 1, "y": 2}], [{"y": 2, "x": 1}], 0),
        ([b"\xff", b"a"], [b"\xfe", b"a"], 1),
        ([[1, 2], [3]], [[1, 2], [4]], 1),
        (TIMES, TIMES + pd.Timedelta(seconds=1), 300),
        (TIMES, TIMES.dt.strftime("%d/%m/%Y %H:%M:%S"), 0),
        (TIMES.dt.tz_localize("UTC"), TIMES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), 0),
        (PRICES, [f"${x:,.2f}" for x in PRICES], 0),
    ],
)
def test_cells_are_equal_just_where_they_mean_the_same(a, b, n_changed, convert):
    report = diff_column(a, b, convert)
    assert len(report.records.changed) == n_changed
    assert ("c changed" in str(report)) == bool(n_changed)


def test_a_word_that_is_taken_for_a_blank_is_named():
    (warning,) = diff_column(["US", "NA"], ["US", None]).warnings
    assert (warning.columns, "'NA'" in warning.message) == (("c",), True)


@pytest.mark.parametrize(
    ("spoil", "fault", "rule"),
    [
        (lambda x: x.assign(depth=x.depth.mask(x.cut == "Fair")), "depth", "cut == 'Fair'"),
        (lambda x: x[:5600], "dropped", "id > 5599"),
        (lambda x: x[~x.color.isin(["D", "J"])], "dropped", "color in ('D', 'J')"),
        (
            lambda x: pd.concat([x, x.query("cut == 'Ideal' and color == 'E'")]),
            "duplicated",
            "color == 'E' and cut == 'Ideal'",
        ),
        (lambda x: x[:5600].assign(x=x.x.mask(x.id % 7 == 0)), "x", None),
    ],
)
def test_a_fault_is_confined_to_its_rows(old, spoil, fault, rule):
    assert faults(diff(old, spoil(old)))[fault]["rule"] == rule


@pytest.mark.simulation
def test_random_faults_are_confined_to_nothing(old, assert_rate):
    def has_rule(seed):
        kept = old[:400].sample(400 - [3, 10, 40, 150][seed % 4], random_state=seed)
        return faults(diff(old[:400], kept))["dropped"]["rule"] is not None

    assert_rate(has_rule, 0.01)


def test_a_key_may_have_two_columns(old, faulty, convert):
    a, b = (convert(x.assign(lot=(x.id // 100).astype(str), id=x.id % 100)) for x in (old, faulty))
    report = diff(a, b, key=["lot", "id"])
    assert report.records.dropped == [("1", x) for x in range(15)]
    assert (report.gap, len(report.records.changed)) == (50 / 8005, 20)


def test_blank_and_repeated_keys_are_paired_one_to_one(old, convert):
    a = old.assign(id=(old.id // 2).mask(old.id >= 7000))
    b = a.sample(frac=1, random_state=0)
    report = diff(convert(a), convert(as_single(b)))
    assert report.verdict == "within"
    messages = {each.code: each.message for each in report.warnings}
    assert "3,500 keys, such as 0, 1, 2" in messages["repeated_keys"]
    assert "2,000 rows" in messages["blank_keys"]

    b = b.drop([5, *range(7000, 7400)]).assign(price=lambda x: x.price + (x.index == 9))
    report = diff(convert(a), convert(b))
    assert (report.records.dropped, report.records.duplicated) == ([None], [2])
    assert (report.gap, [*report.records.changed["key"]]) == (402 / 8000, [4])


def test_a_spoiled_column_does_not_mispair_repeated_keys(old):
    a = old.assign(id=old.id // 4, when=pd.Timestamp("2024") + pd.to_timedelta(old.id, "s"))
    b = a.assign(z=np.nan).sample(frac=0.9, random_state=0)
    assert set(diff(a, b).records.changed["column"]) == {"z"}


@pytest.mark.parametrize(
    ("a", "b", "gap"),
    [
        (["-5", "A+", "1-23"], ["5", "A-", "12-3"], 1),
        ([str(UUID(int=10**38))], [UUID(int=10**38).hex.upper()], 0),
        ([1.5, -2.0], ["15", "2"], 1),
        ([b"\xff", b"\xfd"], [b"\xfe", b"\xfd"], 2 / 3),
        ([Decimal("1.50"), Decimal("20.00")], ["1.5", "20"], 0),
        (["\xe9a", "\xe9b", "\xe9c", None], ["E\u0301a", "E\u0301b", "E\u0301c", ""], 0),
        (np.arange(9) / 10, (np.arange(9) / 10).astype(np.float32), 0),
    ],
)
def test_keys_match_just_where_they_mean_the_same_in_any_part(a, b, gap, monkeypatch):
    monkeypatch.setattr(_parts, "_PART_CELLS", 1)
    a, b = (pd.DataFrame({"id": each}) for each in (a, b))
    assert diff(a, b).gap == diff(*(pl.from_pandas(x).lazy() for x in (a, b))).gap == gap


@pytest.mark.parametrize(
    ("write", "codes"),
    [(lambda x: f" {x} ", []), (lambda x: f"{x:06}", ["spelling_mismatch"])],
)
def test_keys_match_across_types_and_spellings(old, write, codes, convert):
    report = diff(convert(old), convert(old.assign(id=old.id.map(write))))
    assert (report.gap, [each.code for each in report.warnings]) == (0, codes)


@pytest.mark.parametrize(
    "defer", [lambda x: pl.from_pandas(x).lazy(), lambda x: dd.from_pandas(x, npartitions=3)]
)
@pytest.mark.parametrize("write", [lambda ids: ids, lambda ids: ids.map("{:06}".format)])
def test_lazy_tables_give_the_same_records(old, faulty, defer, write, monkeypatch):
    monkeypatch.setattr(_parts, "_PART_CELLS", 30_000)
    monkeypatch.setattr(_records, "_MAX_LAZY_LISTED", 300)
    new = faulty.assign(depth=faulty.depth.mask(faulty.cut == "Good"), id=write(faulty.id))
    whole, parted = diff(old, new), diff(defer(old), defer(new))
    assert parted.gap == whole.gap
    for kind in "dropped", "added", "duplicated":
        assert sorted(getattr(parted.records, kind)) == sorted(getattr(whole.records, kind))
    assert faults(parted)["depth"] | {"rule_share": 0} == faults(whole)["depth"] | {"rule_share": 0}
    assert len(parted.records.changed) == 320
    assert "not all the records" in " ".join(str(parted).split())


def test_a_cluster_shuffles_the_tables_itself(old, faulty, monkeypatch):
    monkeypatch.setattr(_parts, "_PART_CELLS", 30_000)
    monkeypatch.setattr(_parts, "_has_cluster", lambda: True)
    monkeypatch.delattr(_parts, "_spill")
    assert diff(dd.from_pandas(old, npartitions=3), faulty).gap == 50 / 8005


def test_only_the_records_hold_a_column_of_ids(old):
    a = old.assign(email=old.id.map("u{}@example.org".format))
    report = diff(a, a.assign(email=a.email.str.upper()))
    assert "example" not in f"{report}{report.to_html()}{report.to_dict()}".lower()
    assert report.records.changed.a[0] == "u0@example.org"


def test_a_users_text_stays_text():
    hostile = "<b>\x1b[2J"
    a = pd.DataFrame({"id": [hostile, "x"], hostile: [hostile, "y"]})
    report = diff(a, a.assign(**{hostile: "z"}), names=(hostile, "b"))
    assert "<b>" not in report.to_html()
    assert "\x1b" not in str(report)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: diff(x, x, key="ID"), "Did you mean 'id'"),
        (lambda x: diff(x, x.drop(columns="cut")), "'cut' of a is not in b"),
        (lambda x: diff(x, x, exclude="id"), "exclude must not"),
        (lambda x: diff(x, x, groups="cut"), "groups has no part"),
        (lambda x: diff(x, x, tolerance=-0.1), "share of rows"),
        (lambda x: diff(x, x, names=("x", "x")), "two different names"),
        (lambda x: diff(x.to_numpy(), x.to_numpy(), key=0), "two data frames"),
        (lambda x: diff(x[:0], x[:0]), "empty"),
        (lambda x: diff(x, x.assign(id=x.id + 2.0**60)), "rounded as floats"),
        (
            lambda x: diff_column(["2024-01-02", "2024-03-04"], ["01/02/2024", "03/04/2024"]),
            "looks",
        ),
    ],
)
def test_bad_input_is_named(old, call, message):
    with pytest.raises(ValueError, match=message):
        call(old[:50])
