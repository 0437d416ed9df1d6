"""Make ties of values that differ only by how they were stored.

A test of ranks and repeats sees 0.1 and 0.10000000149 as two values, and if each sample has one
of them, that alone tells them apart. So each column is compared at the precision that its pooled
values show they were stored in. The rule reads neither labels, nor types, nor the rows' order.

Storage leaves three traces. Values that went through a narrow binary type lie on its grid, and the
whole column is then rounded to that grid. Values that went through text, or through arithmetic,
lie beside their originals, and each such pair of near-duplicates is merged. Times that lost a
fraction of a second are whole in a coarser unit, and the column is then cut or rounded to that.
To *settle* a column is to apply these corrections.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import gammainc

from skhomog._compat import Stored
from skhomog._utils import map_in_threads

_NARROW_TYPES = ("float16", "float32")
# A double has 52 bits of mantissa, and these last ones are 0 in a value from the narrow type.
_SPARE_BITS = {name: 52 - np.finfo(name).nmant for name in _NARROW_TYPES}
NOISE = 1e-14  # relative: what arithmetic and the 15 digits of a spreadsheet leave
_NOISE_BITS = 6  # the same in bits, since 2**6 steps of a double are about 1e-14 of it
_MAX_CHANCE = 1e-4  # of a false finding. Small, as each column is tried and would lose real digits.
_BLOCK_CELLS = 50_000  # examined at once, so that they stay in the processor's cache

# A value on the grid is evidence if few numbers with as many digits are on it. These are limits on
# that chance. Long numbers are also counted alone, so that many short ones cannot drown a few that
# leave no doubt.
_EVIDENCE_CHANCES = (1e-6, 1e-3, 0.25)
_MIN_COPIES = 2  # One pair of close values may be two codes.
_MAX_EXAMINED = 2000  # distinct values whose digits are counted. That is slow, and a sample serves.

# What makes two values near-duplicates.
_PAIR_TOLERANCE = 1e-5  # The shortest common formats keep six digits, or six decimals.
_PAIR_DIGITS = 7  # One of the two has more digits than this; 1299.00 and 1299.01 are two prices.
_SINGLE_PRECISION = 1.2e-7  # relative: float32 prints digits that are doubtful by this much
_ISOLATION = 0.01  # Their gap, over that to any other value. Chance seldom makes so close a pair.
MAX_GAP = 0.5  # Whole numbers, such as seconds since 1970, are never merged.

# The sample of a long column: one in 16 of the ranges that are about 1/4,000 of their values wide.
_SAMPLE_MASK, _SAMPLE_BITS = 0b1111 << 40, 0b0101 << 40
_MIN_SAMPLE = 2000  # Fewer could hide twice the pairs that chance gives.
_MAX_CHANCE_TIES = 12  # values in one slot of a hash table, which chance all but never exceeds

# No unit is coarser than a second: a date that lost its minutes was changed, and not only stored.
TICKS_PER_SECOND = (1, 1000, 1_000_000)
_FINEST_TICKS = 1_000_000_000  # Nanoseconds are the finest unit of pandas and polars.
MIN_TICKS = 100  # across the values. A coarser unit would hide real differences.


@dataclass(frozen=True)
class RoundOff(Stored, stored_as="RoundOff"):
    """How to settle one column: round it to a narrow type, then merge its near-duplicates."""

    narrow_type: str | None
    near_duplicates: np.ndarray  # the near-duplicates to replace, sorted
    partners: np.ndarray  # the value that replaces each

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the settled values."""
        values = narrowed(values.astype(float), self.narrow_type)
        if not len(self.near_duplicates):
            return values
        found = np.minimum(self.near_duplicates.searchsorted(values), len(self.near_duplicates) - 1)
        return np.where(self.near_duplicates[found] == values, self.partners[found], values)


def find_round_off(X: np.ndarray, columns: np.ndarray) -> dict[int, RoundOff]:
    """Return how to settle those of the given columns that need it."""
    width = max(_BLOCK_CELLS // len(X), 1)
    blocks = [columns[start : start + width] for start in range(0, len(columns), width)]
    found = map_in_threads(partial(_examine, X), blocks)
    return {column: settle for each in found for column, settle in each.items()}


def is_beyond_chance(count: Any, expected: Any) -> np.ndarray:
    """Test a count against a Poisson law. It must be twice the mean too, as real data cluster."""
    return (count > 2 * expected) & (gammainc(count, expected) < _MAX_CHANCE)


def narrow_alike(sides: list[np.ndarray], narrowest: np.dtype) -> list[np.ndarray]:
    """Round two samples' columns to the narrower of their floats, where that holds no fractions.

    Values so large show no trace of their storage, so only their type reveals it.
    """
    sides = [side.astype(float) for side in sides]
    largest = np.fmax(*(np.fmax.reduce(np.abs(side), axis=0, initial=0) for side in sides))
    is_coarse = largest >= 2 ** (np.finfo(narrowest).nmant - 1)
    return [np.where(is_coarse, narrowed(side, narrowest.name), side) for side in sides]


@dataclass(frozen=True)
class Resolution(Stored, stored_as="Resolution"):
    """How to settle one column of seconds: cut or round it to whole ticks."""

    ticks_per_second: int
    is_rounded: bool

    def __call__(self, seconds: np.ndarray) -> np.ndarray:
        """Return the settled values."""
        ticks, slack = _count_ticks(seconds, self.ticks_per_second)
        return np.floor(ticks + slack + 0.5 * self.is_rounded) / self.ticks_per_second


def find_resolution(seconds: np.ndarray) -> Resolution | None:
    """Return the coarsest unit that far more values are whole in than chance explains, if any."""
    distinct = np.unique(seconds[np.isfinite(seconds) & (seconds != 0)])
    if len(distinct) < 2 or are_whole(distinct, 1).all():
        return None
    finest = next((x for x in TICKS_PER_SECOND if are_whole(distinct, x).all()), _FINEST_TICKS)
    for rate in (x for x in TICKS_PER_SECOND if x < finest):
        is_whole = are_whole(distinct, rate)
        # Readings ten times a second are whole as often as they are halfway.
        n_halfway = np.count_nonzero(are_whole(distinct, 2 * rate) & ~is_whole)
        expected = len(distinct) * rate / finest + n_halfway
        # Whole seconds beside the same a moment later are a delay.
        is_delay = rate == 1 and len(np.unique((distinct[~is_whole] % 1).round(5))) == 1
        is_fine = np.ptp(distinct) * rate >= MIN_TICKS and not is_delay
        if is_fine and is_beyond_chance(is_whole.sum(), expected):
            ways = Resolution(rate, is_rounded=False), Resolution(rate, is_rounded=True)
            return min(ways, key=lambda settle: len(np.unique(settle(distinct))))
    return None


def _examine(X: np.ndarray, columns: np.ndarray) -> dict[int, RoundOff]:
    found = {}
    with np.errstate(all="ignore"):  # Infinite and missing values simply fail each comparison.
        for column, ordered, narrow_types in _screen_columns(X, columns):
            distinct, counts = np.unique(ordered[np.isfinite(ordered)], return_counts=True)
            shown = (
                x for x in narrow_types if _shows_grid(distinct, x) or _has_copies(distinct, x)
            )
            narrow_type = next(shown, None)
            if narrow_type:
                distinct, places = np.unique(narrowed(distinct, narrow_type), return_inverse=True)
                counts = np.bincount(places, counts)
            replaced, partners = _find_near_duplicates(distinct, counts, narrow_type)
            if narrow_type or len(replaced):
                found[column] = RoundOff(narrow_type, replaced, partners)
    return found


def _screen_columns(
    X: np.ndarray, columns: np.ndarray
) -> Iterator[tuple[int, np.ndarray, list[str]]]:
    """Yield the columns that may show round-off, sorted, with the narrow types that may fit them.

    This looks at many columns at once, so that a wide table of clean ones costs little.
    """
    block = X.T[columns].astype(float, order="C", copy=False)
    pieces = [block[:, j : j + _BLOCK_CELLS + 1] for j in range(0, len(X), _BLOCK_CELLS)]
    # For each narrow type and column: whether a value is evidence of it, and one is off its grid.
    fits = np.any([_screen_grids(piece) for piece in pieces], axis=0).all(axis=1)
    if len(X) >= _BLOCK_CELLS and not fits.any() and all(map(_is_continuous, block)):
        return
    block.sort()
    is_doubtful, n_pairs, expected = np.sum([_screen_pairs(piece) for piece in pieces], axis=0)
    has_pairs = (is_doubtful > 0) | is_beyond_chance(n_pairs, expected)
    for line in np.flatnonzero(has_pairs | fits.any(axis=0)):
        types = [name for name, fit in zip(_NARROW_TYPES, fits[:, line], strict=True) if fit]
        yield int(columns[line]), block[line], types


def _is_continuous(values: np.ndarray) -> bool:
    """Tell that a long column has neither common values nor many pairs, without sorting it.

    Chance pairs 2% of so many values. To stand out, near-duplicates must then be so many that they
    show in a sample of narrow ranges, which the values' own bits choose.
    """
    bits = values.view(np.int64)
    sample = np.sort(values[np.flatnonzero((bits & _SAMPLE_MASK) == _SAMPLE_BITS)])
    gaps, sizes = np.diff(sample), np.abs(sample[1:])
    if len(sample) < _MIN_SAMPLE or not (gaps > NOISE * (sizes + 1)).all():
        return False
    is_pair, expected = _isolated_pairs(gaps, sizes)
    if is_beyond_chance(np.count_nonzero(is_pair), expected):
        return False
    # The last bits of single precision serve as a hash, which a dense range overfills too.
    slots = (bits >> _SPARE_BITS["float32"]) & ((1 << len(values).bit_length()) - 1)
    return bool(np.bincount(slots).max() <= _MAX_CHANCE_TIES)


def _screen_grids(lines: np.ndarray) -> np.ndarray:
    signs = np.zeros((len(_NARROW_TYPES), 2, len(lines)), dtype=bool)
    signs[:, 1] = True
    for place, name in reversed(list(enumerate(_NARROW_TYPES))):
        is_on_grid, is_evidence = _place_on_grid(lines, name)
        if not is_on_grid.any():  # Nor, then, on a coarser grid.
            break
        signs[place] = is_evidence.any(axis=1), ~is_on_grid.all(axis=1)
    return signs


def _screen_pairs(ordered: np.ndarray) -> np.ndarray:
    """Screen sorted columns, one to a line, for near-duplicates.

    Return whether each has both ties and close values and, for those without ties, the observed
    and the expected number of isolated pairs.
    """
    gaps, sizes = np.diff(ordered), np.abs(ordered[:, 1:])
    is_tied = ~(gaps > NOISE * (sizes + 1)).all(axis=1)
    signs = np.zeros((3, len(ordered)))
    if is_tied.any():
        is_close = (gaps > 0) & (gaps < MAX_GAP) & (gaps <= pair_tolerance(sizes))
        signs[0] = is_tied & is_close.any(axis=1)
    if not is_tied.all():
        is_pair, expected = _isolated_pairs(gaps, sizes)
        signs[1:] = np.where(is_tied, 0, [np.count_nonzero(is_pair, axis=1), expected])
    return signs


def pair_tolerance(sizes: np.ndarray) -> np.ndarray:
    """Return the widest gap that printing can put between a number and its copy."""
    return _PAIR_TOLERANCE * (sizes + 0.5)


def _isolated_pairs(gaps: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark the gaps that are narrow enough to merge, and say how many chance would make."""
    room = np.full(gaps.shape, np.inf)
    room[..., 1:] = gaps[..., :-1]
    np.minimum(room[..., :-1], gaps[..., 1:], out=room[..., :-1])
    max_gap = np.minimum(np.minimum(pair_tolerance(sizes), _ISOLATION * room), MAX_GAP)
    return gaps < max_gap, 2 * (max_gap / room).sum(axis=-1)


def _place_on_grid(values: np.ndarray, narrow_type: str) -> tuple[np.ndarray, np.ndarray]:
    """Tell which values a type holds, and which of those need nearly all of its bits."""
    bits, n_spare = values.view(np.int64) + (1 << _NOISE_BITS - 1), _SPARE_BITS[narrow_type]
    is_on_grid = (bits & ((1 << n_spare) - (1 << _NOISE_BITS))) == 0
    if not is_on_grid.any():
        return is_on_grid, is_on_grid
    # Fractions such as 13/128 fit the type by nature, and leave its last four bits unused.
    is_evidence = is_on_grid & ((bits & (0b1111 << n_spare)) != 0)
    return is_on_grid, is_evidence & ((values != np.rint(values)) | (np.abs(values) > 2**24))


def _shows_grid(distinct: np.ndarray, narrow_type: str) -> bool:
    """Tell whether far more values are on a type's grid than their decimal digits explain."""
    distinct = distinct[distinct != 0]
    steps = np.ldexp(1.0, np.frexp(distinct)[1] - 1 - np.finfo(narrow_type).nmant)
    is_evidence = _place_on_grid(distinct, narrow_type)[1]
    # Values on a finer binary grid lie on this one as often as halfway between its points.
    n_halfway = np.count_nonzero(np.abs(distinct) % steps == steps / 2)
    if np.count_nonzero(is_evidence) <= 2 * n_halfway:
        return False

    def chances(kept: np.ndarray) -> tuple[np.ndarray, int]:
        stride = -(-len(kept) // _MAX_EXAMINED)
        values = distinct[kept[::stride]]
        if narrow_type == "float16":  # 691.6 has four digits, even if it was stored as a float32.
            typed = values.astype(np.float32).astype(str).astype(float)
            values = np.where(_place_on_grid(values, "float32")[0], typed, values)
        return last_decimal_place(values) / steps[kept[::stride]], stride

    of_evidence, evidence_stride = chances(np.flatnonzero(is_evidence))
    of_all, value_stride = chances(np.arange(len(distinct)))
    return any(
        is_beyond_chance(
            evidence_stride * int(np.count_nonzero(of_evidence <= limit)),
            value_stride * of_all[of_all <= limit].sum() + n_halfway,
        )
        for limit in _EVIDENCE_CHANCES
    )


def _has_copies(distinct: np.ndarray, narrow_type: str) -> bool:
    """Tell whether each value that a type cannot hold has its rounding close beside it.

    That shows the type where the values are too few for their digits to.
    """
    rounded = narrowed(distinct, narrow_type)
    is_moved, settled = rounded != distinct, np.unique(rounded)
    if len(np.unique(rounded[is_moved])) < _MIN_COPIES:
        return False
    is_isolated = np.abs(rounded - distinct).max() <= _ISOLATION * np.diff(settled).min()
    return bool(is_isolated and np.isin(settled, distinct).all())


def last_decimal_place(values: np.ndarray) -> np.ndarray:
    """Return the unit of each value's last decimal digit, such as 0.01 for 3.14."""
    units = 10 ** (np.floor(np.log10(np.abs(values))) - np.arange(14)[:, None])
    multiples = values / units
    is_enough = np.abs(multiples - np.rint(multiples)) <= NOISE * np.abs(multiples)
    is_enough[-1] = True
    return units[is_enough.argmax(axis=0), np.arange(len(values))]


def _find_near_duplicates(
    distinct: np.ndarray, counts: np.ndarray, narrow_type: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the near-duplicates of other values, in order, and the value that replaces each."""
    if len(distinct) < 2:
        return distinct[:0], distinct[:0]
    gaps, sizes = np.diff(distinct), np.maximum(-distinct[:-1], distinct[1:])
    # A difference that should be 0 has the noise of its terms, which are as large as the column.
    is_at_zero = (distinct[:-1] == 0) | (distinct[1:] == 0)
    is_noise = gaps <= NOISE * np.where(is_at_zero, min(sizes[len(sizes) // 2], 1), sizes)
    is_tie = is_noise & (gaps < MAX_GAP)

    real = np.flatnonzero(~is_tie)
    is_pair, expected = _isolated_pairs(gaps[real], sizes[real])
    pairs = real[is_pair]
    # Among close-set values some pairs are that near by chance, but both do not then repeat.
    if not is_beyond_chance(len(pairs), expected):
        pairs = pairs[np.minimum(counts[pairs], counts[pairs + 1]) > 1]
    if not (len(pairs) or is_tie.any()):
        return distinct[:0], distinct[:0]
    ends = np.array([distinct[pairs], distinct[pairs + 1]])
    is_tie[pairs[_is_shortened(ends, narrow_type)]] = True

    # Of each run of ties, the value with the fewest digits is the one that a person typed.
    tied = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))
    runs = np.cumsum(np.append(True, ~is_tie))[tied]
    lengths = np.char.str_len(distinct[tied].astype(str))
    order = np.lexsort([lengths, runs])
    partners = distinct[tied][order][runs.searchsorted(runs)]
    is_replaced = partners != distinct[tied]
    return distinct[tied][is_replaced], partners[is_replaced]


def _is_shortened(ends: np.ndarray, narrow_type: str | None) -> np.ndarray:
    """Tell for each pair of values whether one is long, and the other a rounding of it."""
    if narrow_type:  # Widening adds digits that were never stored.
        ends = ends.astype(narrow_type).astype(str).astype(float)
    places = last_decimal_place(ends.ravel()).reshape(ends.shape)
    shorter, longer = np.sort(np.abs(ends) / places, axis=0)  # about 10 ** their digits
    gaps, sizes, place = ends[1] - ends[0], np.abs(ends[0]), places.max(axis=0)
    is_long = longer >= 10 ** (_PAIR_DIGITS - bool(narrow_type))
    # float32 prints at most nine digits, so only such a value is allowed its error.
    is_rounding = gaps <= place / 2 + _SINGLE_PRECISION * sizes * (shorter < 1e9)
    # A format such as %.6f keeps five to nine decimals, and so few digits of a small value.
    has_fixed_decimals = (shorter >= 100) & (place > 1e-10) & (place < 1e-4)
    is_close = (gaps <= _PAIR_TOLERANCE * sizes) | has_fixed_decimals
    return is_long & is_rounding & is_close & (places[0] != places[1])


def narrowed(values: np.ndarray, narrow_type: str | None) -> np.ndarray:
    """Round values to a narrow type, but for those that it cannot hold."""
    if narrow_type is None:
        return values
    with np.errstate(over="ignore"):
        narrow = values.astype(narrow_type)
    return np.where(np.isinf(narrow), values, narrow)


def _count_ticks(seconds: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the ticks, and how far a float's own error may have moved them."""
    return seconds * rate, 2 * np.spacing(np.abs(seconds)) * rate


def are_whole(seconds: np.ndarray, rate: int) -> np.ndarray:
    """Mark the times that are whole ticks, at so many to a second."""
    ticks, slack = _count_ticks(seconds, rate)
    return np.abs(ticks - np.rint(ticks)) <= slack
