"""Any frame gives a report or an error of our own, and is left as it was."""

import datetime
import json
import pickle
import traceback
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import skhomog
from skhomog import homogeneity_test

DAY = datetime.datetime(2020, 1, 1)
VALUES = [
    [0, 1, 2, 3, 2**62],
    [0.5, -0.0, 1e-300, 2.0, 7.25],
    [1e308, -1e308, np.inf, -np.inf, 0.0],
    [True, False],
    ["", " ", "n/a", "1,5", "<b>", "$x^$", "é\n"],
    ["2020-01-01", "2020-02-01T10:00:00Z", "2021-03-01 10:00"],
    [DAY, DAY.replace(year=1900), DAY.replace(hour=5)],
    [DAY.replace(month=month, tzinfo=datetime.UTC) for month in (1, 2, 3)],
    [DAY.date(), datetime.date(1, 1, 1), datetime.date(9999, 12, 31)],
    [datetime.timedelta(days=days) for days in (-1, 0.5, 900)],
    [datetime.time(1), datetime.time(2)],
    [Decimal("1.5"), Decimal("2.5"), Decimal("3.0")],
    [b"a", b"\xff"],
    [None],
    [1, "a", 2.5, True, DAY],
    [[1], [2, 3]],
]
RECASTS = [
    lambda column: column,
    lambda column: column,
    lambda column: column.astype(object),
    lambda column: column.convert_dtypes(),
    lambda column: column.astype("category") if list not in set(map(type, column)) else column,
]


def draw_column(rng, values, n, library):
    if rng.random() < 0.05:
        values = VALUES[rng.integers(len(VALUES))]
    chances = rng.dirichlet(np.full(len(values), 0.3))
    blank = rng.choice([0, 0, 0, 0.3, 0.3, 1])
    cells = [
        None if rng.random() < blank else values[j] for j in rng.choice(len(values), n, p=chances)
    ]
    if library is pl:
        column = pl.Series(cells, dtype=pl.Object if values is VALUES[-2] else None)
        return column.cast(pl.Categorical) if column.dtype == pl.String and blank else column
    return RECASTS[rng.integers(len(RECASTS))](pd.Series(cells))


def draw_frames(rng, library):
    kinds = {f"c{j}": VALUES[rng.integers(len(VALUES))] for j in range(rng.integers(1, 4))}
    return [
        library.DataFrame({name: draw_column(rng, x, n, library) for name, x in kinds.items()})
        for n in rng.choice([1, 2, 5, 30], 2, p=[0.03, 0.07, 0.1, 0.8])
    ]


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
@pytest.mark.parametrize("seed", range(16))
def test_report_or_clear_error(library, seed):
    rng = np.random.default_rng(seed)
    a, b = draw_frames(rng, library)
    groups = (np.arange(len(a)) // 2, -1 - np.arange(len(b)) // 3) if seed % 5 == 0 else None

    def contents():
        return [
            (x.dtype, list(map(repr, x))) for f in (a, b) for x in map(f.__getitem__, f.columns)
        ]

    before, failure = contents(), None
    try:
        report = homogeneity_test(a, b, groups=groups, random_state=0)
    except ValueError as error:
        failure = error
    assert contents() == before
    if failure:
        origin = traceback.extract_tb(failure.__traceback__)[-1]
        assert Path(origin.filename).is_relative_to(Path(skhomog.__file__).parent)
        assert origin.line.startswith("raise ValueError")
        assert str(failure).startswith(("Column 'c", "One sample has only"))
    else:
        assert len(report.columns) == len(a.columns)
        assert np.isfinite(report.scores["score"].to_numpy()).all()
        assert str(pickle.loads(pickle.dumps(report))) == str(report)
        assert report._repr_html_().endswith("</div>")
        json.dumps(report.to_dict(), allow_nan=False)
