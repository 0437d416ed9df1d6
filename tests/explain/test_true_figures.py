"""Read each description back, and check its every figure against the rows."""

import ast
import re

import numpy as np
import pandas as pd
import pytest

SHARES = r"(?P<a>[\d.]+)% -> (?P<b>[\d.]+)%"
RULES = {
    "above": lambda x, limit: x > limit,
    "after": lambda x, limit: x > limit,
    "below": lambda x, limit: x < limit,
    "before": lambda x, limit: x < limit,
    "at or below": lambda x, limit: x <= limit,
    "up to": lambda x, limit: x <= limit,
    "equal to": lambda x, limit: x == limit,
}
LAWS = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.lognormal(0, 1.5, n),
    lambda rng, n: rng.normal(size=n).round(1),
    lambda rng, n: rng.poisson(2, n) * 1.0,
    lambda rng, n: rng.integers(20, 60, n) * 1.0,
    lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.3),
]
CHANGES = [
    lambda rng, x: x + x.std() * rng.choice([-3, -0.5, 0.5, 3]),
    lambda rng, x: np.median(x) + (x - np.median(x)) * rng.choice([0.4, 2]),
    lambda rng, x: np.where(rng.random(len(x)) < 0.15, x * rng.choice([-100, 100]), x),
    lambda rng, x: np.where(rng.random(len(x)) < 0.2, rng.choice(x), x),
    lambda rng, x: np.where(rng.random(len(x)) < 0.6, (x / 5).round() * 5, x),
    lambda rng, x: np.where((x > np.median(x)) & (rng.random(len(x)) < 0.7), np.nan, x),
    lambda rng, x: rng.choice(x[np.abs(x - np.median(x)) >= x.std() / 8], len(x)),
]
FORMS = [
    lambda x: x,
    lambda x: x,
    lambda x: -93.6 + x / 1000,
    lambda x: (x * 12_345_678).round(3),
    lambda x: x * 1e-9,
    lambda x: pd.to_datetime(1.6e9 + (x.clip(-999, 999) * 86_400).round(), unit="s"),
    lambda x: [None if np.isnan(each) else f"level {each.round():.0f}" for each in x],
]


def assert_rounded(text, value):
    """The text is the value, to as many digits as it shows."""
    digits, _, exponent = text.partition("e")
    unit = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    assert abs(float(text) - value) <= 0.500001 * unit


def assert_shares(found, rule, sides):
    for name, side in zip("ab", sides, strict=True):
        assert_rounded(found[name], 100 * rule(side).mean())


def check_clause(clause, sides):
    is_date = sides[0].dtype.kind == "M"
    read = pd.Timestamp if is_date else float
    present = [side.dropna() for side in sides]
    if clause.startswith("weekday: "):
        check_clause(
            clause.replace("weekday", "categories"), [side.dt.day_name() for side in sides]
        )
    elif clause.startswith("hour: "):
        on_one_day = re.sub(r"(\d\d:\d\d(:\d\d)?)", r"1970-01-01T\1", clause.removeprefix("hour: "))
        check_clause(on_one_day, [x - x.dt.normalize() + pd.Timestamp(0) for x in sides])
    elif found := re.fullmatch(r"constant: (\S+) -> (\S+)", clause):
        assert [set(side) for side in present] == [{read(text)} for text in found.groups()]
    elif found := re.fullmatch(f"missing rate: {SHARES}", clause):
        assert_shares(found, pd.isna, sides)
    elif found := re.fullmatch(r"(\w+): (median|mean) (\S+) -> (\S+)", clause):
        centres = [side.agg(found[2]) for side in present]
        assert (centres[1] > centres[0]) == (found[1] in ("higher", "later"))
        assert found[3] != found[4]
        for text, centre in zip(found.groups()[2:], centres, strict=True):
            if is_date:
                assert abs(read(text) - centre) < pd.Timedelta(days=1 if len(text) == 10 else 0.01)
            else:
                assert_rounded(text, centre)
    elif found := re.fullmatch(rf"[\w ]+: {SHARES}( of the values)? (?P<rule>.+)", clause):
        assert bool(found[3]) == any(side.isna().any() for side in sides)
        check_rule(found, read, present)
    elif found := re.fullmatch(r"distinct values: (.+) in (.+) rows -> (.+) in (.+) rows", clause):
        counts = [count for side in present for count in (side.nunique(), len(side))]
        assert [f"{count:,}" for count in counts] == list(found.groups())
    elif found := re.fullmatch(r"categories: (\d+) new ones, 0% -> (\d+)%", clause):
        is_new = sides[1].notna() & ~sides[1].isin(sides[0])
        assert int(found[1]) == sides[1][is_new].nunique()
        assert_rounded(found[2], 100 * is_new.mean())
    else:
        levels = list(re.finditer(rf"(?P<level>'.+?'|\S+) (\(new\) )?(at )?{SHARES}", clause))
        assert clause.startswith("categories: ")
        assert levels
        for found in levels:
            level = (ast.literal_eval if found["level"][0] == "'" else read)(found["level"])
            assert_shares(found, lambda side, level=level: side == level, sides)


def check_rule(found, read, sides):
    rule, _, end = found["rule"].partition(", past ")
    if bounds := re.fullmatch(r"within (\S+) to (\S+)", rule):
        assert_shares(found, lambda x: x.between(*map(read, bounds.groups())), sides)
    elif rule.startswith("are "):
        step = {"numbers": 1, "even": 2}.get(last := rule.split()[-1]) or int(last)
        assert_shares(found, lambda x: x % step == 0, sides)
    else:
        words, _, limit = rule.rpartition(" ")
        assert_shares(found, lambda x: RULES[words](x, read(limit)), sides)
    if end:
        assert found[{"first": "a", "second": "b"}[end.split()[1]]] in ("0", "0.0", "0.00")


@pytest.mark.parametrize("seed", range(12))
def test_every_printed_figure_is_true(explain, seed):
    rng = np.random.default_rng(seed)
    sizes, a, b = rng.integers(150, 900, 2), {}, {}
    for name in range(40):
        law, change, form = (each[rng.integers(len(each))] for each in (LAWS, CHANGES, FORMS))
        a[name], b[name] = form(law(rng, sizes[0])), form(change(rng, law(rng, sizes[1])))
    a, b = pd.DataFrame(a), pd.DataFrame(b)
    findings = [x for x in explain(a, b).to_dict()["columns"] if x["differs"]]
    assert len(findings) >= 20
    for finding in findings:
        for clause in finding["change"].split("; "):
            check_clause(clause, [a[finding["column"]], b[finding["column"]]])


def test_the_check_sees_a_false_share():
    sides = [pd.Series([1.0, 2, 3, 4]), pd.Series([3.0, 4, 5, 6])]
    check_clause("shape: 25% -> 75% above 3", sides)
    with pytest.raises(AssertionError):
        check_clause("shape: 25% -> 75% above 2.9", sides)
