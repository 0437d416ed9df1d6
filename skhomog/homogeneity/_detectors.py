"""Outlier detectors as scorers: they learn the first sample, and find the second odd."""

from typing import Any

from sklearn.base import DensityMixin, OutlierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from skhomog._seeding import nested_parts
from skhomog.homogeneity._steps import final_model, is_search, is_supervised, may_be_supervised

_Detector = OutlierMixin | DensityMixin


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
