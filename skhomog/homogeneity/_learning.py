"""Fit any scorer on some of the rows, with the labels and the arguments that it needs."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from skhomog._tables import count_rows, take_rows
from skhomog.homogeneity._detectors import (
    allow_new_rows,
    is_detector,
    needs_both_samples,
    refit_detector,
)
from skhomog.homogeneity._frozen import refuse_supervised_frozen
from skhomog.homogeneity._queries import explain_wrapped_ranker, fit_in_queries, is_query_ranker
from skhomog.homogeneity._steps import last_step


def check_scorer(estimator: Any) -> None:
    """Refuse a scorer whose scores would not give a valid test."""
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise TypeError(
            f"estimator must be an estimator instance, such as SVC(); got {estimator!r}."
        )
    refuse_supervised_frozen(estimator)
    if hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise:
        raise ValueError("A precomputed kernel cannot be split by rows. Pass the rows themselves.")


def predicts_labels(estimator: Any) -> bool:
    """Tell whether the estimator is a classifier; one without tags is taken not to be."""
    return hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)


def fit_scorer(
    estimator: Any,
    X: Any,
    positive: np.ndarray,
    classes: np.ndarray,
    rows: np.ndarray,
    groups: Any,
    params: dict[str, Any],
) -> tuple[Any, bool]:
    """Fit our own copy of a scorer on the given rows, which are in random order.

    Return it, and whether it is a classifier that learned 0 and 1 in place of ``classes``.
    """
    codes = positive.astype(int)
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
    model, prefix = last_step(estimator)
    is_routed = get_config()["enable_metadata_routing"]
    if groups is not None and _takes_groups(estimator if is_routed else model, is_routed):
        params["groups" if is_routed else f"{prefix}groups"] = np.asarray(groups)[rows]

    X, y = take_rows(X, rows), y[rows]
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


def _takes_groups(estimator: Any, is_routed: bool) -> bool:
    # A search is asked through its splitter: one that ignores groups warns when it gets them.
    asked = estimator if is_routed else getattr(estimator, "cv", estimator)
    if not hasattr(asked, "get_metadata_routing"):
        return False
    method = "split" if hasattr(asked, "split") else "fit"
    return bool(get_routing_for_object(asked).consumes(method, ["groups"]))


def _has_one_per_row(value: Any, n_rows: int) -> bool:
    is_sequence = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
    return is_sequence and count_rows(value) == n_rows
