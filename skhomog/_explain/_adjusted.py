"""Test each column given some continuous ones, by what those leave unexplained."""

import numpy as np

from skhomog._design import Adjusted, standardised_sums
from skhomog._explain._aspects import Aspect, Case, Sign
from skhomog._explain._contrasts import LOCATION_WEIGHT, MISSING_WEIGHT, WORDS_WEIGHT
from skhomog._explain._resampled import MAX_UNITS, judge_cases, marginal_auc
from skhomog._explain._table import Column
from skhomog._tables import Kind
from skhomog.stats import robust_scores

_MAX_SETS = 6  # levels or words of one column, each of which needs a regression
_SPREAD_WEIGHT = 0.3


def examine_adjusted(
    columns: list[Column], design: Adjusted, alpha: float, rng: np.random.Generator
) -> list[Case]:
    """Return each column's case, from its location, spread, common levels and missing rate."""
    cases = [Case(marginal_auc(column, design.is_b), is_testable=False) for column in columns]
    entries = [(j, *each) for j, column in enumerate(columns) for each in _features(column)]
    entries = [each for each in entries if np.ptp(each[-1])]
    if not entries:
        return cases
    features = np.column_stack([each[-1] for each in entries])
    located = [k for k, each in enumerate(entries) if each[1] is Aspect.LOCATION]
    if located:
        sizes = np.abs(features[:, located] - design.predict(features[:, located], rng))
        entries += [(entries[k][0], Aspect.SPREAD, _SPREAD_WEIGHT, sizes) for k in located]
        features = np.hstack([features, sizes])
    units, residuals = design.adjust(features, rng, MAX_UNITS)
    sums = standardised_sums(units, residuals, keeps_all=True)
    # What a sample's label adds to each feature, in a partly linear model.
    effects = units.coefficients @ residuals / max(units.coefficients @ design.is_b, 1e-9)

    places = [[k for k, each in enumerate(entries) if each[0] == j] for j in range(len(columns))]
    signs = [
        [_blank_sign(column, entries[k][1], effects[k], features[:, k]) for k in own]
        for column, own in zip(columns, places, strict=True)
    ]
    weights = [[entries[k][2] for k in own] for own in places]
    return judge_cases(cases, [sums[:, own] for own in places], weights, signs, units, alpha, rng)


def _features(column: Column) -> list[tuple[Aspect, float, np.ndarray]]:
    values = column.values
    features = [(Aspect.MISSING, MISSING_WEIGHT, 1.0 * column.is_missing)]
    if column.words is not None:
        marks = column.words.marks[:, :_MAX_SETS].toarray().T
        features += [(Aspect.WORDS, WORDS_WEIGHT / len(marks), x.astype(float)) for x in marks]
    if column.levels is not None:
        codes = range(min(len(column.levels) - 1, _MAX_SETS))
        features += [(Aspect.LEVELS, 1 / len(codes), 1.0 * (values == code)) for code in codes]
    elif np.isfinite(values).any():
        scores = np.nan_to_num(robust_scores(values[:, None])[:, 0])
        features.append((Aspect.LOCATION, LOCATION_WEIGHT, scores))
    return features


def _blank_sign(column: Column, aspect: Aspect, effect: float, feature: np.ndarray) -> Sign:
    """Word a change of location or spread here, since the column's own shares may not show it."""
    if aspect is Aspect.SPREAD:
        text = (
            f"{'wider' if effect > 0 else 'narrower'} spread around what the given columns predict"
        )
        return Sign(aspect, 0.0, text=text)
    if aspect is not Aspect.LOCATION:
        return Sign(aspect, 0.0)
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
    return Sign(aspect, 0.0, text=text)
