"""Every warning has a class and a code, and the manual explains each."""

import ast
import re
from pathlib import Path

import pytest

import skhomog
from skhomog import exceptions
from skhomog._diagnostics import ReportWarning, issue_warnings
from skhomog._diagnostics._warning import CODES

ROOT = Path(skhomog.__file__).parent
KNOWN = {code: cls for cls, codes in CODES.items() for code in codes}


def calls_of(name):
    for path in ROOT.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == name:
                yield path, node


@pytest.mark.parametrize(("code", "cls"), KNOWN.items())
def test_a_warning_carries_its_code_and_its_columns(code, cls):
    with pytest.warns(cls, match=rf"^\[{code}\] Why") as caught:
        issue_warnings([ReportWarning(code, ("x",), "Why")])
    assert (caught[0].message.code, caught[0].message.columns) == (code, ("x",))
    assert issubclass(cls, exceptions.SkhomogWarning)


def test_no_warning_goes_round_the_table():
    assert [path.name for path, _ in calls_of("warnings.warn")] == ["_warning.py"]
    firsts = [node.args[0] for _, node in calls_of("ReportWarning")]
    written = {each.value for each in firsts if isinstance(each, ast.Constant)}
    assert len(written) > 10
    assert written <= set(KNOWN)


def test_the_manual_has_every_code():
    manual = (Path(__file__).parents[2] / "doc" / "warnings.rst").read_text("utf-8")
    assert set(KNOWN) <= set(re.findall(r"``(\w+)``", manual))
