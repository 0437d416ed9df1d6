"""Notice a pipeline or a search around a test, which has seen the labels before it does.

scikit-learn tells an estimator nothing of what encloses it, so this looks along the call stack for
estimators that are being fitted, and reads their public attributes and their ``X``.
"""

import inspect
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import joblib
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import GridSearchCV, ParameterGrid, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from skhomog._utils import is_search, is_supervised, may_be_supervised, nested_parts


class Enclosure(NamedTuple):
    """What the estimators around a test do to its p-value."""

    n_candidates: int = 1  # The best of so many valid tests is valid at so many times its p-value.
    objection: str = ""  # why no p-value is valid, and the remedy


def examine_enclosure(test: Any) -> Enclosure:
    """Look at the estimators whose ``fit`` led to this test's."""
    n_candidates = 1
    for owner, X in _fitting_estimators():
        if isinstance(owner, Pipeline) and _holds(owner.steps[-1][1], test):
            if (step := _find_supervised(owner, X)) is not None:
                return _objection(f"{type(step).__name__}, before it in a pipeline, learned from")
        elif isinstance(owner, SelectorMixin) and _holds(owner, test):
            return _objection(f"{type(owner).__name__} chose its columns by")
        elif is_search(owner) and _refitted(owner) is test:
            if not (count := _count_candidates(owner)):
                return _objection(f"{type(owner).__name__} chose what to try by")
            n_candidates *= count
    return Enclosure(n_candidates)


def _fitting_estimators() -> Iterator[tuple[Any, Any]]:
    frame, seen = inspect.currentframe(), set()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name.startswith("fit"):
            owner = frame.f_locals.get("self")
            if id(owner) not in seen:
                seen.add(id(owner))
                yield owner, frame.f_locals.get("X")


def _find_supervised(pipeline: Pipeline, X: Any) -> Any:
    """Return a step before the last that has learned from the labels, if there is one."""
    steps = [part for _, step in pipeline.steps[:-1] for part in (step, *nested_parts(step))]
    if known := list(filter(is_supervised, steps)):
        return known[0]
    suspects = list(filter(may_be_supervised, steps))
    return suspects[0] if suspects and not _ignores_labels(pipeline[:-1], X) else None


def _ignores_labels(steps: Pipeline, X: Any) -> bool:
    """Fit a copy without labels, since many steps only hand them on to one that ignores them."""
    try:
        is_sampler = any(hasattr(step, "fit_resample") for step in steps)
        outputs = steps.transform(X), deepcopy(steps).fit(X).transform(X)
    except Exception:  # Whatever a step raises without labels, it needs them.
        return False
    return not is_sampler and joblib.hash(outputs[0]) == joblib.hash(outputs[1])


def _holds(estimator: Any, test: Any) -> bool:
    """Tell whether an estimator is such a test or wraps one. A wrapper fits a clone."""
    return any(type(part) is type(test) for part in nested_parts(estimator))


def _refitted(estimator: Any) -> Any:
    """Return the model at the end of any pipelines, and of searches that have chosen."""
    if isinstance(estimator, Pipeline):
        return _refitted(estimator.steps[-1][1])
    chosen = vars(estimator).get("best_estimator_") if is_search(estimator) else None
    return estimator if chosen is None else _refitted(chosen)


def _count_candidates(search: Any) -> int:
    """Count what a search tried, or return 0 if its later tries may depend on earlier scores."""
    if isinstance(search, GridSearchCV):
        return len(ParameterGrid(search.param_grid))
    if isinstance(search, RandomizedSearchCV):
        return search.n_iter
    return int(getattr(search, "n_candidates_", [0])[0])  # Successive halving starts with them all.


def _objection(cause: str) -> Enclosure:
    return Enclosure(
        objection=f"This test has no valid p-value, since {cause} the labels of the rows that it "
        "tests. Move that step inside the test, as in "
        "ScoreBasedMWWTest(make_pipeline(SelectKBest(), model)). Predictions and scores still hold."
    )
