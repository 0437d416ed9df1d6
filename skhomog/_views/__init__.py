"""Label-free views of pooled rows, and the evidence that each holds of a difference."""

from skhomog._views._catalogue import build_views
from skhomog._views._coordinates import CoordinateMap, Coordinates
from skhomog._views._evidence import SHARPNESS, Evidence, weigh_views
from skhomog._views._marginal import Values
from skhomog._views._pool import Pool
from skhomog._views._pooling import Dense, Pooling
from skhomog._views._summary import CHUNK_ROWS, Summary, summarise
from skhomog._views._units import MAX_SINGLE_UNITS, Units, bundle_rows
from skhomog._views._view import View
from skhomog._views._words import Words

__all__ = [
    "CHUNK_ROWS",
    "MAX_SINGLE_UNITS",
    "SHARPNESS",
    "CoordinateMap",
    "Coordinates",
    "Dense",
    "Evidence",
    "Pool",
    "Pooling",
    "Summary",
    "Units",
    "Values",
    "View",
    "Words",
    "build_views",
    "bundle_rows",
    "summarise",
    "weigh_views",
]
