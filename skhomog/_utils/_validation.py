"""Checks of the arguments that many estimators share."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import assert_all_finite, column_or_1d

from skhomog._utils._wording import shorten_apart

_NAME_WIDTH = 40  # Two names and their sizes then fit a line or two.
_MAX_COUNT = 10**12  # Nothing that is counted here comes near it, and arithmetic on it is safe.


def check_option(name: str, value: Any, options: Collection[str]) -> None:
    """Refuse a value that is not among the named options."""
    if not (isinstance(value, str) and value in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def check_fraction(name: str, value: Any) -> None:
    """Refuse a value that is not strictly between 0 and 1."""
    if not isinstance(value, Real) or value <= 0 or not value < 1:
        raise ValueError(f"{name} must be a number strictly between 0 and 1; got {value!r}.")


def check_count(name: str, value: Any, minimum: int = 1) -> None:
    """Refuse a value that is not an integer of at least ``minimum``, or is absurdly large."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}; got {value!r}.")
    if int(value) > _MAX_COUNT:
        raise ValueError(f"{name} is limited to {_MAX_COUNT:,}. Pass a smaller number.")


def check_names(names: Any) -> tuple[str, str]:
    """Return what a result calls its two samples, short enough for a line."""
    if isinstance(names, str) or np.shape(names) != (2,) or str(names[0]) == str(names[1]):
        raise ValueError(
            f"names must be two different names, such as ('old', 'new'); got {names!r}."
        )
    first, second = shorten_apart(list(map(str, names)), _NAME_WIDTH)
    return first, second


def as_labels(y: ArrayLike, warn: bool = False) -> np.ndarray:
    """Return a 1-D array. One that is already so skips a check that swaps the warning filters."""
    return y if type(y) is np.ndarray and y.ndim == 1 else column_or_1d(y, warn=warn)


def distinct_labels(y: np.ndarray, name: str) -> np.ndarray:
    """Return the sorted labels of a 1-D array, none of which may be missing."""
    try:
        assert_all_finite(y, input_name=name)
        # With counts it sorts, which on a few whole numbers is ten times as fast as hashing.
        return np.unique(y, return_counts=True)[0] if y.dtype.kind in "iu" else np.unique(y)
    except TypeError as error:
        raise ValueError(
            f"Unknown label type: {name} has missing labels or labels of several types. "
            "Give every row a label, all of one type."
        ) from error


def binary_target(y: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the two classes of ``y`` and a mask of the rows in the second, positive one."""
    classes, labels = _read_target(y)
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported, but y has {len(classes)} "
            f"{'continuous values' if _is_continuous(classes) else 'labels'}. Keep the rows of "
            "two labels, or use AdaptiveTest or compare_samples."
        )
    return classes, labels == classes[1]


def sample_labels(y: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the classes of ``y``, of which there may be many, and each row's place in them."""
    classes, labels = _read_target(y)
    if len(classes) > max(len(labels) / 2, 2):
        raise ValueError(
            f"The samples' labels take {len(classes)} "
            f"{'continuous ' * _is_continuous(classes)}values in {len(labels)} rows. Give each "
            "sample two rows or more, as by cutting a measurement into ranges."
        )
    return classes, classes.searchsorted(labels)


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    """Return one finite, non-negative weight per row. Do not write to the result."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}. Pass one weight for each of {n_rows} rows."
        )
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight has negative, infinite or NaN values. Replace them.")
    if not weights.any():
        raise ValueError("Every sample weight is zero. Give some rows a positive weight.")
    return weights


def check_scores(scores: ArrayLike, name: str) -> np.ndarray:
    """Return a non-empty 1-D array that can be ranked: infinities are fine, NaN is not."""
    values = np.asarray(scores)
    if values.dtype.kind not in "biuf":
        try:
            values = values.astype(float, casting="unsafe" if values.dtype == object else "safe")
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} is not all real numbers. Pass one score a row.") from error
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"{name} has shape {values.shape}. Pass one score a row.")
    if not len(values):
        raise ValueError(f"{name} is empty. Pass at least one score.")
    if np.isnan(values).any():
        raise ValueError(f"{name} contains NaN, which has no rank. Drop or fill those rows.")
    return values


def positive_mask(y_true: ArrayLike, pos_label: Any, n_rows: int) -> np.ndarray:
    """Mark the rows of the positive label."""
    y = as_labels(y_true)
    if len(y) != n_rows:
        raise ValueError(f"There are {len(y)} labels for {n_rows} scores. Pass one of each a row.")
    labels = distinct_labels(y, "y_true").tolist()
    if len(labels) > 2:
        raise ValueError(f"y_true has {len(labels)} labels. Keep the rows of two.")
    if pos_label is None:
        if len(labels) == 1 and labels[0] not in (-1, 0, 1):
            raise ValueError(
                f"y_true has only one class, {labels[0]!r}. Pass rows of both, or set pos_label."
            )
        pos_label = labels[1] if len(labels) == 2 else 1
    if pos_label in labels:
        return y == pos_label
    if len(labels) == 2:
        raise ValueError(f"pos_label={pos_label!r} is not in y_true. Choose from {labels}.")
    return np.zeros(n_rows, dtype=bool)


def _is_continuous(classes: np.ndarray) -> bool:
    return bool(classes.dtype.kind == "f" and (classes % 1).any())


def _read_target(y: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    if y is None:
        raise ValueError(
            "This estimator requires y to be passed, but the target y is None. "
            "Pass the label of each row."
        )
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) == 2 and shape[1] > 1:
        raise ValueError(
            f"y should be a 1d array of labels; got shape {shape}. To compare two tables, call a "
            "test's test(a, b), or homogeneity_test(a, b)."
        )
    labels = as_labels(y, warn=True)
    classes = distinct_labels(labels, "y")
    if len(classes) < 2:
        raise ValueError(
            f"y has {'only one class' if len(classes) else 'no rows'}. Pass rows of both samples."
        )
    return classes, labels
