"""The kernel Fisher discriminant test of Harchaoui, Bach and Moulines (2008)."""

import math
from functools import partial
from numbers import Real

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from skhomog._design import Permuted
from skhomog._diagnostics import diagnose_permutations
from skhomog._utils import RandomStateLike
from skhomog.homogeneity._base import Run
from skhomog.homogeneity._kernel import MAX_DOUBLE_ROWS, BaseKernelTest, relative_round_off

_MAX_ROWS = 5_000  # The Cholesky factor costs their cube.
_MIN_REGULARIZATION = 1e-10  # Less is lost in the round-off of that factor.


class KFDATest(BaseKernelTest, stored_as="KFDATest"):
    """Test whether Fisher's discriminant separates two samples under a Gaussian kernel.

    Unlike :class:`MMDTest`, it weighs each direction of the kernel's feature space against the
    variance there. The p-value comes from permutations, as the normal limit is unsafe in small
    samples. It takes finite numbers and at most 5,000 rows in all.

    Parameters
    ----------
    bandwidth : "median" or float, default="median"
        The ``s`` of the kernel ``exp(-|x - y|**2 / (2 * s**2))``. ``"median"`` is the median
        distance between unequal rows, among at most 1,000 random ones from both samples.
    regularization : float, default=1e-3
        Added to the variance in every direction; at least 1e-10. The larger it is, the closer
        the test comes to :class:`MMDTest`.
    n_permutations : int, default=999
        The number of permutations.
    alpha : float, default=0.05
        The level.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the permutations.

    Attributes
    ----------
    statistic_ : float
        ``n m / (n + m) <d, (S + regularization I)^-1 d>``, for samples of ``n`` and ``m`` rows
        with a difference of means ``d`` and a within-sample covariance ``S`` in the feature space.
    pvalue_ : float
        The p-value.
    reject_ : bool
        Whether ``pvalue_ <= alpha``.
    bandwidth_ : float
        The bandwidth that was used.
    classes_ : ndarray of shape (2,)
        The labels of the samples.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_columns,)
        The column names, if ``X`` had them.

    Examples
    --------
    >>> from skhomog import KFDATest
    >>> from skhomog.datasets import sample_shifted_gaussians
    >>> a, b = sample_shifted_gaussians(50, shift=3, random_state=0)
    >>> KFDATest(random_state=0).test(a, b).pvalue
    0.001
    """

    def __init__(
        self,
        *,
        bandwidth: float | str = "median",
        regularization: float = 1e-3,
        n_permutations: int = 999,
        alpha: float = 0.05,
        random_state: RandomStateLike = None,
    ) -> None:
        self.bandwidth = bandwidth
        self.regularization = regularization
        self.n_permutations = n_permutations
        self.alpha = alpha
        self.random_state = random_state

    def _run_rows(self, rows: np.ndarray, positive: np.ndarray, rng: np.random.Generator) -> Run:
        ridge = self.regularization
        if not (isinstance(ridge, Real) and _MIN_REGULARIZATION <= ridge < math.inf):
            raise ValueError(
                f"regularization must be a finite number of at least {_MIN_REGULARIZATION}; "
                f"got {ridge!r}."
            )
        rows, design, units = self._shuffled_samples(rows, positive, _MAX_ROWS, rng)
        # Single precision needs a ridge that neither vanishes beside the kernel nor drowns it.
        is_balanced = self.bandwidth == "median" and 1e-4 <= ridge <= 1e-2
        dtype = np.float32 if is_balanced and len(rows) > MAX_DOUBLE_ROWS else np.float64
        factor = _ridge_factor(self._kernel_less_one(rows, dtype), float(ridge))

        resample = partial(_log_gains, factor, units, rng)
        gain, pvalue, floor = self._calibrate(resample, relative_round_off(factor))
        diagnostics = diagnose_permutations(units, floor, self.alpha)
        statistic = len(rows) * np.expm1(max(gain, 0))
        return self._conclude(statistic, pvalue, floor, design, diagnostics)


def _ridge_factor(kernel: np.ndarray, ridge: float) -> np.ndarray:
    """Overwrite a kernel with the Cholesky factor of I + K / (N ridge), for the centred K."""
    means = kernel.mean(axis=1, dtype=np.float64)
    effects = (means - means.mean() / 2).astype(kernel.dtype)
    kernel -= effects
    kernel -= effects[:, None]
    kernel /= len(kernel) * ridge
    kernel[np.diag_indices_from(kernel)] += 1
    return cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)


def _log_gains(
    factor: np.ndarray, units: Permuted, rng: np.random.Generator, count: int, is_observed: bool
) -> np.ndarray:
    """Return -log(1 - R), where kernel ridge regression explains a share R of the labels.

    The statistic is N R / (1 - R), so this orders permutations alike, from a label-free factor.
    The logarithm keeps them apart when a small ridge puts every R near 1.
    """
    labels = (next(units.contrasts(count, is_observed, rng)) > 0).astype(factor.dtype)
    labels -= float(units.positive.mean())
    whitened = solve_triangular(factor, labels, lower=True, check_finite=False)
    return np.log(units.positive.var() / np.mean(whitened**2, axis=0, dtype=np.float64))
