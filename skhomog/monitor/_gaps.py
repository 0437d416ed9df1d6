"""The gap between two sets of periods in one column, from their sketches."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from skhomog._rules import shares_up_to
from skhomog.monitor._misses import Misses
from skhomog.monitor._series import Measure
from skhomog.monitor._sketches import Sketch, Stack

# A gap is measured on so many of the last periods together. The lengths grow fourfold, which covers
# a wide range with few tests to share the level.
_POOLED = (1, 4, 16)
_KNOT_ERROR = 0.0125  # the widest share between two knots, which bounds the error of two sketches


class SketchGap(NamedTuple):
    """The largest difference in the share of rows that meet a rule."""

    estimate: float
    lower: float  # an approximate limit, if the rows are independent

    def lasts(self, latest: Self) -> bool:
        """Whether the newest of the pooled batches shares the gap. A mended one does not."""
        return latest.estimate > self.estimate / 2


def measure_gaps(
    a: list[Sketch], b: list[Sketch], places: list[int], level: float
) -> Iterator[SketchGap]:
    """Compare the blanks, and each threshold and single value, or each set of categories."""
    stack, sides = Stack.of([*a, *b]), np.repeat([0, 1], [len(a), len(b)])
    sizes = stack.sizes @ np.eye(2)[sides]
    # What one row of each sketch adds to b's share less a's.
    weights = ([-1, 1] / sizes.clip(1))[:, sides]
    variances = np.sum(1 / sizes.clip(1), axis=1)
    # Hoeffding's bound, which by Dvoretzky, Kiefer and Wolfowitz holds for all thresholds at once.
    margins = np.sqrt(np.log(2 / level) / 2 * variances)
    blanks = np.sum(weights * stack.blanks * stack.sizes, axis=1)
    # A category that a sketch left out may have had this much.
    hidden = np.sum(np.abs(weights) * stack.unlisted * stack.sizes, axis=1)
    for place in places:
        if not sizes[place].all():
            yield SketchGap(0.0, 0.0)
            continue
        keys, counts, periods = stack.list_labels(place)
        codes = np.unique(keys).searchsorted(keys)
        differences = np.append(np.bincount(codes, counts * weights[place, periods]), blanks[place])
        moves = np.maximum(np.abs(differences) - hidden[place], 0)
        if stack.n_numbers[place].any():
            knots, shares = stack.knots[place], weights[place] * stack.n_numbers[place]
            ends = stack.sizes[place].nonzero()[0][[0, -1]]
            below = shares @ shares_up_to(knots, knots[ends].ravel())
            # A rule may take either side, with or without the cells that are no numbers.
            gap = max(moves.max(), np.abs([below, below - shares.sum()]).max())
            yield SketchGap(gap, gap - margins[place] - _KNOT_ERROR)
        else:
            gap = np.bincount(differences > 0, moves).max()
            # The set was chosen by the data, so each category's noise adds to the estimate.
            noise = np.sqrt(np.bincount(codes, counts) / sizes[place].sum() * variances[place])
            yield SketchGap(gap, gap - margins[place] - noise.sum() / 2)


def find_excess(
    anchor: list[Sketch], run: list[Sketch], place: int, tolerance: float, level: float
) -> int | None:
    """Return how far back a column is shown to be beyond its tolerance. The newest comes first."""

    def measure(sketches: list[Sketch]) -> SketchGap:
        return next(measure_gaps(anchor, sketches, [place], level / len(_POOLED)))

    latest = measure(run[:1])
    for length in _POOLED if latest.estimate > tolerance else ():
        gap = measure(run[:length])
        if gap.lower > tolerance and gap.lasts(latest):
            gaps = [measure([each]).estimate for each in run[:length]]
            return int(np.argmax(np.cumsum(np.subtract(gaps, latest.estimate / 2))))
    return None


def relation_gap(misses: Misses, place: int, partner: int | None) -> float:
    """Estimate how far the share of rows on the same side of two columns' medians has moved.

    For normal ranks, that is the move in the arcsine of their correlation, over pi.
    """
    if partner is None:
        return 0.0
    series = misses.series
    lines = series.is_about(place) & series.is_about(partner) & ~series.is_any(Measure.FIT)
    return float(np.abs(np.nan_to_num(misses.errors[lines, -1])).max(initial=0) / np.pi)
