"""Read ``given``: as strata if its values recur, and otherwise as inputs of a regression."""

import numpy as np
from scipy.special import ndtri

from skhomog._data import Kind, Table, as_numbers, hash_rows
from skhomog._stats import fractional_ranks, predict_out_of_sample

# The share of each sample's rows that must have company in their stratum, by what the given columns
# hold. It is low for categories, between which a regression cannot interpolate, and high for
# fractions, where a value that recurs may be a point mass in a continuous column.
_MIN_MATCHED = {"categories": 0.3, "whole": 0.8, "fractions": 0.95}
_MAX_INPUTS = 300  # A regression's cost grows with the square of its inputs.
# Whole numbers with so few values, and so many rows for each, may be codes of categories.
_MAX_CODES, _ROWS_PER_CODE = 100, 10
# The fitted components only guide the regressions, so these three are kept small and cheap.
_MAX_FITTED_COLUMNS, _FITTED_CATEGORIES, _N_FITTED = 100, 3, 4
_MAX_NORMAL_Z = 4  # standard deviations, which a normal column all but never exceeds


def find_strata(
    covariates: np.ndarray, is_category: tuple[bool, ...], labels: np.ndarray, clusters: np.ndarray
) -> np.ndarray | None:
    """Return each row's stratum, or None if too few share theirs with another unit."""
    strata = np.unique(hash_rows(covariates.T), return_inverse=True)[1]
    units = clusters * (labels.max() + 1) + labels
    cells = np.unique(strata * (units.max() + 1) + units)
    is_matched = np.bincount(cells // (units.max() + 1))[strata] > 1
    matched = (np.bincount(labels, is_matched) / np.bincount(labels)).min()
    if all(is_category):
        return strata if matched >= _MIN_MATCHED["categories"] else None
    # A subject that changes stratum between the samples could not be compared with itself.
    n_pairs = len(np.unique(units)) - len(np.unique(clusters))
    n_kept = len(cells) - len(np.unique(strata * (clusters.max() + 1) + clusters))
    needed = _MIN_MATCHED["whole" if _is_whole(covariates) else "fractions"]
    return strata if matched >= needed and 2 * n_kept >= n_pairs else None


def balance_strata(strata: np.ndarray, is_b: np.ndarray) -> np.ndarray:
    """Return weights that give both samples the same share in each stratum."""
    share = (np.bincount(strata, is_b) / np.bincount(strata))[strata]
    return np.where(is_b, 1 - share, share)


def strata_overlap(strata: np.ndarray, labels: np.ndarray) -> float:
    """Return how often a row's stratum-mate is of another sample, relative to any other row.

    The ratio is taken for each sample, and the smallest is returned.
    """
    alike = np.unique(strata * (labels.max() + 1) + labels, return_inverse=True)[1]
    sizes, n_rows = np.bincount(strata)[strata], np.bincount(labels)
    others = (sizes - np.bincount(alike)[alike]) / np.maximum(sizes - 1, 1)
    return float((np.bincount(labels, others) / n_rows / (1 - n_rows / len(labels))).min())


def find_copies(table: Table | None, covariates: np.ndarray) -> tuple[int, ...]:
    """Return each given column's position in the table, or -1 if it is not there."""

    def find(given: np.ndarray) -> int:
        if table is not None:
            # The first rows rule out most columns cheaply.
            is_alike = np.isclose(table.values[:20].T, given[:20], equal_nan=True).all(axis=1)
            for position in np.flatnonzero(is_alike).tolist():
                if np.array_equal(table.values[:, position], given, equal_nan=True):
                    return position
        return -1

    return tuple(map(find, covariates.T))


def fit_other_columns(
    table: Table | None,
    copies: tuple[int, ...],
    inputs: np.ndarray,
    clusters: np.ndarray | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return the leading principal components of what the given columns predict of the others."""
    others = [] if table is None else [j for j in range(len(table.kinds)) if j not in copies]
    if table is None or not (others := others[:_MAX_FITTED_COLUMNS]):
        return np.zeros((len(inputs), 1))
    is_category = tuple(table.kinds[j] in (Kind.CATEGORY, Kind.PROSE) for j in others)
    targets = _standardised(table.values[:, others].astype(float), is_category, _FITTED_CATEGORIES)
    fitted = predict_out_of_sample(inputs, targets, clusters, rng)
    axes, sizes, _ = np.linalg.svd(fitted - fitted.mean(axis=0), full_matrices=False)
    return (axes * sizes)[:, :_N_FITTED]


def regression_inputs(covariates: np.ndarray, is_category: tuple[bool, ...]) -> np.ndarray:
    """Return the given columns as standardised numbers."""
    # Every category that recurs needs an input, or its own effect would pass for a difference.
    labelled = []
    for values, has_categories in zip(covariates.T, is_category, strict=True):
        categories, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        may_be_codes = 2 < len(categories) <= min(_MAX_CODES, len(values) / _ROWS_PER_CODE)
        if has_categories or (may_be_codes and _is_whole(categories)):
            labelled += [(values, category) for category in categories[counts > 1]]
    if (n_inputs := len(labelled) + len(is_category)) > _MAX_INPUTS:
        raise ValueError(
            f"given has {n_inputs:,} columns and categories, over the limit of {_MAX_INPUTS} for "
            "a regression. Give fewer, or give only labels, which are compared exactly."
        )
    indicators = [
        (x - x.mean()) / x.std() for v, category in labelled if np.ptp(x := 1.0 * (v == category))
    ]
    return np.column_stack([_standardised(covariates, is_category, 0), *indicators])


def _is_whole(values: np.ndarray) -> bool:
    return bool(np.array_equal(values, np.rint(values), equal_nan=True))


def _standardised(
    columns: np.ndarray, is_category: tuple[bool, ...], n_categories: int
) -> np.ndarray:
    """Return the columns as a matrix. One that is far from normal gives its normal scores too."""
    numbers = []
    for values, has_categories in zip(columns.T, is_category, strict=True):
        *known, is_missing = as_numbers(values, has_categories, n_categories).T
        if not has_categories and np.abs(known[0]).max() > _MAX_NORMAL_Z:
            normal = np.zeros(len(values))
            normal[is_missing == 0] = ndtri(fractional_ranks(values[is_missing == 0]))
            known.append(normal)
        numbers += [*known, is_missing]
    matrix = np.column_stack([x for x in numbers if np.ptp(x)] or [np.zeros(len(columns))])
    return (matrix - matrix.mean(axis=0)) / np.maximum(matrix.std(axis=0), 1e-12)
