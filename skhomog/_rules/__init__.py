"""Conditions on rows, their shares in each sample, and the limits of those."""

from skhomog._rules._conditions import (
    Condition,
    IsAmong,
    IsCategory,
    IsMissing,
    Threshold,
    category_codes,
    list_conditions,
)
from skhomog._rules._contrasts import (
    FEW_VALUES,
    LOCATION_WEIGHT,
    MISSING_WEIGHT,
    WORDS_WEIGHT,
    Aspect,
    AspectTest,
    Contrast,
    category_scores,
    learned_contrast,
    missing_contrasts,
    value_contrasts,
    word_contrasts,
    word_scores,
)
from skhomog._rules._counting import ColumnCounts, Counted, RuleCount, RuleCounter, Tally
from skhomog._rules._families import (
    MAX_SET_CATEGORIES,
    RuleFamily,
    blind_spots,
    column_families,
    score_family,
)
from skhomog._rules._grids import KNOT_SHARES, SEARCH_SHARES, search_cuts, shares_up_to
from skhomog._rules._shares import Sampling, Shares
