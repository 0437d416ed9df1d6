"""Results of designs and decisions that a release stored say the same in this one."""

import json
import pickle
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
observe = runpy.run_path(str(HERE / "make_results.py"))["observe"]


@pytest.mark.parametrize("path", sorted(HERE.glob("*/results/*.pickle")), ids=lambda x: x.stem)
def test_same_answers(path, assert_holds):
    stored = pickle.loads(path.read_bytes())
    expected = json.loads(path.with_suffix(".json").read_text())
    assert expected
    assert_holds(observe(stored), expected)
    assert str(stored)
