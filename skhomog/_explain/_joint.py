"""Look for columns that changed in how they move together.

These searches use approximate thresholds and control no error rate: their findings are exploratory.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from skhomog._compat import Stored
from skhomog._data import (
    Column,
    Kind,
    as_frame,
    column_of,
    name_of,
    take_rows,
    with_columns,
    write_exactly,
)
from skhomog._stats import rank_lines
from skhomog._utils import list_names
from skhomog.metrics import rank_auc_score

_MAX_COORDINATES = 1500  # Every pair is tried, so memory and time grow with the square of this.
_MAX_CELLS = 1_000_000  # of each sample: a wide table is read on fewer rows, to bound the time
_MAX_ROWS = 5000  # of each sample, which give a correlation to about 0.015: more would add little
_MIN_ROWS = 10  # With fewer, Fisher's z is far from normal.
_MAX_FINDINGS = 3  # One changed column shows in many pairs, so a longer list would repeat itself.
_MAX_SHUFFLED_COLUMNS = 20  # Each costs another call of the model.
_MAX_SHUFFLED_ROWS = 500  # They keep each call cheap, and show a large loss of AUC.
_FALSE_FINDING_RATE = 0.01  # over all pairs. It is strict, since the normal tails are approximate.
_MIN_CORRELATION_CHANGE = 0.1  # A smaller one may be significant, but no chart would show it.
_MAX_CATEGORIES = 4  # the commonest of a column, since each is one more coordinate


@dataclass(frozen=True)
class JointFinding(Stored, stored_as="JointFinding"):
    """Columns whose relation seems to have changed, and how."""

    columns: tuple[Any, ...]
    change: str


def find_pairs(
    columns: list[Column], is_b: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> list[JointFinding]:
    """Find pairs whose correlation changed, or where one column moved given the other."""
    coordinates = [
        (column, category) for column in columns for category in _categories_to_try(column)
    ]
    n_rows = min(_MAX_ROWS, _MAX_CELLS // max(len(coordinates), 1))
    sides = [rng.permutation(rows[is_b[rows] == side])[:n_rows] for side in (False, True)]
    if not 2 <= len(coordinates) <= _MAX_COORDINATES or min(map(len, sides)) < _MIN_ROWS:
        return []
    a, b = (np.array([_read(*each, side) for each in coordinates]) for side in sides)
    labels = [_label(*each) for each in coordinates]
    threshold = -ndtri(_FALSE_FINDING_RATE / 2 / len(coordinates) ** 2)
    correlation_z, r_a, r_b = _correlation_changes(a, b)
    residual_z = _residual_shifts(a, b)
    is_graded = np.array([category is None for _, category in coordinates])
    residual_z *= np.outer(is_graded, is_graded)
    strength = np.maximum(np.abs(correlation_z), np.abs(residual_z))

    findings: list[JointFinding] = []
    candidates = np.argwhere(strength > threshold)
    for i, j in candidates[np.argsort(-strength[tuple(candidates.T)], kind="stable")]:
        names = coordinates[i][0].name, coordinates[j][0].name
        if names[0] == names[1] or any(set(names) == set(each.columns) for each in findings):
            continue
        if abs(correlation_z[i, j]) >= abs(residual_z[i, j]):
            change = f"rank correlation of {labels[i]} and {labels[j]}: "
            change += f"{r_a[i, j]:.2f} -> {r_b[i, j]:.2f}"
        else:
            word = "rose" if residual_z[i, j] > 0 else "fell"
            change = f"{labels[i]} {word} for the same {labels[j]}"
        findings.append(JointFinding(names, change))
        if len(findings) == _MAX_FINDINGS:
            break
    return findings


def find_interaction(
    score: Callable[[Any], np.ndarray],
    X: Any,
    is_b: np.ndarray,
    columns: list[Column],
    held_out: np.ndarray,
    rng: np.random.Generator,
) -> list[JointFinding]:
    """Find the columns without any one of which the model loses most of its held-out AUC."""
    held_out = held_out[:_MAX_SHUFFLED_ROWS]
    is_b = is_b[held_out]
    if not 2 <= len(columns) <= _MAX_SHUFFLED_COLUMNS or is_b.all() or not is_b.any():
        return []
    rows, order = take_rows(X, held_out), rng.permutation(len(held_out))
    gain = rank_auc_score(is_b, score(rows)) - 0.5
    # Within three standard errors of chance, the model has no AUC to lose.
    if gain < 3 * np.sqrt((1 / is_b.sum() + 1 / (~is_b).sum()) / 12):
        return []
    names = [
        column.name
        for position, column in enumerate(columns)
        if rank_auc_score(is_b, score(_shuffled(rows, column.name, position, order))) - 0.5
        < gain / 2
    ]
    if len(names) < 2:
        return []
    change = f"{list_names(names, 5)} tell the samples apart together, and not alone"
    return [JointFinding(tuple(names), change)]


def _shuffled(rows: Any, name: Any, position: int, order: np.ndarray) -> Any:
    frame = as_frame(rows)
    if frame is None:
        matrix = rows.toarray() if hasattr(rows, "toarray") else np.array(rows)
        matrix[:, position] = matrix[order, position]
        return matrix
    return with_columns(frame, {name: column_of(frame, name)[order].to_native()})


def _categories_to_try(column: Column) -> list[int | None]:
    if column.categories is None:
        return [] if column.kind in (Kind.EMPTY, Kind.AMBIGUOUS, Kind.PROSE) else [None]
    n_categories = len(column.categories)
    return [1] if n_categories == 2 else list(range(min(n_categories, _MAX_CATEGORIES)))


def _read(column: Column, category: int | None, rows: np.ndarray) -> np.ndarray:
    values = column.values[rows]
    return values if category is None else np.where(np.isnan(values), np.nan, values == category)


def _label(column: Column, category: int | None) -> str:
    name = name_of(column)
    return name if category is None else f"{name}={write_exactly(column, [category])[0]}"


def _standard_ranks(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each line's standardised normal scores, 0 where missing, and where it is present."""
    present = ~np.isnan(values)
    counts = np.maximum(present.sum(axis=1, keepdims=True), 1)
    scores = ndtri(np.where(present, (rank_lines(values) - 0.5) / counts, 0.5))
    scores -= present * scores.sum(axis=1, keepdims=True) / counts
    scores /= np.sqrt((scores**2).sum(axis=1, keepdims=True) / counts) + 1e-6
    return scores, present.astype(float)


def _correlations(scores: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each pair's correlation, count, and first member's mean and standard deviation.

    All are over the rows in which both members are present.
    """
    if present.all():
        n = np.full((len(scores),) * 2, scores.shape[1])
        sums, squares = scores.sum(axis=1)[:, None], (scores**2).sum(axis=1)[:, None]
    else:
        n, sums, squares = (
            np.maximum(present @ present.T, 1),
            scores @ present.T,
            scores**2 @ present.T,
        )
    mean = sums / n
    sd = np.sqrt(np.maximum(squares / n - mean**2, 1e-6))
    r = (scores @ scores.T / n - mean * mean.T) / (sd * sd.T)
    return r.clip(-0.999, 0.999), n, mean, sd


def _correlation_changes(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compare rank correlations by Fisher's z. Ranks within each sample ignore margins."""
    correlations, variance, is_usable = [], 0.0, True
    for values in (a, b):
        scores, present = _standard_ranks(values)
        r, n, _, sd = _correlations(scores, present)
        # Rare values make a correlation far more variable than normal theory says.
        fourth = scores**2 @ (scores**2).T / n
        variance += np.maximum(fourth / (1 + 2 * r**2), 1) / np.maximum(n - 3, 1)
        is_varied = np.square(scores**2).mean(axis=1) < len(values.T) / _MIN_ROWS + 3
        is_usable &= (n >= _MIN_ROWS) & (sd * sd.T > 0.1) & np.outer(is_varied, is_varied)
        correlations.append(r)
    r_a, r_b = correlations
    # Near 1, Fisher's z magnifies what a few outliers do.
    z = (np.arctanh(r_b.clip(-0.95, 0.95)) - np.arctanh(r_a.clip(-0.95, 0.95))) / np.sqrt(variance)
    return np.triu(z * is_usable * (np.abs(r_b - r_a) >= _MIN_CORRELATION_CHANGE), 1), r_a, r_b


def _residual_shifts(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the z of each column's shift given each other, where it far exceeds the marginal."""
    scores, present = _standard_ranks(np.hstack([a, b]))
    (r_a, n_a, mean_a, sd_a), (r_b, n_b, mean_b, sd_b) = (
        _correlations(scores[:, side], present[:, side])
        for side in (slice(a.shape[1]), slice(a.shape[1], None))
    )
    r = (n_a * r_a + n_b * r_b) / (n_a + n_b)
    sd = np.sqrt((n_a * sd_a**2 + n_b * sd_b**2) / (n_a + n_b))
    own = (mean_b - mean_a) / sd / np.sqrt(1 / n_a + 1 / n_b)
    given = (own - r * own.T) / np.sqrt(1 - r**2)
    is_notable = (np.abs(own) >= np.abs(own.T)) & (np.abs(given) > 1.5 * np.abs(own))
    return given * is_notable * (np.minimum(n_a, n_b) >= _MIN_ROWS) * (sd * sd.T > 0.1)
