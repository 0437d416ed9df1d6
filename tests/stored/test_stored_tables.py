"""Objects that a release fitted on untidy tables give the same answers in this one."""

import json
import pickle
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

HERE = Path(__file__).parent
PICKLES = sorted(HERE.glob("*/tables/*.pickle"))
RELEASE_COMMITS = {"0.1.0": "0746f74", "0.2.0": "3c00e07", "0.3.0": "bf9edf5"}
observe = runpy.run_path(str(HERE / "make_tables.py"))["observe"]


def name_of(path):
    return f"{path.parents[1].name}-{path.stem}"


@pytest.fixture
def assert_unchanged(assert_holds):
    def check(path):
        expected = json.loads(path.with_suffix(".json").read_text())
        stored = pickle.loads(path.read_bytes())
        for each in (stored, pickle.loads(pickle.dumps(stored))):
            assert_holds(observe(each, expected["rows"]), expected["observed"])
        return stored

    return check


@pytest.mark.parametrize("path", PICKLES, ids=name_of)
def test_same_answers(path, assert_unchanged):
    assert_unchanged(path)


@pytest.mark.parametrize("path", [x for x in PICKLES if "report" in x.stem], ids=name_of)
def test_reports_still_show(path):
    report = pickle.loads(path.read_bytes())
    for warning in report.warnings:
        assert warning.code in str(report)
        assert warning.code in report._repr_html_()
    assert len(report.columns["column"]) == len(report.to_dict()["columns"])
    figure = report.plot()
    figure.canvas.draw()
    plt.close(figure)


@pytest.mark.parametrize("commit", RELEASE_COMMITS.values(), ids=RELEASE_COMMITS)
def test_scikit_learn_models_inside(commit, tmp_path, assert_unchanged):
    """They open only in the version that pickled them, so the release pickles them here and now."""
    git = ["git", "-C", HERE.parents[1]]
    if not shutil.which("git") or subprocess.run([*git, "cat-file", "-e", commit]).returncode:
        pytest.skip("The release's source comes from the git history, which is not here.")
    release = tmp_path / "release.zip"
    subprocess.run([*git, "archive", "-o", release, commit, "skhomog"], check=True)
    script = (
        f"import runpy, sys; sys.path.insert(0, {str(release)!r}); import skhomog;"
        "assert 'release.zip' in skhomog.__file__;"
        f"runpy.run_path({str(HERE / 'make_tables.py')!r}, run_name='__main__')"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "stored", "--trees"], check=True)
    paths = sorted(tmp_path.glob("stored/*.pickle"))
    assert sum(b"HistGradientBoostingClassifier" in path.read_bytes() for path in paths) == 2
    for path in paths:
        assert_unchanged(path)
