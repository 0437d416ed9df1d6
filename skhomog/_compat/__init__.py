"""Open what any release pickled. ``_history`` lists every change to stored attributes."""

from skhomog._compat._old_paths import restore_old_paths
from skhomog._compat._stored import Stored, store_as
