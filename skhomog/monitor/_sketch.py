"""What is kept of a period. It depends on that period alone, so the reference is not flattered."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skhomog._compat import Stored
from skhomog.monitor._bins import N_BINS, bin_columns
from skhomog.monitor._rows import NO_LABEL, Rows

# The shares at which quantiles are kept: closer in the tails, where a small change tells more.
KNOT_SHARES = np.sin(np.linspace(0, np.pi / 2, 129)) ** 2
_MAX_LABELS = 200
_MAX_REPEATS = 40
_CHANCE_REPEATS = 2  # Even measurements meet by chance, in single precision.
_MIN_RELATED_ROWS = 20


@dataclass(frozen=True, eq=False)
class Sketch(Stored, stored_as="Sketch"):
    """A period's shares and quantiles. The arrays have a line for each column."""

    number: int  # of its batch; 0 in the reference
    sizes: np.ndarray  # the rows that count, which for an optional column are those that have it
    blanks: np.ndarray
    knots: np.ndarray  # of the numbers, or NaN
    n_numbers: np.ndarray
    common: np.ndarray  # a line each of columns, hashes of labels or numbers, and their counts
    unlisted: np.ndarray  # the largest share that ``common`` leaves out
    relations: np.ndarray  # by pair: the rank correlation, and Cramér's V
    accepted: frozenset[int] = frozenset()  # the columns in which it was accepted as normal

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
        listed = np.hstack(common).astype(np.uint32)
        blanks = np.where(is_optional, 0, n_blank / len(rows))
        knots = np.take_along_axis(ordered, places, axis=1)
        relations = _relations(rows, related)
        for line in np.flatnonzero(sizes[related] < len(rows)):
            relations[:, (np.array(np.triu_indices(len(related), 1)) == line).any(axis=0)] = np.nan
        return cls(
            int(rows.batches[0]), sizes, blanks, knots, n_numbers, listed, unlisted, relations
        )


def _commonest(keys: np.ndarray, most: int) -> tuple[np.ndarray, ...]:
    """Return the commonest keys, their counts, and the count of any next one."""
    keys, counts = np.unique(keys, return_counts=True)
    is_repeated = counts > _CHANCE_REPEATS
    if np.count_nonzero(is_repeated) <= most < len(keys):  # A few of the rest would tell nothing.
        return keys[is_repeated], counts[is_repeated], counts[~is_repeated].max(keepdims=True)
    # Among equals, go by a scramble of the keys, or the lowest numbers would always be kept.
    order = np.lexsort((keys * np.uint32(0x9E3779B1), -counts))
    return keys[order[:most]], counts[order[:most]], counts[order[most : most + 1]]


def _relations(rows: Rows, places: list[int]) -> np.ndarray:
    pairs, n = np.triu_indices(len(places), 1), len(rows)
    if n < _MIN_RELATED_ROWS or len(places) < 2:
        return np.full((2, len(pairs[0])), np.nan, dtype=np.float32)
    ranks, flags = bin_columns(rows, places)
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
