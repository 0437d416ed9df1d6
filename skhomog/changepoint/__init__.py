"""Find when a table's rows changed, and in which columns."""

from skhomog.changepoint._find import find_changes
from skhomog.changepoint._result import ChangeReport

__all__ = ["ChangeReport", "find_changes"]
