"""Tail probabilities and quantiles of an urn's sum, each by the first method that suits it."""

from bisect import bisect_left

import numpy as np
from scipy.special import ndtr, ndtri

from skhomog._stats._counting import listed_tail, tabulated_tail
from skhomog._stats._inversion import inverted_tail
from skhomog._stats._urn import Tilt, Urn, is_smooth, log_binomial, saddlepoint_tail, solve_tilt

PVALUE_METHODS = ("auto", "exact", "asymptotic")
SMALLEST_PVALUE = 1e-300  # just above where floats underflow, so that a log p-value stays finite
# Dropping the balls that cannot count restarts the calculation, which pays only if many go.
_MAX_KEPT_SHARE = 0.75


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
        tail = _tail(urn, threshold, method)
    # A tail of exactly 1/20 must reject at 0.05, whatever the round-off.
    if abs(tail - round(tail, 6)) < 1e-11 * tail:
        tail = round(tail, 6)
    return min(max(tail, SMALLEST_PVALUE), 1.0)


def upper_quantile(urn: Urn, alpha: float, method: str) -> int:
    """Return the least sum that is exceeded with a chance of at most ``alpha``."""

    def is_enough(total: int) -> bool:
        return upper_tail(urn, total + 1, method) <= alpha

    # Each tail is costly, so correct the normal quantile once and search outwards from there.
    guess = int(urn.mean - ndtri(alpha) * urn.std)
    if 0 < (tail := upper_tail(urn, guess + 1, method)) < 1:
        guess += int((ndtri(tail) - ndtri(alpha)) * urn.std)
    half_width = 2
    while is_enough(guess - half_width) or not is_enough(guess + half_width):
        half_width *= 16
    sums = range(guess - half_width, guess + half_width + 1)
    return sums[bisect_left(sums, True, key=is_enough)]


def format_pvalue(pvalue: float, floor: float = 0.0) -> str:
    """Write "= p", or "<= p" for one that is as low as its method can go."""
    return f"{'<=' if pvalue <= max(floor, SMALLEST_PVALUE) else '='} {pvalue:.3g}"


def in_lowest_terms(urn: Urn, threshold: int) -> tuple[Urn, int]:
    """Draw at most half the balls, with values that start at 0 and share no divisor."""
    if 2 * urn.n_drawn > urn.size:
        threshold -= urn.total
        urn = Urn(-urn.values[::-1], urn.counts[::-1], urn.size - urn.n_drawn)
    lowest, step = int(urn.values[0]), int(np.gcd.reduce(np.diff(urn.values)))
    threshold = -((urn.n_drawn * lowest - threshold) // step)
    return Urn((urn.values - lowest) // step, urn.counts, urn.n_drawn), threshold


def without_low_balls(urn: Urn, threshold: int) -> tuple[Urn, float]:
    """Drop balls too low to be in any draw that counts, and give the chance of avoiding them."""
    lowest_of_the_best = urn.values[np.argmax(urn.best_draw > 0)]
    kept = urn.values >= lowest_of_the_best - (urn.largest_sum - threshold)
    rest = Urn(urn.values[kept], urn.counts[kept], urn.n_drawn)
    log_chance = log_binomial(rest.size, urn.n_drawn) - log_binomial(urn.size, urn.n_drawn)
    return rest, float(np.exp(log_chance))


def with_narrower_gap(urn: Urn, threshold: int, tilt: Tilt) -> tuple[Urn, int] | None:
    """Move the other values closer to a huge tie, if that leaves the likely sums in order.

    Beside such a tie, sums fall in clumps one gap apart. Any gap wider than a clump will do, and a
    narrow one needs far fewer frequencies.
    """
    tie = int(urn.values[np.argmax(urn.counts)])
    sides = np.sign(urn.values - tie)
    gap = int(np.abs(urn.values - tie)[sides != 0].min())
    offsets = urn.values - tie - sides * gap
    centre = round(float(urn.counts * tilt.taken @ offsets))
    spread = np.sqrt(urn.counts * tilt.taken * tilt.left @ offsets.astype(float) ** 2)
    # A clump's half-width: a normal tail, with room for a few of the most distant balls.
    half_width = int(7 * spread + 6 * np.abs(offsets).max()) + 1
    if gap <= 4 * half_width:
        return None
    clump, within = divmod(threshold - urn.n_drawn * tie - centre + gap // 2, gap)
    within = min(max(within - gap // 2, -half_width), half_width)
    narrowed = Urn(sides * 2 * half_width + offsets, urn.counts, urn.n_drawn)
    return narrowed, clump * 2 * half_width + centre + within


def _tail(urn: Urn, threshold: int, method: str, error_sign: int = 1) -> float:
    """Use the first method that applies. An unresolved tail errs towards ``error_sign``."""
    if not urn.smallest_sum < threshold <= urn.largest_sum:
        return float(threshold <= urn.smallest_sum)
    urn, threshold = in_lowest_terms(urn, threshold)
    if urn.n_drawn == 1:
        return float(urn.counts[urn.values >= threshold].sum() / urn.size)
    if threshold - 0.5 < urn.mean:
        return 1 - _tail(urn.negated(), 1 - threshold, method, -error_sign)
    if (tail := tabulated_tail(urn, threshold)) is not None:
        return tail
    rest, chance = without_low_balls(urn, threshold)
    if rest.size < _MAX_KEPT_SHARE * urn.size:
        return chance and chance * _tail(rest, threshold, method, error_sign)

    tilt = solve_tilt(urn, threshold)
    if tilt.log_factor < np.log(SMALLEST_PVALUE):  # Chernoff's bound
        return 0.0
    if (tail := listed_tail(urn, threshold, tilt)) is not None:
        return tail
    if method == "auto" and is_smooth(urn, tilt):
        return saddlepoint_tail(urn, tilt)
    if narrowed := with_narrower_gap(urn, threshold, tilt):
        return _tail(*narrowed, method, error_sign)
    tail, is_exact = inverted_tail(
        urn, threshold, tilt, error_sign, 1e-7 if method == "auto" else 1e-10
    )
    if method == "exact" and not is_exact:
        raise ValueError(
            'An exact p-value for these scores would take too long. Use pvalue_method="auto".'
        )
    return tail
