"""The Blob problem of Liu et al. (2020)."""

import numpy as np

from skhomog._seeding import RandomStateLike, as_generator
from skhomog._validation import check_count

_SPREAD = 0.03**0.5
_CORRELATIONS = np.array([-20, -22, -24, -26, 0, 20, 22, 24, 26]) / 30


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
    blobs = rng.integers(len(_CORRELATIONS), size=(2, n_per_sample))
    centres_a, centres_b = np.stack(np.divmod(blobs, 3), axis=-1)
    noise_a, noise_b = _SPREAD * rng.standard_normal((2, n_per_sample, 2))
    correlation = _CORRELATIONS[blobs[1]]
    noise_b[:, 0] += correlation * noise_b[:, 1]
    noise_b[:, 1] *= np.sqrt(1 - correlation**2)
    return centres_a + noise_a, centres_b + noise_b
