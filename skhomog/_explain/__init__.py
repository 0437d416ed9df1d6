"""Find how two samples differ, as data: in which columns, relations and rows."""

from skhomog._explain._aspects import Aspect
from skhomog._explain._balance import standardised_difference, summarise_sample
from skhomog._explain._changes import describe_change
from skhomog._explain._columns import ColumnFinding, compare_columns, weigh_columns
from skhomog._explain._copies import find_near_copies
from skhomog._explain._counted import examine_counts
from skhomog._explain._drivers import Driver, find_drivers, select_terms
from skhomog._explain._gap import Gaps, measure_gaps
from skhomog._explain._joint import JointFinding, find_interaction, find_pairs
from skhomog._explain._levels import telling_words
from skhomog._explain._phrases import write_dates, write_exactly, write_shares
from skhomog._explain._privacy import hide_private_values
from skhomog._explain._sampling import Sampling
from skhomog._explain._scoring import find_telling_rows, join_scores, row_labels
from skhomog._explain._standouts import STANDOUT_SHARE, add_standouts, seemingly_empty
from skhomog._explain._subgroups import Subgroup, find_subgroups
from skhomog._explain._table import Column, Words, list_columns
from skhomog._explain._verdict import Verdict, check_tolerance, judge_gaps, match_tolerance
from skhomog._explain._warnings import auc_warnings, column_warnings, group_warnings
