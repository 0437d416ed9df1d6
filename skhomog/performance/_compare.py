"""The call that compares a model's score on two samples."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from scipy.special import expit

from skhomog._data import library_of
from skhomog._diagnostics import NEGLIGIBLE_UNCOVERED, ReportWarning, diagnose_importance_weights
from skhomog._rules import Condition
from skhomog._utils import RandomStateLike, as_generator, check_names, count_of
from skhomog.performance._causes import (
    LEVEL,
    Contrast,
    find_drivers,
    find_segments,
    total_variation,
)
from skhomog.performance._expectation import (
    MAX_UNCOVERED,
    MIN_ROWS,
    Expectation,
    contribute,
    expect,
)
from skhomog.performance._figures import SUMS, StandardError
from skhomog.performance._metrics import Metric, choose_metric
from skhomog.performance._reading import Study, read_study, share_within
from skhomog.performance._result import PerformanceComparison, Segment
from skhomog.weighting import N_FOLDS

_BACKWARDS = 0.4  # An AUC so low is seldom chance, or a model that anyone would use.
_CLIPPED = (
    0.01  # of residuals at each end, so that a few wild losses neither hide nor fake a change
)


def compare_performance(
    estimator: Any,
    a: Any,
    b: Any,
    *,
    outcome: Hashable,
    scoring: Any = None,
    groups: Any = None,
    exclude: Iterable[Hashable] | None = None,
    names: tuple[str, str] = ("a", "b"),
    random_state: RandomStateLike = None,
) -> PerformanceComparison:
    """Tell what score to expect of a model on ``b`` and, given its outcomes, why the score changed.

    See :doc:`/performance`.

    Parameters
    ----------
    estimator : fitted estimator, column name, or list of them
        The model, which is left as it is. Or its predictions: a column of numbers, of labels, or of
        chances of the greater of two classes, or a list with a column for each class in sorted
        order.
    a, b : data frame or array-like
        Rows that the model did not learn from. ``b`` may lack the outcome.
    outcome : column name
        What the model predicts. Where only some rows have it, the others are left out.
    scoring : str or scorer, default=None
        As in scikit-learn, so higher is better. None is ``"roc_auc"`` for two classes,
        ``"accuracy"`` for more, and ``"neg_mean_absolute_error"`` for a number.
    groups : column name or pair of array-like, default=None
        The subject or the day of each row, if those have several. It widens the intervals.
    exclude : column name or list of them, default=None
        Columns that must not explain the change, such as any that are recorded after the outcome.
    names : pair of str, default=("a", "b")
        What the result calls the two samples.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the folds and the searches.

    Returns
    -------
    PerformanceComparison
        The ``expected`` score and, with b's outcomes, the change ``from_inputs`` and
        ``from_relation``, each with an interval.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from skhomog import compare_performance
    >>> rng = np.random.default_rng(0)
    >>> p = rng.random(4000)
    >>> a = pd.DataFrame({"p": p, "y": rng.random(4000) < p})
    >>> b = pd.DataFrame({"p": p, "y": rng.random(4000) < 0.25 + 0.5 * p})
    >>> result = compare_performance("p", a, b, outcome="y", random_state=0)
    >>> round(result.expected, 1), round(result.from_relation, 1), result.pvalue < 0.001
    (0.8, -0.2, True)
    """
    names = check_names(names)
    study = read_study(estimator, a, b, outcome, scoring, groups, exclude)
    outputs, y, is_b, classes, columns, subjects, n_blank = study
    _check_sizes(is_b, subjects)
    name, metric = choose_metric(scoring, outputs.take(~is_b), y[~is_b], classes)
    is_known, rng = ~np.isnan(y), as_generator(random_state)
    masses = metric.masses(outputs.take(is_known), y[is_known])

    score_a, of_a = _score(metric, study, masses, ~is_b, name)
    found = expect(metric, outputs, masses[: np.sum(~is_b)], columns, subjects, rng)
    score_b, of_b = np.nan, np.zeros(len(y))
    if is_known.all():
        score_b, of_b = _score(metric, study, masses, is_b, name)
    errors = _estimate_errors(study, found, np.array([of_a, found.influences, of_b]))
    expected = found.score if found.uncovered <= MAX_UNCOVERED else np.nan

    # Each row counts by the chance that one like it is in the other sample.
    odds = found.log_ratios + np.log(is_b.sum() / (~is_b).sum())
    contrast = Contrast(is_b, expit(np.where(is_b, -odds, odds)), subjects)
    is_searched = (rng.permutation(subjects.max() + 1) % 2 == 0)[subjects]
    drivers, shift = [], expected - score_a
    if abs(shift) > errors["from_inputs"].margin(1 - LEVEL):
        parts = contribute(found.slopes, found.forecasts)
        drivers = list(find_drivers(columns, parts, shift, contrast, is_searched))

    pvalue, segments = np.nan, []
    if is_known.all() and found.uncovered <= MAX_UNCOVERED:
        residuals = np.array([*_list_residuals(study, masses, found)])
        pvalue = contrast.pvalue(contrast.measure(residuals[0], is_known))
        rules = find_segments(columns, residuals, contrast, is_searched, rng)
        segments = [_describe(metric, study, masses, found, *each) for each in rules]
    return PerformanceComparison(
        scoring=name,
        score_a=score_a,
        expected=expected,
        score_b=score_b,
        uncovered=found.uncovered,
        pvalue=pvalue,
        warnings=tuple(_diagnose(study, found, name, score_a, names)),
        _errors=errors,
        _unknown=_share_unknown(metric, found.uncovered),
        _bounds=metric.bounds,
        _n_rows=np.bincount(is_b).tolist(),
        _n_without_outcome=n_blank,
        _drivers=drivers,
        _segments=segments,
        _library=library_of(a),
        _names=names,
    )


def _estimate_errors(
    study: Study, found: Expectation, influences: np.ndarray
) -> dict[str, StandardError]:
    """Return each figure's standard error, given the rows' influences on the three scores."""
    is_b, has_events, errors = study.is_b, study.classes is not None, {}
    # A few rows may hold none of the rare cases that a shows are to be expected.
    shown = np.sum(influences[1:, is_b] ** 2, axis=1)
    of_inputs, of_outcomes = np.array(found.row_variances) / is_b.sum() - shown
    for figure, signs in SUMS.items():
        error = StandardError.of(signs @ influences, study.subjects, is_b, has_events)
        errors[figure] = error.plus(of_outcomes if signs[2] else of_inputs * signs[1])
    return errors


def _diagnose(
    study: Study, found: Expectation, name: str, score_a: float, names: tuple[str, str]
) -> Iterator[ReportWarning]:
    # A column that is stuck at one value has none out of range, but its distribution has moved.
    outside = {x.name: 1 - share_within(x, study.is_b) for x in study.columns}
    if max(outside.values(), default=0) <= found.uncovered / 2:
        outside = {x.name: total_variation(x, study.is_b) for x in study.columns}
    moved = [x for x in outside if outside[x] > found.uncovered / 2]
    moved.sort(key=outside.__getitem__, reverse=True)
    yield from diagnose_importance_weights(
        found.effective_size, int(np.sum(~study.is_b)), found.uncovered, moved, names
    )
    if name == "roc_auc" and score_a < _BACKWARDS and study.classes is not None:
        message = (
            f"The AUC on {names[0]} is {score_a:.2f}, with {study.classes.tolist()[-1]!r} as the "
            "positive class. If the predictions are of the other class, pass one minus them."
        )
        yield ReportWarning("auc_below_half", (), message)


def _share_unknown(metric: Metric, uncovered: float) -> float:
    """Return the share of the expected score that the uncovered rows could make anything."""
    if uncovered > MAX_UNCOVERED:
        return 1.0
    # Any continuous column has a thin tail beyond a's, which must not make an interval endless.
    if not np.isfinite(metric.bounds).all() and uncovered <= NEGLIGIBLE_UNCOVERED:
        return 0.0
    return uncovered if metric.is_mean else 1 - (1 - uncovered) ** 2  # as of pairs of rows


def _check_sizes(is_b: np.ndarray, subjects: np.ndarray) -> None:
    for side, is_own in ("a", ~is_b), ("b", is_b):
        n_rows, n_subjects = int(is_own.sum()), len(np.unique(subjects[is_own]))
        if n_rows < MIN_ROWS or n_subjects < N_FOLDS:
            sizes = f"{count_of(n_rows, 'usable row')} in {count_of(n_subjects, 'group')}"
            raise ValueError(
                f"Sample {side} has {sizes}, and needs {MIN_ROWS} in {N_FOLDS}. Collect more; a's "
                "must have their outcomes."
            )


def _score(
    metric: Metric, study: Study, masses: np.ndarray, is_own: np.ndarray, name: str
) -> tuple[float, np.ndarray]:
    """Return one sample's score, and each row's influence on it."""
    outputs, own = study.outputs.take(is_own), masses[is_own[: len(masses)]]
    with np.errstate(divide="ignore", invalid="ignore"):
        if not np.isfinite(score := metric.value(outputs, own)):
            raise ValueError(
                f"{name!r} is not defined on {'ab'[int(is_own[-1])]}, whose outcomes lack a "
                "class or do not vary. Choose another scoring."
            )
    parts, influences = contribute(metric.slopes(outputs, own, outputs), own), np.zeros(len(is_own))
    influences[is_own] = (parts - parts.mean()) / len(parts)
    return score, influences


def _list_residuals(study: Study, masses: np.ndarray, found: Expectation) -> Iterator[np.ndarray]:
    """Yield how far each row's part in the score, and then its outcome, lay from the forecast."""
    if study.classes is not None:
        yield contribute(found.slopes, masses) - contribute(found.slopes, found.forecasts)
        yield from (masses - found.forecasts).T[1 * (len(study.classes) == 2) :]
        return
    # Relative to the expected loss, or the rows with the largest ones would drown the others.
    relative, signs = (
        masses[:, 0] / found.forecasts[:, 0].clip(1e-9 * masses[:, 0].max() or 1),
        np.sign(study.y - study.outputs.labels),
    )
    for values in relative - 1, signs * np.sqrt(relative):
        yield values.clip(*np.quantile(values, [_CLIPPED, 1 - _CLIPPED]))


def _describe(
    metric: Metric,
    study: Study,
    masses: np.ndarray,
    found: Expectation,
    rule: list[Condition],
    is_in: np.ndarray,
    pvalue: float,
) -> Segment:
    rows, names = is_in & study.is_b, dict.fromkeys(each.column.name for each in rule)
    with np.errstate(divide="ignore", invalid="ignore"):  # Its rows may all be of one class.
        expected, actual = (
            metric.value(study.outputs.take(rows), x[rows]) for x in (found.forecasts, masses)
        )
    share = float(rows.sum() / study.is_b.sum())
    return Segment(" and ".join(map(str, rule)), (*names,), share, pvalue, expected, actual)
