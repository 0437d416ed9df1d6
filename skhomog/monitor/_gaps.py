"""The gap between two sets of periods in one column, from their sketches."""

from typing import NamedTuple

import numpy as np

from skhomog._rules import shares_up_to
from skhomog.monitor._misses import Misses
from skhomog.monitor._series import Measure
from skhomog.monitor._sketches import Sketch

# A gap is measured on so many of the last periods together. The lengths grow fourfold, which covers
# a wide range with few tests to share the level.
_POOLED = (1, 4, 16)
_KNOT_ERROR = 0.0125  # the widest share between two knots, which bounds the error of two sketches


class SketchGap(NamedTuple):
    """The largest difference in the share of rows that meet a rule."""

    estimate: float
    lower: float  # an approximate limit, if the rows are independent


def measure_gap(a: list[Sketch], b: list[Sketch], place: int, level: float) -> SketchGap:
    """Compare the blanks, and each threshold and single value, or each set of categories."""
    sides = [[each for each in side if each.sizes[place]] for side in (a, b)]
    if not all(sides):
        return SketchGap(0.0, 0.0)
    sizes = np.array([sum(each.sizes[place] for each in side) for side in sides])
    sketches = [*sides[0], *sides[1]]
    # What one row of each sketch adds to b's share less a's.
    weights = np.repeat([-1, 1] / sizes, list(map(len, sides)))
    # Hoeffding's bound, which by Dvoretzky, Kiefer and Wolfowitz holds for all thresholds at once.
    margin = np.sqrt(np.log(2 / level) / 2 * np.sum(1 / sizes))
    blanks = weights @ [each.blanks[place] * each.sizes[place] for each in sketches]
    listed = [each.count_labels(place) for each in sketches]
    keys, counts = np.hstack(listed)
    moves = counts * np.repeat(weights, [each.shape[1] for each in listed])
    codes = np.unique(keys, return_inverse=True)[1]
    # A category that a sketch left out may have had this much.
    hidden = np.abs(weights) @ [each.unlisted[place] * each.sizes[place] for each in sketches]
    differences = np.append(np.bincount(codes, moves), blanks)
    differences -= differences.clip(-hidden, hidden)
    if (n_numbers := np.array([each.n_numbers[place] for each in sketches])).any():
        knots = np.array([each.knots[place] for each in sketches])
        cuts = np.unique(knots[[0, -1]])
        below = (weights * n_numbers) @ shares_up_to(knots, cuts)
        # A rule may take the rows on either side, with or without the cells that are no numbers.
        gap = max(np.abs(differences).max(), np.abs([below, below - weights @ n_numbers]).max())
        return SketchGap(gap, gap - margin - _KNOT_ERROR)
    gap = max(differences.clip(0).sum(), -differences.clip(max=0).sum())
    # The set was chosen by the data, so each category's noise adds to the estimate.
    bias = np.sum(np.sqrt(np.bincount(codes, counts) / sizes.sum() * np.sum(1 / sizes))) / 2
    return SketchGap(gap, gap - margin - bias)


def find_excess(
    anchor: list[Sketch], run: list[Sketch], place: int, tolerance: float, level: float
) -> int | None:
    """Return how far back a column is shown to be beyond its tolerance. The newest comes first."""
    level /= len(_POOLED)
    latest = measure_gap(anchor, run[:1], place, level).estimate
    for length in _POOLED if latest > tolerance else ():
        gap = measure_gap(anchor, run[:length], place, level)
        # A mended batch must not inherit the gap of the faulty ones before it.
        if gap.lower > tolerance and latest > gap.estimate / 2:
            gaps = [measure_gap(anchor, [each], place, level).estimate for each in run[:length]]
            return int(np.argmax(np.cumsum(np.subtract(gaps, latest / 2))))
    return None


def relation_gap(misses: Misses, place: int, partner: int | None) -> float:
    """Estimate how far the share of rows on the same side of two columns' medians has moved.

    For normal ranks, that is the move in the arcsine of their correlation, over pi.
    """
    if partner is None:
        return 0.0
    lines = [
        {*x.owners} == {place, partner} and x.measure is not Measure.FIT for x in misses.series
    ]
    return float(np.abs(np.nan_to_num(misses.errors[lines, -1])).max(initial=0) / np.pi)
