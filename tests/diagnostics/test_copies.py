"""Rows of b that nearly copy rows of a."""

from functools import partial

import numpy as np
import pandas as pd


def test_prices_raised_by_a_dollar_are_near_copies(explain, load):
    table = load("ggplot2/diamonds").sample(4000, random_state=0)
    a, other = table[:2000], table[2000:]
    copied = a.assign(price=a.price + 1)
    for b, is_copy in (
        (copied, True),
        (copied[:100], True),
        (pd.concat([copied[:400], other]), True),
        (other, False),
    ):
        assert ("near_copies" in [each.code for each in explain(a, b).warnings]) == is_copy


def test_independent_rows_are_no_near_copies(explain, assert_rate):
    def warns(n_columns, seed):
        a, b = np.random.default_rng(seed).lognormal(size=(2, 200, n_columns)).round(2)
        return any(each.code == "near_copies" for each in explain(a, b / 2).warnings)

    assert_rate([partial(warns, n_columns) for n_columns in (1, 2, 10)], 0.005)
