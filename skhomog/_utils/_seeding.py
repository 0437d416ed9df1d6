"""Turn one ``random_state`` into independent seeds, without touching NumPy's global state."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import TargetEncoder

from skhomog._utils._steps import nested_parts

RandomStateLike: TypeAlias = int | np.random.RandomState | np.random.Generator | None

# LightGBM and other native libraries keep their seed in a signed 32-bit integer.
_SEED_LIMIT = 2**31 - 1


def as_generator(random_state: RandomStateLike, for_data: bool = False) -> np.random.Generator:
    """Return a generator of our own; a caller's generator advances by one draw.

    Users give one integer to NumPy, to a sampler and to a test. Each gets a stream of its own from
    it, since a test's draws must be independent of the data.
    """
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return np.random.default_rng(list(random_state.bytes(16)))
    if random_state is None:
        return np.random.default_rng()
    if isinstance(random_state, int | np.integer) and random_state >= 0:
        # Any fixed key serves, if it is far from the 0, 1, 2... of a user's own spawned streams.
        return np.random.default_rng(
            np.random.SeedSequence(random_state, spawn_key=(2009 + for_data,))
        )
    raise ValueError(
        "random_state must be None, a non-negative integer, a RandomState or a Generator; "
        f"got {random_state!r}."
    )


def spawn_seeds(random_state: RandomStateLike, n_seeds: int) -> list[int]:
    """Return integer seeds for steps that must not depend on the order they run in."""
    return as_generator(random_state).integers(_SEED_LIMIT, size=n_seeds).tolist()


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Clone an estimator and seed all that is unseeded in it, parameter grids included."""
    rng = as_generator(seed)
    estimator = clone(estimator)
    parts = list(nested_parts(estimator))
    keeps_labels = not any(isinstance(part, TransformedTargetRegressor) for part in parts)
    for part in parts:
        if hasattr(part, "get_params"):
            params = part.get_params(deep=False)
            if isinstance(part, TargetEncoder) and not params.get("shuffle", True):
                continue  # It draws nothing, and its folds would refuse a seed.
            if params.get("random_state", 0) is None:
                part.set_params(random_state=int(rng.integers(_SEED_LIMIT)))
            elif _is_seeded_by_its_folds(part, params):
                has_classes = keeps_labels and params.get("target_type") != "continuous"
                folds = (StratifiedKFold if has_classes else KFold)(
                    params["cv"], shuffle=True, random_state=int(rng.integers(_SEED_LIMIT))
                )
                part.set_params(cv=folds)
        elif getattr(part, "random_state", 0) is None:
            part.random_state = int(rng.integers(_SEED_LIMIT))
    return estimator


def _is_seeded_by_its_folds(estimator: Any, params: dict[str, Any]) -> bool:
    """Tell whether an estimator shuffles folds, and takes its seed only through a splitter.

    Setting a deprecated ``random_state`` would warn. ``TargetEncoder`` is due to lose its own.
    """
    seed = params.get("random_state", "deprecated" if isinstance(estimator, TargetEncoder) else 0)
    is_retired = isinstance(seed, str) and seed == "deprecated"
    return is_retired and isinstance(params.get("cv"), Integral) and bool(params.get("shuffle", 1))
