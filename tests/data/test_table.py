import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skhomog._data import RARE, Kind, TableEncoder, number_subjects, pool_samples, read_table

CSV = "n,x,flag,text,blank\n1,0.5,true,u,\n2,,false,v,\n3,1.5,,,\n4,2.5,true,v,\n5,0,true,w,\n"
ENCODED = [
    [np.nan, 1, 1, RARE, 0.5],
    [np.nan, 0, 2, 0, np.nan],
    [np.nan, np.nan, 3, np.nan, 1.5],
    [np.nan, 1, 4, 0, 2.5],
    [np.nan, 1, 5, RARE, 0],
]
READERS = {
    "pandas": pd.read_csv,
    "nullable": lambda file: pd.read_csv(file, dtype_backend="numpy_nullable"),
    "arrow": lambda file: pd.read_csv(file, dtype_backend="pyarrow"),
    "objects": lambda file: pd.read_csv(file).astype(object),
    "polars": pl.read_csv,
}


def encode(X):
    table = read_table(X)
    return TableEncoder(table).encode(table).values


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])
def frame(request):
    return request.param


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_gives_one_encoding(reader):
    table = READERS[reader](io.StringIO(CSV))
    assert_array_equal(encode(table), ENCODED)
    assert_array_equal(encode(table[::-1]), ENCODED[::-1])
    assert_array_equal(encode(table[list(table.columns)[::-1]]), ENCODED)
    pooled, labels, _ = pool_samples(table[:2], table[2:])
    assert_array_equal(encode(pooled), ENCODED)
    assert_array_equal(labels, [0, 0, 1, 1, 1])


def test_mixed_values_are_named_whatever_their_order():
    table = pd.DataFrame({"m": ["a"] * 100 + [1.0, 1, True, None, pd.NA]})
    for rows in (table, table[::-1]):
        assert read_table(rows).texts[0].names == ["a", "1", "True"]


def test_a_level_seen_once_is_like_an_unseen_one(frame):
    encoder = TableEncoder(read_table(frame({"c": ["u", "v", "v"]})))
    encoded = encoder.transform(frame({"c": ["w", "u", "v", None]}))
    assert_array_equal(encoded.values[:, 0], [RARE, RARE, 0, np.nan])


def test_dates_and_durations_are_seconds(frame):
    noon = datetime.datetime(1970, 1, 2, 12)
    cells = noon.date(), noon, noon.replace(tzinfo=datetime.UTC), datetime.timedelta(hours=1)
    table = read_table(frame({k: [x, None] for k, x in zip("abcd", cells, strict=True)}))
    assert_array_equal(table.values, [[86_400, 129_600, 129_600, 3600], [np.nan] * 4])
    assert table.kinds == [Kind.DATE, Kind.DATE, Kind.ZONED_DATE, Kind.DURATION]


def test_time_zones_are_one_clock():
    a = pd.DataFrame({"t": pd.date_range("2020", periods=2, tz="Asia/Tokyo")})
    encoded = encode(pool_samples(a, a.assign(t=a.t.dt.tz_convert("UTC")))[0])
    assert_array_equal(encoded[:2], encoded[2:])


def test_lists_pool_for_a_users_model_and_do_not_encode(frame):
    table = frame({"tokens": [[1], [2, 3]]})
    with pytest.raises(ValueError, match="Column 'tokens' holds lists"):
        encode(pooled := pool_samples(table, table)[0])
    assert len(pooled) == 4


def test_groups_and_exclude(frame):
    a, b = frame({"id": [1, 1], "x": [0, 1], "only": [0, 0]}), frame({"x": [2], "id": [2]})
    pooled, _, groups = pool_samples(a, b, groups="id", exclude=["only"])
    assert (list(pooled.columns), list(groups["groups"])) == (["x"], [1, 1, 2])


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_array_columns_go_by_position(container):
    a, b = container([[7, 1, 0]]), container([[8, 2, 0]])
    pooled, _, groups = pool_samples(a, b, groups=0, exclude=[2])
    assert_array_equal(encode(pooled), [[1], [2]])
    assert_array_equal(groups["groups"], [7, 8])


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        (pd.DataFrame({"x": [1]}), pl.DataFrame({"x": [1]}), "Convert one of them"),
        (pd.DataFrame({"x": [1]}), [[1]], "Only one sample is a data frame"),
        (pl.LazyFrame({"x": [1]}), pl.DataFrame({"x": [1]}), "collect"),
        ([[1, 2]], [[1]], "same columns"),
        ([], [1], "Sample a is empty"),
    ],
)
def test_samples_that_cannot_be_pooled(a, b, words):
    with pytest.raises(ValueError, match=words):
        pool_samples(a, b)


@pytest.mark.parametrize(
    ("groups", "words"), [(["u", None, "v"], "missing values"), ([1, np.nan, 2], "missing values")]
)
def test_bad_subjects(groups, words):
    with pytest.raises(ValueError, match=words):
        number_subjects(groups, np.zeros(3, int))
