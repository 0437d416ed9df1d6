"""What the two kernel tests share: one Gaussian kernel matrix, used for every resample."""

import math
from collections.abc import Callable
from numbers import Real

import numpy as np
from numpy.typing import DTypeLike
from scipy.spatial.distance import cdist, pdist

from skhomog._design import Design, Permuted, plain_design
from skhomog._stats import in_batches, permutation_pvalue
from skhomog._utils import check_count, check_fraction
from skhomog.homogeneity._numeric import NumericTest

# Up to here double precision costs little. Beyond, single precision halves time and memory.
MAX_DOUBLE_ROWS = 1000
_MAX_MEDIAN_ROWS = 1000  # Their half a million distances fix a median well.
_RESAMPLES_PER_PRODUCT = 1001  # The default count fits one product, and more take no more memory.
# Distances taken from inner products lose digits in rows more bandwidths out than this.
_FAR = 1e3


class BaseKernelTest(NumericTest):
    """A test on the Gaussian kernel matrix of the pooled rows."""

    bandwidth: float | str
    n_permutations: int

    def _shuffled_samples(
        self, rows: np.ndarray, positive: np.ndarray, max_rows: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, Design, Permuted]:
        check_fraction("alpha", self.alpha)
        check_count("n_permutations", self.n_permutations)
        is_median = isinstance(self.bandwidth, str) and self.bandwidth == "median"
        is_number = isinstance(self.bandwidth, Real) and 0 < float(self.bandwidth) < math.inf
        if not (is_median or is_number):
            raise ValueError(
                f"bandwidth must be 'median' or a positive number; got {self.bandwidth!r}."
            )
        if len(rows) > max_rows:
            raise ValueError(
                f"{type(self).__name__} compares every pair of rows and takes at most "
                f"{max_rows:,} in all; got {len(rows):,}. Use AdaptiveTest or ScoreBasedMWWTest."
            )
        order = rng.permutation(len(rows))
        units = Permuted([order[:, None]], positive[order].astype(int), 2)
        return rows[order], plain_design(positive), units

    def _kernel_less_one(self, rows: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        """Return k - 1: neither test sees the constant, and a wide kernel keeps its digits."""
        centred = rows - np.median(rows, axis=0)
        self.bandwidth_ = (
            _median_distance(centred) if self.bandwidth == "median" else float(self.bandwidth)
        )
        if np.abs(centred).max() > _FAR * self.bandwidth_:
            with np.errstate(over="ignore"):
                scaled = np.nan_to_num(centred / self.bandwidth_)
            exponent = np.maximum(-0.5 * cdist(scaled, scaled, "sqeuclidean"), -100)
        else:
            # One product gives x.y - |x|^2 / 2 - |y|^2 / 2.
            scaled, ones = centred / self.bandwidth_, np.ones(len(rows))
            halves = -0.5 * np.sum(scaled**2, axis=1)
            left, right = [scaled, halves, ones], [scaled, ones, halves]
            exponent = np.column_stack(left) @ np.column_stack(right).T
        kernel = np.expm1(exponent, dtype=dtype)
        np.fill_diagonal(kernel, 0)
        return kernel

    def _calibrate(
        self, resample: Callable[[int, bool], np.ndarray], round_off: float
    ) -> tuple[float, float, float]:
        """Return the observed statistic, its p-value and the floor under that."""
        statistics = in_batches(resample, self.n_permutations, _RESAMPLES_PER_PRODUCT).astype(float)
        observed = float(statistics[0])
        statistics[0] -= round_off
        return observed, permutation_pvalue(statistics), 1 / (self.n_permutations + 1)


def relative_round_off(kernel: np.ndarray) -> float:
    """Bound the error of ``u @ kernel @ u``, for a unit vector and entries of order 1."""
    return 100 * float(np.finfo(kernel.dtype).eps)


def _median_distance(centred: np.ndarray) -> float:
    """Return the median distance between unequal rows, which must come in random order."""
    # Dividing by the largest value keeps the squares finite.
    unit = float(np.abs(centred).max()) or 1.0
    distances = pdist(centred[:_MAX_MEDIAN_ROWS] / unit)
    distances = distances[distances > 0]
    if not len(distances):
        return unit
    middle = len(distances) // 2
    distances.partition(middle)  # np.median is several times slower.
    lower = distances[middle] if len(distances) % 2 else distances[:middle].max()
    return unit * float(lower + distances[middle]) / 2
