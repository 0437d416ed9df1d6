"""Feature maps of local structure: how near a row is to each of some landmark rows.

Each takes the sorted squared distances from every landmark to the reference rows, and sets its
radius so that the table falls into about ``n_cells`` neighbourhoods.
"""

import numpy as np

from skhomog._features._base import FeatureMap, transform
from skhomog._features._coordinates import Coordinates
from skhomog._features._statistics import Dense, Sparse

# The least width of a neighbourhood's edge, per coordinate. Repeated rows are at distance 0 only up
# to round-off, which must not tell them apart.
_MIN_WIDTH = 1e-4
# This share of the landmarks have their nearest row within a bump's flat top. With no flat top, a
# bump in many dimensions would cover only its own landmark.
_PLATEAU_SHARE = 0.05
_MIN_LOG_BUMP = -30  # Smaller values would lead to subnormal numbers, which are slow.


def distance_form(landmarks: np.ndarray, offset: np.ndarray | float = 0) -> np.ndarray:
    """Return the matrix that takes lifted rows to squared distances, less ``offset``."""
    norms = np.einsum("ij,ij->i", landmarks, landmarks)
    return np.vstack([-2 * landmarks.T, np.ones_like(norms), norms - offset])


class Neighbourhoods(FeatureMap, stored_as="Neighbourhoods"):
    """Soft balls that each hold about the same number of rows, however dense the region."""

    def __init__(self, landmarks: np.ndarray, distances: np.ndarray, n_cells: int) -> None:
        inner, width = _shell(landmarks, distances, n_cells)
        self.form = distance_form(landmarks, inner + width) / -width
        self.statistics = [Dense(f"many of {n_cells} cells"), Sparse(f"one of {n_cells} cells")]

    def features(self, rows: Coordinates) -> np.ndarray:
        nearness = transform(rows.lifted, self.form)
        return np.clip(nearness, np.float32(0), np.float32(1), out=nearness)


class Bumps(FeatureMap, stored_as="Bumps"):
    """Gaussian bumps of one width, which give the most weight to dense regions."""

    def __init__(self, landmarks: np.ndarray, distances: np.ndarray, n_cells: int) -> None:
        width = np.median(_shell(landmarks, distances, n_cells)[1]) / 2
        plateau = np.sort(distances[:, 1])[int(_PLATEAU_SHARE * len(distances))]
        self.form = distance_form(landmarks, plateau) / -width
        # Each bump is weighted by its sum of squares over the nearest quarter of the other rows.
        nearest = distances[: len(landmarks), 1 : distances.shape[1] // 4]
        mass = np.exp(-2 * np.clip((nearest - plateau) / width, 0, 12)).sum(axis=1)
        self.statistics = [Dense("many bumps", mass), Sparse("one bump", mass)]

    def features(self, rows: Coordinates) -> np.ndarray:
        exponents = transform(rows.lifted, self.form)
        np.clip(exponents, np.float32(_MIN_LOG_BUMP), np.float32(0), out=exponents)
        return np.exp(exponents, out=exponents)


def _shell(
    landmarks: np.ndarray, distances: np.ndarray, n_cells: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return where each landmark's neighbourhood starts to fade, and over what distance."""
    n_neighbours = distances.shape[1] // n_cells
    inner, outer = distances[: len(landmarks), [n_neighbours // 3, 2 * n_neighbours]].T
    return inner, np.maximum(outer - inner, _MIN_WIDTH * landmarks.shape[1])
