"""Each design holds its level, and the same check fails once the design is broken on purpose.

The long runs are in benchmarks/designs.
"""

from functools import partial

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.linear_model import Ridge

from skhomog import AdaptiveTest, ScoreBasedMWWTest, compare_samples, homogeneity_test
from skhomog._design import _bins, _choosing, _design, _subjects, _time, _units
from skhomog.homogeneity import _adaptive, _parts

ADAPTIVE, LEARNED = AdaptiveTest(n_permutations=19), ScoreBasedMWWTest(Ridge())
# These samples are small, so that the runs are quick.
SMALL = ["few_blocks", "small_effective_size", "too_few_rows"]


def two(X, is_b, **design):
    pairs = {k: x if k == "given" else (x[~is_b], x[is_b]) for k, x in design.items()}
    return X[~is_b], X[is_b], pairs


def rows_of(rng, subjects):
    return 2 * rng.normal(size=(subjects.max() + 1, 2))[subjects] + rng.normal(
        size=(len(subjects), 2)
    )


def subjects(rng):
    ids = np.arange(30).repeat(rng.choice([1, 6], 30))
    return two(rows_of(rng, ids), ids < 15, groups=ids)


def uneven_pairs(rng):
    ids = np.append(np.arange(25), np.arange(5, 30).repeat(5))
    return two(rows_of(rng, ids), np.arange(150) >= 25, groups=ids)


def strata(rng):
    stratum = rng.integers(4, size=120)
    X = np.column_stack([stratum, stratum + rng.normal(size=120)])
    return two(X, rng.random(120) < 0.2 + 0.2 * stratum, given=0)


def subjects_in_strata(rng):
    ids, site = np.arange(60).repeat(2), np.arange(120) // 60
    X = np.column_stack([site, rows_of(rng, ids) + 4 * site[:, None]])
    return two(X, ids % 30 < 8 + 14 * site, given=0, groups=ids)


def confounded(rng):
    z = rng.normal(size=160)
    X = np.column_stack([z, z + np.abs(z) + rng.normal(size=160)])
    return two(X, rng.random(160) < expit(1.5 * z), given=0)


def series(rng):
    X = lfilter([1], [1, -0.7], rng.normal(size=(800, 1)), axis=0)
    return two(X, np.arange(800) >= 400, time=np.arange(800))


def weighted(rng):
    is_b = np.arange(400) >= 200
    x = rng.normal(0.6 * is_b)
    return two(x[:, None], is_b, weights=np.exp(-0.6 * x * is_b))


def forget_subjects(patch):
    patch.setattr(_choosing, "number_subjects", lambda _, labels: np.arange(len(labels)))


def forget_strata(patch):
    patch.setattr(_choosing, "find_strata", lambda z, *_: np.zeros(len(z), dtype=int))


def keep_every_row(patch):
    patch.setattr(_subjects, "places_within", lambda units, rng: np.zeros(len(units)))


def forget_memory(patch):
    patch.setattr(_time, "find_memory", lambda *_, **__: 0)
    patch.setattr(_time, "_AMPLE_BLOCKS", 10**6)


def forget_weights(patch):
    patch.setattr(_choosing, "read_weights", lambda weights, labels: np.ones(len(labels)))


def repeat_one_labelling(patch):
    honest = _units.shuffled_within
    patch.setattr(_units, "shuffled_within", lambda *x: honest(*x)[:, [0] * x[2]])


FAULTS = {
    subjects: forget_subjects,
    uneven_pairs: keep_every_row,
    strata: forget_strata,
    subjects_in_strata: forget_strata,
    confounded: forget_strata,
    series: forget_memory,
    weighted: forget_weights,
}


def by_name(value):
    return getattr(value, "__name__", type(value).__name__)


@pytest.mark.parametrize("test", [ADAPTIVE, LEARNED], ids=by_name)
def test_each_design_holds_its_level(test, assert_level):
    assert_level(test, [*FAULTS], warns=SMALL)


@pytest.mark.parametrize("null", FAULTS, ids=by_name)
@pytest.mark.parametrize("test", [ADAPTIVE, LEARNED], ids=by_name)
def test_the_check_fails_a_broken_design(test, null, assert_level, errs_too_often, monkeypatch):
    # Means of scores are blind to uncut rows, so the learned test needs another fault.
    fault = repeat_one_labelling if (test, null) == (LEARNED, uneven_pairs) else FAULTS[null]
    fault(monkeypatch)
    with errs_too_often:  # It comes first in a pool as large, and so gets no more runs.
        assert_level(test, [null] * len(FAULTS), warns=SMALL)


@pytest.fixture
def small_limits(monkeypatch):
    """Bin, and share the level between three parts, from 30 rows on."""
    monkeypatch.setattr(_design.Design.units, "__defaults__", (30,))
    monkeypatch.setattr(_bins, "_MIN_BINS", 5)
    monkeypatch.setattr(_bins, "_MAX_BINS", 30)
    monkeypatch.setattr(_adaptive, "MAX_SINGLE_UNITS", 30)
    monkeypatch.setattr(_adaptive, "_MIN_UNITS_FOR_TREES", 10)
    # Equal shares, so that a fault in any part shows.
    monkeypatch.setattr(_adaptive, "_LEVEL_SHARES", dict.fromkeys(_adaptive._LEVEL_SHARES, 1 / 3))


def skewed(rng):
    return rng.exponential(size=(150, 2)), rng.exponential(size=(64, 2)), {}


def rejects_in_three_parts(null, seed):
    a, b, design = null(np.random.default_rng(seed))
    result = AdaptiveTest(n_permutations=29, alpha=0.2, random_state=seed).test(a, b, **design)
    assert len(result.parts) == 3
    return result.reject


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("null", [skewed, strata], ids=by_name)
def test_bins_and_bonferroni(null, assert_rate):
    assert_rate(partial(rejects_in_three_parts, null), 0.2)


@pytest.mark.usefixtures("small_limits")
def test_the_check_fails_trees_that_saw_their_rows(assert_rate, errs_too_often, monkeypatch):
    monkeypatch.setattr(_parts, "balanced_rows", lambda design, *_: np.arange(len(design)))
    with errs_too_often:
        assert_rate(partial(rejects_in_three_parts, skewed), 0.2)


def four_samples(seed):
    X, y = np.random.default_rng(seed).normal(size=(60, 2)), np.repeat(range(4), [6, 12, 18, 24])
    return AdaptiveTest(n_permutations=19, alpha=0.2, random_state=seed).fit(X, y).reject_


def test_many_samples(assert_rate, errs_too_often, monkeypatch):
    assert_rate(four_samples, 0.2)
    repeat_one_labelling(monkeypatch)
    with errs_too_often:
        assert_rate(four_samples, 0.2)


def test_pairs_that_are_alike_beside_one_that_is_not(assert_rate):
    def names_a_wrong_pair(seed):
        y = np.repeat(range(4), 8)
        X = np.random.default_rng(seed).normal(5 * (y == 3))[:, None]
        pairs = compare_samples(X, by=y, alpha=0.2, random_state=seed).pairs
        return pairs["differs"][pairs["b"] < 3].any()

    assert_rate(names_a_wrong_pair, 0.2)


@pytest.mark.parametrize("null", [uneven_pairs, strata, series, weighted], ids=by_name)
def test_column_findings_hold_their_level(null, assert_rate):
    def names_a_column(seed):
        a, b, design = null(np.random.default_rng(seed))
        report = homogeneity_test(a, b, test=LEARNED, alpha=0.2, random_state=seed, **design)
        return report.columns["differs"].any()

    assert_rate(names_a_column, 0.2)
