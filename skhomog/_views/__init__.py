"""Label-free views of pooled rows, and the evidence that each holds of a difference."""

from skhomog._views._bets import Bet, Dense
from skhomog._views._catalogue import build_views
from skhomog._views._choices import LIMITS
from skhomog._views._coordinates import CoordinateMap, Coordinates
from skhomog._views._evidence import SHARPNESS, Evidence, weigh_views
from skhomog._views._marginal import Values
from skhomog._views._pool import Pool
from skhomog._views._sums import CHUNK_ROWS, ViewSums, add_up, sum_views, with_spares
from skhomog._views._view import View
from skhomog._views._words import Words

__all__ = [
    "CHUNK_ROWS",
    "LIMITS",
    "SHARPNESS",
    "Bet",
    "CoordinateMap",
    "Coordinates",
    "Dense",
    "Evidence",
    "Pool",
    "Values",
    "View",
    "ViewSums",
    "Words",
    "add_up",
    "build_views",
    "sum_views",
    "weigh_views",
    "with_spares",
]
