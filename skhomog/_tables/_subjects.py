"""Read ``groups``: the subject that each row comes from."""

import numpy as np
from numpy.typing import ArrayLike

from skhomog._tables._columns import level_names

_MISSING_NAMES = ["None", "nan", "NaT", "<NA>"]


def number_subjects(groups: ArrayLike, positive: np.ndarray) -> np.ndarray:
    """Return each row's subject as a number from 0, and check that none is in both samples."""
    values = np.asarray(groups)
    if values.shape != positive.shape:
        raise ValueError(
            f"groups has shape {values.shape}. Pass one subject for each of {len(positive)} rows."
        )
    if values.dtype == object:
        values = np.array(level_names(values))
    names, subjects = np.unique(values, return_inverse=True)
    if names.dtype.kind not in "biu" and np.isin(names.astype(str), _MISSING_NAMES).any():
        raise ValueError("groups has missing values. Give every row a subject, or drop those rows.")
    shared = np.intersect1d(subjects[positive], subjects[~positive])
    if len(shared):
        raise ValueError(
            f"Group {names[shared[0]].item()!r} is in both samples ({len(shared)} in all), so the "
            "samples are not independent. Keep each subject in one sample, or give different "
            "subjects different ids."
        )
    return subjects
