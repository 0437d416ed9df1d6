"""The one mechanism that keeps stored objects open."""

import copy
import importlib
import io
import json
import pickle
import pkgutil
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import skhomog
from skhomog._compat import Stored, _history, _stored

HERE = Path(__file__).parent
tables = runpy.run_path(str(HERE / "make_tables.py"))


class Deeper(skhomog.TreeRank):
    pass


def paths_in(pickled):
    found = set()

    class Watcher(pickle.Unpickler):
        def find_class(self, module, name):
            found.add(f"{module}.{name}")
            return super().find_class(module, name)

    Watcher(io.BytesIO(pickled)).load()
    return {path for path in found if path.startswith("skhomog")}


def subclasses(cls):
    return [x for child in cls.__subclasses__() for x in (child, *subclasses(child))]


@pytest.fixture(scope="module")
def fresh():
    return list(tables["build_plain"](np.random.default_rng(1)))


def test_a_pickle_names_no_class_by_its_path(fresh):
    objects = [pickle.loads(path.read_bytes()) for path in HERE.rglob("*.pickle")]
    objects += [pickle.loads(path.read_bytes()) for path in HERE.rglob("*.monitor")]
    objects += [stored for _, stored, _ in fresh]
    X = np.random.default_rng(0).normal(size=(1400, 2))
    objects.append(skhomog.compare_samples(X[:90], by=np.arange(90) % 3))
    objects.append(skhomog.homogeneity_test(X, X + 1, tolerance=0.1))
    objects.append(skhomog.homogeneity_test(X[:90], X[:90] + 1, groups=[range(90)] * 2))
    assert paths_in(pickle.dumps(objects)) == {"skhomog._compat._stored.restore"}


def test_every_class_that_has_objects_has_an_id_of_its_own():
    ours = [cls for cls in subclasses(Stored) if cls.__module__.startswith("skhomog.")]
    concrete = [cls for cls in ours if not set(cls.__subclasses__()) & set(ours)]
    assert concrete
    assert [cls for cls in concrete if cls not in _stored.CLASSES.values()] == []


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
        patch.setattr("skhomog._compat._stored.STATE_VERSION", _history.STATE_VERSION + 1)
        pickled = pickle.dumps(skhomog.TreeRank())
    with pytest.raises(ValueError, match="later release"):
        pickle.loads(pickled)


def test_a_class_can_move_and_be_renamed_with_no_entry_anywhere(monkeypatch):
    pickled = pickle.dumps(skhomog.TreeRank(max_depth=2))
    monkeypatch.delitem(_stored.CLASSES, "TreeRank")

    class Elsewhere(Stored, stored_as="TreeRank"):
        pass

    moved = pickle.loads(pickled)
    assert (type(moved), moved.max_depth) == (Elsewhere, 2)


def test_an_id_cannot_be_taken_twice():
    with pytest.raises(TypeError, match="TreeRank has the id"):
        type("Copied", (Stored,), {}, stored_as="TreeRank")


def test_a_version_needs_no_entries(monkeypatch):
    pickled = pickle.dumps(skhomog.TreeRank(max_depth=2))
    monkeypatch.setattr(_stored, "STATE_VERSION", _history.STATE_VERSION + 1)
    assert pickle.loads(pickled).max_depth == 2


def test_an_unknown_class_is_from_a_later_release():
    with pytest.raises(ValueError, match="later release"):
        _stored.restore("NotYetInvented")


def test_a_subclass_of_ours_stays_the_users():
    assert type(copy.deepcopy(Deeper(max_depth=9))) is Deeper


def test_pickles_open_before_the_package_is_imported():
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')))"
    path = HERE / "0.1.0" / "tables" / "mixed_report.pickle"
    assert b"The samples differ" in subprocess.check_output([sys.executable, "-c", code, path])


FIRST_IMPORT = """
import pickle, sys
from skhomog._compat._old_paths import OLD_PATHS, OTHER_IDS
packages = {module.partition(".")[0]: module for module in OLD_PATHS}
for module, names in OLD_PATHS.items():
    if module in packages.values():
        for loaded in [x for x in sys.modules if x.startswith("skhomog")]:
            del sys.modules[loaded]
    for name in names:
        found = pickle.loads(f"cskhomog.{module}\\n{name}\\n.".encode())
        assert found is sys.modules["skhomog._compat._stored"].CLASSES[OTHER_IDS.get(name, name)]
"""


def test_every_old_path_leads_to_its_class_whichever_package_comes_first():
    subprocess.run([sys.executable, "-c", FIRST_IMPORT], check=True)


def test_every_class_is_known_once_the_top_level_is_loaded():
    code = "import skhomog._api; from skhomog._compat._stored import CLASSES; print(*CLASSES)"
    known = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    sources = "".join(x.read_text("utf-8") for x in Path(skhomog.__file__).parent.rglob("*.py"))
    assert set(known) == set(re.findall(r'stored?_as[=(]"(\w+)"', sources))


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
