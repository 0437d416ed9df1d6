"""Choose the feature maps of a table, from its size, its types and its pooled rows alone."""

from collections.abc import Iterator

import numpy as np

from skhomog._data import RARE
from skhomog._features import _choices as choices
from skhomog._features._base import FeatureMap
from skhomog._features._choices import (
    COMMON_CATEGORIES,
    CROWDED_ROWS,
    FULL_WIDTH,
    LIMITS,
    USUAL_ROWS,
    USUAL_WIDTH,
    TableProperties,
)
from skhomog._features._coordinates import Coordinates, Pool
from skhomog._features._linear import Curves, Kernels, Partials, Radius, Residuals, Whitened
from skhomog._features._local import Bumps, Neighbourhoods, distance_form
from skhomog._features._marginal import (
    Categories,
    Extremes,
    Location,
    Repeats,
    Shape,
    Side,
    Spread,
    Tails,
    Values,
)
from skhomog._features._products import CurvedPairs, FactorPairs, Pairs, Triples, WavePairs
from skhomog._features._statistics import Single, Sparse
from skhomog._features._words import Topics, WordFeatures

# A coordinate has a spread of about 1, so a smaller range is taken for round-off, which whitening
# would magnify.
_MIN_RANGE = 0.01


def build_feature_maps(
    pool: Pool, rng: np.random.Generator, matches: np.ndarray | None = None
) -> list[FeatureMap]:
    """Return the feature maps that the table has the rows and columns for, and that it can afford.

    Rows that share a number in ``matches``, such as the two of a pair, are compared with each
    other.
    """
    return _with_properties(pool, _choose_maps(pool, rng, matches))


def build_scan_maps(pool: Pool) -> list[FeatureMap]:
    """Return the few feature maps that a scan can afford, since it compares many pairs of sides."""
    topics = (each for each in _word_maps(pool) if isinstance(each, Topics))
    feature_maps = [*_scan_maps(pool), *topics]
    for each in feature_maps:
        each.statistics = [
            Single(x.name, x.weights) if isinstance(x, Sparse) else x for x in each.statistics
        ]
    return _with_properties(pool, feature_maps)


def _with_properties(pool: Pool, feature_maps: list[FeatureMap]) -> list[FeatureMap]:
    properties = _measure_properties(pool, feature_maps)
    for feature_map in feature_maps:
        feature_map.properties = tuple(properties)
    return feature_maps


def _choose_maps(
    pool: Pool, rng: np.random.Generator, matches: np.ndarray | None
) -> list[FeatureMap]:
    words = list(_word_maps(pool))
    if not pool.coordinates.n_coordinates:
        return words
    n_rows = len(pool.table)
    graded = np.flatnonzero(pool.coordinates.is_graded)
    differences = None if matches is None else pool.differences(matches, rng)
    return [
        *_marginal_maps(graded, n_rows),
        *([] if differences is None else [Values(is_tested=True)]),
        *_discrete_maps(pool),
        *_linear_maps(pool.reference, graded, n_rows, differences),
        *_product_maps(pool.reference, graded, rng),
        *_local_maps(pool.reference, n_rows),
        *(_kernel_maps(pool.reference, n_rows) if differences is None else []),
        *words,
    ]


def _scan_maps(pool: Pool) -> Iterator[FeatureMap]:
    reference, graded = pool.reference, np.flatnonzero(pool.coordinates.is_graded)
    if not pool.coordinates.n_coordinates:
        return
    yield Location()
    yield from _discrete_maps(pool)
    if len(graded):
        yield Spread(graded)
    if (width := pool.coordinates.n_coordinates) <= choices.SCAN_LINEAR_WIDTH:
        yield from _linear_maps(reference, graded, len(pool.table), None)
    elif _count_varying(reference.normal) > 1:
        yield (whitened := Whitened(reference, "normal", len(pool.table)))
        yield FactorPairs(reference, whitened.axes[:, : LIMITS.components])
    if 1 < width <= LIMITS.pair_width:
        yield Pairs(reference, np.arange(width), choices.SCAN_PAIRS)
    if _count_varying(reference.scaled) == 1:  # Ranks alone would blur the edge of a large step.
        yield Whitened(reference, "scaled", len(pool.table))
    if _count_varying(reference.normal):
        yield Kernels(reference, LIMITS.kernels)


def _word_maps(pool: Pool) -> Iterator[FeatureMap]:
    for column, words in enumerate(pool.table.words):
        if pool.reference.table.words[column].nnz:
            yield WordFeatures(column, words, pool.reference, share=1 / len(pool.table.words))
            yield Topics(column, words, pool.reference, share=1 / len(pool.table.words))


def _marginal_maps(graded: np.ndarray, n_rows: int) -> Iterator[FeatureMap]:
    yield Location()
    if len(graded):
        yield Spread(graded)
    if 0 < len(graded) <= LIMITS.detail_width:
        yield Side(graded)
        yield Tails(graded, n_rows)
        yield Extremes(graded)
        yield Shape(graded, int(np.clip(LIMITS.waves // len(graded), *choices.WAVES)))


def _discrete_maps(pool: Pool) -> Iterator[FeatureMap]:
    X, categorical = pool.table.values, pool.table.categorical
    may_repeat = categorical.copy()
    may_repeat[pool.coordinates.tied_columns] = X.shape[1] <= LIMITS.detail_width
    repeated = {}
    for column in np.flatnonzero(may_repeat).tolist():
        values, counts = np.unique(X[:, column], return_counts=True, equal_nan=True)
        # Each row of the rare category had a value of its own.
        is_rare = categorical[column] & (values == RARE)
        repeats = (counts > 1) & ~np.isnan(values) & ~is_rare
        if len(values) + (counts[is_rare] - 1).sum() > COMMON_CATEGORIES and repeats.any():
            repeated[column] = values[repeats], counts[repeats]
    if repeated:
        yield Repeats(repeated)
    categorical_columns = [column for column in repeated if categorical[column]]
    for column in categorical_columns:
        n_categories = min(
            len(repeated[column][0]) + 1,
            max(LIMITS.categories // len(categorical_columns), choices.MIN_CATEGORIES),
        )
        yield Categories(column, n_categories, share=1 / len(categorical_columns))


def _linear_maps(
    reference: Coordinates, graded: np.ndarray, n_rows: int, differences: Coordinates | None
) -> Iterator[FeatureMap]:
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
    """Count the coordinates that vary in the reference rows, which may miss all rare values."""
    return int(np.count_nonzero(np.ptp(reference, axis=0) > _MIN_RANGE))


def _product_maps(
    reference: Coordinates, graded: np.ndarray, rng: np.random.Generator
) -> Iterator[FeatureMap]:
    columns = np.arange(reference.normal.shape[1])
    if len(columns) > 1:
        paired = columns
        if len(columns) > LIMITS.pair_width:
            paired = np.sort(rng.permutation(columns)[: LIMITS.drawn_pair_width])
        yield Pairs(reference, paired, LIMITS.pairs)
    if 1 < len(columns) <= LIMITS.curved_pair_width:
        yield CurvedPairs(reference, columns)
    if 2 < len(columns) <= LIMITS.triple_width:
        yield Triples(reference, columns)
    if 1 < len(graded) <= LIMITS.wave_pair_width:
        yield WavePairs(
            graded, int(np.clip(LIMITS.paired_waves // len(graded), *choices.PAIRED_WAVES))
        )


def _local_maps(reference: Coordinates, n_rows: int) -> Iterator[FeatureMap]:
    n_reference, n_coordinates = reference.scaled.shape
    landmarks = reference.scaled[: np.clip(LIMITS.landmark_cells // n_rows, *choices.LANDMARKS)]
    distances = distance_form(landmarks).T @ reference.lifted.T
    distances.sort()
    is_very_wide = n_coordinates > LIMITS.detail_width
    for n_cells in [choices.WIDE_CELLS] if is_very_wide else choices.CELLS:
        if n_reference >= n_cells:
            yield Neighbourhoods(
                landmarks[: choices.LANDMARKS_PER_CELL * n_cells], distances, n_cells
            )
    if n_reference >= choices.BUMP_CELLS and not is_very_wide:
        yield Bumps(landmarks[: LIMITS.bumps], distances, choices.BUMP_CELLS)


def _kernel_maps(reference: Coordinates, n_rows: int) -> Iterator[FeatureMap]:
    is_affordable = n_rows <= LIMITS.kernel_rows and reference.normal.shape[1] <= LIMITS.curve_width
    if is_affordable and _count_varying(reference.normal):
        yield Kernels(reference, LIMITS.kernels)


def _measure_properties(pool: Pool, feature_maps: list[FeatureMap]) -> TableProperties:
    """Measure the properties of the pooled rows on which the prior weights depend."""
    width, n_reference = max(pool.coordinates.n_coordinates, 1), len(pool.reference_rows)
    spectra = [
        feature_map.variances for feature_map in feature_maps if isinstance(feature_map, Whitened)
    ]
    narrow = 1 - np.log(width) / np.log(USUAL_WIDTH)
    properties = TableProperties(
        crowded=narrow * np.clip(1 + np.log10(len(pool.table) / CROWDED_ROWS), 0, 1),
        wide=np.log(width / USUAL_WIDTH) / np.log(FULL_WIDTH / USUAL_WIDTH),
        collinear=max((_collinearity(each, n_reference) for each in spectra), default=0),
        flags=1 - pool.coordinates.is_graded.sum() / width,
        short=np.log10(USUAL_ROWS / len(pool.table)),
        tied=pool.coordinates.n_tied / width,
    )
    return TableProperties(*np.clip(properties, 0, 1).tolist())


def _collinearity(variances: np.ndarray, n_rows: int) -> float:
    """Measure how unequal the principal components' variances are, from about 0 up to 1.

    This is one minus the ratio of their geometric to their arithmetic mean, corrected for the
    inequality that sampling alone gives.
    """
    chance = min(len(variances) / n_rows, 1) / 2  # by Marchenko and Pastur's law, to first order
    return float(1 - np.exp(np.log(variances).mean() + chance) / variances.mean())
