"""The tests that join the default test on large tables, to give p-values below its floor."""

import numpy as np

from skhomog._data import Encoded
from skhomog._design import Design, Units, forward_splits, tail_bound
from skhomog._features import FeatureSums
from skhomog._stats import mww_test
from skhomog._utils import as_generator, spawn_seeds
from skhomog.homogeneity._held_out import judge_splits
from skhomog.homogeneity._learning import balanced_rows
from skhomog.ranking import MAX_TREE_COLUMNS, BoostedTrees

# Of each sample. Thirty small trees gain little from more, and would take as long as all the
# feature maps.
_MAX_TREE_ROWS = 100_000
_MIN_STRENGTH = 4.5  # A lower z is far from the level, once it is shared among the features.


def trees_pvalue(encoded: Encoded, design: Design, rng: np.random.Generator) -> float:
    """Test boosted trees on a held-out half."""
    if encoded.values.shape[1] > MAX_TREE_COLUMNS:
        return 1.0
    rng = as_generator(rng)
    if len(kept := design.thin(_MAX_TREE_ROWS, rng)) < len(design):
        encoded, design = encoded[kept], design.take(kept)
    (split,), sizes = forward_splits(design, 0.5, 1, rng)
    rows = balanced_rows(design, split.train, rng)
    if not np.ptp(design.labels[rows]):
        return 1.0
    trees = BoostedTrees(encoded.categorical, spawn_seeds(rng, 1)[0])
    trees.fit(encoded.values[rows], design.is_b[rows])
    scores = trees.decision_function(encoded.values[split.test])
    return judge_splits(design, [split], sizes, [scores[None]], 0.5, rng).result.pvalue


def strongest_feature_pvalue(
    all_sums: list[FeatureSums], units: Units, rng: np.random.Generator
) -> float:
    """Test the units on one feature, with Bonferroni's bound for having picked it."""
    observed = next(units.contrasts(0, True, rng))[:, 0]
    strengths = [np.abs(observed @ each.standardised) for each in all_sums]
    if max((strength.max() for strength in strengths), default=0) < _MIN_STRENGTH:
        return 1.0
    n_features = sum(each.standardised.shape[1] for each in all_sums)
    if not units.are_exchangeable:
        sums = np.hstack([each.standardised for each in all_sums])
        return min(float(tail_bound(units, sums, rng).min()) * n_features, 1.0)
    feature_map = np.argmax([strength.max() for strength in strengths])
    sums = all_sums[feature_map].standardised[:, strengths[feature_map].argmax()]
    positive, negative = sums[observed > 0], sums[observed < 0]
    result = mww_test(positive=positive, negative=negative, alternative="two-sided")
    return min(result.pvalue * n_features, 1.0)
