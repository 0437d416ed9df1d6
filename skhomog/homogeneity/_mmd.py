"""The maximum mean discrepancy test of Gretton et al. (2007)."""

from functools import partial

import numpy as np
from scipy.stats import pearson3

from skhomog._design import Permuted, plain_design
from skhomog._diagnostics import diagnose_permutations
from skhomog._utils import RandomStateLike, check_option
from skhomog.homogeneity._base import Run
from skhomog.homogeneity._kernel import MAX_DOUBLE_ROWS, BaseKernelTest, relative_round_off

_MAX_ROWS = 10_000  # Their kernel matrix takes 400 MB in single precision.


class MMDTest(BaseKernelTest, stored_as="MMDTest"):
    """Test whether two samples have the same mean in the feature space of a Gaussian kernel.

    It takes finite numbers and at most 10,000 rows in all. Columns are used in their own units.

    Parameters
    ----------
    bandwidth : "median" or float, default="median"
        The ``s`` of the kernel ``exp(-|x - y|**2 / (2 * s**2))``. ``"median"`` is the median
        distance between unequal rows, among at most 1,000 random ones from both samples.
    pvalue_method : {"permutation", "bootstrap", "pearson"}, default="permutation"
        Only ``"permutation"`` holds the level at every size. ``"bootstrap"`` draws both samples
        from the pooled rows with replacement. ``"pearson"`` fits a Pearson type III curve to three
        moments and needs samples of equal size. Those two are approximate: with a few dozen rows,
        their level can be above or below ``alpha``.
    n_permutations : int, default=999
        The number of permutations or bootstrap draws. ``"pearson"`` uses none.
    alpha : float, default=0.05
        The level.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the resamples, and the pairing of rows for ``"pearson"``.

    Attributes
    ----------
    statistic_ : float
        An unbiased estimate of the squared discrepancy, which can be negative. ``"pearson"``
        pairs the rows of the two samples at random and leaves out the terms within a pair.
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
    >>> from skhomog import MMDTest
    >>> from skhomog.datasets import sample_shifted_gaussians
    >>> a, b = sample_shifted_gaussians(50, shift=2, random_state=0)
    >>> MMDTest(random_state=0).test(a, b).pvalue
    0.001
    """

    def __init__(
        self,
        *,
        bandwidth: float | str = "median",
        pvalue_method: str = "permutation",
        n_permutations: int = 999,
        alpha: float = 0.05,
        random_state: RandomStateLike = None,
    ) -> None:
        self.bandwidth = bandwidth
        self.pvalue_method = pvalue_method
        self.n_permutations = n_permutations
        self.alpha = alpha
        self.random_state = random_state

    def _run_rows(self, rows: np.ndarray, positive: np.ndarray, rng: np.random.Generator) -> Run:
        check_option("pvalue_method", self.pvalue_method, ("permutation", "bootstrap", "pearson"))
        rows, design, units = self._shuffled_samples(rows, positive, _MAX_ROWS, rng)
        positive = units.positive
        n, m = int(positive.sum()), int((~positive).sum())
        if self.pvalue_method == "pearson" and n != m:
            raise ValueError(
                f"pvalue_method='pearson' needs samples of equal size; got {m} and {n} rows. "
                "Use pvalue_method='permutation'."
            )
        dtype = np.float64 if len(rows) <= MAX_DOUBLE_ROWS else np.float32
        kernel = self._kernel_less_one(rows, dtype)
        round_off = relative_round_off(kernel) * -float(kernel.min()) * (1 / n + 1 / m)

        if self.pvalue_method == "pearson":
            design = plain_design(design.is_b, approximate="a Pearson curve fits the null")
            return self._conclude(*_pearson_test(kernel, positive, round_off), 0.0, design)
        if self.pvalue_method == "bootstrap":
            design = plain_design(design.is_b, approximate="they are enough for a bootstrap")
        _centre_off_diagonal(kernel)
        draw = _permuted if self.pvalue_method == "permutation" else _bootstrapped
        statistic, pvalue, floor = self._calibrate(partial(draw, kernel, units, rng), round_off)
        diagnostics = diagnose_permutations(units, floor, self.alpha)
        return self._conclude(statistic, pvalue, floor, design, diagnostics)


def _centre_off_diagonal(kernel: np.ndarray) -> None:
    """Subtract f(x) + f(y), which the statistic ignores, so that rows sum to 0 off the diagonal."""
    sums = kernel.sum(axis=1, dtype=np.float64)
    effects = ((sums - sums.sum() / (2 * len(sums) - 2)) / (len(sums) - 2)).astype(kernel.dtype)
    kernel -= effects
    kernel -= effects[:, None]


def _permuted(
    kernel: np.ndarray, units: Permuted, rng: np.random.Generator, count: int, is_observed: bool
) -> np.ndarray:
    m, n = units.counts[0].tolist()
    # Centred afresh, in the kernel's own precision.
    labels = (next(units.contrasts(count, is_observed, rng)) > 0).astype(kernel.dtype) - n / (n + m)
    within = _quadratic(labels, kernel @ labels) - kernel.diagonal() @ labels**2
    # As rows sum to 0, the sums within either sample are equal, and opposite to the sum across.
    return within * (1 / (n * (n - 1)) + 1 / (m * (m - 1)) + 2 / (n * m))


def _bootstrapped(
    kernel: np.ndarray, units: Permuted, rng: np.random.Generator, count: int, is_observed: bool
) -> np.ndarray:
    m, n = units.counts[0].tolist()
    n_own = int(not is_observed)  # columns of the samples themselves to drop
    b, a = (
        _bootstrap_counts(side, count + n_own, rng)[:, n_own:].astype(kernel.dtype)
        for side in (units.positive, ~units.positive)
    )
    kernel_b, diagonal = kernel @ b, kernel.diagonal()
    within_b = (_quadratic(b, kernel_b) - diagonal @ b) / (n * (n - 1))
    within_a = (_quadratic(a, kernel @ a) - diagonal @ a) / (m * (m - 1))
    return within_a + within_b - 2 * _quadratic(a, kernel_b) / (n * m)


def _bootstrap_counts(members: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return columns that count each pooled row: in the sample itself, then in each redraw."""
    draws = rng.integers(len(members), size=(count, members.sum()))
    return np.transpose([members, *(np.bincount(draw, minlength=len(members)) for draw in draws)])


def _quadratic(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right, dtype=np.float64)


def _pearson_test(
    kernel: np.ndarray, positive: np.ndarray, round_off: float
) -> tuple[float, float]:
    contrasts = kernel[positive] - kernel[~positive]
    terms = contrasts.compress(positive, axis=1) - contrasts.compress(~positive, axis=1)
    np.fill_diagonal(terms, 0)
    n_terms = len(terms) * (len(terms) - 1)
    statistic = float(terms.sum(dtype=np.float64)) / n_terms
    norm = float(np.sqrt(np.sum(terms**2, dtype=np.float64)))
    deviation = np.sqrt(2) * norm / n_terms
    if deviation <= round_off:
        return statistic, 1.0
    terms /= norm
    skewness = np.sqrt(8) * _quadratic(terms, terms @ terms.T).sum()
    # The limit law leans right. A curve that leans left would end, and give p = 0 past its end.
    return statistic, float(pearson3.sf(statistic / deviation, max(skewness, 0)))
