"""Sum each view's features over the units, in one pass through the table."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from skhomog._design import MAX_Z_OF_ONE, Permuted, Signed, Units
from skhomog._views._pool import Pool
from skhomog._views._view import View

CHUNK_ROWS = 2048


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


def sum_views(pool: Pool, views: list[View], units: Units, n_jobs: int | None) -> list[ViewSums]:
    """Return the sums of each view."""
    if not len(units):
        return []

    def sum_lines(lines: np.ndarray) -> list[np.ndarray]:
        if lines.shape[1] > CHUNK_ROWS:
            totals = sum_lines(lines[:, :CHUNK_ROWS])
            for piece in chunks_of(lines.T[CHUNK_ROWS:], CHUNK_ROWS):
                totals = [x + new for x, new in zip(totals, sum_lines(piece.T), strict=True)]
            return totals
        mapped = pool[lines.ravel()]
        if not isinstance(units, Signed):
            return [view.sums(mapped, lines.shape[1]) for view in views]
        factors = units.coefficients[lines][:, None].astype(np.float32)
        return [(factors @ x.features(mapped).reshape(*lines.shape, -1))[:, 0] for x in views]

    def sum_chunks(chunks: Iterator[np.ndarray]) -> Iterator[list[np.ndarray]]:
        # Without a preference of our own, a caller's prefer="processes" clashes with the need.
        parallel = Parallel(n_jobs, prefer="threads", require="sharedmem", return_as="generator")
        return parallel(delayed(sum_lines)(np.atleast_2d(chunk)) for chunk in chunks)

    def total(rows: np.ndarray) -> list:
        totals: list = [0.0] * len(views)
        for sums in sum_chunks(chunks_of(rows, CHUNK_ROWS)) if len(rows) else ():
            totals = [old + new[0].astype(float) for old, new in zip(totals, sums, strict=True)]
        return totals

    chunks = (
        x for lines in units.lines for x in chunks_of(lines, -(-CHUNK_ROWS // lines.shape[1]))
    )
    by_view = zip(views, map(np.concatenate, zip(*sum_chunks(chunks), strict=True)), strict=True)
    if isinstance(units, Permuted) and units.spares:
        spares = zip(*map(total, units.spares), strict=True)
        return [_with_spares(*each, x, units) for each, x in zip(by_view, spares, strict=True)]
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


def _with_spares(view: View, sums: np.ndarray, totals: tuple, units: Permuted) -> ViewSums:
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
    scales = np.hypot(units.align(sums), spares / MAX_Z_OF_ONE)
    sums /= scales[0].astype(np.float32)
    return ViewSums(view, sums, scales, (spares / scales).astype(np.float32), centre)
