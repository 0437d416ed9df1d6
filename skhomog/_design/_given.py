"""Read ``given``: as strata if its values recur, and otherwise as inputs of a regression."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from skhomog._cautions import ReportWarning
from skhomog._tables import Kind, Table, hash_rows
from skhomog.stats import predict_out_of_sample, robust_scores

# Of each sample's rows that must share their stratum, by what the given columns hold. A regression
# cannot interpolate between labels, and fractions that mostly recur may be a lump in a continuum.
_MIN_MATCHED = {"levels": 0.3, "whole": 0.8, "fractions": 0.95}
_MAX_NUMBERS = 300  # inputs, whose regression costs their square
_MAX_CODES, _ROWS_PER_CODE = 100, 10  # Whole numbers that recur so often may be codes of levels.
_MAX_FITTED_COLUMNS, _FITTED_LEVELS, _N_FITTED = 100, 3, 4  # They only guide the regressions.
_REACH = 4  # standard deviations, which a normal column all but never passes
_MIN_OVERLAP = 0.25  # Two normal samples reach it at about 2.8 standard deviations apart.


def find_strata(
    covariates: np.ndarray, is_level: tuple[bool, ...], labels: np.ndarray, clusters: np.ndarray
) -> np.ndarray | None:
    """Return each row's stratum, or None if too few share theirs with another unit."""
    strata = np.unique(hash_rows(covariates.T), return_inverse=True)[1]
    units = clusters * (labels.max() + 1) + labels
    cells = np.unique(strata * (units.max() + 1) + units)
    is_matched = np.bincount(cells // (units.max() + 1))[strata] > 1
    matched = (np.bincount(labels, is_matched) / np.bincount(labels)).min()
    if all(is_level):
        return strata if matched >= _MIN_MATCHED["levels"] else None
    # A subject that changes stratum between the samples could not be compared with itself.
    n_pairs = len(np.unique(units)) - len(np.unique(clusters))
    n_kept = len(cells) - len(np.unique(strata * (clusters.max() + 1) + clusters))
    needed = _MIN_MATCHED["whole" if _is_whole(covariates) else "fractions"]
    return strata if matched >= needed and 2 * n_kept >= n_pairs else None


def _is_whole(values: np.ndarray) -> bool:
    return bool(np.array_equal(values, np.rint(values), equal_nan=True))


def balance_strata(strata: np.ndarray, is_b: np.ndarray) -> np.ndarray:
    """Return weights that give both samples the same share in each stratum."""
    share = (np.bincount(strata, is_b) / np.bincount(strata))[strata]
    return np.where(is_b, 1 - share, share)


def strata_overlap(strata: np.ndarray, labels: np.ndarray) -> float:
    """Return how often a row's stratum-mate is of another sample, relative to any other row.

    It is the least of that over the samples.
    """
    alike = np.unique(strata * (labels.max() + 1) + labels, return_inverse=True)[1]
    sizes, n_rows = np.bincount(strata)[strata], np.bincount(labels)
    others = (sizes - np.bincount(alike)[alike]) / np.maximum(sizes - 1, 1)
    return float((np.bincount(labels, others) / n_rows / (1 - n_rows / len(labels))).min())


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


def find_copies(table: Table | None, covariates: np.ndarray) -> tuple[int, ...]:
    """Return each given column's position in the table, or -1 if it is not there."""

    def find(given: np.ndarray) -> int:
        if table is not None:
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
    is_level = tuple(table.kinds[j] in (Kind.LEVEL, Kind.PROSE) for j in others)
    targets = _as_numbers(table.values[:, others].astype(float), is_level, _FITTED_LEVELS)
    fitted = predict_out_of_sample(inputs, targets, clusters, rng)
    axes, sizes, _ = np.linalg.svd(fitted - fitted.mean(axis=0), full_matrices=False)
    return (axes * sizes)[:, :_N_FITTED]


def regression_inputs(covariates: np.ndarray, is_level: tuple[bool, ...]) -> np.ndarray:
    """Return the given columns as standardised numbers."""
    # Every level that recurs needs an input, or its own effect would pass for a difference.
    labelled = []
    for values, has_levels in zip(covariates.T, is_level, strict=True):
        levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        may_be_codes = 2 < len(levels) <= min(_MAX_CODES, len(values) / _ROWS_PER_CODE)
        if has_levels or (may_be_codes and _is_whole(levels)):
            labelled += [(values, level) for level in levels[counts > 1]]
    if (n_inputs := len(labelled) + len(is_level)) > _MAX_NUMBERS:
        raise ValueError(
            f"given has {n_inputs:,} columns and levels, past the limit of {_MAX_NUMBERS} for a "
            "regression. Give fewer, or give only labels, which are compared exactly."
        )
    marks = [(x - x.mean()) / x.std() for v, level in labelled if np.ptp(x := 1.0 * (v == level))]
    return np.column_stack([_as_numbers(covariates, is_level, 0), *marks])


def _as_numbers(columns: np.ndarray, is_level: tuple[bool, ...], n_levels: int) -> np.ndarray:
    """Return standardised numbers, and indicators of common levels and of missing values."""
    numbers = [np.zeros(len(columns))]
    for values, has_levels in zip(columns.T, is_level, strict=True):
        is_missing = np.isnan(values)
        if has_levels:  # They are numbered from the most common.
            numbers += [1.0 * (values == code) for code in range(n_levels)]
        elif not is_missing.all():
            numbers += _numeric_inputs(values, is_missing)
        numbers.append(1.0 * is_missing)
    matrix = np.column_stack([x for x in numbers if np.ptp(x)] or numbers[:1])
    return (matrix - matrix.mean(axis=0)) / np.maximum(matrix.std(axis=0), 1e-12)


def _numeric_inputs(values: np.ndarray, is_missing: np.ndarray) -> list[np.ndarray]:
    """Return the values and, where those are far from normal, their normal scores."""
    present = values[~is_missing]
    scaled = robust_scores(present[:, None])[:, 0]
    normal = ndtri((rankdata(present) - 0.5) / len(present))
    columns = np.zeros((2, len(values)))
    columns[:, ~is_missing] = scaled, normal
    return [*columns] if np.abs(scaled).max() > _REACH else [columns[0]]
