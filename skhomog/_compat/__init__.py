"""Open what earlier releases pickled. ``_history`` lists every change that concerns them."""

from skhomog._compat._moved import restore_moved_names
from skhomog._compat._state import Stored

__all__ = ["Stored", "restore_moved_names"]
