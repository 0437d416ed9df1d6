"""The rules of the layout that the import contract in pyproject.toml cannot state."""

import ast
from pathlib import Path

import skhomog
from skhomog import stats

ROOT = Path(skhomog.__file__).parent


def test_a_package_imports_only_what_another_lists():
    reaching_in = [
        (str(path.relative_to(ROOT)), node.module)
        for path in ROOT.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("skhomog.")
        if node.module.count(".") > 1 and node.module.split(".")[1] != path.parent.name
    ]
    assert reaching_in == []


def test_stats_has_its_documented_names_alone():
    assert {name for name in vars(stats) if not name.startswith("_")} == {"MWWResult", "mww_test"}
