"""Quick checks of the level. The long ones are in benchmarks/level.py.

They run at level 0.2, where few runs are enough to show an excess.
"""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier

from skhomog import AdaptiveTest, ScoreBasedMWWTest

STUMP = DecisionTreeClassifier(max_depth=1)


def balanced(rng):
    return *rng.normal(size=(2, 20, 3)), None


def unbalanced(rng):
    return rng.normal(size=(1000, 3)), rng.normal(size=(40, 3)), None


def subjects(rng):
    ids = np.repeat(np.arange(20), 2), np.repeat(np.arange(20, 40), 10)
    centres = rng.normal(size=(40, 3))
    return *(centres[own] + 0.5 * rng.normal(size=(len(own), 3)) for own in ids), {"groups": ids}


def sorted_rows(rng):
    return *np.sort(rng.normal(size=(2, 20, 1)), axis=1), None


def identical_rows(rng):
    return np.full((21, 7), 0.1), np.full((30, 7), 0.1), None


def round_off(rng):
    a, b = rng.normal(size=(2, 30, 2)).round(1)
    return a, b.astype(np.float32), None


def free_text(rng):
    words = np.array([f"w{letter}{other}" for letter in "abcde" for other in "fghijk"])
    texts = pd.DataFrame({"text": [" ".join(rng.choice(words, 6)) for _ in range(60)]})
    return texts[:20], texts[20:], None


def rare_flag(rng):
    return 1.0 * (rng.random((20, 1)) < 0.05), 1.0 * (rng.random((100, 1)) < 0.05), None


@pytest.mark.parametrize("null", [balanced, unbalanced, subjects])
@pytest.mark.parametrize(
    "scorer",
    [Ridge(), STUMP, RandomForestClassifier(2), DummyClassifier()],
    ids=lambda x: type(x).__name__,
)
def test_one_split(scorer, null, assert_level):
    assert_level(ScoreBasedMWWTest(scorer, alpha=0.2), null)


@pytest.mark.parametrize("null", [balanced, subjects, sorted_rows, identical_rows, rare_flag])
@pytest.mark.parametrize(
    "test",
    [ScoreBasedMWWTest(STUMP, n_splits=3, alpha=0.2), AdaptiveTest(n_permutations=19, alpha=0.2)],
    ids=lambda x: type(x).__name__,
)
def test_forward_splits_and_permutations(test, null, assert_level):
    assert_level(test, null)


@pytest.mark.parametrize("null", [round_off, free_text])
def test_reading_gives_no_sample_away(null, assert_level):
    assert_level(AdaptiveTest(n_permutations=19, alpha=0.2), null)


def test_the_check_sees_subjects_split_by_row(assert_level):
    with pytest.raises(AssertionError):
        assert_level(
            ScoreBasedMWWTest(STUMP, alpha=0.2), lambda rng: (*subjects(rng)[:2], {"time": False})
        )
