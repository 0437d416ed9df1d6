"""Tell what the steps of a scorer are, and find the model among them."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags


def last_step(estimator: Any) -> tuple[Any, str]:
    """Return the model at the end of any pipelines, and the prefix of its fit parameters."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return estimator, prefix


def is_search(estimator: Any) -> bool:
    """Tell whether an estimator chooses the parameters of another."""
    return hasattr(estimator, "refit") and hasattr(estimator, "estimator")


def is_known_supervised(step: Any) -> bool:
    """Tell whether a step says that it learns from labels. Some that do are silent."""
    if not hasattr(step, "__sklearn_tags__"):
        return False
    return get_tags(step).target_tags.required or hasattr(step, "score_func")


def final_model(estimator: Any) -> Any:
    """Return the model that scores rows, through any pipelines and searches."""
    model = last_step(estimator)[0]
    return final_model(model.estimator) if is_search(model) else model
