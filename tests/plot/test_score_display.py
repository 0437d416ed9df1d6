import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from skhomog.plot import ScoreDistributionDisplay

NORMAL = np.random.default_rng(0).normal(size=2000)


def draw(ax, negative, positive, **arguments):
    return ScoreDistributionDisplay(negative=negative, positive=positive, **arguments).plot(ax)


def heights(ax):
    return [[bar.get_height() for bar in bars] for bars in ax.containers]


def test_a_small_sample_is_as_tall_as_a_large_one(ax):
    draw(ax, NORMAL, NORMAL[:5] + 20)
    assert_allclose([stairs.get_data().values.sum() for stairs in ax.patches], [1, 1])
    assert [text.get_text() for text in ax.get_legend().texts] == ["a (n = 2,000)", "b (n = 5)"]


def test_tied_scores_get_bars_of_their_own(ax):
    draw(ax, [-np.inf, 1, 1, 1], [1, 1.00001])
    assert heights(ax) == [[0.25, 0.75, 0], [0, 0.5, 0.5]]
    assert [text.get_text() for text in ax.get_xticklabels()][1:] == ["1", "1.00001"]


@pytest.mark.parametrize(("extreme", "caption"), [(np.inf, "\N{INFINITY}"), (1e300, "higher")])
def test_extreme_scores_are_shown_without_squashing_the_rest(ax, extreme, caption):
    draw(ax, NORMAL, np.append(NORMAL[:95], [extreme] * 5))
    assert heights(ax) == [[0, 0.05]]
    assert [text.get_text() for text in ax.texts] == [caption]
    assert ax.get_xlim()[1] < 6


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ([1], [1]),
        (NORMAL, [np.inf]),
        ([-np.inf], [np.inf]),
        ([0] * 999, [0] * 999 + [*NORMAL[:40]]),
    ],
)
def test_every_row_is_drawn(ax, negative, positive):
    draw(ax, negative, positive)
    stairs = [patch.get_data().values for patch in ax.patches if hasattr(patch, "get_data")]
    assert sum(map(sum, stairs + heights(ax))) == pytest.approx(2)


def test_names_stay_text(ax):
    draw(ax, [0], [1], names=("_old", r"$\nonsense$")).figure_.draw_without_rendering()
    assert "_old" in ax.get_legend().texts[0].get_text()


def test_from_estimator_splits_the_scores_by_label(ax):
    X, y = NORMAL[:40].reshape(-1, 2), np.tile(["old", "new"], 10)
    model = LogisticRegression().fit(X, y)
    display = ScoreDistributionDisplay.from_estimator(model, X, y, ax=ax)
    assert display.names == ("new", "old")
    assert display.ax_ is ax
    assert_allclose(display.positive, model.decision_function(X[y == "old"]))


@pytest.mark.parametrize(
    ("y", "scores", "message"),
    [([0, 1], [0, np.nan], "NaN"), ([1, 1], [0, 1], "one class"), ([0, 1], [0], "2 labels for 1")],
)
def test_bad_input(ax, y, scores, message):
    with pytest.raises(ValueError, match=message):
        ScoreDistributionDisplay.from_predictions(y, scores, ax=ax)


def test_without_matplotlib_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"skhomog\[plot\]"):
        ScoreDistributionDisplay.from_predictions([0, 1], [0, 1])
