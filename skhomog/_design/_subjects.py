"""Draw the rows that represent each subject, and say which subjects are exchangeable.

A summary of ten rows varies less than one of two, so only units of one size can swap labels.
A subject in several samples is a stratum of its own. The others are permuted within classes of
like size, and each is cut to the smallest of its class.
"""

from typing import NamedTuple

import numpy as np

from skhomog._data import Kind, Table, is_id_name
from skhomog._design._units import places_within

# What cutting a subject costs depends on how alike its rows are. This is a middling guess, which
# affects power alone.
_INTRACLASS_CORRELATION = 0.25
_CLASS_COST = 2  # subjects: one for the class's own mean, and one for its fewer labellings
_MAX_SIZES = 64  # sizes that a class may start at. The search costs the square of their number.
_MIN_REPEATED = 8  # subjects of each sample. Fewer are more likely the regions or days compared.


class Draw(NamedTuple):
    """For each row, its unit (-1 if it was not drawn), stratum and kind, and if it is paired."""

    unit: np.ndarray
    strata: np.ndarray
    kinds: np.ndarray
    is_paired: np.ndarray


def find_subject_column(table: Table, labels: np.ndarray) -> int | None:
    """Find a column that is named like an id, and whose values repeat but keep to one sample."""
    found = {}
    for position, (name, kind) in enumerate(zip(table.names, table.kinds, strict=True)):
        if not is_id_name(name) or kind not in (Kind.CATEGORY, Kind.NUMBER):
            continue
        is_present = ~np.isnan(table.values[:, position])
        values, own = table.values[is_present, position], labels[is_present]
        if (np.rint(values) != values).any():
            continue
        counts = [np.unique(values[own == k], return_counts=True)[1] for k in np.unique(labels)]
        is_nested = sum(map(len, counts)) == len(np.unique(values))
        if is_nested and min(np.count_nonzero(each > 1) for each in counts) >= _MIN_REPEATED:
            found[position] = sum(map(len, counts))
    # The coarsest, which keeps the others' rows together too if they lie within it.
    return min(found, key=found.__getitem__, default=None)


def draw_subjects(
    subjects: np.ndarray, labels: np.ndarray, given: np.ndarray | None, rng: np.random.Generator
) -> Draw:
    """Draw rows. Those of subject -1 are left out; ``given`` has each row's stratum, if any."""
    rows = np.flatnonzero(subjects >= 0)
    if given is not None:
        rows = rows[_in_one_stratum(subjects[rows], labels[rows], given[rows], rng)]
    keys = subjects[rows] * (labels.max() + 1) + labels[rows]
    _, firsts, units, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    firsts = rows[firsts]
    owners, unit_labels = subjects[firsts], labels[firsts]
    is_paired = np.bincount(owners)[owners] > 1
    groups = np.zeros(len(sizes), dtype=int) if given is None else given[firsts]

    smallest = np.full(owners.max() + 1, sizes.max())
    np.minimum.at(smallest, owners, sizes)
    kept = smallest[owners]
    kept[is_paired] = _class_sizes(kept[is_paired], n_strata=1)
    alone = ~is_paired
    kept[alone] = _mixing_sizes(kept[alone], unit_labels[alone], groups[alone])
    strata = np.where(is_paired, -1 - owners, groups * (sizes.max() + 1) + kept)
    strata = np.unique(strata, return_inverse=True)[1]

    unit_of_row = np.full(len(subjects), -1)
    unit_of_row[rows] = units
    per_row = [each[unit_of_row] for each in (strata, 2 * kept + is_paired, is_paired)]
    per_row[0][unit_of_row < 0] = -1
    unit_of_row[rows[places_within(units, rng) >= kept[units]]] = -1
    return Draw(unit_of_row, *per_row)


def _in_one_stratum(
    subjects: np.ndarray, labels: np.ndarray, given: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Mark each subject's rows in one random stratum: one where it is in most samples."""
    _, firsts, cells = np.unique(
        subjects * (given.max() + 1) + given, return_index=True, return_inverse=True
    )
    n_samples = labels.max() + 1
    n_present = np.bincount(np.unique(cells * n_samples + labels) // n_samples)
    priority = n_present + rng.random(len(firsts))
    best = np.zeros(subjects.max() + 1)
    np.maximum.at(best, subjects[firsts], priority)
    return priority[cells] == best[subjects]


def _mixing_sizes(sizes: np.ndarray, labels: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Return the classes' sizes, or a common size if the classes would separate the samples."""
    if not len(sizes):
        return sizes
    by_class = _class_sizes(sizes, len(np.unique(strata)))
    # The common size may leave out a few small subjects, which then form a class of their own.
    options = [np.where(sizes >= size, size, sizes.min()) for size in _candidates(sizes)]
    as_one = max(options, key=lambda option: _information(option, labels, strata))
    is_parted = 2 * _information(by_class, labels, strata) < _information(as_one, labels, strata)
    return as_one if is_parted else by_class


def _information(sizes: np.ndarray, labels: np.ndarray, strata: np.ndarray) -> float:
    """Sum the subjects' effective sizes, each times its class's share of other samples."""
    cells = np.unique(strata * (sizes.max() + 1) + sizes, return_inverse=True)[1]
    alike = np.unique(cells * (labels.max() + 1) + labels, return_inverse=True)[1]
    return float(
        _effective_sizes(sizes) @ (1 - np.bincount(alike)[alike] / np.bincount(cells)[cells])
    )


def _class_sizes(sizes: np.ndarray, n_strata: int) -> np.ndarray:
    """Round sizes down to the classes that keep most information, by dynamic programming."""
    if not len(sizes):
        return sizes
    starts = _candidates(sizes)
    below = np.append(np.sort(sizes).searchsorted(starts), len(sizes))
    best, previous = np.zeros(len(below)), np.zeros(len(below), dtype=int)
    for stop in range(1, len(below)):
        n_useful = np.maximum(below[stop] - below[:stop] - _CLASS_COST * n_strata, 0)
        totals = best[:stop] + n_useful * _effective_sizes(starts[:stop])
        best[stop], previous[stop] = totals.max(), totals.argmax()
    chosen = [previous[-1]]
    while chosen[-1]:
        chosen.append(previous[chosen[-1]])
    starts = starts[chosen[::-1]]
    return starts[starts.searchsorted(sizes, "right") - 1]


def _candidates(sizes: np.ndarray) -> np.ndarray:
    distinct = np.unique(sizes)
    return np.unique(np.quantile(distinct, np.linspace(0, 1, _MAX_SIZES), method="nearest"))


def _effective_sizes(sizes: np.ndarray) -> np.ndarray:
    """Return the effective sample size of a subject with each number of rows."""
    return sizes / (1 + _INTRACLASS_CORRELATION * (sizes - 1))
