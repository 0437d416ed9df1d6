"""The summary that is kept of each period. It depends on that period's rows alone."""

import zlib
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from skhomog._compat import Stored, store_as
from skhomog._data import NO_LABEL, Rows
from skhomog._rules import KNOT_SHARES
from skhomog.monitor._bins import N_BINS, discretise

# A sketch lists so many of a column's commonest labels, and of its repeated numbers. Both bound its
# size. Numbers need fewer, since the quantiles describe them too.
_MAX_LABELS = 200
_MAX_REPEATS = 40
CHANCE_REPEATS = 2  # Even measurements meet by chance, in single precision.
_MIN_RELATED_ROWS = 20  # On fewer rows, a correlation or a table of bins is mostly noise.
DECIMALS = (0, 2)  # Counts and money: a column that leaves either grid has been converted.
_ROUND_OFF = 2e-7  # of a number in single precision, with room for one product
_SCRAMBLE = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, which spreads keys evenly


@store_as("Load")
class Load(NamedTuple):
    """What a period is as a whole. Each figure is NaN if it is not known."""

    n_rows: float = np.nan
    n_distinct: float = np.nan
    doubled: float = np.nan  # the share of rows that occur an even number of times
    fingerprint: float = np.nan  # of the rows, whatever their order


@dataclass(frozen=True, eq=False)
class Sketch(Stored, stored_as="PeriodSketch"):
    """A period's shares and quantiles. The arrays have a line for each column."""

    sizes: np.ndarray  # the rows that count, which for an optional column are those that have it
    blanks: np.ndarray
    knots: np.ndarray  # of the numbers, or NaN
    n_numbers: np.ndarray
    common: np.ndarray  # a line each of columns, hashes of labels or numbers, and their counts
    unlisted: np.ndarray  # the largest share that ``common`` leaves out
    relations: np.ndarray  # by pair: the rank correlation, and Cramér's V
    rounded: np.ndarray  # the share of numbers with at most so many ``DECIMALS``
    load: Load

    @classmethod
    def of(cls, rows: Rows, is_optional: list[bool], related: list[int]) -> Self:
        """Sketch some rows. ``related`` lists the columns whose pairs are watched."""
        n_blank = np.array([rows.is_blank(place).sum() for place in range(len(is_optional))])
        sizes = len(rows) - n_blank * is_optional
        ordered = np.sort(rows.values.T, axis=1)
        n_numbers = np.count_nonzero(ordered == ordered, axis=1)
        places = np.minimum(KNOT_SHARES * n_numbers[:, None], n_numbers[:, None] - 1).astype(int)
        common, unlisted = [], np.zeros(len(sizes), np.float32)
        for place, (numbers, n, size) in enumerate(zip(ordered, n_numbers, sizes, strict=True)):
            parts = [_commonest(numbers[:n].view(np.uint32), _MAX_REPEATS)]
            if (labels := rows.labels.get(place)) is not None:
                parts.append(_commonest(labels[labels != NO_LABEL], _MAX_LABELS))
            keys, counts, left_out = map(np.concatenate, zip(*parts, strict=True))
            unlisted[place] = left_out.max(initial=0) / max(size, 1)
            common.append([np.full(len(keys), place), keys, counts])
        relations = _relations(rows, related)
        for line in np.flatnonzero(sizes[related] < len(rows)):
            relations[:, (np.array(np.triu_indices(len(related), 1)) == line).any(axis=0)] = np.nan
        return cls(
            sizes,
            np.where(is_optional, 0, n_blank / len(rows)),
            np.take_along_axis(ordered, places, axis=1),
            n_numbers,
            np.hstack(common).astype(np.uint32),
            unlisted,
            relations,
            _count_rounded(ordered) / n_numbers.clip(1)[:, None],
            _weigh_load(rows, np.flatnonzero(np.logical_not(is_optional))),
        )


class Stack(NamedTuple):
    """The arrays of some sketches, by column and then by period."""

    sizes: np.ndarray
    blanks: np.ndarray
    knots: np.ndarray
    n_numbers: np.ndarray
    unlisted: np.ndarray
    rounded: np.ndarray
    n_known: np.ndarray  # the rows that count and are not blank
    common: np.ndarray  # in order of column, with a fourth line for the periods

    @classmethod
    def of(cls, sketches: list[Sketch]) -> Self:
        """Stack some sketches."""
        sizes, blanks, knots, n_numbers, unlisted, rounded = (
            np.array([getattr(each, name) for each in sketches]).swapaxes(0, 1)
            for name in ("sizes", "blanks", "knots", "n_numbers", "unlisted", "rounded")
        )
        periods = np.repeat(np.arange(len(sketches)), [x.common.shape[1] for x in sketches])
        common = np.vstack([np.hstack([each.common for each in sketches]), periods])
        # Short integers are sorted in linear time.
        common = common[:, np.argsort(common[0].astype(np.uint16), kind="stable")]
        n_known = np.rint(sizes * (1 - blanks))
        return cls(sizes, blanks, knots, n_numbers, unlisted, rounded, n_known, common)

    def list_labels(self, place: int) -> np.ndarray:
        """Return a line each of one column's listed keys, their counts and their periods."""
        start, stop = self.common[0].searchsorted([place, place + 1])
        return self.common[1:, start:stop]


def _count_rounded(values: np.ndarray) -> np.ndarray:
    scaled = (values.astype(float) * 10**decimals for decimals in DECIMALS)
    return np.transpose([(abs(x - np.rint(x)) <= _ROUND_OFF * abs(x)).sum(axis=1) for x in scaled])


def _weigh_load(rows: Rows, places: np.ndarray) -> Load:
    if not len(places):
        return Load()
    hashes = np.zeros(len(rows), np.uint64)
    numbers = np.nan_to_num(rows.values.T[places], nan=np.inf).view(np.uint32)
    for place, cells in zip(places, numbers, strict=True):
        hashes += cells + rows.labels[place].sum(axis=1) if place in rows.labels else cells
        hashes *= np.uint64(_SCRAMBLE)
        hashes ^= hashes >> np.uint64(32)
    distinct, counts = np.unique(hashes, return_counts=True)
    fingerprint = zlib.crc32(distinct.tobytes() + counts.tobytes())
    return Load(
        len(rows), len(distinct), float(counts[counts % 2 == 0].sum() / len(rows)), fingerprint
    )


def _commonest(keys: np.ndarray, most: int) -> tuple[np.ndarray, ...]:
    """Return the commonest keys, their counts, and the count of any next one."""
    keys, counts = np.unique(keys, return_counts=True)
    is_repeated = counts > CHANCE_REPEATS
    if np.count_nonzero(is_repeated) <= most < len(keys):  # A few of the rest would tell nothing.
        return keys[is_repeated], counts[is_repeated], counts[~is_repeated].max(keepdims=True)
    # Among equals, go by a scramble of the keys, or the lowest numbers would always be kept.
    order = np.lexsort((keys * np.uint32(0x9E3779B1), -counts))
    return keys[order[:most]], counts[order[:most]], counts[order[most : most + 1]]


def _relations(rows: Rows, places: list[int]) -> np.ndarray:
    pairs, n = np.triu_indices(len(places), 1), len(rows)
    if n < _MIN_RELATED_ROWS or len(places) < 2:
        return np.full((2, len(pairs[0])), np.nan, dtype=np.float32)
    ranks, flags = discretise(rows, places)
    products = ranks.T @ ranks
    norms = np.sqrt(products.diagonal()).clip(1e-9)
    counts = flags.T @ flags
    totals = counts.diagonal()
    by_pair = (len(places), N_BINS) * 2
    squares = (counts**2 / np.outer(totals, totals).clip(1)).reshape(by_pair).sum(axis=(1, 3)) - 1
    # W. Bergsma (2013), "A bias-correction for Cramér's V", J. Korean Statistical Society 42.
    freedom = np.count_nonzero(totals.reshape(-1, N_BINS), axis=1) - 1
    squares = (squares - np.outer(freedom, freedom) / (n - 1)).clip(0)
    strengths = np.sqrt(squares / np.minimum.outer(freedom, freedom).clip(1))
    return np.array([(products / np.outer(norms, norms))[pairs], strengths[pairs]], np.float32)
