"""Choose how to find the chance that an urn's sum reaches a threshold."""

import numpy as np
from scipy.special import ndtr

from skhomog.stats._counting import listed_tail, tabulated_tail
from skhomog.stats._inversion import inverted_tail
from skhomog.stats._tilting import is_smooth, saddlepoint_tail, solve_tilt
from skhomog.stats._urn import Urn

PVALUE_METHODS = ("auto", "exact", "asymptotic")
SMALLEST_PVALUE = 1e-300


def upper_tail(urn: Urn, threshold: int, method: str) -> float:
    """Return P(sum >= threshold), or ``SMALLEST_PVALUE`` if it is positive but smaller."""
    if threshold <= urn.smallest_sum:
        return 1.0
    if threshold > urn.largest_sum:
        return 0.0
    if method == "asymptotic":
        # Half a rank, in the doubled ranks that the urn holds, corrects for continuity.
        tail = float(ndtr((urn.mean - threshold + 1) / urn.std))
    else:
        tail = _lattice_tail(urn, threshold, method)
    # A tail of exactly 1/20 must reject at 0.05, whatever the round-off.
    if abs(tail - round(tail, 6)) < 1e-11 * tail:
        tail = round(tail, 6)
    return min(max(tail, SMALLEST_PVALUE), 1.0)


def format_pvalue(pvalue: float, floor: float = 0.0) -> str:
    """Write "= p", or "<= p" for one that is as low as its method can go."""
    return f"{'<=' if pvalue <= max(floor, SMALLEST_PVALUE) else '='} {pvalue:.3g}"


def _lattice_tail(urn: Urn, threshold: int, method: str) -> float:
    """Restate the question with the fewest balls drawn, in steps of 1, above the mean."""
    if 2 * urn.n_drawn > urn.size:
        threshold -= urn.total
        urn = Urn(-urn.values[::-1], urn.counts[::-1], urn.size - urn.n_drawn)
    lowest, step = int(urn.values[0]), int(np.gcd.reduce(np.diff(urn.values)))
    threshold = -((urn.n_drawn * lowest - threshold) // step)
    urn = Urn((urn.values - lowest) // step, urn.counts, urn.n_drawn)
    if urn.n_drawn == 1:
        return float(urn.counts[urn.values >= threshold].sum() / urn.size)
    if threshold - 0.5 < urn.mean:
        return 1 - _far_tail(urn.negated(), 1 - threshold, method)
    return _far_tail(urn, threshold, method)


def _far_tail(urn: Urn, threshold: int, method: str) -> float:
    if (tail := tabulated_tail(urn, threshold)) is not None:
        return tail
    tilt = solve_tilt(urn, threshold)
    if tilt.log_factor < np.log(SMALLEST_PVALUE):  # Chernoff's bound
        return 0.0
    if (tail := listed_tail(urn, threshold, tilt)) is not None:
        return tail
    if method == "auto" and is_smooth(urn, tilt):
        return saddlepoint_tail(urn, tilt)
    tail, is_exact = inverted_tail(urn, threshold, tilt)
    if method == "exact" and not is_exact:
        raise ValueError(
            f"An exact p-value for these {urn.size:,} scores would take too long. "
            'Use pvalue_method="auto".'
        )
    return tail
