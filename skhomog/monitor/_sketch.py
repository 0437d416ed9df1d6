"""The summary that is kept of each period, and the shares that are compared across periods.

A summary depends on its own period alone, so the reference's periods and later ones stay
exchangeable.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from skhomog._compat import Stored
from skhomog._data import NO_LABEL, Rows
from skhomog._rules import KNOT_SHARES, threshold_shares
from skhomog.monitor._bins import N_BINS, discretise

# A sketch lists so many of a column's commonest labels, and of its repeated numbers. Both bound its
# size. Numbers need fewer, since the quantiles describe them too.
_MAX_LABELS = 200
_MAX_REPEATS = 40
_CHANCE_REPEATS = 2  # Even measurements meet by chance, in single precision.
_MIN_RELATED_ROWS = 20  # On fewer rows, a correlation or a table of bins is mostly noise.

# Each label is another rule in which a period can stand out by chance, so only the largest have
# their own.
_MAX_WATCHED_LABELS = 30
_MIN_USUAL_SHARE = 0.025  # A label so common is kept in a sketch of any size.
_MIN_EXPECTED_ROWS = 10  # of a label, for its absence to be more than chance
# A rule needs a share in this fraction of the periods. If few had one, those few would stand out
# too easily.
_MIN_KNOWN_SHARE = 2 / 3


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


class PeriodShares(NamedTuple):
    """Arrays with a line for each rule."""

    shares: np.ndarray  # by period; NaN where it has nothing to say
    sizes: np.ndarray  # likewise, the rows that a share rests on
    owners: np.ndarray  # the two columns of a relation, or one column twice

    def take(self, rules: np.ndarray) -> "PeriodShares":
        """Return some of the rules."""
        return PeriodShares(*(each[rules] for each in self))

    def among(self, periods: np.ndarray) -> "PeriodShares":
        """Return the rules that most of some periods have, in those periods."""
        own = PeriodShares(self.shares[:, periods], self.sizes[:, periods], self.owners)
        return own.take(np.mean(own.shares == own.shares, axis=1) >= _MIN_KNOWN_SHARE)


def list_shares(periods: list[Sketch], related: list[int]) -> PeriodShares:
    """Return the shares of blanks, thresholds and labels, and relations on the scale of a share."""
    sizes, blanks, n_numbers, unlisted, relations = (
        np.moveaxis(np.array([getattr(each, name) for each in periods]), 0, -1).copy()
        for name in ("sizes", "blanks", "n_numbers", "unlisted", "relations")
    )
    knots = np.stack([each.knots for each in periods], axis=1)
    owners, keys, counts = np.hstack([each.common for each in periods])
    holders = np.repeat(np.arange(len(periods)), [each.common.shape[1] for each in periods])
    blocks = []
    # A label that a sketch left out is rare there, and not absent.
    for place, floor in enumerate(np.median(unlisted, axis=1)):
        own = np.flatnonzero(owners == place)
        labels = _label_shares(keys[own], counts[own], holders[own], sizes[place])
        blocks.append((np.vstack([blanks[place], labels.clip(floor)]), sizes[place], place))
        if n_numbers[place].any():
            blocks.append((threshold_shares(knots[place]), n_numbers[place], place))
    lines, bases, places = zip(*blocks, strict=True)
    lengths = list(map(len, lines))
    pairs = np.array(related, dtype=int)[np.transpose(np.triu_indices(len(related), 1))]
    shares = np.vstack([*lines, *(1 + relations) / 2], dtype=np.float32)
    sizes = np.vstack([np.repeat(bases, lengths, axis=0), *[sizes[pairs].min(axis=1)] * 2])
    owners = np.vstack([np.repeat(np.transpose([places, places]), lengths, axis=0), pairs, pairs])
    shares[sizes == 0] = np.nan
    varies = np.fmax.reduce(shares, axis=1) > np.fmin.reduce(shares, axis=1)
    return PeriodShares(shares[varies].clip(0, 1), sizes[varies].astype(np.float32), owners[varies])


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


def _label_shares(
    keys: np.ndarray, counts: np.ndarray, periods: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Return the shares of the most prominent labels, and two sums that name no label.

    Those are the usual labels' share, and what the absent ones usually hold. They show a fault that
    hits another label each time.
    """
    if not len(keys):
        return np.empty((0, len(sizes)))
    shares = counts / sizes[periods]
    found, codes = np.unique(keys, return_inverse=True)
    # By squares, a label that is large in a few periods counts as much as one that is small in all.
    order = np.argsort(-np.bincount(codes, shares**2), kind="stable")
    table = np.zeros((min(len(found), _MAX_WATCHED_LABELS) + 1, len(sizes)))
    table[np.argsort(order).clip(max=len(table) - 1)[codes], periods] = shares
    table, usual = table[:-1], np.sort(table[:-1])[:, len(sizes) // 2]
    is_absent = (table == 0) & (np.outer(usual, sizes) >= _MIN_EXPECTED_ROWS)
    is_usual = usual >= _MIN_USUAL_SHARE
    return np.vstack([table, is_usual @ table, (usual * is_usual) @ is_absent])
