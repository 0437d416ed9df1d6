"""Notice rows that resemble their neighbours, and tell a series from a table that was sorted.

Sorting makes neighbours alike too, but harmlessly: merged in that order, rows of the two samples
alternate at random, so their *contrast* (a feature, signed by the sample) has no memory.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from skhomog._data import TEXT_KINDS, Table
from skhomog._design._sorting import SortKey, find_sort_keys
from skhomog._stats import (
    MIN_INFLATION,
    most_unusual_stretch,
    rank_lines,
    residual_dependence,
    serial_dependence,
)

# The chance of taking independent rows for a series. It is small, since that mistake turns an exact
# test into an approximate and weaker one.
_DEPENDENCE_LEVEL = 2e-3
_RESIDUAL_LEVEL = 0.005  # For each test of what sorting or steps leave; small for the same reason.
_COUNTER_LEVEL = 0.3  # Lenient, since rows that a column counts are seldom only sorted.

_MIN_ROWS = 20  # Fewer say too little about an autocorrelation.
# Of each sample, in a run, and as many again from all along it. Every test without a design runs
# this check, so its cost must not grow with the table.
_MAX_ROWS = 1000
_MAX_SUSPECTS = 12  # The most dependent series are enough to choose by, and each costs more tests.
_MAX_STRETCHES = 2  # shifted stretches in a sample. More come and go as a process does.
_STRETCH_COST = 5  # parameters in Schwarz's criterion: a mean, and two ends that count double
_N_DIGITS = 9  # of a residual. The rest is the noise of arithmetic.
_WINDOW = 41  # rows. What changes more slowly along a sort key is a difference, and not memory.
# Of the row-by-row difference between two standardised features. Independent samples give 2, and
# this is a correlation of 0.95.
_MAX_COPY_VARIANCE = 0.1

_MAX_COLUMNS = 40  # Dependence that shows in none of so many is rare, and each costs a sort.
_MEDIAN_ROWS = 25  # give a median that is good enough to choose those columns by
_N_CATEGORIES = 2  # The commonest of each column get indicators. One more feature covers the rest.
_GOLDEN_ANGLE = 2.4  # Its multiples stay evenly spread, so categories get distinct numbers.
_MIN_SHARE = 0.02  # A rarer category or blank has too few neighbouring pairs to show dependence.


class Dependence(NamedTuple):
    """The columns in which rows resemble their neighbours, and a time for each row."""

    positions: list[int]
    times: np.ndarray


def find_dependence(table: Table, labels: np.ndarray) -> Dependence | None:
    """Return any dependence between neighbouring rows that could mislead a test."""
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
        keys, runs = find_sort_keys(table, rows)
        positions = [key.position for key in keys]
        others = [j for j in columns if j not in positions]
        features = _centred_features(table, labels, others)
        if others and not (keys and _sorting_explains(features, rows, keys, runs)):
            times = keys[0].values if keys and keys[0].is_clock(rows) else np.arange(len(labels))
            return Dependence(others, times.astype(float))
    return None


class _Series(NamedTuple):
    """A feature of one column, along the rows of one sample or of each in turn."""

    position: int
    samples: list[int]
    values: np.ndarray
    weight: float = 1.0  # of its memory in the contrast, relative to one of two equal samples


def stationary_features(table: Table, order: np.ndarray, columns: list[int] | None) -> np.ndarray:
    """Return standardised ranks, their squares, and indicators of common categories and blanks.

    A column that only counts the rows or repeats their ``order``, such as a date, is left out.
    """
    features = stationary_columns(table, np.arange(len(order)), order, columns)[1]
    return np.column_stack([np.zeros((len(order), 0)), *features])


def stationary_columns(
    table: Table,
    rows: np.ndarray,
    order: np.ndarray | None = None,
    columns: list[int] | None = None,
) -> tuple[list[int], list[np.ndarray]]:
    """Return the ``stationary_features`` one by one, and the position of each one's column."""
    n_columns = len(table.kinds)
    chosen = np.unique(np.linspace(0, n_columns - 1, min(n_columns, _MAX_COLUMNS)).astype(int))
    chosen = chosen if columns is None else np.array(columns, dtype=int)
    in_order = slice(None) if order is None else np.argsort(order, kind="stable")
    lines = table.values.T[np.ix_(chosen, rows)]
    is_text = np.array([table.kinds[position] in TEXT_KINDS for position in chosen], dtype=bool)
    of_numbers = _rank_features(lines[~is_text], in_order)
    sources, features = [], []
    for position, values, is_coded in zip(chosen.tolist(), lines, is_text, strict=True):
        indicators = [np.isnan(values)]
        if is_coded:
            indicators += [values == code for code in range(_N_CATEGORIES)]
            # Among many categories none is common, but an arbitrary number for each shows runs.
            waves = np.sin(np.nan_to_num(values) * _GOLDEN_ANGLE)
            found = [waves - waves.mean()] if (values > _N_CATEGORIES).any() else []
        else:
            found = next(of_numbers)
        shares = ((x, np.count_nonzero(x) / len(x)) for x in indicators)
        found += [x - share for x, share in shares if _MIN_SHARE < share < 1 - _MIN_SHARE]
        found = [x / spread for x in found if (spread := np.sqrt(x @ x / len(x))) > 1e-6]
        sources += [position] * len(found)
        features += found
    return sources, features


def _find_suspects(table: Table, samples: list[np.ndarray]) -> list[list[int]]:
    """List each sample's dependent columns, worst first. A shift between samples is ignored."""
    groups = [x for x in _list_series(table, samples) if x and len(x[0].values) >= _MIN_ROWS]
    found, screened = [], max(len(table.names) / _MAX_COLUMNS, 1)
    n_alone = sum(len(group[0].samples) == 1 for group in groups)
    for group in groups:
        values = np.array([x.values for x in group]).T
        pvalues, inflations = serial_dependence(values)
        # The samples together get as much of the level as all their own series do.
        n_tests = 2 * len(group) * (1 if group[0].samples[1:] else n_alone) * screened
        matters = 1 + (inflations - 1) * group[0].weight > MIN_INFLATION
        is_dependent = (pvalues * n_tests < _DEPENDENCE_LEVEL) & matters
        found += [(inflations[j], group[j]) for j in np.flatnonzero(is_dependent)]
    ranked = [series for _, series in sorted(found, key=lambda each: -each[0])]
    alone = [series for series in ranked if len(series.samples) == 1]
    chosen = list(islice((x for x in alone or ranked if not _are_steps(x)), _MAX_SUSPECTS))
    return [[x.position for x in chosen if k in x.samples] for k in range(len(samples))]


def _list_series(table: Table, samples: list[np.ndarray]) -> Iterator[list[_Series]]:
    """Yield series in groups of one length."""
    heads, variances = [], 1 / np.array(list(map(len, samples)))
    for sample, rows in enumerate(samples):
        for turn, read in enumerate(_subsamples(len(rows))):
            found = stationary_columns(table, rows[read], columns=_screen(table, rows[read]))
            pairs = list(zip(*found, strict=True))
            heads += [dict(reversed(pairs))] * (not turn)
            # A long, faint memory of a much larger sample adds little to the contrast.
            weight = read.step * 2 * variances[sample] / variances.sum() if turn else 1
            yield [_Series(position, [sample], feature, weight) for position, feature in pairs]
    # A faint memory shows better in all the samples at once.
    shared = [position for position in heads[0] if all(position in own for own in heads)]
    everyone = list(range(len(samples)))
    yield [_Series(j, everyone, np.concatenate([x[j] for x in heads])) for j in shared]


def _screen(table: Table, rows: np.ndarray) -> list[int] | None:
    """Choose the columns of a wide table that most often stay on one side of their median."""
    if len(table.names) <= _MAX_COLUMNS:
        return None
    values = table.values[rows]
    values[np.isnan(values)] = 0
    spaced = np.sort(values[:: -(-len(rows) // _MEDIAN_ROWS)].T)
    sides = (values > spaced[:, spaced.shape[1] // 2]).astype(np.float32)
    sides -= sides.mean(axis=0)
    products = np.einsum("ij,ij->j", sides[1:], sides[:-1])
    autocorrelation = products / (np.einsum("ij,ij->j", sides, sides) + 1)
    return np.argsort(-autocorrelation, kind="stable")[:_MAX_COLUMNS].tolist()


def _are_steps(series: _Series) -> bool:
    """Tell whether rows are independent but for a stretch or two, such as a faulty batch.

    A stretch is part of what its sample holds. It must fit better than an autoregression does.
    """
    values = series.values[:: -(-len(series.values) // (2 * _MAX_ROWS))]
    n, cuts, residuals = len(values), [], values - values.mean()
    memory_misfit = 1 - (residuals[1:] @ residuals[:-1] / (residuals @ residuals)) ** 2
    for count in range(1, _MAX_STRETCHES * len(series.samples) + 1):
        cuts += most_unusual_stretch(residuals)
        pieces = np.unique(np.sort(cuts).searchsorted(np.arange(n), "right"), return_inverse=True)
        residuals = _centre(values[:, None], pieces[1])[:, 0]
        fits_better = (
            residuals.var() / values.var() * n ** (_STRETCH_COST * count / n) < memory_misfit
        )
        pvalues, inflations = serial_dependence(residuals.round(_N_DIGITS)[:, None])
        if fits_better and (pvalues[0] > _RESIDUAL_LEVEL or inflations[0] <= MIN_INFLATION):
            return True
    return False


def _subsamples(n_rows: int, most: int = _MAX_ROWS) -> list[slice]:
    """Return the first rows, which show a short memory, and some from all along, for a long one."""
    stride = n_rows // most
    return [slice(most), *([slice(0, stride * most, stride)] if stride > 1 else [])]


def _has_memory(series: np.ndarray, level: float = _RESIDUAL_LEVEL) -> bool:
    """Test residuals, whose spread may change along the rows."""
    if len(series) < _MIN_ROWS or not series.size:
        return False
    reads = (series[read].round(_N_DIGITS) for read in _subsamples(len(series), 4 * _MAX_ROWS))
    pvalues = np.hstack(list(map(residual_dependence, reads)))
    return bool(pvalues.min() * len(pvalues) < level)


def _centred_features(table: Table, labels: np.ndarray, columns: list[int]) -> np.ndarray:
    features = stationary_columns(table, np.arange(len(labels)), columns=columns)[1]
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
    return bool(is_close.any() and not _has_memory(gaps[:, ~is_close]))


def _sorting_explains(
    features: np.ndarray, rows: np.ndarray, keys: list[SortKey], runs: np.ndarray
) -> bool:
    """Tell whether a sample's rows are independent within ties, and their contrast across them."""
    if _has_memory(_centre(features[rows], runs)[np.bincount(runs)[runs] > 1]):
        return False
    # A fixed scramble breaks ties, so that the choice of a design draws nothing from the seed.
    ties = np.random.default_rng(0).permutation(len(features))
    order = np.lexsort([ties, *(key.values for key in keys[::-1])])
    signs = 1.0 * np.isin(order, rows)[:, None]
    if keys[0].is_clock(rows):
        # The signs count too: samples from different times were not split at random.
        contrast = np.c_[features[order], np.ones(len(order))] * (signs - signs.mean())
    else:
        contrast = _high_pass(features[order] * _high_pass(signs))
    is_new = np.any([key.values[order][1:] != key.values[order][:-1] for key in keys], axis=0)
    sums = np.add.reduceat(contrast, np.flatnonzero(np.append(True, is_new)))
    is_counter = keys[0].is_regular(rows) and not keys[0].is_text
    return not _has_memory(sums, _COUNTER_LEVEL if is_counter else _RESIDUAL_LEVEL)


def _high_pass(series: np.ndarray) -> np.ndarray:
    return series - uniform_filter1d(series, _WINDOW, axis=0)


def _rank_features(lines: np.ndarray, in_order: np.ndarray | slice) -> Iterator[list[np.ndarray]]:
    """Yield each line's centred ranks and, if it has over two values, their centred squares."""
    ordered = lines[:, in_order]
    later, earlier = ordered[:, 1:], ordered[:, :-1]
    goes_both_ways = (later > earlier).any(axis=1) & (later < earlier).any(axis=1)
    is_present = ~np.isnan(lines)
    counts = np.maximum(np.count_nonzero(is_present, axis=1, keepdims=True), 1)
    ranks = np.where(is_present, (rank_lines(lines) - 0.5) / counts - 0.5, 0)
    squares = np.square(ranks)
    squares -= is_present * (squares.sum(axis=1, keepdims=True) / counts)
    low, high = (each.reduce(lines, axis=1, keepdims=True) for each in (np.fmin, np.fmax))
    is_graded = ((low < lines) & (lines < high)).any(axis=1)
    for line, n_features in enumerate(np.where(goes_both_ways, 1 + is_graded, 0)):
        yield [ranks[line], squares[line]][:n_features]
