"""Encode a vast sparse matrix as a text is encoded, so that it is never made dense."""

from typing import Any

import numpy as np
from scipy import sparse

from skhomog._tables._encoding import Encoded

_MAX_DENSITY = 0.1


def is_vast_and_sparse(X: Any, min_columns: int) -> bool:
    """Tell whether rows are a sparse matrix of many columns, and of few, finite entries."""
    if not (sparse.issparse(X) and X.ndim == 2 and X.shape[1] > min_columns):
        return False
    is_sparse = 0 < X.nnz <= _MAX_DENSITY * X.shape[0] * X.shape[1] and X.dtype.kind in "biuf"
    return bool(is_sparse and np.isfinite(X.tocsr().data).all())


def encode_sparse(X: Any) -> Encoded:
    """Make a word of each column's positive entries, and another of its negative ones."""
    X = sparse.csr_array(X, dtype=float, copy=True)
    X.sum_duplicates()
    X = sparse.hstack([X.maximum(0), (-X).maximum(0)], format="csr")
    X.eliminate_zeros()
    counts = np.bincount(X.indices, minlength=X.shape[1])
    typical = np.bincount(X.indices, X.data, X.shape[1]) / counts.clip(1)
    # From 0 to 1, and a half for a column's typical entry, so that no unit or outlier matters.
    X.data = (X.data / (X.data + typical[X.indices])).astype(np.float32)
    values = np.column_stack([np.diff(X.indptr), X.sum(axis=1).round(3)]).astype(float)
    words = (X[:, counts > 1],) if counts.max() > 1 else ()
    return Encoded(values, np.zeros(2, dtype=bool), words)
