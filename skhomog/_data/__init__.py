"""The one way in, for frames, arrays, ids, lazy tables and batches."""

from skhomog._data._arguments import (
    Arguments,
    read_covariates,
    read_times,
    read_weights,
)
from skhomog._data._batches import BLANKS_ONLY, LARGEST, MAX_ROWS, NO_LABEL, Reader, Rows
from skhomog._data._cells import Notation, learn_cells, read_cells, write_ambiguity
from skhomog._data._column import Column, Words, list_columns, map_columns, tally
from skhomog._data._containers import (
    array_rows,
    as_frame,
    as_native,
    as_table,
    check_sparse_size,
    column_of,
    columns_of,
    keep_columns,
    library_of,
    tabulate,
    validate_numbers,
    with_columns,
)
from skhomog._data._dates import HOUR, WEEKDAY, WEEKDAYS, calendar_part, list_calendar_parts
from skhomog._data._encoding import (
    RARE,
    Encoded,
    TableEncoder,
    as_numbers,
    check_comparable,
    check_readable,
    count_rows,
    encode_sparse,
    graft_columns,
    hash_rows,
    is_vast_and_sparse,
    take_rows,
    value_bits,
)
from skhomog._data._ids import are_ids, is_id_name, number_periods, number_subjects, one_per_row
from skhomog._data._keys import Keys, number_keys
from skhomog._data._kinds import (
    DATE_KINDS,
    DAY,
    TEXT_KINDS,
    Kind,
    Series,
    category_names,
    column_kind,
    find_missing,
    present_values,
)
from skhomog._data._lazy import (
    CHANGING_TABLE,
    COLLECT_FIRST,
    Draws,
    fingerprint,
    is_lazy,
    is_polars,
    split_by_label,
)
from skhomog._data._matching import Pairs, cell_values
from skhomog._data._pairing import compare_pairs, pair_rows
from skhomog._data._parts import map_records
from skhomog._data._phrases import (
    name_of,
    write_bound,
    write_centre,
    write_dates,
    write_exactly,
    write_move,
)
from skhomog._data._pooling import (
    as_names,
    check_known,
    is_column_name,
    pool_samples,
    split_columns,
    stack_pair,
)
from skhomog._data._round_off import last_decimal_place
from skhomog._data._samples import (
    Samples,
    index_of,
    read_labelled,
    read_lazy_samples,
    read_samples,
    read_samples_by,
    series_as_frames,
)
from skhomog._data._spelling import QUOTES
from skhomog._data._table import Table, read_columns, read_table, settle_rows
from skhomog._data._text import is_blank, read_text
