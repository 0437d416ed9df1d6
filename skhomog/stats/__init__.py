"""The arithmetic of tests, on plain arrays.

Only the names in ``__all__`` are public. The others are for the rest of the package.
"""

from skhomog.stats._combining import combine_discrete, holm, shaffer, stouffer
from skhomog.stats._fisher import fisher_log_pvalues
from skhomog.stats._interval import AUCSpread, auc_interval
from skhomog.stats._location import location_log_pvalues, rank_shift
from skhomog.stats._logistic import fit_bounded_logistic, fit_logistic
from skhomog.stats._memory import (
    MIN_INFLATION,
    find_memory,
    most_unusual_stretch,
    remove_cycles,
    residual_dependence,
    serial_dependence,
)
from skhomog.stats._mww import (
    MWWResult,
    designed_result,
    mww_test,
    ranking_of,
    result_repr,
    spread_of,
)
from skhomog.stats._permutations import (
    TIE_TOLERANCE,
    in_batches,
    permutation_pvalue,
    permuted_labels,
    shuffled_within,
)
from skhomog.stats._placements import placements, stratified_auc, weighted_auc, weighted_ranks
from skhomog.stats._ranking import RANK_TRANSFORMS, Ranking, RankTransform, rank_together
from skhomog.stats._regression import (
    estimate_propensity,
    predict_out_of_sample,
    residualise,
    robust_scores,
)
from skhomog.stats._shares import difference_reach, exact_reach
from skhomog.stats._tail import PVALUE_METHODS, SMALLEST_PVALUE, format_pvalue

__all__ = ["MWWResult", "mww_test"]
