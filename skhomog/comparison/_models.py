"""Cross-validate several models on the same folds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import get_tags, indexable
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


def compare_models(
    estimators: Mapping[str, Any] | Sequence[Any],
    X: Any,
    y: ArrayLike,
    *,
    cv: Any = 10,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
    random_state: RandomStateLike = None,
) -> ModelComparison:
    """Compare models by AUC, Brier loss and accuracy, over folds that they share.

    Parameters
    ----------
    estimators : dict or list of estimators
        Two or more, which are cloned. A list names each by its class, or holds pairs of a name and
        an estimator. One without ``predict_proba`` has no Brier loss, and one that is not a
        classifier learns the labels as 0 and 1 and has only an AUC.
    X : array-like, sparse matrix or data frame of shape (n_rows, n_columns)
        The rows, in any form that the estimators take.
    y : array-like of shape (n_rows,)
        Two labels.
    cv : int, splitter or iterable of splits, default=10
        An integer gives shuffled, stratified folds.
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
    if (n_labels := len(distinct_labels(as_labels(y), "y"))) > 2:
        raise ValueError(
            f"y has {n_labels} labels, and an AUC needs two. Compare one with the rest."
        )
    classes, positive = binary_target(y)
    X, labels = indexable(as_native(X), classes[1 * positive])
    subjects = None if groups is None else number_subjects(groups, 1 * positive)
    fold_seed, model_seed = spawn_seeds(random_state, 2)
    splits = _list_splits(cv, X, labels, subjects, fold_seed)
    for train, test in splits:
        if any(len(np.unique(positive[rows])) < 2 for rows in (train, test)):
            raise ValueError(
                "A fold of cv has only one label. Use fewer folds, or stratified ones."
            )
    seeds = spawn_seeds(model_seed, len(splits))
    measures = Parallel(n_jobs)(
        delayed(_measure)(name, seeded_clone(model, seed), X, labels, positive, subjects, *split)
        for name, model in models.items()
        for split, seed in zip(splits, seeds, strict=True)
    )
    overlap = float(np.mean([len(test) / len(train) for train, test in splits]))
    by_model = np.array(measures).reshape(len(models), len(splits), -1)
    return ModelComparison(list(models), by_model, overlap, library_of(X))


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


def _list_splits(cv: Any, X: Any, y: np.ndarray, subjects: Any, seed: int) -> list[Any]:
    """Return the positions of each split's rows. A splitter may give masks."""
    if isinstance(cv, Integral):
        check_count("cv", cv, minimum=2)
        if (n_rarest := np.unique(y, return_counts=True)[1].min()) < cv:
            raise ValueError(
                f"cv={cv} needs that many rows of each label; one has {n_rarest}. Lower cv."
            )
        if subjects is None:
            cv = StratifiedKFold(cv, shuffle=True, random_state=seed)
        else:  # The splitter's own shuffle loses the strata on scikit-learn 1.7.
            subjects = np.random.default_rng(seed).permutation(subjects.max() + 1)[subjects]
            cv = StratifiedGroupKFold(cv)
    rows = np.arange(len(y))
    splits = [(rows[train], rows[test]) for train, test in check_cv(cv).split(X, y, subjects)]
    if len(splits) < 2:
        raise ValueError("cv gives fewer than two splits. For one held-out set, use compare_auc.")
    if subjects is not None and any(np.isin(subjects[x], subjects[z]).any() for x, z in splits):
        raise ValueError("cv puts rows of one subject on both sides. Pass a number, or GroupKFold.")
    return splits


def _measure(
    name: str,
    model: Any,
    X: Any,
    y: np.ndarray,
    positive: np.ndarray,
    subjects: np.ndarray | None,
    train: np.ndarray,
    test: np.ndarray,
) -> tuple[float, float, float]:
    """Return one fold's AUC, Brier loss and accuracy."""
    learned, rows, is_positive = take_rows(X, train), take_rows(X, test), positive[test]
    if hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.pairwise:
        if np.shape(X) != (len(y), len(y)):
            raise ValueError(f"{name!r} takes a precomputed kernel. Pass X as a square matrix.")
        learned, rows = (take_rows(each.T, train).T for each in (learned, rows))
    is_classifier = predicts_labels(model)
    params = {} if subjects is None else group_params(model, subjects[train])
    try:
        model.fit(learned, (y if is_classifier else 1 * positive)[train], **params)
    except Exception as error:
        error.add_note(f"This came from fitting the model named {name!r}.")
        raise
    auc = rank_auc_score(is_positive, response_scores(model, rows))
    brier = np.nan
    if hasattr(model, "predict_proba"):
        brier = brier_loss(is_positive, response_scores(model, rows, "predict_proba"))
    is_right = np.ravel(model.predict(rows)) == y[test] if is_classifier else np.nan
    return auc, brier, float(np.mean(is_right))
