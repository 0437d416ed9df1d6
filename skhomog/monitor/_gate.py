"""Hold back an alarm whose gap from the baseline is not beyond the tolerance.

If every batch is within it, so is any mixture of them. The runs that are tried depend on the data,
so each length has its own share of the batch's level, and those shares add up to 1.
"""

from typing import NamedTuple

import numpy as np

from skhomog._data import Encoded, Kind, Reader, Rows
from skhomog._design import forward_splits, plain_design
from skhomog._explain import measure_gaps
from skhomog.monitor._describe import read_column
from skhomog.monitor._watch import Look, blame
from skhomog.ranking import learn_score

# A long, tolerated drift must not dilute a sudden fault, so its last batches are tried too. The
# lengths grow fourfold, which covers a wide range with few tests to share the level.
_LENGTHS = (1, 4, 16, 64)
_SCORED_LENGTH = 4  # A model is too slow to fit for each length, so it gets one short run.
_MIN_SCORED_ROWS = 20  # on each side. Half train the model, and fewer could hardly bound a gap.


class Gate(NamedTuple):
    """A tolerance for each column, a batch's level, and the rows that gaps are measured from."""

    tolerances: np.ndarray
    level: float
    reader: Reader
    baseline: Rows

    def admit(
        self, look: Look, recent: Rows, rng: np.random.Generator
    ) -> tuple[dict[int, int | None], int]:
        """Return the columns that are beyond, if any, and the batch since which they are."""
        number = int(recent.batches[-1])
        longest, singles = number - look.since + 1, {x for x, y in look.suspects if x == y}
        pairs = [pair for pair in look.suspects if singles.isdisjoint(pair)]
        for length in sorted({min(longest, each) for each in _LENGTHS}):
            rows = self.baseline.then(recent.since(number - length + 1))
            tail = self.level / (length * (length + 1)) / (len(self.tolerances) + 1)
            named: dict[int, int | None] = dict.fromkeys(self._columns_beyond(rows, tail, rng))
            is_scored = bool(pairs) and length == min(longest, _SCORED_LENGTH)
            if not named and is_scored and self._is_score_beyond(rows, tail, rng):
                named = blame(pairs)
            if named:
                return named, look.since if longest <= _LENGTHS[-2] else number - length + 1
        return {}, look.since

    def _columns_beyond(self, rows: Rows, tail: float, rng: np.random.Generator) -> list[int]:
        is_new, excess = np.arange(len(rows)) >= len(self.baseline), {}
        for place, tolerance in enumerate(self.tolerances):
            column, own = read_column(self.reader, rows, place, is_new)
            if own.any() and not own.all():
                (gap,) = measure_gaps([column], plain_design(own), [], self.level, rng).parts
                excess[place] = gap.lower(tail) - tolerance
        return sorted((place for place in excess if excess[place] > 0), key=lambda j: -excess[j])

    def _is_score_beyond(self, rows: Rows, tail: float, rng: np.random.Generator) -> bool:
        design = plain_design(np.arange(len(rows)) >= len(self.baseline))
        if design.count_units().min() < _MIN_SCORED_ROWS:
            return False
        places = np.flatnonzero(np.logical_not(self.reader.is_optional)).tolist()
        columns = [rows.column(j, self.reader.names[j], self.reader.kinds[j]) for j in places]
        is_category = np.array([column.kind is Kind.CATEGORY for column in columns])
        encoded = Encoded(np.column_stack([column.values for column in columns]), is_category)
        (split,), _ = forward_splits(design, 0.5, 1, rng)
        score = learn_score(encoded[split.train], design.take(split.train), rng)
        blocks = [(split.test, score(encoded[split.test]))]
        (gap,) = measure_gaps([], design, [blocks], self.level, rng).parts
        return bool(gap.lower(tail) > self.tolerances.max())
