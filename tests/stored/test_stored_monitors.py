"""A monitor that was stored in mid-stream goes on in every later release."""

import json
import pickle
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
go_on = runpy.run_path(str(HERE / "make_monitors.py"))["go_on"]


@pytest.mark.parametrize("path", sorted(HERE.glob("*/*.monitor")), ids=lambda path: path.stem)
def test_a_stored_monitor_keeps_its_alarm_and_its_history(path, assert_holds):
    monitor, status = pickle.loads(path.read_bytes())
    expected = json.loads(path.with_suffix(".json").read_text())
    assert status.alarm
    assert_holds({"status": status.to_dict(), **go_on(monitor)}, expected)
