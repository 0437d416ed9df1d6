"""A random order of more rows than memory holds, of which any part can be found alone.

It is a Feistel network over the next power of four, applied again to what falls outside the range:
J. Black and P. Rogaway (2002), "Ciphers with arbitrary finite domains".
"""

from typing import NamedTuple, Self

import numpy as np

_N_ROUNDS = 8  # Four suffice in theory for wide halves, and those of a million rows are narrow.
_MULTIPLIERS = np.array([0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)  # SplitMix64's
UNSTEADY_TABLE = (
    "A lazy table gave more or fewer rows than when it was counted. It must give the same rows "
    "each time that it is read: fix any seed in it, or write it to files first."
)


class Shuffle(NamedTuple):
    """A permutation of the numbers below ``size``."""

    size: int
    keys: np.ndarray

    @classmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Self:
        """Return a random one."""
        return cls(size, rng.integers(2**63, size=_N_ROUNDS).astype(np.uint64))

    def places(self, start: int, count: int) -> np.ndarray:
        """Return where some consecutive rows go."""
        if start + count > self.size:
            raise ValueError(UNSTEADY_TABLE)
        places = self._mix(np.arange(start, start + count, dtype=np.uint64))
        outside = np.flatnonzero(places >= self.size)
        while len(outside):
            places[outside] = self._mix(places[outside])
            outside = outside[places[outside] >= self.size]
        return places.astype(np.int64)

    def _mix(self, numbers: np.ndarray) -> np.ndarray:
        n_bits = max(-(-int(self.size).bit_length() // 2), 1)
        left, right = numbers >> n_bits, numbers & (2**n_bits - 1)
        for key in self.keys:
            noise = (right + key) * _MULTIPLIERS[0]
            noise ^= noise >> 31
            noise *= _MULTIPLIERS[1]
            left, right = right, left ^ (noise >> (64 - n_bits))
        return (left << n_bits) | right
