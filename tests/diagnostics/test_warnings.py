import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from skhomog import ScoreBasedMWWTest, homogeneity_test


def codes(report):
    return [warning.code for warning in report.warnings]


def test_clean_nulls_rarely_warn(explain, rng):
    def sample(n):
        columns = rng.poisson(2, n), rng.integers(18, 90, n), rng.zipf(1.5, n).astype(str)
        return pd.DataFrame(dict(zip("uvw", columns, strict=True)))

    assert sum(bool(explain(sample(n), sample(60)).warnings) for n in range(20, 120, 5)) == 0


@pytest.mark.parametrize("shift", [0, 1, 20])
def test_repeats_in_coarse_data_are_not_subjects(explain, rng, shift):
    a, b = rng.poisson(2, size=(2, 300, 3))
    assert not {"repeated_rows", "overlapping_samples"} & set(codes(explain(a, b + shift)))


def test_subject_column_is_named(explain, convert, normal):
    a, b = (normal(60).assign(who=np.arange(60) // 3 + first) for first in (0, 20))
    (warning,) = explain(convert(a), convert(b)).warnings
    assert (warning.code, warning.columns) == ("repeated_rows", ("who",))
    assert "groups='who'" in warning.message


def test_overlap_is_seen_past_an_id(explain, normal):
    a = normal(100)
    b = pd.concat([normal(80), a[:20]])
    report = explain(a.assign(id=range(100)), b.assign(id=range(100, 200)))
    assert codes(report) == ["id_column", "overlapping_samples"]


def test_near_copies_give_an_auc_below_half(normal):
    a, test = normal(150), ScoreBasedMWWTest(KNeighborsClassifier(1))
    report = homogeneity_test(a, a + 1e-3, test=test, random_state=0)
    assert codes(report) == ["near_copies", "auc_below_half"]


def test_separating_column(explain, normal):
    (warning,) = explain(normal(30), normal(30).eval("y = y + 9")).warnings
    assert (warning.code, warning.columns) == ("separating_column", ("y",))


def test_too_few_rows():
    report = homogeneity_test([1.0, 2.0, 3.0], [7.0, 8.0, 9.0], random_state=0)
    assert codes(report) == ["too_few_rows"]
    assert "smallest possible p-value is 0.1" in report.warnings[0].message
