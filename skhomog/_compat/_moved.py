"""Let pickle find a class under the name that an earlier release gave it."""

import sys
from pkgutil import resolve_name
from types import ModuleType

from skhomog._compat._history import MOVED


def restore_moved_names(moved: dict[str, str] = MOVED) -> None:
    """Give each moved class its old name too. Call this once the whole package is imported."""
    for old, new in moved.items():
        module, _, name = old.rpartition(".")
        setattr(_module_named(module), name, resolve_name(new))


def _module_named(name: str) -> ModuleType:
    """Return a module, or an empty stand-in for one that is gone."""
    if name not in sys.modules:
        _module_named(name.rpartition(".")[0])
        sys.modules[name] = ModuleType(name, "Old names, for pickles of earlier releases.")
    return sys.modules[name]
