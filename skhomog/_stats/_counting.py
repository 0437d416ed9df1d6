"""Find an urn's tail by counting draws. Each method returns None if it would take too long."""

import math

import numpy as np

from skhomog._stats._urn import Tilt, Urn, log_binomial

# These two limits keep a count to a few hundredths of a second, and a few tenths at most.
_MAX_TABLE_UPDATES = 30_000_000
_MAX_LISTED_DRAWS = 3_000_000  # fewer, since the draws must also be sorted
_MAX_TABLE_BALLS = 1000  # The table counts draws, and 1000 choose 500 is near the largest float.
_MAX_BALLS_PER_VALUE = 20  # The table takes a step for each ball, and the list one for each value.
_VALUE_COST = 1000  # in listed draws: what each distinct value costs, however few it adds
_NEGLIGIBLE_CHANCE = 1e-30  # Millions of draws so unlikely still add up to less than round-off.


def tabulated_tail(urn: Urn, threshold: int) -> float | None:
    """Fill a table of the ways to draw each number of balls with each sum. Suits few ties."""
    costs = urn.values[-1] - urn.values
    allowance = int(urn.values[-1]) * urn.n_drawn - threshold
    if (
        urn.size > min(_MAX_TABLE_BALLS, _MAX_BALLS_PER_VALUE * len(costs))
        or urn.size * urn.n_drawn * allowance > _MAX_TABLE_UPDATES
    ):
        return None
    ways = np.zeros((urn.n_drawn + 1, allowance + 1))
    ways[0, 0] = 1
    for cost in np.repeat(costs, urn.counts * (costs <= allowance)):
        ways[1:, cost:] += ways[:-1, : allowance + 1 - cost]
    return float(ways[-1].sum() / math.comb(urn.size, urn.n_drawn))


def listed_tail(urn: Urn, threshold: int, tilt: Tilt) -> float | None:
    """List the pairs of number and sum that occur. Suits few distinct values, at any size.

    The most common value is left out, since it takes whatever is still to be drawn.
    """
    if _VALUE_COST * (len(urn.counts) - 1) > _MAX_LISTED_DRAWS:
        return None
    common = int(np.argmax(urn.counts))
    others = np.delete(np.arange(len(urn.counts)), common)
    values = urn.values - urn.values[common]
    # Numbers outside these windows have a tilted chance below 1e-15.
    means = urn.counts * tilt.taken
    half_width = 8 * np.sqrt(means * tilt.left) + 12
    fewest = np.maximum(means - half_width, 0).astype(int)
    most = np.minimum(means + half_width, np.minimum(urn.counts, urn.n_drawn)).astype(int)
    if _listing_work(values[others], (most - fewest)[others], urn.n_drawn) > _MAX_LISTED_DRAWS:
        return None

    def tilted_chances(group: int, numbers: np.ndarray) -> np.ndarray:
        size = urn.counts[group]
        tiny = np.finfo(float).tiny
        taken, left = np.log(np.maximum([tilt.taken[group], tilt.left[group]], tiny))
        return np.exp(log_binomial(size, numbers) + numbers * taken + (size - numbers) * left)

    drawn, sums, chances = np.zeros(1, dtype=int), np.zeros(1, dtype=int), np.ones(1)
    for group in others.tolist():
        numbers = np.arange(fewest[group], most[group] + 1)[:, None]
        drawn, sums = drawn + numbers, sums + numbers * values[group]
        chances = chances * tilted_chances(group, numbers)
        kept = (drawn <= urn.n_drawn) & (chances > _NEGLIGIBLE_CHANCE)
        drawn, sums, chances = drawn[kept], sums[kept], chances[kept]
        if group != others[-1]:
            drawn, sums, chances = _merge_equal(drawn, sums, chances)
    remaining = urn.n_drawn - drawn
    excess = sums + urn.n_drawn * urn.values[common] - threshold
    kept = (excess >= 0) & (remaining <= urn.counts[common])
    chances = chances[kept] * tilted_chances(common, remaining[kept])
    return float(np.exp(tilt.log_factor) * (chances * np.exp(-tilt.slope * excess[kept])).sum())


def _listing_work(values: np.ndarray, widths: np.ndarray, n_drawn: int) -> float:
    """Bound the number of pairs formed, by the choices so far or by the sums they can make."""
    # The cap of 50 avoids overflow.
    choices = np.exp(np.minimum(np.cumsum(np.log1p(widths)), 50))
    numbers = np.minimum(np.cumsum(widths), n_drawn) + 1.0
    pairs = np.minimum(choices, numbers * (numbers * (values - values[0]) / 6 + 1))
    return float((np.append(1, pairs[:-1]) * (widths + 1) + _VALUE_COST).sum())


def _merge_equal(
    drawn: np.ndarray, sums: np.ndarray, chances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    order = np.lexsort((sums, drawn))
    drawn, sums = drawn[order], sums[order]
    starts = np.flatnonzero(np.append(True, (np.diff(drawn) != 0) | (np.diff(sums) != 0)))
    return drawn[starts], sums[starts], np.add.reduceat(chances[order], starts)
