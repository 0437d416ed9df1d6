import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from skhomog import compare_auc

CASES = json.loads((Path(__file__).parents[1] / "oracles" / "delong.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(len(case["y"])))
def test_agrees_with_proc(case):
    result = compare_auc(case["y"], case["a"], case["b"])
    for name in "auc_a", "auc_b", "statistic", "pvalue":
        assert getattr(result, name) == pytest.approx(case[name], rel=1e-9)
    assert result.interval() == pytest.approx((case["low"], case["high"]), rel=1e-9)
    assert pickle.loads(pickle.dumps(result)) == result


def test_scores_in_one_order_do_not_differ(rng):
    y, scores = np.arange(40) % 2, rng.normal(size=40)
    result = compare_auc(y, scores, np.exp(scores))
    assert (result.difference, result.pvalue, result.interval()) == (0, 1, (0, 0))


def test_the_other_label_flips_the_difference(rng):
    y, (a, b) = np.array(["ill", "well"] * 20), rng.normal(size=(2, 40))
    flipped = compare_auc(y, a, b, pos_label="ill").difference
    assert flipped == pytest.approx(-compare_auc(y, a, b).difference)


def clustered(seed, uses_groups):
    rng, subjects = np.random.default_rng(seed), np.arange(400) // 5
    y = subjects % 2
    a, b = y + rng.normal(size=(2, 80))[:, subjects] + 0.3 * rng.normal(size=(2, 400))
    return compare_auc(y, a, b, groups=subjects if uses_groups else None).pvalue <= 0.2


def test_groups_keep_the_level(assert_rate, errs_too_often):
    assert_rate(lambda seed: clustered(seed, True), 0.2)
    with errs_too_often:
        assert_rate(lambda seed: clustered(seed, False), 0.2)


def test_few_positives_and_no_variance_warn():
    with pytest.warns(UserWarning, match="only 3 rows"):
        compare_auc([1] * 3 + [0] * 30, range(33), np.arange(33) % 7)
    with pytest.warns(UserWarning, match="perfect"):
        compare_auc([0, 1] * 20, [0, 1] * 20, [0] * 40)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1, 0, 1], [1, 2, 3, 4], [1, 2, 3]), "same rows"),
        (([1, 1, 1, 1], [1, 2, 3, 4], [1, 2, 3, 4]), "two rows of each"),
        (([0, 1, 0, 1], [1, 2, 3, 4], [1, np.nan, 3, 4]), "score_b contains NaN"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        compare_auc(*arguments)


def test_scores_for_the_other_label_are_warned_of(rng):
    y = np.repeat(["churned", "stayed"], 100)
    scores = rng.normal(size=(2, 200)) + (y == "churned")
    with pytest.warns(UserWarning, match="auc_below_half.*'stayed'.*pos_label"):
        backwards = compare_auc(y, *scores)
    meant = compare_auc(y, *scores, pos_label="churned")
    assert meant.difference == pytest.approx(-backwards.difference)
    assert not meant.warnings
