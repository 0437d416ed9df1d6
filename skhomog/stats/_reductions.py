"""Restate a question about an urn's tail as a smaller one with the same answer."""

import numpy as np

from skhomog.stats._tilting import Tilt
from skhomog.stats._urn import Urn, log_binomial


def in_lowest_terms(urn: Urn, threshold: int) -> tuple[Urn, int]:
    """Draw at most half the balls, with values that start at 0 and share no divisor."""
    if 2 * urn.n_drawn > urn.size:
        threshold -= urn.total
        urn = Urn(-urn.values[::-1], urn.counts[::-1], urn.size - urn.n_drawn)
    lowest, step = int(urn.values[0]), int(np.gcd.reduce(np.diff(urn.values)))
    threshold = -((urn.n_drawn * lowest - threshold) // step)
    return Urn((urn.values - lowest) // step, urn.counts, urn.n_drawn), threshold


def without_hopeless_balls(urn: Urn, threshold: int) -> tuple[Urn, float]:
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
    reach = int(7 * spread + 6 * np.abs(offsets).max()) + 1
    if gap <= 4 * reach:
        return None
    clump, within = divmod(threshold - urn.n_drawn * tie - centre + gap // 2, gap)
    within = min(max(within - gap // 2, -reach), reach)
    narrowed = Urn(sides * 2 * reach + offsets, urn.counts, urn.n_drawn)
    return narrowed, clump * 2 * reach + centre + within
