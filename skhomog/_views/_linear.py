"""Views that undo the correlation between columns."""

import numpy as np

from skhomog._views._bets import Common, Dense, Sparse
from skhomog._views._coordinates import Coordinates
from skhomog._views._view import View, add_runs, transform

_RIDGE = 0.2  # times the whole variance over the rows: smaller components are mostly noise
# Close together at the ends, where a few rows can make a difference.
_RADIUS_SHARES = (0.005, 0.02, 0.08, 0.3, 0.7, 0.9, 0.96, 0.985, 0.995, 0.999, 1)
_EXACT_VARIANCE = 1e-4  # is added to each column's, or an exact relation would have no inverse
_MIN_STEP_WIDTH = 0.01  # between quantiles of the radius, which coincide on coarse data
_MAX_SQUARED_RESIDUAL = 9  # three standard deviations: farther rows are for the views of outliers
_LOG_OFFSET = 0.05  # keeps the logarithm of an exact fit finite


def principal_axes(reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return axes that give uncorrelated unit scores, and their variances, largest first."""
    centred = (reference - reference.mean(axis=0)).astype(float)
    n, d = centred.shape
    variances, axes = np.linalg.eigh((centred.T @ centred if d <= n else centred @ centred.T) / n)
    kept = np.flatnonzero(variances > max(1e-6 * variances[-1], 1e-9))[::-1]
    variances, axes = variances[kept], axes[:, kept]
    if d > n:
        axes = centred.T.astype(np.float32) @ (axes / np.sqrt(n * variances)).astype(np.float32)
    return np.divide(axes, np.sqrt(variances), dtype=np.float32), variances


class Whitened(View):
    """Principal components. Summing their squares is Hotelling's test, with a ridge."""

    def __init__(self, reference: Coordinates, scale: str, n_rows: int, share: float) -> None:
        self.scale, self.share = scale, share
        self.axes, variances = principal_axes(getattr(reference, scale))
        emphasis = variances / (variances + _RIDGE * variances.sum() / n_rows)
        spans_the_rows = len(variances) >= n_rows - 1
        self.bets = [Dense("whitened", emphasis, emphasis.mean() if spans_the_rows else 0)]

    def features(self, rows: Coordinates) -> np.ndarray:
        return self.sums(rows, 1)

    def sums(self, rows: Coordinates, unit_size: int) -> np.ndarray:
        # Summing first saves most of the work.
        return transform(add_runs(getattr(rows, self.scale), unit_size), self.axes)


class Radius(View):
    """Whether a row's Mahalanobis distance passes each of some quantiles: outliers and inliers."""

    def __init__(self, reference: Coordinates, axes: np.ndarray) -> None:
        self.axes, self.centre = axes, reference.scaled.mean(axis=0)
        self.steps = np.quantile(self._radii(reference), _RADIUS_SHARES).astype(np.float32)
        self.min_width = _MIN_STEP_WIDTH
        self.bets = [Sparse("outlying rows")]

    def features(self, rows: Coordinates) -> np.ndarray:
        widths = np.maximum(np.diff(self.steps), self.min_width)
        return ((self._radii(rows) - self.steps[:-1, None]) / widths[:, None]).clip(0, 1).T

    def _radii(self, rows: Coordinates) -> np.ndarray:
        return np.linalg.norm(transform(rows.scaled - self.centre, self.axes), axis=1)


class Residuals(View):
    """How far each column is from what the others predict, which noise or a bad join changes."""

    def __init__(self, reference: Coordinates, scale: str) -> None:
        self.scale = scale
        values = getattr(reference, scale)
        self.centre = values.mean(axis=0)
        precision = np.linalg.inv(np.cov(values.T) + _EXACT_VARIANCE * np.eye(values.shape[1]))
        self.weights = (precision / np.sqrt(np.diag(precision))).astype(np.float32)
        self.cap, self.log_offset = _MAX_SQUARED_RESIDUAL, _LOG_OFFSET
        self.bets = [Sparse("one residual"), Common("all residuals")]

    def features(self, rows: Coordinates) -> np.ndarray:
        residuals = transform(getattr(rows, self.scale) - self.centre, self.weights)
        squares = np.minimum(residuals**2, self.cap)
        # Exact relations between raw values break by small amounts, which a logarithm shows.
        return np.log(squares + self.log_offset) if self.scale == "scaled" else squares
