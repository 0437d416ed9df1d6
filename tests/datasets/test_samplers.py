import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from skhomog.datasets import sample_blob, sample_shifted_gaussians, sample_truncated_gaussians
from skhomog.metrics import rank_auc_score

SAMPLERS = [sample_blob, sample_shifted_gaussians, sample_truncated_gaussians]
FIRST_COVARIANCE = [
    [6.52, -1.89, -3.2, -2.6],
    [-1.89, 3.84, 3.56, 0.2],
    [-3.2, 3.56, 4.72, 1.52],
    [-2.6, 0.2, 1.52, 3.1],
]
THIRD_COVARIANCE = [
    [1.83, -0.65, -0.54, -1.24],
    [-0.65, 6.02, -0.31, -0.03],
    [-0.54, -0.31, 0.69, 1.03],
    [-1.24, -0.03, 1.03, 4.99],
]
FIRST_MEAN = [-0.96, -0.83, 0.29, -1.34]


def auc(a, b, direction):
    return rank_auc_score(np.repeat([0, 1], len(a)), np.vstack([a, b]) @ direction)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("seed", [int, np.random.default_rng, np.random.RandomState])
@pytest.mark.parametrize("n_rows", [1, 7])
def test_a_seed_fixes_the_draw(sampler, seed, n_rows):
    a, b = sampler(n_rows, random_state=seed(0))
    assert len(a) == len(b) == n_rows
    assert_array_equal((a, b), sampler(n_rows, random_state=seed(0)))
    assert not np.array_equal((a, b), sampler(n_rows, random_state=seed(1)))


@pytest.mark.parametrize(
    ("example", "means", "covariance", "best_auc"),
    [
        (1, [FIRST_MEAN, FIRST_MEAN], FIRST_COVARIANCE, 0.5),
        (2, [FIRST_MEAN, [0.17, -0.24, 0.04, -1.02]], FIRST_COVARIANCE, 0.77),
        (3, [[1.19, -1.2, -0.02, -0.16], [1.08, -1.18, -0.1, -0.06]], THIRD_COVARIANCE, 0.555),
    ],
)
def test_truncated_gaussians_match_quadrature(example, means, covariance, best_auc):
    samples = sample_truncated_gaussians(40_000, example=example, random_state=0)
    nodes, weights = np.polynomial.legendre.leggauss(16)
    index = np.indices([16] * 4).reshape(4, -1).T
    grid, precision = 2 * nodes[index], np.linalg.inv(covariance)
    for rows, mean in zip(samples, means, strict=True):
        density = np.exp(-0.5 * np.sum((grid - mean) @ precision * (grid - mean), axis=1))
        mass = density * weights[index].prod(axis=1)
        assert np.abs(rows).max() <= 2
        assert_allclose(rows.mean(axis=0), np.average(grid, axis=0, weights=mass), atol=0.025)
        assert_allclose(np.cov(rows.T), np.cov(grid.T, aweights=mass, ddof=0), atol=0.03)
    log_ratio = precision @ np.subtract(means[1], means[0])
    assert auc(*samples, log_ratio) == pytest.approx(best_auc, abs=0.01)


def test_shift_is_the_distance_between_the_means():
    a, b = sample_shifted_gaussians(20_000, n_features=30, shift=1.0, random_state=0)
    assert_allclose(np.cov(b.T), np.eye(30), atol=0.05)
    assert auc(a, b, np.ones(30)) == pytest.approx(norm.cdf(0.5**0.5), abs=0.01)


def test_blobs_have_the_characteristic_function_of_their_mixture():
    a, b = sample_blob(50_000, random_state=0)
    centres = np.indices((3, 3)).reshape(2, -1).T
    stated = [[[30, c], [c, 30]] for c in (-20, -22, -24, -26, 0, 20, 22, 24, 26)]
    factors = np.linalg.cholesky(np.divide(stated, 1000))
    frequencies = np.random.default_rng(0).uniform(-8, 8, (40, 2))
    for rows, covariances in ((a, [0.03 * np.eye(2)] * 9), (b, factors.mT @ factors)):
        spread = np.einsum("ti,kij,tj->kt", frequencies, covariances, frequencies)
        expected = np.exp(1j * centres @ frequencies.T - spread / 2).mean(axis=0)
        assert_allclose(np.exp(1j * rows @ frequencies.T).mean(axis=0), expected, atol=0.015)


@pytest.mark.parametrize(
    ("sampler", "arguments", "message"),
    [
        *[(sampler, {"n_per_sample": 2.5}, "n_per_sample must be") for sampler in SAMPLERS],
        (sample_truncated_gaussians, {"example": 4}, "example must be 1, 2 or 3"),
        (sample_shifted_gaussians, {"n_features": 0}, "n_features must be"),
        (sample_shifted_gaussians, {"shift": np.nan}, "shift is a distance"),
    ],
)
def test_bad_arguments(sampler, arguments, message):
    with pytest.raises(ValueError, match=message):
        sampler(**{"n_per_sample": 5, **arguments})
