import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from skhomog import AdaptiveTest
from skhomog.exceptions import SmallSampleWarning


def pvalue(a, b, groups=None, **params):
    return (
        AdaptiveTest(**{"random_state": 0, "n_permutations": 199, **params})
        .test(a, b, groups=groups)
        .pvalue
    )


def with_column(rows, values):
    return np.column_stack([values, rows[:, 1:]])


CHANGES = {
    "shift": lambda x: with_column(x, x[:, 0] + 0.6),
    "spread": lambda x: 1.25 * x,
    "two modes": lambda x: with_column(x, 0.95 * np.sign(x[:, 0]) + 0.3 * np.sin(99 * x[:, 0])),
    "correlation": lambda x: with_column(x, 0.8 * x[:, 0] + 0.6 * x[:, 1]),
    "parity": lambda x: with_column(x, np.abs(x[:, 0]) * np.sign(x[:, 1] * x[:, 2])),
    "cluster": lambda x: np.vstack([0.5 + 0.1 * x[:20], x[20:]]),
    "outliers": lambda x: with_column(x, np.where(np.arange(len(x)) < 16, 1e4 * x[:, 0], x[:, 0])),
    "rounding": lambda x: with_column(x, x[:, 0].round(1)),
    "missing": lambda x: with_column(x, np.where(np.arange(len(x)) < 25, np.nan, x[:, 0])),
}


@pytest.mark.parametrize("change", CHANGES)
def test_finds_each_kind_of_change_in_any_units(change, rng):
    a, b = rng.normal(size=(2, 200, 5))
    units = np.logspace(-6, 6, 5)
    assert pvalue(a * units, CHANGES[change](b) * units) <= 0.01


def test_far_more_columns_than_rows(rng):
    a, b = rng.normal(size=(2, 30, 3000))
    assert pvalue(a, with_column(b, b[:, 0] + 3)) <= 0.01


def test_a_correlation_that_changes_sign_among_many_columns(rng):
    a, b = rng.normal(size=(2, 200, 200))
    a, b = (with_column(x, 0.7 * (x[:, 0] + sign * x[:, 1])) for x, sign in ((a, 1), (b, -1)))
    assert pvalue(a, b) <= 0.01


def test_the_floor_is_one_over_the_labellings(rng):
    a, b = rng.normal(size=(2, 30, 3))
    assert pvalue(a, b + 10, n_permutations=99) == 0.01
    assert pvalue(a, b + 10, n_permutations="auto", alpha=0.001) == 1e-4


@pytest.mark.parametrize("value", [0.1, np.nan, np.inf])
def test_constant_samples(value):
    assert pvalue(np.full((20, 2), value), np.full((30, 2), value)) == 1


def test_a_copy_is_no_evidence(rng):
    a = rng.normal(size=(100, 3))
    assert pvalue(a, a) > 0.9


def test_frames_of_either_library_agree(rng):
    def table(labels):
        return {
            "label": [None, *rng.choice(labels, 149).tolist()],
            "flag": rng.random(150) < 0.5,
            "day": np.datetime64("2020-01-01", "us") + rng.integers(0, 99, 150).astype("m8[D]"),
        }

    labels = [f"shop {number}" for number in range(60)]
    a, b = table(labels), table(labels[20:])
    expected = AdaptiveTest(random_state=0).test(pd.DataFrame(a), pd.DataFrame(b))
    assert expected.reject
    assert AdaptiveTest(random_state=0).test(pl.DataFrame(a), pl.DataFrame(b)) == expected


def test_sparse_matrices(rng):
    a, b = rng.poisson(0.3, (2, 40, 6))
    assert pvalue(sparse.csr_array(a), sparse.coo_matrix(b)) == pvalue(a, b)
    with pytest.raises(ValueError, match="past the limit"):
        pvalue(sparse.csr_array((1000, 10**6)), sparse.csr_array((1000, 10**6)))


def test_subjects_keep_their_power(rng):
    ids = np.repeat(np.arange(80), 4)
    rows = rng.normal(size=(80, 2))[ids] + 0.1 * rng.normal(size=(320, 2))
    assert pvalue(rows[:160], rows[160:] + 1.2, groups=np.split(ids, 2)) <= 0.01


def test_large_samples_count_every_row_and_ignore_n_jobs(rng):
    a, b = rng.normal(size=(2, 8000, 2))
    b[-25:, 0] = 9
    assert pvalue(a, b, n_permutations=999, n_jobs=2) == pvalue(a, b, n_permutations=999) <= 0.01


def test_large_samples_go_below_the_floor(rng):
    a, b = rng.normal(size=(2, 2000, 2))
    assert 0 < pvalue(a, b + 0.4) < 1e-15


def test_trees_find_what_no_view_spells_out(rng):
    a, b = rng.normal(size=(2, 4000, 45))
    b[:, 0] *= np.where(b[:, 1] > 0, 1.2, np.sqrt(2 - 1.2**2))
    b[:, 2] = np.where(np.abs(b[:, 0]) > 1, np.abs(b[:, 2]) * np.sign(b[:, 0] * b[:, 1]), b[:, 2])
    assert pvalue(a, b) < 1e-4


@pytest.mark.parametrize(
    ("n_rows", "n_permutations", "remedy"), [(3, 999, "more rows"), (30, 9, "n_permutations")]
)
def test_warns_when_nothing_could_reject(n_rows, n_permutations, remedy, rng):
    with pytest.warns(SmallSampleWarning, match=remedy):
        pvalue(*rng.normal(size=(2, n_rows, 2)), n_permutations=n_permutations)


@pytest.mark.parametrize(
    ("a", "params", "message"),
    [
        ([1.0], {}, "only 1 row"),
        ([1.0] * 9, {"n_permutations": "many"}, "n_permutations"),
        ([1.0] * 9, {"n_permutations": 10**9}, "limited to"),
        ([1.0] * 9, {"random_state": "seed"}, "random_state must be"),
    ],
)
def test_bad_input(a, params, message):
    with pytest.raises(ValueError, match=message):
        pvalue(a, np.arange(100), **params)
