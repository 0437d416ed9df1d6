"""Fit the models that learn in their own way: outlier detectors, and rankers within queries."""

from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import DensityMixin, OutlierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from skhomog._utils import (
    final_model,
    is_search,
    is_supervised,
    last_step,
    may_be_supervised,
    nested_parts,
)

_Detector = OutlierMixin | DensityMixin

# Rankers compare rows within a query, at a cost that grows with the square of its size.
_ROWS_PER_QUERY = 200


def is_detector(estimator: Any) -> bool:
    """Tell whether the model follows scikit-learn's convention of scoring normal rows higher."""
    return isinstance(final_model(estimator), _Detector)


def oddness_method(estimator: Any, response_method: str) -> str:
    """Name a detector's method. A mixture's probabilities are of its components, and no score."""
    is_density = isinstance(final_model(estimator), DensityMixin)
    return "score_samples" if is_density and response_method == "auto" else response_method


def allow_new_rows(estimator: Any) -> None:
    """Switch, in place, any detector that would score only its own training rows."""
    for part in nested_parts(estimator):
        if isinstance(part, LocalOutlierFactor):
            part.set_params(novelty=True)


def needs_both_samples(estimator: Any) -> bool:
    """Tell whether a search or a supervised step around the detector needs labels."""
    return any(is_search(part) or _needs_labels(part) for part in nested_parts(estimator))


def refit_detector(estimator: Any, X: Any, sample_weight: Any) -> None:
    """Fit the detector again on ``X``, keeping the steps and the choices around it."""
    if isinstance(estimator, Pipeline):
        X = estimator[:-1].transform(X) if len(estimator) > 1 else X
        refit_detector(estimator[-1], X, sample_weight)
    elif is_search(estimator):
        refit_detector(getattr(estimator, "best_estimator_", None), X, sample_weight)
    elif isinstance(estimator, _Detector):
        is_weighted = sample_weight is not None and has_fit_parameter(estimator, "sample_weight")
        estimator.fit(X, **({"sample_weight": sample_weight} if is_weighted else {}))


def _needs_labels(step: Any) -> bool:
    if isinstance(step, Pipeline | _Detector | FrozenEstimator):
        return False
    return is_supervised(step) or may_be_supervised(step)


def is_query_ranker(estimator: Any) -> bool:
    """Tell whether the model, at the end of any pipelines, learns to rank within queries."""
    model = last_step(estimator)[0]
    return has_fit_parameter(model, "group") or has_fit_parameter(model, "group_id")


def fit_in_queries(estimator: Any, X: Any, y: np.ndarray, params: dict[str, Any]) -> None:
    """Fit a query ranker in place, on rows that are in random order."""
    ranker, prefix = last_step(estimator)
    is_routed = bool(prefix) and get_config()["enable_metadata_routing"]
    sizes = [len(query) for query in np.array_split(y, -(-len(y) // _ROWS_PER_QUERY))]
    _refuse_row_weights(ranker, params, prefix, is_routed, len(y))
    name, queries = _describe_queries(ranker, sizes)

    if not is_routed:
        estimator.fit(X, y, **{**params, prefix + name: queries})
    elif hasattr(ranker, "set_fit_request"):
        ranker.set_fit_request(**{name: True})
        estimator.fit(X, y, **{**params, name: queries})
    elif params:
        raise ValueError(
            f"{type(ranker).__name__} does not support metadata routing, so its pipeline cannot "
            f"be given {sorted(params)}. Turn routing off, or pass the ranker without a pipeline."
        )
    else:
        with config_context(enable_metadata_routing=False):
            estimator.fit(X, y, **{prefix + name: queries})


def explain_wrapped_ranker(estimator: Any, error: Exception) -> None:
    """Raise a clearer error if a fit failed around a query ranker that no queries can reach."""
    rankers = [part for part in nested_parts(estimator) if is_query_ranker(part)]
    if rankers:
        raise ValueError(
            f"{type(last_step(estimator)[0]).__name__} failed to fit, and the "
            f"{type(last_step(rankers[-1])[0]).__name__} in the model needs query groups, which "
            "cannot follow the rows through a search or an ensemble. Pass the ranker alone or as "
            "the last step of a pipeline, or put a classifier in its place."
        ) from error


def _describe_queries(ranker: Any, sizes: list[int]) -> tuple[str, Any]:
    """LightGBM and XGBoost take each query's size, and CatBoost each row's query."""
    if has_fit_parameter(ranker, "group"):
        return "group", sizes
    return "group_id", np.repeat(np.arange(len(sizes)), sizes)


def _refuse_row_weights(
    ranker: Any, params: dict[str, Any], prefix: str, is_routed: bool, n_rows: int
) -> None:
    if not has_fit_parameter(ranker, "qid"):  # Only XGBoost's rankers have it.
        return
    if is_routed:
        is_weighted = get_routing_for_object(ranker).consumes("fit", ["sample_weight"])
        weights = params.get("sample_weight") if is_weighted else None
    else:
        weights = params.get(f"{prefix}sample_weight")
    if weights is not None and np.shape(weights) == (n_rows,):
        raise ValueError(
            f"{type(ranker).__name__} weighs whole queries, not rows. Leave out sample_weight, or "
            "use a model that weighs rows, such as XGBClassifier or LGBMRanker."
        )
