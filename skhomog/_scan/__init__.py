"""Pass through tables that do not fit in memory, and bring back only draws of rows and sums."""

from skhomog._scan._census import Counted, Rule, Standout
from skhomog._scan._draws import Draws, draw_rows
from skhomog._scan._sources import is_lazy, split_by_label
from skhomog._scan._totals import sum_partitions
