"""Read two tables into a model's outputs, their outcomes, and the columns that may explain them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skhomog._data import (
    Arguments,
    Column,
    Kind,
    Series,
    as_frame,
    as_names,
    as_native,
    category_names,
    column_kind,
    find_missing,
    is_column_name,
    keep_columns,
    number_subjects,
    present_values,
    read_samples,
    split_columns,
    stack_pair,
)
from skhomog._design import plain_design
from skhomog._explain import hide_private_values
from skhomog._utils import list_names
from skhomog.performance._expectation import MIN_ROWS
from skhomog.performance._metrics import OF_NUMBERS, Outputs
from skhomog.performance._model import (
    Model,
    check_estimator,
    find_classes,
    find_inputs,
    read_numbers,
)

_MAX_CLASSES = 50  # Each takes a regression of its own.
_MIN_SHARED = 0.5  # of b's values within a's range or categories, in a column that no model reads


class Study(NamedTuple):
    """The rows of a that have an outcome, and then b's."""

    outputs: Outputs
    y: np.ndarray  # a class's place or a number, which is NaN in all of b or in none
    is_b: np.ndarray
    classes: np.ndarray | None
    columns: list[Column]
    subjects: np.ndarray
    n_without_outcome: list[int]  # that were left out of each sample


def read_study(
    estimator: Any, a: Any, b: Any, outcome: Any, scoring: Any, groups: Any, exclude: Any
) -> Study:
    """Run the model on both tables, or read its columns of predictions."""
    tables = as_native(a), as_native(b)
    sides = list(map(split_columns, tables))
    if not all(sides):
        raise ValueError(f"Sample {'ab'[bool(sides[0])]} is empty. Pass rows of both samples.")
    if not is_column_name(outcome, tables[0]) or outcome not in sides[0]:
        raise ValueError(f"outcome must name a column of a, which has no {outcome!r}.")
    left_out = [
        outcome,
        *as_names(exclude, tables[0]),
        *[groups] * is_column_name(groups, tables[0]),
    ]
    if is_column_name(estimator, tables[0]) or isinstance(estimator, list):
        names, inputs = as_names(estimator, tables[0], "estimator"), None
        classes = _infer_classes(sides[0], names, outcome, scoring)
        parts, left_out = [_read_predictions(x, names, classes) for x in sides], left_out + names
    else:
        check_estimator(estimator)
        others = [name for name in sides[0] if name != outcome]
        if len(others) != getattr(estimator, "n_features_in_", None):
            others = [name for name in others if name not in left_out]
        inputs = find_inputs(estimator, [*sides[0]]) or others
        classes = np.asarray(estimator.classes_) if hasattr(estimator, "classes_") else None
        model = Model(estimator, inputs, outcome)
        parts = [_predict(model, x, y, classes) for x, y in zip(tables, sides, strict=True)]
    if classes is not None and len(classes) > _MAX_CLASSES:
        raise ValueError(
            f"There are {len(classes):,} classes, and at most {_MAX_CLASSES} are taken."
        )
    labels, scores, has_chances = zip(*parts, strict=True)
    outputs = Outputs(np.concatenate(labels), np.vstack(scores), all(has_chances))
    if not np.isfinite(outputs.scores).all():
        raise ValueError("Some predictions are blank or infinite. Mend or drop those rows.")

    is_uncut = (
        classes is not None
        and not outputs.has_chances
        and outputs.scores[:, -1].min() >= 0
        and outputs.scores.max() > 1
    )
    if is_uncut and inputs is None and scoring not in (None, "roc_auc", "average_precision"):
        raise ValueError("The predictions are no chances from 0 to 1, nor cut at 0. Rescale them.")

    ys = [_read_outcome(x, outcome, classes) for x in sides]
    if np.count_nonzero(~np.isnan(ys[1])) < min(MIN_ROWS, len(ys[1])):  # too few to score as yet
        ys[1] = np.full(len(ys[1]), np.nan)
    is_b = np.repeat([False, True], list(map(len, ys)))
    is_kept = ~np.isnan(y := np.concatenate(ys)) | (is_b & np.isnan(ys[1]).all())
    columns, subjects = _read_columns(tables, sides, left_out, groups, is_b)
    columns = [x for x in columns if x.name in (inputs or ()) or _may_explain(x, is_b, inputs)]
    rows, n_blank = np.flatnonzero(is_kept), np.bincount(is_b[~is_kept], minlength=2).tolist()
    columns = [each.take(rows) for each in columns]
    return Study(outputs.take(rows), y[rows], is_b[rows], classes, columns, subjects[rows], n_blank)


def _predict(
    model: Model, table: Any, columns: dict[Any, Series], classes: np.ndarray | None
) -> Outputs:
    score, chances = model.predict(table, columns)
    if classes is None or chances is None:
        return Outputs(score, score[:, None])
    # A classifier may have a threshold of its own, so its labels are asked for too.
    predicted = np.ravel(model.estimator.predict(model.select(table, columns)))
    has_chances = hasattr(model.estimator, "predict_proba")
    scores = np.column_stack([-score, score]) if len(classes) == 2 and not has_chances else chances
    return Outputs(find_classes(model.outcome, predicted, classes), scores, has_chances)


def _infer_classes(
    columns: dict[Any, Series], names: list[Any], outcome: Any, scoring: Any
) -> np.ndarray | None:
    """Return the outcome's values in order if they are classes, given columns of predictions."""
    if unknown := [name for name in names if name not in columns]:
        raise ValueError(f"a has no column {list_names(unknown)} of predictions. Check the name.")
    is_number = column_kind(columns[outcome]) is Kind.NUMBER
    if isinstance(scoring, str) and scoring in OF_NUMBERS:
        return None
    values = sorted(set(present_values(columns[outcome])), key=None if is_number else str)
    if is_number and len(values) > 2 and len(names) == 1:
        predicted = set(category_names(present_values(columns[names[0]])))
        if len(values) > _MAX_CLASSES or not predicted <= set(category_names(values)):
            return None
    if len(values) < 2:
        raise ValueError(f"The outcome {outcome!r} needs two values or more in a.")
    return np.array(values)


def _read_predictions(
    columns: dict[Any, Series], names: list[Any], classes: np.ndarray | None
) -> Outputs:
    if unknown := [name for name in names if name not in columns]:
        raise ValueError(f"b has no column {list_names(unknown)} of predictions. Add it.")
    if classes is not None and len(names) == 1:
        places = find_classes(names[0], columns[names[0]], classes)
        if (places >= 0).all():
            return Outputs(places, np.eye(len(classes))[places])
    scores = np.column_stack([read_numbers(name, columns[name]) for name in names])
    if classes is None and len(names) == 1:
        return Outputs(scores[:, 0], scores)
    has_chances = bool(((scores >= 0) & (scores <= 1)).all())
    if classes is not None and len(classes) == 2 and len(names) == 1:
        scores = np.hstack([has_chances - scores, scores])
    if classes is None or scores.shape[1] != len(classes):
        raise ValueError(
            "Pass one column of predicted numbers or labels, one of chances of the greater of two "
            "classes, or a list with a column of chances for each class, in sorted order."
        )
    return Outputs(scores.argmax(axis=1), scores, has_chances)


def _read_outcome(
    columns: dict[Any, Series], outcome: Any, classes: np.ndarray | None
) -> np.ndarray:
    if outcome not in columns or find_missing(columns[outcome]).all():
        return np.full(len(next(iter(columns.values()))), np.nan)
    if classes is None:
        if np.isinf(numbers := read_numbers(outcome, columns[outcome])).any():
            raise ValueError(f"The outcome {outcome!r} has infinite values. Drop those rows.")
        return numbers
    if ((places := find_classes(outcome, columns[outcome], classes)) < -1).any():
        raise ValueError(
            f"The outcome {outcome!r} has a value that is not among the model's classes, "
            f"{list_names(classes.tolist())}. Recode it, or drop those rows."
        )
    return np.where(places < 0, np.nan, places)


def _read_columns(
    tables: tuple[Any, Any],
    sides: list[dict[Any, Series]],
    left_out: list[Any],
    groups: Any,
    is_b: np.ndarray,
) -> tuple[list[Column], np.ndarray]:
    """Return the columns that both tables have, and each row's subject."""
    if unknown := [name for name in left_out if name not in sides[0] | sides[1]]:
        raise ValueError(f"There is no column {list_names(unknown)}. Check the name.")
    kept = [name for name in sides[0] if name in sides[1] and name not in left_out]
    subjects = np.arange(len(is_b))
    if groups is not None:
        if is_column_name(groups, tables[0]) and not all(groups in side for side in sides):
            raise ValueError(f"groups must name a column of both tables; got {groups!r}.")
        pair = [side[groups] for side in sides] if is_column_name(groups, tables[0]) else groups
        subjects = number_subjects(stack_pair("groups", pair, np.bincount(is_b).tolist()), 1 * is_b)
    if not kept:
        return [], subjects
    frames = [
        keep_columns(frame, kept).to_native()
        if (frame := as_frame(table)) is not None
        else np.column_stack([side[x] for x in kept])
        for table, side in zip(tables, sides, strict=True)
    ]
    columns = read_samples(frames[0], frames[1], Arguments()).columns
    if as_frame(tables[0]) is None:
        columns = [replace(x, name=kept[x.name]) for x in columns]
    return hide_private_values(columns, plain_design(is_b)), subjects


def share_within(column: Column, is_b: np.ndarray) -> float:
    """Return the share of b's values that lie within a's range, or among its categories."""
    a, b = (x[~np.isnan(x)] for x in (column.values[~is_b], column.values[is_b]))
    if not (len(a) and len(b)):
        return 0.0
    is_seen = np.isin(b, a) if column.kind is Kind.CATEGORY else (b >= a.min()) & (b <= a.max())
    return float(is_seen.mean())


def _may_explain(column: Column, is_b: np.ndarray, inputs: list[Any] | None) -> bool:
    """Leave out a column that the model does not read, if it only tells the samples apart."""
    if column.is_private or column.is_date:
        return False
    return inputs is None or share_within(column, is_b) >= _MIN_SHARED
