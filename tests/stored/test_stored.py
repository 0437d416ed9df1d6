"""What users stored with any release must open whole in this one."""

import json
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone

import skhomog

HERE = Path(__file__).parent
PICKLES = sorted(HERE.glob("*/*.pickle"))
observe = runpy.run_path(str(HERE / "make.py"))["observe"]


def test_every_estimator_is_stored():
    public = {name: getattr(skhomog, name) for name in skhomog.__all__}
    estimators = {name for name, value in public.items() if hasattr(value, "fit")}
    assert any(HERE.glob("*/*.monitor"))
    assert estimators - {"DriftMonitor"} <= {path.stem for path in PICKLES}


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_pickles_open_and_give_the_same_answers(path):
    expected = json.loads((path.parent / "expected.json").read_text())
    stored = pickle.loads(path.read_bytes())
    observed = observe(stored, np.array(expected["rows"]))
    assert expected[path.stem]
    for name, value in expected[path.stem].items():
        assert observed[name] == pytest.approx(value, rel=1e-5, abs=1e-7)
    if isinstance(stored, BaseEstimator):
        assert repr(clone(stored)) == repr(stored)


@pytest.mark.parametrize("path", sorted(HERE.glob("*/report.json")), ids=lambda x: x.parent.name)
def test_a_stored_report_gives_its_stored_dict(path, assert_holds):
    report = pickle.loads(path.with_name("HomogeneityReport.pickle").read_bytes())
    assert_holds(report.to_dict(), json.loads(path.read_text()))
    assert str(report).startswith("The samples differ")


def test_what_the_first_release_did_not_measure_is_absent():
    folder = min(path.parent for path in HERE.glob("*/HomogeneityReport.pickle"))
    report, tree = (
        pickle.loads((folder / f"{name}.pickle").read_bytes())
        for name in ("HomogeneityReport", "TreeRank")
    )
    assert np.isnan([report.gap, *report.gap_interval(), *report.columns["gap"]]).all()
    assert report.verdict is None
    assert not len(report.drivers["column"])
    assert not hasattr(tree, "predict_proba")
