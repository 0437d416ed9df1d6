"""Turn one ``random_state`` into independent seeds, without touching NumPy's global state."""

from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone

RandomStateLike: TypeAlias = int | np.random.RandomState | np.random.Generator | None

# LightGBM and other native libraries keep their seed in a signed 32-bit integer.
_SEED_LIMIT = 2**31 - 1


def as_generator(random_state: RandomStateLike) -> np.random.Generator:
    """Return a generator of our own; a caller's generator advances by one draw."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return np.random.default_rng(list(random_state.bytes(16)))
    if random_state is None:
        return np.random.default_rng()
    if isinstance(random_state, int | np.integer) and random_state >= 0:
        # A spawned stream: users often draw their data from default_rng(the same integer).
        return np.random.default_rng(np.random.SeedSequence(random_state, spawn_key=(2009,)))
    raise ValueError(
        "random_state must be None, a non-negative integer, a RandomState or a Generator; "
        f"got {random_state!r}."
    )


def spawn_seeds(random_state: RandomStateLike, n_seeds: int) -> list[int]:
    """Return integer seeds for steps that must not depend on the order they run in."""
    return as_generator(random_state).integers(_SEED_LIMIT, size=n_seeds).tolist()


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Clone an estimator and seed all that is unseeded in it, parameter grids included."""
    return _seeded(clone(estimator), as_generator(seed))


def _seeded(value: Any, rng: np.random.Generator) -> Any:
    """Seed, in place, the estimators and splitters in a value that nobody else holds."""
    if isinstance(value, dict):
        for item in value.values():
            _seeded(item, rng)
    elif isinstance(value, list | tuple):
        for item in value:
            _seeded(item, rng)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        params = value.get_params(deep=False)
        _seeded(params, rng)
        if params.get("random_state", 0) is None:
            value.set_params(random_state=int(rng.integers(_SEED_LIMIT)))
    elif hasattr(value, "split") and getattr(value, "random_state", 0) is None:
        value.random_state = int(rng.integers(_SEED_LIMIT))
    return value
