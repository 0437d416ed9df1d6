import json
import pickle
import re
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import binom
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skhomog import (
    AdaptiveTest,
    KFDATest,
    LDAStudentTest,
    MMDTest,
    ScoreBasedMWWTest,
    homogeneity_test,
)
from skhomog.stats import mww_test


@pytest.fixture
def pair(rng):
    return rng.normal(size=(40, 3)), rng.normal(0.2, size=(30, 3))


@pytest.mark.parametrize(
    "test", [None, MMDTest(), KFDATest(), LDAStudentTest(), ScoreBasedMWWTest(n_splits=2)]
)
def test_pvalue_is_the_tests_own(pair, test):
    seeded = (AdaptiveTest if test is None else type(test))()
    seeded.set_params(**(test or seeded).get_params() | {"random_state": 3})
    assert homogeneity_test(*pair, test=test, random_state=3).pvalue == seeded.test(*pair).pvalue
    assert test is None or test.random_state is None


def test_a_test_keeps_its_seed_and_is_untouched(pair):
    test = MMDTest(random_state=1)
    before = dict(vars(test))
    report = homogeneity_test(*pair, test=test, alpha=0.99, n_jobs=2, random_state=2)
    assert (report.pvalue, report.reject) == (test.test(*pair).pvalue, True)
    assert vars(test) == before


def test_own_scorer_supplies_auc_and_scores(pair):
    test = ScoreBasedMWWTest(LogisticRegression(), random_state=0)
    report, result = homogeneity_test(*pair, test=test), test.test(*pair)
    assert (report.auc, report.auc_interval(0.9)) == (result.auc, result.auc_interval(0.9))
    scores, is_b = report.scores["score"], report.scores["sample"] == "b"
    assert mww_test(positive=scores[is_b], negative=scores[~is_b]).auc == report.auc


def test_rows_that_are_not_a_table(rng):
    curves = FunctionTransformer(lambda X: X.mean(axis=2))
    for reader, a, b in (
        (CountVectorizer(), ["red sky"] * 20, ["blue sky"] * 20),
        (curves, rng.normal(size=(20, 2, 5)), rng.normal(2, size=(20, 2, 5))),
    ):
        test = ScoreBasedMWWTest(make_pipeline(reader, LogisticRegression()))
        report = homogeneity_test(a, b, test=test, random_state=0)
        assert report.reject
        assert not len(report.columns["column"])
        assert "Columns were not compared" in str(report)


def test_a_model_is_not_a_test(pair):
    with pytest.raises(TypeError, match=r"ScoreBasedMWWTest\(model\)"):
        homogeneity_test(*pair, test=LogisticRegression())


def test_sparse_equals_dense(pair):
    expected = homogeneity_test(*pair, random_state=0).to_dict()
    assert homogeneity_test(*map(sparse.csr_array, pair), random_state=0).to_dict() == expected


def test_tables_are_of_the_inputs_kind_and_pickle(explain, convert, normal):
    a = convert(normal(20))
    report = explain(a, convert(normal(20) + 3))
    copy = pickle.loads(pickle.dumps(report))
    assert type(copy.columns) is type(copy.scores) is type(a)
    assert list(copy.columns.columns) == [
        "column",
        "pvalue",
        "auc",
        "change",
        "read_as",
        "differs",
        "a",
        "b",
        "std_diff",
        "gap",
    ]
    assert list(copy.scores.columns) == ["sample", "row", "score"]
    assert copy.to_dict() == report.to_dict()


def test_dict_is_strict_json():
    report = homogeneity_test([0.0] * 20, [1.0] * 20, test=LDAStudentTest(), random_state=0)
    written = report.to_dict()
    assert json.loads(json.dumps(written, allow_nan=False)) == written
    assert written["format_version"] == 1


def test_words_of_the_verdict(pair):
    a, b = pair
    assert "no evidence of a difference" in str(homogeneity_test(a[:20], a[20:], random_state=0))
    report = homogeneity_test(a, b + 3, random_state=0)
    assert "The samples differ (p <= 0.001)" in str(report)
    assert report.to_dict()["pvalue_is_bound"]


def test_text_fits_one_screen(explain, rng):
    names = [f"a very long name\nfor column number {j}" for j in range(1000)]
    a, b = (pd.DataFrame(rng.normal(mean, size=(30, 1000)), columns=names) for mean in (0, 9))
    lines = str(explain(a.assign(id=range(30)), b.assign(id=range(30, 60)))).splitlines()
    assert len(lines) <= 36
    assert max(map(len, lines)) <= 88


def test_interaction_without_correlation(rng):
    a, b = rng.normal(size=(2, 200, 4))
    b[:, 2] = np.abs(b[:, 2]) * np.sign(b[:, 0] * b[:, 1])
    (lead,) = homogeneity_test(a, b, random_state=0).to_dict()["exploratory"]
    assert lead["columns"] == [0, 1, 2]


def test_figure(explain, rng):
    def sample(shift):
        when = pd.Timestamp("2020") + pd.to_timedelta(rng.normal(shift, size=40), unit="D")
        return pd.DataFrame({r"$\x$": rng.normal(shift, size=40), "_c": f"${shift}^$", "t": when})

    figure = explain(sample(0), sample(3)).plot()
    figure.canvas.draw()
    titles = [ax.get_title() for ax in figure.axes]
    plt.close(figure)
    assert len(titles) == 5
    assert titles[0].startswith("Held-out AUC 0.5")
    assert any(title.startswith(" _c, constant") for title in titles)


def test_plot_without_matplotlib(explain, pair, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"skhomog\[plot\]"):
        explain(*pair).plot()


def test_needs_no_table_or_plot_library():
    code = (
        "import builtins; load = builtins.__import__\n"
        "def refuse(name, *args, **options):\n"
        "    if name.split('.')[0] in ('pandas', 'polars', 'matplotlib'): raise ImportError(name)\n"
        "    return load(name, *args, **options)\n"
        "builtins.__import__ = refuse\n"
        "from skhomog import homogeneity_test;"
        "print(homogeneity_test([0.0] * 20, [1.0] * 20))"
    )
    assert b"The samples differ" in subprocess.check_output([sys.executable, "-c", code])


@pytest.mark.parametrize(("n_a", "n_b"), [(10, 10), (200, 10), (100, 100), (1000, 1000)])
def test_interval_covers_when_the_auc_is_a_count_of_rows(n_a, n_b):
    """Each row of b is above all of a or below it, so the coverage is a binomial sum."""
    counts = np.arange(max(n_b - 60, 0), n_b + 1)[:, None]
    results = (
        mww_test(positive=2 * (np.arange(n_b) < k), negative=[1] * n_a, pvalue_method="asymptotic")
        for k in counts
    )
    low, high = np.transpose([result.auc_interval() for result in results])[..., None]
    aucs = 1 - np.geomspace(1e-5, min(30 / n_b, 0.5), 300)
    coverage = (binom.pmf(counts, n_b, aucs) * ((low <= aucs) & (aucs <= high))).sum(axis=0)
    assert coverage.min() >= 0.93


@pytest.mark.parametrize("test", [None, MMDTest()])
def test_names_label_the_samples_whatever_the_test(test, rng):
    a, b = rng.normal(size=(2, 400, 2))
    b[(b > 0).all(axis=1)] *= -1
    report = homogeneity_test(a, b, test=test, names=("march", "april"), random_state=0)
    assert "from march to april" in str(report)
    assert not re.search(r"\bb\b", re.sub(r"<[^>]*>", " ", report._repr_html_()))


def test_a_copy_within_the_tolerance_is_not_signed_off_unread(rng):
    a, other = rng.normal(size=(2, 1000, 3))
    lines = [str(homogeneity_test(a, b, tolerance=0.3, random_state=0)) for b in (other, a[::-1])]
    assert ["You can sign off" in each for each in lines] == [True, False]
