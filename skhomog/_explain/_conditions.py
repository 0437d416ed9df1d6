"""The conditions from which subgroups are built. None of them depends on the labels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skhomog._explain._rules import level_codes, name_of, write_level, write_threshold, write_word
from skhomog._explain._table import Column
from skhomog._tables import Kind

_CUTS = (0.01, 0.025, *np.linspace(0.05, 0.95, 19), 0.975, 0.99)  # quantiles
_MAX_LEVELS = 25  # or words: the most common
_MIN_NEGATED_SHARE = 0.2  # Leaving out a rarer level changes too few rows to be worth saying.


class Condition(NamedTuple):
    """A test of one column: ``">"``, ``"<="``, ``"=="``, ``"!="``, ``"has"`` or ``"missing"``."""

    column: Column
    operator: str
    value: float = 0.0

    def marks(self, rows: np.ndarray) -> np.ndarray:
        """Mark those of some rows that meet it."""
        if self.operator == "missing":
            return self.column.is_missing[rows]
        if self.operator == "has":
            assert self.column.words is not None
            return self.column.words.marks[:, [int(self.value)]].toarray()[rows, 0] > 0
        return _COMPARISONS[self.operator](self.column.values[rows], self.value)

    def __str__(self) -> str:
        column, name = self.column, name_of(self.column)
        if self.operator == "missing":
            return f"{name} is missing"
        if self.operator == "has":
            return write_word(column, int(self.value))
        if self.operator in ("==", "!="):
            return f"{name} {self.operator} {write_level(column, self.value)}"
        following = float(column.values[column.values > self.value].min())
        return write_threshold(column, self.value, following, self.operator == ">")


_COMPARISONS = {">": np.greater, "<=": np.less_equal, "==": np.equal, "!=": np.not_equal}


def list_conditions(column: Column, rows: np.ndarray) -> Iterator[Condition]:
    """Yield a column's conditions, with the thresholds and levels that some rows suggest."""
    own = column.take(rows)
    if own.is_missing.any():
        yield Condition(column, "missing")
    if own.words is not None:
        for place in np.argsort(-own.words.marks.sum(axis=0), kind="stable")[:_MAX_LEVELS]:
            yield Condition(column, "has", place)
    if column.kind is Kind.LEVEL:
        codes = level_codes(own)
        levels, counts = np.unique(codes[codes >= 0], return_counts=True)
        for place in np.argsort(-counts, kind="stable")[:_MAX_LEVELS]:
            yield Condition(column, "==", float(levels[place]))
            if len(levels) > 2 and counts[place] >= _MIN_NEGATED_SHARE * len(rows):
                yield Condition(column, "!=", float(levels[place]))
    elif len(values := own.values[~np.isnan(own.values)]):
        cuts = np.unique(np.quantile(values, _CUTS, method="lower"))
        for cut in cuts[cuts < values.max()].tolist():
            yield from (Condition(column, operator, cut) for operator in (">", "<="))
