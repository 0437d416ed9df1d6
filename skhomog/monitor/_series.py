"""Turn the periods' sketches into series: one number for each measure in each period.

A share becomes an angle, twice the arcsine of its root, whose sampling variance is near 1 / n
whatever the share. The other measures are scaled so that theirs is about the same.
"""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import eval_sh_legendre

from skhomog._render import tick_labels
from skhomog._rules import KNOT_SHARES
from skhomog._utils import shorten
from skhomog.monitor._sketches import CHANCE_REPEATS, DECIMALS, Sketch

WHOLE = -1  # stands for the batch as a whole, where others give a column's place
MAX_SIZE = 10_000  # Beyond so many rows, a sketch's own coarseness is the larger error.

# Numbers are clipped to the quantiles at this share from each end, so that a few rows cannot move
# their mean or spread. What lies beyond is left to the measures of range.
_CLIPPED = 0.04
_BULK = KNOT_SHARES.searchsorted([_CLIPPED, 1 - _CLIPPED])
_ENDS = KNOT_SHARES.searchsorted([0.005, 0.995])  # where a period's range is taken to end
_KNOT_WEIGHTS = np.diff([0, *(KNOT_SHARES[1:] + KNOT_SHARES[:-1]) / 2, 1])
# J. Hosking (1990), "L-moments", J. Royal Statistical Society B 52: the spread, skewness and tails.
_L_WEIGHTS = _KNOT_WEIGHTS * eval_sh_legendre(np.arange(1, 4)[:, None], KNOT_SHARES)
_MIN_NUMBERS = 5  # Fewer have no shape.
_MIN_SHAPE_VALUES = 5  # With fewer distinct ones, their shares say all, and a shape is jumpy.
_SPREAD_FLOOR = 0.2  # of the usual one. It keeps a logarithm and a ratio finite and steady.
_CONSTANT_SCALE = 1e-3  # of a constant's size: a smaller move may be round-off

# Each label is another series that can stand out by chance, so only the largest have their own.
_MAX_WATCHED_LABELS = 15
_MAX_CODES = 12  # Numbers with more values are measurements, whose values come and go.
_MIN_USUAL_SHARE = 0.02  # A label so common is listed in a sketch of any size.
_STEADY_PERIODS = 8  # A label in so many periods in a row, more than a week, is expected next.
_MIN_EXPECTED_ROWS = 5  # of a label at its rarest, for its absence to be more than chance
_MIN_DISTINCT_ROWS = 10  # With fewer, two honest batches can be equal.


class Measure(Enum):
    """What a series measures, with two sizes of a miss on its scale.

    The first is too small ever to be called broken. The second is taken as broken before any miss
    has been seen. Both are judgements; for a share that was 0, an angle of 0.3 is 2% of the rows.
    """

    BLANKS = "share of blanks", 0.25, 0.6
    WORDS = "share of words among the values", 0.2, 0.35
    ROUNDED = "share of round numbers", 0.5, 1.0
    MEAN = "mean", 0.1, 1.5
    SPREAD = "spread", 0.1, 0.9
    SKEWNESS = "skewness", 0.1, 1.5
    TAILS = "weight of the tails", 0.1, 1.5
    LABEL = "share of one value", 0.15, 0.9
    COMMONEST = "share of the commonest value", 0.2, 0.7
    LOW = "share far below the usual range", 0.15, 0.3
    HIGH = "share far above the usual range", 0.15, 0.3
    UNSEEN = "share of new values", 0.25, 0.4
    VANISHED = "usual share of the values that are absent", 0.3, 0.6
    LOSS = "mean loss", 0.05, 0.6
    CORRELATION = "rank correlation", 0.1, 0.7
    ASSOCIATION = "association", 0.1, 0.7
    FIT = "fit with the other columns", 0.1, 1.5
    SIZE = "rows", 0.25, 1.3
    DOUBLED = "share of rows that occur twice", 0.3, 0.9
    STALE = "share of the batch that repeats the one before", 1.0, 1.0

    def __init__(self, title: str, negligible: float, first_limit: float) -> None:
        self.title, self.negligible, self.first_limit = title, negligible, first_limit


# These compare a period with the earlier ones, so they fall back to 0 once a change is learned.
NOVELTIES = (Measure.LOW, Measure.HIGH, Measure.UNSEEN, Measure.VANISHED, Measure.STALE)


class Series(NamedTuple):
    """One measure in each period, or NaN."""

    measure: Measure
    owners: tuple[int, int]  # the two columns of a relation, or one column twice
    values: np.ndarray
    sizes: np.ndarray  # the rows that each value rests on
    key: int = 0  # of a label, or a number of decimals
    centre: float = 0.0
    scale: float = 1.0

    def in_own_units(self, values: np.ndarray) -> np.ndarray:
        """Take some values back from the series' scale, for a reader."""
        match self.measure:
            case Measure.MEAN | Measure.LOSS:
                return self.centre + self.scale * values
            case Measure.SPREAD:
                return self.scale * (np.exp(values) - _SPREAD_FLOOR).clip(0)
            case Measure.SIZE:
                return np.exp(values)
            case Measure.CORRELATION | Measure.ASSOCIATION:
                return np.sin(values.clip(-np.pi / 2, np.pi / 2))
            case Measure.SKEWNESS | Measure.TAILS | Measure.FIT:
                return values
        return np.sin(values.clip(0, np.pi) / 2) ** 2

    def title(self, names: dict[int, str]) -> str:
        """Say what is measured, given the names of the labels that may be shown."""
        if self.measure is Measure.LABEL and self.key in names:
            return f"share of {shorten(names[self.key])!r}"
        return self.measure.title

    def write(self, values: np.ndarray) -> list[str]:
        """Write some values that are in the series' own units."""
        if self.measure is Measure.SIZE:
            return [f"{each:,.0f}" for each in values]
        return (
            [f"{x:.1%}" for x in values] if "share" in self.measure.title else tick_labels(values)
        )


def measure_loads(sketches: list[Sketch]) -> Iterator[Series]:
    """Yield the measures of the periods as wholes."""
    n_rows, n_distinct, doubled, fingerprints = np.array([x.load for x in sketches]).T
    is_stale = np.diff(fingerprints, prepend=np.nan) == 0
    stale = np.where(np.isnan(n_rows), np.nan, is_stale & (n_distinct >= _MIN_DISTINCT_ROWS))
    # A count is as noisy as the usual one: a batch is not excused by being small.
    usual = np.full(len(sketches), np.median(np.append(n_rows[n_rows > 0], MAX_SIZE)))
    yield Series(Measure.SIZE, (WHOLE, WHOLE), np.log(n_rows), usual)
    yield Series(Measure.DOUBLED, (WHOLE, WHOLE), _angles(doubled), n_distinct / 2)
    yield Series(Measure.STALE, (WHOLE, WHOLE), _angles(stale), np.full(len(sketches), MAX_SIZE))


def measure_columns(
    sketches: list[Sketch], places: list[int], prose: list[int], is_calm: np.ndarray
) -> Iterator[Series]:
    """Yield the columns' measures. What is usual in each comes from its calm periods."""
    fields = [
        np.array([getattr(each, name) for each in sketches])
        for name in ("sizes", "blanks", "n_numbers", "unlisted", "knots", "rounded")
    ]
    periods = np.repeat(np.arange(len(sketches)), [each.common.shape[1] for each in sketches])
    common = np.vstack([np.hstack([each.common for each in sketches]), periods])
    common = common[:, np.argsort(common[0].astype(np.uint16), kind="stable")]
    for place in places:
        listed = common[1:, slice(*common[0].searchsorted([place, place + 1]))]
        own = [field[:, place].astype(float) for field in fields]
        yield from _measure_column(place, own, listed, is_calm[place], place in prose)


def _measure_column(
    place: int, fields: list[np.ndarray], listed: np.ndarray, is_calm: np.ndarray, is_prose: bool
) -> Iterator[Series]:
    sizes, blanks, n_numbers, unlisted, knots, rounded = fields
    owners = place, place
    yield Series(Measure.BLANKS, owners, _angles(blanks), sizes)
    if (is_usual := is_calm & (n_numbers >= _MIN_NUMBERS)).any():
        words = 1 - blanks - n_numbers / sizes.clip(1)
        yield Series(Measure.WORDS, owners, _angles(words), sizes)
        for decimals, shares in zip(DECIMALS, rounded.T, strict=True):
            yield Series(Measure.ROUNDED, owners, _angles(shares), n_numbers, decimals)
        yield from _measure_numbers(owners, knots, n_numbers, is_usual)
    if (is_usual := is_calm & (blanks < 1) & (sizes > 0)).any():
        known, are_numbers = (
            np.rint(sizes * (1 - blanks)),
            not is_prose and bool(n_numbers[is_usual].any()),
        )
        yield from _measure_labels(owners, listed, known, unlisted, is_usual, are_numbers)


def measure_loss(sketches: list[Sketch], place: int, anchor: list[Sketch]) -> Series:
    """Return the mean loss, in deviations from that of the periods it is judged against."""
    usual = np.array([x.knots[place] for x in anchor if x.n_numbers[place]], dtype=float)
    centre = np.mean(usual @ _KNOT_WEIGHTS)
    scale = np.sqrt(np.mean((usual - centre) ** 2 @ _KNOT_WEIGHTS)) or _CONSTANT_SCALE
    values = (np.array([x.knots[place] for x in sketches]) @ _KNOT_WEIGHTS - centre) / scale
    sizes = np.array([x.n_numbers[place] for x in sketches])
    return Series(Measure.LOSS, (place, place), values, sizes, 0, centre, scale)


def measure_relations(
    sketches: list[Sketch], related: list[int], is_calm: np.ndarray
) -> Iterator[Series]:
    """Yield how each pair goes together, and each column with all the others at once."""
    pairs = np.array(related, dtype=int)[np.transpose(np.triu_indices(len(related), 1))]
    relations = np.arcsin(np.stack([x.relations for x in sketches], axis=-1).clip(-1, 1))
    known = np.array([np.rint(x.sizes * (1 - x.blanks)) for x in sketches]).T
    sizes = known[pairs].min(axis=1)
    for measure, lines in zip((Measure.CORRELATION, Measure.ASSOCIATION), relations, strict=True):
        for (one, other), values, own in zip(pairs.tolist(), lines, sizes, strict=True):
            yield Series(measure, (one, other), values, own)
    # A bad join weakens all of a column's relations, each perhaps too little to be seen alone.
    counts = is_calm[pairs].all(axis=1) & ~np.isnan(relations[0])
    usual = np.nansum(relations * counts, axis=-1) / counts.sum(axis=1).clip(1)
    for place in related if len(related) > 2 else []:
        own = np.flatnonzero((pairs == place).any(axis=1) & counts.any(axis=1))
        if norm := np.linalg.norm(weights := usual[:, own]):
            partner = pairs[own[np.abs(weights).sum(axis=0).argmax()]].sum() - place
            values = np.tensordot(weights / norm, relations[:, own])
            yield Series(Measure.FIT, (place, int(partner)), values, known[place])


def _angles(shares: np.ndarray) -> np.ndarray:
    return 2 * np.arcsin(np.sqrt(shares.clip(0, 1)))


def _measure_numbers(
    owners: tuple[int, int], knots: np.ndarray, sizes: np.ndarray, is_usual: np.ndarray
) -> Iterator[Series]:
    clipped = knots[:, np.arange(len(KNOT_SHARES)).clip(*_BULK)]
    means = np.where(sizes >= _MIN_NUMBERS, clipped @ _KNOT_WEIGHTS, np.nan)
    # For normal numbers, the first of these is the standard deviation.
    spreads, skews, tails = np.sqrt(np.pi) * _L_WEIGHTS @ (clipped - means[:, None]).T
    centre, whole = np.median(means[is_usual]), knots[is_usual] - knots[is_usual, :1]
    scale = np.median(spreads[is_usual]) * (
        np.mean(clipped[is_usual, -1] > clipped[is_usual, 0]) > 0.5
    )
    # A rare flag is constant once it is clipped.
    scale = scale or np.sqrt(np.mean(whole**2 @ _KNOT_WEIGHTS))
    scale = scale or _CONSTANT_SCALE * (abs(centre) or 1)
    widths = spreads / scale + _SPREAD_FLOOR
    yield Series(Measure.MEAN, owners, (means - centre) / scale, sizes, 0, centre, scale)
    if np.median(np.count_nonzero(np.diff(clipped[is_usual]), axis=1)) + 1 >= _MIN_SHAPE_VALUES:
        yield Series(Measure.SPREAD, owners, np.log(widths), sizes, scale=scale)
        yield Series(Measure.SKEWNESS, owners, 2 * skews / scale / widths, sizes)
        yield Series(Measure.TAILS, owners, 3 * tails / scale / widths, sizes)

    ends = np.where(is_usual[:, None], knots[:, _ENDS], np.nan)
    low = np.append(np.nan, np.fmin.accumulate(ends[:-1, 0]))
    high = np.append(np.nan, np.fmax.accumulate(ends[:-1, 1]))
    margin = np.maximum(high - low, scale)
    for measure, is_far in (
        (Measure.LOW, knots < (low - margin)[:, None]),
        (Measure.HIGH, knots > (high + margin)[:, None]),
    ):
        shares = np.where(np.isnan(margin), np.nan, is_far @ _KNOT_WEIGHTS)
        # Next to a share of 0, an angle is less noisy than elsewhere.
        yield Series(measure, owners, _angles(shares), 2 * sizes)


def _measure_labels(
    owners: tuple[int, int],
    listed: np.ndarray,
    sizes: np.ndarray,
    unlisted: np.ndarray,
    is_usual: np.ndarray,
    are_numbers: bool,
) -> Iterator[Series]:
    keys, counts, periods = listed
    shares = counts / sizes.clip(1)[periods]
    largest = np.zeros(len(sizes))
    np.maximum.at(largest, periods, shares * (counts > CHANCE_REPEATS))
    yield Series(Measure.COMMONEST, owners, _angles(largest), sizes)

    n_listed = np.bincount(periods, minlength=len(sizes))[is_usual]
    if are_numbers and (np.median(n_listed) > _MAX_CODES or unlisted[is_usual].any()):
        return
    found, codes = np.unique(keys, return_inverse=True)
    usual = np.bincount(codes, shares * is_usual[periods], len(found)) / is_usual.sum()
    common = np.argsort(-usual, kind="stable")[: np.count_nonzero(usual >= _MIN_USUAL_SHARE)]
    lines = np.full(len(found), -1)
    lines[common] = np.arange(len(common))
    table = np.zeros((len(common) + 1, len(sizes)))
    table[lines[codes], periods] = shares
    # A label that a sketch left out is rare there, and not absent.
    table = np.maximum(table[:-1], np.median(unlisted[is_usual]) * (unlisted > 0))
    for key, own in zip(found[common[:_MAX_WATCHED_LABELS]].tolist(), table, strict=False):
        yield Series(Measure.LABEL, owners, _angles(own), sizes, key)

    n_before = np.cumsum(is_usual) - is_usual
    unknown = np.where(n_before > 0, 0, np.nan)
    first_seen = np.full(len(found), len(sizes))
    np.minimum.at(first_seen, codes[is_usual[periods]], periods[is_usual[periods]])
    # A row of free text has many words, so its new ones are counted among words.
    totals = np.maximum(sizes, np.bincount(periods, counts, len(sizes))).clip(1)
    unseen = np.bincount(periods, counts * (periods <= first_seen[codes]), len(sizes)) / totals
    # After a single sketch that left values out, there is no telling which are new.
    unseen[(n_before == 1) & (unlisted[is_usual][0] > 0)] = np.nan
    yield Series(Measure.UNSEEN, owners, _angles(unseen + unknown), sizes)

    padded = np.hstack([np.ones((len(table), _STEADY_PERIODS)), table[:, is_usual]])
    rarest = sliding_window_view(padded, _STEADY_PERIODS, axis=1).min(axis=2)[:, n_before]
    is_absent = (table == 0) & (rarest * sizes >= _MIN_EXPECTED_ROWS)
    vanished = np.sum(rarest * is_absent, axis=0)
    yield Series(Measure.VANISHED, owners, _angles(vanished + unknown), 2 * sizes)
