"""Fit any estimator on some of the rows, with the labels and the arguments that it needs."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from skhomog._data import count_rows, take_rows
from skhomog._design import Design
from skhomog._utils import (
    RESPONSE_METHODS,
    frozen_steps,
    group_params,
    is_supervised,
    last_step,
    predicts_labels,
)
from skhomog.homogeneity._special_models import (
    allow_new_rows,
    explain_wrapped_ranker,
    fit_in_queries,
    is_detector,
    is_query_ranker,
    needs_both_samples,
    refit_detector,
)
from skhomog.ranking import (
    AdaptiveRanker,
    RankingForest,
    TreeRank,
    fit_score_only,
    fit_under_design,
)

_FULL_WEIGHT = 0.9  # The heaviest tenth of rows is kept whole, or few would be left.


def check_estimator(estimator: Any) -> None:
    """Refuse an estimator whose scores would not give a valid test."""
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise TypeError(
            f"estimator must be an estimator instance, such as SVC(); got {estimator!r}."
        )
    for step in frozen_steps(estimator):
        if is_supervised(step) or any(hasattr(step, method) for method in RESPONSE_METHODS):
            raise ValueError(
                "A FrozenEstimator may have seen these rows' labels. Pass an unfitted estimator "
                "or, if it was fitted on other rows, pass its scores to skhomog.stats.mww_test."
            )
    if hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise:
        raise ValueError("A precomputed kernel cannot be split by rows. Pass the rows themselves.")


def balanced_rows(design: Design, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Thin rows by their weights, so that any model learns the weighted samples."""
    if design.weights is None:
        return rows
    chances = design.weights[rows].copy()
    for side in design.is_b[rows], ~design.is_b[rows]:
        if (usable := side & (chances > 0)).any():
            chances[side] /= np.quantile(chances[usable], _FULL_WEIGHT)
        else:
            chances[side] = 1
    return rows[rng.random(len(rows)) < chances]


def fit_estimator(
    estimator: Any,
    X: Any,
    design: Design,
    classes: np.ndarray,
    rows: np.ndarray,
    groups: Any,
    params: dict[str, Any],
    seed: int,
) -> tuple[Any, bool]:
    """Fit our own copy of an estimator on the given rows, which are in random order.

    Return it, and whether it is a classifier that learned 0 and 1 in place of ``classes``.
    """
    positive, codes = design.is_b, design.labels
    if type(estimator) is AdaptiveRanker and not (design.is_unmatched or params):
        rows = rows[np.isin(rows, design.drawn)]
        fit_under_design(estimator, take_rows(X, rows), classes[codes[rows]], design.take(rows))
        return estimator, False
    if design.weights is not None and not any(x.endswith("sample_weight") for x in params):
        model, prefix = last_step(estimator)
        is_routed = bool(prefix) and get_config()["enable_metadata_routing"]
        if has_fit_parameter(model, "sample_weight") and not (is_routed or is_query_ranker(model)):
            params = {**params, f"{prefix}sample_weight": _equal_totals(design, rows)}
        else:
            rows = balanced_rows(design, rows, np.random.default_rng(seed))
    if is_detector(estimator):
        return _fit_detector(estimator, X, positive, rows, groups, params), False
    if not predicts_labels(estimator):
        return _fit_on_rows(estimator, X, codes, rows, groups, params), False
    # The user's labels come first, since parameters such as class_weight may name them. No tag
    # tells which classifiers take only 0 and 1, as XGBoost's do, or which wrappers hide that.
    try:
        return _fit_on_rows(estimator, X, classes[codes], rows, groups, params), False
    except ValueError as error:
        if classes.tolist() == [0, 1]:
            raise
        try:
            return _fit_on_rows(clone(estimator), X, codes, rows, groups, params), True
        except ValueError as second:
            if str(second) != str(error):
                error.add_note(f"With the labels 0 and 1 it fails too: {second}")
        raise


def _equal_totals(design: Design, rows: np.ndarray) -> np.ndarray:
    """Scale the weights so that, among these rows, each sample has half as much as their count."""
    assert design.weights is not None
    totals = np.bincount(design.labels[rows], design.weights[rows], minlength=2)[design.labels]
    return np.divide(design.weights * len(rows) / 2, totals, np.ones(len(design)), where=totals > 0)


def _fit_detector(
    estimator: Any,
    X: Any,
    positive: np.ndarray,
    rows: np.ndarray,
    groups: Any,
    params: dict[str, Any],
) -> Any:
    allow_new_rows(estimator)
    first = rows[~positive[rows]]
    # These are a detector's own labels for odd and normal rows, so a search's metric agrees.
    y = np.where(positive, -1, 1)
    if not needs_both_samples(estimator):
        return _fit_on_rows(estimator, X, y, first, groups, params)
    _fit_on_rows(estimator, X, y, rows, groups, params)
    own = _on_rows(params, first, len(y))
    weights = own.get(f"{last_step(estimator)[1]}sample_weight", own.get("sample_weight"))
    refit_detector(estimator, take_rows(X, first), weights)
    return estimator


def _fit_on_rows(
    estimator: Any, X: Any, y: np.ndarray, rows: np.ndarray, groups: Any, params: dict[str, Any]
) -> Any:
    params = _on_rows(params, rows, len(y))
    if groups is not None:
        params |= group_params(estimator, np.asarray(groups)[rows])

    X, y = take_rows(X, rows), y[rows]
    if type(estimator) in (AdaptiveRanker, RankingForest, TreeRank):
        fit_score_only(estimator, X, y, **params)
        return estimator
    if is_query_ranker(estimator):
        fit_in_queries(estimator, X, y, params)
        return estimator
    try:
        estimator.fit(X, y, **params)
    except Exception as error:
        # Not refused beforehand, since a wrapper may make queries of its own.
        explain_wrapped_ranker(estimator, error)
        raise
    return estimator


def _on_rows(params: dict[str, Any], rows: np.ndarray, n_rows: int) -> dict[str, Any]:
    return {
        name: take_rows(value, rows) if _has_one_per_row(value, n_rows) else value
        for name, value in params.items()
    }


def _has_one_per_row(value: Any, n_rows: int) -> bool:
    is_sequence = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
    return is_sequence and count_rows(value) == n_rows
