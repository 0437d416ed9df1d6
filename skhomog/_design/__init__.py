"""Which units are exchangeable. A design permutes and splits them, and knows no features."""

from skhomog._design._bins import count_bins
from skhomog._design._choosing import choose_design, choose_lazy_design
from skhomog._design._design import Design, plain_design
from skhomog._design._splits import Split, check_sample_sizes, forward_splits, split_rows
from skhomog._design._sums import sum_tails, tail_bound
from skhomog._design._time import number_moments
from skhomog._design._units import MAX_SINGLE_UNITS, MAX_Z_OF_ONE, Permuted, Units, group_members
