"""The built-in LeafRank: a small tree in each cell, whose leaves rich in positives are joined.

The trees of all the cells at one depth grow together, a layer at a time, so the number of NumPy
calls does not grow with the number of cells. Arrays of masses have the class on their first axis,
negative then positive.

References
----------
S. Clémençon, M. Depecker and N. Vayatis (2011), "Adaptive partitioning schemes for bipartite
    ranking", Machine Learning 83.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skhomog._compat import Stored, store_as
from skhomog._stats import mid_ranks
from skhomog.ranking._rows import TrainingRows

_ROWS_PER_CLASS = 10_000  # So many place a few dozen bin edges well, and spare sorting every row.
_BLOCK = 8192  # Rows are binned so many at a time, so that reading them by column stays in cache.

# Histograms are searched this many entries at a time, to stay in the processor's cache.
_SEARCH_BLOCK = 2**15
# Smaller differences between shares are round-off.
_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Bins:
    """Row ``i`` has ``X[i, j] <= edges[j, codes[j, i]]``; NaN has the code ``edges.shape[1]``."""

    codes: np.ndarray
    edges: np.ndarray
    has_missing: bool
    varying_columns: np.ndarray


def bin_columns(rows: TrainingRows, max_bins: int) -> Bins:
    """Bin at quantiles in which both classes weigh the same, so that a rare one is resolved."""
    X = rows.X
    sampled = rows.sample(_ROWS_PER_CLASS)
    weights = sampled.balanced_weights
    cuts = [_cuts(column, weights, max_bins) for column in sampled.X.T]

    n_bins = 1 + max(map(len, cuts))
    edges = np.full((X.shape[1], n_bins), np.inf)
    for column_edges, column_cuts in zip(edges, cuts, strict=True):
        column_edges[: len(column_cuts)] = column_cuts
    codes = np.empty(X.shape[::-1], dtype=np.min_scalar_type(n_bins))
    for start in range(0, len(X), _BLOCK):
        block = slice(start, start + _BLOCK)
        for j, column in enumerate(X[block].T):
            # NaN sorts after the last edge, which is infinite.
            codes[j, block] = np.searchsorted(edges[j], column)
    lowest, highest = codes.min(axis=1), codes.max(axis=1)
    return Bins(codes, edges, bool((highest == n_bins).any()), np.flatnonzero(lowest < highest))


def midpoints(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Return thresholds with ``lower <= threshold < upper``, even between adjacent floats."""
    middle = lower / 2 + upper / 2
    return np.where(middle < upper, middle, lower)


def _cuts(column: np.ndarray, weights: np.ndarray, max_bins: int) -> np.ndarray:
    is_present = ~np.isnan(column)
    values, inverse = np.unique(column[is_present], return_inverse=True)
    cuts = midpoints(values[:-1], values[1:])
    if len(values) <= max_bins:
        return cuts
    mass = np.bincount(inverse, weights[is_present])
    quantile = mid_ranks(mass) / mass.sum()
    return cuts[np.diff(np.floor(quantile * max_bins)) > 0]


@store_as("Layer")
class Layer(NamedTuple):
    """One cut per node. A row moves to ``child``, or to ``child + 1`` if it is above the cut.

    A node that is not cut has an infinite threshold, sends NaN below, and has one child.
    """

    column: np.ndarray
    threshold: np.ndarray
    missing_above: np.ndarray
    child: np.ndarray
    improvement: np.ndarray


@dataclass(frozen=True)
class BinnedSplits(Stored, stored_as="BinnedSplits"):
    """The fitted splits of the cells at one depth; cell ``k`` starts at node ``k``."""

    layers: list[Layer]
    leaf_is_high: np.ndarray

    def is_high(self, X: np.ndarray, members: np.ndarray, cell: np.ndarray) -> np.ndarray:
        """Tell which of the rows ``X[members]`` fall in the upper part of their cell."""
        node, flat, starts = cell, X.ravel(), members * X.shape[1]
        for layer in self.layers:
            values = flat[starts + layer.column[node]]
            is_above = values > layer.threshold[node]
            is_above |= np.isnan(values) & layer.missing_above[node]
            node = layer.child[node] + is_above
        return self.leaf_is_high[node]

    def importances(self, cell_values: np.ndarray, n_columns: int) -> np.ndarray:
        """Share each cell's value among its cuts that matter, by the impurity they removed."""
        cell, credits = np.arange(len(cell_values)), []
        for layer, is_mixed in zip(self.layers, self._mixed_nodes(), strict=True):
            credits.append((cell, layer.column, layer.improvement * is_mixed))
            cell = np.repeat(cell, 1 + (layer.improvement > 0))
        cell, column, credit = map(np.concatenate, zip(*credits, strict=True))
        share = credit / np.maximum(np.bincount(cell, credit)[cell], np.finfo(float).tiny)
        return np.bincount(column, share * cell_values[cell], n_columns)

    def describe(self, cell: int, names: Sequence[str], has_missing: np.ndarray) -> list[str]:
        """Return the conditions, any one of which puts a row in the upper part of a cell."""
        mixed_nodes = self._mixed_nodes()

        def paths(depth: int, node: int, conditions: dict[tuple, str]) -> Iterator[str]:
            if depth == len(self.layers):
                if self.leaf_is_high[node]:
                    yield " and ".join(conditions.values())
                return
            column, threshold, missing_above, child, _ = (a[node] for a in self.layers[depth])
            if not (self.layers[depth].improvement[node] and mixed_nodes[depth][node]):
                yield from paths(depth + 1, child, conditions)
                return
            sides = _conditions(names[column], threshold, missing_above, has_missing[column])
            for side, words in enumerate(sides):
                # A later bound is tighter and replaces the earlier, unless they route NaN too.
                key = (column, side, depth if has_missing[column] else None)
                yield from paths(depth + 1, child + side, {**conditions, key: words})

        return list(paths(0, cell, {}))

    def _mixed_nodes(self) -> list[np.ndarray]:
        """Mark, layer by layer, the nodes that lead to both an upper and a lower leaf."""
        any_high, any_low, mixed = self.leaf_is_high, ~self.leaf_is_high, []
        for layer in reversed(self.layers):
            any_high = np.logical_or.reduceat(any_high, layer.child)
            any_low = np.logical_or.reduceat(any_low, layer.child)
            mixed.append(any_high & any_low)
        return mixed[::-1]


@dataclass(frozen=True)
class BinnedLeafRank:
    """Split cells by trees of ``depth`` layers; each node sees ``n_columns`` random columns."""

    bins: Bins
    depth: int
    min_leaf: float
    n_columns: int
    rng: np.random.Generator

    def split(
        self,
        members: np.ndarray,
        is_positive: np.ndarray,
        weights: np.ndarray,
        cell: np.ndarray,
        cell_mass: np.ndarray,
    ) -> tuple[BinnedSplits, np.ndarray]:
        """Return the splits, and which of the rows fall in the upper part of their cell."""
        missing_code = self.bins.edges.shape[1]
        # Under these weights each class sums to 1 in each cell, all the way down its inner tree.
        node, scale, layers = cell, 1 / cell_mass, []
        for depth in range(self.depth):
            is_last = depth == self.depth - 1
            layer, cut = self._best_cuts(members, node, is_positive, weights, scale, is_last)
            row_codes = self._codes(members, node, layer.column)
            is_above = row_codes > cut[node]
            if self.bins.has_missing:
                is_above &= (row_codes != missing_code) | layer.missing_above[node]
            node = layer.child[node] + is_above
            scale = np.repeat(scale, 1 + (layer.improvement > 0), axis=1)
            layers.append(layer)
        n_leaves = scale.shape[1]
        mass = np.bincount(node + n_leaves * is_positive, weights, 2 * n_leaves)
        negative, positive = mass.reshape(2, n_leaves) * scale
        leaf_is_high = positive > negative + _TOLERANCE
        return BinnedSplits(layers, leaf_is_high), leaf_is_high[node]

    def _codes(self, members: np.ndarray, node: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Return each row's code in its node's column; one column may stand for all nodes."""
        codes = self.bins.codes
        if len(column) == 1:
            return codes[column[0]].take(members)
        return codes.take((column * codes.shape[1]).take(node) + members)

    def _best_cuts(
        self,
        members: np.ndarray,
        node: np.ndarray,
        is_positive: np.ndarray,
        weights: np.ndarray,
        scale: np.ndarray,
        is_last: bool,
    ) -> tuple[Layer, np.ndarray]:
        """Return the next layer, and the highest code that each of its cuts sends below."""
        n_nodes, n_bins = scale.shape[1], self.bins.edges.shape[1]
        columns = self.bins.varying_columns[:, None]
        if self.n_columns < len(columns):
            columns = self.rng.permuted(np.tile(columns, n_nodes), axis=0)[: self.n_columns]
        size = 2 * n_nodes * (n_bins + 1)
        offsets = (node + n_nodes * is_positive) * (n_bins + 1)

        nodes = np.arange(n_nodes)
        best_criterion = np.full(n_nodes, _TOLERANCE)
        column = np.zeros(n_nodes, dtype=np.intp)
        histogram = np.zeros((2, n_nodes, n_bins + 1))
        candidate = np.zeros(n_nodes, dtype=np.intp)
        step = max(1, _SEARCH_BLOCK // size)
        for start in range(0, len(columns), step):
            block = columns[start : start + step]
            codes = (self._codes(members, node, drawn) for drawn in block)
            counts = [np.bincount(offsets + row_codes, weights, size) for row_codes in codes]
            histograms = np.stack([count.reshape(2, n_nodes, -1) for count in counts], axis=2)
            criteria = self._split_criteria(histograms, scale, is_last).reshape(n_nodes, -1)
            best = criteria.argmax(axis=1)
            better = np.flatnonzero(criteria[nodes, best] > best_criterion)
            best_criterion[better] = criteria[better, best[better]]
            in_block, candidate[better] = np.divmod(best[better], criteria.shape[1] // len(block))
            column[better] = np.broadcast_to(block, (len(block), n_nodes))[in_block, better]
            histogram[:, better] = histograms[:, better, in_block]

        is_cut = best_criterion > _TOLERANCE
        missing_below, cut = np.divmod(candidate, n_bins)
        mass = histogram.sum(axis=0)
        running = mass[:, :-1].cumsum(axis=1)
        below, present = running[nodes, cut], running[:, -1]
        # Empty bins above the cut leave a gap: cut in its middle.
        gap_end = (running <= below[:, None]).sum(axis=1) - 1
        cut = np.where(below < present, (cut + gap_end) // 2, n_bins - 1)
        # A node that saw no NaN sends it to its heavier side.
        missing_above = is_cut & np.where(mass[:, -1] > 0, missing_below == 0, 2 * below < present)
        missing_in_lower = np.where(missing_above, 0, histogram[:, :, -1])
        lower = histogram[:, :, :-1].cumsum(axis=2)[:, nodes, cut] + missing_in_lower
        improvement = _gini_decrease(lower * scale, histogram.sum(axis=2) * scale)
        layer = Layer(
            column=column,
            threshold=self.bins.edges[column, cut],
            missing_above=missing_above,
            child=nodes + np.cumsum(is_cut) - is_cut,
            improvement=np.where(is_cut, np.maximum(improvement, _TOLERANCE), 0),
        )
        return layer, cut

    def _split_criteria(
        self, histograms: np.ndarray, scale: np.ndarray, is_last: bool
    ) -> np.ndarray:
        """Rate each cut of each column in each node: with NaN above, then with NaN below."""
        running = histograms.cumsum(axis=3)
        below, total = running[..., :-1], running[..., -1:]
        if self.bins.has_missing:
            below = np.concatenate([below, below + histograms[..., -1:]], axis=3)
        size = below[0] + below[1]
        least = self.min_leaf * (1 - 1e-9)
        is_allowed = (size >= least) & (size <= total[0] + total[1] - least)
        below, total = below * scale[:, :, None, None], total * scale[:, :, None, None]
        # The AUC gain is flat until a cut changes which leaves are joined, so it cannot guide the
        # early layers. It is what the last one maximises.
        return (_auc_gain if is_last else _gini_decrease)(below, total) * is_allowed


def _auc_gain(below: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Return, up to a factor, what a cut adds to the AUC gain of its cell's split."""
    excess, total_excess = below[1] - below[0], total[1] - total[0]
    return np.abs(excess) + np.abs(total_excess - excess) - np.abs(total_excess)


def _gini_decrease(below: np.ndarray, total: np.ndarray) -> np.ndarray:
    size, total_size = below[0] + below[1], total[0] + total[1]
    spread = np.maximum(size * (total_size - size) * total_size, _TOLERANCE**2)
    return (below[1] * total[0] - below[0] * total[1]) ** 2 / spread


def _conditions(name: str, threshold: float, missing_above: bool, has_missing: bool) -> list[str]:
    """Word the two sides of a cut, the lower one first."""
    if np.isinf(threshold):
        return [f"{name} is present", f"{name} is missing"]
    sides = [f"{name} <= {threshold:.6g}", f"{name} > {threshold:.6g}"]
    if has_missing:
        sides[int(missing_above)] = f"({sides[int(missing_above)]} or missing)"
    return sides
