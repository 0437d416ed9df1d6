"""Foretell a model's score, and split its change."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer, make_scorer, mean_squared_error
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import LinearSVC

from skhomog import compare_performance
from skhomog.performance import _expectation

INPUTS = ["x", "z"]


def draw(rng, n, shift=0.0):
    """Draw rows whose number is noisier, and whose classes are clearer, at a higher x."""
    x, z = rng.normal(shift, 1, n), rng.normal(size=n)
    signal = z * np.exp(x / 2)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "two": np.where(rng.random(n) < expit(2 * signal), "yes", "no"),
            "three": np.digitize(2 * signal + rng.logistic(size=n), [-1, 1]),
            "number": 20 + 3 * z + rng.normal(0, np.exp(x / 2)),
        }
    )


def compare(model, a, b, y, **options):
    a, b = (table[[name for name in table if name in (*INPUTS, y)]] for table in (a, b))
    return compare_performance(model, a, b, outcome=y, **{"random_state": 0} | options)


def fit(model, y):
    train = draw(np.random.default_rng(1), 2000)
    return model.fit(train[INPUTS], train[y])


@pytest.fixture
def without_trees(monkeypatch):
    """They take most of the time, and add nothing to these shifts."""
    monkeypatch.setattr(_expectation, "_learn_trees", lambda *_: lambda rows: np.zeros(len(rows)))


@pytest.mark.parametrize(
    ("model", "y", "scoring"),
    [
        *((LogisticRegression(), "two", x) for x in ("roc_auc", "neg_log_loss", "f1_macro")),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.8), "two", "accuracy"),
        (LinearSVC(), "two", "roc_auc"),
        *(
            (LogisticRegression(), "three", x)
            for x in ("accuracy", "roc_auc_ovr", "neg_brier_score")
        ),
        *((LinearRegression(), "number", x) for x in ("neg_mean_absolute_error", "r2")),
        (LinearRegression(), "number", "neg_root_mean_squared_error"),
        (LinearRegression(), "number", make_scorer(mean_squared_error, greater_is_better=False)),
    ],
)
def test_scores_are_scikit_learns_and_the_truth_is_foretold(model, y, scoring, rng, without_trees):
    model, a, b, many = fit(model, y), draw(rng, 6000), draw(rng, 6000, 0.8), draw(rng, 50_000, 0.8)
    result = compare(model, a, b, y, scoring=scoring)
    on_a, on_b, truth = (get_scorer(scoring)(model, x[INPUTS], x[y]) for x in (a, b, many))
    assert (result.score_a, result.score_b) == pytest.approx((on_a, on_b))
    assert result.from_inputs + result.from_relation == pytest.approx(on_b - on_a)
    low, high = result.expected_interval(0.999)
    assert low < truth < high
    assert not low < on_a < high
    assert result.drivers.column.tolist() == ["x"]


def test_outcomes_of_b_have_no_part_in_what_is_expected(rng, convert):
    model, a, b = fit(LogisticRegression(), "two"), draw(rng, 500), draw(rng, 500, 0.5)
    a, b = a[[*INPUTS, "two"]], b[[*INPUTS, "two"]]
    late, early, blank = (
        compare_performance(model, convert(a), convert(x), outcome="two", random_state=0)
        for x in (b, b[INPUTS], b.assign(two=None))
    )
    assert late.expected == early.expected == blank.expected
    assert np.isnan([early.score_b, early.from_relation, early.pvalue]).all()
    assert "invisible" in str(early)


def test_predictions_may_be_columns(rng, without_trees):
    a, b = draw(rng, 300), draw(rng, 300)
    for y, names in ("two", ["p"]), ("three", ["p", "q", "r"]):
        model = fit(LogisticRegression(), y)
        for table in a, b:
            table[names] = model.predict_proba(table[INPUTS])[:, -len(names) :]
        own = [table[[*INPUTS, *names, y]] for table in (a, b)]
        result = compare_performance(names, *own, outcome=y, random_state=0)
        assert result.expected == pytest.approx(compare(model, a, b, y).expected)


def test_an_error_is_printed_as_positive_and_stored_as_a_score(rng):
    a, b = (pd.DataFrame({"p": rng.normal(size=2000)}) for _ in range(2))
    a["y"], b["y"] = a.p + rng.choice([-2, 2], 2000), b.p + rng.choice([-3, 3], 2000)
    result = compare_performance("p", a, b, outcome="y", random_state=0)
    assert str(result).startswith("The mean absolute error rose from 2.00 to 3.00, which is worse.")
    assert result.to_dict()["change"] == pytest.approx(-1)
    figure = result.plot()
    assert "lower is better" in figure.axes[0].get_xlabel()
    plt.close(figure)


@pytest.mark.parametrize("fault", [lambda x: 12 * x, lambda x: 0 * x + 1.5])
def test_a_broken_input_is_named_in_the_next_step(rng, fault):
    model, a, b = fit(LogisticRegression(), "two"), draw(rng, 1000), draw(rng, 1000)
    result = compare(model, a, b.assign(x=fault(b.x)), "two")
    assert str(result).splitlines()[1].startswith("Check 'x' in b for a fault")


def test_a_weaker_relation_is_all_of_the_fall(rng):
    a, b = (pd.DataFrame({"p": rng.random(8000), "id": np.arange(8000) + x}) for x in (0, 8000))
    a["y"], b["y"] = rng.random(8000) < a.p, rng.random(8000) < 0.25 + 0.5 * b.p
    result = compare_performance("p", a, b, outcome="y", random_state=0)
    assert (result.from_inputs, result.from_relation) == pytest.approx((0, -1 / 6), abs=0.02)
    assert str(result).startswith("The AUC fell from 0.8")


@pytest.mark.parametrize(
    ("y", "model"), [("two", LogisticRegression()), ("number", LinearRegression())]
)
@pytest.mark.parametrize("share", [0.25, 1])
def test_rows_unlike_any_of_a_widen_the_interval_until_it_holds(y, model, share, rng):
    model, a, b = fit(model, y), draw(rng, 2000), draw(rng, 2000)
    is_new = np.arange(2000) < share * 2000
    b = b.assign(x=b.x + 12 * is_new, **{y: b[y].mask(is_new, b[y].to_numpy()[::-1])})
    result = compare(model, a, b[INPUTS], y)
    low, high = result.expected_interval()
    assert low < get_scorer(result.scoring)(model, b[INPUTS], b[y]) < high
    assert result.uncovered == pytest.approx(share, abs=0.05)
    assert (np.isnan(result.expected), result.warnings[0].code) == (share == 1, "poor_overlap")


@pytest.mark.parametrize("has_days", [False, True])
def test_an_unchanged_relation_is_seldom_blamed(assert_rate, has_days, without_trees):
    model, days = fit(LinearRegression(), "number"), np.arange(600).reshape(2, -1) // 10

    def is_blamed(seed):
        rng = np.random.default_rng(seed)
        a, b = draw(rng, 300), draw(rng, 300, 0.5)
        for table, own in zip((a, b), days, strict=True):
            table["number"] += has_days * rng.normal(0, 2, 60)[own]
        return compare(model, a, b, "number", groups=[*days] if has_days else None).pvalue <= 0.1

    assert_rate(is_blamed, 0.1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, a: compare_performance(m, a, a, outcome="y"), "has no 'y'"),
        (lambda m, a: compare(m, a, a[:20], "two"), "b has 20 usable rows"),
        (lambda m, a: compare(m, a, a.assign(two="maybe"), "two"), "not among the model's classes"),
        (lambda m, a: compare(m, a, a.assign(two="no"), "two"), "not defined on b"),
        (lambda m, a: compare(m, a, a.drop(columns="z"), "two"), "lacks 'z'"),
        (lambda m, a: compare(m, a, a, "two", scoring="r2"), "scores numbers"),
        (lambda m, a: compare("z", a, a, "number", scoring="neg_max_error"), "must be one of"),
        (lambda m, a: compare("z", a, a, "two", scoring="neg_log_loss"), "needs probabilities"),
        (lambda m, a: compare(LogisticRegression(), a, a, "two"), "not fitted"),
    ],
)
def test_bad_input_is_named(call, message, rng):
    with pytest.raises(ValueError, match=message):
        call(fit(LogisticRegression(), "two"), draw(rng, 100))


def test_a_few_rows_without_an_error_show_no_change(rng):
    a = pd.DataFrame({"p": rng.uniform(0, 0.03, 2000)})
    a["y"] = rng.random(2000) < a.p
    result = compare_performance(
        "p", a, a[~a.y][:60], outcome="y", scoring="accuracy", random_state=0
    )
    assert result.pvalue > 0.2
    assert result.interval("score_b")[0] < result.score_a < result.score_b == 1


def test_a_perfect_model_stays_so(rng):
    a, b = (x.assign(z=x.number) for x in (draw(rng, 200), draw(rng, 200, 0.5)))
    result = compare("z", a, b, "number")
    assert (result.pvalue, result.interval("from_inputs")) == (1, (0, 0))
