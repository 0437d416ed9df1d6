"""Choose the views of a table, from its size, its types and its pooled rows alone."""

from collections.abc import Iterator

import numpy as np

from skhomog._tables import RARE
from skhomog._views import _choices as choices
from skhomog._views._choices import COMMON_LEVELS, LIMITS
from skhomog._views._coordinates import Coordinates
from skhomog._views._discrete import Levels, Repeats
from skhomog._views._linear import Curves, Partials, Radius, Residuals, Whitened
from skhomog._views._local import Bumps, Neighbourhoods, distance_form
from skhomog._views._marginal import Extremes, Location, Shape, Side, Spread, Tails, Values
from skhomog._views._pool import Pool
from skhomog._views._products import CurvedPairs, FactorPairs, Pairs, Triples, WavePairs
from skhomog._views._traits import measure_traits
from skhomog._views._view import View
from skhomog._views._words import Topics, Words

_MIN_RANGE = 0.01  # of a coordinate that varies by more than round-off


def build_views(
    pool: Pool, rng: np.random.Generator, matches: np.ndarray | None = None
) -> list[View]:
    """Return the views that the table has the rows and columns for, and that it can afford.

    Rows with one number in ``matches`` are compared with each other, as a pair's are.
    """
    views = _choose_views(pool, rng, matches)
    traits = measure_traits(pool, views)
    for view in views:
        view.traits = tuple(traits)
    return views


def _choose_views(pool: Pool, rng: np.random.Generator, matches: np.ndarray | None) -> list[View]:
    words = list(_word_views(pool))
    if not pool.coordinates.n_coordinates:
        return words
    n_rows = len(pool.table)
    graded = np.flatnonzero(pool.coordinates.is_graded)
    differences = None if matches is None else pool.differences(matches, rng)
    return [
        *_marginal_views(graded, n_rows),
        *([] if differences is None else [Values(is_tested=True)]),
        *_discrete_views(pool),
        *_linear_views(pool.reference, graded, n_rows, differences),
        *_product_views(pool.reference, graded, rng),
        *_local_views(pool.reference, n_rows),
        *words,
    ]


def _word_views(pool: Pool) -> Iterator[View]:
    for column, words in enumerate(pool.table.words):
        if pool.reference.table.words[column].nnz:
            yield Words(column, words, pool.reference, share=1 / len(pool.table.words))
            yield Topics(column, words, pool.reference, share=1 / len(pool.table.words))


def _marginal_views(graded: np.ndarray, n_rows: int) -> Iterator[View]:
    yield Location()
    if len(graded):
        yield Spread(graded)
    if 0 < len(graded) <= LIMITS.detail_width:
        yield Side(graded)
        yield Tails(graded, n_rows)
        yield Extremes(graded)
        yield Shape(graded, int(np.clip(LIMITS.waves // len(graded), *choices.WAVES)))


def _discrete_views(pool: Pool) -> Iterator[View]:
    X, categorical = pool.table.values, pool.table.categorical
    may_repeat = categorical.copy()
    may_repeat[pool.coordinates.tied_columns] = X.shape[1] <= LIMITS.detail_width
    repeated = {}
    for column in np.flatnonzero(may_repeat).tolist():
        values, counts = np.unique(X[:, column], return_counts=True, equal_nan=True)
        # Each row of the rare level had a value of its own.
        is_rare = categorical[column] & (values == RARE)
        repeats = (counts > 1) & ~np.isnan(values) & ~is_rare
        if len(values) + (counts[is_rare] - 1).sum() > COMMON_LEVELS and repeats.any():
            repeated[column] = values[repeats], counts[repeats]
    if repeated:
        yield Repeats(repeated)
    labelled = [column for column in repeated if categorical[column]]
    for column in labelled:
        n_levels = min(
            len(repeated[column][0]) + 1, max(LIMITS.levels // len(labelled), choices.MIN_LEVELS)
        )
        yield Levels(column, n_levels, share=1 / len(labelled))


def _linear_views(
    reference: Coordinates, graded: np.ndarray, n_rows: int, differences: Coordinates | None
) -> Iterator[View]:
    n_reference, n_coordinates = reference.normal.shape
    scales = ("normal", "scaled") if n_coordinates <= LIMITS.square_width else ("normal",)
    has_curves = n_coordinates <= LIMITS.curve_width and differences is None
    if has_curves and _count_varying(reference.normal):
        yield Curves(reference, graded)
    for scale in scales:
        if _count_varying(getattr(reference, scale)) < 2:
            continue
        whitened = Whitened(reference, scale, n_rows)
        if differences is None:
            yield whitened
        elif np.ptp(getattr(differences, scale), axis=0).max() > _MIN_RANGE:
            yield Whitened(differences, scale, len(differences.table), is_of_differences=True)
        if scale == "normal":
            yield FactorPairs(reference, whitened.axes[:, : LIMITS.components])
        if n_coordinates <= min(n_reference / 2, LIMITS.square_width):
            yield (residuals := Residuals(reference, scale))
            yield Partials(residuals)
            if scale == "scaled":
                yield Radius(reference, whitened.axes)


def _count_varying(reference: np.ndarray) -> int:
    """Count the coordinates that vary here, since rare values may all lie in other rows."""
    return int(np.count_nonzero(np.ptp(reference, axis=0) > _MIN_RANGE))


def _product_views(
    reference: Coordinates, graded: np.ndarray, rng: np.random.Generator
) -> Iterator[View]:
    columns = np.arange(reference.normal.shape[1])
    if len(columns) > 1:
        watched = columns
        if len(columns) > LIMITS.pair_width:
            watched = np.sort(rng.permutation(columns)[: LIMITS.drawn_pair_width])
        yield Pairs(reference, watched, LIMITS.pairs)
    if 1 < len(columns) <= LIMITS.curved_pair_width:
        yield CurvedPairs(reference, columns)
    if 2 < len(columns) <= LIMITS.triple_width:
        yield Triples(reference, columns)
    if 1 < len(graded) <= LIMITS.wave_pair_width:
        yield WavePairs(
            graded, int(np.clip(LIMITS.paired_waves // len(graded), *choices.PAIRED_WAVES))
        )


def _local_views(reference: Coordinates, n_rows: int) -> Iterator[View]:
    n_reference, n_coordinates = reference.scaled.shape
    landmarks = reference.scaled[: np.clip(LIMITS.landmark_cells // n_rows, *choices.LANDMARKS)]
    distances = distance_form(landmarks).T @ reference.lifted.T
    distances.sort()
    is_vast = n_coordinates > LIMITS.detail_width
    for n_cells in [choices.VAST_CELLS] if is_vast else choices.CELLS:
        if n_reference >= n_cells:
            yield Neighbourhoods(
                landmarks[: choices.LANDMARKS_PER_CELL * n_cells], distances, n_cells
            )
    if n_reference >= choices.BUMP_CELLS and not is_vast:
        yield Bumps(landmarks[: LIMITS.bumps], distances, choices.BUMP_CELLS)
