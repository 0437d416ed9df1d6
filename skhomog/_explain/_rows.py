"""Point to rows, by the scores of models that did not learn from them."""

from typing import Any

import numpy as np

from skhomog._data import Column, Kind

_N_EXTREME_ROWS = 5  # of each sample: few enough for a reader to look at each
_MIN_NUMBERED_COLUMNS = 20  # such as 0, 1, ... or x0, x1, ..., whose names tell a reader nothing
_MIN_NUMERIC_COLUMNS = 100  # too many to take in, whatever their names


def join_scores(blocks: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Return positions, in order, and scores. Several models' are standardised and averaged."""
    positions, places = np.unique(np.concatenate([rows for rows, _ in blocks]), return_inverse=True)
    scores = np.concatenate([_standardised(x) if len(blocks) > 1 else x for _, x in blocks])
    return positions, np.bincount(places, scores) / np.bincount(places)


def _standardised(scores: np.ndarray) -> np.ndarray:
    finite = scores[np.isfinite(scores)]
    if not len(finite) or finite.min() == finite.max():
        return np.where(np.isfinite(scores), 0.0, scores)
    # One far row must not shrink the scores of its whole half.
    bulk = finite.clip(*np.quantile(finite, [0.02, 0.98]))
    bulk = bulk if bulk.min() < bulk.max() else finite
    return (scores - bulk.mean()) / bulk.std()


def find_extreme_rows(
    columns: list[Column], labels: np.ndarray, is_b: np.ndarray, scores: np.ndarray
) -> dict[str, list[Any]] | None:
    """Return each sample's rows that are least like the other, if the table is wide and numeric."""
    names = [str(column.name) for column in columns if column.kind is Kind.NUMBER]
    n_numbered = sum(name[-1:].isdigit() for name in names)
    if n_numbered < _MIN_NUMBERED_COLUMNS and len(names) < _MIN_NUMERIC_COLUMNS:
        return None
    order = np.argsort(scores, kind="stable")
    rows = {"a": order[~is_b[order]], "b": order[is_b[order]][::-1]}
    return {side: list(labels[each[:_N_EXTREME_ROWS]]) for side, each in rows.items()}
