"""Student's test on a learned linear discriminant."""

import numpy as np
from scipy.stats import ttest_ind_from_stats

from skhomog._design import plain_design, split_rows
from skhomog._stats import rarest_arrangement
from skhomog._utils import RandomStateLike, check_fraction
from skhomog.homogeneity._base import Run
from skhomog.homogeneity._numeric import NumericTest

# Scores this close, relative to the largest, differ by round-off alone.
_TOLERANCE = 1e-12


class LDAStudentTest(NumericTest, stored_as="LDAStudentTest"):
    """Learn Fisher's linear discriminant on some rows, and run Student's test on the rest.

    This is Remark 1 of Clémençon, Depecker and Vayatis (2009). The test is one-sided, as the
    discriminant says which sample should score higher. It sees only differences of means, and
    takes finite numbers. The level is exact for Gaussian rows and approximate otherwise: with
    small, unequal samples of skewed rows, use :class:`ScoreBasedMWWTest`.

    Parameters
    ----------
    train_size : float, default=0.5
        The share of each sample that the discriminant is learned on.
    alpha : float, default=0.05
        The level.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the split.

    Attributes
    ----------
    statistic_ : float
        Student's t on the held-out scores, with a pooled variance.
    pvalue_ : float
        The p-value. It is 1 if all held-out scores are equal. If they are equal within each
        sample, t is infinite and the p-value is that of a permutation test.
    reject_ : bool
        Whether ``pvalue_ <= alpha``.
    classes_ : ndarray of shape (2,)
        The labels of the samples.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_columns,)
        The column names, if ``X`` had them.

    Examples
    --------
    >>> from skhomog import LDAStudentTest
    >>> from skhomog.datasets import sample_truncated_gaussians
    >>> a, b = sample_truncated_gaussians(200, example=2, random_state=0)
    >>> LDAStudentTest(random_state=0).test(a, b).reject
    True
    """

    def __init__(
        self, *, train_size: float = 0.5, alpha: float = 0.05, random_state: RandomStateLike = None
    ) -> None:
        self.train_size = train_size
        self.alpha = alpha
        self.random_state = random_state

    def _run_rows(self, rows: np.ndarray, positive: np.ndarray, rng: np.random.Generator) -> Run:
        check_fraction("train_size", self.train_size)
        check_fraction("alpha", self.alpha)
        train, held_out = split_rows(positive, self.train_size, 1, rng)
        if len(held_out) < 3:
            raise ValueError(
                f"Only {len(held_out)} rows are held out, and Student's test needs 3. "
                "Collect more, or lower train_size."
            )
        # Columns on one scale keep the solver from mistaking a small unit for collinearity.
        low, span = rows.min(axis=0), np.ptp(rows, axis=0)
        rows = (rows - low) / np.where(span > 0, span, 1)
        scores = rows[held_out] @ _discriminant(rows[train], positive[train])
        statistic, pvalue = _student_test(scores, positive[held_out])
        design = plain_design(positive, approximate="the scores are near normal")
        return self._conclude(statistic, pvalue, 0.0, design)


def _discriminant(rows: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Return Fisher's direction by least squares, which also copes with a singular covariance."""
    # Taking a row off first makes a constant column exactly 0.
    shifted = rows - rows[0]
    return np.linalg.lstsq(shifted - shifted.mean(axis=0), positive - positive.mean())[0]


def _student_test(scores: np.ndarray, positive: np.ndarray) -> tuple[float, float]:
    b, a = scores[positive], scores[~positive]
    gap, degrees = b.mean() - a.mean(), len(scores) - 2
    deviation = np.sqrt((len(a) * a.var() + len(b) * b.var()) / degrees)
    round_off = _TOLERANCE * np.abs(scores).max()
    if deviation > round_off:
        return ttest_ind_from_stats(
            gap, deviation, len(b), 0, deviation, len(a), alternative="greater"
        )
    if abs(gap) <= round_off:
        return 0.0, 1.0
    return (np.inf, rarest_arrangement(len(b), len(a))) if gap > 0 else (-np.inf, 1.0)
