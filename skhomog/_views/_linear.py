"""Views that undo the correlation between columns."""

import numpy as np

from skhomog._views._bets import Common, Dense, Sparse
from skhomog._views._coordinates import Coordinates
from skhomog._views._view import View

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

    def __init__(self, reference: Coordinates, scale: str, n_rows: int, prior: float) -> None:
        self.scale = scale
        self.axes, variances = principal_axes(getattr(reference, scale))
        emphasis = variances / (variances + 0.2 * variances.sum() / n_rows)
        spans_the_rows = len(variances) >= n_rows - 1
        self.bets = [Dense(prior, emphasis, emphasis.mean() if spans_the_rows else 0)]

    def features(self, rows: Coordinates) -> np.ndarray:
        return getattr(rows, self.scale) @ self.axes


class Radius(View):
    """Whether a row's Mahalanobis distance passes each of some quantiles: outliers and inliers."""

    def __init__(self, reference: Coordinates, axes: np.ndarray) -> None:
        self.axes, self.centre = axes, reference.scaled.mean(axis=0)
        shares = [0.005, 0.02, 0.08, 0.3, 0.7, 0.9, 0.96, 0.985, 0.995, 0.999, 1]
        self.steps = np.quantile(self._radii(reference), shares).astype(np.float32)
        self.min_width = _MIN_STEP_WIDTH
        self.bets = [Sparse(3)]

    def features(self, rows: Coordinates) -> np.ndarray:
        widths = np.maximum(np.diff(self.steps), self.min_width)
        return ((self._radii(rows)[:, None] - self.steps[:-1]) / widths).clip(0, 1)

    def _radii(self, rows: Coordinates) -> np.ndarray:
        return np.linalg.norm((rows.scaled - self.centre) @ self.axes, axis=1)


class Residuals(View):
    """How far each column is from what the others predict, which noise or a bad join changes."""

    def __init__(self, reference: Coordinates, scale: str) -> None:
        self.scale = scale
        values = getattr(reference, scale)
        self.centre = values.mean(axis=0)
        precision = np.linalg.inv(np.cov(values.T) + 1e-4 * np.eye(values.shape[1]))
        self.weights = (precision / np.sqrt(np.diag(precision))).astype(np.float32)
        self.cap, self.log_offset = _MAX_SQUARED_RESIDUAL, _LOG_OFFSET
        self.bets = [Sparse(2), Common(1)]

    def features(self, rows: Coordinates) -> np.ndarray:
        residuals = (getattr(rows, self.scale) - self.centre) @ self.weights
        squares = np.minimum(residuals**2, self.cap)
        # Exact relations between raw values break by small amounts, which a logarithm shows.
        return np.log(squares + self.log_offset) if self.scale == "scaled" else squares
