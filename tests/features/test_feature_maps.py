import numpy as np
import pytest
from scipy import sparse, stats

from skhomog._data import Encoded
from skhomog._design import plain_design
from skhomog._features import CoordinateMap, Pool, build_feature_maps, sum_features


@pytest.fixture
def pool(rng):
    X = np.column_stack([rng.normal(size=(240, 3)), rng.poisson(20, 240), rng.integers(0, 30, 240)])
    X[:20, 0] = np.nan
    words = sparse.csr_array(rng.random((240, 30)) < 0.1, dtype=np.float32)
    return Pool(Encoded(X, np.arange(5) == 4, (words,)), rng)


@pytest.mark.parametrize(("n_rows", "error"), [(50, 1e-6), (5000, 0.03)])
def test_normal_scores_are_those_of_the_mid_ranks(n_rows, error, rng):
    """They are exact in a short column, and interpolated in a long one."""
    X = np.column_stack([rng.standard_cauchy(n_rows), rng.poisson(2, n_rows), np.ones(n_rows)])
    expected = stats.norm.ppf((stats.rankdata(X[:, :2], axis=0) - 0.5) / n_rows)
    table = Encoded(X, np.zeros(3, dtype=bool))
    normal = CoordinateMap(X, table.categorical, rng)(table).normal
    assert normal == pytest.approx(expected, abs=error)


def test_a_column_too_long_to_sort_whole_keeps_its_rare_values(rng):
    X = np.zeros((500_000, 4))
    X[:, 0], X[:, 3] = rng.normal(size=len(X)), np.nan
    X[7, 1], X[8, 2], X[9:11, 3] = 1, -1, (2, 3)
    table = Encoded(X, np.zeros(4, dtype=bool))
    coordinates = CoordinateMap(X, table.categorical, rng)
    normal = coordinates(table).normal
    assert np.quantile(np.abs(normal[:, 0] - X[:, 0]), 0.99) < 0.05
    assert normal[7, 1] > 4 > -4 > normal[8, 2]
    assert normal[9, 3] < normal[10, 3]
    assert coordinates.tied_columns.tolist() == [1, 2]


def test_coordinates_ignore_row_order(pool, rng):
    shuffled = CoordinateMap(rng.permutation(pool.table.values), pool.table.categorical, rng)
    assert (shuffled(pool.table).normal == pool.coordinates(pool.table).normal).all()


def test_every_shortcut_agrees_with_the_features(pool, rng):
    rows = pool[np.arange(240)]
    for feature_map in build_feature_maps(pool, rng):
        features = feature_map.features(rows)
        weights = rng.normal(size=features.shape[1])
        sums = features.reshape(20, 12, -1).sum(axis=1)
        np.testing.assert_allclose(
            feature_map.sums(rows, 12), sums, atol=1e-3, err_msg=str(feature_map)
        )
        np.testing.assert_allclose(
            feature_map.project(rows, weights), features @ weights, atol=1e-3
        )


def test_differences_count_the_spare_rows(rng):
    X, positive = rng.normal(size=(20_001, 1)), np.arange(20_001) < 205
    pool, units = (
        Pool(Encoded(X, np.array([False])), rng),
        plain_design(positive).units(rng),
    )
    assert min(map(len, units.unbinned)) > 0
    (feature_sums,) = sum_features(pool, build_feature_maps(pool, rng)[:1], units, n_jobs=None)
    scores = pool.coordinates(pool.table).normal[:, 0]
    z = feature_sums.differences(units.positive[:, None].astype(np.float32))
    assert z.item() * feature_sums.scales.item() == pytest.approx(
        (scores - scores.mean())[positive].sum(), abs=1e-3
    )
