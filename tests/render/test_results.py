"""Every result behaves alike."""

import json
import pickle
from functools import cache, partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import skhomog as sk
from skhomog._render import Result
from skhomog.datasets import sample_shifted_gaussians
from skhomog.stats import mww_test

NAME = "<b>$\\x$\x1b[2J"
A, B = (pd.DataFrame({NAME: x}) for x in np.random.default_rng(0).normal([[0], [1]], size=(2, 300)))
X, Y = pd.concat([A, B], ignore_index=True), np.repeat([0, 1], 300)
LDA, RUNS = sk.LDAStudentTest(), {"n_runs": 30, "random_state": 0}
CALLS = {
    "AUCComparison": lambda: sk.compare_auc(Y, X[NAME], X[NAME].round()),
    "ChangeReport": lambda: sk.find_changes(X, random_state=0),
    "DriftStatus": lambda: sk.DriftMonitor(random_state=0).fit(A).update(B),
    "HomogeneityReport": lambda: sk.homogeneity_test(A, B, tolerance=0.1, random_state=0),
    "HomogeneityResult": lambda: sk.AdaptiveTest(random_state=0).test(A, B),
    "ImportanceWeights": lambda: sk.importance_weights(A, B - 0.7, random_state=0),
    "MWWResult": lambda: mww_test(positive=B[NAME], negative=A[NAME]),
    "ModelComparison": lambda: sk.compare_models({NAME: GaussianNB(), "b": GaussianNB()}, X, Y),
    "PerformanceComparison": lambda: sk.compare_performance(
        NAME, A.assign(y=A[NAME].round()), B.assign(y=B[NAME].round()), outcome="y", random_state=0
    ),
    "PowerCurveResult": lambda: sk.power_curve(
        LDA, sample_shifted_gaussians, param_name="n_per_sample", param_range=[20, 40], **RUNS
    ),
    "RecordReport": lambda: sk.homogeneity_test(A.reset_index(), B[9:].reset_index(), key="index"),
    "SampleSizeResult": lambda: sk.sample_size(
        LDA, partial(sample_shifted_gaussians, shift=1), n_runs=200, random_state=0
    ),
    "SamplesReport": lambda: sk.compare_samples(X, by=np.repeat([NAME, "b"], 300), random_state=0),
    "ScoreBasedResult": lambda: sk.ScoreBasedMWWTest(n_splits=2, random_state=0).test(A, B),
    "SimulationResult": lambda: sk.estimate_power(
        LDA, partial(sample_shifted_gaussians, 20), **RUNS
    ),
}
WITHOUT_A_PICTURE = {
    "AUCComparison",
    "DriftStatus",
    "HomogeneityResult",
    "MWWResult",
    "SampleSizeResult",
}


@cache
def make(name):
    return CALLS[name]()


@pytest.fixture(params=CALLS)
def result(request):
    return make(request.param)


def test_every_result_is_here():
    def descendants(cls):
        return [x for child in cls.__subclasses__() for x in (child, *descendants(child))]

    assert {cls.__name__ for cls in descendants(Result)} - {"PlottedResult"} == set(CALLS)
    assert [type(make(name)).__name__ for name in CALLS] == list(CALLS)


def test_it_prints_a_summary_that_fits_a_screen(result):
    lines = str(result).splitlines()
    assert lines[0].endswith((".", ":"))
    assert len(lines) <= 36
    assert all(len(line) <= 88 and line.isprintable() for line in lines)


def test_its_dict_is_strict_json_and_survives_a_pickle(result):
    entries = result.to_dict()
    assert json.loads(json.dumps(entries, allow_nan=False)) == entries
    assert (entries["format_version"], entries["warnings"]) == (1, list(result.warnings))
    assert pickle.loads(pickle.dumps(result)).to_dict() == entries


def test_any_pvalue_says_whether_it_is_exact(result):
    entries = result.to_dict()
    has_pvalue = "pvalue" in entries or "pairs" in entries
    assert has_pvalue == ("is_exact" in entries) == hasattr(result, "is_exact")


def test_its_page_opens_as_its_text_does_and_holds_no_markup_of_the_users(result):
    page = result.to_html()
    assert page.isascii()
    assert "<b>" not in page
    assert " ".join(str(result).split()[:2]) in page


def test_it_draws_where_a_picture_helps(result):
    assert hasattr(result, "plot") == (type(result).__name__ not in WITHOUT_A_PICTURE)
    if hasattr(result, "plot"):
        figure = result.plot()
        figure.canvas.draw()
        assert all(ax.has_data() for ax in figure.axes)
        plt.close(figure)
