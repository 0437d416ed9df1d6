"""Which units are exchangeable. A design deals labellings and splits, and knows no features."""

from skhomog._design._bundles import count_bundles
from skhomog._design._choosing import Arguments, choose_design
from skhomog._design._dealing import deal_labels
from skhomog._design._design import Adjusted, Design, Terms, Weighted, plain_design
from skhomog._design._order import find_dependence
from skhomog._design._splits import Split, check_sample_sizes, deal_blocks, forward_splits
from skhomog._design._sums import SumTails, standardised_sums, sum_tails, tail_bound
from skhomog._design._units import (
    MAX_SINGLE_UNITS,
    MAX_Z_OF_ONE,
    Permuted,
    Signed,
    Units,
    group_lines,
)

__all__ = [
    "MAX_SINGLE_UNITS",
    "MAX_Z_OF_ONE",
    "Adjusted",
    "Arguments",
    "Design",
    "Permuted",
    "Signed",
    "Split",
    "SumTails",
    "Terms",
    "Units",
    "Weighted",
    "check_sample_sizes",
    "choose_design",
    "count_bundles",
    "deal_blocks",
    "deal_labels",
    "find_dependence",
    "forward_splits",
    "group_lines",
    "plain_design",
    "standardised_sums",
    "sum_tails",
    "tail_bound",
]
