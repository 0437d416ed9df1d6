"""Align, pool and encode tables, without looking at which sample a row is from."""

from skhomog._tables._columns import Kind, as_frame, name_other_columns
from skhomog._tables._encoding import TableEncoder
from skhomog._tables._hashing import hash_rows, value_bits
from skhomog._tables._pooling import count_rows, pool_samples, take_rows
from skhomog._tables._subjects import number_subjects

__all__ = [
    "Kind",
    "TableEncoder",
    "as_frame",
    "count_rows",
    "hash_rows",
    "name_other_columns",
    "number_subjects",
    "pool_samples",
    "take_rows",
    "value_bits",
]
