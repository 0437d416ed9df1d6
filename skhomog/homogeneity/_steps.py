"""Tell what the steps of a scorer are, and find the model among them."""

import dis
import inspect
from typing import Any

from sklearn import get_config
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from skhomog._seeding import nested_parts

_FIT_METHODS = ("fit", "fit_transform", "fit_resample")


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


def is_supervised(step: Any) -> bool:
    """Tell whether a step learns from labels itself, and not only through steps that it holds.

    scikit-learn's own say so, or need ``y``. Another's may take ``y=None`` and use it all the same.
    """
    if isinstance(step, FrozenEstimator):
        return any(map(is_supervised, nested_parts(step.estimator)))
    if not hasattr(step, "fit"):
        return False
    if hasattr(step, "__sklearn_tags__") and get_tags(step).target_tags.required:
        return True
    methods = [getattr(step, name) for name in _FIT_METHODS if hasattr(step, name)]
    return hasattr(step, "score_func") or any(map(_uses_labels, methods))


def _uses_labels(method: Any) -> bool:
    function = inspect.unwrap(method)
    if not hasattr(function, "__code__") or function.__code__.co_argcount < 3:
        return False
    name = function.__code__.co_varnames[2]
    if function.__module__.startswith("sklearn."):  # These hand y on to the steps that they hold.
        return inspect.signature(method).parameters[name].default is inspect.Parameter.empty
    loads = (x for x in dis.get_instructions(function) if "LOAD_FAST" in x.opname)
    is_loaded = any(
        name in (x.argval if isinstance(x.argval, tuple) else [x.argval]) for x in loads
    )
    return is_loaded or name in function.__code__.co_cellvars


def final_model(estimator: Any) -> Any:
    """Return the model that scores rows, through any pipelines and searches."""
    model = last_step(estimator)[0]
    return final_model(model.estimator) if is_search(model) else model


def group_params(estimator: Any, groups: Any) -> dict[str, Any]:
    """Return the argument of ``fit`` that brings groups to an inner splitter, if it takes them."""
    is_routed = get_config()["enable_metadata_routing"]
    model, prefix = (estimator, "") if is_routed else last_step(estimator)
    # A search is asked through its splitter: one that ignores groups warns when it gets them.
    asked = model if is_routed else getattr(model, "cv", model)
    if not hasattr(asked, "get_metadata_routing"):
        return {}
    method = "split" if hasattr(asked, "split") else "fit"
    takes_groups = get_routing_for_object(asked).consumes(method, ["groups"])
    return {f"{prefix}groups": groups} if takes_groups else {}
