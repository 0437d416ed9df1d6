"""Label-free feature maps of pooled rows, and the evidence that each holds of a difference."""

from skhomog._features._base import FeatureMap
from skhomog._features._catalogue import build_feature_maps, build_scan_maps
from skhomog._features._choices import LIMITS
from skhomog._features._coordinates import CoordinateMap, Coordinates, Pool
from skhomog._features._evidence import Evidence, permute_statistics, weigh_statistics
from skhomog._features._marginal import Values
from skhomog._features._statistics import Common, Dense, Statistic
from skhomog._features._sums import (
    CHUNK_ROWS,
    FeatureSums,
    SummedTable,
    add_up,
    standardise_sums,
    sum_features,
)
from skhomog._features._words import WordFeatures
