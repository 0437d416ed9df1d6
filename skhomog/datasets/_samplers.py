"""Draw two samples from laws whose difference is known."""

import math
from numbers import Real

import numpy as np

from skhomog._utils import RandomStateLike, as_generator, check_count

# The values of the truncated Gaussians, down to the cube, are those of Clémençon, Depecker and
# Vayatis (2009). A covariance is as they print it: the main diagonal, then each one above it.
_FIRST_DIAGONALS = ((6.52, 3.84, 4.72, 3.1), (-1.89, 3.56, 1.52), (-3.2, 0.2), (-2.6,))
_THIRD_DIAGONALS = ((1.83, 6.02, 0.69, 4.99), (-0.65, -0.31, 1.03), (-0.54, -0.03), (-1.24,))
_FIRST_MEAN = (-0.96, -0.83, 0.29, -1.34)
# The mean of a, the mean of b, and their common covariance.
_EXAMPLES = {
    1: (_FIRST_MEAN, _FIRST_MEAN, _FIRST_DIAGONALS),
    2: (_FIRST_MEAN, (0.17, -0.24, 0.04, -1.02), _FIRST_DIAGONALS),
    3: ((1.19, -1.20, -0.02, -0.16), (1.08, -1.18, -0.1, -0.06), _THIRD_DIAGONALS),
}
_CUBE_HALF_WIDTH = 2.0  # The paper conditions on the cube [-2, 2]^4.

# The blobs of Liu et al. (2020) have a variance of 0.03. Their covariances in b, here in
# thousandths, are divided by that to give the correlations.
_BLOB_SPREAD = 0.03**0.5
_BLOB_CORRELATIONS = np.array([-20, -22, -24, -26, 0, 20, 22, 24, 26]) / 30


def sample_truncated_gaussians(
    n_per_sample: int, *, example: int = 3, random_state: RandomStateLike = None
) -> tuple[np.ndarray, np.ndarray]:
    """Draw two samples from Gaussians conditioned on the cube [-2, 2]^4.

    These are the three examples of Clémençon, Depecker and Vayatis, "AUC optimization and the
    two-sample problem" (2009). The Gaussians share a covariance and differ in their means.

    Parameters
    ----------
    n_per_sample : int
        The number of rows in each sample.
    example : {1, 2, 3}, default=3
        Example 1 has no difference. The best AUC is about 0.77 in Example 2 and 0.555 in Example 3.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the draw.

    Returns
    -------
    a, b : ndarray of shape (n_per_sample, 4)
        The paper's negative and positive samples.

    Examples
    --------
    >>> from skhomog.datasets import sample_truncated_gaussians
    >>> a, b = sample_truncated_gaussians(500, example=2, random_state=0)
    >>> a.shape, bool(abs(b).max() <= 2)
    ((500, 4), True)
    """
    check_count("n_per_sample", n_per_sample)
    if example not in tuple(_EXAMPLES):
        raise ValueError(f"example must be 1, 2 or 3; got {example!r}.")
    rng = as_generator(random_state, for_data=True)
    mean_a, mean_b, diagonals = _EXAMPLES[example]
    lower = sum(np.diag(diagonal, -offset) for offset, diagonal in enumerate(diagonals))
    factor = np.linalg.cholesky(lower + np.tril(lower, -1).T)
    return (
        _draw_in_cube(n_per_sample, mean_a, factor, rng),
        _draw_in_cube(n_per_sample, mean_b, factor, rng),
    )


def sample_shifted_gaussians(
    n_per_sample: int,
    *,
    n_features: int = 10,
    shift: float = 0.2,
    random_state: RandomStateLike = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw two samples from Gaussians with identity covariance and different means.

    This is the second experiment of Clémençon, Depecker and Vayatis (2009). The paper states
    neither the covariance nor the direction of the shift; here every column moves equally.

    Parameters
    ----------
    n_per_sample : int
        The number of rows in each sample.
    n_features : int, default=10
        The number of columns.
    shift : float, default=0.2
        The Euclidean distance between the means. The best AUC is ``Phi(shift / sqrt(2))``.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the draw.

    Returns
    -------
    a, b : ndarray of shape (n_per_sample, n_features)
        The centred sample and the shifted one.

    Examples
    --------
    >>> from skhomog.datasets import sample_shifted_gaussians
    >>> a, b = sample_shifted_gaussians(10_000, n_features=4, shift=2, random_state=0)
    >>> (b - a).mean(axis=0).round(1)
    array([1., 1., 1., 1.])
    """
    check_count("n_per_sample", n_per_sample)
    check_count("n_features", n_features)
    if not (isinstance(shift, Real) and 0 <= float(shift) < math.inf):
        raise ValueError(f"shift is a distance and must be finite and at least 0; got {shift!r}.")
    a, b = as_generator(random_state, for_data=True).standard_normal((2, n_per_sample, n_features))
    return a, b + shift / math.sqrt(n_features)


def sample_blob(
    n_per_sample: int, *, random_state: RandomStateLike = None
) -> tuple[np.ndarray, np.ndarray]:
    """Draw two mixtures of nine Gaussians on a grid, which differ only inside each blob.

    The blobs of ``a`` are round; eight of the nine in ``b`` are stretched along a diagonal. The
    difference is far smaller than the grid, so a kernel with the median bandwidth misses it.

    Parameters
    ----------
    n_per_sample : int
        The number of rows in each sample.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the draw.

    Returns
    -------
    a, b : ndarray of shape (n_per_sample, 2)
        The round blobs and the stretched ones.

    Notes
    -----
    This is the benchmark of Liu et al. (2020) in the form that their code samples. With ``L`` the
    Cholesky factor of the covariance that they state, a blob of ``b`` has covariance ``L.T @ L``.

    Examples
    --------
    >>> from skhomog.datasets import sample_blob
    >>> a, b = sample_blob(180, random_state=0)
    >>> a.shape, b.shape
    ((180, 2), (180, 2))
    """
    check_count("n_per_sample", n_per_sample)
    rng = as_generator(random_state, for_data=True)
    blobs = rng.integers(len(_BLOB_CORRELATIONS), size=(2, n_per_sample))
    centres_a, centres_b = np.stack(np.divmod(blobs, 3), axis=-1)
    noise_a, noise_b = _BLOB_SPREAD * rng.standard_normal((2, n_per_sample, 2))
    correlation = _BLOB_CORRELATIONS[blobs[1]]
    noise_b[:, 0] += correlation * noise_b[:, 1]
    noise_b[:, 1] *= np.sqrt(1 - correlation**2)
    return centres_a + noise_a, centres_b + noise_b


def _draw_in_cube(
    n_rows: int, mean: tuple[float, ...], factor: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    rows = np.empty((0, len(mean)))
    while len(rows) < n_rows:
        draws = mean + rng.standard_normal((2 * n_rows, len(mean))) @ factor.T
        rows = np.vstack([rows, draws[(np.abs(draws) <= _CUBE_HALF_WIDTH).all(axis=1)]])
    return rows[:n_rows]
