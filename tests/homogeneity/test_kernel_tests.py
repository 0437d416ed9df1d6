import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import binomtest, pearson3

from skhomog import KFDATest, MMDTest
from skhomog.datasets import sample_shifted_gaussians
from skhomog.exceptions import SmallSampleWarning

KERNEL_TESTS = [MMDTest, KFDATest]


def gaussian(x, y, bandwidth):
    return np.exp(-cdist(x, y, "sqeuclidean") / (2 * bandwidth**2))


def plain_mmd(a, b, bandwidth):
    within = [gaussian(x, x, bandwidth)[~np.eye(len(x), dtype=bool)].mean() for x in (a, b)]
    return sum(within) - 2 * gaussian(a, b, bandwidth).mean()


def plain_kfda(a, b, bandwidth, ridge=1e-3):
    """Follow the definition, with explicit features and the within-sample covariance."""
    pooled = np.vstack([a, b])
    values, vectors = np.linalg.eigh(gaussian(pooled, pooled, bandwidth))
    sides = np.split(vectors * np.sqrt(values.clip(0)), [len(a)])
    gap = sides[1].mean(axis=0) - sides[0].mean(axis=0)
    residuals = np.vstack([side - side.mean(axis=0) for side in sides])
    covariance = residuals.T @ residuals / len(pooled) + ridge * np.eye(len(pooled))
    return len(a) * len(b) / len(pooled) * gap @ np.linalg.solve(covariance, gap)


ORACLES = [(MMDTest, plain_mmd), (KFDATest, plain_kfda)]


@pytest.mark.parametrize(("Test", "oracle"), ORACLES)
@pytest.mark.parametrize(("n_rows", "tolerance"), [(30, 1e-9), (510, 1e-4)])
def test_the_statistic_follows_its_definition(Test, oracle, n_rows, tolerance):
    a, b = sample_shifted_gaussians(n_rows, n_features=3, shift=0.5, random_state=0)
    X, y = np.vstack([a, b[9:]]), np.repeat([0, 1], [n_rows, n_rows - 9])
    test = Test(n_permutations=19, random_state=0).fit(X, y)
    assert test.statistic_ == pytest.approx(oracle(a, b[9:], test.bandwidth_), rel=tolerance)


@pytest.mark.parametrize(("Test", "oracle"), ORACLES)
def test_far_outliers_keep_their_distances(Test, oracle):
    a, b = sample_shifted_gaussians(15, n_features=2, random_state=0)
    a[:3] += 1e9
    assert Test(bandwidth=1.0).test(a, b).statistic == pytest.approx(oracle(a, b, 1.0))


@pytest.mark.parametrize(("Test", "oracle"), ORACLES)
@pytest.mark.parametrize("decimals", [0, 8])
def test_the_pvalue_matches_full_enumeration(Test, oracle, decimals):
    rows = np.random.default_rng(1).normal(size=(9, 1)).round(decimals)
    statistics = np.array(
        [
            oracle(rows[list(chosen)], np.delete(rows, chosen, axis=0), 1.0)
            for chosen in itertools.combinations(range(9), 4)
        ]
    )
    result = Test(bandwidth=1.0, n_permutations=20_500, random_state=0).test(rows[:4], rows[4:])
    assert result.pvalue == pytest.approx(np.mean(statistics >= statistics[0] - 1e-9), abs=0.015)


def test_the_bootstrap_matches_plain_resampling():
    a, b = sample_shifted_gaussians(12, n_features=2, shift=0.7, random_state=0)
    b, rng = b[:8], np.random.default_rng(0)
    draws = rng.choice(np.vstack([a, b]), (3000, 20))
    null = np.array([plain_mmd(draw[:12], draw[12:], 1.0) for draw in draws])
    test = MMDTest(bandwidth=1.0, pvalue_method="bootstrap", n_permutations=9999, random_state=0)
    result = test.test(a, b)
    assert result.statistic == pytest.approx(plain_mmd(a, b, 1.0))
    assert result.pvalue == pytest.approx(np.mean(null >= result.statistic), abs=0.03)


def test_the_pearson_curve_has_the_stated_moments():
    # With one sample constant, the random pairing makes no difference.
    a, b = np.zeros((10, 2)), np.random.default_rng(0).normal(size=(10, 2))
    across = gaussian(a, b, 1.0)
    terms = (1 + gaussian(b, b, 1.0) - across - across.T) * (1 - np.eye(10))
    variance, third = 2 * np.sum(terms**2) / 90**2, 8 * np.trace(terms @ terms @ terms) / 90**3
    expected = pearson3.sf(terms.sum() / 90, third / variance**1.5, scale=variance**0.5)
    result = MMDTest(bandwidth=1.0, pvalue_method="pearson").test(a, b)
    assert result.pvalue == pytest.approx(expected)


@pytest.mark.parametrize("method", ["bootstrap", "pearson"])
def test_approximate_nulls_come_near_the_level(method):
    rejections = [
        MMDTest(pvalue_method=method, n_permutations=99, random_state=seed)
        .test(*sample_shifted_gaussians(50, shift=0, random_state=1000 + seed))
        .reject
        for seed in range(300)
    ]
    assert binomtest(sum(rejections), 300, 0.05).pvalue > 0.001


@pytest.mark.parametrize("n_rows", [7, 8])
def test_the_median_bandwidth_leaves_out_equal_rows(n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 2))[[0, 0, 0, *range(n_rows)]]
    distances = pdist(X)
    test = MMDTest().fit(X, np.arange(len(X)) % 2)
    assert test.bandwidth_ == pytest.approx(np.median(distances[distances > 0]))


@pytest.mark.parametrize("Test", KERNEL_TESTS)
@pytest.mark.parametrize("n_rows", [20, 510])
def test_one_odd_row_is_no_evidence(Test, n_rows):
    a, b = np.zeros((2, n_rows, 2))
    b[0] = 1
    assert Test(n_permutations=99, random_state=0).test(a, b).pvalue == 1


@pytest.mark.parametrize("Test", KERNEL_TESTS)
def test_disjoint_samples_reach_the_floor_and_no_lower(Test):
    a, b = sample_shifted_gaussians(20, shift=50, random_state=0)
    assert Test(n_permutations=99, random_state=0).test(a, b).pvalue == 0.01


@pytest.mark.parametrize("Test", KERNEL_TESTS)
@pytest.mark.parametrize(
    ("n_rows", "n_permutations", "message"),
    [(3, 999, "is 0.1. Collect more rows"), (20, 9, "is 0.1. Raise n_permutations")],
)
def test_a_powerless_test_warns(Test, n_rows, n_permutations, message):
    with pytest.warns(SmallSampleWarning, match=message):
        Test(n_permutations=n_permutations).test(*sample_shifted_gaussians(n_rows))


@pytest.mark.parametrize(
    ("test", "sizes", "message"),
    [
        (MMDTest(), (5000, 5001), "at most 10,000 in all; got 10,001. Use AdaptiveTest"),
        (KFDATest(), (10**5, 10**5), "at most 5,000 in all; got 200,000. Use AdaptiveTest"),
        (MMDTest(pvalue_method="pearson"), (9, 8), "equal size; got 9 and 8"),
        (MMDTest(pvalue_method="gamma"), (9, 9), "pvalue_method must be one of"),
        (MMDTest(bandwidth="mean"), (9, 9), "bandwidth must be"),
        (KFDATest(bandwidth=0), (9, 9), "bandwidth must be"),
        (KFDATest(regularization=0), (9, 9), "regularization must be"),
        (KFDATest(n_permutations=0), (9, 9), "n_permutations must be"),
    ],
)
def test_refusals(test, sizes, message):
    with pytest.raises(ValueError, match=message):
        test.test(*(np.zeros((size, 1)) for size in sizes))


def test_a_tiny_ridge_keeps_its_power():
    a, b = np.random.default_rng(0).normal(size=(2, 50, 30))
    assert KFDATest(regularization=1e-9, random_state=0).test(a, b + 0.4).pvalue <= 0.01
