"""Test each column by resampling under the design, where counts have no simple law.

``examine_resampled`` serves clusters, strata and weights. ``examine_adjusted`` serves continuous
given columns, and tests the residuals of a regression on them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skhomog._data import Column, Kind, as_numbers, tally
from skhomog._design import Design, Units, sum_tails
from skhomog._explain._counted import ColumnTest
from skhomog._rules import (
    LOCATION_WEIGHT,
    MISSING_WEIGHT,
    WORDS_WEIGHT,
    Aspect,
    AspectTest,
    value_contrasts,
)
from skhomog._stats import SMALLEST_PVALUE, fractional_ranks, mid_ranks, robust_scores

MAX_UNITS = 500  # Every column meets thousands of labellings, which must stay cheap.
# The commonest categories or words of a column. Rarer ones add cost, and little power.
_MAX_SETS = 40
# The fewest and the most, which trade the resolution of a p-value against time. Below their floor,
# Hoeffding's bound takes over.
_LABELLINGS = (1999, 9999)

_MAX_REGRESSED_SETS = 6  # categories or words of one column, each of which needs a regression
# Half the location's: spread changes less often, and rests on two regressions.
_SPREAD_WEIGHT = 0.3


class Indicators(NamedTuple):
    """Features of every row that test one aspect of a column, and share its weight."""

    aspect: Aspect
    weight: float
    features: np.ndarray
    bounds: np.ndarray | None = None


def examine_resampled(
    columns: list[Column], design: Design, alpha: float, rng: np.random.Generator
) -> list[ColumnTest]:
    """Test each column by its strongest feature, with a p-value that allows for the others."""
    drawn = design.drawn
    units, is_b = design.take(drawn).units(rng, MAX_UNITS), design.is_b[drawn]
    column_tests = [
        ColumnTest(marginal_auc(column, design.is_b), is_testable=False) for column in columns
    ]
    if not len(units):
        return column_tests
    sums: list[list[np.ndarray]] = [[] for _ in columns]
    weights: list[list[float]] = [[] for _ in columns]
    aspect_tests: list[list[AspectTest]] = [[] for _ in columns]
    for place, column in enumerate(each.take(drawn) for each in columns):
        for indicators in _column_indicators(column, is_b):
            own = units.standardised_sums(indicators.features)
            kept = np.flatnonzero(own.any(axis=0))
            sums[place].append(own[:, kept])
            weights[place] += [indicators.weight / max(len(kept), 1)] * len(kept)
            aspect_tests[place] += _unscored_tests(indicators, kept, column, is_b)
    return resample_tests(
        column_tests, list(map(np.hstack, sums)), weights, aspect_tests, units, alpha, rng
    )


def resample_tests(
    column_tests: list[ColumnTest],
    sums: list[np.ndarray],
    weights: list[list[float]],
    aspect_tests: list[list[AspectTest]],
    units: Units,
    alpha: float,
    rng: np.random.Generator,
) -> list[ColumnTest]:
    """Fill in ``column_tests``, given each feature's prior weight and its unscored aspect test."""
    tested = [place for place, own in enumerate(weights) if own]
    if not tested:
        return column_tests
    penalties = [np.log(sum(weights[place]) / np.array(weights[place])) for place in tested]
    # About ten labellings should lie beyond the Bonferroni threshold.
    n_labellings = int(np.clip(10 * len(tested) / alpha, *_LABELLINGS))
    tails = sum_tails(units, [sums[place] for place in tested], penalties, n_labellings, rng)
    for place, z, pvalue, penalty in zip(tested, tails.z, tails.at_least, penalties, strict=True):
        strength = z**2 / 2 - penalty
        # The strongest feature has the column's p-value, and the others' rise as they weaken.
        logs = np.log(max(pvalue, SMALLEST_PVALUE)) + (strength.max() - strength)
        best = {aspect_tests[place][j].aspect: j for j in np.argsort(strength, kind="stable")}
        column_tests[place].is_testable = True
        column_tests[place].aspect_tests = [
            aspect_tests[place][j]._replace(log_pvalue=float(logs[j]), direction=int(np.sign(z[j])))
            for j in best.values()
        ]
    return column_tests


def marginal_auc(column: Column, is_b: np.ndarray) -> float:
    """Return the AUC of a column's order, or of the best of its common categories."""
    distinct, ranking = column.tally(is_b)
    in_a, in_b = (
        x / column.totals(is_b)[k] for k, x in enumerate((ranking.negatives, ranking.positives))
    )
    if column.categories is not None:
        return 0.5 + float(np.abs(in_b - in_a)[distinct < _MAX_SETS].max(initial=0)) / 2
    shift = in_b @ mid_ranks(in_a) - in_a.sum() * in_b.sum() / 2
    return 0.5 + abs(float(shift)) + abs(float(in_a.sum() - in_b.sum())) / 2


def examine_adjusted(
    columns: list[Column], design: Design, alpha: float, rng: np.random.Generator
) -> list[ColumnTest]:
    """Test each column's location, spread, common categories and missing rate, by regression."""
    column_tests = [
        ColumnTest(marginal_auc(column, design.is_b), is_testable=False) for column in columns
    ]
    entries = [
        (j, *each) for j, column in enumerate(columns) for each in _adjusted_features(column)
    ]
    entries = [each for each in entries if np.ptp(each[-1])]
    if not entries:
        return column_tests
    features = np.column_stack([each[-1] for each in entries])
    located = [k for k, each in enumerate(entries) if each[1] is Aspect.LOCATION]
    if located:
        sizes = np.abs(features[:, located] - design.predict(features[:, located], rng))
        entries += [(entries[k][0], Aspect.SPREAD, _SPREAD_WEIGHT, sizes) for k in located]
        features = np.hstack([features, sizes])
    units, residuals = design.adjust(features, rng, MAX_UNITS)
    sums = units.standardised_sums(residuals, keeps_all=True)
    # What a sample's label adds to each feature, in a partly linear model.
    assert units.coefficients is not None
    effects = units.coefficients @ residuals / max(units.coefficients @ design.is_b, 1e-9)

    places = [[k for k, each in enumerate(entries) if each[0] == j] for j in range(len(columns))]
    aspect_tests = [
        [_unscored_test(column, entries[k][1], effects[k], features[:, k]) for k in own]
        for column, own in zip(columns, places, strict=True)
    ]
    weights = [[entries[k][2] for k in own] for own in places]
    return resample_tests(
        column_tests, [sums[:, own] for own in places], weights, aspect_tests, units, alpha, rng
    )


def _column_indicators(column: Column, is_b: np.ndarray) -> Iterator[Indicators]:
    values = column.values
    present = ~np.isnan(values)
    yield Indicators(Aspect.MISSING, MISSING_WEIGHT, column.is_missing[:, None])
    if column.words is not None:
        yield Indicators(
            Aspect.WORDS, WORDS_WEIGHT, column.words.indicators[:, :_MAX_SETS].toarray()
        )
    distinct, ranking = tally(values, is_b)
    if len(distinct) < 2:
        return

    def among_present(features: np.ndarray) -> np.ndarray:
        """Centre features, so that a change in the missing rate alone does not move them."""
        return np.where(present[:, None], features - features[present].mean(axis=0), 0)

    if column.categories is None and (len(distinct) > 2 or column.kind is Kind.PROSE):
        ranks = fractional_ranks(np.where(present, values, distinct[0]), 1.0 * present)
        # Values keep the small gaps within pairs, and ranks withstand wild values.
        places = np.column_stack([ranks, robust_scores(values[:, None])])
        yield Indicators(Aspect.LOCATION, LOCATION_WEIGHT, among_present(places))
    if column.kind is Kind.PROSE:
        return
    for contrast in value_contrasts(column, distinct, ranking):
        if contrast.bounds is None:
            counts = np.append(ranking.positives + ranking.negatives, 0)
            inside = counts[distinct.searchsorted(values), None] > 1
        else:
            low, high = contrast.bounds[:, :_MAX_SETS]
            inside = (low <= values[:, None]) & (values[:, None] <= high)
        features = among_present(inside.astype(np.float32))
        yield Indicators(contrast.aspect, contrast.weight, features, contrast.bounds)


def _unscored_tests(
    indicators: Indicators, kept: np.ndarray, column: Column, is_b: np.ndarray
) -> list[AspectTest]:
    aucs = np.full(indicators.features.shape[1], 0.5)
    if indicators.aspect is not Aspect.LOCATION:
        in_a, in_b = column.shares(indicators.features, is_b)
        aucs += np.abs(in_b - in_a) / 2
    aspect_tests = [AspectTest(indicators.aspect, 0.0, float(aucs[j])) for j in kept]
    if indicators.bounds is None:
        return aspect_tests
    pairs = zip(aspect_tests, indicators.bounds.T[kept].tolist(), strict=True)
    return [aspect_test._replace(bounds=tuple(bounds)) for aspect_test, bounds in pairs]


def _adjusted_features(column: Column) -> list[tuple[Aspect, float, np.ndarray]]:
    """List a column's features, each with its aspect and its weight."""
    n_categories = min(len(column.categories or ()) - 1, _MAX_REGRESSED_SETS)
    *known, _ = as_numbers(column.values, column.categories is not None, n_categories).T
    features = [(Aspect.MISSING, MISSING_WEIGHT, 1.0 * column.is_missing)]
    if column.words is not None:
        indicators = column.words.indicators[:, :_MAX_REGRESSED_SETS].toarray().T
        features += [
            (Aspect.WORDS, WORDS_WEIGHT / len(indicators), x.astype(float)) for x in indicators
        ]
    if column.categories is not None:
        features += [(Aspect.CATEGORIES, 1 / len(known), x) for x in known]
    elif np.isfinite(column.values).any():
        features.append((Aspect.LOCATION, LOCATION_WEIGHT, known[0]))
    return features


def _unscored_test(
    column: Column, aspect: Aspect, effect: float, feature: np.ndarray
) -> AspectTest:
    """Word a change of location or spread here, since the column's own shares may not show it."""
    if aspect is Aspect.SPREAD:
        text = (
            f"{'wider' if effect > 0 else 'narrower'} spread around what the given columns predict"
        )
        return AspectTest(aspect, 0.0, text=text)
    if aspect is not Aspect.LOCATION:
        return AspectTest(aspect, 0.0)
    # The feature is the column rescaled, apart from values that were pulled in.
    is_finite = np.isfinite(column.values)
    ends = [np.quantile(x[is_finite], [0.01, 0.99]) for x in (column.values, feature)]
    scale = np.ptp(ends[0]) / (np.ptp(ends[1]) or 1)
    words, unit = ("lower", "higher"), " seconds" * (column.kind is Kind.DURATION)
    if column.is_moment:
        words, unit = ("earlier", "later"), " seconds"
    elif column.kind is Kind.PROSE:
        words, unit = ("shorter", "longer"), " characters"
    size = float(f"{abs(effect) * scale:.2g}")
    text = f"{words[bool(effect > 0)]}: by about {size:g}{unit}, where the given columns are alike"
    return AspectTest(aspect, 0.0, text=text)
