"""Sum each feature map's features over the units, in one pass through the table.

The units are what a test permutes. *Spare* rows fill no unit, so they keep their labels and add the
same amount to every labelling's sums.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from skhomog._data import array_rows
from skhomog._design import Permuted, Units
from skhomog._features._base import FeatureMap, add_runs
from skhomog._features._coordinates import Coordinates, Pool
from skhomog._utils import map_in_threads

# Rows are mapped so many at a time: few enough for their features to stay in cache, and enough that
# NumPy's cost per call is small.
CHUNK_ROWS = 2048
# Unbinned rows need only a total, so one thread's task takes many chunks of them and returns a
# single line.
_SPARE_ROWS = 16 * CHUNK_ROWS


@dataclass
class FeatureSums:
    """All that testing and learning need to know of one feature map."""

    feature_map: FeatureMap
    standardised: np.ndarray  # aligned sums, a line per unit, divided by ``scales[0]``
    scales: np.ndarray  # the null standard deviation under each contrast
    unbinned: np.ndarray  # what the unbinned rows add to z under each contrast
    centre: np.ndarray | None = None  # the features of the mean row, if units are of one size

    def differences(self, labels: np.ndarray, contrast: int = 0) -> np.ndarray:
        """Return the z of each feature under each column of one contrast's labels."""
        z = self.standardised.T @ labels
        if contrast:
            first, own = np.nan_to_num(self.scales[[0, contrast]], posinf=1)
            z *= (first / own).astype(np.float32)[:, None]
        if self.unbinned.any():
            z += self.unbinned[contrast, :, None]
        return z

    def take(self, places: np.ndarray) -> Self:
        """Return the sums of a random part of the units of two samples, and of no unbinned row."""
        factor = np.float32(np.sqrt(len(self.standardised) / len(places)))
        standardised = array_rows(self.standardised, places)
        standardised *= factor
        return replace(
            self, standardised=standardised, scales=self.scales / factor, unbinned=0 * self.unbinned
        )


class SummedTable(NamedTuple):
    """All the rows of some plain samples, with each feature map's sums over their units."""

    pool: Pool
    units: Permuted
    all_sums: list[FeatureSums]


def add_up(
    read: Callable[[np.ndarray], Coordinates],
    feature_maps: list[FeatureMap],
    all_lines: list[np.ndarray],
    coefficients: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
    """Yield the lines of ``all_lines`` a chunk at a time, with each feature map's sums over them.

    A line lists the row numbers of one unit. ``coefficients``, if given, multiply each row's
    features.
    """

    def sum_lines(lines: np.ndarray) -> list[np.ndarray]:
        if lines.shape[1] > CHUNK_ROWS:
            first, *others = (piece.T for piece in chunks_of(lines.T, CHUNK_ROWS))
            totals = [x.astype(float) for x in sum_lines(first)]
            for piece in others:
                totals = list(map(np.add, totals, sum_lines(piece)))
            return [x.astype(np.float32) for x in totals]
        mapped = read(lines.ravel())
        if coefficients is None:
            return [feature_map.sums(mapped, lines.shape[1]) for feature_map in feature_maps]
        factors = coefficients[lines.ravel(), None].astype(np.float32)
        return [
            add_runs(factors * feature_map.features(mapped), lines.shape[1])
            for feature_map in feature_maps
        ]

    chunks = [x for lines in all_lines for x in chunks_of(lines, -(-CHUNK_ROWS // lines.shape[1]))]
    return zip(chunks, map_in_threads(sum_lines, chunks, n_jobs), strict=True)


def sum_features(
    pool: Pool, feature_maps: list[FeatureMap], units: Units, n_jobs: int | None
) -> list[FeatureSums]:
    """Return the sums of each feature map."""
    if not len(units):
        return []

    def sums_of(lines: list[np.ndarray]) -> list[np.ndarray]:
        pieces = add_up(pool.__getitem__, feature_maps, lines, units.coefficients, n_jobs)
        chunks = (sums for _, sums in pieces)
        return [x[0] if len(x) == 1 else np.concatenate(x) for x in zip(*chunks, strict=True)]

    def total(rows: np.ndarray) -> list:
        if not len(rows):
            return [0.0] * len(feature_maps)
        pieces = [piece[None] for piece in chunks_of(rows, _SPARE_ROWS)]
        return [x.sum(axis=0, dtype=float) for x in sums_of(pieces)]

    by_map, unbinned = sums_of(units.members), list(map(total, units.unbinned))
    return [
        standardise_sums(feature_map, sums, [own[place] for own in unbinned], units, pool)
        for place, (feature_map, sums) in enumerate(zip(feature_maps, by_map, strict=True))
    ]


def standardise_sums(
    feature_map: FeatureMap, sums: np.ndarray, unbinned_totals: list[Any], units: Units, pool: Pool
) -> FeatureSums:
    """Standardise one map's sums over the units, beside each sample's total of unbinned rows."""
    scaling = units.standardise(
        sums, lambda: (feature_map.features(pool.reference), pool.reference_rows), unbinned_totals
    )
    return FeatureSums(feature_map, sums, *scaling)


def chunks_of(lines: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Yield consecutive slices, small enough for their features to stay in cache."""
    return (lines[start : start + size] for start in range(0, len(lines), size))
