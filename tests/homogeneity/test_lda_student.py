import numpy as np
import pytest
from scipy.stats import kstest, ttest_ind
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from skhomog import LDAStudentTest
from skhomog._design import split_rows
from skhomog._utils import as_generator
from skhomog.datasets import sample_shifted_gaussians, sample_truncated_gaussians


def test_it_is_scikit_learns_lda_then_scipys_t_test():
    a, b = sample_truncated_gaussians(60, example=2, random_state=0)
    X, y = np.vstack([a, b[:30]]), np.repeat([False, True], [60, 30])
    train, held_out = split_rows(y, 0.6, 1, as_generator(0))
    scores = LinearDiscriminantAnalysis().fit(X[train], y[train]).decision_function(X[held_out])
    expected = ttest_ind(scores[y[held_out]], scores[~y[held_out]], alternative="greater")
    test = LDAStudentTest(train_size=0.6, random_state=0).fit(X, y)
    assert (test.statistic_, test.pvalue_) == pytest.approx(tuple(expected))


def test_gaussian_nulls_give_uniform_pvalues_with_more_columns_than_rows():
    pvalues = [
        LDAStudentTest(random_state=seed)
        .test(*sample_shifted_gaussians(6, n_features=20, shift=0, random_state=1000 + seed))
        .pvalue
        for seed in range(300)
    ]
    assert kstest(pvalues, "uniform").pvalue > 0.001


def test_units_and_redundant_columns_change_nothing():
    samples = sample_truncated_gaussians(50, example=2, random_state=0)
    altered = [np.c_[x * [1e-20, 1, 1e20, -1], x[:, 1], np.full(50, 0.1)] for x in samples]
    test = LDAStudentTest(random_state=0)
    assert test.test(*altered).pvalue == pytest.approx(test.test(*samples).pvalue)


def test_constant_samples_get_the_permutation_pvalue():
    result = LDAStudentTest().test(np.zeros((6, 2)), np.ones((6, 2)))
    assert (result.statistic, result.pvalue) == (np.inf, 1 / 20)


@pytest.mark.parametrize(
    ("train_size", "message"), [(0.5, "Only 2 rows are held out"), (1, "train_size must be")]
)
def test_refusals(train_size, message):
    with pytest.raises(ValueError, match=message):
        LDAStudentTest(train_size=train_size).test([[0], [1]], [[2], [3]])
