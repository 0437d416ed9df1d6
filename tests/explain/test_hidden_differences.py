"""Differences that hide in text, or in a handful of rows."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from skhomog import AdaptiveRanker, AdaptiveTest


@pytest.mark.parametrize(
    "words", [["<5", "pending", "refused", "see note"], [f"error {code}" for code in range(9)]]
)
def test_numbers_beside_words(compare_column, rng, words):
    a, b = ([*map(str, rng.normal(mean, 1, 100).round(3)), *words] for mean in (10, 13))
    read = compare_column(a, b)
    assert (read.reject, read.read_as["c"]) == (True, "numbers and words")
    assert read.auc > 0.9
    assert read.changes["c"].startswith("higher")


@pytest.mark.parametrize(("low", "high", "n"), [("<0.5", ">100", 50), ("trace", "haemolysed", 25)])
def test_the_words_among_numbers_are_named(compare_column, rng, low, high, n):
    a, b = ([*map(str, rng.normal(9, 1, 100).round(2)), *[word] * n] for word in (low, high))
    read = compare_column(a, b)
    assert read.reject
    assert repr(low) in read.changes["c"]
    assert repr(high) in read.changes["c"]


@pytest.mark.parametrize(("word", "form"), [("n/a", "%Y-%m-%d"), ("unknown", "%Y-%m-%dT%H:%M")])
def test_dates_beside_a_word(compare_column, rng, word, form):
    a, b = (pd.to_datetime(rng.uniform(day, day + 240, 100), unit="D") for day in (18_000, 18_180))
    read = compare_column([*a.strftime(form), word], b.strftime(form))
    assert read.changes["c"].startswith("later")
    assert read.read_as["c"].startswith("dates")


def test_tweets_by_phone(compare, load):
    tweets = load("dslabs/trump_tweets")
    a, b = (
        tweets.loc[tweets.source == f"Twitter for {phone}", ["text"]].sample(800, random_state=0)
        for phone in ("Android", "iPhone")
    )
    read = compare(a, b)
    assert read.auc >= 0.85
    assert (read.read_as, read.messages) == ({"text": "free text"}, {})
    assert read.changes["text"].startswith("words: ")
    assert "'https://t.co'" in read.changes["text"]


def tickets(rng, n, share):
    words = [
        "the",
        "my",
        "order",
        "parcel",
        "was",
        "is",
        "late",
        "early",
        "not",
        "very",
        "box",
        "sent",
        "came",
        "today",
        "again",
    ]
    return [
        " ".join([*rng.choice(words, 8), "refund" if rng.random() < share else "thanks"])
        for _ in range(n)
    ]


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_one_word_in_tickets(compare, rng, library):
    a, b = (
        library.DataFrame({"note": tickets(rng, 150, share), "x": rng.normal(size=150)})
        for share in (0.1, 0.5)
    )
    read = compare(a, b)
    assert list(read.changes) == ["note"]
    assert "'refund'" in read.changes["note"]
    assert AdaptiveTest(random_state=0).test(a, b).reject


def test_the_ranker_reads_new_sentences(rng):
    train, test = (pd.DataFrame({"note": tickets(rng, 99, 0) + tickets(rng, 99, 1)}) for _ in "ab")
    y = np.repeat([0, 1], 99)
    scores = AdaptiveRanker(random_state=0).fit(train, y).decision_function(test)
    assert roc_auc_score(y, scores) > 0.99


@pytest.mark.parametrize(
    "write",
    [
        lambda x: f"{x:032x}",
        lambda x: f"user{x}@example.org",
        lambda x: f"AB {x % 997} XY {x % 991}",
        lambda x: f"ORD-{x % 10_000}-{x % 977}",
    ],
)
def test_ids_and_codes_are_not_prose(compare_column, rng, write):
    read = compare_column(*([*map(write, rng.integers(2**60, size=100))] for _ in "ab"))
    assert (read.read_as, list(read.messages)) == ({"c": "ids"}, ["id_column"])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("n_rows", "shift"), [(5, [20, 20, 20]), (6, [0, -30, 15, 0])])
def test_a_few_rows_far_apart(compare, seed, n_rows, shift):
    a, b = np.random.default_rng(seed).normal(size=(2, n_rows, len(shift)))
    assert compare(a, b + shift, random_state=seed).auc > 0.95


@pytest.mark.parametrize("is_frame", [False, True])
@pytest.mark.simulation
def test_a_wide_table_points_to_its_rows(compare, rng, is_frame):
    a, b = rng.normal(size=(2, 300, 120))
    b[:60] += 1
    if is_frame:
        a, b = (pd.DataFrame(x, index=[f"doc{j}" for j in range(300)]) for x in (a, b))
    read = compare(a, b)
    rows = read.result["telling_rows"]["b"]
    assert set(rows) <= set(b.index[:60] if is_frame else range(60))
    assert f"Rows of b least like a: {rows[0]}" in str(read.report)
    assert compare(a[:150], a[150:]).result["telling_rows"] is None


@pytest.mark.parametrize("write", [lambda x: f">{1000 * x:.3f}", lambda x: None])
def test_words_that_are_each_seen_once(compare_column, rng, write):
    numbers = rng.normal(9, 1, (2, 150)).round(3).astype(str)
    a = [*numbers[0], *(f"<{x:.6f}" for x in rng.random(50))]
    read = compare_column(a, [*numbers[1], *map(write, rng.random(50))])
    assert read.reject
    assert "'<#' 25% -> 0%" in read.changes["c"]


@pytest.mark.parametrize("first", [10**18, 100])
def test_a_word_does_not_turn_codes_into_numbers(compare_column, first):
    a, b = ([f"{first + j:05d}" for j in range(start, start + 15)] * 6 for start in (0, 15))
    read = compare_column([*a, "unknown"], [*b, "unknown"])
    assert (read.reject, read.read_as["c"]) == (True, "levels")


def test_text_that_is_half_unique_is_not_ignored_in_silence(compare_column):
    a, b = (["ok"] * 200 + [f"{word}#{j}" for j in range(200)] for word in ("refund", "praise"))
    assert "id_column" in compare_column(a, b).messages


def test_many_categories_that_each_move_a_little(explain, assert_rate):
    def is_within(n_categories, n_rows, seed):
        rng, shares = (
            np.random.default_rng(seed),
            np.resize([1.3, 0.7], n_categories) / n_categories,
        )
        a, b = (
            pd.DataFrame(rng.choice(n_categories, n_rows, p=p)).map("c{}".format)
            for p in (None, shares)
        )
        return explain(a, b, tolerance=0.15).verdict == "within"  # The true gap is 15%.

    sizes = (300, 400), (100, 1000), (1500, 600)
    assert_rate([partial(is_within, *each) for each in sizes], 0.025)


@pytest.mark.parametrize(("n_rows", "n_columns"), [(1000, 8), (4000, 5)])
def test_a_few_noisy_copies_are_found_with_their_rows(compare, rng, n_rows, n_columns):
    a, b = rng.normal(size=(2, n_rows, n_columns))
    copied = rng.permutation(n_rows)[: n_rows * 3 // 100]
    b[copied] = a[: len(copied)] + rng.normal(0, 0.01, (len(copied), n_columns))
    read = compare(a, b)
    listed = read.result["near_copies"]
    assert len(set(listed) & set(copied)) >= 0.9 * max(len(copied), len(listed))
    assert f"rows {listed[0]}, {listed[1]}" in read.messages["near_copies"]


def test_a_tail_of_categories_seen_once_is_not_signed_off(compare_column, rng):
    def draw(prefix):
        tail = [f"{prefix}{j}" for j in rng.integers(20_000, size=750)]
        return rng.permutation([*rng.choice([*"abcdefgh"], 4250), *tail])

    assert compare_column(draw("x"), draw("y"), tolerance=0.1).report.verdict != "within"


def test_rows_that_recur_by_nature_are_no_copies(compare, rng):
    a, b = rng.integers(1, [8, 15, 40], (2, 1000, 3))
    assert "near_copies" not in compare(a, b * [1, 1, 1.01]).messages
