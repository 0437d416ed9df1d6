"""Say how a column changed from a to b, starting with what a person would say first.

The tests say which aspects changed, and the smallest p-value is often not the plainest of them: a
shift moves the share of most ranges, and a change of rounding can dwarf a real gain. So for
numbers, dates and lengths, the order comes from the two distribution functions.
"""

from functools import partial

import numpy as np

from skhomog._data import Column, Kind, write_bound, write_exactly, write_move
from skhomog._explain._categories import (
    Change,
    describe_categories,
    describe_variety,
    describe_words,
)
from skhomog._rules import Aspect, AspectTest
from skhomog._stats import Ranking
from skhomog._utils import write_shares

_DESCRIBED_SEPARATELY = (Aspect.MISSING, Aspect.WORDS, Aspect.HOUR, Aspect.WEEKDAY)

# In a shift, the gap between the distribution functions in the opposite direction is at most this
# share of the largest. A change of spread makes the two about equal.
_MAX_OPPOSITE_GAP = 0.5
# One value or one tail is described alone only if it makes this share of the largest gap. With
# less, the description would leave out much of the change.
_MIN_EXPLAINED = 0.7
_MIN_RATIO = 4  # times as common in one sample, or a value or tail merely grew and is not new
_MIN_Z = 4  # Strict, because the share was picked from among many.
# Multipliers of log p-values. When nothing explains the gap alone, a shift is the easiest to read
# and then a spread, so they are named unless their evidence is well behind.
_PREFERENCE = {Aspect.LOCATION: 1.6, Aspect.SPREAD: 1.25}
# What people round to. The coarsest come first, and so win a tie.
_ROUND_STEPS = (1000, 100, 10, 5, 2, 1)


def describe_change(
    column: Column, is_b: np.ndarray, aspect_tests: list[AspectTest]
) -> list[Change]:
    """Describe what changed in the values, the words and the missing rate, clearest first."""
    parts: dict[Aspect | None, list[AspectTest]] = {}
    for aspect_test in sorted(aspect_tests, key=lambda each: each.log_pvalue):
        part = aspect_test.aspect if aspect_test.aspect in _DESCRIBED_SEPARATELY else None
        parts.setdefault(part, []).append(aspect_test)
    changes = []
    for aspect, found in parts.items():
        if aspect is Aspect.MISSING:
            rates = column.shares(column.is_missing, is_b)
            changes.append(Change(aspect, f"missing rate: {write_shares(*rates)}"))
        elif aspect is Aspect.WORDS:
            changes.append(describe_words(column, is_b))
        else:
            changes += _describe_values(column, is_b, found)
    return changes


class _Samples:
    """Both samples' values that are not missing, as shares of each distinct one."""

    def __init__(self, column: Column, distinct: np.ndarray, ranking: Ranking) -> None:
        self.column, self.distinct = column, distinct
        self.counts = np.array([ranking.negatives, ranking.positives])
        self.sizes = self.counts.sum(axis=1)
        # Entry j is the share of values before distinct[j].
        self.below = np.pad(self.counts.cumsum(axis=1), [(0, 0), (1, 0)]) / self.sizes[:, None]
        rise = self.below[0] - self.below[1]
        self.up, self.down = float(rise.max()), float(-rise.min())
        self.gap = max(self.up, self.down)
        self.suffix = " of the values" * bool(np.isnan(column.values).any())

    def shares(self, start: int, stop: int) -> np.ndarray:
        """Return each sample's share of the values ``distinct[start:stop]``."""
        return self.counts[:, start:stop].sum(axis=1) / self.sizes

    def median(self, side: int) -> float:
        """Return one sample's median."""
        ends = self.below[side, 1:].searchsorted([0.5 - 1e-9, 0.5 + 1e-9])
        return float(self.distinct[ends[0]] / 2 + self.distinct[ends[1]] / 2)

    def mean(self, side: int) -> float:
        """Return one sample's mean."""
        held = self.counts[side] > 0
        return float(self.distinct[held] @ (self.counts[side, held] / self.sizes[side]))

    def is_clear(self, shares: np.ndarray) -> bool:
        """Tell whether two shares differ by far more than chance."""
        pooled = shares @ self.sizes / self.sizes.sum()
        variance = pooled * (1 - pooled) * (1 / self.sizes).sum()
        return bool((shares[1] - shares[0]) ** 2 > _MIN_Z**2 * variance)

    def write_range(self, start: int, stop: int) -> str:
        """Write the change in the share of ``distinct[start:stop]``, and what range that is."""
        above, at_most = ("after", "up to") if self.column.is_moment else ("above", "at or below")
        if stop - start == 1:
            place = f"equal to {write_exactly(self.column, [float(self.distinct[start])])[0]}"
        elif stop == len(self.distinct):
            place = f"{above} {self.bound(start - 1, 1)}"
        elif start == 0:
            place = f"{at_most} {self.bound(stop - 1, 1)}"
        else:
            place = f"within {self.bound(start, -1)} to {self.bound(stop - 1, 1)}"
        return f"{write_shares(*self.shares(start, stop))}{self.suffix} {place}"

    def bound(self, place: int, step: int) -> str:
        """Write a threshold from one distinct value towards the next or the previous one."""
        return write_bound(self.column, *self.distinct[[place, place + step]].tolist())


def describe_numbers(
    column: Column,
    is_b: np.ndarray,
    distinct: np.ndarray,
    ranking: Ranking,
    aspect_tests: list[AspectTest],
) -> list[Change]:
    """Describe the leading change in the values, and then any in how they are rounded."""
    samples = _Samples(column, distinct, ranking)
    by_aspect = {aspect_test.aspect: aspect_test for aspect_test in aspect_tests[::-1]}
    direction = by_aspect[Aspect.LOCATION].direction if Aspect.LOCATION in by_aspect else 0
    location = partial(_describe_location, samples, direction)
    if column.kind is Kind.PROSE:
        return [location()]
    if len(samples.distinct) == 2:
        return [describe_categories(column, is_b, Aspect.CATEGORIES)]
    is_shift = samples.gap == 1 or (
        Aspect.LOCATION in by_aspect
        and min(samples.up, samples.down) <= _MAX_OPPOSITE_GAP * samples.gap
    )
    heaping = _describe_heaping(samples)
    rounding = None if is_shift else heaping
    if Aspect.REPEATS in by_aspect:
        rounding = describe_variety(column, is_b) or heaping
    spike, share = (None, 0.0) if heaping else _describe_spike(samples)
    # A value that holds most of a sample has moved its centre too, which is said first.
    if leading := (spike if share < 0.5 or not is_shift else None) or _describe_tail(samples):
        return [leading]
    if is_shift:
        # Values that have moved apart have different ties too, which is no news.
        detail = spike or (rounding if samples.gap < 0.5 else None)
        return [location(), *([detail] if detail else [])]

    aspect_test = min(
        aspect_tests, key=lambda each: each.log_pvalue * _PREFERENCE.get(each.aspect, 1)
    )
    if rounding and (aspect_test.aspect in (Aspect.REPEATS, Aspect.SHAPE) or heaping):
        return [rounding]
    if aspect_test.aspect is Aspect.LOCATION:
        return [location()]
    if aspect_test.aspect is Aspect.REPEATS:  # Only a column of many values has this test.
        return [_describe_commonest(samples)]
    if aspect_test.aspect is Aspect.CATEGORIES:
        return [describe_categories(column, is_b, aspect_test.aspect)]
    return [_describe_range(samples, aspect_test)]


def _describe_values(
    column: Column, is_b: np.ndarray, aspect_tests: list[AspectTest]
) -> list[Change]:
    if aspect_tests[0].text:
        return [Change(aspect_tests[0].aspect, aspect_tests[0].text)]
    distinct, counts = column.tally(is_b)
    sides = [np.flatnonzero(side > 0) for side in (counts.negatives, counts.positives)]
    if not all(map(len, sides)):
        return [Change(Aspect.MISSING, "values in one sample only")]
    if len(sides[0]) == len(sides[1]) == 1:
        constants = write_exactly(column, [float(distinct[side[0]]) for side in sides])
        unit = " characters" * (column.kind is Kind.PROSE)
        return [Change(Aspect.CONSTANT, f"constant: {' -> '.join(constants)}{unit}")]
    if column.kind is Kind.CATEGORY:
        return [describe_categories(column, is_b, aspect_tests[0].aspect)]
    return describe_numbers(column, is_b, distinct, counts, [x for x in aspect_tests if not x.text])


def _describe_spike(samples: _Samples) -> tuple[Change | None, float]:
    """Name one value that came or went, if the rest merely made room, and give its share."""
    shares = samples.counts / samples.sizes[:, None]
    place = int(np.abs(shares[1] - shares[0]).argmax())
    if _explains_gap(samples, shares[:, place]):
        text = f"shape: {samples.write_range(place, place + 1)}"
        return Change(Aspect.SHAPE, text), shares[:, place].max()
    return None, 0.0


def _describe_commonest(samples: _Samples) -> Change:
    """Name the repeated value whose share moved most, or else the share of values that repeat."""
    is_repeated = samples.column.can_name(samples.distinct)
    shares = samples.counts / samples.sizes[:, None] * is_repeated
    moves, total = np.abs(shares[1] - shares[0]), shares.sum(axis=1)
    place = int(moves.argmax())
    if moves[place] >= np.ptp(total) / 2:
        return Change(Aspect.SHAPE, f"shape: {samples.write_range(place, place + 1)}")
    return Change(Aspect.REPEATS, f"repeated values: {write_shares(*total)}{samples.suffix}")


def _describe_tail(samples: _Samples) -> Change | None:
    """Name the rows of one sample that lie beyond all of the other's, if the rest stayed put."""
    n_distinct = len(samples.distinct)
    ends = [np.flatnonzero(counts > 0)[[0, -1]].tolist() for counts in samples.counts]
    for name, (first, last), (other_first, other_last) in zip(
        ("first", "second"), ends, ends[::-1], strict=True
    ):
        # A shift or a wider spread also leaves the opposite end to one sample.
        for shares, vacated, is_top in (
            (samples.shares(last + 1, n_distinct), samples.shares(0, other_first), True),
            (samples.shares(0, first), samples.shares(other_last + 1, n_distinct), False),
        ):
            opposite = samples.shares(0, first) if is_top else samples.shares(last + 1, n_distinct)
            is_alone = _MIN_RATIO * max(*vacated, *opposite) <= shares.max()
            if not (is_alone and shares.max() < 0.5 and _explains_gap(samples, shares)):
                continue
            is_date, is_rise = samples.column.is_moment, is_top == (name == "first")
            word = ("earlier", "later")[is_rise] if is_date else "shape"
            if is_top:
                place = f"{'after' if is_date else 'above'} {samples.bound(last, 1)}"
            else:
                place = f"{'before' if is_date else 'below'} {samples.bound(first, -1)}"
            end = f"past the {name} sample's {'maximum' if is_top else 'minimum'}"
            return Change(
                Aspect.SHAPE, f"{word}: {write_shares(*shares)}{samples.suffix} {place}, {end}"
            )
    return None


def _explains_gap(samples: _Samples, shares: np.ndarray) -> bool:
    """Tell whether some rows, all but absent from one sample, make most of the gap."""
    fewer, more = sorted(shares)
    noise = np.sqrt((1 / samples.sizes).sum())  # about what chance adds to the largest gap
    explains = more - fewer >= _MIN_EXPLAINED * (samples.gap - noise)
    return explains and _MIN_RATIO * fewer < more and samples.is_clear(shares)


def _describe_location(samples: _Samples, direction: int) -> Change:
    column, is_rise = samples.column, direction > 0 if direction else samples.up > samples.down
    words, unit = ("earlier", "later") if column.is_moment else ("lower", "higher"), ""
    if column.kind is Kind.PROSE:
        words, unit = ("shorter", "longer"), " characters"
    # On lumpy values the medians can be equal, or even move against the rest.
    for name, centre in ("median", samples.median), ("mean", samples.mean):
        with np.errstate(all="ignore"):
            in_a, in_b = centre(0), centre(1)
        if np.isfinite(in_b - in_a) and in_b != in_a and (in_b > in_a) == is_rise:
            text = f"{words[is_rise]}: {name} {write_move(column, in_a, in_b)}{unit}"
            return Change(Aspect.LOCATION, text)
    start = 1 + int(np.argmax((samples.below[0] - samples.below[1])[1:-1] * (1 if is_rise else -1)))
    text = f"{words[is_rise]}: {samples.write_range(start, len(samples.distinct))}{unit}"
    return Change(Aspect.LOCATION, text)


def _describe_heaping(samples: _Samples) -> Change | None:
    """Name the round numbers that one sample favours, unless it is mostly one of them."""
    if samples.column.kind is not Kind.NUMBER:
        return None
    is_whole = np.isfinite(samples.distinct) & (np.rint(samples.distinct) == samples.distinct)
    is_round = samples.distinct[is_whole, None] % _ROUND_STEPS == 0
    shares = samples.counts[:, is_whole] @ is_round / samples.sizes[:, None]
    best = int(np.abs(shares[1] - shares[0]).argmax())
    of_one = np.ptp(samples.counts / samples.sizes[:, None], axis=0).max()
    if not samples.is_clear(shares[:, best]) or np.ptp(shares[:, best]) < 2 * of_one:
        return None
    what = {1: "whole numbers", 2: "even"}.get(step := _ROUND_STEPS[best], f"multiples of {step}")
    text = f"rounding: {write_shares(*shares[:, best])}{samples.suffix} are {what}"
    return Change(Aspect.REPEATS, text)


def _describe_range(samples: _Samples, aspect_test: AspectTest) -> Change:
    start = int(samples.distinct.searchsorted(aspect_test.bounds[0]))
    stop = int(samples.distinct.searchsorted(aspect_test.bounds[1], "right"))
    n_distinct, shares = len(samples.distinct), samples.shares(start, stop)
    tails = np.diff([samples.shares(0, start), samples.shares(stop, n_distinct)]).ravel()
    if aspect_test.aspect is Aspect.SPREAD and tails.prod() > 0:
        word = "wider" if shares[1] < shares[0] else "narrower"
        return Change(Aspect.SPREAD, f"{word} spread: {samples.write_range(start, stop)}")
    if start == 0 and stop > 1 and shares.sum() > 1:
        start, stop = stop, n_distinct
    return Change(Aspect.SHAPE, f"shape: {samples.write_range(start, stop)}")
