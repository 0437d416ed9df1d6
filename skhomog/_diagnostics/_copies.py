"""Notice rows of b that are near copies of rows of a, as a synthetic table's must not be.

A row is a near copy of its nearest row in a if it is far nearer than that row's next neighbour.
Some rows are so by chance, above all in few columns, so a's rows among themselves set the baseline.
"""

from typing import NamedTuple, Self

import numpy as np
from sklearn.neighbors import NearestNeighbors

from skhomog._data import Column, Kind, hash_rows
from skhomog._design import Design
from skhomog._diagnostics._warning import ReportWarning, columns_with
from skhomog._stats import fisher_log_pvalues
from skhomog._utils import ONE_MODEL_AT_A_TIME, shorten

# Of each sample: a quick look, and then enough to notice that a few in a hundred are copied.
_N_QUERIES = (300, 3000)
_MIN_EXCESS_ROWS = 2  # Without so many more copies than chance gives, the costly search is skipped.
_MAX_LISTED = 50_000  # rows of b searched once copies are known. Each is compared with all of a.
_MIN_QUERIES = 8  # rows of each sample. Fewer give no useful baseline, or significant count.
_MAX_COLUMNS = 40  # A copy is close in any subset of the columns, and each one adds to the cost.
_LABELLING = ("id_column", "date_column", "repeated_rows")
# Of the distances. In few columns chance makes many close pairs, and only the closest are evidence.
_MAX_RATIOS = np.array([1 / 3, 1 / 10, 1 / 30])
_MIN_EXCESS_SHARE = 0.005  # of b. A smaller excess is too slight to warn of, even if significant.
_LEVEL = 0.003  # at each of the three ratios, so that false warnings stay under 1%
_CATEGORY_DIMENSIONS = 3  # Random points in so many are seldom close by chance.
_MAX_Z = 10  # standard deviations. Clipping keeps infinite and wild values from ruling a distance.
_MEDIAN_ROWS = 5000  # The centre only places the clipping and the blanks, so it may be rough.
_BLANK_Z = 2.5  # Blanks lie outside the bulk, so that they match each other and few values.
_MAX_TREE_DIMENSIONS = 6  # In more, a k-d tree visits most of its leaves.
_N_NAMED = 8  # More rows would crowd the message, and to_dict() lists them all.


class NearCopies(NamedTuple):
    """The positions of b's rows that are near copies of a's, the closest first."""

    rows: np.ndarray
    n_searched: int
    n_by_chance: float

    def warning(self, labels: np.ndarray, a: str, b: str) -> ReportWarning:
        """Word the finding, given each pooled row's label and the samples' names."""
        named = ", ".join(map(shorten, labels[self.rows[:_N_NAMED]]))
        message = (
            f"{b} nearly copies {a}: of {self.n_searched:,} of its rows, {len(self.rows):,} lie "
            f"far closer to a row of {a} than {a}'s other rows do, where chance gives about "
            f"{self.n_by_chance:.0f}. The closest are rows {named} of {b}, and to_dict() lists all "
            "as near_copies. A synthetic table like that gives its source away. If they are the "
            "same records, pass their ids as groups."
        )
        return ReportWarning("near_copies", (), message)


def find_near_copies(
    columns: list[Column],
    design: Design,
    diagnostics: list[ReportWarning],
    rng: np.random.Generator,
) -> NearCopies | None:
    """Find b's near copies of a's rows, ignoring ids and dates, if chance cannot explain them."""
    labels = set(columns_with(diagnostics, _LABELLING))
    a, b = (np.flatnonzero(side) for side in (~design.is_b, design.is_b))
    # Noise on whole numbers separates the samples too, and is no label.
    separating = columns_with(diagnostics, ["separating_column"])
    labels |= {x.name for x in columns if x.name in separating and not _overlaps(x, a, b)}
    columns = [x for x in columns if x.name not in labels and x.kind is not Kind.AMBIGUOUS]
    if not columns or design.has_paired_subjects or min(len(a), len(b)) < _MIN_QUERIES:
        return None
    chosen = [columns[j] for j in rng.permutation(len(columns))[:_MAX_COLUMNS]]
    points = np.hstack([_coordinates(column, rng) for column in chosen])
    queries, source = (rng.permutation(a), rng.permutation(b)), _Source.of(points, a)
    for n_queries in _N_QUERIES:
        of_b = _distance_ratios(points, source, queries[1][:n_queries])
        if np.count_nonzero((of_b > 0) & (of_b < _MAX_RATIOS[0])) < _MIN_EXCESS_ROWS:
            return None
        ratios = _distance_ratios(points, source, queries[0][:n_queries]), of_b
        n_a, n_b = map(len, ratios)
        in_a, in_b = (np.sum(x < _MAX_RATIOS[:, None], axis=1) for x in ratios)
        # Rows may recur by nature, in a too. Exact copies alone are reported elsewhere.
        excess = np.minimum(in_b - in_a * n_b / n_a, in_b - np.sum(ratios[1] == 0))
        if excess.max() < _MIN_EXCESS_ROWS:
            return None
    sizes = np.full((2, len(in_a)), [[n_b], [n_a + n_b]])
    log_pvalues = np.where(
        excess >= _MIN_EXCESS_SHARE * n_b, fisher_log_pvalues(in_b, in_a + in_b, *sizes), 0
    )
    if log_pvalues[best := log_pvalues.argmin()] > np.log(_LEVEL):
        return None
    rows = queries[1][:_MAX_LISTED]
    own = ratios[1] if len(rows) == n_b else _distance_ratios(points, source, rows)
    closest = np.argsort(own, kind="stable")[: np.count_nonzero(own < _MAX_RATIOS[best])]
    return NearCopies(rows[closest], len(rows), in_a[best] * len(rows) / n_a)


def _overlaps(column: Column, a: np.ndarray, b: np.ndarray) -> bool:
    """Tell whether most of b's numbers lie within the range of a's."""
    low, high = np.fmin.reduce(column.values[a]), np.fmax.reduce(column.values[a])
    is_inside = (low <= column.values[b]) & (column.values[b] <= high)
    return column.kind is Kind.NUMBER and bool(is_inside.mean() > 0.5)


def _coordinates(column: Column, rng: np.random.Generator) -> np.ndarray:
    """Return coordinates in which two random rows are about 1 apart."""
    if column.kind is Kind.CATEGORY:
        codes = np.nan_to_num(column.values + 1).astype(int)
        corners = rng.normal(size=(codes.max() + 1, _CATEGORY_DIMENSIONS))
        return (corners / np.sqrt(_CATEGORY_DIMENSIONS)).astype(np.float32)[codes]
    # By the plain deviation, as a generator's noise is scaled. A narrow bulk would magnify it.
    finite = column.values[np.isfinite(column.values)]
    size = np.abs(finite).max(initial=0) or 1
    finite = finite / size if len(finite) else np.zeros(1)
    centre = np.median(finite[:: len(finite) // _MEDIAN_ROWS + 1])
    scores = ((column.values / size - centre) / (finite.std() or 1)).clip(-_MAX_Z, _MAX_Z)
    scores[np.isnan(scores)] = _BLANK_Z
    return scores.astype(np.float32)[:, None]


class _Source(NamedTuple):
    """The rows of a. Equal ones stand as one, or their next neighbour would be at no distance."""

    distinct: np.ndarray
    n_equal: np.ndarray  # for each pooled row, and 0 for those of b

    @classmethod
    def of(cls, points: np.ndarray, a: np.ndarray) -> Self:
        _, firsts, places, counts = np.unique_all(hash_rows(points[a].T.astype(float)))
        n_equal = np.zeros(len(points), dtype=int)
        n_equal[a] = counts[places]
        return cls(np.sort(a[firsts]), n_equal)


def _distance_ratios(points: np.ndarray, source: _Source, queries: np.ndarray) -> np.ndarray:
    """Divide each query's distance from its nearest row of a by that row's from its next.

    A ratio that cannot be under the largest of ``_MAX_RATIOS`` may be given as infinity.
    """
    distinct, n_equal = source
    # A tree takes longer to build than the quick look does to compare every pair.
    has_tree = points.shape[1] <= _MAX_TREE_DIMENSIONS and len(queries) > _N_QUERIES[0]
    # Of three neighbours, one may be the row itself and one the query.
    search = NearestNeighbors(
        n_neighbors=min(3, len(distinct)), algorithm="kd_tree" if has_tree else "brute"
    )

    def neighbours(rows: np.ndarray, asking: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = distinct[search.kneighbors(points[rows], return_distance=False)]
        is_own = (found == rows[:, None]) | (found == asking[:, None])
        found = np.take_along_axis(found, np.argsort(is_own, kind="stable"), axis=1)
        return found[:, 0], np.linalg.norm(points[rows, None] - points[found], axis=2)

    with ONE_MODEL_AT_A_TIME:
        search.fit(points[distinct])
        sources, distances = neighbours(queries, queries)
        near, far = distances[:, 0], np.zeros(len(queries))
        # By the triangle inequality, that row's next is within the sum of the query's nearest two.
        may_be_close = near <= _MAX_RATIOS[0] * distances[:, :2].sum(axis=1)
        if may_be_close.any():
            far[may_be_close] = neighbours(sources[may_be_close], queries[may_be_close])[1][:, 0]
    ratios = np.divide(near, far, np.full(len(near), np.inf), where=far > 0)
    # Of many queries that crowd round one row, as a constant does, only the closest count.
    order = np.lexsort([ratios, sources])
    ranks = np.arange(len(order)) - sources[order].searchsorted(sources[order])
    ratios[order[ranks >= n_equal[sources[order]]]] = np.inf
    ratios[n_equal[queries] > 1] = 0
    return ratios
