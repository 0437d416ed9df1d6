"""Find how two samples differ, as data: in which columns, relations and rows."""

from skhomog._explain._aspects import Aspect
from skhomog._explain._balance import standardised_difference, summarise_sample
from skhomog._explain._columns import ColumnFinding, compare_columns, weigh_columns
from skhomog._explain._joint import JointFinding, find_interaction, find_pairs
from skhomog._explain._levels import telling_words
from skhomog._explain._phrases import write_dates, write_exactly
from skhomog._explain._scoring import find_telling_rows, join_scores, row_labels
from skhomog._explain._table import Column, list_columns
from skhomog._explain._warnings import auc_warnings, column_warnings, group_warnings

__all__ = [
    "Aspect",
    "Column",
    "ColumnFinding",
    "JointFinding",
    "auc_warnings",
    "column_warnings",
    "compare_columns",
    "find_interaction",
    "find_pairs",
    "find_telling_rows",
    "group_warnings",
    "join_scores",
    "list_columns",
    "row_labels",
    "standardised_difference",
    "summarise_sample",
    "telling_words",
    "weigh_columns",
    "write_dates",
    "write_exactly",
]
