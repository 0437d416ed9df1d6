"""Notice rows that resemble their neighbours, and tell a series from a table that was sorted.

Sorting makes neighbours alike too, but harmlessly: merged in that order, rows of the two samples
alternate at random, so their *contrast* (a feature, signed by the sample) has no memory.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from skhomog._tables import DATE_KINDS, TEXT_KINDS, Table, steady_columns
from skhomog.stats import most_unusual_stretch, serial_dependence

_UNLIKELY = 1e-3  # the chance of taking independent rows for a series
_UNEXPLAINED = 0.01  # the same, for rows that were sorted
_MIN_INFLATION = 1.2  # of a mean's variance; less hardly moves the level
_MIN_ROWS = 20
_MAX_ROWS = 1000  # of each sample, in a run; and as many again from all along it
_ROWS_PER_LAG = 10
_MAX_SUSPECTS = 12
_MAX_STRETCHES = 2  # in a sample. More come and go as a process does.
_NO_MISFIT = 1e-9
_MAX_KEYS = 4  # levels of sorting
_WINDOW = 41  # rows. What changes more slowly along a sort key is a difference, and not memory.
_MAX_COPY_VARIANCE = 0.2  # of the difference between two standardised features, row by row


class Dependence(NamedTuple):
    """The columns in which rows resemble their neighbours, and a time for each row."""

    columns: list[Any]
    times: np.ndarray


def find_dependence(table: Table, labels: np.ndarray) -> Dependence | None:
    """Return any likeness between neighbouring rows that could mislead a test."""
    samples = [np.flatnonzero(labels == sample) for sample in range(labels.max() + 1)]
    suspects = _find_suspects(table, samples)
    if not any(suspects):
        return None
    columns = list(dict.fromkeys(position for own in suspects for position in own))
    features = _centred_features(table, labels, columns)
    is_interleaved = np.count_nonzero(np.diff(labels)) >= _MIN_ROWS
    if is_interleaved and not any(
        _has_memory(features * (labels == k)[:, None] - features * np.mean(labels == k))
        for k in range(len(samples))
    ):
        return None
    if _are_copies(features, samples):
        return None
    for rows in (rows for rows, own in zip(samples, suspects, strict=True) if own):
        keys, runs = _find_sort_keys(table, rows)
        clock = bool(keys) and _is_clock(table, keys[0], rows)
        others = _centred_features(table, labels, [j for j in columns if j not in keys])
        if not (keys and _sorting_explains(table, others, rows, keys, runs, clock)):
            times = table.values[:, keys[0]] if clock else np.arange(len(labels))
            names = [table.names[j] for j in columns if j not in keys or not others.size]
            return Dependence(names, times.astype(float))
    return None


class _Series(NamedTuple):
    """A feature of one column, along the rows of one sample or of each in turn."""

    position: int
    samples: list[int]
    values: np.ndarray
    weight: float = 1.0  # of its memory in the contrast, relative to one of two equal samples


def _find_suspects(table: Table, samples: list[np.ndarray]) -> list[list[int]]:
    """List each sample's dependent columns, the worst first. A shift between samples is none."""
    groups = [x for x in _list_series(table, samples) if x and len(x[0].values) >= _MIN_ROWS]
    n_tests, found = sum(map(len, groups)), []
    for group in groups:
        pvalues, inflations = _serial_dependence(np.column_stack([x.values for x in group]))
        matters = 1 + (inflations - 1) * group[0].weight > _MIN_INFLATION
        is_dependent = (pvalues * n_tests < _UNLIKELY) & matters
        found += [(inflations[j], group[j]) for j in np.flatnonzero(is_dependent)]
    ranked = [series for _, series in sorted(found, key=lambda each: -each[0])]
    alone = [series for series in ranked if len(series.samples) == 1]
    chosen = list(islice((x for x in alone or ranked if not _are_steps(x)), _MAX_SUSPECTS))
    return [[x.position for x in chosen if k in x.samples] for k in range(len(samples))]


def _list_series(table: Table, samples: list[np.ndarray]) -> Iterator[list[_Series]]:
    """Yield series in groups of one length."""
    heads, variances = [], 1 / np.array(list(map(len, samples)))
    for sample, rows in enumerate(samples):
        for turn, read in enumerate(_stretches(len(rows))):
            pairs = list(zip(*steady_columns(table, rows[read]), strict=True))
            heads += [dict(reversed(pairs))] * (not turn)
            weight = (
                2 * variances[sample] / (variances[sample] + variances.max()) * (read.step or 1)
            )
            yield [_Series(position, [sample], feature, weight) for position, feature in pairs]
    # A faint memory shows better in all the samples at once.
    shared = [position for position in heads[0] if all(position in own for own in heads)]
    everyone = list(range(len(samples)))
    weight = 2 * variances.min() / (variances.min() + variances.max())
    yield [_Series(j, everyone, np.concatenate([x[j] for x in heads]), weight) for j in shared]


def _are_steps(series: _Series) -> bool:
    """Tell whether rows are independent but for a stretch or two, such as a faulty load.

    A stretch is part of what its sample holds. It must fit better than an autoregression does.
    """
    values = series.values[:: -(-len(series.values) // (2 * _MAX_ROWS))]
    n, cuts, residuals = len(values), [], values - values.mean()
    memory_misfit = 1 - (residuals[1:] @ residuals[:-1] / (residuals @ residuals)) ** 2
    for count in range(1, _MAX_STRETCHES * len(series.samples) + 1):
        cuts += most_unusual_stretch(residuals)
        pieces = np.unique(np.sort(cuts).searchsorted(np.arange(n), "right"), return_inverse=True)
        residuals = _centre(values[:, None], pieces[1])[:, 0]
        # Schwarz's criterion, with two ends and a level for each stretch.
        if (misfit := residuals.var() / values.var()) * n ** (3 * count / n) < memory_misfit and (
            misfit < _NO_MISFIT or not _has_memory(residuals[:, None], _UNLIKELY)
        ):
            return True
    return False


def _stretches(n_rows: int, most: int = _MAX_ROWS) -> list[slice]:
    """Return the first rows, which show a short memory, and some from all along, for a long one."""
    stride = n_rows // most
    return [slice(most), *([slice(0, stride * most, stride)] if stride > 1 else [])]


def _serial_dependence(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return serial_dependence(series, int(np.log2(len(series) / _ROWS_PER_LAG)) + 1)


def _has_memory(series: np.ndarray, level: float = _UNEXPLAINED) -> bool:
    reads = [series[read] for read in _stretches(len(series), 4 * _MAX_ROWS)]
    if len(series) < _MIN_ROWS or not series.size:
        return False
    pvalues, inflations = np.hstack(list(map(_serial_dependence, reads)))
    return bool(((pvalues * len(pvalues) < level) & (inflations > 1)).any())


def _centred_features(table: Table, labels: np.ndarray, columns: list[int]) -> np.ndarray:
    features = steady_columns(table, np.arange(len(labels)), columns=columns)[1]
    return _centre(np.column_stack([np.zeros((len(labels), 0)), *features]), labels)


def _centre(features: np.ndarray, groups: np.ndarray) -> np.ndarray:
    means = [np.bincount(groups, x) / np.bincount(groups) for x in features.T]
    return features - np.reshape(means, (-1, groups.max() + 1)).T[groups]


def _are_copies(features: np.ndarray, samples: list[np.ndarray]) -> bool:
    """Tell whether the samples agree row by row, which can only raise a p-value."""
    if len(set(map(len, samples))) > 1 or not features.size:
        return False
    gaps = np.hstack([features[rows] - features[samples[0]] for rows in samples[1:]])
    is_close = gaps.var(axis=0) < _MAX_COPY_VARIANCE
    return bool(np.median(is_close) and not _has_memory(gaps[:, is_close]))


def _find_sort_keys(table: Table, rows: np.ndarray) -> tuple[list[int], np.ndarray]:
    """Return the columns that some rows are sorted by, and number the runs that tie in them all."""
    keys: list[int] = []
    is_tied = np.ones(len(rows) - 1, dtype=bool)
    while len(keys) < _MAX_KEYS and is_tied.any():
        others = (position for position in range(len(table.names)) if position not in keys)
        steps = {j: _sorted_steps(table, j, rows, is_tied) for j in others}
        if not (counts := {j: x.sum() for j, x in steps.items() if x is not None and x.any()}):
            break
        # The finest, since those that it implies are sorted too.
        keys.append(max(counts, key=lambda j: (counts[j], table.kinds[j] in DATE_KINDS)))
        is_tied = is_tied & ~steps[keys[-1]]  # type: ignore[operator]
    return keys, np.append(0, np.cumsum(~is_tied))


def _sorted_steps(
    table: Table, position: int, rows: np.ndarray, is_tied: np.ndarray
) -> np.ndarray | None:
    """Mark where a column changes within the runs so far, if it is sorted in each."""
    values = _sort_values(table, position, rows)
    earlier, later = values[:-1], values[1:]
    is_step = is_tied & (earlier != later) & ~(np.isnan(earlier) & np.isnan(later))
    is_monotone = not ((later > earlier)[is_tied].any() and (later < earlier)[is_tied].any())
    if not (is_monotone or table.kinds[position] in TEXT_KINDS):
        return None
    # Categories have orders of their own, and blanks go to either end. But none comes back.
    starts = np.append(True, is_step | ~is_tied)
    runs = np.append(0, np.cumsum(~is_tied))
    cells = runs[starts] * len(rows) + np.unique(values[starts], return_inverse=True)[1]
    is_grouped = len(np.unique(cells)) == len(cells)
    return is_step if is_grouped and (is_monotone or 2 * is_step.sum() < is_tied.sum()) else None


def _sort_values(table: Table, position: int, rows: np.ndarray) -> np.ndarray:
    """Return numbers as they are, and text by its place in the alphabet."""
    if table.kinds[position] not in TEXT_KINDS:
        return table.values[rows, position].astype(float)
    text = table.spellings.get(position, table.texts[position])
    return text.per_row(np.argsort(np.argsort(np.array(text.names, dtype=object))))[rows]


def _is_clock(table: Table, position: int, rows: np.ndarray) -> bool:
    """Tell whether a sort key is a date, or counts the rows."""
    if table.kinds[position] in TEXT_KINDS or not np.isfinite(table.values[:, position]).all():
        return False
    steps = np.diff(table.values[rows, position])
    return table.kinds[position] in DATE_KINDS or bool(steps[0] and np.allclose(steps, steps[0]))


def _sorting_explains(
    table: Table,
    features: np.ndarray,
    rows: np.ndarray,
    keys: list[int],
    runs: np.ndarray,
    is_clock: bool,
) -> bool:
    """Tell whether a sample's rows are independent within ties, and their contrast across them."""
    is_tied = np.bincount(runs)[runs] > 1
    if _has_memory(_centre(features[rows], runs)[is_tied]):
        return False
    everyone = np.arange(len(features))
    # A fixed scramble breaks ties, so that the choice of a design draws nothing from the seed.
    ties = np.random.default_rng(0).permutation(len(features))
    order = np.lexsort([ties, *(_sort_values(table, key, everyone) for key in keys[::-1])])
    signs = 1.0 * np.isin(order, rows)[:, None]
    if is_clock:
        return not _has_memory(features[order] * (signs - signs.mean()))
    return not _has_memory(_high_pass(features[order] * _high_pass(signs)))


def _high_pass(series: np.ndarray) -> np.ndarray:
    return series - uniform_filter1d(series, _WINDOW, axis=0)
