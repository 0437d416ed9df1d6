"""Find how two samples differ, as data: in which columns, relations and rows."""

from skhomog._explain._balance import standardised_difference, summarise_sample
from skhomog._explain._changes import describe_change
from skhomog._explain._columns import (
    ColumnFinding,
    compare_columns,
    hide_private_values,
    shifted_columns,
    weigh_columns,
)
from skhomog._explain._confined_change import confine_change
from skhomog._explain._counted import examine_counts
from skhomog._explain._drivers import Driver, select_terms
from skhomog._explain._faults import Fault, diagnose_keys, list_faults, list_keys, write_keys
from skhomog._explain._findings import Explanation, Streams, add_joint_findings, explain
from skhomog._explain._gaps import Gaps
from skhomog._explain._joint import JointFinding, find_pairs
from skhomog._explain._pairs import choose_pairs
from skhomog._explain._panels import Panel
from skhomog._explain._patterns import write_cell
from skhomog._explain._records import compare_records
from skhomog._explain._subgroups import Subgroup
from skhomog._explain._verdict import Tolerance, Verdict, check_tolerance, match_tolerance
