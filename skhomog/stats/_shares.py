"""Confidence limits for a share, and for the difference between two independent ones.

Each share's own limits are joined by squaring and adding, as in R. Newcombe (1998), "Interval
estimation for the difference between independent proportions", Statistics in Medicine 17. Sizes may
be fractional, as effective sizes are.
"""

from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri


def wilson_reach(share: Any, size: Any, tail: Any) -> Any:
    """Return how far a true share may lie above an observed one, corrected for continuity."""
    k = ndtri(tail) ** 2 / size
    start = np.minimum(share + 0.5 / size, 1)
    return (start + k / 2 + np.sqrt(k * start * (1 - start) + k**2 / 4)) / (1 + k) - share


def exact_reach(share: Any, size: Any, tail: Any) -> Any:
    """Return the same by Clopper and Pearson. It is slower, and holds far into the tail too."""
    count = np.clip(share, 0, 1) * size
    return 1 - betaincinv(np.maximum(size - count, 1e-9), count + 1, tail) - share


def difference_reach(shares: Any, sizes: Any, tail: Any, is_exact: bool = False) -> Any:
    """Return how far the true ``shares[0] - shares[1]`` may lie above the observed one."""
    reach = exact_reach if is_exact else wilson_reach
    return np.hypot(reach(shares[0], sizes[0], tail), reach(1 - shares[1], sizes[1], tail))
