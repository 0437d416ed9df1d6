"""Measure the traits of a table that its stakes depend on."""

import numpy as np

from skhomog._views._choices import CROWD, FULL_WIDTH, USUAL_ROWS, USUAL_WIDTH, Traits
from skhomog._views._linear import Whitened
from skhomog._views._pool import Pool
from skhomog._views._view import View


def measure_traits(pool: Pool, views: list[View]) -> Traits:
    """Return the traits of some pooled rows, given their views."""
    width, n_reference = max(pool.coordinates.n_coordinates, 1), len(pool.reference_rows)
    spectra = [view.variances for view in views if isinstance(view, Whitened)]
    narrow = 1 - np.log(width) / np.log(USUAL_WIDTH)
    traits = Traits(
        crowded=narrow * np.clip(1 + np.log10(len(pool.table) / CROWD), 0, 1),
        wide=np.log(width / USUAL_WIDTH) / np.log(FULL_WIDTH / USUAL_WIDTH),
        collinear=max((_unevenness(each, n_reference) for each in spectra), default=0),
        flags=1 - pool.coordinates.is_graded.sum() / width,
        short=np.log10(USUAL_ROWS / len(pool.table)),
    )
    return Traits(*np.clip(traits, 0, 1).tolist())


def _unevenness(variances: np.ndarray, n_rows: int) -> float:
    """Return one minus the geometric mean over the plain one, less what sampling alone gives."""
    chance = min(len(variances) / n_rows, 1) / 2  # by Marchenko and Pastur's law, to first order
    return float(1 - np.exp(np.log(variances).mean() + chance) / variances.mean())
