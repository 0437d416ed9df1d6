"""Rows as a monitor keeps them: numbers in single precision, and text as hashes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from skhomog._compat import Stored
from skhomog._explain import Column, Words
from skhomog._tables import Kind

MAX_ROWS = 10_000  # in each set of rows that a monitor keeps
NO_LABEL = 0
_MAX_WORDS = 2000  # of a column, when its change is described


@dataclass(frozen=True, eq=False)
class Rows(Stored, stored_as="Rows"):
    """Some rows. A *label* is a level, a word of free text, or a word among numbers."""

    values: np.ndarray  # NaN for a cell that is no number; for free text, its length
    labels: dict[int, np.ndarray]  # by column, a line of hashes for each row, padded with NO_LABEL
    names: dict[int, str]  # of the hashes that were seen more than once
    batches: np.ndarray  # each row's batch; the reference is 0

    def __len__(self) -> int:
        return len(self.values)

    def is_blank(self, place: int) -> np.ndarray:
        """Mark the rows that have nothing in a column."""
        is_blank = np.isnan(self.values[:, place])
        return (
            is_blank & (self.labels[place][:, 0] == NO_LABEL) if place in self.labels else is_blank
        )

    def take(self, rows: np.ndarray | slice) -> Self:
        """Return some rows, and only the names that they need."""
        labels = {place: keys[rows] for place, keys in self.labels.items()}
        keys = np.sort(np.concatenate([np.empty(0, np.uint32), *map(np.ravel, labels.values())]))
        used = keys[np.diff(keys, prepend=np.uint32(NO_LABEL)) > 0]
        names = {key: self.names[key] for key in self.names.keys() & used.tolist()}
        return type(self)(self.values[rows], labels, names, self.batches[rows])

    def since(self, number: int) -> Self:
        """Return the rows of a batch and of those after it."""
        return self.take(np.flatnonzero(self.batches >= number))

    def thin(self, rng: np.random.Generator, most: int = MAX_ROWS) -> Self:
        """Return a random draw of the rows, if they are too many."""
        return self if len(self) <= most else self.take(np.sort(rng.permutation(len(self))[:most]))

    def then(self, later: Self) -> Self:
        """Return these rows, and others after them."""
        labels = {}
        for place in sorted(self.labels.keys() | later.labels.keys()):
            old, new = (x.labels.get(place, np.empty((len(x), 0))) for x in (self, later))
            shape = len(old) + len(new), max(old.shape[1], new.shape[1])
            labels[place] = keys = np.full(shape, NO_LABEL, np.uint32)
            keys[: len(old), : old.shape[1]], keys[len(old) :, : new.shape[1]] = old, new
        values, batches = (
            np.vstack([self.values, later.values]),
            np.append(self.batches, later.batches),
        )
        return type(self)(values, labels, self.names | later.names, batches)

    def column(self, place: int, name: Any, kind: Kind) -> Column:
        """Return a column as the report's explanations read it."""
        values = self.values[:, place].astype(float)
        if place not in self.labels:
            return Column(name, kind, values)
        keys = self.labels[place]
        rows, slots = np.nonzero(keys)
        found, codes, counts = np.unique(keys[rows, slots], return_inverse=True, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        codes, names = (
            np.argsort(order)[codes],
            [self.names.get(key) for key in found[order].tolist()],
        )
        if kind is Kind.LEVEL:
            values[rows] = codes
            return Column(name, kind, values, [x or "(a rare value)" for x in names])
        entries = np.ones(len(rows), np.float32), (rows, codes.clip(max=_MAX_WORDS))
        names = [*names[:_MAX_WORDS], None]
        marks = sparse.csr_array(entries, shape=(len(self), len(names))).sign()
        return Column(name, kind, values, words=Words(names, marks))
