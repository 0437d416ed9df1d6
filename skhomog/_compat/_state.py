"""Write a version into each pickled object, and bring older ones up to date."""

import inspect
from copy import deepcopy

from skhomog._compat._history import ADDED, REWRITTEN, STATE_VERSION, State

_VERSION_KEY = "_state_version"


class Stored:
    """A base for every class that can end up in a user's pickle.

    Whatever such an object needs to repeat its answers must be among its attributes. A tuning
    constant is therefore copied to the object when it is built, and never read again.
    """

    def __getstate__(self) -> State:
        return {**vars(self), _VERSION_KEY: STATE_VERSION}

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        version = state.pop(_VERSION_KEY, 1)
        if version > STATE_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored by a later release of skhomog. Upgrade "
                "skhomog to open it."
            )
        for base in type(self).__mro__:
            if base.__module__.startswith("skhomog."):
                _upgrade(state, base, version)
        vars(self).update(state)


def _upgrade(state: State, cls: type, version: int) -> None:
    for later in range(version + 1, STATE_VERSION + 1):
        for name, value in ADDED[later].get(cls.__name__, {}).items():
            state.setdefault(name, deepcopy(value))
        if rewrite := REWRITTEN[later].get(cls.__name__):
            rewrite(state)
    # An estimator keeps each constructor argument as an attribute of the same name.
    if hasattr(cls, "get_params") and "__init__" in vars(cls):
        for name, parameter in inspect.signature(vars(cls)["__init__"]).parameters.items():
            if parameter.default is not parameter.empty:
                state.setdefault(name, parameter.default)
