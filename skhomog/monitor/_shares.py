"""Each period's share of some rules, which are chosen afresh from all the periods alike."""

from typing import NamedTuple

import numpy as np

from skhomog.monitor._sketch import KNOT_SHARES, Sketch

_CUT_SHARES = (0.01, 0.03, *np.linspace(0.08, 0.92, 11), 0.97, 0.99)
_CUT_KNOTS = [0, *KNOT_SHARES.searchsorted(_CUT_SHARES), len(KNOT_SHARES) - 1]
# The share below a threshold, by how many knots are. It is only known to lie between two.
_SHARE_BY_COUNT = np.concatenate([[0], (KNOT_SHARES[1:] + KNOT_SHARES[:-1]) / 2, [1]])
_N_OUTLYING = 6  # periods may pass the furthest thresholds, so a lasting fault cannot move them
_MAX_LABELS = 30
_MIN_USUAL_SHARE = 0.025  # A label so common is kept in a sketch of any size.
_MIN_EXPECTED_ROWS = 10  # of a label, for its absence to be more than chance
_MIN_KNOWN_SHARE = 2 / 3  # of the periods. A rule that few have would flatter those few.


class Shares(NamedTuple):
    """Arrays with a line for each rule."""

    shares: np.ndarray  # by period; NaN where it has nothing to say
    sizes: np.ndarray  # likewise, the rows that a share rests on
    owners: np.ndarray  # the two columns of a relation, or one column twice

    def take(self, rules: np.ndarray) -> "Shares":
        """Return some of the rules."""
        return Shares(*(each[rules] for each in self))

    def among(self, periods: np.ndarray) -> "Shares":
        """Return the rules that most of some periods have, in those periods."""
        own = Shares(self.shares[:, periods], self.sizes[:, periods], self.owners)
        return own.take(np.mean(own.shares == own.shares, axis=1) >= _MIN_KNOWN_SHARE)


def list_shares(periods: list[Sketch], related: list[int]) -> Shares:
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
            blocks.append((_threshold_shares(knots[place]), n_numbers[place], place))
    lines, bases, places = zip(*blocks, strict=True)
    lengths = list(map(len, lines))
    pairs = np.array(related, dtype=int)[np.transpose(np.triu_indices(len(related), 1))]
    shares = np.vstack([*lines, *(1 + relations) / 2], dtype=np.float32)
    sizes = np.vstack([np.repeat(bases, lengths, axis=0), *[sizes[pairs].min(axis=1)] * 2])
    owners = np.vstack([np.repeat(np.transpose([places, places]), lengths, axis=0), pairs, pairs])
    shares[sizes == 0] = np.nan
    varies = np.fmax.reduce(shares, axis=1) > np.fmin.reduce(shares, axis=1)
    return Shares(shares[varies].clip(0, 1), sizes[varies].astype(np.float32), owners[varies])


def _threshold_shares(knots: np.ndarray) -> np.ndarray:
    """Return the shares under some thresholds, given a line of knots for each period."""
    ordered = np.sort(knots[:, _CUT_KNOTS][~np.isnan(knots[:, 0])], axis=0)
    usual, far = ordered[len(ordered) // 2], min(_N_OUTLYING, len(ordered) // 2)
    # The next number down makes "at most" read as "below".
    lowest = np.nextafter([ordered[far, 0], usual[0]], np.float32(-np.inf))
    cuts = np.array(sorted({*lowest, *usual[1:], ordered[-1 - far, -1]}))
    is_under = (knots.ravel() <= cuts[:, None]).reshape(len(cuts), *knots.shape)
    return _SHARE_BY_COUNT.take(np.einsum("ijk->ij", is_under.view(np.uint8)))


def _label_shares(
    keys: np.ndarray, counts: np.ndarray, periods: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Return the shares of the labels that loom largest, and two sums that name no label.

    Those are the usual labels' share, and what the absent ones usually hold. They show a fault that
    hits another label each time.
    """
    if not len(keys):
        return np.empty((0, len(sizes)))
    shares = counts / sizes[periods]
    found, codes = np.unique(keys, return_inverse=True)
    # By squares, a label that is large in a few periods counts as much as one that is small in all.
    order = np.argsort(-np.bincount(codes, shares**2), kind="stable")
    table = np.zeros((min(len(found), _MAX_LABELS) + 1, len(sizes)))
    table[np.argsort(order).clip(max=len(table) - 1)[codes], periods] = shares
    table, usual = table[:-1], np.sort(table[:-1])[:, len(sizes) // 2]
    is_absent = (table == 0) & (np.outer(usual, sizes) >= _MIN_EXPECTED_ROWS)
    is_usual = usual >= _MIN_USUAL_SHARE
    return np.vstack([table, is_usual @ table, (usual * is_usual) @ is_absent])
