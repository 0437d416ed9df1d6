"""Notice what in two samples' tables would make a test's answer misleading.

Unlike reading, this may look at the labels: a caution never changes a p-value.
"""

from skhomog._pitfalls._table import reading_cautions
