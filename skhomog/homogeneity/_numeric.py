"""Input checks for the tests that take finite numbers only."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import validate_data

from skhomog._design import check_sample_sizes
from skhomog._tables import name_other_columns, settle_rows
from skhomog._validation import binary_target

# Beyond this, the distance between two rows could overflow.
_MAX_VALUE = 1e300


def check_numeric_samples(test: Any, X: Any, y: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """Return ``X`` as floats, not to be written to, and a mask of the positive rows."""
    name = type(test).__name__
    X = settle_rows(X).rows
    try:
        rows = validate_data(test, X, dtype=np.float64, ensure_all_finite=False)
    except (ValueError, np.exceptions.DTypePromotionError) as error:
        cause = name_other_columns(X) or error
        raise ValueError(
            f"{name} needs a table of numbers; AdaptiveTest also takes text and dates. {cause}"
        ) from error
    is_finite = (np.abs(rows) <= _MAX_VALUE).all(axis=0)
    if not is_finite.all():
        names = getattr(test, "feature_names_in_", range(rows.shape[1]))
        raise ValueError(
            f"Column {names[int(is_finite.argmin())]!r} contains NaN, infinity or a value beyond "
            f"{_MAX_VALUE}, which {name} cannot compare. Replace those values, or use AdaptiveTest."
        )
    test.classes_, positive = binary_target(y)
    check_consistent_length(rows, positive)
    check_sample_sizes(positive, 2)
    return rows, positive
