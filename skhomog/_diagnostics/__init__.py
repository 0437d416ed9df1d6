"""All that could mislead a test, as data.

Unlike reading, this may look at the labels: a diagnostic never changes a p-value.
"""

from skhomog._diagnostics._columns import diagnose_columns, holds_ids
from skhomog._diagnostics._copies import find_near_copies
from skhomog._diagnostics._design import (
    diagnose_design,
    diagnose_floor,
    diagnose_group_sizes,
    diagnose_pair_floor,
    diagnose_permutations,
)
from skhomog._diagnostics._models import (
    NEGLIGIBLE_UNCOVERED,
    diagnose_auc_error,
    diagnose_frozen,
    diagnose_held_out_auc,
    diagnose_importance_weights,
    diagnose_reversal,
)
from skhomog._diagnostics._reading import diagnose_reading, diagnose_unread
from skhomog._diagnostics._warning import (
    ReportWarning,
    columns_with,
    first_of_each_code,
    issue_warnings,
    list_unread,
)
