"""Subjects are matched, counted and kept private."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

from skhomog import AdaptiveTest, DriftMonitor, compare_samples

NUMBERS = np.arange(120)
LONG = 2**60 + 100_003 * NUMBERS
NAMES = pd.Series(NUMBERS).map("p{}".format)
DAYS = pd.date_range("2024-01-01", periods=120)
SAME_IDS = {
    "space": (NAMES, NAMES + " "),
    "case": (NAMES, NAMES.str.upper()),
    "hyphens": (NAMES + "-f", NAMES + "f"),
    "bytes": (NAMES, NAMES.str.encode("ascii")),
    "padded": (NUMBERS, [f"{x:05}" for x in NUMBERS]),
    "float text": (NUMBERS, [f"{x}.0" for x in NUMBERS]),
    "date": (DAYS, DAYS.date),
    "date text": (DAYS, DAYS.strftime("%d/%m/%Y")),
    "unsigned": (NUMBERS + 2**60, (NUMBERS + 2**60).astype(np.uint64)),
    "wide text": (NUMBERS + 2**60, (NUMBERS + 2**60).astype(str)),
}


def pairs(rng, ids):
    x = rng.normal(0, 10, 120)
    after = x + 0.5 + rng.normal(0, 0.1, 120)
    return pd.DataFrame({"id": ids[0], "x": x}), pd.DataFrame({"id": ids[1], "x": after})


@pytest.mark.parametrize("ids", SAME_IDS.values(), ids=SAME_IDS)
def test_ids_that_plainly_match_are_paired(compare, rng, ids):
    a, b = pairs(rng, ids)
    read = compare(a, b, groups="id")
    assert read.reject
    assert "120 of them in both samples" in " ".join(str(read.report).split())
    assert AdaptiveTest(random_state=0).test(a[["x"]], b[["x"]], groups=ids).reject


@pytest.mark.parametrize(
    ("ids", "words"),
    [
        ((NUMBERS + 2**60, NUMBERS + 2.0**60), "rounded as floats"),
        ((NUMBERS + 10**8, (NUMBERS + 10**8).astype(np.float32)), "rounded as floats"),
        ((NUMBERS + 10**12, ["1.00000E+12"] * 120), "rounded as floats"),
        ((LONG, LONG.astype(float).astype(int)), "rounded as floats"),
        ((LONG, LONG // 10**4 * 10**4), "rounded as floats"),
        ((DAYS.tz_localize("Asia/Tokyo"), DAYS.date), "time zone in one sample"),
        ((NAMES, NAMES.where(NUMBERS > 9, "")), "missing values"),
        ((NAMES.where(NUMBERS > 0, "P1"), NAMES.str.upper()), "also merge ids within a sample"),
    ],
)
def test_ids_that_cannot_be_matched_are_refused(compare, rng, ids, words):
    with pytest.raises(ValueError, match=words):
        compare(*pairs(rng, ids), groups="id")


def test_ids_that_differ_only_in_case_can_be_distinct(compare, rng):
    ids = [f"{letter}{j}" for j in range(60) for letter in "aA"]
    assert compare(*pairs(rng, (ids, ids)), groups="id").result["n_subjects"]["a"] == 120


@pytest.mark.parametrize(
    "write", [int, "p{}".format, lambda x: x or None], ids=["int", "text", "blank"]
)
def test_a_column_of_subject_ids_is_taken_for_groups(compare, rng, write):
    subject = rng.permutation(200).repeat(3)
    table = pd.DataFrame(rng.normal(size=(200, 3))[subject]).add_prefix("x")
    table["patient_id"] = [*map(write, subject)]
    a, b = (half.sample(frac=1, random_state=0) for half in (table[:300], table[300:]))
    read = compare(a, b)
    assert (read.reject, read.result["assumes"]) == (False, "independent subjects")
    assert "kept together" in read.messages["repeated_rows"]
    assert compare(a, b, time=False).reject


@pytest.fixture
def diamonds(load, rng):
    table = load("ggplot2/diamonds").sample(4000, random_state=0)[["carat", "cut", "price"]]
    sold = pd.to_datetime(rng.integers(1.60e9, 1.63e9, len(table)), unit="s")
    return table.assign(id=np.arange(len(table)), sold=sold)


@pytest.mark.parametrize(
    ("change", "verdict", "words"),
    [
        (lambda x: x.sample(frac=1, random_state=1), "within", "Within"),
        (lambda x: x.assign(sold=x.sold.dt.normalize()), "beyond", "hour of sold"),
        (lambda x: x.sample(frac=0.7, random_state=1), "undecided", "30% of a's subjects are miss"),
        (lambda x: x.assign(id=x.id + 9999 * (x.id % 5 > 1)), "undecided", "60% of a's subjects"),
        (lambda x: pd.concat([x, x]), "undecided", "4,000 rows in a and 8,000 in b"),
    ],
)
def test_pairing_hides_nothing(compare, diamonds, change, verdict, words):
    report = compare(diamonds, change(diamonds), groups="id", tolerance=0.05).report
    assert report.verdict == verdict
    assert words in " ".join(str(report).split())


def test_pairing_does_not_hide_a_broken_relation(compare, diamonds, rng):
    broken = diamonds.assign(price=rng.permutation(diamonds.price))
    assert compare(diamonds, broken, groups="id", tolerance=0.05).report.verdict == "beyond"


def test_the_effective_size_allows_for_clusters(compare, load, rng):
    pupils = load("mlmRev/Hsb82").assign(w=lambda x: rng.uniform(1, 2, len(x)))
    sectors = (x[["school", "mAch", "w"]] for _, x in pupils.groupby("sector"))
    read = compare(*sectors, groups="school", weights="w")
    assert 100 < sum(read.result["effective_size"].values()) <= 160


def all_that_is_kept(report):
    stored = pickle.dumps(report).decode("latin-1")
    return " ".join([str(report), report.to_html(), json.dumps(report.to_dict()), stored])


@pytest.mark.parametrize("n_rows", [1, 3])
@pytest.mark.parametrize("options", [{}, {"tolerance": 0.1}, {"groups": "key"}])
def test_no_id_is_kept(compare, rng, n_rows, options):
    key = np.arange(300).repeat(n_rows)
    columns = {"contact": [f"secret{j}@example.org" for j in key], "phone": 7_755_500_000 + 7 * key}
    a, b = (pd.DataFrame(columns).assign(x=rng.normal(k, 1, len(key)), key=key) for k in (0, 1))
    for other in b, b[: 100 * n_rows], b.assign(contact=b.contact.str.upper()):
        kept = all_that_is_kept(compare(a, other, **options).report).lower()
        assert "secret" not in kept
        assert "77555" not in kept
    both = pd.concat([a, b])
    assert "secret" not in all_that_is_kept(
        compare_samples(both, by=np.arange(len(both)) // len(a))
    )


def test_no_value_of_a_single_subject_is_kept(compare, rng):
    subject = np.arange(400) // 10
    table = pd.DataFrame({"g": subject, "job": np.where(subject % 2, "nurse", "clerk")})
    table["note"] = [f"the visit went {rng.integers(99)} times well" for _ in subject]
    table.loc[subject == 39, ["job", "note"]] = "secretjob", "the visit by secretname went well"
    kept = all_that_is_kept(compare(table[:200], table[200:], groups="g").report)
    assert "nurse" in kept
    assert "secret" not in kept


def test_a_monitor_keeps_and_says_no_id(rng):
    addresses = [f"secret{j}@example.org" for j in range(30)]
    monitor = DriftMonitor(random_state=0).fit(pd.DataFrame({"c": rng.choice(addresses, 1000)}))
    status = monitor.update(pd.DataFrame({"c": rng.choice(addresses[:3], 300)}))
    assert status.alarm
    assert "secret" not in str(status) + pickle.dumps(monitor).decode("latin-1")
