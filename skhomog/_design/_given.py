"""Read ``given``: as strata if its values recur, and otherwise as inputs of a regression."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from skhomog._cautions import ReportWarning
from skhomog._tables import hash_rows
from skhomog.stats import robust_scores

_MIN_MATCHED = 0.8  # of the rows that share their stratum, for permuting to lose little
_MIN_MATCHED_LEVELS = 0.3  # the same for labels, between which a regression cannot interpolate
_MAX_LEVELS = 20  # of each column, that get an input of their own
_MAX_NUMBERS = 200  # inputs, whose regression costs their square
_REACH = 4  # standard deviations, which a normal column all but never passes
_MIN_OVERLAP = 0.25  # Two normal samples reach it at about 2.8 standard deviations apart.


def find_strata(
    covariates: np.ndarray, is_level: tuple[bool, ...], labels: np.ndarray, clusters: np.ndarray
) -> np.ndarray | None:
    """Return each row's stratum, or None if too few share theirs with another unit."""
    strata = np.unique(hash_rows(covariates.T), return_inverse=True)[1]
    units = clusters * (labels.max() + 1) + labels
    n_units = np.bincount(np.unique(strata * (units.max() + 1) + units) // (units.max() + 1))
    needed = _MIN_MATCHED_LEVELS if all(is_level) else _MIN_MATCHED
    return strata if np.mean(n_units[strata] > 1) >= needed else None


def balance_strata(strata: np.ndarray, is_b: np.ndarray) -> np.ndarray:
    """Return weights that give both samples the same share in each stratum."""
    share = (np.bincount(strata, is_b) / np.bincount(strata))[strata]
    return np.where(is_b, 1 - share, share)


def strata_overlap(strata: np.ndarray, labels: np.ndarray) -> float:
    """Return how often two rows of a stratum are of different samples, relative to any two."""
    alike = np.unique(strata * (labels.max() + 1) + labels, return_inverse=True)[1]
    sizes = np.bincount(strata)[strata]
    within = np.mean((sizes - np.bincount(alike)[alike]) / np.maximum(sizes - 1, 1))
    return float(within / (1 - np.square(np.bincount(labels) / len(labels)).sum()))


def overlap_cautions(overlap: float) -> Iterator[ReportWarning]:
    """Warn if few rows have counterparts in the other sample."""
    if overlap < _MIN_OVERLAP:
        yield ReportWarning(
            "poor_overlap",
            (),
            f"The samples hardly overlap in the given columns: {overlap:.0%} of the information "
            "is left. The result speaks only of the rows where they do, and an approximate "
            "p-value is less sure. Give fewer columns, or keep the range that both samples cover.",
        )


def regression_inputs(covariates: np.ndarray, is_level: tuple[bool, ...]) -> np.ndarray:
    """Return standardised numbers, and indicators of common levels and of missing values."""
    inputs = [np.zeros(len(covariates))]
    for values, has_levels in zip(covariates.T, is_level, strict=True):
        is_missing = np.isnan(values)
        inputs.append(1.0 * is_missing)
        if has_levels:  # They are numbered from the most common.
            inputs += [1.0 * (values == code) for code in range(_MAX_LEVELS)]
        elif not is_missing.all():
            inputs += _numeric_inputs(values, is_missing)
    matrix = np.column_stack([x for x in inputs if np.ptp(x)] or inputs[:1])
    if matrix.shape[1] > _MAX_NUMBERS:
        raise ValueError(
            f"given makes {matrix.shape[1]:,} inputs of a regression, past the limit of "
            f"{_MAX_NUMBERS}. Give fewer columns, or their principal components."
        )
    return (matrix - matrix.mean(axis=0)) / np.maximum(matrix.std(axis=0), 1e-12)


def _numeric_inputs(values: np.ndarray, is_missing: np.ndarray) -> list[np.ndarray]:
    """Return the values and, where those are far from normal, their normal scores."""
    present = values[~is_missing]
    scaled = robust_scores(present[:, None])[:, 0]
    normal = ndtri((rankdata(present) - 0.5) / len(present))
    columns = np.zeros((2, len(values)))
    columns[:, ~is_missing] = scaled, normal
    return [*columns] if np.abs(scaled).max() > _REACH else [columns[0]]
