"""The three scores and their differences, with standard errors that allow for few events."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from skhomog._compat import Stored

# Each figure as a sum of the score on a, the expected score, and the score on b.
SUMS = {
    "score_a": (1, 0, 0),
    "from_inputs": (-1, 1, 0),
    "expected": (0, 1, 0),
    "from_relation": (0, -1, 1),
    "score_b": (0, 0, 1),
    "change": (-1, 0, 1),
}
# A single event gives about 2 degrees of freedom, but has then inflated the variance as well.
_MIN_FREEDOM = 5


@dataclass(frozen=True)
class StandardError(Stored, stored_as="StandardError"):
    """That of an estimate, with the degrees of freedom of Student's law for it."""

    size: float
    freedom: float

    @classmethod
    def of(
        cls, influences: np.ndarray, subjects: np.ndarray, is_b: np.ndarray, has_events: bool = True
    ) -> Self:
        """Sum the rows' influences by subject. The fewer events, the less is known of it.

        Among numbers, a wild loss that was seen has widened the error enough by itself.
        """
        counted = influences != 0
        n_subjects = [np.count_nonzero(np.bincount(subjects[counted & x])) for x in (is_b, ~is_b)]
        most = max(int(min(filter(None, n_subjects), default=0)) - 1, 1)
        squares = np.bincount(subjects, influences) ** 2
        if not (variance := squares.sum()):
            return cls(0.0, most)
        # F. Satterthwaite (1946), Biometrics Bulletin 2, with the squares' own variance.
        freedom = 2 / np.sum((squares / variance) ** 2) if has_events else most
        return cls(
            float(np.sqrt(variance * (1 + 1 / most))), float(min(max(freedom, _MIN_FREEDOM), most))
        )

    def plus(self, variance: float) -> Self:
        """Return it with some more variance."""
        return type(self)(float(np.sqrt(self.size**2 + max(variance, 0))), self.freedom)

    def margin(self, confidence_level: float) -> float:
        """Return half the width of an interval."""
        return float(self.size * stdtrit(self.freedom, (1 + confidence_level) / 2))
