"""Draw scores and power curves. Drawing needs the ``plot`` extra."""

from skhomog.plot._scores import ScoreDistributionDisplay

__all__ = ["ScoreDistributionDisplay"]
