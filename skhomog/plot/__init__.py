"""Draw scores and power curves. Drawing needs the ``plot`` extra."""

from skhomog.plot._power import PowerCurveDisplay
from skhomog.plot._scores import ScoreDistributionDisplay

__all__ = ["PowerCurveDisplay", "ScoreDistributionDisplay"]
