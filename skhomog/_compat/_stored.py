"""Pickle each class under a stable id, with a version, and bring older objects up to date."""

import copyreg
import inspect
from collections.abc import Callable
from copy import deepcopy
from enum import Enum
from importlib import import_module
from typing import Any, TypeVar

from skhomog._compat._history import ADDED, RENAMED, REWRITTEN, STATE_VERSION, State

T = TypeVar("T")

CLASSES: dict[str, type] = {}  # by id
_IDS: dict[type, str] = {}
_VERSION_KEY = "_state_version"  # Pickles hold it, so it cannot change.


class Stored:
    """A base for every class that can end up in a user's pickle.

    A subclass names its id, as in ``class Gap(Stored, stored_as="Gap")``. The id never changes, and
    the class is then free to move or to take another name.

    Whatever such an object needs to repeat its answers must be among its attributes. A tuning
    constant is therefore copied to the object when it is built, and never read again.
    """

    def __init_subclass__(cls, stored_as: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if stored_as is not None:  # A user's subclass has none, and is pickled by its own path.
            store_as(stored_as)(cls)

    def __getstate__(self) -> State:
        return {**vars(self), _VERSION_KEY: STATE_VERSION}

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        version = state.pop(_VERSION_KEY, 1)
        if version > STATE_VERSION:
            raise _stored_later(type(self).__name__)
        for base in type(self).__mro__:
            if base in _IDS:
                _upgrade(state, base, version)
        vars(self).update(state)


def store_as(class_id: str) -> Callable[[type[T]], type[T]]:
    """Give an id to an enumeration or a named tuple, which cannot subclass ``Stored``."""

    def register(cls: type[T]) -> type[T]:
        # By name, since a module that is reloaded defines its classes again.
        if (owner := CLASSES.get(class_id, cls)).__name__ != cls.__name__:
            raise TypeError(f"{owner.__name__} has the id {class_id!r}. Give each class its own.")
        CLASSES[class_id], _IDS[cls] = cls, class_id
        copyreg.pickle(cls, _reduce)
        return cls

    return register


def restore(class_id: str, *values: Any) -> Any:
    """Make an object for pickle to fill. Pickles name this function, so it alone must not move."""
    cls = find_class(class_id)
    return cls.__new__(cls, *values)


def find_class(class_id: str) -> Any:
    """Return the class that has an id, though its module may not be imported yet."""
    if class_id not in CLASSES:
        import_module("skhomog._api")
    if class_id not in CLASSES:
        raise _stored_later(class_id)
    return CLASSES[class_id]


def _reduce(stored: Any) -> Any:
    class_id = _IDS[type(stored)]
    if isinstance(stored, Stored):
        return restore, (class_id,), stored.__getstate__()
    values = [stored.value] if isinstance(stored, Enum) else stored
    return restore, (class_id, *values)


def _upgrade(state: State, cls: type, version: int) -> None:
    class_id = _IDS[cls]
    for later in range(version + 1, STATE_VERSION + 1):
        for old, new in RENAMED.get(later, {}).get(class_id, {}).items():
            if old in state:  # An estimator gains most of its attributes when it is fitted.
                state[new] = state.pop(old)
        for name, value in ADDED.get(later, {}).get(class_id, {}).items():
            state.setdefault(name, deepcopy(value))
        if rewrite := REWRITTEN.get(later, {}).get(class_id):
            rewrite(state)
    # An estimator keeps each constructor argument as an attribute of the same name.
    if hasattr(cls, "get_params") and "__init__" in vars(cls):
        for name, parameter in inspect.signature(vars(cls)["__init__"]).parameters.items():
            if parameter.default is not parameter.empty:
                state.setdefault(name, parameter.default)


def _stored_later(name: str) -> ValueError:
    return ValueError(
        f"This {name} was stored by a later release of skhomog. Upgrade skhomog to open it."
    )
