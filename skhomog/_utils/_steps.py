"""Tell what the steps of an estimator are, and find the model among them."""

import dis
import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any

from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object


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
    """Tell whether a step is known to learn from labels. Some that do declare nothing."""
    if isinstance(step, FrozenEstimator):
        return any(map(is_supervised, nested_parts(step.estimator)))
    if not (isinstance(step, BaseEstimator) and hasattr(step, "fit")):
        return False
    y = inspect.signature(step.fit).parameters.get("y")
    # A step from another library may ask for y and ignore it.
    needs_y = step.fit.__module__.startswith("sklearn.") and y is not None and y.default is y.empty
    return get_tags(step).target_tags.required or hasattr(step, "score_func") or needs_y


def may_be_supervised(step: Any) -> bool:
    """Tell whether any code but scikit-learn's reads the labels that a step is fitted with."""
    methods = (getattr(step, name, None) for name in ("fit", "fit_transform", "fit_resample"))
    functions = [x for x in map(inspect.unwrap, filter(None, methods)) if hasattr(x, "__code__")]
    return any(
        _reads_labels(x.__code__) for x in functions if not str(x.__module__).startswith("sklearn.")
    )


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


def nested_parts(value: Any) -> Iterator[Any]:
    """Yield every estimator and splitter in a value, however deep."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from nested_parts(item)
    elif hasattr(value, "get_n_splits"):
        yield value
    elif hasattr(value, "get_params") and not isinstance(value, type):
        yield value
        # Cloning does not copy a frozen estimator, so its inside is still the caller's.
        if not isinstance(value, FrozenEstimator):
            yield from nested_parts(value.get_params(deep=False))


def frozen_steps(estimator: Any) -> list[FrozenEstimator]:
    """List the steps that were fitted beforehand, and that a fit leaves as they are."""
    return [part for part in nested_parts(estimator) if isinstance(part, FrozenEstimator)]


def _reads_labels(code: CodeType) -> bool:
    """Look for any use of the variable after ``self`` and ``X``, which may be ``*args``."""
    if not (code.co_argcount > 2 or code.co_flags & inspect.CO_VARARGS):
        return False
    place = 2 if code.co_argcount > 2 else code.co_argcount + code.co_kwonlyargcount
    loads = [x.argval for x in dis.get_instructions(code) if "LOAD_FAST" in x.opname]
    # From Python 3.13, one instruction may load two variables.
    loaded = {name for each in loads for name in (each if isinstance(each, tuple) else [each])}
    return code.co_varnames[place] in {*loaded, *code.co_cellvars}
