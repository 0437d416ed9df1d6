"""A confidence interval for an AUC that holds up near 1, where DeLong's collapses."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtri

from skhomog._validation import check_fraction
from skhomog.stats._ranking import Ranking


def auc_interval(
    auc: float, rankings: Sequence[Ranking], weights: ArrayLike, confidence_level: float
) -> tuple[float, float]:
    """Return the score interval for a weighted mean of the AUCs of separate blocks of rows.

    It holds each value that is within z of its own standard errors of ``auc``. Those come from
    Hanley and McNeil's model, widened where DeLong's estimate shows the model too hopeful.
    """
    check_fraction("confidence_level", confidence_level)
    n, m = np.transpose([ranking.sizes for ranking in rankings])
    squared_weights = np.square(weights)

    def model_variance(t: float) -> float:
        dependence = ((n + m) / 2 - 1) * ((1 - t) / (2 - t) + t / (1 + t))
        return float(t * (1 - t) * squared_weights @ ((1 + dependence) / (n * m)))

    observed_variance = squared_weights @ [ranking.delong_variance() for ranking in rankings]
    widening = max(1, observed_variance / model_variance(auc)) if 0 < auc < 1 else 1
    z = ndtri((1 + confidence_level) / 2)

    def excess(t: float) -> float:
        return (auc - t) ** 2 - z**2 * widening * model_variance(t)

    inside = min(max(auc, 1e-15), 1 - 1e-15)
    low = brentq(excess, 0, inside) if auc > inside / 2 else 0.0
    high = brentq(excess, inside, 1) if 1 - auc > (1 - inside) / 2 else 1.0
    return float(low), float(high)
