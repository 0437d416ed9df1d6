"""Deal the rows' labels afresh, so that a design's null holds."""

import numpy as np

from skhomog._design._design import Adjusted, Design
from skhomog._tables import hash_rows
from skhomog.stats import shuffled_within


def deal_labels(design: Design, rng: np.random.Generator) -> np.ndarray:
    """Return a new label for each row, or -1 for one to leave out.

    Clusters keep their rows together and weights stay with their rows. Under ``given``, labels
    depend on the given columns as they did.
    """
    if design.is_plain:
        return rng.permutation(design.labels)
    clusters = np.arange(len(design)) if design.clusters is None else design.clusters
    rows = np.flatnonzero(clusters >= 0)
    keys = clusters[rows] * design.n_samples + design.labels[rows]
    _, firsts, units = np.unique(keys, return_index=True, return_inverse=True)
    firsts = rows[firsts]
    owners = clusters[firsts]
    is_paired = np.bincount(owners)[owners] > 1

    given = np.zeros(len(firsts), dtype=int)
    if design.covariates is not None and not isinstance(design, Adjusted):
        given = np.unique(hash_rows(design.covariates[firsts].T), return_inverse=True)[1]
    strata = np.unique(np.where(is_paired, -1 - owners, given), return_inverse=True)[1]
    dealt = shuffled_within(design.labels[firsts], strata, 1, rng)[:, 0]
    if isinstance(design, Adjusted) and design.propensity is not None:
        dealt = np.where(is_paired, dealt, rng.random(len(dealt)) < design.propensity[firsts])
    labels = np.full(len(design), -1)
    labels[rows] = dealt[units]
    return labels
