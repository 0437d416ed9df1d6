from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom, mannwhitneyu

from skhomog import homogeneity_test
from skhomog._stats import fisher_log_pvalues, holm, location_log_pvalues, rank_together


def named(report):
    return set(report.columns["column"][report.columns["pvalue"] <= 0.05])


@pytest.mark.parametrize("n", [12, 300, 200_000])
def test_fisher_is_exact_or_a_close_upper_bound(n, rng):
    n_b, marked = rng.integers(1, n, size=(2, 40))
    law = hypergeom(n, marked, n_b)
    k = np.clip(np.rint(law.mean() + rng.normal(0, 3, 40) * law.std()), *law.support()).astype(int)
    exact = np.minimum(2 * np.where(k < law.mean(), law.cdf(k), law.sf(k - 1)), 1)
    ratio = np.exp(fisher_log_pvalues(k, marked, n_b, np.full(40, n))) / exact
    assert ratio.min() > 1 - 1e-6
    assert ratio[exact < 0.05].max(initial=1) < (1.2 if n > 300 else 1.001)


def test_location_is_exact_then_an_upper_bound(rng):
    pairs = [(rng.normal(rng.normal(), size=9 + j % 20), rng.normal(size=8)) for j in range(150)]
    exact = np.log([mannwhitneyu(*pair, method="exact").pvalue for pair in pairs])
    rankings = [rank_together(np.concatenate(pair), pair[0])[1] for pair in pairs]
    small = np.flatnonzero(exact < -1)[:20]
    np.testing.assert_allclose(location_log_pvalues([rankings[j] for j in small]), exact[small])
    assert (location_log_pvalues(rankings) >= exact - 1e-9).all()


def test_holm():
    adjusted = np.exp(holm(np.log([0.04, 0.01, 0.03, 0.6])))
    np.testing.assert_allclose(adjusted, [0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize(
    "values", [[0] * 7 + [1, 2, 9], [0, 0, 1, 1, 2, 3, 3, np.nan, np.nan, np.nan]]
)
def test_pvalues_are_valid_over_all_labellings(explain, values):
    rows = np.array(values)
    pvalues = np.array(
        [
            explain(np.delete(rows, b), rows[list(b)], alpha=0.5).columns["pvalue"][0]
            for b in combinations(range(10), 3)
        ]
    )
    assert pvalues.min() < 0.1
    assert all(np.mean(pvalues <= p) <= p + 1e-9 for p in pvalues)


def test_one_rare_row_in_a_small_sample_is_no_finding(explain):
    report = explain(np.arange(990) < 9, np.arange(10) < 1)
    assert report.columns["pvalue"][0] == pytest.approx(2 * hypergeom.sf(0, 1000, 10, 10))


def test_three_shifted_columns_of_thirty(explain, rng):
    shift = 0.5 * (np.arange(30) < 3)
    names = [
        named(explain(rng.normal(size=(300, 30)), rng.normal(shift, size=(300, 30))))
        for _ in range(20)
    ]
    assert sum(each >= {0, 1, 2} for each in names) >= 18
    assert sum(bool(each - {0, 1, 2}) for each in names) <= 3


def test_one_column_of_a_thousand(explain, rng):
    a, b = rng.normal(size=(2, 30, 1000))
    b[:, 617] += 2.5
    assert named(explain(a, b, exclude=[3, 700])) == {617}


def test_subjects_are_counted_once(explain, rng):
    a, b = (rng.normal(size=(30, 40)).repeat(size, axis=0) for size in (2, 10))
    a, b = (x + 0.01 * rng.normal(size=x.shape) for x in (a, b))
    b[:, 0] += 2
    groups = np.arange(30).repeat(2), np.arange(30, 60).repeat(10)
    assert named(explain(a, b, groups=groups)) == {0}
    assert len(named(explain(a, b, time=False))) > 5


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: x + 0.5, "higher: median"),
        (lambda x: x - 0.5, "lower: median"),
        (lambda x: x * 1.6, "wider spread"),
        (lambda x: x / 1.6, "narrower spread"),
        (lambda x: np.where(x > 1.4, 8, x), "shape"),
        (lambda x: np.where(np.arange(600) % 7, x, np.nan), "missing rate: 0% -> 14%"),
    ],
)
def test_kinds_of_change(explain, rng, change, words):
    a, b = rng.normal(size=(2, 600))
    assert explain(a, change(b)).columns["change"][0].startswith(words)


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        (list("uv") * 60, list("uvw") * 40, "categories: 'w' (new) 0% -> 33%, 'u' 50% -> 33%"),
        ([True, False] * 60, [True] * 120, "categories: 'True' 50% -> 100%"),
        (
            [f"u{j % 60}" for j in range(180)],
            [f"v{j % 60}" for j in range(180)],
            "categories: 60 new ones, 0% -> 100%",
        ),
    ],
)
def test_changes_of_categories(explain, a, b, words):
    assert explain(pd.DataFrame({"c": a}), pd.DataFrame({"c": b})).columns["change"][0] == words


@pytest.mark.parametrize("seed", range(3))
def test_a_copy_has_no_changed_column_however_many_its_levels(seed, rng):
    table = pd.DataFrame({"state": rng.integers(50, size=2000).astype(str)}).radd("s")
    report = homogeneity_test(table, table.copy(), random_state=seed)
    assert report.columns.pvalue.tolist() == [1]
