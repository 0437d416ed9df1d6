"""The one way in: align, pool, read and encode tables, ids and batches."""

from skhomog._tables._alignment import check_same_names, digits_as_numbers
from skhomog._tables._arguments import read_covariates, read_times, read_weights
from skhomog._tables._arrays import check_sparse_size, unmask
from skhomog._tables._calendar import HOUR, WEEKDAY, WEEKDAYS, calendar_part, list_calendar_parts
from skhomog._tables._cells import (
    Cells,
    Notation,
    changed_kind,
    learn_cells,
    read_cells,
    write_doubt,
)
from skhomog._tables._columns import (
    DATE_KINDS,
    DAY,
    TEXT_KINDS,
    Kind,
    Series,
    column_kind,
    find_missing,
    level_names,
)
from skhomog._tables._encoding import (
    RARE,
    Encoded,
    TableEncoder,
    check_comparable,
    check_readable,
    learn_vocabularies,
    text_lengths,
)
from skhomog._tables._frames import (
    as_frame,
    as_native,
    column_of,
    columns_of,
    keep_columns,
    name_other_columns,
    with_columns,
)
from skhomog._tables._hashing import hash_rows, value_bits
from skhomog._tables._ids import (
    are_ids,
    is_id_name,
    number_periods,
    number_samples,
    number_subjects,
)
from skhomog._tables._output import as_table, library_of, tabulate
from skhomog._tables._pooling import (
    NO_COLUMNS,
    NO_ROWS,
    ONE_FRAME,
    as_names,
    check_known,
    count_rows,
    graft_columns,
    is_column_name,
    pool_samples,
    split_columns,
    split_table,
    take_rows,
)
from skhomog._tables._prose import words_of
from skhomog._tables._reading import Table, read_table, settle_rows
from skhomog._tables._sparse import encode_sparse, is_vast_and_sparse
from skhomog._tables._steady import MAX_STEADY_COLUMNS, steady_columns, steady_features
from skhomog._tables._strays import form_of, list_stray_words, stray_codes
from skhomog._tables._text import Text, is_blank, parse_text, read_text
