import numpy as np
import pandas as pd
import pytest

from skhomog import homogeneity_test
from skhomog._data import list_columns, read_table
from skhomog._explain._subgroups import find_subgroups


@pytest.fixture
def related(rng):
    """Draw columns that all go together, two of them nearly copies."""

    def draw(n):
        table = pd.DataFrame(rng.normal(size=(n, 1)) + rng.normal(size=(n, 5)), columns=[*"vwxyz"])
        shop = np.array([*"abcd"])[np.digitize(table.z + rng.normal(size=n), [-1, 0, 1])]
        return table.assign(x_cm=2.54 * table.x + 0.01 * rng.normal(size=n), shop=shop)

    return draw


def test_drivers_are_the_columns_that_chose_the_samples(related, rng, convert):
    table = related(4000)
    is_b = rng.logistic(size=4000) < 0.6 * table.x + 1.5 * (table.shop == "d") - 0.4
    report = homogeneity_test(convert(table[~is_b]), convert(table[is_b]), random_state=0)
    first, second = report.to_dict()["drivers"]
    assert {first["column"], *first["near_copies"]} == {"x", "x_cm"}
    assert (second["column"], second["near_copies"]) == ("shop", [])
    assert 0.5 < first["explained"] < second["explained"] <= 1
    assert list(report.drivers["near_copies"][0]) == first["near_copies"]
    assert "with shop too:" in str(report)


def test_a_spoiled_column_drives_alone(related):
    report = homogeneity_test(related(2000), related(2000).eval("w = w + 0.7"), random_state=0)
    assert report.drivers.column.tolist() == ["w"]


def test_a_changed_relation_names_both_its_columns(normal):
    b = normal(1000).eval("y = 0.6 * x + 0.8 * y")
    assert set(homogeneity_test(normal(1000), b, random_state=0).drivers.column) == {"x", "y"}


def test_weights_choose_the_drivers_too(normal):
    a, b = normal(3000), normal(3000) + np.array([0.7, 0.4, 0])
    report = homogeneity_test(a, b, weights=(np.exp(0.7 * a.x), None), random_state=0)
    assert report.drivers.column.tolist() == ["y"]


def test_without_a_rejection_the_tables_are_empty(explain, normal, convert):
    report = explain(convert(normal(50)), convert(normal(50)))
    assert list(report.drivers.columns) == ["column", "explained", "near_copies"]
    assert list(report.subgroups.columns) == ["rule", "share_a", "share_b", "pvalue"]
    assert len(report.drivers) == len(report.subgroups) == 0


def test_a_subgroup_that_doubles_is_the_first_rule(related, rng):
    table, planted = related(40_000), "v > 0.85 and shop == 'b'"
    a, b = table[:4000], pd.concat([table[4000:7800], table[7800:].query(planted)[:200]])
    first = next(homogeneity_test(a, b, random_state=0).subgroups.itertuples())
    found, truth = table.eval(first.rule), table.eval(planted)
    assert (found & truth).sum() > 0.6 * (found | truth).sum()
    assert [first.share_a, first.share_b] == [x.eval(first.rule).mean() for x in (a, b)]


def search(table, seed, alpha):
    read, rows = read_table(table), np.arange(len(table))
    columns = list_columns(read, read.names)
    return find_subgroups(columns, rows % 2 == 1, rows, alpha, np.random.default_rng(seed))


def test_true_nulls_seldom_have_a_subgroup_even_without_the_test(related, assert_rate):
    assert_rate(lambda seed: bool(search(related(400), seed, 0.2)), 0.2)


def test_one_shifted_column_spawns_no_subgroups(normal, assert_rate):
    def has_others(seed):
        table = normal(1000)
        table["x"] += np.arange(1000) % 2
        return any(each.columns != ("x",) for each in search(table, seed, 0.05))

    assert_rate(has_others, 0.05)
