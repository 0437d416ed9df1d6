"""Test sums of features under any design of two samples.

References
----------
W. Hoeffding (1963), "Probability inequalities for sums of bounded random variables", JASA 58.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skhomog._design._units import Units
from skhomog._stats import TIE_TOLERANCE, in_batches

_BATCH_CELLS = 2_500_000  # 10 MB in single precision, which bounds the memory of a batch.


class SumTails(NamedTuple):
    """The observed z of each feature, and for each set of them the tails of its statistic."""

    z: list[np.ndarray]
    at_least: np.ndarray
    above: np.ndarray


def sum_tails(
    units: Units,
    sets: Sequence[np.ndarray],
    penalties: Sequence[np.ndarray] | None,
    n_labellings: int,
    rng: np.random.Generator,
    allowance: float = 0.0,
) -> SumTails:
    """Test each set of standardised sums, against the same labellings.

    A set's statistic is its largest ``z ** 2 / 2 - penalty``, where the penalties are minus the
    logs of prior weights that add up to 1. With none, each set is one feature, and its statistic
    is z. To allow for bias, the observed statistic is lowered by ``allowance`` standard deviations.
    """
    sums = np.hstack(sets)
    starts = np.cumsum([0, *(each.shape[1] for each in sets)])
    observed: list[np.ndarray] = []

    def statistics(count: int, is_observed: bool) -> np.ndarray:
        z = sums.T @ next(units.contrasts(count, is_observed, rng))
        if is_observed:
            observed.extend(np.split(z[:, 0].astype(float), starts[1:-1]))
        if penalties is None:
            return z
        z *= z / 2
        z -= np.concatenate(penalties).astype(np.float32)[:, None]
        return np.maximum.reduceat(z, starts[:-1])

    found = in_batches(statistics, n_labellings, max(_BATCH_CELLS // max(sums.shape), 100))
    found[:, 0] -= allowance * found[:, 1:].std(axis=1)
    slack = TIE_TOLERANCE * (np.abs(found).max(axis=1, keepdims=True) + 1)
    at_least = (found >= found[:, :1] - slack).mean(axis=1)
    above = (found > found[:, :1] + slack).mean(axis=1)

    # Below the labellings' floor, any other valid p-value can take over at no cost in level.
    at_floor = np.flatnonzero(at_least * found.shape[1] < 1.5)  # Only the observed one counted.
    for place in at_floor.tolist():
        bounds = tail_bound(units, sets[place], rng, is_one_sided=penalties is None)
        bound = (bounds if penalties is None else bounds * np.exp(penalties[place])).min()
        at_least[place] = above[place] = min(at_least[place], bound)
    return SumTails(observed, at_least, above)


def tail_bound(
    units: Units, sums: np.ndarray, rng: np.random.Generator, is_one_sided: bool = False
) -> np.ndarray:
    """Return a p-value for each feature, by Hoeffding's bound on a sum with random signs."""
    terms, spreads = units.symmetric_terms(sums, rng)
    z = terms.sum(axis=0) / np.sqrt(np.square(spreads).sum(axis=0) + 1e-30)
    return np.exp(-(np.maximum(z, 0) ** 2) / 2) if is_one_sided else 2 * np.exp(-(z**2) / 2)
