"""The arithmetic of tests, on plain arrays."""

from skhomog._stats._auc import AUCVariance, auc_interval, placements, stratified_auc, weighted_auc
from skhomog._stats._mww import (
    MWWResult,
    designed_result,
    location_log_pvalues,
    mww_test,
    rank_shift,
    ranking_of,
    result_repr,
    variance_of,
)
from skhomog._stats._proportions import (
    difference_margin,
    effective_size,
    exact_margin,
    fisher_log_pvalues,
)
from skhomog._stats._pvalues import (
    TIE_TOLERANCE,
    combine_discrete,
    holm,
    in_batches,
    permutation_pvalue,
    permuted_labels,
    rarest_arrangement,
    shaffer,
    shuffled_within,
    stouffer,
)
from skhomog._stats._ranks import (
    RANK_TRANSFORMS,
    Ranking,
    RankTransform,
    fractional_ranks,
    mid_ranks,
    rank_lines,
    rank_together,
)
from skhomog._stats._regression import (
    estimate_propensity,
    fit_bounded_logistic,
    fit_logistic,
    predict_out_of_sample,
    random_half,
    residualise,
    robust_scores,
)
from skhomog._stats._series import (
    MIN_INFLATION,
    find_memory,
    most_unusual_stretch,
    remove_cycles,
    residual_dependence,
    serial_dependence,
)
from skhomog._stats._tail import PVALUE_METHODS, SMALLEST_PVALUE, format_pvalue
