"""A condition's words are true of its rows, and a new kind reaches every search."""

import numpy as np
import pandas as pd
import pytest

from skhomog import homogeneity_test
from skhomog._data import list_columns, read_table
from skhomog._rules import _conditions, _families, list_conditions


def test_the_words_pick_the_same_rows(rng):
    table = pd.DataFrame({"x": rng.lognormal(size=300), "shop": rng.choice([*"uvw"], 300)})
    read, rows = read_table(table), np.arange(300)
    conditions = [x for own in list_columns(read, read.names) for x in list_conditions(own, rows)]
    assert len(conditions) > 40
    for condition in conditions:
        assert (condition.holds(rows) == table.eval(str(condition))).all()


def test_a_new_condition_reaches_the_gap_and_the_subgroups(rng, monkeypatch):
    class IsEven(_conditions.Condition):
        def holds(self, rows):
            return self.column.values[rows] % 2 == 0

        def __str__(self):
            return f"{self.column.name} is even"

    for module in _conditions, _families:
        monkeypatch.setattr(module, "standalone_conditions", lambda column: [IsEven(column)])
    a, b = (pd.DataFrame({"x": step * rng.integers(400 // step, size=600)}) for step in (1, 2))
    report = homogeneity_test(a, b, random_state=0)
    assert report.to_dict()["gap_rule"] == report.subgroups["rule"][0] == "x is even"
    assert report.gap == pytest.approx(0.5, abs=0.06)
