"""Get one score per row, higher for the positive class, from any fitted estimator."""

from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn.base import is_classifier

# Saturated probabilities tie, so the decision function comes first.
RESPONSE_METHODS = ("decision_function", "predict_proba", "predict")


def response_scores(
    estimator: Any, X: Any, response_method: str = "auto", pos_label: Any = None
) -> np.ndarray:
    """Score the rows of ``X``; the positive class is ``classes_[1]`` unless named."""
    method = choose_method(estimator, response_method)
    # Forests score in shared memory, which joblib refuses under a caller's prefer="processes".
    with parallel_config(prefer=None):
        response = np.asarray(getattr(estimator, method)(X))
    classes = list(getattr(estimator, "classes_", []))
    if len(classes) > 2:
        raise ValueError(
            f"{type(estimator).__name__} was fitted on {len(classes)} classes, so it has no "
            "single score. Fit it on two."
        )
    positive = classes.index(pos_label) if pos_label in classes else -1

    if method == "predict_proba" and response.ndim == 2:
        response = response[:, positive]
    elif method == "predict" and classes:
        response = response == classes[positive]
    elif positive == 0:
        response = -response

    if response.size != len(response):
        raise ValueError(
            f"{type(estimator).__name__}.{method} returned shape {response.shape}, not one score "
            "per row. Choose another response_method."
        )
    return response.reshape(-1).astype(float, copy=False)


def predicts_labels(estimator: Any) -> bool:
    """Tell whether the estimator is a classifier; one without tags is taken not to be."""
    return hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)


def choose_method(estimator: Any, response_method: str) -> str:
    """Name the method that scores rows."""
    wanted = RESPONSE_METHODS if response_method == "auto" else (response_method,)
    for method in wanted:
        if hasattr(estimator, method):
            return method
    raise ValueError(
        f"{type(estimator).__name__} has no {' or '.join(wanted)} method, so it cannot score "
        "rows. Use another estimator or another response_method."
    )
