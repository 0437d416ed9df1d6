"""Label-free views of pooled rows, and the evidence that each holds of a difference."""

from skhomog._views._catalogue import build_views
from skhomog._views._coordinates import CoordinateMap, Coordinates
from skhomog._views._evidence import SHARPNESS, Evidence, weigh_views
from skhomog._views._pool import Pool
from skhomog._views._pooling import Pooling
from skhomog._views._summary import CHUNK_ROWS, Summary, chunks_of, summarise
from skhomog._views._units import MAX_SINGLE_UNITS, Units, bundle_rows
from skhomog._views._view import View

__all__ = [
    "CHUNK_ROWS",
    "MAX_SINGLE_UNITS",
    "SHARPNESS",
    "CoordinateMap",
    "Coordinates",
    "Evidence",
    "Pool",
    "Pooling",
    "Summary",
    "Units",
    "View",
    "build_views",
    "bundle_rows",
    "chunks_of",
    "summarise",
    "weigh_views",
]
