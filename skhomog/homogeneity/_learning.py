"""Fit any scorer on some of the rows, with the arguments that it needs."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from skhomog._response import RESPONSE_METHODS
from skhomog._seeding import nested_parts
from skhomog._tables import count_rows, take_rows

# Rankers compare rows within a query, at a cost that grows with the square of its size.
_ROWS_PER_QUERY = 200


def check_scorer(estimator: Any) -> None:
    """Refuse a scorer whose scores would not give a valid test."""
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise TypeError(
            f"estimator must be an estimator instance, such as SVC(); got {estimator!r}."
        )
    for part in nested_parts(estimator):
        if isinstance(part, FrozenEstimator) and _is_supervised(part):
            raise ValueError(
                "A FrozenEstimator may have seen these rows' labels. Pass an unfitted estimator "
                "or, if it was fitted on other rows, pass its scores to skhomog.stats.mww_test."
            )
    if hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise:
        raise ValueError("A precomputed kernel cannot be split by rows. Pass the rows themselves.")


def fit_on_rows(
    estimator: Any, X: Any, y: np.ndarray, rows: np.ndarray, groups: Any, params: dict[str, Any]
) -> Any:
    """Fit ``estimator`` in place on the given rows, which are in random order."""
    params = {
        name: take_rows(value, rows) if _has_one_per_row(value, len(y)) else value
        for name, value in params.items()
    }
    last_step, prefix = _last_step(estimator)
    is_routed = get_config()["enable_metadata_routing"]

    if groups is not None and _takes_groups(estimator if is_routed else last_step, is_routed):
        params["groups" if is_routed else f"{prefix}groups"] = np.asarray(groups)[rows]
    if is_query_ranker(estimator):
        if is_routed and prefix:
            last_step.set_fit_request(group=True)
        queries = np.array_split(rows, -(-len(rows) // _ROWS_PER_QUERY))
        params["group" if is_routed else f"{prefix}group"] = [len(query) for query in queries]
    estimator.fit(take_rows(X, rows), y[rows], **params)
    return estimator


def is_query_ranker(estimator: Any) -> bool:
    """Tell whether the model learns to rank within queries, whose sizes it needs."""
    return has_fit_parameter(_last_step(estimator)[0], "group")


def _last_step(estimator: Any) -> tuple[Any, str]:
    """Return the model at the end of any pipelines, and the prefix of its fit parameters."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return estimator, prefix


def _is_supervised(frozen: FrozenEstimator) -> bool:
    needs_labels = any(
        get_tags(part).target_tags.required or hasattr(part, "score_func")
        for part in nested_parts(frozen.estimator)
        if hasattr(part, "__sklearn_tags__")
    )
    return needs_labels or any(hasattr(frozen, method) for method in RESPONSE_METHODS)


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
