import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skhomog import homogeneity_test
from skhomog._rules import Sampling
from skhomog._stats import difference_margin, exact_margin
from skhomog.testing import assert_within_tolerance


@pytest.fixture(scope="module")
def diamonds(load):
    return load("ggplot2/diamonds").sample(frac=1, random_state=0)


def test_limits_agree_with_scipy():
    exact = stats.binomtest(3, 40).proportion_ci(0.95, "exact")
    assert 3 / 40 + exact_margin(3 / 40, 40, 0.025) == pytest.approx(exact.high)
    one, other = (stats.binomtest(k, 40).proportion_ci(0.95, "wilsoncc") for k in (12, 3))
    expected = np.hypot(one.high - 12 / 40, 3 / 40 - other.low)
    assert difference_margin([12 / 40, 3 / 40], [40, 40], 0.025) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_a_columns_gap_is_the_exact_maximum_and_its_rule_is_true(explain, seed):
    rng = np.random.default_rng(seed)
    a, b = (
        pd.DataFrame(
            {
                "x": rng.lognormal(shift, size=n).round(2),
                "few": rng.choice(list("abcdef"), n),
                "many": rng.choice(list("abcdefghijklmnopqrstuvwxyz"), n),
            }
        )
        for n, shift in ((300, 0), (200, 0.3))
    )
    gaps = explain(a, b).columns.set_index("column").gap
    assert gaps["x"] == pytest.approx(stats.ks_2samp(a.x, b.x).statistic)
    for name in "few", "many":
        moves = (
            a[name]
            .value_counts(normalize=True)
            .sub(b[name].value_counts(normalize=True), fill_value=0)
        )
        assert gaps[name] == pytest.approx(moves.abs().sum() / 2)
    written = explain(a[["x", "few"]], b[["x", "few"]]).to_dict()
    shares = [x.eval(written["gap_rule"]).mean() for x in (a, b)]
    assert np.ptp(shares) == pytest.approx(written["gap"])


def test_the_upper_limit_is_the_largest_over_all_sets_of_categories(explain, rng):
    for n_categories in 6, 12:
        a, b = (
            rng.integers(n_categories, size=(2, 400)) ** 2 // n_categories
            + rng.integers(2, size=(2, 400)) * 20
        )
        categories = np.unique([a, b])[:12]
        a, b = (x[np.isin(x, categories)] for x in (a, b))
        report = explain(*(pd.DataFrame({"x": [f"level {j}" for j in x]}) for x in (a, b)))
        sets = np.array(list(itertools.product([0, 1], repeat=len(categories))))
        shares = np.array([sets @ (x == categories[:, None]).mean(axis=1) for x in (a, b)]).clip(
            0, 1
        )
        limits = shares[0] - shares[1] + difference_margin(shares, [len(a), len(b)], 0.025)
        assert limits.max() - 1e-9 <= report.gap_interval()[1] < limits.max() + 0.002


def shifted(rng):
    return rng.normal(size=300), rng.normal(2 * stats.norm.ppf(0.6), size=300), {}


def flag(rng):
    return 1.0 * (rng.random(1500) < 0.4), 1.0 * (rng.random(1500) < 0.6), {}


def categories(rng):
    chances = np.repeat([[1, 1], [1.4, 0.6]], 10, axis=1) / 20
    return *(pd.DataFrame(rng.choice(list("abcdefghijklmnopqrst"), 500, p=p)) for p in chances), {}


def subjects(rng):
    ids = np.arange(1500) // 15
    a, b = (1.0 * (rng.random(100) < rate)[ids] for rate in (0.4, 0.6))
    return a, b, {"groups": (ids, ids + 100)}


def weighted(rng):
    a = 1.0 * (rng.random(1500) < 0.02)
    return a, 1.0 * (rng.random(1500) < 0.6), {"weights": (np.where(a, 20, 0.6 / 0.98), None)}


def errs(explain, draw):
    def decides(seed):
        a, b, design = draw(np.random.default_rng(seed))
        return explain(a, b, tolerance=0.2, alpha=0.2, **design).verdict != "undecided"

    return decides


@pytest.mark.parametrize("draw", [shifted, flag, categories, subjects, weighted])
def test_at_the_boundary_a_verdict_is_seldom_given(explain, assert_rate, draw):
    assert_rate(errs(explain, draw), 0.2)


@pytest.mark.parametrize("draw", [subjects, weighted])
def test_that_check_fails_if_every_row_counts_in_full(
    explain, assert_rate, errs_too_often, monkeypatch, draw
):
    rate = Sampling.rate

    def overrate(self, sums):
        rated = rate(self, sums)
        return rated._replace(sizes=np.full(rated.sizes.shape, 1500.0))

    monkeypatch.setattr(Sampling, "rate", overrate)
    with errs_too_often:
        assert_rate(errs(explain, draw), 0.2)


def test_a_joint_change_is_beyond_though_no_column_is(rng):
    a = rng.normal(size=(1000, 1)) + 0.3 * rng.normal(size=(1000, 2))
    report = homogeneity_test(a, rng.permuted(a, axis=0), tolerance=0.1, random_state=0)
    assert report.columns["gap"].max() == 0
    assert str(report).startswith("Beyond the tolerance of 10%, in how the columns go together")


@pytest.mark.parametrize(
    ("spoil", "column"),
    [
        (lambda x: x.assign(price=x.price * np.where(np.arange(len(x)) % 10, 1, 100)), "price"),
        (lambda x: x.assign(depth=x.depth.mask(np.arange(len(x)) % 20 < 3)), "depth"),
        (lambda x: x[x.cut != "Good"], "cut"),
    ],
)
def test_spoiled_diamonds_are_beyond(diamonds, spoil, column):
    with pytest.raises(AssertionError, match=f"^Beyond the tolerance of 5%, in '{column}'"):
        assert_within_tolerance(diamonds[:4000], spoil(diamonds[4000:8000]), 0.05)


@pytest.mark.simulation
def test_sound_diamonds_are_within_unless_they_are_few(diamonds):
    assert_within_tolerance(diamonds[:4000], diamonds[:4000].copy(), 0.05)
    report = assert_within_tolerance(diamonds[:20_000], diamonds[20_000:40_000], 0.05)
    assert report.gap_interval(0.5)[1] < report.gap_interval()[1] < 0.05
    with pytest.raises(AssertionError, match=r"(?s)^Undecided.*About\s\d,\d00\srows"):
        assert_within_tolerance(diamonds[:15], diamonds[15:30], 0.05)
    with pytest.raises(AssertionError, match="Undecided"):
        assert_within_tolerance(diamonds[:15], diamonds[:15], 0.05)


def test_paired_rows_bound_the_share_that_changed(diamonds):
    a = diamonds[:3000].assign(id=range(3000))
    assert_within_tolerance(a, a.sample(frac=1, random_state=0), 0.002, groups="id")
    lost = homogeneity_test(a, a[a.cut != "Ideal"], groups="id", tolerance=0.05, random_state=0)
    assert lost.verdict == "beyond"


def test_paired_text_that_never_repeats_must_be_the_same(normal):
    a = normal(3000).assign(id=range(3000), mail=[f"user{j}@example.org" for j in range(3000)])
    assert_within_tolerance(a, a, 0.05, groups="id")
    with pytest.raises(AssertionError, match=r"changed\sin\s100%"):
        assert_within_tolerance(a, a.assign(mail=a.mail + "x"), 0.05, groups="id")


def test_weights_that_go_with_a_column_leave_zero_in_the_interval(explain, assert_rate):
    def misses(seed):
        a, b = np.random.default_rng(seed).normal(size=(2, 1500, 1))
        return explain(a + 1, b, weights=(None, np.exp(b[:, 0]))).gap_interval()[0] > 0

    assert_rate(misses, 0.025)


def test_only_the_smaller_sample_is_asked_to_grow(explain, normal):
    needed = explain(normal(30_000), normal(300), tolerance=0.05).to_dict()["n_needed"]
    assert needed["a"] == 30_000
    assert 1000 < needed["b"] < 10_000


def test_a_column_of_very_many_categories_can_pass_and_can_fail(explain, rng):
    a, b = (
        pd.Series(rng.integers(2000, size=50_000)).map("user{}".format).to_frame() for _ in "ab"
    )
    assert explain(a, b, tolerance=0.05).verdict == "within"
    assert explain(a[:10_000], b[:10_000], tolerance=0.05).verdict == "undecided"
    assert explain(a, b.where(b < "user8", "new" + b), tolerance=0.05).verdict == "beyond"


def test_each_column_may_have_its_own_tolerance(normal, convert):
    a, b = convert(normal(3000)), convert(normal(3000).eval("x = x + 0.4"))
    assert_within_tolerance(a, b, {"x": 0.3, "y": 0.08, "z": 0.08})
    report = homogeneity_test(a, b, tolerance={"x": 0.08, "y": 0.3, "z": 0.3}, random_state=0)
    written = pickle.loads(pickle.dumps(report)).to_dict()
    assert json.loads(json.dumps(written, allow_nan=False)) == written
    assert (written["verdict"], written["verdict_columns"]) == ("beyond", ["x"])
    assert "Beyond each column" in report._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": 5}, "share of rows such as 0.05"),
        ({"tolerance": {"x": 0.1}}, "no share for 'y' and 'z'"),
        ({"tolerance": dict.fromkeys("wxyz", 0.1)}, "names 'w'"),
        ({"tolerance": 0.1, "given": "z"}, "few distinct values"),
    ],
)
def test_bad_tolerances(explain, normal, options, message):
    with pytest.raises(ValueError, match=message):
        explain(normal(100), normal(100), **options)


@pytest.mark.simulation
def test_the_auc_of_few_rows_is_steady(rng):
    a, b = rng.normal(size=(2, 150, 5))
    reports = [homogeneity_test(a, b + 0.15, random_state=seed) for seed in range(12)]
    single = [split.auc for report in reports for split in report._summary.held_out.splits]
    assert np.std([report.auc for report in reports]) < 0.45 * np.std(single)


def test_no_auc_is_printed_for_a_handful_of_subjects(rng):
    ids = np.arange(120) // 20
    a, b = rng.normal(size=(2, 120))
    report = homogeneity_test(a, b + 3, groups=(ids, ids + 6), random_state=0)
    assert report.reject
    assert "AUC" not in str(report) + report._repr_html_()


@pytest.mark.parametrize(("n_new", "verdict"), [(50, "within"), (1000, "undecided")])
def test_a_large_stratum_that_was_not_compared_is_not_signed_off(n_new, verdict, rng):
    a, b = (
        pd.DataFrame({"area": rng.choice(["x", "y"], 4000), "minutes": rng.normal(size=4000)})
        for _ in "ab"
    )
    b.loc[: n_new - 1, ["area", "minutes"]] = "new", 0.0
    report = homogeneity_test(a, b, given="area", tolerance=0.1, random_state=0)
    assert json.loads(json.dumps(report.to_dict()))["verdict"] == verdict
    assert ("25% of one sample's rows" in str(report)) == (verdict == "undecided")


def test_a_gap_with_wide_limits_is_not_called_small(rng):
    before, ids = rng.normal(size=20), np.arange(20)
    report = homogeneity_test(before, before + 0.5, groups=(ids, ids), random_state=0)
    assert report.reject
    assert "the subjects are too few to measure it" in str(report)
    assert "compared with itself" in report.assumes


def test_a_gap_from_subjects_that_the_test_left_out_is_explained(rng):
    a = pd.DataFrame({"id": range(600), "left": rng.random(600) < 0.3})
    report = homogeneity_test(a, a[~a.left], groups="id", tolerance=0.05, random_state=0)
    assert (report.verdict, report.reject) == ("beyond", False)
    assert "The gap counts every row" in str(report)
