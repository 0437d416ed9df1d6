"""Sum each view's features over the units, in one pass through the table."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from skhomog._views._pool import Pool
from skhomog._views._units import Units
from skhomog._views._view import View

CHUNK_ROWS = 2048
# No single unit can take a z beyond this, or chance on rare features would drown the others.
_MAX_Z_OF_ONE = 2.5


@dataclass
class Summary:
    """All that testing and learning need to know of one view."""

    view: View
    standardised: np.ndarray  # centred sums, a line per unit, over ``scale``
    scale: np.ndarray  # the null standard deviation of the positive sample's sum
    spare: np.ndarray  # what the spare rows add to z
    centre: np.ndarray  # the features of the mean row

    def differences(self, labels: np.ndarray) -> np.ndarray:
        """Return the z of each feature under each column of labels."""
        z = self.standardised.T @ labels
        z += self.spare[:, None]
        return z


def summarise(pool: Pool, views: list[View], units: Units, n_jobs: int | None) -> list[Summary]:
    """Return a summary of each view."""
    unit_size = units.rows.shape[1]

    def sum_lines(lines: np.ndarray) -> list[np.ndarray]:
        mapped = pool[lines.ravel()]
        return [view.sums(mapped, lines.shape[1]) for view in views]

    def sum_chunks(chunks: Iterator[np.ndarray]) -> Iterator[list[np.ndarray]]:
        # Without a preference of our own, a caller's prefer="processes" clashes with the need.
        parallel = Parallel(n_jobs, prefer="threads", require="sharedmem", return_as="generator")
        return parallel(delayed(sum_lines)(np.atleast_2d(chunk)) for chunk in chunks)

    def total(rows: np.ndarray) -> list:
        totals: list = [0.0] * len(views)
        for sums in sum_chunks(chunks_of(rows, CHUNK_ROWS)):
            totals = [old + new[0].astype(float) for old, new in zip(totals, sums, strict=True)]
        return totals

    by_view = zip(*sum_chunks(chunks_of(units.rows, -(-CHUNK_ROWS // unit_size))), strict=True)
    spares = zip(total(units.spare_negative), total(units.spare_positive), strict=True)
    return [
        _standardise(view, np.concatenate(parts), *spare, units)
        for view, parts, spare in zip(views, by_view, spares, strict=True)
    ]


def chunks_of(lines: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Yield consecutive slices, small enough for their features to stay in cache."""
    return (lines[start : start + size] for start in range(0, len(lines), size))


def _standardise(
    view: View,
    sums: np.ndarray,
    spare_negative: np.ndarray,
    spare_positive: np.ndarray,
    units: Units,
) -> Summary:
    """Standardise with quantities that no permutation of the units changes."""
    n_units, unit_size = units.rows.shape
    n_positive = np.count_nonzero(units.positive)
    mean = sums.mean(axis=0, dtype=float)
    n_rows = units.rows.size + len(units.spare_negative) + len(units.spare_positive)
    centre = (n_units * mean + spare_negative + spare_positive) / n_rows
    spare = n_positive * (mean - unit_size * centre)
    spare += spare_positive - len(units.spare_positive) * centre

    sums -= mean.astype(np.float32)
    peak = np.maximum(sums.max(axis=0), -sums.min(axis=0))
    variance = n_positive * (n_units - n_positive) / n_units**2 * np.einsum("ij,ij->j", sums, sums)
    scale = np.sqrt(variance + (peak**2 + spare**2) / _MAX_Z_OF_ONE**2)
    scale[peak <= 1e-5 * (np.abs(mean) + 0.1)] = np.inf  # constant, but for round-off
    sums /= scale.astype(np.float32)
    return Summary(view, sums, scale, (spare / scale).astype(np.float32), centre)
