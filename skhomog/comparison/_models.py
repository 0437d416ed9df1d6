"""Cross-validate several models on the same folds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.utils import get_tags, indexable
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.parallel import Parallel, delayed

from skhomog._data import as_native, library_of, number_subjects, take_rows
from skhomog._utils import (
    RandomStateLike,
    as_labels,
    binary_target,
    check_count,
    distinct_labels,
    group_params,
    predicts_labels,
    response_scores,
    seeded_clone,
    spawn_seeds,
)
from skhomog.comparison._results import ModelComparison
from skhomog.metrics import brier_loss, rank_auc_score


class _Task(NamedTuple):
    X: Any
    y: np.ndarray
    are_numbers: bool
    positive: np.ndarray | None  # of two labels, whether each is the greater
    subjects: np.ndarray | None
    scorers: dict[str, Any] | None  # None for the three metrics of two labels


def compare_models(
    estimators: Mapping[str, Any] | Sequence[Any],
    X: Any,
    y: ArrayLike,
    *,
    scoring: Any = None,
    cv: Any = 10,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
    random_state: RandomStateLike = None,
) -> ModelComparison:
    """Compare models by their scores over folds that they share.

    Parameters
    ----------
    estimators : dict or list of estimators
        Two or more, which are cloned. A list names each by its class, or holds pairs of a name and
        an estimator. Of two labels, one that is not a classifier learns them as 0 and 1.
    X : array-like, sparse matrix or data frame of shape (n_rows, n_columns)
        The rows, in any form that the estimators take.
    y : array-like of shape (n_rows,)
        Labels, or numbers if no estimator is a classifier.
    scoring : str, scorer, or a list or dict of them, default=None
        As for ``cross_validate``, so higher is better. None is the AUC, Brier loss and accuracy for
        two labels, the accuracy and ``"neg_log_loss"`` for more, and ``"r2"`` and
        ``"neg_mean_absolute_error"`` for numbers. A model that cannot give one of those has NaN.
    cv : int, splitter or iterable of splits, default=10
        An integer gives shuffled folds, which for labels are stratified.
    groups : array-like of shape (n_rows,), default=None
        The subject of each row. An integer ``cv`` then keeps each subject in one fold. A
        search among the estimators gets them too, if its splitter takes groups.
    n_jobs : int, default=None
        How many fits run at once. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the folds, and the estimators that have no seed of their own.

    Returns
    -------
    ModelComparison
        Each model's ``scores``, the differences between ``pairs``, and a ``plot()``.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skhomog import compare_models
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> models = {"Bayes": GaussianNB(), "stump": DecisionTreeClassifier(max_depth=1)}
    >>> pairs = compare_models(models, X, y, random_state=0).pairs
    >>> print(pairs.query("metric == 'auc'")[["model_a", "model_b", "difference"]].round(1))
      model_a model_b  difference
    0   Bayes   stump         0.1
    """
    models = _name_models(estimators)
    task = _read_task(models, X, as_labels(y), scoring, groups)
    fold_seed, model_seed = spawn_seeds(random_state, 2)
    splits = _list_splits(cv, task, fold_seed)
    seeds = spawn_seeds(model_seed, len(splits))
    measures = Parallel(n_jobs)(
        delayed(_measure)(name, seeded_clone(model, seed), task, *split)
        for name, model in models.items()
        for split, seed in zip(splits, seeds, strict=True)
    )
    overlap = float(np.mean([len(test) / len(train) for train, test in splits]))
    by_model = np.array(measures).reshape(len(models), len(splits), -1)
    return ModelComparison(
        list(models), by_model, overlap, library_of(X), [*task.scorers] if task.scorers else None
    )


def _name_models(estimators: Any) -> dict[str, Any]:
    is_many = isinstance(estimators, Mapping | list | tuple)
    entries = estimators.items() if isinstance(estimators, Mapping) else estimators
    if not is_many or len(estimators) < 2:
        raise ValueError("estimators must be a dict or a list of two or more models to compare.")
    models, counts = {}, Counter[str]()
    for entry in entries:
        name, model = entry if isinstance(entry, tuple) else (type(entry).__name__, entry)
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise TypeError(f"estimators must hold instances, such as SVC(); got {model!r}.")
        counts[name] += 1
        models[name if counts[name] == 1 else f"{name} {counts[name]}"] = model
    return models


def _read_task(models: dict[str, Any], X: Any, y: np.ndarray, scoring: Any, groups: Any) -> _Task:
    n_labels, positive = len(distinct_labels(y, "y")), None
    are_numbers = n_labels > 2 and not any(map(predicts_labels, models.values()))
    if n_labels <= 2:
        classes, positive = binary_target(y)
        y = classes[1 * positive]
    elif not are_numbers and type_of_target(y) == "continuous":
        raise ValueError("y holds numbers, and a model is a classifier. Pass regressors alone.")
    scorers = _name_scorers(scoring, are_numbers) if scoring is not None or n_labels > 2 else None
    X, y = indexable(as_native(X), y)
    sides = np.zeros(len(y), int) if positive is None else 1 * positive
    subjects = None if groups is None else number_subjects(groups, sides)
    return _Task(X, y, are_numbers, positive, subjects, scorers)


def _name_scorers(scoring: Any, are_numbers: bool) -> dict[str, Any]:
    if scoring is None and are_numbers:
        scoring = ["r2", "neg_mean_absolute_error"]
    elif scoring is None:
        scoring = {"accuracy": "accuracy", "neg_log_loss": _log_loss_if_any}
    if not isinstance(scoring, Mapping):
        listed = scoring if isinstance(scoring, list | tuple | set) else [scoring]
        scoring = {
            each if isinstance(each, str) else f"score {j}" if j else "score": each
            for j, each in enumerate(listed)
        }
    if (
        not scoring
        or "model" in scoring
        or not all(isinstance(x, str) or callable(x) for x in scoring.values())
    ):
        raise ValueError("scoring must be a name or a scorer, or several, none named 'model'.")
    return {name: get_scorer(each) for name, each in scoring.items()}


def _log_loss_if_any(model: Any, X: Any, y: np.ndarray) -> float:
    return get_scorer("neg_log_loss")(model, X, y) if hasattr(model, "predict_proba") else np.nan


def _list_splits(cv: Any, task: _Task, seed: int) -> list[Any]:
    """Return the positions of each split's rows. A splitter may give masks."""
    X, y, are_numbers, _, subjects, scorers = task
    if isinstance(cv, Integral):
        check_count("cv", cv, minimum=2)
        if not are_numbers and (n_rarest := np.unique(y, return_counts=True)[1].min()) < cv:
            raise ValueError(
                f"cv={cv} needs that many rows of each label; one has {n_rarest}. Lower cv."
            )
        if subjects is None:
            cv = (KFold if are_numbers else StratifiedKFold)(cv, shuffle=True, random_state=seed)
        else:  # The splitter's own shuffle loses the strata on scikit-learn 1.7.
            subjects = np.random.default_rng(seed).permutation(subjects.max() + 1)[subjects]
            cv = (GroupKFold if are_numbers else StratifiedGroupKFold)(cv)
    rows = np.arange(len(y))
    splits = [(rows[train], rows[test]) for train, test in check_cv(cv).split(X, y, subjects)]
    if len(splits) < 2:
        raise ValueError("cv gives fewer than two splits. For one held-out set, use compare_auc.")
    if subjects is not None and any(np.isin(subjects[x], subjects[z]).any() for x, z in splits):
        raise ValueError("cv puts rows of one subject on both sides. Pass a number, or GroupKFold.")
    if not scorers and any(len(np.unique(y[rows])) < 2 for split in splits for rows in split):
        raise ValueError("A fold of cv has only one label. Use fewer folds, or stratified ones.")
    return splits


def _measure(
    name: str, model: Any, task: _Task, train: np.ndarray, test: np.ndarray
) -> list[float]:
    """Return one fold's scores."""
    X, y, _, positive, subjects, scorers = task
    learned, rows = take_rows(X, train), take_rows(X, test)
    if hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.pairwise:
        if np.shape(X) != (len(y), len(y)):
            raise ValueError(f"{name!r} takes a precomputed kernel. Pass X as a square matrix.")
        learned, rows = (take_rows(each.T, train).T for each in (learned, rows))
    is_classifier = predicts_labels(model)
    if not is_classifier and positive is not None and not (scorers and y.dtype.kind in "iuf"):
        y = 1 * positive
    params = {} if subjects is None else group_params(model, subjects[train])
    try:
        model.fit(learned, y[train], **params)
        if scorers:
            return [float(scorer(model, rows, y[test])) for scorer in scorers.values()]
    except Exception as error:
        error.add_note(f"This came from the model named {name!r}.")
        raise
    assert positive is not None
    auc = rank_auc_score(is_positive := positive[test], response_scores(model, rows))
    brier = np.nan
    if hasattr(model, "predict_proba"):
        brier = brier_loss(is_positive, response_scores(model, rows, "predict_proba"))
    is_right = np.ravel(model.predict(rows)) == y[test] if is_classifier else np.nan
    return [auc, brier, float(np.mean(is_right))]
