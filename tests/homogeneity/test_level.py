"""Quick checks of the level. The long ones are in benchmarks/level.py."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier

from skhomog import AdaptiveTest, ScoreBasedMWWTest
from skhomog._stats import permutation_pvalue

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


def by_name(value):
    return type(value).__name__


@pytest.mark.parametrize("scorer", [Ridge(), STUMP, RandomForestClassifier(2)], ids=by_name)
def test_one_split(scorer, assert_level):
    assert_level(ScoreBasedMWWTest(scorer), [balanced, unbalanced, subjects])


def test_constant_scores_never_reject(rng):
    assert ScoreBasedMWWTest(DummyClassifier()).test(*balanced(rng)[:2]).pvalue == 1


@pytest.mark.parametrize(
    "test", [ScoreBasedMWWTest(STUMP, n_splits=3), AdaptiveTest(n_permutations=19)], ids=by_name
)
def test_forward_splits_and_permutations(test, assert_level):
    assert_level(test, [balanced, subjects, sorted_rows, identical_rows, rare_flag])


def test_reading_gives_no_sample_away(assert_level):
    assert_level(AdaptiveTest(n_permutations=19), [round_off, free_text])


def test_the_check_sees_subjects_split_by_row(assert_level, errs_too_often):
    with errs_too_often:
        assert_level(ScoreBasedMWWTest(STUMP), [lambda rng: (*subjects(rng)[:2], {"time": False})])


def test_the_check_sees_a_rate_of_a_tenth_that_is_right_at_a_fifth(assert_level, monkeypatch):
    def too_bold(statistics):
        pvalue = permutation_pvalue(statistics)
        return pvalue / 2 if pvalue <= 0.1 else pvalue

    monkeypatch.setattr("skhomog.homogeneity._adaptive.permutation_pvalue", too_bold)
    with pytest.raises(AssertionError, match="The pool errs too often"):
        assert_level(AdaptiveTest(n_permutations=19), [balanced])
