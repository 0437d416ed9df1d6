"""A confidence interval for an AUC that holds up near 1, where DeLong's collapses.

References
----------
J. Hanley and B. McNeil (1982), "The meaning and use of the area under a receiver operating
    characteristic (ROC) curve", Radiology 143.
R. Newcombe (2006), "Confidence intervals for an effect size measure based on the Mann-Whitney
    statistic. Part 2", Statistics in Medicine 25, whose method 5 this extends.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtri

from skhomog._compat import Stored
from skhomog._validation import check_fraction
from skhomog.stats._ranking import Ranking


@dataclass(frozen=True)
class AUCSpread(Stored, stored_as="AUCSpread"):
    """What the variance of an AUC is made of. Each part adds up over independent blocks."""

    per_pair: float
    per_row: float
    one_row: float
    observed: float

    @classmethod
    def of(cls, n: np.ndarray, m: np.ndarray, variances: np.ndarray, weights: np.ndarray) -> Self:
        """Describe a weighted mean of the AUCs of blocks with ``n`` and ``m`` rows."""
        parts = 1 / (n * m), ((n + m) / 2 - 1) / (n * m), 1 / np.minimum(n, m), variances
        return cls(*(np.array(parts) @ np.square(weights)).tolist())

    @classmethod
    def of_ranking(cls, ranking: Ranking) -> Self:
        """Describe the AUC of independent rows."""
        return cls.of(*np.array([[*ranking.sizes, ranking.delong_variance(), 1]]).T)


def auc_interval(
    auc: float, spreads: Sequence[AUCSpread], weights: ArrayLike, confidence_level: float
) -> tuple[float, float]:
    """Return the score interval for a weighted mean of the AUCs of separate blocks of rows.

    It holds each value that is within z of its own standard errors of ``auc``. Those come from
    Hanley and McNeil's model, widened where DeLong's estimate shows the model too hopeful. Near 0
    and 1 the AUC can rest on a count of a few rows, so each end has a guard for that too.
    """
    check_fraction("confidence_level", confidence_level)
    totals = np.square(weights) @ np.array(list(map(astuple, spreads)))
    per_pair, per_row, one_row, observed_variance = totals.tolist()

    def model_variance(t: float) -> float:
        return t * (1 - t) * (per_pair + per_row * ((1 - t) / (2 - t) + t / (1 + t)))

    widening = max(1, observed_variance / model_variance(auc)) if 0 < auc < 1 else 1
    tail = (1 - confidence_level) / 2
    reach = float(ndtri(tail) ** 2 * widening)

    def lower_end(estimate: float) -> float:
        # Towards 0, correct for continuity by up to three quarters of a row.
        start = min(estimate - 1.5 * max(0.5 - estimate, 0) * one_row, 1 - 1e-15)
        if start <= 0:
            return 0.0
        end = brentq(lambda t: start - t - (reach * model_variance(t)) ** 0.5, 0, start)
        # Rows of a kind too rare to have been drawn may all be ranked the wrong way.
        return float(min(end, estimate * tail**one_row))

    return lower_end(auc), 1 - lower_end(1 - auc)
