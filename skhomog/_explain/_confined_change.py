"""Find one value of another column, outside whose rows a column's change does not show."""

from collections.abc import Iterable

import numpy as np
from scipy.stats import chi2

# A change is confined to some rows if, by the chi-square distance, the others show under this share
# of it. That is a fifth of the shift, with room for ordinary movement.
_MAX_OUTSIDE = 0.04
# Of the change inside. It is strict, because the test takes rows as independent, and the two sides
# were chosen for standing apart.
_LOG_LEVEL = np.log(1e-6)
_MIN_SHARE, _MIN_ROWS = 0.02, 20  # of such a value, and on each side. Fewer rows show nothing.
_N_COMMON = 10  # values with a bin of their own, as many as there are bins between the tenths
_CUT_SHARES = (0, 0.02, *np.linspace(0.1, 0.9, 9), 0.98, 1)  # The tails too, where faults lie.


def confine_change(
    cells: np.ndarray,
    numbers: np.ndarray,
    is_b: np.ndarray,
    others: Iterable[tuple[int, np.ndarray]],
) -> tuple[int, float] | None:
    """Return the place and the value of the best among some ``others``, each with its cells.

    The changed column's ``cells`` are numbers or codes, and its ``numbers`` are NaN for codes.
    """
    bins, least, best = _bin(cells, numbers, is_b), _MAX_OUTSIDE, None
    for place, other in others:
        keys, codes, counts = np.unique(other, return_inverse=True, return_counts=True)
        common = np.flatnonzero((counts >= _MIN_SHARE * len(cells)) & ~np.isnan(keys))
        if not len(common):
            continue
        inside = np.zeros((len(keys), 2, bins.max() + 1))
        np.add.at(inside, (codes, 1 * is_b, bins), 1)
        inside, outside = inside[common], inside.sum(axis=0) - inside[common]
        (own, log_pvalues), (rest, _) = _associate(inside), _associate(outside)
        # A value whose own rows came or went is the change itself, and no place for it.
        is_fair = np.minimum(inside.sum(axis=2), outside.sum(axis=2)).min(axis=1) >= _MIN_ROWS
        ratios = np.where(is_fair & (log_pvalues < _LOG_LEVEL), rest / own.clip(1e-9), 1)
        if ratios.min() < least:
            least, best = ratios.min(), (place, keys[common[ratios.argmin()]])
    return best


def _bin(cells: np.ndarray, numbers: np.ndarray, is_b: np.ndarray) -> np.ndarray:
    """Give a bin to each of the commonest values, and to the numbers between each side's tenths."""
    _, codes, counts = np.unique(cells, return_inverse=True, return_counts=True)
    bins = np.argsort(np.argsort(-counts, kind="stable")).clip(max=_N_COMMON)[codes]
    sides = [x[~np.isnan(x)] for x in (numbers[~is_b], numbers[is_b])]
    cuts = [np.quantile(x, _CUT_SHARES, method="lower") for x in sides if len(x)]
    return bins + (bins == _N_COMMON) * np.unique(cuts).searchsorted(cells)


def _associate(tables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how far each table's two lines differ, less what chance gives, and its log p-value."""
    sizes, pooled = tables.sum(axis=2, keepdims=True).clip(1), tables.sum(axis=1)
    differences = np.diff(tables / sizes, axis=1)[:, 0]
    distances = np.sum(differences**2 / pooled.clip(1), axis=1) * pooled.sum(axis=1)
    noise, freedom = np.sum(1 / sizes, axis=(1, 2)), np.count_nonzero(pooled, axis=1) - 1
    return (distances - freedom * noise).clip(0), chi2.logsf(distances / noise, freedom.clip(1))
