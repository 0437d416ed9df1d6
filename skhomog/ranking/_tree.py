"""A ranking tree: cells split in two, the upper part ranked wholly above the lower one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skhomog._compat import Stored
from skhomog.ranking._classifier_leaf_rank import ClassifierLeafRank, ClassifierSplits
from skhomog.ranking._leaf_rank import BinnedLeafRank, BinnedSplits

LEAF = -1  # marks a cell with no split, since no cell has a negative number
_TOLERANCE = 1e-12  # Shares and AUC gains are at most 1, so a smaller difference is round-off.


@dataclass(frozen=True)
class RankingTree(Stored, stored_as="RankingTree"):
    """Cells numbered by depth. A forest's trees share one, with a root each, to save NumPy calls.

    ``upper[c]`` is the upper part of cell ``c``, or ``LEAF``, and the lower part is the next cell.
    The split is number ``slot[c]`` of ``levels[depth[c]]``. ``mass`` holds the training weight of
    the negative and of the positive rows in each cell. Pruning and rules need a single root.
    """

    levels: list[BinnedSplits | ClassifierSplits]
    upper: np.ndarray
    depth: np.ndarray
    slot: np.ndarray
    root: np.ndarray
    mass: np.ndarray

    @property
    def n_roots(self) -> int:
        """The number of trees."""
        return int(np.count_nonzero(self.depth == 0))

    @property
    def split_cells(self) -> np.ndarray:
        """The cells that are split, parents first."""
        return np.flatnonzero(self.upper != LEAF)

    def apply(self, X: np.ndarray) -> np.ndarray:
        """Return the leaf of each row of a C-contiguous array, in one line for each root."""
        cell, members = np.divmod(np.arange(self.n_roots * len(X)), len(X))
        moving = np.arange(len(cell))
        for splits in self.levels:
            moving = moving[self.upper[cell[moving]] != LEAF]
            current = cell[moving]
            is_high = splits.is_high(X, members[moving], self.slot[current])
            cell[moving] = self.upper[current] + ~is_high
        return cell.reshape(self.n_roots, len(X))

    def scores(self) -> np.ndarray:
        """Return each cell's mid-rank among the training rows, less the share of negatives."""
        size = self.mass.sum(axis=0)
        below = np.zeros(len(size))
        for cells in self._splits_by_depth():
            upper = self.upper[cells]
            below[upper], below[upper + 1] = below[cells] + size[upper + 1], below[cells]
        return (below + size / 2 - self.mass[0, self.root]) / size[self.root]

    def gains(self, mass: np.ndarray) -> np.ndarray:
        """Return what each cell's split adds to the AUC of rows with these masses."""
        alpha, beta = mass / mass[:, self.root]
        gain = (alpha * beta[self.upper] - beta * alpha[self.upper]) / 2
        return np.where(self.upper == LEAF, 0, gain)

    def mass_of(self, X: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the weight of each class in each cell, for other rows."""
        (leaves,) = self.apply(X)
        return self._subtree_sums(_class_mass(leaves, is_positive, weights, len(self.upper)))

    def pruning_alphas(self) -> np.ndarray:
        """Return the penalty per leaf at which weakest-link pruning removes each cell's split."""
        gains, is_split = self.gains(self.mass), self.upper != LEAF
        alphas, alpha = np.zeros(len(gains)), 0.0
        while is_split[0]:
            gain, n_splits = self._subtree_sums(np.array([gains * is_split, is_split]))
            strength = np.where(is_split, gain / np.maximum(n_splits, 1), np.inf)
            alpha = max(alpha, strength.min())
            remaining = self._reachable(is_split & (strength > alpha + _TOLERANCE))
            alphas[is_split & ~remaining] = alpha
            is_split = remaining
        return alphas

    def pruned(self, alpha: float) -> Self:
        """Return the smallest subtree that maximises AUC less ``alpha`` for each leaf."""
        return replace(self, upper=np.where(self.pruning_alphas() > alpha, self.upper, LEAF))

    def importances(self, n_columns: int) -> np.ndarray:
        """Return the squared AUC gains of the splits, summed by column."""
        squared_gains = self.gains(self.mass) ** 2
        importances = np.zeros(n_columns)
        for depth, splits in enumerate(self.levels):
            cells = (self.depth == depth) & (self.slot != LEAF)
            importances += splits.importances(squared_gains[cells], n_columns)
        return importances

    def rules(self, names: Sequence[str], has_missing: np.ndarray) -> Iterator[str]:
        """Yield the lines of the tree as nested conditions, the best leaf first."""
        scores = self.scores()

        def lines(cell: int) -> Iterator[str]:
            indent, upper = "    " * self.depth[cell], self.upper[cell]
            if upper == LEAF:
                negative, positive = self.mass[:, cell]
                counts = f"{positive:g} positive, {negative:g} negative"
                yield f"{indent}score {scores[cell]:+.3f} ({counts})"
                return
            conditions = self.levels[self.depth[cell]].describe(self.slot[cell], names, has_missing)
            yield f"{indent}if " + f"\n{indent}or ".join(conditions) + ":"
            yield from lines(upper)
            yield f"{indent}else:"
            yield from lines(upper + 1)

        return lines(0)

    def _splits_by_depth(self) -> list[np.ndarray]:
        cells = self.split_cells
        return [cells[self.depth[cells] == depth] for depth in range(len(self.levels))]

    def _subtree_sums(self, values: np.ndarray) -> np.ndarray:
        sums = values.astype(float)
        for cells in reversed(self._splits_by_depth()):
            sums[:, cells] += sums[:, self.upper[cells]] + sums[:, self.upper[cells] + 1]
        return sums

    def _reachable(self, is_split: np.ndarray) -> np.ndarray:
        """Keep the splits whose ancestors are all kept."""
        is_split = is_split.copy()
        for cells in self._splits_by_depth():
            upper = self.upper[cells[~is_split[cells]]]
            is_split[upper] = is_split[upper + 1] = False
        return is_split


def grow_tree(
    leaf_rank: BinnedLeafRank | ClassifierLeafRank,
    is_positive: np.ndarray,
    root_weights: np.ndarray,
    max_depth: int,
) -> RankingTree:
    """Run TreeRank a whole depth at a time, from one root for each line of row weights."""
    cell, members = np.nonzero(root_weights)
    is_positive, weights = is_positive[members], root_weights[cell, members].astype(float)
    n_cells = len(root_weights)
    mass = _class_mass(cell, is_positive, weights, n_cells)
    levels, uppers, slots, roots, masses = [], [], [], [np.arange(n_cells)], [mass]

    for _ in range(max_depth):
        is_open = (mass.min(axis=0) > 0) & (mass.sum(axis=0) >= 2 * leaf_rank.min_leaf)
        if not is_open.any():
            break
        slot = np.where(is_open, np.cumsum(is_open) - 1, LEAF)
        kept = is_open[cell]
        members, is_positive, weights = members[kept], is_positive[kept], weights[kept]
        cell, mass = slot[cell[kept]], mass[:, is_open]
        splits, is_high = leaf_rank.split(members, is_positive, weights, cell, mass)

        part = 2 * cell + ~is_high
        part_mass = _class_mass(part, is_positive, weights, 2 * mass.shape[1])
        negative_share, positive_share = part_mass[:, ::2] / mass
        is_split = positive_share > negative_share + _TOLERANCE
        upper = np.full(len(slot), LEAF)
        upper[np.flatnonzero(is_open)[is_split]] = n_cells + 2 * np.arange(is_split.sum())

        is_new, kept = np.repeat(is_split, 2), is_split[cell]
        members, is_positive, weights = members[kept], is_positive[kept], weights[kept]
        cell, mass = (np.cumsum(is_new) - 1)[part[kept]], part_mass[:, is_new]
        n_cells += mass.shape[1]
        levels.append(splits)
        uppers.append(upper)
        slots.append(slot)
        roots.append(np.repeat(roots[-1][upper != LEAF], 2))
        masses.append(mass)

    last = np.full(mass.shape[1], LEAF)
    return RankingTree(
        levels=levels,
        upper=np.concatenate([*uppers, last]),
        depth=np.repeat(np.arange(len(masses)), [level.shape[1] for level in masses]),
        slot=np.concatenate([*slots, last]),
        root=np.concatenate(roots),
        mass=np.concatenate(masses, axis=1),
    )


def _class_mass(
    cell: np.ndarray, is_positive: np.ndarray, weights: np.ndarray, n_cells: int
) -> np.ndarray:
    return np.bincount(cell + n_cells * is_positive, weights, 2 * n_cells).reshape(2, n_cells)
