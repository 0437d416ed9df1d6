"""The one mechanism that keeps stored objects open."""

import importlib
import io
import json
import pickle
import pkgutil
import runpy
import subprocess
import sys
from enum import Enum
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import skhomog
from skhomog._compat import Stored, _history, restore_moved_names

HERE = Path(__file__).parent
tables = runpy.run_path(str(HERE / "make_tables.py"))


def classes_in(pickled):
    found = set()

    class Watcher(pickle.Unpickler):
        def find_class(self, module, name):
            cls = super().find_class(module, name)
            if module.startswith("skhomog"):
                found.add(cls)
            return cls

    Watcher(io.BytesIO(pickled)).load()
    return found


@pytest.fixture(scope="module")
def fresh():
    return list(tables["build_plain"](np.random.default_rng(1)))


def test_all_that_is_pickled_has_a_state_version(fresh):
    pickles = [path.read_bytes() for path in HERE.rglob("*.pickle")]
    pickles += [pickle.dumps(stored) for _, stored, _ in fresh]
    X = np.random.default_rng(0).normal(size=(90, 2))
    pickles.append(pickle.dumps(skhomog.compare_samples(X, by=np.arange(90) % 3)))
    pickles.append(pickle.dumps(skhomog.homogeneity_test(X, X + 1, groups=[range(90)] * 2)))
    # Named tuples and enumerations are pickled as plain values.
    for cls in set().union(*map(classes_in, pickles)):
        assert issubclass(cls, Stored | tuple | Enum), cls


def test_an_old_estimator_takes_a_new_argument(monkeypatch):
    released = skhomog.AdaptiveTest.__init__

    def with_argument(self, *, alpha=0.05, n_permutations="auto", random_state=None, novel=7):
        released(self, alpha=alpha, n_permutations=n_permutations, random_state=random_state)
        self.novel = novel

    monkeypatch.setattr(skhomog.AdaptiveTest, "__init__", with_argument)
    stored = pickle.loads((HERE / "0.1.0" / "AdaptiveTest.pickle").read_bytes())
    assert (clone(stored).novel, stored.random_state) == (7, 0)


def test_a_later_state_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("skhomog._compat._state.STATE_VERSION", _history.STATE_VERSION + 1)
        pickled = pickle.dumps(skhomog.TreeRank())
    with pytest.raises(ValueError, match="later release"):
        pickle.loads(pickled)


def test_a_class_can_leave_a_package_that_is_gone():
    old = "skhomog._gone._module"
    restore_moved_names({f"{old}.Former": "skhomog.TreeRank"})
    try:
        assert pickle.loads(f"c{old}\nFormer\n.".encode()) is skhomog.TreeRank
    finally:
        del sys.modules[old], sys.modules["skhomog._gone"]


def test_pickles_open_before_the_package_is_imported():
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')))"
    path = HERE / "0.1.0" / "tables" / "mixed_report.pickle"
    assert b"The samples differ" in subprocess.check_output([sys.executable, "-c", code, path])


def test_a_stand_in_hides_no_module_and_an_old_name_no_class():
    for old in _history.MOVED:
        module, _, name = old.rpartition(".")
        source = Path(skhomog.__file__).parents[1].joinpath(*module.split(".")).with_suffix(".py")
        if source.exists():
            assert hasattr(sys.modules[module], "__file__")
            assert f"class {name}(" not in source.read_text()


def test_retuning_leaves_fitted_scores_alone(fresh, monkeypatch, assert_holds):
    """Change every numeric constant of the package, and score with old and new models."""
    cases = [
        (stored, rows := tables["write_rows"](table), tables["observe"](stored, rows))
        for _, stored, table in fresh
        if table is not None
    ]
    for path in HERE.glob("*/tables/*_ranker.json"):
        expected = json.loads(path.read_text())
        stored = pickle.loads(path.with_suffix(".pickle").read_bytes())
        cases.append((stored, expected["rows"], expected["observed"]))

    def retuned(value):
        if type(value) is tuple:
            return tuple(map(retuned, value))
        return value * 2 if type(value) in (int, float) else value

    for found in pkgutil.walk_packages(skhomog.__path__, "skhomog."):
        module = importlib.import_module(found.name)
        for name, value in list(vars(module).items()):
            # LEAF is a marker in stored trees, and no matter of tuning.
            if name.isupper() and name != "LEAF":
                monkeypatch.setattr(module, name, retuned(value))
    for stored, rows, observed in cases:
        assert_holds(tables["observe"](stored, rows), observed)
