"""Tell repeated rows that chance explains from those that it does not."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, bdtrc

from skhomog._explain._table import Column, tally

_UNLIKELY = 1e-3
# Of the rows that repeat. If more recur in the other sample, they repeat by nature, as a timetable.
_MAX_SHARED_COPIES = 0.02


class Occurrences(NamedTuple):
    """How often each distinct value, or row, occurs in each sample."""

    in_a: np.ndarray
    in_b: np.ndarray

    @property
    def n_shared(self) -> int:
        """The number of values found in both samples."""
        return int(np.count_nonzero((self.in_a > 0) & (self.in_b > 0)))

    def is_overlap(self) -> bool:
        """Tell whether more values are in both samples than dealing rows at random would give."""
        return self.n_shared > 0 and bdtrc(self.n_shared - 1, *self.sharing_law()) < _UNLIKELY

    def is_nested(self) -> bool:
        """Tell whether repeated values keep to one sample, as a subject's do."""
        n_repeated, chance = self.sharing_law()
        is_rare = self.n_shared < n_repeated * chance / 2
        return n_repeated >= 8 and is_rare and bdtr(self.n_shared, n_repeated, chance) < _UNLIKELY

    def is_regular(self) -> bool:
        """Tell whether, in each sample, values repeat more evenly than random draws would."""
        counts = [side[side > 0] for side in self]
        return all(len(x) >= 4 and x.var() <= (x.mean() - 1) / 4 for x in counts)

    def sharing_law(self) -> tuple[int, float]:
        """Return a binomial law with the mean of ``n_shared``, and wider tails."""
        sizes = self.in_a + self.in_b
        share = self.in_b.sum() / sizes.sum()
        sizes = sizes[sizes > 1]
        chances = 1 - share**sizes - (1 - share) ** sizes
        return len(sizes), float(chances.mean()) if len(sizes) else 0.0


def count_occurrences(values: np.ndarray, is_b: np.ndarray) -> Occurrences:
    """Count each value that is not missing."""
    ranking = tally(values, is_b)[1]
    return Occurrences(ranking.negatives, ranking.positives)


def are_copies(repeats: Occurrences, columns: list[Column], is_b: np.ndarray) -> bool:
    """Tell whether rows repeat far more than their sample's own coarse values would make them."""
    if repeats.n_shared > _MAX_SHARED_COPIES * repeats.sharing_law()[0]:
        return False
    sizes = np.array([repeats.in_a.sum(), repeats.in_b.sum()])
    expected = sizes * (sizes - 1) / 2
    observed = np.array([side @ (side - 1) / 2 for side in repeats])
    for column in columns:
        counts = count_occurrences(np.nan_to_num(column.identity, nan=np.inf), is_b)
        expected *= [side @ side for side in counts] / sizes**2
        if (observed > 10 * expected + 4).any():
            return True
    return False
