"""Test whether the relation changed, and find the columns and subgroups behind a score's change.

Each is found on half of the subjects, and confirmed on the other half.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from skhomog._compat import Stored
from skhomog._data import Column, Kind
from skhomog._rules import Condition, category_codes, list_conditions, search_cuts
from skhomog._stats import SMALLEST_PVALUE
from skhomog.performance._figures import StandardError

LEVEL = 0.05  # of what is named, and of what is printed as a change
_MAX_SEARCHED = 20_000  # rows, each of which becomes hundreds of indicators
_MAX_COLUMNS = 40  # that are searched for subgroups, for the same reason
_MIN_ROWS = 15  # of each sample, inside a subgroup and outside it
_MIN_GAIN = 0.2  # of the evidence for a rule's first condition
_ROUND_OFF = 1e-12  # Residuals are of about unit size.
_CLEAR = 4.0  # a squared mean in units of its variance: two standard errors
_MIN_VARIANCE = 0.1  # Nearly equal residuals must not have their small difference blown up.
_MAX_SUBGROUPS, _MAX_DRIVERS = 2, 3  # More would seldom be confirmed, or read.
_MIN_DRIVER_SHARE = 0.15  # of the change from the inputs. A smaller part is not worth naming.


@dataclass(frozen=True)
class ScoreDriver(Stored, stored_as="ScoreDriver"):
    """A column whose shift moved the score, and by how much beyond the columns before it."""

    column: Any
    change: float


class Difference(NamedTuple):
    """One mean less another, each row's influence on that, and its variance if b is like a."""

    size: float
    influences: np.ndarray
    null_variance: float

    def less(self, other: "Difference") -> "Difference":
        """Take away that of other rows."""
        variance = self.null_variance + other.null_variance
        return Difference(self.size - other.size, self.influences - other.influences, variance)


class Contrast(NamedTuple):
    """The rows of both samples, weighted to stand for the inputs that they share."""

    is_b: np.ndarray
    weights: np.ndarray
    subjects: np.ndarray

    def measure(self, values: np.ndarray, is_in: np.ndarray) -> Difference:
        """Return b's mean less a's among some rows."""
        sides, weights = 1 * self.is_b, self.weights * is_in
        shares = weights / np.bincount(sides, weights, 2).clip(1e-300)[sides]
        means = np.bincount(sides, shares * values, 2)
        centred = values - means[sides]
        of_a = np.sum(shares * centred**2 * ~self.is_b)
        return Difference(
            means[1] - means[0], (2 * sides - 1) * shares * centred, of_a * np.sum(shares**2)
        )

    def pvalue(self, difference: Difference) -> float:
        """Test a difference, on two sides."""
        if abs(difference.size) < _ROUND_OFF:
            return 1.0
        error = StandardError.of(difference.influences, self.subjects, self.is_b)
        # A small sample that happens to have no errors shows no variance of its own.
        size = max(error.size, np.sqrt(difference.null_variance), _ROUND_OFF)
        return max(float(2 * stdtr(error.freedom, -abs(difference.size) / size)), SMALLEST_PVALUE)


def find_drivers(
    columns: list[Column],
    parts: np.ndarray,
    total: float,
    contrast: Contrast,
    is_searched: np.ndarray,
) -> Iterator[ScoreDriver]:
    """Yield the columns whose own shifts account for the change in the rows' expected parts."""
    is_b, everyone = contrast.is_b, contrast._replace(weights=np.ones(len(parts)))
    bins = {place: _bin(column) for place, column in enumerate(columns)}
    scale = float(parts.std()) or 1.0
    parts = parts / scale
    left = parts - (np.bincount(is_b, parts) / np.bincount(is_b))[1 * is_b]

    def fit(codes: np.ndarray) -> np.ndarray:
        sums, counts = (np.bincount(codes, x * is_searched) for x in (left, 1))
        return (sums / (counts + 1))[codes]

    for _ in range(min(_MAX_DRIVERS, len(columns))):
        gains = {j: total * everyone.measure(fit(x), is_searched).size for j, x in bins.items()}
        place = max(gains, key=gains.__getitem__)
        fitted = fit(bins.pop(place))
        unseen = everyone.measure(fitted, ~is_searched)
        change = everyone.measure(fitted, np.ones(len(parts), bool)).size * scale
        is_large = unseen.size * total > 0 and change / total >= _MIN_DRIVER_SHARE
        if not is_large or everyone.pvalue(unseen) > LEVEL:
            return
        yield ScoreDriver(columns[place].name, float(change))
        left = left - fitted
        left -= (np.bincount(is_b, left) / np.bincount(is_b))[1 * is_b]


def find_segments(
    columns: list[Column],
    residuals: np.ndarray,
    contrast: Contrast,
    is_searched: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[tuple[list[Condition], np.ndarray, float]]:
    """Yield the rules where residuals moved more than elsewhere, with their rows and p-values.

    ``residuals`` has a line for each kind.
    """
    rows = rng.permutation(np.flatnonzero(is_searched))[:_MAX_SEARCHED]
    conditions = [x for column in columns[:_MAX_COLUMNS] for x in list_conditions(column, rows)]
    indicators = np.array([each.holds(rows) for each in conditions], np.float32)
    residuals = _whiten(residuals - residuals[:, ~contrast.is_b].mean(axis=1, keepdims=True))
    is_left = np.ones(len(is_searched), bool)
    for _ in range(_MAX_SUBGROUPS if conditions else 0):
        places, direction = _search(
            indicators, residuals[:, rows], contrast.is_b[rows], is_left[rows]
        )
        if not places:
            return
        rule, values = [conditions[place] for place in places], direction @ residuals
        is_in = is_left & np.all([each.holds(slice(None)) for each in rule], axis=0)
        inside, outside = (
            contrast.measure(values, x & ~is_searched) for x in (is_in, is_left & ~is_in)
        )
        # The direction was fixed beforehand, so each test has one side.
        pvalue = max(
            contrast.pvalue(x) / 2 if x.size > 0 else 1 for x in (inside, inside.less(outside))
        )
        if pvalue > LEVEL:
            return
        yield rule, is_in, pvalue
        is_left = is_left & ~is_in


def _whiten(residuals: np.ndarray) -> np.ndarray:
    """Make the kinds uncorrelated and of unit variance, so that their evidence adds up."""
    scaled = residuals / residuals.std(axis=1, keepdims=True).clip(1e-12)
    variances, axes = np.linalg.eigh(scaled @ scaled.T / scaled.shape[1])
    return (axes / np.sqrt(variances.clip(_MIN_VARIANCE))).T @ scaled


def _search(
    indicators: np.ndarray, residuals: np.ndarray, is_b: np.ndarray, is_left: np.ndarray
) -> tuple[list[int], np.ndarray]:
    """Return the best rule of one condition or two, and the direction of its rows' change."""
    terms = np.vstack([is_left, residuals * is_left])
    terms = np.vstack([terms * ~is_b, terms * is_b]).T.astype(np.float32)

    def judge(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (n_a, *in_a), (n_b, *in_b) = sums.T.reshape(2, -1, len(sums)).astype(float)
        mean_a, mean_b = np.array(in_a) / n_a.clip(1), np.array(in_b) / n_b.clip(1)
        # The forecasts were fitted to a, so only a clear mean there is worth its noise.
        kept = 1 - _CLEAR / (n_a * mean_a**2).clip(_CLEAR)
        effects = mean_b - kept * mean_a
        squares = np.sum(effects**2 / (1 / n_b.clip(1) + kept / n_a.clip(1)), axis=0)
        return effects.T, np.where(np.minimum(n_a, n_b) >= _MIN_ROWS, squares, -np.inf)

    def best(within: np.ndarray) -> tuple[float, int, np.ndarray]:
        sums = indicators @ (terms * within[:, None])
        (inside, own), (outside, rest) = judge(sums), judge(terms.sum(axis=0) - sums)
        gains = np.where(np.sum(inside**2 - outside**2, axis=1) > 0, own + rest, -np.inf)
        return gains.max(), int(gains.argmax()), inside[gains.argmax()]

    gain, first, direction = best(np.ones(len(is_b), np.float32))
    more, second, other_direction = best(indicators[first])
    # A second condition must gain more than a search finds by chance, and a good share. The rows
    # that it leaves out must show little, or it would trim a subgroup to its clearest part.
    chance, trimmed = 2 * np.log(len(indicators)), indicators[[first]] * (1 - indicators[second])
    if more > (1 + _MIN_GAIN) * gain + chance and judge(trimmed @ terms)[1].item() < chance:
        return [first, second], other_direction
    return [first] if gain > 0 else [], direction


def total_variation(column: Column, is_b: np.ndarray) -> float:
    """Return the share of b's rows that would have to change bins, for a column to match a's."""
    shares = np.where(is_b, 1 / is_b.sum(), -1 / (~is_b).sum())
    return float(np.abs(np.bincount(_bin(column), shares)).sum() / 2)


def _bin(column: Column) -> np.ndarray:
    if column.kind is Kind.CATEGORY:
        return np.unique(category_codes(column), return_inverse=True)[1]
    is_missing = np.isnan(column.values)
    cuts = search_cuts(column.values[~is_missing]) if not is_missing.all() else np.empty(0)
    return np.where(is_missing, 0, 1 + cuts.searchsorted(column.values))
