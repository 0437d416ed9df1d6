import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from skhomog._stats import rank_lines
from skhomog.stats import mww_test

REFERENCE = json.loads((Path(__file__).parents[1] / "oracles" / "mww_pvalues.json").read_text())


def from_counts(counts):
    return np.repeat(np.arange(len(counts)), counts)


def untied_with_u(n, m, u):
    beaten = u // n + (np.arange(n) < u % n)
    return beaten - 0.9 + np.arange(n) / (2 * n), np.arange(m)


def all_rank_sums(positive, negative):
    ranks = stats.rankdata(positive + negative)
    return np.array([sum(chosen) for chosen in combinations(ranks, len(positive))])


def test_separated_scores_reject_at_exactly_their_level():
    result = mww_test(positive=[4, 5, 6], negative=[1, 2, 3])
    assert (result.u, result.rank_sum, result.auc, result.pvalue) == (9, 15, 1, 0.05)
    assert mww_test(positive=[1, 1, 1], negative=[0, 0, 0]).pvalue == 0.05


def test_ties_count_half():
    assert mww_test(positive=[1, 2, 2], negative=[0, 1, 2]).u == 6.5


@pytest.mark.parametrize("case", REFERENCE["untied"], ids="{0[n]}-{0[m]}-{0[u]}".format)
def test_untied_reference(case):
    positive, negative = untied_with_u(case["n"], case["m"], case["u"])
    result = mww_test(positive=positive, negative=negative)
    assert result.u == case["u"]
    assert result.pvalue == pytest.approx(case["pvalue"], rel=1e-3, abs=0)


@pytest.mark.parametrize("method", ["auto", "exact"])
@pytest.mark.parametrize("case", REFERENCE["tied"])
def test_tied_reference(case, method):
    positive, negative = from_counts(case["x_counts"]), from_counts(case["y_counts"])
    pvalue = mww_test(positive=positive, negative=negative, pvalue_method=method).pvalue
    assert pvalue == pytest.approx(case["pvalue"], rel=1e-7, abs=0)


def test_exact_method_does_not_use_the_saddlepoint():
    case = REFERENCE["untied"][-1]
    positive, negative = untied_with_u(case["n"], case["m"], case["u"])
    pvalue = mww_test(positive=positive, negative=negative, pvalue_method="exact").pvalue
    assert pvalue == pytest.approx(case["pvalue"], rel=1e-7, abs=0)


def test_exact_method_refuses_to_approximate():
    positive, negative = np.random.default_rng(0).normal(size=(2, 3000))
    with pytest.raises(ValueError, match='pvalue_method="auto"'):
        mww_test(positive=positive, negative=negative, pvalue_method="exact")


small_samples = st.lists(st.integers(0, 6), min_size=1, max_size=6)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(small_samples, small_samples, st.sampled_from([0.01, 0.05, 0.2, 0.6]))
def test_agrees_with_every_labelling(positive, negative, alpha):
    sums = all_rank_sums(positive, negative)
    greater, less, both = (
        mww_test(positive=positive, negative=negative, alternative=alternative)
        for alternative in ("greater", "less", "two-sided")
    )
    assert greater.pvalue == pytest.approx(np.mean(sums >= greater.rank_sum))
    assert less.pvalue == pytest.approx(np.mean(sums <= less.rank_sum))
    assert both.pvalue == pytest.approx(min(1, 2 * greater.pvalue, 2 * less.pvalue))
    assert greater.statistic * sums.std() == pytest.approx(greater.rank_sum - sums.mean())
    assert greater.critical_value(alpha) == min(q for q in sums if np.mean(sums > q) <= alpha)
    assert less.critical_value(alpha) == max(q for q in sums if np.mean(sums < q) <= alpha)
    assert both.critical_value(alpha) == greater.critical_value(alpha / 2)


@pytest.mark.parametrize("n_zeros", [20_000, 500_000])
def test_one_huge_tie_beside_distinct_scores(n_zeros):
    """The law is a hypergeometric mixture of small untied laws, far apart."""
    rare = np.arange(1, 91)
    is_positive = np.random.default_rng(0).random(90) < 0.65
    k = is_positive.sum()
    positive = np.r_[np.zeros(n_zeros - k), rare[is_positive]]
    negative = np.r_[np.zeros(n_zeros - 90 + k), rare[~is_positive]]
    law = stats.hypergeom(2 * n_zeros, 90, n_zeros)
    within = stats.mannwhitneyu(
        rare[is_positive], rare[~is_positive], True, "greater", method="exact"
    )
    expected = law.sf(k) + law.pmf(k) * within.pvalue
    assert mww_test(positive=positive, negative=negative).pvalue == pytest.approx(
        expected, rel=0.02
    )


@pytest.mark.parametrize(
    ("n_low", "n_high", "n_tied", "n"),
    [(4, 25, 46_600, 157), (20, 60, 5000, 20), (60, 20, 200_000, 100)],
)
def test_every_positive_inside_a_huge_tie(n_low, n_high, n_tied, n):
    """The observed sum is the likeliest, and is reached when more high than low rows are drawn."""
    negative = np.r_[-np.arange(1, n_low + 1), np.zeros(n_tied - n), np.arange(1, n_high + 1)]
    law = stats.multivariate_hypergeom([n_low, n_high, n_tied], n)
    chances = np.array([[law.pmf([i, j, n - i - j]) for j in range(5)] for i in range(5)])
    pvalue = mww_test(positive=np.zeros(n), negative=negative).pvalue
    assert chances[0, 0] + np.triu(chances, 1).sum() <= pvalue <= 1 - np.tril(chances, -1).sum()


@pytest.mark.parametrize("n_rows", [3000, 200_000])
@pytest.mark.parametrize("depth", [60, 2500])
def test_two_scores_against_many(n_rows, depth):
    scores = np.arange(n_rows)
    result = mww_test(positive=scores[[-1, -depth]], negative=np.delete(scores, [-1, -depth]))
    n_pairs = sum((total + 1) // 2 for total in range(depth))
    assert result.pvalue == pytest.approx(n_pairs / (n_rows * (n_rows - 1) / 2), rel=2e-3, abs=0)


def test_asymptotic_method_is_scipys():
    positive, negative = np.random.default_rng(0).integers(0, 9, (2, 30))
    expected = stats.mannwhitneyu(positive, negative, alternative="greater", method="asymptotic")
    result = mww_test(positive=positive, negative=negative, pvalue_method="asymptotic")
    assert result.pvalue == pytest.approx(expected.pvalue)


def test_equal_scores():
    result = mww_test(positive=np.ones(100_000), negative=np.ones(100_000))
    assert (result.auc, result.pvalue, result.statistic) == (0.5, 1, 0)


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        ([1e-12] * 3, [0] * 3),
        (np.float32([2, 3, 4]), np.float32([0, 1, 1])),
        ([np.inf] * 3, [-np.inf, 0, 1e308]),
    ],
)
def test_only_the_order_matters(positive, negative):
    result = mww_test(positive=positive, negative=negative)
    assert (result.auc, result.pvalue) == (1, 0.05)


def test_pvalue_below_the_smallest_float_is_a_bound():
    result = mww_test(positive=np.arange(2000, 4000), negative=np.arange(2000))
    assert result.pvalue > 0
    assert "pvalue<=1e-300" in repr(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"positive": []}, "positive is empty"),
        ({"negative": [np.nan]}, "negative contains NaN"),
        ({"positive": [[1, 2]]}, "one score a row"),
        ({"positive": ["high"]}, "not all real numbers"),
        ({"alternative": "bigger"}, "alternative must be one of"),
        ({"pvalue_method": "fast"}, "pvalue_method must be one of"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        mww_test(**{"positive": [1], "negative": [0], **arguments})


@pytest.mark.parametrize("shift", [0, 1, 3.5])
def test_auc_interval_covers_the_true_auc(shift):
    rng, truth = np.random.default_rng(0), stats.norm.cdf(shift / np.sqrt(2))
    results = (mww_test(positive=a + shift, negative=b) for a, b in rng.normal(size=(400, 2, 12)))
    low, high = np.transpose([result.auc_interval() for result in results])
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92
    assert np.mean(high - low) < 0.5


@pytest.mark.parametrize("n_values", [3, 10**6])
def test_ranks_of_lines_match_scipy(n_values, rng):
    values = rng.integers(n_values, size=(4, 30)).astype(float)
    values[0, :5], values[1, 3:7], values[2] = np.nan, np.inf, np.nan
    expected = stats.rankdata(values, axis=1, nan_policy="omit")
    np.testing.assert_array_equal(rank_lines(values), expected)
    np.testing.assert_array_equal(rank_lines(values[3]), expected[3])
