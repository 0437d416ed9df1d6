"""What a design gives: units, labellings and splits."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from skhomog._data import Arguments
from skhomog._design import choose_design, forward_splits, tail_bound
from skhomog._stats import shaffer, stratified_auc, weighted_auc
from skhomog.homogeneity._held_out import judge_block


def design_of(labels, rng, **arguments):
    return choose_design(np.asarray(labels, dtype=int), None, Arguments(**arguments), rng)


def random_study(seed):
    rng = np.random.default_rng(seed)
    subjects = np.arange(150).repeat(rng.geometric(0.3, 150))
    labels = rng.integers(2, size=150)[subjects]
    labels = np.where((subjects % 3 == 0) & (seed % 2), rng.integers(2, size=len(labels)), labels)
    given = rng.integers(4, size=150)[subjects] if seed % 3 else None
    return design_of(labels, rng, groups=subjects, given=given), subjects, given, rng


@pytest.mark.parametrize(("n", "m"), [(30, 40), (1300, 1301), (5, 9000), (777, 90_000)])
def test_every_row_is_in_one_unit_of_its_own_sample_or_spare(n, m, rng):
    labels = np.arange(n + m) < n
    units = design_of(labels, rng).units(rng)
    assert sorted(np.concatenate([units.rows, *units.unbinned])) == list(range(n + m))
    assert (labels[units.members[0]] == units.positive[:, None]).all()
    assert [set(labels[spare]) - {k} for k, spare in enumerate(units.unbinned)] == [set(), set()]


@pytest.mark.parametrize("limit", [None, 40])
@pytest.mark.parametrize("seed", range(6))
def test_only_like_units_swap_labels(seed, limit):
    design, _, given, rng = random_study(seed)
    units = design.units(rng, limit)
    assert len(np.unique(units.rows)) == len(units.rows) > 60
    assert (design.labels[units.rows] == units.labels.repeat(units.sizes)).all()
    rows = np.split(units.rows, units.sizes.cumsum()[:-1])
    for stratum in np.unique(units.strata):
        members = np.flatnonzero(units.strata == stratum)
        assert len(set(units.sizes[members])) == 1
        assert given is None or len({tuple(np.sort(given[rows[j]])) for j in members}) == 1
    (contrasts,) = units.contrasts(20, True, rng)
    assert ((contrasts[:, 0] > 0) == units.positive).all()
    for labelling in contrasts.T > 0:
        assert (np.bincount(units.strata, labelling) == units.counts[:, 1]).all()


@pytest.mark.parametrize("n_splits", [1, 3])
@pytest.mark.parametrize("seed", range(6))
def test_splits_keep_subjects_whole(seed, n_splits):
    design, subjects, _, rng = random_study(seed)
    splits, _ = forward_splits(design, 0.3, n_splits, rng)
    assert sorted([*splits[-1].train, *splits[-1].test]) == list(range(len(design)))
    for train, test in splits:
        assert not set(subjects[train]) & set(subjects[test])
        assert set(design.labels[test]) == set(design.labels[train]) == {0, 1}


def test_one_small_subject_does_not_cut_the_others(rng):
    subjects = np.append(np.arange(20).repeat(10), 20)
    assert len(design_of(subjects % 2, rng, groups=subjects).drawn) == 201


def test_sizes_that_part_the_samples_are_cut_to_one(rng):
    subjects = np.arange(40).repeat(np.repeat([2, 10], 20))
    assert set(design_of(subjects >= 20, rng, groups=subjects).units(rng).sizes) == {2}


def test_dealing_keeps_strata_and_subjects(rng):
    subjects = np.arange(60).repeat(2)
    labels, given = subjects % 4 == 0, subjects // 20
    permuted = design_of(labels, rng, groups=subjects, given=given).permute_labels(rng)
    assert (permuted != labels).any()
    assert (permuted[::2] == permuted[1::2]).all()
    assert (np.bincount(given, permuted) == np.bincount(given, labels)).all()


def test_the_bound_is_above_the_exact_tail_of_pairs(rng):
    differences = rng.normal(1, 1, 10)
    units = design_of([0, 1] * 10, rng, groups=np.arange(20) // 2).units(rng)
    sums = np.column_stack([0 * differences, differences]).ravel()[units.rows, None]
    exact = np.mean(
        np.abs([*product([-1, 1], repeat=10)] @ differences) >= differences.sum() - 1e-9
    )
    assert exact <= tail_bound(units, sums, rng)[0] < 0.2


def test_aucs_agree_with_counting_pairs(rng):
    scores, positive, strata = rng.integers(5, size=90), np.arange(90) % 3 == 0, np.arange(90) // 30
    wins = np.sign(scores[positive, None] - scores[~positive]) / 2 + 0.5
    assert stratified_auc(scores, positive, strata)[0] == pytest.approx(
        wins[strata[positive, None] == strata[~positive]].mean()
    )
    shares = rng.random(90)
    shares /= np.where(positive, shares[positive].sum(), shares[~positive].sum())
    assert weighted_auc(scores, positive, shares, None)[0] == pytest.approx(
        shares[positive] @ wins @ shares[~positive]
    )


def test_pairs_are_adjusted_by_shaffers_factors():
    assert shaffer(np.array([0.04, 0.001, 0.5]), 0.01, 3) == pytest.approx([0.04, 0.01, 0.5])
    pvalues = np.array([0.001, 0.002, 0.003, 0.004, 0.02, 0.3])
    assert shaffer(pvalues, 0, 4) == pytest.approx(pvalues * [3, 3, 3, 3, 2, 1])


def test_held_out_pairs_get_signed_ranks(rng):
    a, b = rng.normal(size=(2, 25)) + [[0], [0.5]] + 5 * rng.normal(size=25)
    design = design_of(np.repeat([0, 1], 25), rng, groups=np.tile(np.arange(25), 2))
    block = judge_block(np.append(a, b)[None], design, None, "auto", False, rng)
    expected = stats.wilcoxon(b - a, alternative="greater").pvalue
    assert block.at_least == pytest.approx(expected, abs=4 * np.sqrt(expected / 2000))
    assert block.test.auc == pytest.approx(np.mean(b > a))
