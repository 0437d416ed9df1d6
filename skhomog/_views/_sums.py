"""Sum each view's features over the units, in one pass through the table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from skhomog._design import MAX_Z_OF_ONE, Permuted, Signed, Units
from skhomog._threads import map_in_threads
from skhomog._views._coordinates import Coordinates
from skhomog._views._pool import Pool
from skhomog._views._view import View, add_runs

CHUNK_ROWS = 2048
_SPARE_ROWS = 16 * CHUNK_ROWS  # in one thread's task


@dataclass
class ViewSums:
    """All that testing and learning need to know of one view."""

    view: View
    standardised: np.ndarray  # aligned sums, a line per unit, over the first line of ``scales``
    scales: np.ndarray  # the null standard deviation under each contrast
    spares: np.ndarray  # what the spare rows add to z under each contrast
    centre: np.ndarray | None = None  # the features of the mean row, if units are of one size

    def differences(self, labels: np.ndarray, contrast: int = 0) -> np.ndarray:
        """Return the z of each feature under each column of one contrast's labels."""
        z = self.standardised.T @ labels
        if contrast:
            first, own = np.nan_to_num(self.scales[[0, contrast]], posinf=1)
            z *= (first / own).astype(np.float32)[:, None]
        if self.spares.any():
            z += self.spares[contrast, :, None]
        return z


def add_up(
    read: Callable[[np.ndarray], Coordinates],
    views: list[View],
    all_lines: list[np.ndarray],
    coefficients: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
    """Yield some lines of row numbers at a time, with each view's sum over each line."""

    def sum_lines(lines: np.ndarray) -> list[np.ndarray]:
        if lines.shape[1] > CHUNK_ROWS:
            first, *others = (piece.T for piece in chunks_of(lines.T, CHUNK_ROWS))
            totals = [x.astype(float) for x in sum_lines(first)]
            for piece in others:
                totals = list(map(np.add, totals, sum_lines(piece)))
            return [x.astype(np.float32) for x in totals]
        mapped = read(lines.ravel())
        if coefficients is None:
            return [view.sums(mapped, lines.shape[1]) for view in views]
        factors = coefficients[lines.ravel(), None].astype(np.float32)
        return [add_runs(factors * view.features(mapped), lines.shape[1]) for view in views]

    chunks = [x for lines in all_lines for x in chunks_of(lines, -(-CHUNK_ROWS // lines.shape[1]))]
    return zip(chunks, map_in_threads(sum_lines, chunks, n_jobs), strict=True)


def sum_views(pool: Pool, views: list[View], units: Units, n_jobs: int | None) -> list[ViewSums]:
    """Return the sums of each view."""
    if not len(units):
        return []

    def sums_of(lines: list[np.ndarray]) -> list[np.ndarray]:
        coefficients = units.coefficients if isinstance(units, Signed) else None
        chunks = (sums for _, sums in add_up(pool.__getitem__, views, lines, coefficients, n_jobs))
        return [x[0] if len(x) == 1 else np.concatenate(x) for x in zip(*chunks, strict=True)]

    def total(rows: np.ndarray) -> list:
        if not len(rows):
            return [0.0] * len(views)
        pieces = [piece[None] for piece in chunks_of(rows, _SPARE_ROWS)]
        return [x.sum(axis=0, dtype=float) for x in sums_of(pieces)]

    by_view = zip(views, sums_of(units.lines), strict=True)
    if isinstance(units, Permuted) and units.spares:
        spares = zip(*map(total, units.spares), strict=True)
        return [with_spares(*each, x, units) for each, x in zip(by_view, spares, strict=True)]
    return [_aligned(view, sums, units, pool) for view, sums in by_view]


def chunks_of(lines: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Yield consecutive slices, small enough for their features to stay in cache."""
    return (lines[start : start + size] for start in range(0, len(lines), size))


def _aligned(view: View, sums: np.ndarray, units: Units, pool: Pool) -> ViewSums:
    if isinstance(units, Signed):
        scales = units.align(sums, view.features(pool.reference), pool.reference_rows)
    else:
        assert isinstance(units, Permuted)
        scales = units.align(sums)
    sums /= scales[0].astype(np.float32)
    return ViewSums(view, sums, scales, np.zeros(scales.shape, dtype=np.float32))


def with_spares(view: View, sums: np.ndarray, totals: tuple, units: Permuted) -> ViewSums:
    """Standardise equal units of one stratum, beside each sample's ``totals`` of spare rows."""
    n_units, unit_size = units.lines[0].shape
    mean = sums.mean(axis=0, dtype=float)
    centre = (n_units * mean + sum(totals)) / (n_units * unit_size + sum(map(len, units.spares)))
    spares = np.array(
        [
            units.counts[0, k] * (mean - unit_size * centre)
            + (totals[k] - len(units.spares[k]) * centre)
            for k in units.contrasted
        ]
    )
    scales = np.hypot(units.align(sums, mean), spares / MAX_Z_OF_ONE)
    sums /= scales[0].astype(np.float32)
    return ViewSums(view, sums, scales, (spares / scales).astype(np.float32), centre)
