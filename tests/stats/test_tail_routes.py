"""Each way to find a tail is checked against another, on urns that both can do."""

import numpy as np
import pytest

from skhomog._stats import _inversion, combine_discrete, permutation_pvalue, permuted_labels
from skhomog._stats._counting import listed_tail, tabulated_tail
from skhomog._stats._inversion import inverted_tail
from skhomog._stats._tail import with_narrower_gap
from skhomog._stats._urn import Urn, saddlepoint_tail, solve_tilt


@pytest.mark.parametrize("seed", range(20))
def test_table_list_and_inversion_agree(seed):
    rng = np.random.default_rng(seed)
    urn = Urn(np.cumsum(rng.integers(1, 20, 6)), rng.integers(2, 15, 6), int(rng.integers(2, 12)))
    threshold = int(rng.integers(urn.mean + 1, urn.largest_sum + 1))
    tilt, expected = solve_tilt(urn, threshold), tabulated_tail(urn, threshold)
    assert listed_tail(urn, threshold, tilt) == pytest.approx(expected, rel=1e-9, abs=0)
    assert inverted_tail(urn, threshold, tilt)[0] == pytest.approx(expected, rel=1e-5, abs=0)


@pytest.mark.parametrize("seed", range(10))
def test_a_narrower_gap_keeps_the_tail(seed):
    rng = np.random.default_rng(seed)
    values = np.r_[np.arange(6), 50_000, 100_000 + np.arange(12)]
    urn = Urn(values, np.where(values == 50_000, 100_000, 1), int(rng.choice([300, 30_000])))
    threshold = 50_000 * urn.n_drawn + int((values - 50_000) @ (rng.random(19) < values / 2e5))
    tilt = solve_tilt(urn, threshold)
    narrowed = with_narrower_gap(urn, threshold, tilt)
    tail = listed_tail(*narrowed, solve_tilt(*narrowed))
    assert tail == pytest.approx(listed_tail(urn, threshold, tilt), rel=1e-6, abs=0)


@pytest.mark.parametrize("z", [0.01, 2, 12])
def test_merging_close_ranks_agrees_with_the_saddlepoint(z):
    urn = Urn(np.arange(5000), np.ones(5000, dtype=int), 200)
    threshold = int(urn.mean + z * urn.std)
    tilt = solve_tilt(urn, threshold)
    expected = saddlepoint_tail(urn, tilt)
    assert inverted_tail(urn, threshold, tilt) == (pytest.approx(expected, rel=2e-3, abs=0), False)


@pytest.mark.parametrize("threshold", [200_003, 400_001, 400_009])
def test_an_unresolved_inversion_errs_on_the_chosen_side(threshold, monkeypatch):
    monkeypatch.setattr(_inversion, "_MAX_TERMS", 100_000)
    urn = Urn(np.r_[0, 200_000 + np.arange(8)], np.r_[200_000, np.ones(8, dtype=int)], 5000)
    tilt = solve_tilt(urn, threshold)
    low, high = (inverted_tail(urn, threshold, tilt, lean)[0] for lean in (-1, 1))
    assert 0.99 * low <= listed_tail(urn, threshold, tilt) <= 1.01 * high
    assert low < 0.99 * high


def test_constant_blocks_neither_veto_nor_reject():
    rng, weights = np.random.default_rng(0), np.ones(3)
    assert combine_discrete(np.ones(3), np.zeros(3), weights, rng) == 1
    strong = np.array([1, 1e-9, 1e-9]), np.zeros(3)
    assert combine_discrete(*strong, weights, rng) < 1e-6
    weak = np.array([1, 1, 0.5]), np.array([0, 0, 0.5])
    assert min(combine_discrete(*weak, weights, rng) for _ in range(200)) == pytest.approx(0.5)


def test_permutations_are_uniform_and_follow_the_observed_labels():
    positive = np.array([True, False, True, False, False])
    labels = permuted_labels(positive, 5000, np.random.default_rng(0))
    assert (labels[:, 0] == positive).all()
    assert (labels.sum(axis=0) == 2).all()
    counts = np.unique(labels, axis=1, return_counts=True)[1]
    assert counts == pytest.approx(np.full(10, 500), abs=80)


def test_round_off_does_not_break_ties():
    assert permutation_pvalue(np.array([0.1 + 0.2, 0.3, 0.3, 0.2])) == 0.75
