from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from skhomog._features import Evidence
from skhomog._features._evidence import weigh_statistics


def sources(*prior_weights):
    """Stand-ins for feature maps, whose statistics are their own prior weights."""
    return [
        (SimpleNamespace(feature_map=SimpleNamespace(prior_weight_of=float)), prior_weight)
        for prior_weight in prior_weights
    ]


def combined(prior_weights, pvalues):
    return Evidence(sources(*prior_weights), -np.log(pvalues)).combined()


def test_fusion_is_a_weighted_mean_of_powers_of_the_pvalues(rng):
    prior_weights, pvalues = [1, 5, 0.5], rng.uniform(size=(3, 20)) ** 4
    knee = np.exp(-3)
    terms = np.where(pvalues > knee, pvalues**-0.8, knee**-0.8 * (pvalues / knee) ** -0.32)
    expected = np.log(np.average(terms, axis=0, weights=prior_weights))
    assert combined(prior_weights, pvalues) == pytest.approx(expected)


def test_several_fair_views_outweigh_one_lucky_view():
    several, lucky = combined([1] * 4, np.transpose([[0.02] * 4, [0.004, 0.5, 0.5, 0.5]]))
    assert several > lucky


def test_no_labelling_is_treated_as_the_observed_one(rng):
    statistics = np.vstack([rng.chisquare(1, 200), rng.poisson(0.05, 200), np.ones(200)])
    order = rng.permutation(200)
    plain, reordered = (
        weigh_statistics(sources(1, 2, 3), x).combined() for x in (statistics, statistics[:, order])
    )
    assert reordered == pytest.approx(plain[order])


def test_a_view_that_never_varies_gives_up_its_stake(rng):
    varying = rng.normal(size=(1, 100))
    beside = weigh_statistics(sources(1, 99), np.vstack([varying, np.full(100, 7.0)]))
    assert beside.combined() == pytest.approx(weigh_statistics(sources(1), varying).combined())


def test_surprise_follows_the_true_tail_and_goes_on_past_the_ranks(rng):
    statistics = np.append(20, rng.exponential(size=9999))
    (neg_log_p,) = weigh_statistics(sources(1), statistics[None] * 3 + 5).neg_log_p
    assert neg_log_p == pytest.approx(-stats.expon.logsf(statistics), rel=0.15, abs=0.02)


def test_statistics_that_differ_by_round_off_are_tied():
    statistics = np.array([[0.3 * (1 + 1e-7), *[0.3] * 49, *[0.0] * 50]])
    assert weigh_statistics(sources(1), statistics).neg_log_p[0, :50] == pytest.approx(np.log(2))
