"""The units whose labels are permuted: rows, subjects, or bundles of either.

Under the null, equal bundles of random rows of one sample are as exchangeable as the rows are.
Permuting a few thousand bundles is therefore exact, and costs the same at any number of rows.
"""

from typing import NamedTuple

import numpy as np

MAX_SINGLE_UNITS = 2500
_MIN_BUNDLES = 100
_MAX_BUNDLES = 6000


class Units(NamedTuple):
    """Row numbers: a line for each unit in random order, and each sample's rows left over."""

    rows: np.ndarray
    positive: np.ndarray
    spare_negative: np.ndarray
    spare_positive: np.ndarray


def bundle_rows(members: np.ndarray, positive: np.ndarray, rng: np.random.Generator) -> Units:
    """Bundle the lines of ``members``, which hold one row or one subject's rows each.

    What does not fill a bundle, or is past the limit in a much larger sample, is spare. It counts
    in the statistic, and keeps its label in every permutation.
    """
    smaller = int(np.bincount(positive).min())
    size = max(min(-(-len(members) // MAX_SINGLE_UNITS), smaller // _MIN_BUNDLES), 1)
    bundles, spares = [], []
    for sample in (~positive, positive):
        lines = rng.permutation(np.flatnonzero(sample))
        n_bundles = min(len(lines) // size, _MAX_BUNDLES)
        bundles.append(members[lines[: n_bundles * size]].reshape(n_bundles, -1))
        spares.append(members[lines[n_bundles * size :]].ravel())
    order = rng.permutation(len(bundles[0]) + len(bundles[1]))
    return Units(np.concatenate(bundles)[order], order >= len(bundles[0]), *spares)
