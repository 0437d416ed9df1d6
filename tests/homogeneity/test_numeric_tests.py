"""What the tests on finite numbers have in common."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from skhomog import KFDATest, LDAStudentTest, MMDTest
from skhomog.datasets import sample_shifted_gaussians


@pytest.fixture(
    params=[
        LDAStudentTest(),
        KFDATest(),
        *(MMDTest(pvalue_method=method) for method in ("permutation", "bootstrap", "pearson")),
    ],
    ids=repr,
)
def test(request):
    return clone(request.param).set_params(random_state=0)


def test_equal_constants_give_1_and_unequal_ones_reject(test):
    rows = np.full((21, 3), 0.1)
    assert test.test(rows, rows).pvalue == 1
    result = test.test(rows, 3 * rows)
    assert result.reject
    assert result.pvalue > 0


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e8)])
def test_a_common_unit_and_origin_change_nothing(test, scale, offset):
    a, b = sample_shifted_gaussians(20, shift=1, random_state=0)
    moved = test.test(a * scale + offset, b * scale + offset)
    assert moved.pvalue == pytest.approx(test.test(a, b).pvalue, rel=1e-5)


def test_frames_align_by_name_and_data_are_left_alone(test):
    a, b = sample_shifted_gaussians(20, n_features=2, shift=1, random_state=0)
    frames = pd.DataFrame(a, columns=["u", "v"]), pd.DataFrame(b[:, ::-1], columns=["v", "u"])
    X = np.vstack([a, b])
    assert test.test(*frames).pvalue == pytest.approx(test.fit(X, np.repeat([0, 1], 20)).pvalue_)
    assert_array_equal(X, np.vstack([a, b]))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.nan, "Column 'dose' contains NaN.*AdaptiveTest"),
        (-np.inf, "Column 'dose' contains NaN, infinity"),
        ("high", "needs a table of numbers; AdaptiveTest"),
    ],
)
def test_what_is_not_a_number_is_an_error(test, value, message):
    with pytest.raises(ValueError, match=message):
        test.fit(pd.DataFrame({"age": range(10), "dose": [*range(9), value]}), [0, 1] * 5)


def test_one_row_is_too_few(test):
    with pytest.raises(ValueError, match="only 1 row"):
        test.test(np.zeros((1, 2)), np.zeros((100, 2)))
