"""The ways in which the default test saves time, and that each keeps it valid."""

import numpy as np
import pytest
from scipy import sparse

from skhomog import AdaptiveTest
from skhomog.homogeneity import _adaptive


@pytest.fixture
def counts(monkeypatch):
    """The numbers of permutations that the test has reached."""
    reached, weigh = [], _adaptive.permute_statistics

    def watched(*arguments):
        for evidence in weigh(*arguments):
            reached.append(evidence.neg_log_p.shape[1] - 1)
            yield evidence

    monkeypatch.setattr(_adaptive, "permute_statistics", watched)
    return reached


def test_permutations_stop_once_they_cannot_change_the_pvalue(rng, counts):
    a, b = rng.normal(size=(2, 1500, 2))
    stopped, whole = (
        AdaptiveTest(n_permutations=n, random_state=0).test(a, b + 1) for n in ("auto", 999)
    )
    assert counts == [99, 999]
    assert stopped.pvalue == pytest.approx(whole.pvalue, rel=1e-6, abs=0)


def test_a_clear_null_stops_early_and_pvalues_hold_at_every_level(monkeypatch, counts):
    monkeypatch.setattr(_adaptive, "_MIN_SIZE_TO_STOP", 0)
    nulls = np.random.default_rng(0).normal(size=(200, 2, 20, 1))
    pvalues = np.array([AdaptiveTest(random_state=j).test(*x).pvalue for j, x in enumerate(nulls)])
    assert counts.count(99) == 200
    assert 15 <= counts.count(999) <= 45
    for level in 0.1, 0.15, 0.2, 0.6:
        assert np.mean(pvalues <= level) <= level + 3 * np.sqrt(level * (1 - level) / 200)
    counts.clear()
    AdaptiveTest(n_permutations=500).test(*nulls[0])
    assert counts == [500]


def test_a_large_table_may_be_constant_but_for_one_row():
    a, b = np.zeros((2, 20_000))
    b[0] = 1
    assert AdaptiveTest(random_state=0).test(a, b).pvalue == 1


def test_a_far_larger_sample_is_thinned_at_random(rng, monkeypatch):
    monkeypatch.setattr(_adaptive, "_MIN_KEPT_ROWS", 0)
    a, b = np.sort(rng.normal(size=60_000)), rng.normal(size=30)
    test = AdaptiveTest(random_state=0)
    same, shifted = test.test(a, b), test.test(a, b + 1)
    assert same.pvalue > 0.01 >= shifted.pvalue


def entries(rng, n=60):
    return sparse.csr_array(rng.normal(size=(n, 2100)) * (rng.random((n, 2100)) < 0.01))


def test_a_vast_sparse_matrix_holds_its_level(assert_level):
    def draw(rng):
        return entries(rng, 20).astype(np.float32), entries(rng, 30), None

    assert_level(AdaptiveTest(n_permutations=19), [draw])


@pytest.mark.parametrize(
    "change",
    [abs, lambda x: 4 * x, lambda x: x + sparse.eye_array(2100).tocsr()[[7] * 60] * 0.1],
    ids=["signs", "sizes", "one column"],
)
def test_a_vast_sparse_matrix_is_never_made_dense(rng, change, monkeypatch):
    a, b = entries(rng), change(entries(rng))
    monkeypatch.setattr("skhomog._data._samples.read_table", None)
    assert AdaptiveTest(random_state=0).test(a, b).pvalue <= 0.01
