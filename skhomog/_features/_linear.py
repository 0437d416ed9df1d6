"""Feature maps that undo the correlation between columns."""

import numpy as np

from skhomog._features._base import FeatureMap, add_runs, transform
from skhomog._features._coordinates import Coordinates
from skhomog._features._marginal import RankWaves
from skhomog._features._statistics import Common, Dense, Sparse

# The ridge is this times the total variance over the number of rows. Components with less variance
# are mostly noise.
_RIDGE = 0.2
# A column's curves are scaled by these, from the lowest frequency up, because real changes are
# mostly smooth.
_CURVE_WEIGHTS = (1, 0.6, 0.25, 0.1875, 0.15, 0.125)
# Whitening alone would undo those weights. With this ridge they still set each curve's share of the
# statistic, unless other curves repeat it.
_CURVE_RIDGE = 0.1
# Whatever splits a real table tends to move the columns that move together. So components count by
# this power of their variance, between a regression's 0 and the 1 of a sum over the columns.
_LEADING_POWER = 0.4
# Of the kernel components' mean size. Those far below it are too rough to hold a real difference.
_KERNEL_RIDGE = 0.3
_MIN_KERNEL_WEIGHT = 0.1  # A component with less adds more round-off than evidence.
# The radius is cut at these quantiles. They are close at the ends, where a few rows matter.
_RADIUS_SHARES = (0.005, 0.02, 0.08, 0.3, 0.7, 0.9, 0.96, 0.985, 0.995, 0.999, 1)
_EXACT_VARIANCE = 1e-4  # Added to each variance, or an exact relation would leave no inverse.
# Quantiles of the radius coincide on coarse data, and a step must not divide by 0.
_MIN_STEP_WIDTH = 0.01
# Three standard deviations. Rows farther out would dominate the sum, and other feature maps test
# for outliers.
_MAX_SQUARED_RESIDUAL = 9
_LOG_OFFSET = 0.05  # keeps the logarithm of an exact fit finite
# A component whose variance is below this share of the largest, or below the floor, is round-off
# from single precision, which whitening would magnify.
_MIN_VARIANCE_SHARE, _VARIANCE_FLOOR = 1e-6, 1e-9


def principal_axes(reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return axes that give uncorrelated unit scores, and their variances, largest first."""
    centred = reference - reference.mean(axis=0)
    (n, d), precise = centred.shape, centred.astype(float)
    variances, axes = np.linalg.eigh((precise.T @ precise if d <= n else precise @ precise.T) / n)
    kept = np.flatnonzero(variances > max(_MIN_VARIANCE_SHARE * variances[-1], _VARIANCE_FLOOR))[
        ::-1
    ]
    variances, axes = variances[kept], axes[:, kept]
    if d > n:
        return centred.T @ (axes / (np.sqrt(n) * variances)).astype(np.float32), variances
    return np.divide(axes, np.sqrt(variances), dtype=np.float32), variances


class Linear(FeatureMap):
    """Features that are some inputs times ``axes``. Summing the inputs first saves most work."""

    axes: np.ndarray
    scale: str

    def inputs(self, rows: Coordinates) -> np.ndarray:
        """Return a matrix with a line for each row."""
        return getattr(rows, self.scale)

    def features(self, rows: Coordinates) -> np.ndarray:
        return self.sums(rows, 1)

    def sums(self, rows: Coordinates, unit_size: int) -> np.ndarray:
        return transform(add_runs(self.inputs(rows), unit_size), self.axes)

    def project(self, rows: Coordinates, weights: np.ndarray) -> np.ndarray:
        return self.inputs(rows) @ (self.axes @ weights)


class Whitened(Linear, stored_as="Whitened"):
    """Principal components. Summing their squares is Hotelling's test, with a ridge."""

    def __init__(
        self, reference: Coordinates, scale: str, n_rows: int, is_of_differences: bool = False
    ) -> None:
        self.scale = scale
        self.axes, self.variances = principal_axes(getattr(reference, scale))
        weights = self.variances / (self.variances + _RIDGE * self.variances.sum() / n_rows)
        spans_the_rows = len(weights) >= n_rows - 1
        name = f"whitened {'differences' if is_of_differences else scale}"
        self.statistics = [Dense(name, weights, weights.mean() if spans_the_rows else 0)]
        if scale == "normal":
            self.statistics.append(Sparse("one component", 1 / np.arange(1, len(weights) + 1)))


class Curves(Linear, RankWaves, stored_as="Curves"):
    """Every column's centre, spread and slower waves, whitened together.

    This is a regression of the labels on a smooth curve of each column.
    """

    def __init__(self, reference: Coordinates, graded: np.ndarray) -> None:
        super().__init__(graded, len(_CURVE_WEIGHTS))
        self.weights = np.repeat(_CURVE_WEIGHTS[1:], len(graded)).astype(np.float32)
        self.axes, variances = principal_axes(self.inputs(reference))
        self.statistics = [
            Dense("whitened curves", variances / (variances + _CURVE_RIDGE)),
            Dense("leading curves", variances**_LEADING_POWER),
        ]

    def inputs(self, rows: Coordinates) -> np.ndarray:
        # The normal scores stand for the first wave, and their sizes for the second.
        sizes, waves = np.abs(rows.normal[:, self.columns]), self.waves(rows)
        curves = np.vstack([rows.normal.T, sizes.T, waves.T[2 * len(self.columns) :]]).T
        curves[:, rows.normal.shape[1] :] *= self.weights
        return curves


class Kernels(Linear, stored_as="Kernels"):
    """Wide Gaussian kernels around some rows, whitened together: a kernel discriminant."""

    def __init__(self, reference: Coordinates, n_landmarks: int) -> None:
        self.landmarks = reference.normal[:n_landmarks]
        distances = self._distances(reference)
        self.width = max(np.median(distances), distances.mean() / 2)  # The median may be 0.
        axes, variances = principal_axes(self.inputs(reference))
        sizes = np.sqrt(variances)
        weights = sizes / (sizes + _KERNEL_RIDGE * sizes.mean())
        is_kept = weights > _MIN_KERNEL_WEIGHT
        self.axes, self.statistics = axes[:, is_kept], [Dense("whitened kernels", weights[is_kept])]

    def inputs(self, rows: Coordinates) -> np.ndarray:
        return np.exp(-self._distances(rows) / self.width)

    def _distances(self, rows: Coordinates) -> np.ndarray:
        own, theirs = (np.einsum("ij,ij->i", x, x) for x in (rows.normal, self.landmarks))
        return own[:, None] - transform(rows.normal, 2 * self.landmarks.T) + theirs


class Radius(FeatureMap, stored_as="Radius"):
    """Whether a row's Mahalanobis distance exceeds each of some quantiles: outliers and inliers."""

    def __init__(self, reference: Coordinates, axes: np.ndarray) -> None:
        self.axes, self.centre = axes, reference.scaled.mean(axis=0)
        self.steps = np.quantile(self._radii(reference), _RADIUS_SHARES).astype(np.float32)
        self.min_width = _MIN_STEP_WIDTH
        self.statistics = [Sparse("outlying rows")]

    def features(self, rows: Coordinates) -> np.ndarray:
        widths = np.maximum(np.diff(self.steps), self.min_width)
        return ((self._radii(rows) - self.steps[:-1, None]) / widths[:, None]).clip(0, 1).T

    def _radii(self, rows: Coordinates) -> np.ndarray:
        return np.linalg.norm(transform(rows.scaled - self.centre, self.axes), axis=1)


class Residuals(FeatureMap, stored_as="Residuals"):
    """How far each column is from what the others predict, which noise or a bad join changes."""

    def __init__(self, reference: Coordinates, scale: str) -> None:
        self.scale = scale
        values = getattr(reference, scale)
        self.centre = values.mean(axis=0)
        precision = np.linalg.inv(np.cov(values.T) + _EXACT_VARIANCE * np.eye(values.shape[1]))
        self.weights = (precision / np.sqrt(np.diag(precision))).astype(np.float32)
        self.cap, self.log_offset = _MAX_SQUARED_RESIDUAL, _LOG_OFFSET
        self.statistics = [Sparse(f"one residual {scale}"), Common(f"all residuals {scale}")]

    def features(self, rows: Coordinates) -> np.ndarray:
        residuals = transform(getattr(rows, self.scale) - self.centre, self.weights)
        squares = np.minimum(residuals**2, self.cap)
        # Exact relations between raw values break by small amounts, which a logarithm shows.
        return np.log(squares + self.log_offset) if self.scale == "scaled" else squares


class Partials(Linear, stored_as="Partials"):
    """Each column's residual given the others, which shows a shift of one correlated column."""

    def __init__(self, residuals: Residuals) -> None:
        self.scale, self.axes = residuals.scale, residuals.weights
        self.statistics = [Sparse(f"one partial {self.scale}")]
