"""A fitted estimator keeps no text that it saw only once."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

from skhomog import AdaptiveRanker, AdaptiveTest, ScoreBasedMWWTest, homogeneity_test


@pytest.fixture
def table(rng):
    n = 240
    return pd.DataFrame(
        {
            "email": [f"secret{j}@example.org" if j % 4 else "shared" for j in range(n)],
            "note": [
                f"the parcel of secret{j} came {'late' if j < 120 else 'early'}" for j in range(n)
            ],
            "dose": [f"{x:.2f}" if j % 20 else f"secret{j}" for j, x in enumerate(rng.random(n))],
        }
    )


@pytest.mark.parametrize("estimator", [AdaptiveRanker(), ScoreBasedMWWTest(), AdaptiveTest()])
def test_estimators(estimator, table):
    pickled = pickle.dumps(estimator.fit(table, np.repeat([0, 1], 120)))
    assert not re.search(rb"secret\d", pickled)
    assert (b"parcel" in pickled) != isinstance(estimator, AdaptiveTest)


def test_a_report(table):
    report = homogeneity_test(table[:120], table[120:], random_state=0)
    assert "'late'" in str(report)
    assert not re.search(rb"secret\d", pickle.dumps(report))
