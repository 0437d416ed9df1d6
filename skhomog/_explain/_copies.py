"""Notice rows of b that are near copies of rows of a, as a synthetic table's must not be.

A row is a *twin* of its nearest row in a if it is far nearer than that row's own next neighbour.
Some rows are so by chance, above all in few columns, so a's rows among themselves set the baseline.
"""

import numpy as np
from sklearn.utils import gen_batches

from skhomog._cautions import ReportWarning
from skhomog._design import Design
from skhomog._explain._table import Column
from skhomog._tables import Kind
from skhomog.stats import fisher_log_pvalues, robust_scores

_N_QUERIES = 200  # of each sample: enough to notice that a tenth of b is copied
_MIN_QUERIES = 8
_MAX_COLUMNS = 40
_LABELLING = ("id_column", "date_column", "separating_column", "repeated_rows")
_MAX_RATIO = 1 / 3  # of the distances
_MIN_EXCESS = 0.05
_UNLIKELY = 1e-3
_LEVEL_DIMENSIONS = 3  # Random points in so many are seldom close by chance.
_BATCH_ROWS = 5000


def near_copy_warnings(
    columns: list[Column], design: Design, cautions: list[ReportWarning], rng: np.random.Generator
) -> list[ReportWarning]:
    """Warn if more of b's rows are twins of a's than chance explains, in all but ids and such."""
    labels = {name for each in cautions if each.code in _LABELLING for name in each.columns}
    columns = [column for column in columns if column.name not in labels]
    sides = [np.flatnonzero(side) for side in (~design.is_b, design.is_b)]
    n = min(_N_QUERIES, *map(len, sides))
    if not columns or design.paired_share or design.terms.unit == "block" or n < _MIN_QUERIES:
        return []
    chosen = [columns[j] for j in rng.permutation(len(columns))[:_MAX_COLUMNS]]
    points = np.hstack([_place(column, rng) for column in chosen])
    counts = np.array([_count_twins(points, sides[0], rng.permutation(x)[:n]) for x in sides])
    log_pvalue = fisher_log_pvalues(counts[1:], counts.sum(keepdims=True), *np.c_[[n, 2 * n]])[0]
    if counts[1] - counts[0] < _MIN_EXCESS * n or log_pvalue > np.log(_UNLIKELY):
        return []
    message = (
        f"b nearly copies a: of {n} of its rows, {counts[1]} lie far closer to a row of a than a's "
        f"other rows do, where chance gives about {counts[0]}. A synthetic table like that gives "
        "its source away. If they are the same records, pass their ids as groups."
    )
    return [ReportWarning("near_copies", (), message)]


def _place(column: Column, rng: np.random.Generator) -> np.ndarray:
    """Return coordinates in which two random rows are about 1 apart."""
    if column.kind is Kind.LEVEL:
        codes = np.nan_to_num(column.values + 1).astype(int)
        corners = rng.normal(size=(codes.max() + 1, _LEVEL_DIMENSIONS))
        return (corners / np.sqrt(_LEVEL_DIMENSIONS)).astype(np.float32)[codes]
    return np.nan_to_num(robust_scores(column.values[:, None]), nan=2.5).astype(np.float32)


def _count_twins(points: np.ndarray, a: np.ndarray, queries: np.ndarray) -> int:
    """Count the rows of a that have a twin among the queries. Exact copies are told elsewhere."""
    sources, near = _nearest(points, a, queries, queries)
    _, far = _nearest(points, a, sources, queries)
    is_twin = (near > 0) & (near < _MAX_RATIO * far)
    # Of many queries that crowd round one row, as a constant does, only one counts.
    return len(np.unique(sources[is_twin]))


def _nearest(
    points: np.ndarray, among: np.ndarray, rows: np.ndarray, barred: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's nearest other, but for its ``barred`` one, and how far away that is."""
    own, places = points[rows], np.arange(len(rows))
    least, nearest = np.full(len(rows), np.inf), np.zeros(len(rows), dtype=int)
    for batch in gen_batches(len(among), _BATCH_ROWS):
        others, block = among[batch], points[among[batch]]
        squares = own @ (-2 * block.T)  # but for the row's own square, which changes no order
        squares += np.einsum("ij,ij->i", block, block)
        for skipped in rows, barred:
            where = others.searchsorted(skipped).clip(max=len(others) - 1)
            squares[places[others[where] == skipped], where[others[where] == skipped]] = np.inf
        best = squares.argmin(axis=1)
        is_nearer = squares[places, best] < least
        least[is_nearer], nearest[is_nearer] = (
            squares[places, best][is_nearer],
            others[best][is_nearer],
        )
    return nearest, np.linalg.norm(own - points[nearest], axis=1)
