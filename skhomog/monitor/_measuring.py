"""Turn the periods' sketches into series.

A share becomes an angle, twice the arcsine of its root, whose sampling variance is near 1 / n
whatever the share. The other measures are scaled so that theirs is about the same.
"""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import minimum_filter1d
from scipy.special import eval_sh_legendre

from skhomog._rules import KNOT_SHARES
from skhomog.monitor._series import MAX_SIZE, SPREAD_FLOOR, WHOLE, Measure, Series
from skhomog.monitor._sketches import CHANCE_REPEATS, Sketch, Stack

# Numbers are clipped to the quantiles at this share from each end, so that a few rows cannot move
# their mean or spread. What lies beyond is left to the measures of range.
_CLIPPED = 0.04
_BULK = np.arange(len(KNOT_SHARES)).clip(*KNOT_SHARES.searchsorted([_CLIPPED, 1 - _CLIPPED]))
_ENDS = KNOT_SHARES.searchsorted([0.005, 0.995])  # where a period's range is taken to end
_KNOT_WEIGHTS = np.diff([0, *(KNOT_SHARES[1:] + KNOT_SHARES[:-1]) / 2, 1])
# J. Hosking (1990), "L-moments", J. Royal Statistical Society B 52: the spread, skewness and tails.
_L_WEIGHTS = _KNOT_WEIGHTS * eval_sh_legendre(np.arange(1, 4)[:, None], KNOT_SHARES)
# The weights of the mean and of those three, with each clipped knot's moved to the bulk's end.
_MOMENTS = np.vstack([_KNOT_WEIGHTS, _L_WEIGHTS]) @ (_BULK[:, None] == np.unique(_BULK))
_MIN_NUMBERS = 5  # Fewer have no shape.
_MIN_SHAPE_VALUES = 5  # With fewer distinct ones, their shares say all, and a shape is jumpy.
_CONSTANT_SCALE = 1e-3  # of a constant's size: a smaller move may be round-off
# Numbers that have come within this share of their range of 0, and never passed it, end there.
_NEAR_ZERO = 0.02

# Each label is another series that can stand out by chance, so only the largest have their own.
_MAX_WATCHED_LABELS = 15
_MAX_CODES = 12  # Numbers with more values are measurements, whose values come and go.
_MIN_USUAL_SHARE = 0.02  # A label so common is listed in a sketch of any size.
_STEADY_PERIODS = 8  # A label in so many periods in a row, more than a week, is expected next.
_MIN_EXPECTED_ROWS = 5  # of a label at its rarest, for its absence to be more than chance
_MIN_DISTINCT_ROWS = 10  # With fewer, two honest batches can be equal.


def measure_loads(sketches: list[Sketch]) -> Iterator[Series]:
    """Yield the measures of the periods as wholes."""
    n_rows, n_distinct, doubled, fingerprints = np.array([[*x.load] for x in sketches]).T
    is_stale = np.diff(fingerprints, prepend=np.nan) == 0
    stale = np.where(np.isnan(n_rows), np.nan, is_stale & (n_distinct >= _MIN_DISTINCT_ROWS))
    # A count is as noisy as the usual one: a batch is not excused by being small.
    usual = np.median(np.append(n_rows[n_rows > 0], MAX_SIZE))
    yield Series.of(Measure.SIZE, WHOLE, np.log(n_rows), usual)
    yield Series.of(Measure.DOUBLED, WHOLE, _angles(doubled), n_distinct / 2)
    yield Series.of(Measure.STALE, WHOLE, _angles(stale), MAX_SIZE)


def measure_columns(
    stack: Stack, places: np.ndarray, prose: list[int], is_calm: np.ndarray
) -> Iterator[Series]:
    """Yield the columns' measures. What is usual in each comes from its calm periods."""
    yield Series.of(Measure.BLANKS, places, _angles(stack.blanks[places]), stack.sizes[places])
    is_usual = is_calm[:WHOLE] & (stack.n_numbers >= _MIN_NUMBERS)
    if len(own := places[is_usual[places].any(axis=1)]):
        sizes, n_numbers, knots = stack.sizes[own], stack.n_numbers[own], stack.knots[own]
        words = 1 - stack.blanks[own] - n_numbers / sizes.clip(1)
        yield Series.of(Measure.WORDS, own, _angles(words), sizes)
        for shares in np.moveaxis(stack.rounded[own], -1, 0):
            yield Series.of(Measure.ROUNDED, own, _angles(shares), n_numbers)
        yield from _measure_numbers(own, knots, n_numbers, is_usual[own])
    is_usual = is_calm[:WHOLE] & (stack.blanks < 1) & (stack.sizes > 0)
    if len(own := places[is_usual[places].any(axis=1)]):
        yield from _measure_values(stack, own, prose, is_usual)


def measure_loss(stack: Stack, place: int, anchor: list[Sketch]) -> Series:
    """Return the mean loss, in deviations from that of the periods it is judged against."""
    usual = np.array([x.knots[place] for x in anchor if x.n_numbers[place]], dtype=float)
    centre = np.mean(usual @ _KNOT_WEIGHTS)
    scale = np.sqrt(np.mean((usual - centre) ** 2 @ _KNOT_WEIGHTS)) or _CONSTANT_SCALE
    values, sizes = (stack.knots[place] @ _KNOT_WEIGHTS - centre) / scale, stack.n_numbers[place]
    return Series.of(Measure.LOSS, place, values, sizes, centres=centre, scales=scale)


def measure_relations(
    sketches: list[Sketch], known: np.ndarray, related: list[int], is_calm: np.ndarray
) -> Iterator[Series]:
    """Yield how each pair goes together, and each column with all the others at once."""
    places = np.array(related, dtype=int)
    pairs = places[np.transpose(np.triu_indices(len(places), 1))]
    relations = np.arcsin(np.stack([x.relations for x in sketches], axis=-1).clip(-1, 1))
    sizes = np.minimum(*known.astype(np.float32)[pairs.T])
    yield Series.of(Measure.CORRELATION, pairs, relations[0], sizes)
    yield Series.of(Measure.ASSOCIATION, pairs, relations[1], sizes)
    if len(places) <= 2:
        return
    # A bad join weakens all of a column's relations, each perhaps too little to be seen alone.
    is_missing = np.isnan(relations[0])
    relations[:, is_missing], counts = 0, np.logical_and(*is_calm[pairs.T]) & ~is_missing
    usual = np.sum(relations * counts, axis=-1) / counts.sum(axis=1).clip(1)
    is_own = (pairs == places[:, None, None]).any(axis=2) & counts.any(axis=1)
    weights = usual[:, None] * is_own
    norms = np.linalg.norm(weights, axis=(0, 2))
    partners = pairs[np.abs(weights).sum(axis=0).argmax(axis=1)].sum(axis=1) - places
    values = np.sum(weights.astype(np.float32) @ relations, axis=0) / norms.clip(1e-30)[:, None]
    values[is_own.astype(np.float32) @ is_missing > 0] = np.nan
    fits = Series.of(Measure.FIT, np.column_stack([places, partners]), values, known[places])
    yield fits.take(norms > 0)


def _angles(shares: np.ndarray) -> np.ndarray:
    return 2 * np.arcsin(np.sqrt(shares.clip(0, 1)))


def _median(values: np.ndarray, is_usual: np.ndarray) -> np.ndarray:
    """Return each line's median over its usual periods, far quicker than ``nanmedian`` does."""
    ordered, counts = np.sort(np.where(is_usual, values, np.inf)), is_usual.sum(axis=1)
    return ordered[np.arange(len(values)), [(counts - 1) // 2, counts // 2]].mean(axis=0)


def _measure_numbers(
    places: np.ndarray, knots: np.ndarray, sizes: np.ndarray, is_usual: np.ndarray
) -> Iterator[Series]:
    bulk = knots[..., _BULK[0] : _BULK[-1] + 1]
    means, *others = np.moveaxis(bulk.astype(float) @ _MOMENTS.T, -1, 0)
    means = np.where(sizes >= _MIN_NUMBERS, means, np.nan)
    # For normal numbers, the first of these is the standard deviation.
    spreads, skews, tails = np.sqrt(np.pi) * (others - _MOMENTS[1:].sum(1)[:, None, None] * means)
    centres = _median(means, is_usual)
    is_varied = np.mean(bulk[..., -1] > bulk[..., 0], axis=1, where=is_usual) > 0.5
    scales = _median(spreads, is_usual) * is_varied
    for line in np.flatnonzero(scales <= 0):  # A rare flag is constant once it is clipped.
        whole = knots[line, is_usual[line]].astype(float)
        scales[line] = np.sqrt(np.mean((whole - whole[:, :1]) ** 2 @ _KNOT_WEIGHTS))
        scales[line] = scales[line] or _CONSTANT_SCALE * (abs(centres[line]) or 1)
    values = (means - centres[:, None]) / scales[:, None]
    yield Series.of(Measure.MEAN, places, values, sizes, centres=centres, scales=scales)

    n_values = 1 + np.add.reduce(bulk[..., 1:] > bulk[..., :-1], axis=2, dtype=np.uint8)
    has_shape = _median(n_values, is_usual) >= _MIN_SHAPE_VALUES
    widths = spreads.clip(0) / scales[:, None] + SPREAD_FLOOR
    for measure, values in (
        (Measure.SPREAD, np.log(widths)),
        (Measure.SKEWNESS, 2 * skews / scales[:, None] / widths),
        (Measure.TAILS, 3 * tails / scales[:, None] / widths),
    ):
        yield Series.of(measure, places, values, sizes, scales=scales).take(has_shape)
    yield from _measure_range(places, knots, sizes, is_usual, scales)


def _measure_range(
    places: np.ndarray,
    knots: np.ndarray,
    sizes: np.ndarray,
    is_usual: np.ndarray,
    scales: np.ndarray,
) -> Iterator[Series]:
    """Yield the shares of numbers that lie a whole range beyond that of the periods before."""
    ends = np.full((2, *sizes.shape), np.nan)
    ends[..., 1:] = np.where(is_usual, np.moveaxis(knots[..., _ENDS], -1, 0), np.nan)[..., :-1]
    low, high = np.fmin.accumulate(ends[0], axis=1), np.fmax.accumulate(ends[1], axis=1)
    margin = np.maximum(high - low, scales[:, None])
    floor = np.where((low >= 0) & (low < _NEAR_ZERO * (high - low)), 0, low - margin)
    for measure, is_past, bound, end in (
        (Measure.LOW, np.less, floor, 0),
        (Measure.HIGH, np.greater, high + margin, -1),
    ):
        shares, has_any = margin * 0, is_past(knots[..., end], bound)
        shares[has_any] = is_past(knots[has_any], bound[has_any, None]) @ _KNOT_WEIGHTS
        # Next to a share of 0, an angle is less noisy than elsewhere.
        yield Series.of(measure, places, _angles(shares), 2 * sizes)


def _measure_values(
    stack: Stack, places: np.ndarray, prose: list[int], is_usual: np.ndarray
) -> Iterator[Series]:
    """Yield the share of each column's commonest value, and the measures of any labels."""
    columns, _, counts, periods = stack.common
    known, cells = stack.n_known, np.ravel_multi_index((columns, periods), is_usual.shape)
    largest = np.zeros(known.size, counts.dtype)
    np.maximum.at(largest, cells, counts * (counts > CHANCE_REPEATS))
    shares = largest.reshape(known.shape) / known.clip(1)
    yield Series.of(Measure.COMMONEST, places, _angles(shares[places]), known[places])

    n_listed = np.bincount(cells, minlength=known.size).reshape(known.shape)
    are_many = (_median(n_listed, is_usual) > _MAX_CODES) | np.any(stack.unlisted * is_usual, 1)
    are_measurements = are_many & np.any(stack.n_numbers * is_usual, axis=1)
    for place in places.tolist():
        if place in prose or not are_measurements[place]:
            yield from _measure_labels(stack, place, is_usual[place])


def _measure_labels(stack: Stack, place: int, is_usual: np.ndarray) -> Iterator[Series]:
    keys, counts, periods = stack.list_labels(place)
    sizes, unlisted = stack.n_known[place], stack.unlisted[place]
    shares = counts / sizes.clip(1)[periods]
    found, codes = np.unique(keys, return_inverse=True)
    usual = np.bincount(codes, shares * is_usual[periods], len(found)) / is_usual.sum()
    common = np.argsort(-usual, kind="stable")[: np.count_nonzero(usual >= _MIN_USUAL_SHARE)]
    lines = np.full(len(found), -1)
    lines[common] = np.arange(len(common))
    table = np.zeros((len(common) + 1, len(sizes)))
    table[lines[codes], periods] = shares
    # A label that a sketch left out is rare there, and not absent.
    table = np.maximum(table[:-1], np.median(unlisted[is_usual]) * (unlisted > 0))
    watched = found[common[:_MAX_WATCHED_LABELS]]
    yield Series.of(Measure.LABEL, place, _angles(table[: len(watched)]), sizes, keys=watched)

    n_before = np.cumsum(is_usual) - is_usual
    unknown = np.where(n_before > 0, 0, np.nan)
    first_seen = np.full(len(found), len(sizes))
    np.minimum.at(first_seen, codes[is_usual[periods]], periods[is_usual[periods]])
    # A row of free text has many words, so its new ones are counted among words.
    totals = np.maximum(sizes, np.bincount(periods, counts, len(sizes))).clip(1)
    unseen = np.bincount(periods, counts * (periods <= first_seen[codes]), len(sizes)) / totals
    # After a single sketch that left values out, there is no telling which are new.
    unseen[(n_before == 1) & (unlisted[is_usual][0] > 0)] = np.nan
    yield Series.of(Measure.UNSEEN, place, _angles(unseen + unknown), sizes)

    padded = np.hstack([np.ones((len(table), _STEADY_PERIODS)), table[:, is_usual]])
    rarest = minimum_filter1d(padded, _STEADY_PERIODS, origin=-_STEADY_PERIODS // 2)[:, n_before]
    is_absent = (table == 0) & (rarest * sizes >= _MIN_EXPECTED_ROWS)
    vanished = np.sum(rarest * is_absent, axis=0)
    yield Series.of(Measure.VANISHED, place, _angles(vanished + unknown), 2 * sizes)
