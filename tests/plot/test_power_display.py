from functools import partial

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from skhomog import LDAStudentTest
from skhomog.datasets import sample_shifted_gaussians
from skhomog.plot import PowerCurveDisplay
from skhomog.simulation import PowerCurveResult


def test_the_curve_and_its_band_are_drawn_in_order(ax):
    display = PowerCurveDisplay.from_estimator(
        LDAStudentTest(),
        partial(sample_shifted_gaussians, 20),
        param_name="shift",
        param_range=[5, 0],
        n_runs=10,
        random_state=0,
        ax=ax,
    )
    assert_array_equal(display.line_.get_data(), [[0, 5], display.curve.rate[::-1]])
    band = ax.collections[0].get_paths()[0].vertices
    assert_allclose(np.unique(band[:, 1]), np.unique(display.curve.interval()))
    assert ax.get_xlabel() == "shift"
    assert ax.get_legend().texts[0].get_text() == "LDAStudentTest"


def test_named_values_get_error_bars_and_names_stay_text(ax):
    pvalues = np.array([[0.01, 0.5], [0.01, 0.01]])
    curve = PowerCurveResult(r"$\x$", (r"$\y$", None), np.array([0.5, 1]), 0.05, pvalues)
    for name in ("_first", r"$\z$"):
        PowerCurveDisplay(curve, name=name).plot(ax, confidence_level=0.5)
    ax.figure.draw_without_rendering()
    assert len(ax.get_legend().texts) == 2
    ends = np.array(ax.collections[0].get_segments())[:, :, 1]
    assert_allclose(ends.T, curve.interval(0.5))
